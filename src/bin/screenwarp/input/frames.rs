//! A clip's picture: decoded, upright, rightly labelled, and timed from its first frame.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoFormat, VideoInfo};

use super::{Clip, Stream, Video, demux};
use crate::packet::{Nanos, Packet, clock_time, frame_time};
use crate::pipeline::{self, Pipeline, Reader};
use crate::report::Log;

const UNKNOWN: &str = "0:0:0:0";

pub struct Frames {
    reader: Reader,
    /// The frame that is returned next. The one after it gives its duration.
    ahead: Option<Packet>,
    pub first: Packet,
    /// When the first frame is shown, on the clock of the clip's other streams.
    pub start: Nanos,
    /// What the decoder gave, before any conversion that the warp needs.
    pub native_format: VideoFormat,
    is_timed: bool,
    rate: gst::Fraction,
    /// Nothing lasts beyond this.
    duration: Nanos,
}

impl Frames {
    /// With `fit`, frames are converted to those caps, with borders if their shape differs.
    pub fn open(clip: &Clip, fit: Option<&gst::Caps>, log: &Log) -> Result<Self> {
        let warp = pipeline::element("screenwarp")?;
        let warpable = demux::source_pad(&warp)?.pad_template_caps();
        let mut chain = match fit {
            Some(fit) => pipeline::converter(&Self::open(clip, None, log)?.first.caps, fit)?,
            None => vec![
                pipeline::element("videoconvert")?,
                pipeline::caps_filter(&warpable)?,
            ],
        };

        let native_format = Arc::new(OnceLock::new());
        let (pipeline, last, is_timed) = match &clip.video {
            Video::Picture(picture) => {
                let pipeline = Pipeline::new();
                chain.insert(0, pipeline::feeder(picture.frames(clip), None));
                pipeline.add(&chain)?;
                (pipeline, chain.swap_remove(chain.len() - 1), true)
            }
            Video::Stream { stream, is_timed } => {
                let mut decoding = vec![decoder(native_format.clone())?];
                decoding.extend(upright(stream)?);
                decoding.extend(chain);
                let (pipeline, last) = demux::open(&clip.path, stream, decoding)?;
                (pipeline, last, *is_timed)
            }
        };
        let mut reader = Reader::new(pipeline, &last, log.warner())?;
        let mut first = reader
            .next()
            .context("none of its frames can be decoded")??;
        let start = first.time.replace(0).filter(|_| is_timed).unwrap_or(0);
        first.caps.make_mut().set("framerate", clip.rate);
        Ok(Self {
            reader,
            ahead: Some(first.clone()),
            native_format: *native_format
                .get()
                .unwrap_or(&VideoInfo::from_caps(&first.caps)?.format()),
            first,
            start,
            is_timed,
            rate: clip.rate,
            duration: clip.duration,
        })
    }

    /// The frame that is on show at `time`, or the last. Times must not go back.
    pub fn at(&mut self, time: Nanos, shown: &mut Packet) -> Result<()> {
        while self
            .ahead
            .as_ref()
            .is_some_and(|ahead| ahead.time <= Some(time))
        {
            *shown = self.next().context("no frame")??;
        }
        Ok(())
    }

    /// The key frame nearest to `time`, which is quick to reach; `None` if the file cannot seek.
    pub fn near(&mut self, time: Nanos) -> Result<Option<Packet>> {
        let flags = gst::SeekFlags::FLUSH | gst::SeekFlags::KEY_UNIT | gst::SeekFlags::SNAP_BEFORE;

        match self
            .reader
            .pipeline
            .inner
            .seek_simple(flags, clock_time(self.start + time))
        {
            Ok(()) => self.reader.next().transpose(),
            Err(_) => Ok(None),
        }
    }
}

impl Iterator for Frames {
    type Item = Result<Packet>;

    fn next(&mut self) -> Option<Result<Packet>> {
        let frame = self.ahead.take()?;
        let time = frame.time.unwrap_or(0);
        let usual_end = time + frame_time(1, self.rate);
        let end = match self.reader.next() {
            Some(Err(error)) => return Some(Err(error)),
            Some(Ok(mut next)) => {
                let stated = next
                    .time
                    .filter(|_| self.is_timed)
                    .map(|time| time - self.start);
                let next_time = stated.filter(|&next| next > time).unwrap_or(usual_end);
                next.time = Some(next_time);
                next.caps.make_mut().set("framerate", self.rate);
                self.ahead = Some(next);
                next_time
            }
            None if self.duration > time => self.duration,
            None => usual_end,
        };
        Some(Ok(Packet::new(&frame.caps, frame.buffer, time..end)))
    }
}

/// Turns the picture as its tags say, since muxers drop them and positions mean what is seen.
fn upright(stream: &Stream) -> Result<Vec<gst::Element>> {
    let orientation = stream.tags.get::<gst::tags::ImageOrientation>();
    let direction = match orientation.as_ref().map(|tag| tag.get()) {
        Some("rotate-90") => "90r",
        Some("rotate-180") => "180",
        Some("rotate-270") => "90l",
        Some("flip-rotate-0") => "horiz",
        Some("flip-rotate-90") => "ul-lr",
        Some("flip-rotate-180") => "vert",
        Some("flip-rotate-270") => "ur-ll",
        _ => return Ok(Vec::new()),
    };
    pipeline::elements(&[
        "videoconvert",
        &format!("videoflip video-direction={direction}"),
    ])
}

/// A decoder whose output has its true range, in caps that `VideoInfo` does not discard.
fn decoder(native_format: Arc<OnceLock<VideoFormat>>) -> Result<gst::Element> {
    let decoder = demux::decoder()?;
    // The parsers call full-range H.264 and HEVC limited. Left unknown, the decoder fills it in.
    let entry = decoder.static_pad("sink").context("no sink pad")?;
    relabel(&entry, |fields, tagged| {
        let is_suspect = matches!(fields.name().as_str(), "video/x-h264" | "video/x-h265");
        let tagged =
            tagged.filter(|tagged| is_suspect && tagged.range() != VideoColorRange::Range0_255)?;
        Some(VideoColorimetry::new(
            VideoColorRange::Unknown,
            tagged.matrix(),
            tagged.transfer(),
            tagged.primaries(),
        ))
    });

    relabel(&demux::source_pad(&decoder)?, move |fields, tagged| {
        let info = VideoInfo::from_caps(&gst::Caps::from(fields.to_owned())).ok()?;
        native_format.get_or_init(|| info.format());
        let tagged = tagged
            .or_else(|| UNKNOWN.parse().ok())
            .filter(|_| info.is_yuv())?;
        let range = match tagged.range() {
            VideoColorRange::Unknown => VideoColorRange::Range16_235,
            range => range,
        };
        // Players guess an unknown matrix from the size, as `VideoInfo` has.
        let matrix = match tagged.matrix() {
            VideoColorMatrix::Unknown | VideoColorMatrix::Rgb => info.colorimetry().matrix(),
            matrix => matrix,
        };
        Some(VideoColorimetry::new(
            range,
            matrix,
            tagged.transfer(),
            tagged.primaries(),
        ))
    });
    Ok(decoder)
}

/// Replaces the colorimetry in the caps that pass `pad`, where `change` gives one.
fn relabel(
    pad: &gst::Pad,
    change: impl Fn(&gst::StructureRef, Option<VideoColorimetry>) -> Option<VideoColorimetry>
    + Send
    + Sync
    + 'static,
) {
    pipeline::change_caps(pad, move |fields| {
        let tagged = fields
            .get::<&str>("colorimetry")
            .ok()
            .and_then(|text| text.parse().ok());
        match change(fields, tagged) {
            // It has no name, and the bindings crash when asked for one.
            Some(new) if Ok(new) == UNKNOWN.parse().map_err(drop) => {
                fields.remove_field("colorimetry")
            }
            Some(new) => fields.set("colorimetry", new.to_string()),
            None => {}
        }
    });
}
