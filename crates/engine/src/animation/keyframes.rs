//! The syntax of the `keyframes` property.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::time::{Nanos, from_seconds, seconds};
use crate::params::table::{Flag, PARAMS, Param};
use crate::params::value::{Kind, Value};

/// A key for every frame of a three-hour film at 60 fps takes a fifth of this.
pub const MAX_BYTES: usize = super::table::MAX_BYTES;
/// About thirty years, which leaves room for sums in nanoseconds.
const MAX_SECONDS: f64 = 1e9;
/// The parameter of a track with no name.
const ROTATION: &str = "rotation";
const MAX_QUOTED_CHARS: usize = 60;
const EXAMPLE: &str = "0=0,1.5=8,3=0;fade:2.5=0,3=1";
const CUES_EXAMPLE: &str = "12, 47.5, 1:30";

#[derive(Debug, Default)]
pub struct Keyframes {
    pub tracks: Vec<Track>,
}

#[derive(Debug)]
pub struct Track {
    pub param: &'static Param,
    /// Never empty, once all have been read.
    pub keys: Vec<(Time, f64)>,
    /// The first key that needs the stream's duration, as the user wrote it.
    pub first_relative_key: Option<String>,
}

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

#[derive(Debug, thiserror::Error)]
#[error("Bad {subject} at \"{part}\": {problem}. A good example is \"{example}\"")]
pub struct KeyframesError {
    subject: &'static str,
    example: &'static str,
    pub part: String,
    /// Where the text that was read has that part in memory.
    addresses: Range<usize>,
    pub problem: Problem,
}

impl KeyframesError {
    /// The bytes of `text` that are wrong. It is the very text that was read, and not a copy.
    pub fn place_in(&self, text: &str) -> Option<Range<usize>> {
        let start = self.addresses.start.checked_sub(text.as_ptr().addr())?;
        Some(start..start + self.addresses.len()).filter(|place| place.end <= text.len())
    }

    pub fn in_cues(self) -> Self {
        Self {
            subject: "cues",
            example: CUES_EXAMPLE,
            ..self
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the text is over {} MiB long", MAX_BYTES >> 20)]
    TooLong,
    #[error("there is no such track; the tracks are {}", track_names())]
    UnknownTrack,
    #[error("{0} has a track already")]
    SecondTrack(&'static str),
    #[error("the track has no keys")]
    NoKeys,
    #[error("the row has more cells than the header")]
    NoColumn,
    #[error("this row does not separate its cells with {0:?}, as the header does")]
    OtherDelimiter(char),
    #[error("a quotation mark opens here, and is never closed")]
    OpenQuote,
    #[error(
        "this looks like a timecode; write a time such as 0:00:04.4, and separate cues with commas"
    )]
    Timecode,
    #[error("a key is TIME=VALUE, with a comma between keys")]
    NotAKey,
    #[error("a time is written as 1.5, 1.5s, 500ms, 1:30, 0:01:30.5, 50%, end or end-1.5")]
    NotATime,
    #[error("the value is not a finite number (an angle may end in deg)")]
    NotAValue,
    #[error("{0} goes from {1} to {2}")]
    OutOfRange(&'static str, f64, f64),
    #[error("this key lies before the one in front of it")]
    OutOfOrder,
    #[error("this time needs the stream's duration, which is unknown")]
    UnknownDuration,
}

impl Problem {
    pub fn at(self, part: &str) -> KeyframesError {
        let (mut chars, bytes) = (part.trim().chars(), part.trim().as_bytes().as_ptr_range());
        let mut part: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
        if chars.next().is_some() {
            part.push_str("...");
        }
        KeyframesError {
            subject: "keyframes",
            example: EXAMPLE,
            part: part.replace(char::is_control, " "),
            addresses: bytes.start.addr()..bytes.end.addr(),
            problem: self,
        }
    }
}

fn animated() -> impl Iterator<Item = &'static Param> {
    PARAMS.iter().filter(|param| param.has(Flag::Animates))
}

fn track_names() -> String {
    let names: Vec<_> = animated().map(|param| param.name).collect();
    names.join(", ")
}

impl FromStr for Keyframes {
    type Err = KeyframesError;

    fn from_str(text: &str) -> Result<Self, KeyframesError> {
        if text.len() > MAX_BYTES {
            return Err(Problem::TooLong.at(text));
        }
        let mut keyframes = Self::default();
        for track in pieces(text, ';') {
            let (name, keys) = split_name(track);
            let index = keyframes
                .open_track(name)
                .map_err(|error| match error.problem {
                    Problem::SecondTrack(_) => error.problem.at(track),
                    _ => error,
                })?;
            pieces(keys, ',').try_for_each(|key| keyframes.add_key(index, key))?;
            if keyframes.tracks[index].keys.is_empty() {
                return Err(Problem::NoKeys.at(track));
            }
        }
        Ok(keyframes)
    }
}

impl Keyframes {
    /// Returns its index. With no name it is `rotation`.
    pub(super) fn open_track(&mut self, name: Option<&str>) -> Result<usize, KeyframesError> {
        let name = name.unwrap_or(ROTATION);
        let param = animated_param(name).ok_or_else(|| Problem::UnknownTrack.at(name))?;
        if self.tracks.iter().any(|track| track.param == param) {
            return Err(Problem::SecondTrack(param.name).at(name));
        }
        self.tracks.push(Track {
            param,
            keys: Vec::new(),
            first_relative_key: None,
        });
        Ok(self.tracks.len() - 1)
    }

    pub(super) fn add_key(&mut self, track: usize, key: &str) -> Result<(), KeyframesError> {
        let Track {
            param,
            keys,
            first_relative_key,
        } = &mut self.tracks[track];
        let (time, value) = parse_key(key, param).map_err(|problem| problem.at(key))?;
        if keys.last().is_some_and(|last| time.is_before(last.0)) {
            return Err(Problem::OutOfOrder.at(key));
        }
        if time.is_relative() {
            first_relative_key.get_or_insert_with(|| key.into());
        }
        keys.push((time, value));
        Ok(())
    }
}

pub(super) fn animated_param(name: &str) -> Option<&'static Param> {
    let wanted = normalise(name).replace(['_', '-', '.'], "");
    animated().find(|param| param.name.replace('-', "") == wanted)
}

/// A track's name, if it has one, and its keys.
pub(super) fn split_name(track: &str) -> (Option<&str>, &str) {
    let named = track
        .split_once(':')
        .filter(|(name, _)| is_track_name(name));
    named.map_or((None, track), |(name, keys)| (Some(name), keys))
}

pub(super) fn pieces(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let pieces = text.split(separator).map(str::trim);
    pieces.filter(|piece| !piece.is_empty())
}

/// Whether the text before a colon is a name, rather than the start of `1:30` or `end-1:30`.
fn is_track_name(text: &str) -> bool {
    let text = normalise(text);
    text.starts_with(char::is_alphabetic) && !text.starts_with("end-") && !text.contains('=')
}

/// Lower case, and no spaces but those between digits: "1 5" must not pass for 15.
fn normalise(text: &str) -> String {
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

fn parse_key(text: &str, param: &'static Param) -> Result<(Time, f64), Problem> {
    let text = normalise(text);
    let (time, value) = text
        .split_once('=')
        .filter(|(_, value)| !value.contains('='))
        .ok_or(Problem::NotAKey)?;
    let time = parse_time(time).ok_or(Problem::NotATime)?;
    let Kind::Number { min, max, unit } = param.kind else {
        return Err(Problem::UnknownTrack);
    };
    let value = unit.parse(value).ok_or(Problem::NotAValue)?;
    if !param.kind.allows(&Value::Number(value)) {
        return Err(Problem::OutOfRange(param.name, min, max));
    }
    Ok((time, value))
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
