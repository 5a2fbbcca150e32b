//! What can be wrong with keyframes and cues, and where.

use std::ops::Range;

use super::table::MAX_BYTES;
use crate::params::table::Param;

const MAX_QUOTED_CHARS: usize = 60;
const EXAMPLE: &str = "0=0,1.5=8,3=0;fade:2.5=0,3=1";
const CUES_EXAMPLE: &str = "12, 47.5, 1:30";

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

fn track_names() -> String {
    let names: Vec<_> = Param::animated().map(|param| param.name).collect();
    names.join(", ")
}
