//! Finding out what is in a file, and reading it.
//!
//! Each stream is read by a pipeline of its own. However a file is interleaved, no stream can then
//! block another, and nothing piles up in memory.

mod demux;
pub mod frames;
mod headers;
pub mod picture;
mod scan;
pub mod sound;
mod truncation;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gst::ClockTime;

use crate::matroska::Flags;
use crate::mp4;
use crate::packet::{Nanos, Packets, frame_time, nanos};
use crate::pipeline::{self, Reader};
use crate::report::Log;
use picture::Picture;
pub use scan::Depth;

/// For stills that become clips, and streams that say nothing of their timing.
pub const FALLBACK_RATE: gst::Fraction = gst::Fraction::new_raw(25, 1);

pub struct Clip {
    pub path: PathBuf,
    pub video: Video,
    /// Of the picture.
    pub duration: Nanos,
    pub frame_count: u64,
    pub rate: gst::Fraction,
    /// Sound and subtitles.
    pub streams: Vec<Stream>,
    pub metadata: Metadata,
}

pub enum Video {
    Picture(Picture),
    /// `is_timed` unless its frames have no timestamps.
    Stream {
        stream: Stream,
        is_timed: bool,
    },
}

#[derive(Clone)]
pub struct Stream {
    id: String,
    pub caps: gst::Caps,
    pub tags: gst::TagList,
    pub flags: Flags,
    edit: Option<mp4::Edit>,
}

#[derive(Clone, Default)]
pub struct Metadata {
    pub tags: gst::TagList,
    /// Start and title.
    pub chapters: Vec<(ClockTime, String)>,
    pub timecode: Option<mp4::Timecode>,
}

impl Stream {
    /// Such as `audio/mpeg`.
    pub fn media_type(&self) -> &str {
        self.caps.structure(0).map_or("", |fields| fields.name())
    }

    pub fn is_audio(&self) -> bool {
        self.media_type().starts_with("audio/")
    }

    pub fn is_styled_text(&self) -> bool {
        demux::is_styled_text(&self.caps)
    }
}

impl Clip {
    /// A still lasts `still_duration`, or else one frame.
    pub fn open(
        path: &Path,
        depth: Depth,
        still_duration: Option<ClockTime>,
        log: &Log,
    ) -> Result<Self> {
        // Opening a pipe could block for ever, and it could not be read twice.
        let metadata = path.metadata().context("cannot read it")?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() > 0, "the file is empty");
        truncation::check(&File::open(path).context("cannot read it")?)?;

        let Some(picture) = Picture::open(path, log)? else {
            return scan::scan(path, depth, log);
        };
        let (frame_count, duration, rate) =
            picture.timing(still_duration.map_or(frame_time(1, FALLBACK_RATE), nanos));
        Ok(Self {
            path: path.into(),
            video: Video::Picture(picture),
            duration,
            frame_count,
            rate,
            streams: Vec::new(),
            metadata: Metadata::default(),
        })
    }

    /// One of `streams`, through the elements `after`.
    pub fn read(&self, stream: &Stream, after: Vec<gst::Element>, log: &Log) -> Result<Packets> {
        let (pipeline, last) = demux::open(&self.path, stream, after)?;
        Ok(Box::new(Reader::new(pipeline, &last, log.warner())?))
    }

    /// An audio stream as interleaved floats, which can be pinned further by `caps`.
    pub fn decode_audio(&self, stream: &Stream, caps: &gst::Caps, log: &Log) -> Result<Packets> {
        let mut chain = vec![demux::decoder()?];
        chain.extend(pipeline::elements(&[
            "audioconvert",
            "audioresample",
            "audiorate skip-to-first=true",
        ])?);
        chain.push(pipeline::caps_filter(caps)?);
        self.read(stream, chain, log)
    }
}
