//! Plays an edit list: the clips' frames, mixed where two overlap, and their audio cross-faded.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::edit_list::EditList;
use super::player::{MAX_LAG, Player, sample};
use crate::audio::mixer::Mixer;
use crate::captions::Captions;
use crate::log::Log;
use crate::look::Look;
use crate::packet::Packet;
use crate::renderer::FrameRenderer;
use crate::stream::Event;
use crate::time::{Nanos, frame_count, frame_time};
use crate::video::VideoFrame;

pub struct Sequencer {
    list: EditList,
    /// The frames of the output that are yet to come, and then the periods of audio after the last.
    frames: Range<i64>,
    /// How many parts have begun.
    started: usize,
    playing: Vec<Player>,
    renderer: FrameRenderer,
    /// By track.
    mixers: BTreeMap<usize, Mixer>,
    /// Cues and data in order of time. They wait for earlier ones of the other clip.
    packets: VecDeque<Packet>,
    /// The part whose captions were the last to say anything, and the time from which they could.
    captioned: Option<(usize, Nanos)>,
    ready: VecDeque<Event>,
    log: Log,
}

impl Sequencer {
    pub fn new(list: EditList, look: &Look, log: &Log) -> Result<Self> {
        let formats = list
            .info
            .tracks
            .iter()
            .filter_map(|track| Some((track.index, track.mix?)));
        let mixers = formats.map(|(track, format)| Ok((track, Mixer::new(format)?)));
        Ok(Self {
            frames: 0..list.parts.last().map_or(0, |last| last.span.end),
            started: 0,
            playing: Vec::new(),
            renderer: FrameRenderer::new(look, &list.info, log)?,
            mixers: mixers.collect::<Result<_>>()?,
            packets: VecDeque::new(),
            captioned: None,
            ready: VecDeque::new(),
            log: log.clone(),
            list,
        })
    }

    fn time(&self, frame: i64) -> Nanos {
        frame_time(frame, self.list.info.rate)
    }

    /// The output's frames must be asked for in turn.
    pub fn frame(&mut self, index: i64) -> Result<VideoFrame> {
        while let Some(part) =
            (self.list.parts.get(self.started)).filter(|next| next.span.start <= index)
        {
            let player = Player::new(&self.list, self.started, &self.log);
            self.playing
                .push(player.with_context(|| part.name.display().to_string())?);
            self.started += 1;
        }
        for side in 0..self.playing.len() {
            let name = self.playing[side].part.name.clone();
            self.advance(side, index)
                .with_context(|| name.display().to_string())?;
        }
        let frame = match &self.playing[..] {
            [only] => only.shown.clone(),
            [first, second] => {
                let next = &second.part;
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
        let span = self.time(index)..self.time(index + 1);
        for player in (self.playing).extract_if(.., |player| player.part.span.end == index + 1) {
            if !self.list.is_excerpt {
                player.warn_of_losses(&self.list.info);
            }
            // Its last caption would stay over the next clip.
            if player.part.overlaps[1] > 0
                && self
                    .captioned
                    .take_if(|held| held.0 == player.index)
                    .is_some()
            {
                self.ready
                    .push_back(Event::Captions(Captions::erasure(span.end)));
            }
        }
        Ok(frame.at(span))
    }

    fn advance(&mut self, side: usize, index: i64) -> Result<()> {
        for event in self.playing[side].advance(index, &self.list)? {
            match event {
                Event::Captions(captions) => self.add_captions(captions, side, index)?,
                Event::Packet(packet) => {
                    let at = self
                        .packets
                        .partition_point(|queued| queued.time() <= packet.time());
                    self.packets.insert(at, packet);
                }
                _ => {}
            }
        }
        self.playing[side].mix(index, &mut self.mixers)
    }

    /// Two clips' letters must not be mixed, so in an overlap the second's wait until the first has no more.
    fn add_captions(&mut self, mut captions: Captions, side: usize, index: i64) -> Result<()> {
        let part = self.playing[side].index;
        if captions.have_content() && self.captioned.is_none_or(|own| own.0 < part) {
            let last = (side == 1).then(|| self.playing[0].last_captions(index));
            let start = captions.time.max(last.transpose()?.flatten().unwrap_or(0));
            if self.captioned.replace((part, start)).is_some() || start > captions.time {
                self.ready
                    .push_back(Event::Captions(Captions::erasure(start)));
            }
        }
        if let Some((_, start)) = self.captioned.filter(|last| last.0 == part) {
            captions.time = captions.time.max(start);
        }
        if captions.have_content() || self.playing.len() == 1 {
            self.ready.push_back(Event::Captions(captions));
        }
        Ok(())
    }

    pub(crate) fn next_event(&mut self) -> Result<Option<Event>> {
        while self.ready.is_empty() {
            let Some(index) = self.frames.next() else {
                break;
            };
            let frame = self.frame(index)?;
            (self.ready).extend((index < self.list.frames()).then_some(Event::Frame(frame)));
            self.release(index + 1)?;
        }
        Ok(self.ready.pop_front())
    }

    /// Makes ready the audio and the packets that are complete, now that the frame `next` is to come.
    fn release(&mut self, next: i64) -> Result<()> {
        let (rate, has_ended) = (self.list.info.rate, self.frames.is_empty());
        let waited = next - frame_count(MAX_LAG, rate);
        for (&track, mixer) in &mut self.mixers {
            let [waited, now] = [waited, next].map(|frame| sample(frame, rate, mixer.format()));
            let heard = self.playing.iter().filter_map(|player| player.heard(track));
            let end = heard.fold(now, i64::min).max(waited);
            while let Some(samples) = mixer.take(end, has_ended)? {
                self.ready.push_back(Event::Audio(track, samples));
            }
        }
        let end = if has_ended {
            Nanos::MAX
        } else {
            self.time(waited)
        };
        let count = self.packets.partition_point(|packet| packet.time() < end);
        self.ready
            .extend(self.packets.drain(..count).map(Event::Packet));
        Ok(())
    }
}
