//! Says what is wrong with a formula, and points at the place.

use std::fmt;
use std::ops::Range;

/// Characters that are shown of the offending text, and to each side of it.
const SHOWN: usize = 40;

pub struct SpanError {
    /// Bytes of the formula.
    place: Range<usize>,
    problem: String,
}

#[derive(Clone, Debug)]
pub struct FormulaError {
    /// Bytes of the formula.
    pub place: Range<usize>,
    line: usize,
    column: usize,
    problem: String,
    /// What the line has before the offending text, that text, and what follows it.
    excerpt: Box<[String; 3]>,
}

impl SpanError {
    pub fn new(place: Range<usize>, problem: impl Into<String>) -> Self {
        Self {
            place,
            problem: problem.into(),
        }
    }

    pub fn within(self, text: &str) -> FormulaError {
        let before = text[..self.place.start].replace("\r\n", "\n");
        let own_line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let column = own_line.chars().count();
        let shown = |text: &str, skipped: usize| {
            let line = text.split(['\n', '\r']).next().unwrap_or_default();
            printable(line.chars().skip(skipped).take(SHOWN))
        };
        let (offending, rest) = (&text[self.place.clone()], &text[self.place.start..]);
        let offending = shown(offending, 0);
        let after = shown(rest, offending.chars().count());
        FormulaError {
            place: self.place.clone(),
            line: before.matches(['\n', '\r']).count() + 1,
            column: column + 1,
            problem: printable(self.problem.chars().take(600)),
            excerpt: Box::new([
                shown(own_line, column.saturating_sub(SHOWN)),
                offending,
                after,
            ]),
        }
    }
}

/// Each takes one column.
fn printable(characters: impl Iterator<Item = char>) -> String {
    let replace = |character: char| match character {
        _ if character.is_whitespace() => ' ',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    characters.map(replace).collect()
}

impl fmt::Display for FormulaError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            line,
            column,
            problem,
            ..
        } = self;
        let [before, offending, after] = &*self.excerpt;
        let what = match offending.as_str() {
            "" => "the end".into(),
            text => format!("\"{text}\""),
        };
        let indent = " ".repeat(before.chars().count());
        let marks = "^".repeat(offending.chars().count().max(1));
        write!(
            formatter,
            "line {line}, column {column}, at {what}: {problem}\n    {before}{offending}{after}\n    {indent}{marks}"
        )
    }
}

impl std::error::Error for FormulaError {}
