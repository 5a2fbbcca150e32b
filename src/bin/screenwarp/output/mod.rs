//! Warping a film and writing it to a file, with a warning for whatever cannot be kept.

pub mod codec;
pub mod container;
pub mod destination;
pub mod encoder;
mod metadata;
pub mod mux;
pub mod picture;
mod subtitles;
pub mod track;

use anyhow::Result;

use crate::cli::Encoding;
use crate::input::frames::Frames;
use crate::input::picture::Picture;
use crate::input::{Clip, Metadata, Video};
use crate::packet::{Nanos, Packet, Packets};
use crate::report::Log;
use container::Container;
use destination::Destination;
use track::Track;

pub struct Film<'a> {
    /// The clip whose codec and kind of picture are kept.
    pub model: &'a Clip,
    pub native_format: gst_video::VideoFormat,
    /// Timed from the first, which is `first`.
    pub frames: Packets,
    pub first: Packet,
    /// When the first frame is shown, on the clock of `tracks`.
    pub start: Nanos,
    pub duration: Nanos,
    pub tracks: Vec<Track>,
    pub metadata: Metadata,
}

impl<'a> Film<'a> {
    /// The picture of `clip`, with no tracks yet.
    pub fn of(clip: &'a Clip, frames: Frames) -> Self {
        Self {
            model: clip,
            native_format: frames.native_format,
            first: frames.first.clone(),
            start: frames.start,
            frames: Box::new(frames),
            duration: clip.duration,
            tracks: Vec::new(),
            metadata: clip.metadata.clone(),
        }
    }

    fn picture(&self) -> Option<&'a Picture> {
        match &self.model.video {
            Video::Picture(picture) => Some(picture),
            Video::Stream { .. } => None,
        }
    }

    pub fn write(
        mut self,
        warp: gst::Element,
        container: Container,
        encoding: Encoding,
        destination: Destination,
        log: &Log,
    ) -> Result<()> {
        let progress = log.progress.clone();
        self.frames = Box::new(self.frames.inspect(move |_| progress.inc(1)));
        metadata::warn_of_losses(&self.metadata, container, log);
        match container.muxer() {
            Some(_) => mux::write(self, warp, container, encoding, destination.path(), log),
            None => picture::write(self, warp, container, encoding, destination.path(), log),
        }?;
        destination.commit()
    }
}
