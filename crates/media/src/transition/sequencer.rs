//! Plays an edit list: the clips' frames, mixed where two overlap, and their audio cross-faded.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use screenwarp_engine::animation::keyframes::Time;
use screenwarp_engine::params::Settings;

use super::edit_list::{EditList, warn_of_losses};
use crate::audio::decoder::AudioDecoder;
use crate::audio::mixer::{Mixer, fade};
use crate::audio::samples::{AudioFormat, MIX_RATE};
use crate::input::{Clip, InputOptions, Trim};
use crate::log::Log;
use crate::renderer::FrameRenderer;
use crate::stream::Event;
use crate::time::{Nanos, SECOND, frame_count, frame_time};
use crate::video::{Converter, VideoFrame};

/// How long audio is waited for, after the picture of the same moment.
const MAX_LAG: Nanos = 8 * SECOND;

/// A part that is being played.
struct Player {
    index: usize,
    clip: Clip,
    converter: Converter,
    /// The current frame, which stays if the clip ends early.
    shown: VideoFrame,
    /// The audio track's index, and its decoder.
    audio: Option<(usize, AudioDecoder)>,
    /// The samples of the output that it is heard in.
    span: Range<i64>,
    /// The sample up to which its audio has been mixed.
    heard: i64,
    log: Log,
}

pub struct Sequencer {
    list: EditList,
    /// The frames of the output that are yet to come.
    frames: Range<i64>,
    /// How many parts have begun.
    started: usize,
    playing: Vec<Player>,
    renderer: FrameRenderer,
    /// `None` if there is no audio.
    mixer: Option<Mixer>,
    log: Log,
}

impl Sequencer {
    pub fn new(list: EditList, settings: &Settings, log: &Log) -> Result<Self> {
        Ok(Self {
            frames: 0..list.frames(),
            started: 0,
            playing: Vec::new(),
            renderer: FrameRenderer::new(settings, &list.info, log)?,
            mixer: list.info.audio().map(|_| Mixer::new()).transpose()?,
            log: log.clone(),
            list,
        })
    }

    fn time(&self, frame: i64) -> Nanos {
        frame_time(frame, self.list.info.rate)
    }

    fn sample(&self, frame: i64) -> i64 {
        frame_count(self.time(frame), MIX_RATE)
    }

    fn start(&self, index: usize) -> Result<Player> {
        let part = &self.list.parts[index];
        let options = InputOptions {
            rate: Some(self.list.info.rate),
            trim: (part.start > 0).then_some(Trim([Some(Time::FromStart(part.start)), None])),
            ..InputOptions::default()
        };
        let log = self.log.about(&part.name);
        let clip = Clip::open(&part.input, &options, &log)?;
        if !self.list.is_excerpt {
            warn_of_losses(&clip.info, &self.list.info, &part.name, &self.log);
        }
        let span = self.sample(part.span.start)..self.sample(part.span.end);
        let mut audio = None;
        if let (Some(track), Some(_)) = (clip.info.audio(), &self.mixer) {
            let [faded_in, fades_out, end] = [
                part.span.start + part.overlaps[0],
                part.span.end - part.overlaps[1],
                part.span.end,
            ]
            .map(|frame| self.sample(frame) - span.start);
            let mut decoder = AudioDecoder::new(track, Some(AudioFormat::mixed()), &log)?;
            decoder.effects = [fade("in", 0..faded_in), fade("out", fades_out..end)].join(",");
            audio = Some((track.index, decoder));
        }
        Ok(Player {
            shown: clip.info.first.clone(),
            heard: span.start,
            index,
            clip,
            converter: Converter::default(),
            audio,
            span,
            log,
        })
    }

    /// The output's frames must be asked for in turn.
    pub fn frame(&mut self, index: i64) -> Result<VideoFrame> {
        let parts = &self.list.parts;
        let name = |part: usize| parts[part].name.display().to_string();
        while (parts.get(self.started)).is_some_and(|part| part.span.start <= index) {
            let player = self
                .start(self.started)
                .with_context(|| name(self.started))?;
            self.playing.push(player);
            self.started += 1;
        }
        for player in &mut self.playing {
            let is_last = index + 1 == parts[player.index].span.end && !self.list.is_excerpt;
            let advanced = player.advance(is_last, &self.list, self.mixer.as_mut());
            advanced.with_context(|| name(player.index))?;
        }
        let frame = match &self.playing[..] {
            [only] => only.shown.clone(),
            [first, second] => {
                let next = &parts[second.index];
                let [now, end] =
                    [index - next.span.start, next.overlaps[0]].map(|frame| self.time(frame));
                if now == 0 {
                    self.renderer.begin_transition(end)?;
                }
                (self.renderer)
                    .mix(&[first, second].map(|player| player.shown.clone().at(now..end)))?
            }
            _ => bail!("the clips do not meet"),
        };
        (self.playing).retain(|player| parts[player.index].span.end > index + 1);
        Ok(frame.at(self.time(index)..self.time(index + 1)))
    }

    pub(crate) fn next_event(&mut self) -> Result<Option<Event>> {
        let now = self.sample(self.frames.start);
        let heard = self.playing.iter().filter(|player| player.audio.is_some());
        let complete = heard.map(|player| player.heard).fold(now, i64::min);
        if let Some(mixer) = &mut self.mixer
            && let Some(samples) = mixer.take(complete.max(now - frame_count(MAX_LAG, MIX_RATE)))?
        {
            return Ok(Some(Event::Audio(samples)));
        }
        let index = self.frames.next();
        index
            .map(|index| self.frame(index).map(Event::Frame))
            .transpose()
    }
}

impl Player {
    /// Reads up to its next frame. After its last, it reads on for the rest of its audio, and to find damage.
    fn advance(
        &mut self,
        is_last: bool,
        list: &EditList,
        mut mixer: Option<&mut Mixer>,
    ) -> Result<()> {
        let mut has_frame = false;
        while !has_frame || is_last {
            let packet = match self.clip.next_event()? {
                Some(Event::Frame(frame)) if !has_frame => {
                    (self.shown, has_frame) = (frame, true);
                    continue;
                }
                Some(Event::Packet(packet)) => Some(packet),
                Some(_) => continue,
                None => None,
            };
            if let (Some((track, decoder)), Some(mixer)) = (&mut self.audio, &mut mixer)
                && packet
                    .as_ref()
                    .is_none_or(|packet| packet.track() == *track)
            {
                for samples in decoder.decode(packet.as_ref())? {
                    self.heard =
                        self.span.start + samples.position + samples.values.len() as i64 / 2;
                    if !mixer.add(self.index, &self.span, &samples)? {
                        self.log.warn(
                            "some of its audio is stored too far after its picture, and is lost",
                        );
                    }
                }
            }
            if packet.is_none() {
                self.audio = None;
                break;
            }
        }
        let (frame, format) = (self.shown.clone(), list.info.first.format().warpable());
        self.shown = match list.crops {
            true => self.converter.crop(frame, &format)?,
            false => self.converter.fit(frame, &format)?,
        };
        Ok(())
    }
}
