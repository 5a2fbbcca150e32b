//! Encodes frames.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::frame::side_data::Type;
use ffmpeg::{Dictionary, Rational, Rescale, encoder, picture};

use super::choice::{self, Choice};
use super::codec::{Codec, Recipe};
use super::container::Container;
use super::convert::Converter;
use super::frame::Frame;
use super::hdr;
use super::messages::{explained, received};
use super::reel::{NANOSECOND, Reel};
use super::shape::Shape;
use crate::report::Log;
use crate::time::{MILLISECOND, Nanos, Rate, frame_count, frame_time};

/// The numbers of ProRes's profiles, and the default among them: up to HQ, and the two 4444 ones.
const PRORES_PROFILES: [(std::ops::Range<i32>, i32); 2] = [(0..4, 3), (4..6, 4)];

/// An open encoder, which keeps each frame's duration for its packet.
pub struct Encoder {
    inner: encoder::video::Encoder,
    pub time_base: Rational,
    /// By time, in the time base.
    durations: BTreeMap<i64, i64>,
}

impl Encoder {
    /// `options` are `name=value`, with spaces between them.
    pub fn open(
        codec: ffmpeg::Codec,
        shape: &Shape,
        rate: Rate,
        time_base: Rational,
        options: &str,
    ) -> Result<Self> {
        let options = options
            .split_whitespace()
            .filter_map(|option| option.split_once('='));
        let inner = explained(|| {
            let mut video = ffmpeg::codec::Context::new_with_codec(codec)
                .encoder()
                .video()?;
            video.set_width(shape.size[0]);
            video.set_height(shape.size[1]);
            video.set_format(shape.pixel);
            video.set_aspect_ratio((shape.aspect.numer(), shape.aspect.denom()));
            video.set_colorspace(shape.space);
            video.set_color_range(shape.range);
            video.set_color_primaries(shape.primaries);
            video.set_color_transfer_characteristic(shape.transfer);
            video.set_time_base(time_base);
            video.set_frame_rate(Some((rate.numer(), rate.denom())));
            video.open_with(Dictionary::from_iter(options))
        });
        let [width, height] = shape.size;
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

    /// `None` ends the stream.
    pub fn encode(&mut self, frame: Option<Frame>) -> Result<Vec<ffmpeg::Packet>> {
        let frame = frame.map(|mut frame| {
            let [start, end] =
                [frame.time, frame.end()].map(|time| time.rescale(NANOSECOND, self.time_base));
            self.durations.insert(start, (end - start).max(1));
            frame.inner.set_pts(Some(start));
            // Or the encoder would copy the input's choice of key frames.
            frame.inner.set_kind(picture::Type::None);
            frame.raw_mut().quality = 0;
            frame
        });
        let packets = explained(|| {
            match &frame {
                Some(frame) => self.inner.send_frame(&frame.inner)?,
                None => self.inner.send_eof()?,
            }
            let (mut packets, mut packet) = (Vec::new(), ffmpeg::Packet::empty());
            while received(self.inner.receive_packet(&mut packet))? {
                let duration = packet.pts().and_then(|time| self.durations.remove(&time));
                packet.set_duration(duration.unwrap_or(0));
                packet.rescale_ts(self.time_base, NANOSECOND);
                packets.push(std::mem::replace(&mut packet, ffmpeg::Packet::empty()));
            }
            Ok(packets)
        });
        packets.context("the encoder has failed")
    }
}

/// An encoder that takes frames of any shape.
pub struct VideoEncoder {
    pub encoder: Encoder,
    pub codec: Codec,
    shape: Shape,
    /// Of the frames that come in.
    size: [u32; 2],
    rate: Rate,
    container: Container,
    options: String,
    converter: Converter,
    /// When the next frame can start at the earliest.
    earliest: Nanos,
    log: Log,
}

impl VideoEncoder {
    pub fn new(reel: &Reel, recipe: &Recipe, log: &Log) -> Result<Self> {
        let Choice { codec, shape, .. } = Choice::new(reel, recipe, log)?;
        let (rate, container) = (reel.rate, recipe.container);
        let options = options(codec, &shape, reel, recipe);
        let encoder = Encoder::open(
            codec.encoder(container)?,
            &shape,
            rate,
            time_base(rate, container),
            &options,
        )?;
        Ok(Self {
            encoder,
            codec,
            shape,
            size: reel.first.shape().size,
            rate,
            container,
            options,
            converter: Converter::default(),
            earliest: 0,
            log: log.clone(),
        })
    }

    pub fn encode(&mut self, frame: Frame) -> Result<Vec<ffmpeg::Packet>> {
        let mut packets = self.follow(frame.shape())?;
        if self.codec != Codec::H264 && frame.inner.side_data(Type::A53CC).is_some() {
            self.log
                .warn(format!("{} cannot keep the closed captions", self.codec));
        }
        let start = self.on_beat(frame.time).max(self.earliest);
        self.earliest = start
            + 2.rescale(self.encoder.time_base, NANOSECOND)
                .min(frame_time(1, self.rate) / 2);
        let span = start..self.on_beat(frame.end()).max(self.earliest);
        let frame = self.converter.fit(frame.at(span), &self.shape)?;
        packets.extend(self.encoder.encode(Some(frame))?);
        Ok(packets)
    }

    /// Undoes the rounding of containers that count in milliseconds.
    fn on_beat(&self, time: Nanos) -> Nanos {
        let beat = frame_time(frame_count(time, self.rate), self.rate);
        if (beat - time).abs() <= MILLISECOND {
            beat
        } else {
            time
        }
    }

    /// Only a transport stream can change size on the way. Returns the old encoder's last packets.
    fn follow(&mut self, shape: Shape) -> Result<Vec<ffmpeg::Packet>> {
        let container = self.container;
        if std::mem::replace(&mut self.size, shape.size) == shape.size {
            return Ok(Vec::new());
        }
        if container != Container::Ts {
            self.log.warn(format!(
                "the frame size changes, which {container} cannot follow, so all frames are scaled to the first size"
            ));
            return Ok(Vec::new());
        }
        self.shape = choice::sized(
            Shape {
                aspect: shape.aspect,
                ..self.shape.with_size(shape.size)
            },
            self.codec,
        );
        let (codec, time_base) = (self.codec.encoder(container)?, self.encoder.time_base);
        let encoder = Encoder::open(codec, &self.shape, self.rate, time_base, &self.options)?;
        std::mem::replace(&mut self.encoder, encoder).encode(None)
    }
}

/// A whole number of ticks for each frame, and fine enough for a rate that varies.
fn time_base(rate: Rate, container: Container) -> Rational {
    // MP4 counts a frame's ticks in 31 bits.
    let least = if rate < 1.into() { 1000 } else { 90_000 };
    match container {
        Container::Y4m => Rational(rate.denom(), rate.numer()),
        _ => Rational(
            1,
            rate.numer() * (least as u32).div_ceil(rate.numer() as u32) as i32,
        ),
    }
}

fn options(codec: Codec, shape: &Shape, reel: &Reel, recipe: &Recipe) -> String {
    let mut flags = String::from("0");
    if recipe.container != Container::Ts {
        flags += "+global_header";
    }
    if shape.top_field_first.is_some() && matches!(codec, Codec::H264 | Codec::Prores) {
        flags += "+ildct+ilme";
    }
    let order = match shape.top_field_first {
        None => "progressive",
        Some(true) => "tt",
        Some(false) => "bb",
    };
    let site = match shape.traits().halvings {
        [1, 1] if codec != Codec::Mjpeg => reel.first.raw().chroma_location as i32,
        _ => 0,
    };
    let own = match codec {
        Codec::Hevc => format!(
            "x265-params=log-level=none{}",
            hdr::x265_parameters(&reel.side_data)
        ),
        Codec::Prores => {
            let (profiles, default) =
                &PRORES_PROFILES[usize::from(shape.traits().halvings[0] == 0)];
            let track = reel
                .video
                .as_ref()
                .filter(|track| track.parameters.id() == Id::PRORES);
            let stored = track
                .map(|track| track.raw().profile)
                .filter(|own| profiles.contains(own));
            format!("profile={}", stored.unwrap_or(*default))
        }
        _ => String::new(),
    };
    let shared = codec.options(recipe);
    format!(
        "threads=auto flags={flags} field_order={order} chroma_sample_location={site} {shared} {own}"
    )
}
