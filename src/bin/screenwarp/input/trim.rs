//! The part of a clip that `--trim` asks for.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::media::Frame;
use crate::time::{Length, MILLISECOND, Nanos, Rate, frame_count, frame_time, seconds};
use crate::usage::usage;

/// The end of a part that has none.
pub const OPEN: Nanos = Nanos::MAX / 4;

/// Cuts fall between frames, unless that would move them by more than this.
const SLIVER: Nanos = 100 * MILLISECOND;

/// FROM and TO, as they were typed.
#[derive(Clone)]
pub struct Trim([String; 2]);

impl FromStr for Trim {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text
            .split_once("..")
            .ok_or("expected FROM..TO, such as 2..5, 1:30.. or ..end-1")?;
        let trim = Self([from, to].map(|time| time.trim().to_owned()));
        // Only a part that is empty in a short clip and a long one alike is surely a mistake.
        let [short, long] = [1, OPEN / 2].map(|length| trim.times(&Length::known(Some(length))));
        let is_absolute = trim.times(&Length::known(None)).is_ok();
        match short?.is_empty() && long?.is_empty() && is_absolute {
            true => Err("TO must lie after FROM".into()),
            false => Ok(trim),
        }
    }
}

impl Trim {
    fn times(&self, length: &Length) -> Result<Range<Nanos>, String> {
        let time = |text: &str, default| match text {
            "" => Ok(default),
            _ => gstscreenwarp::resolve_time(text, || length.get())
                .map_err(|problem| format!("at \"{text}\": {problem}")),
        };
        let to = if self.0[1].eq_ignore_ascii_case("end") {
            ""
        } else {
            &self.0[1]
        };
        Ok(time(&self.0[0], 0)?.max(0)..time(to, OPEN)?)
    }

    pub fn resolve(&self, length: &Length) -> Result<Range<Nanos>> {
        let span = self
            .times(length)
            .map_err(|problem| usage!("--trim {problem}"))?;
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
pub fn is_from(frame: &Frame, time: Nanos) -> bool {
    frame.time >= time - MILLISECOND
}

/// If `frame` is the first to be kept of `wanted`, what is cut out exactly.
pub fn starting_with(frame: &Frame, wanted: &Range<Nanos>, rate: Rate) -> Option<Range<Nanos>> {
    let start = match is_from(frame, wanted.start) {
        true => frame.time,
        false => (frame.end() - wanted.start > SLIVER).then_some(wanted.start)?,
    };
    let period = frame_time(1, rate);
    let whole = start
        + frame_time(
            frame_count(wanted.end - start - MILLISECOND + period / 2, rate),
            rate,
        );
    Some(
        start..if whole - wanted.end <= SLIVER {
            whole
        } else {
            wanted.end
        },
    )
}
