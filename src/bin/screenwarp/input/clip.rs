//! An open input, cut, scaled and paced as wished.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;

use super::name::Input;
use super::pace::Pace;
use super::picture::{self, Animation, Frames, Still};
use super::trim::{self, OPEN, Trim};
use super::truncation;
use crate::interrupt;
use crate::media::{Converter, Event, Frame, Reader, Reel, Shape, Source};
use crate::report::Log;
use crate::sequence::Pattern;
use crate::time::{FALLBACK_RATE, Length, Nanos, Rate, SECOND, frame_count, frame_time, seconds};

/// How far apart sound and picture of one moment can lie in a file.
const INTERLEAVE: Nanos = 5 * SECOND;

/// A side that is left out keeps the outline.
pub type Size = [Option<u32>; 2];

#[derive(Clone, Default)]
pub struct Wishes {
    pub trim: Option<Trim>,
    pub size: Option<Size>,
    pub rate: Option<Rate>,
    /// Without it, a still is one frame.
    pub still_duration: Option<Nanos>,
    /// Whether a still's colour profile can go into the output.
    pub keeps_profile: bool,
}

#[derive(Clone)]
pub enum Origin {
    Video,
    /// With `None`, FFmpeg has read it.
    Still(Option<Still>),
    Animation {
        format: ImageFormat,
        repeats: Option<u16>,
    },
    /// With the first picture's number.
    Sequence(u64),
}

enum Events {
    Video(Box<Reader>),
    Pictures(Frames),
}

pub struct Clip {
    pub reel: Reel,
    pub length: Length,
    pub origin: Origin,
    events: Events,
    /// Those that have been read ahead.
    waiting: VecDeque<Event>,
    /// What is taken of the input.
    span: Range<Nanos>,
    has_ended: bool,
    pace: Option<Pace>,
    scaling: Option<(Shape, Converter)>,
}

impl Clip {
    pub fn open(input: &Input, wishes: &Wishes, log: &Log) -> Result<Self> {
        let mut clip = match input {
            Input::File(path) => Self::of_file(path, wishes, log),
            Input::Spooled(path) => Self::of_file(path, wishes, log),
            Input::Sequence(pattern) => Self::of_sequence(pattern, wishes, log),
            Input::Pipe => Self::of_video(&Source::StandardInput, wishes, log),
        }?;
        if let Some(trim) = &wishes.trim {
            clip.trim(trim.resolve(&clip.length)?)?;
        }
        if let Some(size) = wishes.size {
            clip.scale(size)?;
        }
        if let Some(rate) = wishes.rate {
            clip.reel.set_rate(rate);
            clip.pace = Some(Pace::new(rate, None));
        }
        Ok(clip)
    }

    fn new(events: Events, reel: Reel, length: Length, origin: Origin) -> Self {
        Self {
            reel,
            length,
            origin,
            events,
            waiting: VecDeque::new(),
            span: 0..OPEN,
            has_ended: false,
            pace: None,
            scaling: None,
        }
    }

    fn of_frames(mut frames: Frames, rate: Rate, length: Nanos, origin: Origin) -> Result<Self> {
        let first = frames.next().context("it has no frames")??;
        let events = Events::Pictures(Box::new(std::iter::once(Ok(first.clone())).chain(frames)));
        Ok(Self::new(
            events,
            Reel::new(first, rate),
            Length::known(Some(length)),
            origin,
        ))
    }

    /// `frame` is asked for each of `count` frames in turn.
    fn of_steady(
        count: i64,
        wishes: &Wishes,
        origin: Origin,
        mut frame: impl FnMut(usize) -> Result<Frame> + 'static,
    ) -> Result<Self> {
        let rate = wishes.rate.unwrap_or(FALLBACK_RATE);
        let frames = (0..count).map(move |index| {
            Ok(frame(index as usize)?.at(frame_time(index, rate)..frame_time(index + 1, rate)))
        });
        Self::of_frames(Box::new(frames), rate, frame_time(count, rate), origin)
    }

    fn of_still(frame: Frame, still: Option<Still>, wishes: &Wishes) -> Result<Self> {
        let count = frame_count(
            wishes.still_duration.unwrap_or(0),
            wishes.rate.unwrap_or(FALLBACK_RATE),
        );
        Self::of_steady(count.max(1), wishes, Origin::Still(still), move |_| {
            Ok(frame.clone())
        })
    }

    fn of_file(path: &Path, wishes: &Wishes, log: &Log) -> Result<Self> {
        // Opening a named pipe could block for ever.
        let metadata = path.metadata().context("cannot read it")?;
        ensure!(
            metadata.is_file(),
            "it is not a regular file; - reads standard input"
        );
        ensure!(metadata.len() > 0, "the file is empty");
        let file = File::open(path).context("cannot read it")?;
        truncation::check(&file, log)?;
        let Some(format) =
            picture::format(path).filter(|&format| picture::is_supported(path, format))
        else {
            let clip = Self::of_video(&Source::File(path.into()), wishes, log)?;
            if matches!(&clip.events, Events::Video(reader) if reader.is_transport_stream()) {
                truncation::check_transport_stream(&file, log)?;
            }
            return Ok(clip);
        };
        let Some(animation) = Animation::scan(path, format)? else {
            let (still, frame) = Still::open(path, format, wishes.keeps_profile, log)?;
            return Self::of_still(frame, Some(still), wishes);
        };
        let thousandths =
            (1000.0 * animation.frame_count as f64 / seconds(animation.duration)).round();
        let (rate, repeats) = (
            Rate::new((thousandths as i32).max(1), 1000),
            animation.repeats,
        );
        Self::of_frames(
            animation.frames(log)?,
            rate,
            animation.duration,
            Origin::Animation { format, repeats },
        )
    }

    fn of_video(source: &Source, wishes: &Wishes, log: &Log) -> Result<Self> {
        let (mut reader, reel, length) = Reader::open(source, log)?;
        match reader.is_still()? {
            true => Self::of_still(reel.first, None, wishes),
            false => Ok(Self::new(
                Events::Video(reader.into()),
                reel,
                length,
                Origin::Video,
            )),
        }
    }

    fn of_sequence(pattern: &Pattern, wishes: &Wishes, log: &Log) -> Result<Self> {
        let numbers = pattern.numbers()?;
        let first = *numbers.first().context("no picture has such a name")?;
        if let Some(gap) = numbers.windows(2).find(|pair| pair[1] != pair[0] + 1) {
            let missing = numbers[numbers.len() - 1] - first - (numbers.len() as u64 - 1);
            log.warn(format!(
                "{missing} of its numbers are missing, from {} on, so it plays shorter",
                gap[0] + 1
            ));
        }
        let (count, pattern, log) = (numbers.len() as i64, pattern.clone(), log.clone());
        Self::of_steady(count, wishes, Origin::Sequence(first), move |index| {
            let name = pattern.name(numbers[index]);
            let clip = Self::of_file(&name, &Wishes::default(), &log);
            Ok(clip.with_context(|| name.display().to_string())?.reel.first)
        })
    }

    fn read(&mut self) -> Result<Option<Event>> {
        interrupt::check()?;
        match &mut self.events {
            Events::Video(reader) => reader.next().transpose(),
            Events::Pictures(frames) => Ok(frames.next().transpose()?.map(Event::Frame)),
        }
    }

    fn trim(&mut self, wanted: Range<Nanos>) -> Result<()> {
        if let (Events::Video(reader), true) = (&mut self.events, wanted.start > 2 * INTERLEAVE) {
            reader.skip_to(wanted.start - INTERLEAVE, false);
        }
        let (first, span) = loop {
            let nothing = || {
                format!(
                    "it has no frame in --trim, from {:.2} s on",
                    seconds(wanted.start)
                )
            };
            match self.read()?.with_context(nothing)? {
                Event::Frame(frame) => {
                    ensure!(!trim::is_from(&frame, wanted.end), nothing());
                    if let Some(span) = trim::starting_with(&frame, &wanted, self.reel.rate) {
                        break (frame, span);
                    }
                }
                // A decoder of sound needs a run-up.
                Event::Packet(packet) if packet.end() < wanted.start - SECOND => {}
                event => self.waiting.push_back(event),
            }
        };
        let end = first.end();
        self.reel.first = first.clone();
        self.reel.cut(span.clone());
        self.waiting
            .push_back(Event::Frame(first.at(span.start..end)));
        let Range { start, end } = span;
        let to_end = (end < OPEN - SECOND).then_some(end);
        self.length = self
            .length
            .clone()
            .map(move |length| Some(length.or(to_end)?.min(end) - start));
        self.span = span;
        Ok(())
    }

    fn scale(&mut self, size: Size) -> Result<()> {
        let (shape, mut converter) = (self.reel.first.shape(), Converter::default());
        let shown = shape.display_size().map(f64::from);
        let side = |axis: usize| {
            // An even side suits every codec, and each field needs one too.
            let step = if axis == 1 && shape.top_field_first.is_some() {
                4
            } else {
                2
            };
            let exact = shown[axis] * f64::from(size[1 - axis].unwrap_or(1)) / shown[1 - axis];
            size[axis].unwrap_or(
                step * ((exact / f64::from(step)).round() as u32).clamp(1, u32::MAX / step),
            )
        };
        let shape = shape.lendable().with_square_pixels([side(0), side(1)]);
        self.reel.first = converter.fit(self.reel.first.clone(), &shape)?;
        self.scaling = Some((shape, converter));
        Ok(())
    }

    /// For an output that cannot hold a rate that varies.
    pub fn steady(&mut self, log: &Log) {
        self.pace
            .get_or_insert_with(|| Pace::new(self.reel.rate, Some(log.clone())));
    }

    /// Goes to the key frame before `time`, and returns whether it could. Frames are no longer paced.
    pub fn skip_to(&mut self, time: Nanos) -> bool {
        let Events::Video(reader) = &mut self.events else {
            return false;
        };
        let has_moved = reader.skip_to(self.span.start + time, true);
        if has_moved {
            self.pace = None;
            self.waiting.clear();
        }
        has_moved
    }

    fn next_event(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(frame) = self.pace.as_mut().and_then(Pace::pull) {
                return Ok(Some(Event::Frame(frame)));
            }
            let event = match self.waiting.pop_front() {
                None if self.has_ended => None,
                None => self.read()?,
                event => event,
            };
            let mut event = match event {
                None => return Ok(None),
                Some(Event::Frame(frame)) if trim::is_from(&frame, self.span.end) => {
                    self.end_picture();
                    continue;
                }
                Some(Event::Frame(frame)) => {
                    let span = frame.time..frame.end().min(self.span.end);
                    Event::Frame(frame.at(span))
                }
                Some(Event::Packet(packet)) if packet.time() > self.span.end + INTERLEAVE => {
                    self.has_ended = self.has_ended
                        || !matches!(&self.events, Events::Video(reader) if reader.is_decoding());
                    continue;
                }
                Some(event) => event,
            };
            event.shift(-self.span.start);
            let Event::Frame(mut frame) = event else {
                return Ok(Some(event));
            };
            if let Some((shape, converter)) = &mut self.scaling {
                frame = converter.fit(frame, shape)?;
            }
            match &mut self.pace {
                Some(pace) => pace.push(frame),
                None => return Ok(Some(Event::Frame(frame))),
            }
        }
    }

    fn end_picture(&mut self) {
        match &mut self.events {
            Events::Video(reader) => {
                reader.stop_decoding();
                self.has_ended = self.reel.tracks.is_empty();
            }
            Events::Pictures(_) => self.has_ended = true,
        }
    }
}

impl Iterator for Clip {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        self.next_event().transpose()
    }
}
