//! Describes one track of a file, and opens its decoder.

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::format::stream::Disposition;
use ffmpeg::{Codec, Dictionary, decoder, ffi};

use crate::audio::samples::AudioFormat;
use crate::container::Container;
use crate::features::Feature;
use crate::ffmpeg_log::explained;
use crate::metadata::Tags;
use crate::packet::NANOSECOND;
use crate::time::{Deferred, Nanos, deferred};

/// The tag of a GoPro's track of positions and motion.
const GOPRO_DATA: u32 = u32::from_le_bytes(*b"gpmd");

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
        let stated = AudioFormat::of(&self.raw().ch_layout, self.raw().sample_rate);
        (self.formats.iter()).fold(self.mix.unwrap_or(stated), |all, &other| all.joined(other))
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
