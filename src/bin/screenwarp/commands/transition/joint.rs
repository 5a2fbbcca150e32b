//! Lays clips end to end with an overlap, and cross-fades there.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::crossing::Crossing;
use super::mixer::{Fades, Mixer};
use crate::effect::Effect;
use crate::input::{Clip, Input, Wishes};
use crate::media::{Converter, Event, Form, Frame, MIX_RATE, Samples, Shape, SoundDecoder};
use crate::report::Log;
use crate::time::{Nanos, Rate, SECOND, frame_count, frame_time};

/// How long sound is waited for, after the picture of the same moment.
const MAX_LAG: Nanos = 8 * SECOND;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Fit {
    /// Shows all of it, with black borders
    Borders,
    /// Fills the frame, and cuts off what sticks out
    Crop,
}

/// What all the parts are made to be.
pub struct Style {
    pub shape: Shape,
    pub rate: Rate,
    pub fit: Fit,
    /// `None` only cross-fades.
    pub look: Option<Effect>,
}

impl Style {
    fn fit(&self, frame: Frame, converter: &mut Converter) -> Result<Frame> {
        match self.fit {
            Fit::Borders => converter.fit(frame, &self.shape),
            Fit::Crop => converter.cover(frame, &self.shape),
        }
    }
}

pub struct Part {
    pub name: PathBuf,
    pub input: Input,
    /// The frames of the film that it is seen in. At most two parts overlap.
    pub span: Range<i64>,
}

/// A part that is being played.
struct Player {
    part: Part,
    clip: Clip,
    converter: Converter,
    /// It stays if the clip ends early.
    shown: Frame,
    /// With its track.
    sound: Option<(usize, SoundDecoder)>,
    fades: Fades,
    /// The sample of the film up to which its sound has been mixed.
    heard: i64,
    log: Log,
}

pub struct Joint {
    waiting: VecDeque<Part>,
    playing: Vec<Player>,
    /// Of the film.
    frames: Range<i64>,
    style: Style,
    crossing: Option<Crossing>,
    mixer: Mixer,
    has_sound: bool,
    log: Log,
}

impl Joint {
    pub fn new(parts: Vec<Part>, style: Style, has_sound: bool, log: &Log) -> Self {
        let frames = 0..parts.last().map_or(0, |last| last.span.end);
        let (waiting, mixer, log) = (parts.into(), Mixer::default(), log.clone());
        Self {
            waiting,
            playing: Vec::new(),
            frames,
            style,
            crossing: None,
            mixer,
            has_sound,
            log,
        }
    }

    fn sample(&self, frame: i64) -> i64 {
        frame_count(frame_time(frame, self.style.rate), MIX_RATE)
    }

    fn start(&self, part: Part) -> Result<Player> {
        let log = self.log.about(&part.name);
        let clip = Clip::open(
            &part.input,
            &Wishes {
                rate: Some(self.style.rate),
                ..Wishes::default()
            },
            &log,
        )?;
        let sound = clip.reel.sound().map(|track| {
            anyhow::Ok((
                track.index,
                SoundDecoder::new(track, Some(Form::mixed()), &log)?,
            ))
        });
        let risen = self
            .playing
            .last()
            .map_or(part.span.start, |before| before.part.span.end);
        let falls = self
            .waiting
            .front()
            .map_or(part.span.end, |after| after.span.start);
        let [start, risen, falls, end] =
            [part.span.start, risen, falls, part.span.end].map(|frame| self.sample(frame));
        let mut converter = Converter::default();
        Ok(Player {
            sound: sound.transpose()?,
            shown: self.style.fit(clip.reel.first.clone(), &mut converter)?,
            fades: Fades {
                rise: start..risen,
                fall: falls..end,
            },
            heard: start,
            part,
            clip,
            converter,
            log,
        })
    }

    fn frame(&mut self, index: i64) -> Result<Frame> {
        while self
            .waiting
            .front()
            .is_some_and(|part| part.span.start <= index)
        {
            let part = self.waiting.pop_front().context("no clip")?;
            let name = part.name.display().to_string();
            self.playing.push(self.start(part).context(name)?);
        }
        for player in &mut self.playing {
            player
                .advance(index, &self.style, &mut self.mixer)
                .with_context(|| player.part.name.display().to_string())?;
        }
        let frame = match &self.playing[..] {
            [only] => only.shown.clone(),
            [first, second] => {
                if index == second.part.span.start {
                    let (look, span) = (self.style.look.as_ref(), index..first.part.span.end);
                    self.crossing = Some(Crossing::new(look, span, self.style.rate, &self.log)?);
                }
                let crossing = self.crossing.as_mut().context("no crossing")?;
                crossing.pass(index, [first.shown.clone(), second.shown.clone()])?
            }
            _ => anyhow::bail!("the clips do not meet"),
        };
        self.playing
            .retain(|player| player.part.span.end > index + 1);
        Ok(frame.at(frame_time(index, self.style.rate)..frame_time(index + 1, self.style.rate)))
    }

    /// What no clip can add to any more.
    fn mixed(&mut self) -> Option<Samples> {
        let now = self.sample(self.frames.start);
        let heard = self
            .playing
            .iter()
            .filter(|player| player.sound.is_some())
            .map(|player| player.heard);
        let end = heard
            .fold(now, i64::min)
            .max(now - frame_count(MAX_LAG, MIX_RATE));
        self.mixer.take(end).filter(|_| self.has_sound)
    }
}

impl Iterator for Joint {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        if let Some(samples) = self.mixed() {
            return Some(Ok(Event::Sound(samples)));
        }
        let index = self.frames.next()?;
        Some(self.frame(index).map(Event::Frame))
    }
}

impl Player {
    /// Reads up to the film's frame `index`. After its last, it reads on for the rest of its sound.
    fn advance(&mut self, index: i64, style: &Style, mixer: &mut Mixer) -> Result<()> {
        let (is_last, mut has_frame) = (index + 1 == self.part.span.end, false);
        while is_last || !has_frame {
            let packet = match self.clip.next().transpose()? {
                Some(Event::Frame(frame)) if !has_frame => {
                    (self.shown, has_frame) = (style.fit(frame, &mut self.converter)?, true);
                    continue;
                }
                Some(Event::Packet(packet)) => Some(packet),
                Some(_) => continue,
                None => None,
            };
            if let Some((track, decoder)) = &mut self.sound
                && packet
                    .as_ref()
                    .is_none_or(|packet| packet.track() == *track)
            {
                for samples in decoder.decode(packet.as_ref())? {
                    self.heard =
                        self.fades.rise.start + samples.position + samples.values.len() as i64 / 2;
                    if !mixer.add(&samples, &self.fades) {
                        self.log.warn(
                            "some of its sound is stored too far after its picture, and is lost",
                        );
                    }
                }
            }
            if packet.is_none() {
                self.sound = None;
                break;
            }
        }
        Ok(())
    }
}
