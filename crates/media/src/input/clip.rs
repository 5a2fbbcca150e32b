//! An open input, trimmed, scaled and brought to a frame rate.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::name::Input;
use super::picture::{self, AnimatedPicture, Frames};
use super::reader::Reader;
use super::trim::{self, OPEN, Trim};
use super::truncation;
use crate::interrupt;
use crate::log::Log;
use crate::sequence::Pattern;
use crate::stream::{Event, Origin, Still, StreamInfo};
use crate::time::{
    FALLBACK_RATE, Length, MILLISECOND, Nanos, Rate, SECOND, frame_count, frame_time, rate, seconds,
};
use crate::video::{Converter, FrameRateConverter, VideoFormat, VideoFrame};

/// How far apart audio and picture of one moment can lie in a file.
const INTERLEAVE: Nanos = 5 * SECOND;

/// A side that is left out keeps the outline.
pub type Size = [Option<u32>; 2];

#[derive(Clone, Copy, Default)]
pub struct InputOptions {
    pub trim: Option<Trim>,
    pub size: Option<Size>,
    pub rate: Option<Rate>,
    /// Without it, a still is one frame.
    pub still_duration: Option<Nanos>,
    /// Whether a still's colour profile can go into the output.
    pub keeps_profile: bool,
}

enum Events {
    Video(Box<Reader>),
    Pictures(Frames),
}

pub struct Clip {
    pub info: StreamInfo,
    events: Events,
    /// The events that have been read ahead.
    waiting: VecDeque<Event>,
    /// What is taken of the input.
    span: Range<Nanos>,
    has_ended: bool,
    rate_converter: Option<FrameRateConverter>,
    scaling: Option<(VideoFormat, Converter)>,
}

impl Clip {
    pub fn open(input: &Input, options: &InputOptions, log: &Log) -> Result<Self> {
        let mut clip = match input {
            Input::File(path) => Self::of_file(path, options, log),
            Input::Spooled(path) => Self::of_file(path, options, log),
            Input::Sequence(pattern) => Self::of_sequence(pattern, options, log),
            Input::Pipe => Self::of_video(None, options, log),
        }?;
        if let Some(trim) = options.trim {
            clip.trim(trim.resolve(&clip.info.length)?)?;
        }
        if let Some(size) = options.size {
            clip.scale(size)?;
        }
        if let Some(rate) = options.rate {
            clip.info.set_rate(rate);
            clip.rate_converter = Some(FrameRateConverter::new(&clip.info.first, rate, None)?);
        }
        Ok(clip)
    }

    fn new(events: Events, info: StreamInfo) -> Self {
        Self {
            info,
            events,
            waiting: VecDeque::new(),
            span: 0..OPEN,
            has_ended: false,
            rate_converter: None,
            scaling: None,
        }
    }

    fn of_frames(mut frames: Frames, rate: Rate, length: Nanos, origin: Origin) -> Result<Self> {
        let first = frames.next().context("it has no frames")??;
        let events = Events::Pictures(Box::new(std::iter::once(Ok(first.clone())).chain(frames)));
        let mut info = StreamInfo::new(first, rate);
        (info.length, info.origin) = (Length::known(Some(length)), origin);
        Ok(Self::new(events, info))
    }

    /// `frame` is asked for each of `count` frames in turn.
    fn of_constant_rate(
        count: i64,
        options: &InputOptions,
        origin: Origin,
        mut frame: impl FnMut(usize) -> Result<VideoFrame> + 'static,
    ) -> Result<Self> {
        let rate = options.rate.unwrap_or(FALLBACK_RATE);
        let frames = (0..count).map(move |index| {
            Ok(frame(index as usize)?.at(frame_time(index, rate)..frame_time(index + 1, rate)))
        });
        Self::of_frames(Box::new(frames), rate, frame_time(count, rate), origin)
    }

    fn of_still(frame: VideoFrame, still: Still, options: &InputOptions) -> Result<Self> {
        let rate = options.rate.unwrap_or(FALLBACK_RATE);
        let count = frame_count(options.still_duration.unwrap_or(0), rate).max(1);
        Self::of_constant_rate(count, options, Origin::Still(still), move |_| {
            Ok(frame.clone())
        })
    }

    fn of_file(path: &Path, options: &InputOptions, log: &Log) -> Result<Self> {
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
            truncation::check_transport_stream(&file, log)?;
            return Self::of_video(Some(path), options, log);
        };
        let Some(animation) = AnimatedPicture::scan(path, format)? else {
            let (still, frame) = Still::open(path, format, options.keeps_profile, log)?;
            return Self::of_still(frame, still, options);
        };
        let thousandths =
            (1000.0 * animation.frame_count as f64 / seconds(animation.duration)).round();
        let (rate, repeats) = (rate((thousandths as i32).max(1), 1000), animation.repeats);
        let (frames, origin) = (
            animation.frames(path, format, log)?,
            Origin::Animation { format, repeats },
        );
        Self::of_frames(frames, rate, animation.duration, origin)
    }

    fn of_video(path: Option<&Path>, options: &InputOptions, log: &Log) -> Result<Self> {
        let (mut reader, info) = Reader::open(path, log)?;
        match reader.is_still()? {
            true => Self::of_still(info.first, Still::default(), options),
            false => Ok(Self::new(Events::Video(reader.into()), info)),
        }
    }

    fn of_sequence(pattern: &Pattern, options: &InputOptions, log: &Log) -> Result<Self> {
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
        Self::of_constant_rate(count, options, Origin::Sequence(first), move |index| {
            let name = pattern.name(numbers[index]);
            let clip = Self::of_file(&name, &InputOptions::default(), &log);
            Ok(clip.with_context(|| name.display().to_string())?.info.first)
        })
    }

    fn read(&mut self) -> Result<Option<Event>> {
        interrupt::check()?;
        match &mut self.events {
            Events::Video(reader) => reader.next_event(),
            Events::Pictures(frames) => Ok(frames.next().transpose()?.map(Event::Frame)),
        }
    }

    fn trim(&mut self, wanted: Range<Nanos>) -> Result<()> {
        if let (Events::Video(reader), true) = (&mut self.events, wanted.start > 2 * INTERLEAVE) {
            reader.skip_to(wanted.start - INTERLEAVE, false);
        }
        let mut last = None;
        let (first, span) = loop {
            let nothing = || {
                format!(
                    "it has no frame in --trim, from {:.2} s on",
                    seconds(wanted.start)
                )
            };
            let Some(event) = self.read()? else {
                // No later frame is left for the cut to snap to.
                let last = last.filter(|last: &VideoFrame| last.end() > wanted.start + MILLISECOND);
                break (last.with_context(nothing)?, wanted);
            };
            match event {
                Event::Frame(frame) => {
                    ensure!(!trim::is_from(&frame, wanted.end), nothing());
                    if let Some(span) = trim::starting_with(&frame, &wanted, self.info.rate) {
                        break (frame, span);
                    }
                    last = Some(frame);
                }
                // A decoder of audio needs a run-up.
                Event::Packet(packet) if packet.end() < wanted.start - SECOND => {}
                event => self.waiting.push_back(event),
            }
        };
        let end = first.end();
        self.info.first = first.clone();
        self.info.cut(span.clone());
        self.waiting
            .push_back(Event::Frame(first.at(span.start..end)));
        let Range { start, end } = span;
        let to_end = (end < OPEN - SECOND).then_some(end);
        self.info.length =
            (self.info.length.clone()).map(move |length| Some(length.or(to_end)?.min(end) - start));
        self.span = span;
        Ok(())
    }

    fn scale(&mut self, size: Size) -> Result<()> {
        let (format, mut converter) = (self.info.first.format(), Converter::default());
        let shown = format.display_size().map(f64::from);
        let side = |axis: usize| {
            // An even side suits every codec, and each field needs one too.
            let step = 2 << u8::from(axis == 1 && format.top_field_first.is_some());
            let exact = shown[axis] * f64::from(size[1 - axis].unwrap_or(1)) / shown[1 - axis];
            size[axis].unwrap_or(
                step * ((exact / f64::from(step)).round() as u32).clamp(1, u32::MAX / step),
            )
        };
        let format = format.warpable().with_square_pixels([side(0), side(1)]);
        self.info.first = converter.fit(self.info.first.clone(), &format)?;
        self.scaling = Some((format, converter));
        Ok(())
    }

    /// For an output that cannot hold a rate that varies.
    pub fn make_rate_constant(&mut self, log: &Log) -> Result<()> {
        if self.rate_converter.is_none() {
            let StreamInfo { first, rate, .. } = &self.info;
            self.rate_converter = Some(FrameRateConverter::new(first, *rate, Some(log.clone()))?);
        }
        Ok(())
    }

    /// Passes over the other tracks.
    pub fn next_frame(&mut self) -> Result<Option<VideoFrame>> {
        while let Some(event) = self.next_event()? {
            if let Event::Frame(frame) = event {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    /// Goes to the key frame before `time`, and returns whether it could. Frames are no longer brought to a rate.
    pub fn skip_to(&mut self, time: Nanos) -> bool {
        let Events::Video(reader) = &mut self.events else {
            return false;
        };
        let has_moved = reader.skip_to(self.span.start + time, true);
        if has_moved {
            self.rate_converter = None;
            self.waiting.clear();
        }
        has_moved
    }

    pub(crate) fn next_event(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(converter) = &mut self.rate_converter
                && let Some(frame) = converter.pull()?
            {
                return Ok(Some(Event::Frame(frame)));
            }
            let event = match self.waiting.pop_front() {
                None if self.has_ended => None,
                None => self.read()?,
                event => event,
            };
            let mut event = match event {
                None => match self
                    .rate_converter
                    .as_mut()
                    .map(FrameRateConverter::finish)
                    .transpose()?
                {
                    Some(true) => continue,
                    _ => return Ok(None),
                },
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
            if let Some((format, converter)) = &mut self.scaling {
                frame = converter.fit(frame, format)?;
            }
            match &mut self.rate_converter {
                Some(converter) => converter.push(frame)?,
                None => return Ok(Some(Event::Frame(frame))),
            }
        }
    }

    fn end_picture(&mut self) {
        match &mut self.events {
            Events::Video(reader) => {
                reader.stop_decoding();
                self.has_ended = self.info.tracks.is_empty();
            }
            Events::Pictures(_) => self.has_ended = true,
        }
    }
}
