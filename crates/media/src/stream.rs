//! What passes from a reader to a writer: a description, and then events. Time 0 is the first frame.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use image::ImageFormat;
use screenwarp_engine::warp::assets::Inset;

use crate::audio::samples::Samples;
use crate::captions::Captions;
use crate::features::{Feature, Inventory};
use crate::metadata::Metadata;
use crate::packet::Packet;
use crate::side_data::SideData;
use crate::time::{Deferred, Length, Nanos, Rate, deferred, frame_count};
use crate::track::Track;
use crate::video::{PixelTraits, VideoFrame};

#[derive(Clone)]
pub struct StreamInfo {
    pub first: VideoFrame,
    /// What is worth keeping of the frames, whatever format they have come to have.
    pub native: PixelTraits,
    pub rate: Rate,
    pub length: Length,
    /// When the last audio ends, unless that is with the picture.
    pub(crate) audio_end: Deferred<Option<Nanos>>,
    pub origin: Origin,
    /// The track that the frames were decoded from.
    pub(crate) video: Option<Track>,
    /// What describes the picture as a whole, such as HDR data.
    pub(crate) side_data: SideData,
    /// QuickTime's.
    pub(crate) gamma: Option<f64>,
    /// The features of the file and of its video, but for those that `metadata` has.
    pub(crate) inventory: Inventory,
    /// All but the video.
    pub tracks: Vec<Track>,
    pub metadata: Metadata,
    /// If the clip has been cut, how long it lasts at most.
    pub cut_length: Option<Nanos>,
    /// If the clip has been scaled, its size before that, and where it now lies in the frame.
    pub(crate) unscaled: Option<([usize; 2], Inset)>,
}

impl StreamInfo {
    /// Describes a stream that has nothing but a picture.
    pub fn new(first: VideoFrame, rate: Rate) -> Self {
        Self {
            native: first.format().traits(),
            first,
            rate,
            length: Length::known(None),
            origin: Origin::Video,
            video: None,
            audio_end: deferred(|| None),
            side_data: SideData::default(),
            gamma: None,
            inventory: Inventory::default(),
            tracks: Vec::new(),
            metadata: Metadata::default(),
            cut_length: None,
            unscaled: None,
        }
    }

    /// Those of the file and of its video, so far.
    pub(crate) fn features(&self) -> BTreeSet<Feature> {
        let mut features = self.inventory.features();
        features.extend(self.metadata.features());
        features
    }

    /// A guess at how many frames it has.
    pub(crate) fn frames(&self) -> Option<u64> {
        Some(frame_count(self.length.guess?, self.rate).max(1) as u64)
    }

    pub fn set_rate(&mut self, rate: Rate) {
        self.metadata.set_rate(self.rate, rate);
        self.rate = rate;
    }

    /// Makes it describe `span` alone.
    pub fn cut(&mut self, span: Range<Nanos>) {
        self.cut_length = Some(span.end - span.start);
        for track in &mut self.tracks {
            track.start = (track.start - span.start).max(0);
        }
        self.metadata.cut(span, self.rate);
    }
}

#[derive(Clone)]
pub enum Origin {
    Video,
    Still,
    Animation {
        format: ImageFormat,
        repeats: Option<u16>,
    },
    /// Numbered pictures, from this number on.
    Sequence(u64),
}

impl Origin {
    /// Whether it is an animation in this format.
    pub(crate) fn is(&self, wanted: ImageFormat) -> bool {
        matches!(self, Self::Animation { format, .. } if *format == wanted)
    }
}

pub enum Event {
    Frame(VideoFrame),
    Packet(Packet),
    /// They come before the frame that follows theirs.
    Captions(Captions),
    /// For the track with this index, which is mixed or recorded.
    Audio(usize, Samples),
}

impl Event {
    /// For those that are read from a file.
    pub(crate) fn shift(&mut self, by: Nanos) {
        match self {
            Self::Frame(frame) => frame.time += by,
            Self::Packet(packet) => packet.shift(by),
            Self::Captions(captions) => captions.time += by,
            Self::Audio(..) => unreachable!("audio is read as packets"),
        }
    }
}

pub trait Writer {
    fn write(&mut self, event: Event) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}
