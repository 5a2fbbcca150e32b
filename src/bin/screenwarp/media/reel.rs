//! What passes from a reader to a writer: a description, and then events. Time 0 is the first frame.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::format::stream::Disposition;
use ffmpeg::{Codec, Dictionary, Rational, decoder, ffi};

use super::frame::Frame;
use super::hdr::SideData;
use super::messages::explained;
use super::metadata::{Metadata, Tags};
use super::pixel::Traits;
use crate::time::{Nanos, Rate, SECOND, frame_count};

pub const NANOSECOND: Rational = Rational(1, SECOND as i32);

/// Of sound that is mixed or recorded, which is stereo.
pub const MIX_RATE: Rate = Rate::new_raw(48_000, 1);

#[derive(Clone)]
pub struct Reel {
    pub first: Frame,
    /// What is worth keeping of the frames, whatever format they have come to have.
    pub native: Traits,
    pub rate: Rate,
    /// The track that the frames were decoded from.
    pub(super) video: Option<Track>,
    /// What describes the picture as a whole, such as HDR data.
    pub(super) side_data: SideData,
    /// All but the video.
    pub tracks: Vec<Track>,
    pub metadata: Metadata,
    /// If the clip has been cut, how long it lasts at most.
    pub cut_length: Option<Nanos>,
}

impl Reel {
    /// With nothing but a picture.
    pub fn new(first: Frame, rate: Rate) -> Self {
        Self {
            native: first.shape().traits(),
            first,
            rate,
            video: None,
            side_data: Vec::new(),
            tracks: Vec::new(),
            metadata: Metadata::default(),
            cut_length: None,
        }
    }

    /// The first track of sound.
    pub fn sound(&self) -> Option<&Track> {
        self.tracks.iter().find(|track| track.kind == Kind::Sound)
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

pub enum Event {
    Frame(Frame),
    Packet(Packet),
    /// For the track from [`Track::mixed_sound`].
    Sound(Samples),
}

impl Event {
    pub fn shift(&mut self, by: Nanos) {
        match self {
            Self::Frame(frame) => frame.time += by,
            Self::Packet(packet) => packet.shift(by),
            Self::Sound(samples) => samples.position += frame_count(by, MIX_RATE),
        }
    }
}

pub trait Writer {
    fn write(&mut self, event: Event) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// Interleaved.
pub struct Samples {
    /// Of the first, in samples from time 0.
    pub position: i64,
    pub values: Vec<f32>,
}

/// A piece of a track, as it is stored.
pub struct Packet(pub(super) ffmpeg::Packet);

impl Packet {
    pub fn track(&self) -> usize {
        self.0.stream()
    }

    pub fn time(&self) -> Nanos {
        self.0.pts().or(self.0.dts()).unwrap_or(0)
    }

    pub fn end(&self) -> Nanos {
        self.time().saturating_add(self.0.duration())
    }

    pub fn shift(&mut self, by: Nanos) {
        self.0
            .set_pts(self.0.pts().map(|time| time.saturating_add(by)));
        self.0
            .set_dts(self.0.dts().map(|time| time.saturating_add(by)));
    }

    /// Whether an edit list hides it.
    pub(super) fn is_hidden(&self) -> bool {
        use ffmpeg::packet::Ref;
        // SAFETY: it is ours.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Video,
    Sound,
    Subtitles,
    Cover,
    Attachment,
    Data,
}

#[derive(Clone)]
pub struct Track {
    /// As its packets have it.
    pub index: usize,
    pub kind: Kind,
    /// Such as "audio track 2 (ac3)".
    pub name: String,
    /// When it is first heard. Packets before that only prime its decoder.
    pub(super) start: Nanos,
    /// How coarse its timestamps are.
    pub(super) tick: Nanos,
    /// Whether an edit list leaves out a part in its middle.
    pub(super) has_cuts: bool,
    pub(super) parameters: Parameters,
    /// The bytes of a cover or an attachment.
    pub(super) file: Vec<u8>,
    pub(super) tags: Tags,
    pub(super) roles: Disposition,
}

impl Track {
    pub(super) const MIXED: usize = usize::MAX;

    pub fn mixed_sound() -> Self {
        Self {
            index: Self::MIXED,
            kind: Kind::Sound,
            name: "the sound".into(),
            start: 0,
            tick: 0,
            has_cuts: false,
            parameters: Parameters::new(),
            file: Vec::new(),
            tags: Tags::default(),
            roles: Disposition::DEFAULT,
        }
    }

    pub(super) fn raw(&self) -> &ffi::AVCodecParameters {
        // SAFETY: it is ours.
        unsafe { &*self.parameters.as_ptr() }
    }

    /// The usual one, unless `codec` is given.
    pub(super) fn decoder(&self, codec: Option<Codec>, threads: &str) -> Result<decoder::Opened> {
        let codec = codec.or_else(|| decoder::find(self.parameters.id()));
        let codec = codec.with_context(|| format!("FFmpeg has no decoder for {}", self.name))?;
        let opened = explained(|| {
            let mut context = ffmpeg::codec::Context::new_with_codec(codec);
            context.set_parameters(self.parameters.clone())?;
            let mut decoder = context.decoder();
            decoder.set_packet_time_base(NANOSECOND);
            decoder.open_as_with(codec, Dictionary::from_iter([("threads", threads)]))
        });
        opened.with_context(|| format!("cannot decode {}", self.name))
    }

    /// Without what belongs to the old container.
    pub(super) fn for_copy(&self) -> Parameters {
        let mut parameters = self.parameters.clone();
        let is_framed = matches!(parameters.id(), Id::MP3 | Id::AC3);
        // SAFETY: the clone is ours.
        let raw = unsafe { &mut *parameters.as_mut_ptr() };
        raw.codec_tag = 0;
        raw.block_align = if is_framed { 0 } else { raw.block_align };
        parameters
    }

    pub fn channels(&self) -> usize {
        self.raw().ch_layout.nb_channels.max(0) as usize
    }
}
