//! What passes from a reader to a writer: a description, and then events. Time 0 is the first frame.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::encoder::Encoder;
use ffmpeg::format::stream::Disposition;
use ffmpeg::{Codec, Dictionary, Rational, decoder, ffi};
use image::ImageFormat;
use screenwarp_engine::warp::assets::Inset;

use crate::audio::samples::{AudioFormat, Samples};
use crate::captions::Captions;
use crate::container::Container;
use crate::features::{Feature, Inventory};
use crate::ffmpeg_log::{explained, received};
use crate::metadata::{Metadata, Tags};
use crate::side_data::SideData;
use crate::time::{Deferred, Length, Nanos, Rate, SECOND, deferred, frame_count};
use crate::video::{PixelTraits, VideoFrame};

pub const NANOSECOND: Rational = Rational(1, SECOND as i32);

/// The tag of a GoPro's track of positions and motion.
const GOPRO_DATA: u32 = u32::from_le_bytes(*b"gpmd");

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

/// Those of a stream with a `header`, which FFmpeg calls extradata.
pub(crate) fn parameters(
    medium: ffmpeg::media::Type,
    codec: Id,
    header: &[u8],
) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    parameters.set_medium(medium);
    parameters.set_id(codec);
    let padded = [header, &[0; ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize]].concat();
    // SAFETY: the parameters are ours, and free the copy.
    let raw = unsafe {
        let raw = &mut *parameters.as_mut_ptr();
        raw.extradata = ffi::av_memdup(padded.as_ptr().cast(), padded.len()).cast();
        raw
    };
    anyhow::ensure!(!raw.extradata.is_null(), "out of memory");
    raw.extradata_size = header.len().try_into()?;
    Ok(parameters)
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
    /// The container that it comes from, if that is MP4 or MOV.
    pub(crate) origin: Option<Container>,
    /// All that its audio has, where the format can change on the way.
    pub(crate) formats: Deferred<Vec<AudioFormat>>,
    /// The format of its samples, if it has those in place of packets.
    pub(crate) mix: Option<AudioFormat>,
    /// The bytes of a cover or an attachment, or the header of subtitles.
    pub(crate) file: Vec<u8>,
    pub(crate) tags: Tags,
    pub(crate) roles: Disposition,
    pub(crate) features: Vec<Feature>,
}

impl Track {
    pub(crate) fn new(kind: TrackKind, name: String) -> Self {
        Self {
            index: 0,
            kind,
            name,
            start: 0,
            tick: 0,
            has_cuts: false,
            parameters: Parameters::new(),
            origin: None,
            formats: deferred(Vec::new),
            mix: None,
            file: Vec::new(),
            tags: Tags::default(),
            roles: Disposition::DEFAULT,
            features: Vec::new(),
        }
    }

    /// Stereo at [`MIX_RATE`](crate::MIX_RATE), with the index 0.
    pub fn recorded_audio() -> Self {
        Self {
            mix: Some(AudioFormat::RECORDED),
            ..Self::new(TrackKind::Audio, "the audio".into())
        }
    }

    /// Whether its packets can be copied into `container`.
    pub(crate) fn fits(&self, container: Container) -> bool {
        let id = self.parameters.id();
        match self.kind {
            TrackKind::Data if self.raw().codec_tag == GOPRO_DATA => container.is_quicktime(),
            // Of other data, FFmpeg would write the packets and no description.
            TrackKind::Data => container == Container::Ts && container.holds(id),
            TrackKind::Audio if self.origin == Some(container) && container.is_quicktime() => {
                container.holds(id) || container.knows(id)
            }
            _ => container.holds(id),
        }
    }

    /// The format that holds all of its audio. The file may be read through for it.
    pub(crate) fn audio_format(&self) -> AudioFormat {
        let own = AudioFormat::of(&self.raw().ch_layout, self.raw().sample_rate);
        (self.formats.iter()).fold(self.mix.unwrap_or(own), |all, &other| all.joined(other))
    }

    /// Bits in a sample, unless its audio is lossy.
    pub(crate) fn lossless_depth(&self) -> Option<i32> {
        use Id::{ALAC, FLAC, MLP, TRUEHD, TTA, WAVPACK};
        let (id, raw) = (self.parameters.id(), self.raw());
        (id.name().starts_with("pcm_") || matches!(id, FLAC | ALAC | WAVPACK | TRUEHD | MLP | TTA))
            .then_some(raw.bits_per_raw_sample.max(raw.bits_per_coded_sample))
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
        raw.codec_tag = if raw.codec_tag == GOPRO_DATA {
            GOPRO_DATA
        } else {
            0
        };
        raw.block_align = if is_framed { 0 } else { raw.block_align };
        parameters
    }

    pub fn channels(&self) -> usize {
        self.raw().ch_layout.nb_channels.max(0) as usize
    }
}
