//! What passes from a reader to a writer: a description, and then events. Time 0 is the first frame.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::encoder::Encoder;
use ffmpeg::format::stream::Disposition;
use ffmpeg::{Codec, Dictionary, Rational, decoder, ffi};
use image::ImageFormat;

use crate::audio::samples::{MIX_RATE, Samples};
use crate::ffmpeg_log::{explained, received};
use crate::metadata::{Metadata, Tags};
use crate::time::{Length, Nanos, Rate, SECOND, frame_count};
use crate::video::hdr::SideData;
use crate::video::{PixelTraits, VideoFrame};

pub const NANOSECOND: Rational = Rational(1, SECOND as i32);

#[derive(Clone)]
pub struct StreamInfo {
    pub first: VideoFrame,
    /// What is worth keeping of the frames, whatever format they have come to have.
    pub native: PixelTraits,
    pub rate: Rate,
    pub length: Length,
    pub origin: Origin,
    /// The track that the frames were decoded from.
    pub(crate) video: Option<Track>,
    /// What describes the picture as a whole, such as HDR data.
    pub(crate) side_data: SideData,
    /// All but the video.
    pub tracks: Vec<Track>,
    pub metadata: Metadata,
    /// If the clip has been cut, how long it lasts at most.
    pub cut_length: Option<Nanos>,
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
            side_data: Vec::new(),
            tracks: Vec::new(),
            metadata: Metadata::default(),
            cut_length: None,
        }
    }

    pub(crate) fn still(&self) -> Still {
        match &self.origin {
            Origin::Still(still) => still.clone(),
            _ => Still::default(),
        }
    }

    /// A guess at how many frames it has.
    pub(crate) fn frames(&self) -> Option<u64> {
        Some(frame_count(self.length.guess?, self.rate).max(1) as u64)
    }

    /// The first audio track.
    pub fn audio(&self) -> Option<&Track> {
        self.tracks
            .iter()
            .find(|track| track.kind == TrackKind::Audio)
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
    Still(Still),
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

/// What a still has besides its frame.
#[derive(Clone, Default)]
pub struct Still {
    /// Its frame has colour even so, if it has alpha.
    pub is_gray: bool,
    pub icc_profile: Option<Vec<u8>>,
    /// Without its orientation.
    pub exif: Option<Vec<u8>>,
}

pub enum Event {
    Frame(VideoFrame),
    Packet(Packet),
    /// For the track from [`Track::mixed_audio`].
    Audio(Samples),
}

impl Event {
    pub fn shift(&mut self, by: Nanos) {
        match self {
            Self::Frame(frame) => frame.time += by,
            Self::Packet(packet) => packet.shift(by),
            Self::Audio(samples) => samples.position += frame_count(by, MIX_RATE),
        }
    }
}

pub trait Writer {
    fn write(&mut self, event: Event) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// A piece of a track, as it is stored.
pub struct Packet(pub(crate) ffmpeg::Packet);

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
    pub(crate) fn is_hidden(&self) -> bool {
        use ffmpeg::packet::Ref;
        // SAFETY: it is ours.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }
}

/// Gives `encoder` a frame or its end, and returns the packets that it has ready, with times in nanoseconds.
pub(crate) fn encode(
    encoder: &mut Encoder,
    frame: Option<&ffmpeg::Frame>,
) -> Result<Vec<ffmpeg::Packet>> {
    let packets = explained(|| {
        match frame {
            Some(frame) => encoder.send_frame(frame)?,
            None => encoder.send_eof()?,
        }
        let (mut packets, mut packet) = (Vec::new(), ffmpeg::Packet::empty());
        while received(encoder.receive_packet(&mut packet))? {
            packet.rescale_ts(encoder.time_base(), NANOSECOND);
            packets.push(std::mem::replace(&mut packet, ffmpeg::Packet::empty()));
        }
        Ok(packets)
    });
    packets.context("an encoder has failed")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrackKind {
    Video,
    Audio,
    Subtitles,
    Cover,
    Attachment,
    Data,
}

#[derive(Clone)]
pub struct Track {
    /// As its packets have it.
    pub index: usize,
    pub kind: TrackKind,
    /// Such as "audio track 2 (ac3)".
    pub name: String,
    /// When it is first heard. Packets before that only prime its decoder.
    pub(crate) start: Nanos,
    /// How coarse its timestamps are.
    pub(crate) tick: Nanos,
    /// Whether an edit list leaves out a part in its middle.
    pub(crate) has_cuts: bool,
    pub(crate) parameters: Parameters,
    /// The bytes of a cover or an attachment.
    pub(crate) file: Vec<u8>,
    pub(crate) tags: Tags,
    pub(crate) roles: Disposition,
}

impl Track {
    pub(crate) const MIXED: usize = usize::MAX;

    pub fn mixed_audio() -> Self {
        Self {
            index: Self::MIXED,
            kind: TrackKind::Audio,
            name: "the audio".into(),
            start: 0,
            tick: 0,
            has_cuts: false,
            parameters: Parameters::new(),
            file: Vec::new(),
            tags: Tags::default(),
            roles: Disposition::DEFAULT,
        }
    }

    pub(crate) fn raw(&self) -> &ffi::AVCodecParameters {
        // SAFETY: it is ours.
        unsafe { &*self.parameters.as_ptr() }
    }

    /// The usual one, unless `codec` is given.
    pub(crate) fn decoder(&self, codec: Option<Codec>, threads: &str) -> Result<decoder::Opened> {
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
    pub(crate) fn for_copy(&self) -> Parameters {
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
