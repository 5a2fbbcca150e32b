//! An open input, trimmed, scaled and brought to a frame rate.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Context, Result};

use super::name::Input;
use super::source::{InputOptions, Size, Source};
use super::trim::{self, OPEN};
use crate::log::Log;
use crate::stream::{Event, Origin, StreamInfo};
use crate::time::{MILLISECOND, Nanos, SECOND, seconds};
use crate::video::{Converter, FrameRateConverter, InputPosition, VideoFormat, VideoFrame};

/// How far apart audio and picture of one moment can lie in a file.
const INTERLEAVE: Nanos = 5 * SECOND;

pub struct Clip {
    pub info: StreamInfo,
    source: Source,
    /// The events that have been read ahead.
    waiting: VecDeque<Event>,
    /// What is taken of the input.
    span: Range<Nanos>,
    has_ended: bool,
    frames_read: u64,
    may_skip: bool,
    rate_converter: Option<FrameRateConverter>,
    scaling: Option<(VideoFormat, Converter)>,
}

impl Clip {
    pub fn open(input: &Input, options: &InputOptions, log: &Log) -> Result<Self> {
        let (source, info) = Source::open(input, options, log)?;
        let is_steady = matches!(info.origin, Origin::Still | Origin::Sequence(_));
        let mut clip = Self {
            info,
            source,
            waiting: VecDeque::new(),
            span: 0..OPEN,
            has_ended: false,
            frames_read: 0,
            may_skip: !options.counts_frames,
            rate_converter: None,
            scaling: None,
        };
        if let Some(trim) = options.trim {
            clip.trim(trim.resolve(&clip.info.length)?)?;
        }
        if let Some(size) = options.size {
            clip.scale(size)?;
        }
        if let Some(rate) = options.rate.filter(|_| !is_steady) {
            clip.info.set_rate(rate);
            clip.rate_converter = Some(FrameRateConverter::new(&clip.info.first, rate, None)?);
        }
        Ok(clip)
    }

    fn read(&mut self) -> Result<Option<Event>> {
        let mut event = self.source.read()?;
        if let Some(Event::Frame(frame)) = &mut event {
            frame.set_input_position(InputPosition {
                number: self.frames_read,
                time: frame.time,
            });
            self.frames_read += 1;
        }
        Ok(event)
    }

    fn trim(&mut self, wanted: Range<Nanos>) -> Result<()> {
        let is_far = self.may_skip && wanted.start > 2 * INTERLEAVE;
        if let (Source::Video(reader), true) = (&mut self.source, is_far) {
            reader.skip_to(wanted.start - INTERLEAVE, false);
        }
        let mut last = None;
        let (first, span) = loop {
            match self.read()? {
                Some(Event::Frame(frame)) if frame.time < wanted.end => {
                    if let Some(span) = trim::starting_with(&frame, &wanted, self.info.rate) {
                        break (frame, span);
                    }
                    last = Some(frame);
                }
                // No later frame is left for the cut to snap to.
                None | Some(Event::Frame(_)) => {
                    let last =
                        last.filter(|last: &VideoFrame| last.end() > wanted.start + MILLISECOND);
                    let nothing = || {
                        format!(
                            "it has no frame in --trim, from {:.2} s on",
                            seconds(wanted.start)
                        )
                    };
                    break (last.with_context(nothing)?, trim::at_least_a_moment(wanted));
                }
                Some(Event::Captions(captions))
                    if captions.time < wanted.start - 2 * INTERLEAVE => {}
                // Decoders of audio and of captions need a run-up.
                Some(Event::Packet(packet)) if packet.end() < wanted.start - INTERLEAVE => {}
                Some(event) => self.waiting.push_back(event),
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
        let (own, format) = (
            format,
            format.warpable().with_square_pixels([side(0), side(1)]),
        );
        self.info.unscaled = Some((
            own.size.map(|side| side as usize),
            Converter::inset(&own, &format),
        ));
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
        let (Source::Video(reader), true) = (&mut self.source, self.may_skip) else {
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
                        || !matches!(&self.source, Source::Video(reader) if reader.is_decoding());
                    continue;
                }
                Some(Event::Captions(captions)) if captions.time >= self.span.end - MILLISECOND => {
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
        match &mut self.source {
            Source::Video(reader) => {
                reader.stop_decoding();
                self.has_ended = self.info.tracks.is_empty();
            }
            Source::Pictures(_) => self.has_ended = true,
        }
    }
}
