//! Plays one part of an edit list: its frames fitted to the output, and all else at its new time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use anyhow::Result;
use ffmpeg::codec::Id;
use screenwarp_engine::animation::key_time::Time;

use super::edit_list::{EditList, Part};
use super::pairing::FIRST_CLIP_COUNTS;
use crate::audio::decoder::AudioDecoder;
use crate::audio::mixer::{Mixer, fade};
use crate::audio::samples::AudioFormat;
use crate::features::{CAPTIONS, Losses, Place};
use crate::input::{Clip, InputOptions, Trim};
use crate::log::Log;
use crate::output::subtitles::SubtitleConverter;
use crate::packet::Packet;
use crate::stream::{Event, StreamInfo};
use crate::time::{Nanos, Rate, SECOND, frame_count, frame_time};
use crate::track::TrackKind;
use crate::video::{Conformer, VideoFormat, VideoFrame};

/// How far apart audio and the picture of the same moment can lie.
pub const MAX_LAG: Nanos = 8 * SECOND;

struct AudioPlayer {
    decoder: AudioDecoder,
    /// The samples of the output that it is heard in.
    span: Range<i64>,
    /// The sample up to which it has been mixed.
    heard: i64,
}

pub struct Player {
    pub index: usize,
    pub part: Part,
    clip: Clip,
    /// Of the output.
    rate: Rate,
    conformer: Conformer,
    /// The current frame, which stays if the clip ends early.
    pub shown: VideoFrame,
    /// These two are by the index of the output's track.
    audio: BTreeMap<usize, AudioPlayer>,
    subtitles: BTreeMap<usize, SubtitleConverter>,
    /// Audio that is not due yet. Its times count from the start of the part.
    packets: VecDeque<Packet>,
    has_ended: bool,
    log: Log,
}

pub fn sample(frame: i64, rate: Rate, format: AudioFormat) -> i64 {
    frame_count(frame_time(frame, rate), crate::time::rate(format.rate, 1))
}

/// From `start` in the clip on.
fn open(part: &Part, start: Nanos, rate: Rate, log: &Log) -> Result<Clip> {
    let options = InputOptions {
        rate: Some(rate),
        trim: (start > 0).then_some(Trim([Some(Time::FromStart(start)), None])),
        ..InputOptions::default()
    };
    Clip::open(&part.input, &options, log)
}

impl Player {
    pub fn new(list: &EditList, index: usize, log: &Log) -> Result<Self> {
        let (part, rate) = (list.parts[index].clone(), list.info.rate);
        let log = log.about(&part.name);
        let clip = open(&part, part.start, rate, &log)?;
        let (mut audio, mut subtitles) = (BTreeMap::new(), BTreeMap::new());
        for track in &clip.info.tracks {
            let Some(joined) = part
                .tracks
                .get(&track.index)
                .map(|&track| &list.info.tracks[track])
            else {
                continue;
            };
            let (Range { start, end }, codec) = (part.span.clone(), joined.parameters.id());
            if let Some(format) = joined.mix {
                let frames = [start, start + part.overlaps[0], end - part.overlaps[1], end];
                let [start, faded_in, fades_out, end] =
                    frames.map(|frame| sample(frame, rate, format));
                let mut decoder = AudioDecoder::new(track, Some(format), &log)?;
                let fades = [
                    fade("in", 0..faded_in - start),
                    fade("out", fades_out - start..end - start),
                ];
                decoder.effects = fades.join(",");
                audio.insert(
                    joined.index,
                    AudioPlayer {
                        decoder,
                        span: start..end,
                        heard: start,
                    },
                );
            } else if track.kind == TrackKind::Subtitles && track.parameters.id() != codec {
                subtitles.insert(joined.index, SubtitleConverter::new(track, codec, &log)?);
            }
        }
        Ok(Self {
            shown: clip.info.first.clone(),
            conformer: Conformer::default(),
            packets: VecDeque::new(),
            has_ended: false,
            index,
            part,
            clip,
            rate,
            audio,
            subtitles,
            log,
        })
    }

    /// Goes on to the output's frame `index`, and returns the captions and packets that it finds on the way.
    /// After its last frame it reads on, for the rest of its tracks and to find damage.
    pub fn advance(&mut self, index: i64, list: &EditList) -> Result<Vec<Event>> {
        let Part { span, picture, .. } = self.part.clone();
        let mut wants_frame =
            index == span.start || (picture.start + 1..picture.end).contains(&index);
        let is_last = index + 1 == span.end && !list.is_excerpt;
        let mut events = Vec::new();
        while !self.has_ended
            && (wants_frame || is_last || index >= picture.end && !list.is_excerpt)
        {
            let mut event = self.clip.next_event()?;
            (event.iter_mut()).for_each(|event| event.shift(frame_time(picture.start, self.rate)));
            match event {
                Some(Event::Frame(frame)) if wants_frame => {
                    (self.shown, wants_frame) = (list.conform(frame, &mut self.conformer)?, false);
                }
                Some(Event::Frame(_)) => {}
                Some(Event::Packet(packet)) => {
                    events.extend(self.route(packet, list).map(Event::Packet))
                }
                Some(captions) => events.push(captions),
                None => self.has_ended = true,
            }
        }
        Ok(events)
    }

    /// Returns a cue or a packet of data, for the output's track. Audio is kept until it is due.
    fn route(&mut self, mut packet: Packet, list: &EditList) -> Option<Packet> {
        let joined = &list.info.tracks[*self.part.tracks.get(&packet.track())?];
        let (span, id) = (&self.part.span, joined.parameters.id());
        let [start, alone, end] = [span.start, span.start + self.part.overlaps[0], span.end]
            .map(|frame| frame_time(frame, self.rate));
        if let Some(converter) = self.subtitles.get_mut(&joined.index) {
            packet = converter.convert(Some(&packet))?;
        }
        packet.0.set_stream(joined.index);
        match joined.kind {
            TrackKind::Audio => {
                packet.shift(-start);
                self.packets.push_back(packet);
                return None;
            }
            // An empty cue would end one of the other clip.
            _ if id == Id::MOV_TEXT && packet.0.size() <= 2 => return None,
            // Two clips' letters must not be mixed.
            _ if id == Id::EIA_608 => packet.shift((alone - packet.time()).max(0)),
            TrackKind::Subtitles if self.part.overlaps[1] > 0 && packet.time() < end => {
                packet.0.set_duration(packet.end().min(end) - packet.time());
            }
            _ => {}
        }
        Some(packet)
    }

    /// Gives `mixers`, which are by track, the audio that is due soon after the output's frame `index`.
    pub fn mix(&mut self, index: i64, mixers: &mut BTreeMap<usize, Mixer>) -> Result<()> {
        let is_last = index + 1 == self.part.span.end;
        let due = frame_time(index + 1 - self.part.span.start, self.rate) + MAX_LAG;
        let count = self
            .packets
            .iter()
            .take_while(|packet| is_last || packet.time() < due)
            .count();
        let mut packets = Vec::from_iter(
            self.packets
                .drain(..count)
                .map(|packet| (packet.track(), Some(packet))),
        );
        let ends = self.has_ended && self.packets.is_empty();
        packets.extend(
            self.audio
                .keys()
                .filter(|_| ends)
                .map(|&track| (track, None)),
        );
        for (track, packet) in packets {
            let Some((audio, mixer)) = self.audio.get_mut(&track).zip(mixers.get_mut(&track))
            else {
                continue;
            };
            for samples in audio.decoder.decode(packet.as_ref())? {
                let count = samples.values.len() / mixer.format().channels();
                audio.heard = audio.span.start + samples.position + count as i64;
                if !mixer.add(self.index, &audio.span, &samples)? {
                    (self.log)
                        .warn("some of its audio is stored too far after its picture, and is lost");
                }
            }
        }
        self.audio.retain(|_, _| !ends);
        Ok(())
    }

    /// The sample up to which it has given the output's track its audio, unless it has given all.
    pub fn heard(&self, track: usize) -> Option<i64> {
        Some(self.audio.get(&track)?.heard)
    }

    /// The output's time of its last captions after the frame `index`, found by reading ahead.
    pub fn last_captions(&self, index: i64) -> Result<Option<Nanos>> {
        let picture = &self.part.picture;
        let first = (index - 1).clamp(picture.start, picture.end - 1);
        let start = frame_time(first - picture.start, self.rate);
        let (mut clip, mut last) = (open(&self.part, start, self.rate, &Log::default())?, None);
        while let Some(event) = clip.next_event()? {
            if let Event::Captions(captions) = event
                && captions.have_content()
            {
                last = Some(frame_time(first + 1, self.rate) + captions.time);
            }
        }
        Ok(last)
    }

    /// Names what it loses by being fitted to the first clip, which `joined` takes after.
    pub fn warn_of_losses(&self, joined: &StreamInfo) {
        let (own, mut losses) = (&self.clip.info, Losses::default());
        let [captions, chapters] = [
            Place::SideData.with(CAPTIONS),
            Place::Content.with("chapters"),
        ];
        let mut features = own.features();
        joined.inventory.add(features.take(&captions));
        if self.index == 0 {
            return joined.inventory.add(features);
        }
        let known = Vec::from_iter(
            joined
                .features()
                .iter()
                .chain([&chapters])
                .map(|feature| feature.name()),
        );
        for feature in features
            .iter()
            .filter(|found| !known.contains(&found.name()))
        {
            losses.add_feature(feature, None, FIRST_CLIP_COUNTS);
        }
        let (from, to) = (own.first.format(), joined.first.format());
        let converted = VideoFormat {
            primaries: to.primaries,
            transfer: to.transfer,
            ..from
        };
        for name in converted.losses_in(own.native, &to) {
            losses.add(name, FIRST_CLIP_COUNTS);
        }
        losses.warn(&self.log);
    }
}
