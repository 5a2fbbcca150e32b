//! Encodes frames.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::frame::side_data::Type;
use ffmpeg::{Rational, Rescale, encoder};

use super::codec::{Codec, EncodeOptions};
use super::codec_choice::{self, CodecChoice};
use crate::captions::{CaptionQueue, Captions};
use crate::container::Container;
use crate::features::{CAPTIONS, Capabilities, Place};
use crate::ffmpeg_log::explained;
use crate::log::Log;
use crate::packet::{NANOSECOND, encode};
use crate::stream::StreamInfo;
use crate::time::{MILLISECOND, Nanos, Rate, frame_count, frame_time};
use crate::video::{Converter, VideoFormat, VideoFrame, hdr};
use crate::{metadata, side_data};

/// The numbers of ProRes's profiles, and the default among them: up to HQ, and the two 4444 ones.
const PRORES_PROFILES: [(std::ops::Range<i32>, i32); 2] = [(0..4, 3), (4..6, 4)];

/// An open encoder, which keeps each frame's duration for its packet.
pub struct Encoder {
    inner: encoder::video::Encoder,
    pub time_base: Rational,
    /// By time.
    durations: BTreeMap<Nanos, Nanos>,
}

impl Encoder {
    pub fn open(
        codec: ffmpeg::Codec,
        format: &VideoFormat,
        rate: Rate,
        time_base: Rational,
        options: &str,
    ) -> Result<Self> {
        let inner = explained(|| {
            let mut video = ffmpeg::codec::Context::new_with_codec(codec)
                .encoder()
                .video()?;
            video.set_width(format.size[0]);
            video.set_height(format.size[1]);
            video.set_format(format.pixel);
            video.set_aspect_ratio(format.aspect);
            video.set_colorspace(format.space);
            video.set_color_range(format.range);
            video.set_color_primaries(format.primaries);
            video.set_color_transfer_characteristic(format.transfer);
            video.set_time_base(time_base);
            video.set_frame_rate(Some(rate));
            video.open_with(metadata::options(options))
        });
        let [width, height] = format.size;
        let inner =
            inner.with_context(|| format!("{} cannot encode {width}x{height}", codec.name()))?;
        Ok(Self {
            inner,
            time_base,
            durations: BTreeMap::new(),
        })
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.inner)
    }

    /// `None` ends the stream. The frame is given those of `side_data` that are not empty.
    pub fn encode(
        &mut self,
        frame: Option<VideoFrame>,
        side_data: &[(Type, &[u8])],
    ) -> Result<Vec<ffmpeg::Packet>> {
        let mut frame = frame.map(|frame| {
            let [start, end] =
                [frame.time, frame.end()].map(|time| time.rescale(NANOSECOND, self.time_base));
            let nanos = |ticks: i64| ticks.rescale(self.time_base, NANOSECOND);
            (self.durations).insert(nanos(start), nanos((end - start).max(1)));
            frame.into_inner(start)
        });
        for (kind, bytes) in side_data.iter().filter(|entry| !entry.1.is_empty()) {
            (frame.iter_mut())
                .try_for_each(|frame| side_data::add_to_frame(frame, *kind, bytes))?;
        }
        let mut packets = encode(&mut self.inner, frame.as_deref())?;
        for packet in &mut packets {
            let duration = packet.pts().and_then(|time| self.durations.remove(&time));
            packet.set_duration(duration.unwrap_or(0));
        }
        Ok(packets)
    }
}

/// An encoder that takes frames of any format.
pub struct VideoEncoder {
    pub encoder: Encoder,
    pub codec: Codec,
    pub capabilities: Capabilities,
    format: VideoFormat,
    /// The size of the frames that come in.
    size: [u32; 2],
    rate: Rate,
    options: String,
    converter: Converter,
    /// When the next frame can start at the earliest.
    earliest: Nanos,
    /// `None` until there are any.
    captions: Option<CaptionQueue>,
    /// With captions, a frame waits until all of its own have come.
    waiting: Option<VideoFrame>,
    log: Log,
}

impl VideoEncoder {
    pub fn new(info: &StreamInfo, encoding: &EncodeOptions, log: &Log) -> Result<Self> {
        let CodecChoice {
            codec,
            format,
            capabilities,
        } = CodecChoice::new(info, encoding, log)?;
        let (rate, container) = (info.rate, encoding.container);
        let (own, time_base) = (codec.encoder(container)?, time_base(rate, container));
        let options = [
            options(codec, &format, info, container),
            codec.options(own.name(), encoding),
        ]
        .join(" ");
        let encoder = Encoder::open(own, &format, rate, time_base, &options)?;
        Ok(Self {
            encoder,
            codec,
            format,
            size: info.first.format().size,
            rate,
            capabilities,
            options,
            converter: Converter::default(),
            earliest: 0,
            captions: None,
            waiting: None,
            log: log.clone(),
        })
    }

    pub fn add_captions(&mut self, captions: Captions) {
        if Place::SideData.with(CAPTIONS).is_kept(&self.capabilities) {
            self.captions.get_or_insert_default().push(captions);
        }
    }

    /// `None` ends the stream.
    pub fn encode(&mut self, frame: Option<VideoFrame>) -> Result<Vec<ffmpeg::Packet>> {
        let (is_last, mut packets) = (frame.is_none(), Vec::new());
        let due = match self.captions {
            Some(_) => std::mem::replace(&mut self.waiting, frame),
            None => frame,
        };
        if let Some(due) = due {
            let end = if is_last { Nanos::MAX } else { due.end() };
            let captions = self.captions.as_mut().map(|queue| queue.take(end));
            packets = self.encode_now(due, &captions.unwrap_or_default())?;
        }
        if is_last {
            if self
                .captions
                .as_ref()
                .is_some_and(CaptionQueue::has_content)
            {
                (self.log).warn(
                    "the last closed captions are lost, as there are too few frames to hold them",
                );
            }
            packets.extend(self.encoder.encode(None, &[])?);
        }
        Ok(packets)
    }

    fn encode_now(&mut self, frame: VideoFrame, captions: &[u8]) -> Result<Vec<ffmpeg::Packet>> {
        let mut packets = self.follow(frame.format())?;
        let start = self.snap_to_rate(frame.time).max(self.earliest);
        self.earliest = start
            + 2.rescale(self.encoder.time_base, NANOSECOND)
                .min(frame_time(1, self.rate) / 2);
        let span = start..self.snap_to_rate(frame.end()).max(self.earliest);
        let frame = self.converter.fit(frame.at(span), &self.format)?;
        let stereo = self
            .capabilities
            .side_data
            .get("Stereo 3D")
            .unwrap_or_default();
        let side_data = [(Type::A53CC, captions), (Type::Stereo3D, stereo)];
        packets.extend(self.encoder.encode(Some(frame), &side_data)?);
        Ok(packets)
    }

    /// Undoes the rounding of containers that count in milliseconds.
    fn snap_to_rate(&self, time: Nanos) -> Nanos {
        let exact = frame_time(frame_count(time, self.rate), self.rate);
        if (exact - time).abs() <= MILLISECOND {
            exact
        } else {
            time
        }
    }

    /// Only a transport stream can change size on the way. Returns the old encoder's last packets.
    fn follow(&mut self, format: VideoFormat) -> Result<Vec<ffmpeg::Packet>> {
        let container = self.capabilities.container;
        if std::mem::replace(&mut self.size, format.size) == format.size {
            return Ok(Vec::new());
        }
        if container != Container::Ts {
            self.log.warn(format!(
                "the frame size changes, which {container} cannot follow, so all frames are scaled to the first size"
            ));
            return Ok(Vec::new());
        }
        self.format.aspect = format.aspect;
        self.format = codec_choice::sized(self.format.with_size(format.size), self.codec);
        let (codec, time_base) = (self.codec.encoder(container)?, self.encoder.time_base);
        let encoder = Encoder::open(codec, &self.format, self.rate, time_base, &self.options)?;
        std::mem::replace(&mut self.encoder, encoder).encode(None, &[])
    }
}

/// A whole number of ticks for each frame, and fine enough for a rate that varies.
fn time_base(rate: Rate, container: Container) -> Rational {
    // MP4 counts a frame's ticks in 31 bits.
    let least = if rate.0 < rate.1 { 1000 } else { 90_000 };
    match container {
        Container::Y4m => rate.invert(),
        _ => Rational(1, rate.0 * (least as u32).div_ceil(rate.0 as u32) as i32),
    }
}

fn options(codec: Codec, format: &VideoFormat, info: &StreamInfo, container: Container) -> String {
    let mut flags = String::from("0");
    if container != Container::Ts {
        flags += "+global_header";
    }
    if format.top_field_first.is_some() && matches!(codec, Codec::H264 | Codec::Prores) {
        flags += "+ildct+ilme";
    }
    let order = match format.top_field_first {
        None => "progressive",
        Some(true) => "tt",
        Some(false) => "bb",
    };
    let site = match format.traits().halvings {
        [1, 1] if codec != Codec::Mjpeg => {
            ffmpeg::ffi::AVChromaLocation::from(info.first.inner().chroma_location()) as i32
        }
        _ => 0,
    };
    let own = match codec {
        Codec::Hevc => format!(
            "x265-params=log-level=none{}",
            hdr::x265_parameters(&info.side_data)
        ),
        Codec::Prores => {
            let (profiles, default) =
                &PRORES_PROFILES[usize::from(format.traits().halvings[0] == 0)];
            let track = info
                .video
                .as_ref()
                .filter(|track| track.parameters.id() == Id::PRORES);
            let stored = track
                .map(|track| track.raw().profile)
                .filter(|name| profiles.contains(name));
            format!("profile={}", stored.unwrap_or(*default))
        }
        _ => String::new(),
    };
    format!("threads=auto flags={flags} field_order={order} chroma_sample_location={site} {own}")
}
