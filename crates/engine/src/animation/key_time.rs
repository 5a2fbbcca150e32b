//! A time as users write it in keyframes, cues and trims.

use std::fmt;
use std::str::FromStr;

use super::keyframes_error::Problem;
use super::time::{Nanos, from_seconds, seconds};

/// About thirty years, which leaves room for sums in nanoseconds.
const MAX_SECONDS: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    FromStart(Nanos),
    BeforeEnd(Nanos),
    Fraction(f64),
}

impl FromStr for Time {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        parse_time(&normalise(text)).ok_or(Problem::NotATime)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::FromStart(time) => write!(formatter, "{}", seconds(time)),
            Self::BeforeEnd(0) => write!(formatter, "end"),
            Self::BeforeEnd(span) => write!(formatter, "end-{}", seconds(span)),
            Self::Fraction(fraction) => write!(formatter, "{}%", 100.0 * fraction),
        }
    }
}

impl Time {
    /// Whether it needs the stream's duration.
    pub fn is_relative(self) -> bool {
        !matches!(self, Self::FromStart(_))
    }

    /// In a stream that lasts `duration`.
    pub fn within(self, duration: Nanos) -> Nanos {
        match self {
            Self::FromStart(time) => time,
            Self::BeforeEnd(span) => duration.saturating_sub(span),
            Self::Fraction(fraction) => (fraction * duration as f64).round() as Nanos,
        }
    }

    /// Whether this lies before `other` whatever the duration is.
    pub(super) fn is_before(self, other: Self) -> bool {
        match (self, other) {
            (Self::FromStart(this), Self::FromStart(other)) => this < other,
            (Self::BeforeEnd(this), Self::BeforeEnd(other)) => this > other,
            (Self::Fraction(this), Self::Fraction(other)) => this < other,
            _ => false,
        }
    }
}

/// Lower case, and no spaces but those between digits: "1 5" must not pass for 15.
pub(super) fn normalise(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let mut result = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if result.ends_with(is_digit) && word.starts_with(is_digit) {
            result.push(' ');
        }
        result.push_str(word);
    }
    result.make_ascii_lowercase();
    result
}

fn parse_time(text: &str) -> Option<Time> {
    if text == "end" {
        Some(Time::BeforeEnd(0))
    } else if let Some(span) = text.strip_prefix("end-") {
        parse_span(span).map(Time::BeforeEnd)
    } else if let Some(percent) = text.strip_suffix('%') {
        let percent = parse_number(percent).filter(|percent| (0.0..=100.0).contains(percent))?;
        Some(Time::Fraction(percent / 100.0))
    } else {
        parse_span(text).map(Time::FromStart)
    }
}

/// `1.5`, `1.5s`, `500ms`, `1:30` or `0:01:30.5`.
fn parse_span(text: &str) -> Option<Nanos> {
    let seconds = if let Some(milliseconds) = text.strip_suffix("ms") {
        parse_number(milliseconds)? / 1000.0
    } else if let Some((head, seconds)) = text.rsplit_once(':') {
        let whole = |text: &str| text.parse::<u32>().ok().map(f64::from);
        let below_sixty = |value: &f64| (0.0..60.0).contains(value);
        let minutes = match head.split_once(':') {
            Some((hours, minutes)) => 60.0 * whole(hours)? + whole(minutes).filter(below_sixty)?,
            None => whole(head)?,
        };
        60.0 * minutes + parse_number(seconds).filter(below_sixty)?
    } else {
        parse_number(text.strip_suffix('s').unwrap_or(text))?
    };
    let nanos = from_seconds(seconds);
    (0.0..=MAX_SECONDS).contains(&seconds).then_some(nanos)
}

fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
