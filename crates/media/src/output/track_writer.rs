//! The way of audio, subtitles or data into a file: copied if the container holds them, or else converted.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::ffi;

use super::codec;
use super::subtitles::{self, SubtitleConverter};
use crate::audio::decoder::AudioDecoder;
use crate::audio::encoder::AudioEncoder;
use crate::audio::samples::{AudioFormat, Samples};
use crate::container::Container;
use crate::log::Log;
use crate::packet::Packet;
use crate::time::{MILLISECOND, Nanos, frame_time, rate};
use crate::track::{Track, TrackKind};

/// How much audio from before its start is kept to prime a decoder, where it cannot be hidden.
const PRIMING: Nanos = 45 * MILLISECOND;

/// The layouts that decoders find again in AAC and in Opus, from the smallest on, as FFmpeg's bits.
/// Both have mono, stereo, 3.0, quad, 5.0, 5.1 and 7.1. AAC adds 2.1, 3.0(back) and 4.0, and Opus 6.1.
const AAC_LAYOUTS: &[u64] = &[0x4, 0x3, 0x7, 0xb, 0x103, 0x33, 0x107, 0x37, 0x3f, 0x63f];
const OPUS_LAYOUTS: &[u64] = &[0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f];

pub struct TrackWriter {
    track: Track,
    container: Container,
    method: Method,
    /// What is wanted of it.
    window: Range<Nanos>,
    /// It waits for the start of the next.
    last_cue: Option<ffmpeg::Packet>,
    log: Log,
}

enum Method {
    /// It decodes only to find damage. The time is when the last packet ends, without a container's rounding.
    Copy(Option<AudioDecoder>, Nanos),
    Encode(Option<AudioDecoder>, AudioEncoder),
    Cues(Option<SubtitleConverter>),
    Data,
}

impl TrackWriter {
    /// `None` if `container` has no place for it. With `cut_length`, audio is cut to the sample.
    pub fn new(
        track: &Track,
        container: Container,
        cut_length: Option<Nanos>,
        log: &Log,
    ) -> Result<Option<Self>> {
        let (id, name) = (track.parameters.id(), &track.name);
        let mut window = track.start.min(0)..cut_length.unwrap_or(Nanos::MAX / 2);
        let is_whole = cut_length.is_none();
        let method = match track.kind {
            TrackKind::Audio if container.audio_encoder().is_none() => return Ok(None),
            TrackKind::Audio
                if track.mix.is_none()
                    && (track.channels() == 0 || track.raw().sample_rate <= 0) =>
            {
                anyhow::bail!("its format is unknown")
            }
            TrackKind::Audio => match obstacle_to_copy(track, container, is_whole) {
                None if track.mix.is_none() => {
                    window.start = match container.is_quicktime() {
                        true => Nanos::MIN,
                        false => track.start - PRIMING,
                    };
                    Method::Copy(AudioDecoder::new(track, None, log).ok(), 0)
                }
                obstacle => encoded(track, container, window.clone(), obstacle, log)?,
            },
            TrackKind::Data if track.fits(container) => Method::Data,
            TrackKind::Subtitles if track.fits(container) => Method::Cues(None),
            TrackKind::Subtitles if subtitles::is_text(id) => {
                let Some(codec) = container.text_codec() else {
                    return Ok(None);
                };
                let converter = SubtitleConverter::new(track, codec, log)?;
                if matches!(id, Id::ASS | Id::SSA) {
                    log.warn(format!(
                        "{container} cannot hold {name}, so it loses most of its styles"
                    ));
                }
                Method::Cues(Some(converter))
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            track: track.clone(),
            container,
            method,
            window,
            last_cue: None,
            log: log.clone(),
        }))
    }

    pub fn parameters(&self) -> Parameters {
        match &self.method {
            Method::Encode(_, encoder) => encoder.parameters(),
            Method::Cues(Some(converter)) => converter.parameters(),
            _ => self.track.for_copy(),
        }
    }

    /// `None` ends the track.
    pub fn carry(&mut self, packet: Option<Packet>) -> Result<Vec<ffmpeg::Packet>> {
        let (track, window) = (&self.track, &self.window);
        match (&mut self.method, packet) {
            (Method::Encode(decoder, encoder), packet) => {
                let mut packets = Vec::new();
                if let Some(decoder) = decoder {
                    for samples in decoder.decode(packet.as_ref())? {
                        packets.extend(encoder.encode(&samples)?);
                    }
                }
                if packet.is_none() {
                    packets.extend(encoder.finish()?);
                }
                Ok(packets)
            }
            (Method::Copy(check, due), packet) => {
                if let Some(check) = check {
                    check.decode(packet.as_ref())?;
                    // A pipe cannot be read through beforehand.
                    if check.formats.len() > 1 && has_fixed_format(track, self.container) {
                        self.log.warn(format!(
                            "{} changes its channels or rate midway, and may not play from there on; a .ts output keeps it",
                            track.name
                        ));
                    }
                }
                let packet =
                    packet.filter(|packet| packet.time() >= window.start && packet.0.size() > 0);
                Ok(Vec::from_iter(
                    packet.map(|packet| unrounded(packet, track, due)),
                ))
            }
            (Method::Cues(converter), packet) => {
                let has_ended = packet.is_none();
                let cue = match converter {
                    Some(converter) => converter.convert(packet.as_ref()),
                    None => packet,
                };
                let mut cues = Vec::from_iter(cue.and_then(|cue| self.place(cue)));
                cues.extend(self.last_cue.take_if(|_| has_ended));
                Ok(cues)
            }
            (Method::Data, Some(data)) if window.contains(&data.time()) => Ok(vec![data.0]),
            (Method::Data, _) => Ok(Vec::new()),
        }
    }

    /// Cuts a cue to the window, and returns the one that is ready to be written.
    fn place(&mut self, cue: Packet) -> Option<ffmpeg::Packet> {
        // A caption is built up by the packets before it.
        let is_code =
            matches!(self.method, Method::Cues(None)) && self.track.parameters.id() == Id::EIA_608;
        let is_shown = cue.time() >= 0 || cue.end() > 0 || is_code;
        (is_shown && cue.time() < self.window.end && cue.0.size() > 0).then_some(())?;
        let (start, end, mut cue) = (cue.time().max(0), cue.end().min(self.window.end), cue.0);
        cue.set_pts(Some(start));
        cue.set_dts(Some(start));
        cue.set_duration((end - start).max(0));
        if !self.container.is_quicktime() {
            return Some(cue);
        }
        // QuickTime shows one cue at a time, and FFmpeg would delay the later of two that overlap.
        let mut last = self.last_cue.replace(cue)?;
        last.set_duration(last.duration().min(start - last.pts()?));
        Some(last)
    }

    pub fn carry_samples(&mut self, samples: &Samples) -> Result<Vec<ffmpeg::Packet>> {
        match &mut self.method {
            Method::Encode(_, encoder) => encoder.encode(samples),
            _ => Ok(Vec::new()),
        }
    }
}

/// Whether the container states the channels and the rate once, where the codec could change them.
fn has_fixed_format(track: &Track, container: Container) -> bool {
    track.parameters.id() == Id::AAC && container != Container::Ts
}

/// Why audio must be encoded again.
fn obstacle_to_copy(track: &Track, container: Container, is_whole: bool) -> Option<String> {
    if track.mix.is_some() {
        // Lossy audio cannot be mixed in any other way, so that is no news.
        (track.lossless_depth()).map(|_| format!("no lossless codec in {container} suits it"))
    } else if !track.fits(container) {
        Some(format!("players do not expect its codec in {container}"))
    } else if track.has_cuts || !is_whole {
        Some("a copy cannot be cut exactly".into())
    } else if has_fixed_format(track, container) && track.formats.len() > 1 {
        Some("it changes its channels or rate midway".into())
    } else {
        None
    }
}

/// Lossless audio stays in its own codec, or else becomes FLAC.
fn lossless_encoder(
    track: &Track,
    container: Container,
    window: Range<Nanos>,
) -> Option<AudioEncoder> {
    let id = track.lossless_depth().map(|_| track.parameters.id())?;
    let is_usual = id.name().starts_with("pcm_") || matches!(id, Id::FLAC | Id::ALAC);
    let id = match is_usual {
        true => Some(id).filter(|_| track.fits(container)),
        false => Some(Id::FLAC).filter(|&flac| container.holds(flac)),
    };
    let sample = track.decoder(None, "1").ok()?.audio().ok()?.format();
    AudioEncoder::new(
        ffmpeg::encoder::find(id?)?,
        [track.audio_format(); 2],
        Some(sample),
        window,
    )
    .ok()
}

/// In the container's usual codec, unless it can stay lossless.
fn encoded(
    track: &Track,
    container: Container,
    window: Range<Nanos>,
    obstacle: Option<String>,
    log: &Log,
) -> Result<Method> {
    let (name, from) = (&track.name, track.audio_format());
    let mut to = from;
    let encoder = if let Some(encoder) = lossless_encoder(track, container, window.clone()) {
        encoder
    } else {
        let (encoder, new) = container.audio_encoder().context("it holds no audio")?;
        obstacle.inspect(|why| log.warn(format!("{name} is re-encoded as {new}, since {why}")));
        let layouts = [OPUS_LAYOUTS, AAC_LAYOUTS][usize::from(encoder == "aac")];
        let holds_all = |&&own: &&u64| own == from.layout || from.plain_layout() & !own == 0;
        to.layout = *(layouts.iter().find(holds_all)).unwrap_or(&layouts[layouts.len() - 1]);
        let codec = codec::encoder(encoder)?;
        let mut rates = codec.audio()?.rates().into_iter().flatten();
        if rates.all(|offered| offered != from.rate) {
            to.rate = AudioFormat::RECORDED.rate;
        }
        AudioEncoder::new(codec, [from, to], None, window)?
    };
    let (old, new) = (from.channels().max(track.channels()), to.channels());
    if old != new {
        log.warn(format!(
            "{name} cannot keep its layout of {old} channels, and gets {new}"
        ));
    }
    let decoder = (track.mix.is_none()).then(|| AudioDecoder::new(track, Some(from), log));
    Ok(Method::Encode(decoder.transpose()?, encoder))
}

/// Where a container has rounded the times to milliseconds, MP4 would get packets of uneven length.
fn unrounded(mut packet: Packet, track: &Track, due: &mut Nanos) -> ffmpeg::Packet {
    if track.tick >= MILLISECOND {
        // SAFETY: it only reads the parameters.
        let samples = unsafe {
            ffi::av_get_audio_frame_duration2(
                track.parameters.as_ptr().cast_mut(),
                packet.0.size() as i32,
            )
        };
        if samples > 0 {
            packet
                .0
                .set_duration(frame_time(samples.into(), rate(track.raw().sample_rate, 1)));
        }
        if (*due - packet.time()).abs() <= MILLISECOND {
            packet.shift(*due - packet.time());
        }
        *due = packet.end();
    }
    packet.0
}
