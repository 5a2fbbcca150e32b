//! The way of sound or subtitles into a file: copied if the container holds them, or else converted.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::ffi;
use ffmpeg::format::Sample;

use super::codec;
use super::container::Container;
use super::reel::{Kind, MIX_RATE, Packet, Samples, Track};
use super::sound_decoder::{Form, SoundDecoder, layout_name};
use super::sound_encoder::SoundEncoder;
use super::subtitles::{self, Rewriter};
use crate::report::Log;
use crate::time::{MILLISECOND, Nanos, frame_time};

/// How much sound from before its start is kept to prime a decoder, where it cannot be hidden.
const PRIMING: Nanos = 45 * MILLISECOND;

/// The layouts that all decoders of AAC and Opus know, by their channels.
const LAYOUTS: [(usize, &str); 4] = [(1, "mono"), (2, "stereo"), (6, "5.1"), (8, "7.1")];

pub struct Lane {
    track: Track,
    way: Way,
    /// What is wanted of it.
    window: Range<Nanos>,
    log: Log,
}

enum Way {
    Copy {
        /// Only damage is wanted of it.
        check: Option<SoundDecoder>,
        /// Whether the container states its form once and for all.
        is_rigid: bool,
        /// When the last packet ends, without a container's rounding.
        due: Nanos,
    },
    Encode(Option<SoundDecoder>, SoundEncoder),
    Cues(Option<Rewriter>),
}

impl Lane {
    /// `None` if `container` has no place for it. With `cut_length`, sound is cut to the sample.
    pub fn new(
        track: &Track,
        container: Container,
        cut_length: Option<Nanos>,
        log: &Log,
    ) -> Result<Option<Self>> {
        let (id, name) = (track.parameters.id(), &track.name);
        let mut window = track.start.min(0)..cut_length.unwrap_or(Nanos::MAX / 2);
        let way = match track.kind {
            Kind::Sound if container.sound_encoder().is_none() => return Ok(None),
            Kind::Sound if track.index == Track::MIXED => {
                let codec = codec::encoder(container.sound_encoder().unwrap_or_default().0)?;
                Way::Encode(
                    None,
                    SoundEncoder::new(codec, Form::mixed(), Sample::None, window.clone())?,
                )
            }
            Kind::Sound if track.channels() == 0 || track.raw().sample_rate <= 0 => {
                anyhow::bail!("its format is unknown")
            }
            Kind::Sound if container.holds(id) && !track.has_cuts && cut_length.is_none() => {
                window.start = if container.is_quicktime() {
                    Nanos::MIN
                } else {
                    track.start - PRIMING
                };
                Way::Copy {
                    check: SoundDecoder::new(track, None, log).ok(),
                    is_rigid: id == Id::AAC && container != Container::Ts,
                    due: 0,
                }
            }
            Kind::Sound => encoded(track, container, window.clone(), log)?,
            Kind::Subtitles if container.holds(id) => Way::Cues(None),
            Kind::Subtitles if subtitles::is_text(id) => {
                let Some(codec) = container.text_codec() else {
                    return Ok(None);
                };
                let rewriter = Rewriter::new(track, codec)?;
                if matches!(id, Id::ASS | Id::SSA) {
                    log.warn(format!(
                        "{container} cannot hold {name}, so it loses most of its styles"
                    ));
                }
                Way::Cues(Some(rewriter))
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            track: track.clone(),
            way,
            window,
            log: log.clone(),
        }))
    }

    pub fn parameters(&self) -> Parameters {
        match &self.way {
            Way::Encode(_, encoder) => encoder.parameters(),
            Way::Cues(Some(rewriter)) => rewriter.parameters(),
            _ => self.track.for_copy(),
        }
    }

    /// `None` ends the track.
    pub fn carry(&mut self, packet: Option<Packet>) -> Result<Vec<ffmpeg::Packet>> {
        let (track, window) = (&self.track, &self.window);
        match (&mut self.way, packet) {
            (Way::Encode(decoder, encoder), packet) => {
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
            (
                Way::Copy {
                    check,
                    is_rigid,
                    due,
                },
                packet,
            ) => {
                check
                    .as_mut()
                    .map(|check| check.decode(packet.as_ref()))
                    .transpose()?;
                if packet.is_none()
                    && *is_rigid
                    && check.as_ref().is_some_and(SoundDecoder::has_changed_form)
                {
                    self.log.warn(format!(
                        "{} changes its channels or rate midway, and may not play from there on; a .ts output keeps it",
                        track.name
                    ));
                }
                let packet =
                    packet.filter(|packet| packet.time() >= window.start && packet.0.size() > 0);
                Ok(Vec::from_iter(
                    packet.map(|packet| unrounded(packet, track, due)),
                ))
            }
            (Way::Cues(rewriter), Some(cue))
                if cue.time() < window.end && (cue.time() >= 0 || cue.end() > 0) =>
            {
                let (start, end, mut cue) = (cue.time().max(0), cue.end().min(window.end), cue.0);
                cue.set_pts(Some(start));
                cue.set_dts(Some(start));
                cue.set_duration(end - start);
                let Some(rewriter) = rewriter else {
                    return Ok(Vec::from_iter((cue.size() > 0).then_some(cue)));
                };
                let cue = rewriter.rewrite(&cue).unwrap_or_else(|error| {
                    self.log
                        .warn(format!("a cue of {} is lost: {error}", track.name));
                    None
                });
                Ok(Vec::from_iter(cue))
            }
            (Way::Cues(_), _) => Ok(Vec::new()),
        }
    }

    pub fn carry_samples(&mut self, samples: &Samples) -> Result<Vec<ffmpeg::Packet>> {
        match &mut self.way {
            Way::Encode(_, encoder) => encoder.encode(samples),
            _ => Ok(Vec::new()),
        }
    }
}

/// In its own codec if that is lossless and fits, and otherwise in the container's usual one.
fn encoded(track: &Track, container: Container, window: Range<Nanos>, log: &Log) -> Result<Way> {
    let (id, name, raw) = (track.parameters.id(), &track.name, track.raw());
    let is_lossless = id.name().starts_with("pcm_") || matches!(id, Id::FLAC | Id::ALAC);
    let own = ffmpeg::encoder::find(id).filter(|_| is_lossless && container.holds(id));
    let layout = layout_name(&raw.ch_layout);
    let (codec, form) = match (own, layout) {
        (Some(codec), Some(layout)) => (
            codec,
            Form {
                rate: raw.sample_rate,
                layout,
                channels: track.channels(),
            },
        ),
        (_, layout) => {
            let (encoder, codec_name) = container.sound_encoder().context("it holds no sound")?;
            log.warn(match container.holds(id) {
                true => format!(
                    "{name} is re-encoded as {codec_name}, since a copy cannot be cut exactly"
                ),
                false => {
                    format!("{container} cannot hold {name}, so it is re-encoded as {codec_name}")
                }
            });
            let wanted = if layout.is_some() {
                track.channels()
            } else {
                2
            };
            let (channels, layout) = LAYOUTS
                .into_iter()
                .find(|layout| layout.0 >= wanted)
                .unwrap_or(LAYOUTS[3]);
            if channels < track.channels() {
                log.warn(format!(
                    "{name} keeps only {channels} of its {} channels",
                    track.channels()
                ));
            }
            let codec = codec::encoder(encoder)?;
            let rate = codec
                .audio()?
                .rates()
                .into_iter()
                .flatten()
                .find(|&rate| rate == raw.sample_rate);
            (
                codec,
                Form {
                    rate: rate.unwrap_or(MIX_RATE.numer()),
                    layout: layout.into(),
                    channels,
                },
            )
        }
    };
    let decoder = SoundDecoder::new(track, Some(form.clone()), log)?;
    let preferred = track.decoder(None, "1")?.audio()?.format();
    Ok(Way::Encode(
        Some(decoder),
        SoundEncoder::new(codec, form, preferred, window)?,
    ))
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
                .set_duration(frame_time(samples.into(), track.raw().sample_rate.into()));
        }
        if (*due - packet.time()).abs() <= MILLISECOND {
            packet.shift(*due - packet.time());
        }
        *due = packet.end();
    }
    packet.0
}
