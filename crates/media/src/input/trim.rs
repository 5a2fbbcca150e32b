//! The part of a clip that `--trim` asks for.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Result, ensure};
use screenwarp_engine::animation::key_time::Time;
use screenwarp_engine::animation::keyframes_error::Problem;

use crate::time::{Length, MILLISECOND, Nanos, Rate, frame_count, frame_time, seconds};
use crate::usage;
use crate::video::VideoFrame;

/// The end of a part that has none.
pub const OPEN: Nanos = Nanos::MAX / 4;

/// Cuts fall between frames, unless that would move them by more than this.
const MAX_SNAP: Nanos = 100 * MILLISECOND;

/// FROM and TO, unless they are left out.
#[derive(Clone, Copy)]
pub struct Trim(pub [Option<Time>; 2]);

impl FromStr for Trim {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) =
            (text.split_once("..")).ok_or("expected FROM..TO, such as 2..5, 1:30.. or ..end-1")?;
        let [from, to] = [from, to].map(str::trim).map(|text| {
            let time = (!text.is_empty()).then(|| text.parse()).transpose();
            time.map_err(|problem| format!("at \"{text}\": {problem}"))
        });
        match (from?, to?.filter(|&to| to != Time::BeforeEnd(0))) {
            (from, Some(Time::FromStart(to))) if from.map_or(0, |from| from.within(0)) >= to => {
                Err("TO must lie after FROM".into())
            }
            (from, to) => Ok(Self([from, to])),
        }
    }
}

impl Trim {
    pub(crate) fn resolve(self, length: &Length) -> Result<Range<Nanos>> {
        let length = match self.0.iter().flatten().any(|time| time.is_relative()) {
            true => (length.get()).ok_or_else(|| usage!("--trim: {}", Problem::UnknownDuration))?,
            false => 0,
        };
        let [from, to] = self.0.map(|time| Some(time?.within(length)));
        let span = from.unwrap_or(0).max(0)..to.unwrap_or(OPEN);
        ensure!(
            !span.is_empty(),
            "--trim leaves nothing of it: that is {:.2} s to {:.2} s",
            seconds(span.start),
            seconds(span.end)
        );
        Ok(span)
    }
}

/// Whether a frame starts at `time` or later. Containers round to milliseconds.
pub fn is_from(frame: &VideoFrame, time: Nanos) -> bool {
    frame.time >= time - MILLISECOND
}

/// If `frame` is the first to be kept of `wanted`, what is cut out exactly.
pub fn starting_with(
    frame: &VideoFrame,
    wanted: &Range<Nanos>,
    rate: Rate,
) -> Option<Range<Nanos>> {
    let start = match is_from(frame, wanted.start) {
        true => frame.time,
        false => (frame.end() - wanted.start > MAX_SNAP).then_some(wanted.start)?,
    };
    let period = frame_time(1, rate);
    let frames = frame_count(wanted.end - start - MILLISECOND + period / 2, rate).max(1);
    let whole = Some(start + frame_time(frames, rate)).filter(|end| end - wanted.end <= MAX_SNAP);
    Some(at_least_a_moment(start..whole.unwrap_or(wanted.end)))
}

/// Long enough that a frame at its start is not [`is_from`] its end.
pub fn at_least_a_moment(span: Range<Nanos>) -> Range<Nanos> {
    span.start..span.end.max(span.start + 2 * MILLISECOND)
}
