//! The way of audio or subtitles into a file: copied if the container holds them, or else converted.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::ffi;

use super::codec;
use super::subtitles::{self, SubtitleConverter};
use crate::audio::decoder::{AudioDecoder, layout_name};
use crate::audio::encoder::AudioEncoder;
use crate::audio::samples::{AudioFormat, Samples};
use crate::container::Container;
use crate::log::Log;
use crate::stream::{Packet, Track, TrackKind};
use crate::time::{MILLISECOND, Nanos, frame_time, rate};

/// How much audio from before its start is kept to prime a decoder, where it cannot be hidden.
const PRIMING: Nanos = 45 * MILLISECOND;

/// The layouts that all decoders of AAC and Opus know, by their channels.
const LAYOUTS: [(usize, &str); 4] = [(1, "mono"), (2, "stereo"), (6, "5.1"), (8, "7.1")];

pub struct TrackWriter {
    track: Track,
    method: Method,
    /// What is wanted of it.
    window: Range<Nanos>,
    log: Log,
}

enum Method {
    /// It decodes only to find damage. The time is when the last packet ends, without a container's rounding.
    Copy(Option<AudioDecoder>, Nanos),
    Encode(Option<AudioDecoder>, AudioEncoder),
    Cues(Option<SubtitleConverter>),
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
        let method = match track.kind {
            TrackKind::Audio if container.audio_encoder().is_none() => return Ok(None),
            TrackKind::Audio if track.index == Track::MIXED => {
                let codec = codec::encoder(container.audio_encoder().unwrap_or_default().0)?;
                let encoder = AudioEncoder::new(codec, AudioFormat::mixed(), None, window.clone())?;
                Method::Encode(None, encoder)
            }
            TrackKind::Audio if track.channels() == 0 || track.raw().sample_rate <= 0 => {
                anyhow::bail!("its format is unknown")
            }
            TrackKind::Audio if container.holds(id) && !track.has_cuts && cut_length.is_none() => {
                window.start = if container.is_quicktime() {
                    Nanos::MIN
                } else {
                    track.start - PRIMING
                };
                let mut check = AudioDecoder::new(track, None, log).ok();
                if let Some(check) = &mut check {
                    check.must_keep_format = id == Id::AAC && container != Container::Ts;
                }
                Method::Copy(check, 0)
            }
            TrackKind::Audio => encoded(track, container, window.clone(), log)?,
            TrackKind::Subtitles if container.holds(id) => Method::Cues(None),
            TrackKind::Subtitles if subtitles::is_text(id) => {
                let Some(codec) = container.text_codec() else {
                    return Ok(None);
                };
                let converter = SubtitleConverter::new(track, codec)?;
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
            method,
            window,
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
                }
                let packet =
                    packet.filter(|packet| packet.time() >= window.start && packet.0.size() > 0);
                Ok(Vec::from_iter(
                    packet.map(|packet| unrounded(packet, track, due)),
                ))
            }
            (Method::Cues(converter), Some(cue))
                if cue.time() < window.end && (cue.time() >= 0 || cue.end() > 0) =>
            {
                let (start, end, mut cue) = (cue.time().max(0), cue.end().min(window.end), cue.0);
                cue.set_pts(Some(start));
                cue.set_dts(Some(start));
                cue.set_duration(end - start);
                let Some(converter) = converter else {
                    return Ok(Vec::from_iter((cue.size() > 0).then_some(cue)));
                };
                let cue = converter.convert(&cue).unwrap_or_else(|error| {
                    self.log
                        .warn(format!("a cue of {} is lost: {error}", track.name));
                    None
                });
                Ok(Vec::from_iter(cue))
            }
            (Method::Cues(_), _) => Ok(Vec::new()),
        }
    }

    pub fn carry_samples(&mut self, samples: &Samples) -> Result<Vec<ffmpeg::Packet>> {
        match &mut self.method {
            Method::Encode(_, encoder) => encoder.encode(samples),
            _ => Ok(Vec::new()),
        }
    }
}

/// In its own codec if that is lossless and fits, and otherwise in the container's usual one.
fn encoded(track: &Track, container: Container, window: Range<Nanos>, log: &Log) -> Result<Method> {
    let (id, name, channels) = (track.parameters.id(), &track.name, track.channels());
    let is_lossless = id.name().starts_with("pcm_") || matches!(id, Id::FLAC | Id::ALAC);
    let own = ffmpeg::encoder::find(id).filter(|_| is_lossless && container.holds(id));
    let (layout, mut format) = (layout_name(&track.raw().ch_layout), AudioFormat::mixed());
    let codec = if let (Some(codec), Some(layout)) = (own, &layout) {
        (format.channels, format.layout) = (channels, layout.clone());
        codec
    } else {
        let (encoder, new) = container.audio_encoder().context("it holds no audio")?;
        log.warn(match container.holds(id) {
            true => format!("{name} is re-encoded as {new}, since a copy cannot be cut exactly"),
            false => format!("{container} cannot hold {name}, so it is re-encoded as {new}"),
        });
        let wanted = if layout.is_some() { channels } else { 2 };
        let (kept, layout) = *LAYOUTS
            .iter()
            .find(|own| own.0 >= wanted)
            .unwrap_or(&LAYOUTS[3]);
        if kept < channels {
            log.warn(format!(
                "{name} keeps only {kept} of its {channels} channels"
            ));
        }
        (format.channels, format.layout) = (kept, layout.into());
        codec::encoder(encoder)?
    };
    let (rate, rates) = (track.raw().sample_rate, codec.audio()?.rates());
    if rates.is_none_or(|mut rates| rates.any(|offered| offered == rate)) {
        format.rate = rate;
    }
    let decoder = AudioDecoder::new(track, Some(format.clone()), log)?;
    let preferred = track.decoder(None, "1")?.audio()?.format();
    let encoder = AudioEncoder::new(codec, format, Some(preferred), window)?;
    Ok(Method::Encode(Some(decoder), encoder))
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
