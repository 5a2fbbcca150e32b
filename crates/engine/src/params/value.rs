//! The kinds of value that a parameter can have, and how each is written as text.

use std::path::PathBuf;
use std::sync::Arc;

use super::choices::{Choice, Enumeration};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    /// A colour too, as 0xAARRGGBB.
    Integer(u32),
    Switch(bool),
    /// An index into the parameter's choices.
    Choice(usize),
    Text(Arc<str>),
    /// An empty one names no file.
    Path(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number { min: f64, max: f64, unit: Unit },
    Integer { max: u32 },
    Color,
    Switch,
    Choice(&'static [Choice]),
    Text(Syntax),
    File(Syntax),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    None,
    Radians,
    RadiansPerSecond,
    Seconds,
    Hertz,
}

impl Unit {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Radians => "rad",
            Self::RadiansPerSecond => "rad/s",
            Self::Seconds => "s",
            Self::Hertz => "Hz",
        }
    }

    /// A finite number in this unit. An angle can be typed in degrees.
    pub fn parse(self, word: &str) -> Option<f64> {
        let number = match (self, word.strip_suffix("deg").or(word.strip_suffix('°'))) {
            (Self::Radians | Self::RadiansPerSecond, Some(degrees)) => {
                degrees.trim().parse().map(f64::to_radians)
            }
            _ => word.parse(),
        };
        number.ok().filter(|number| number.is_finite())
    }
}

/// What a text or a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    PresetName,
    Keyframes,
    Cues,
    Formula,
    Picture,
    Trajectory,
}

impl Kind {
    /// Reads a value as a user types it. The error says what was expected.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        if text.contains('\0') {
            return Err("a value cannot hold the character NUL".into());
        }
        let word = text.trim().to_lowercase();
        let value = match self {
            Self::Number { unit, .. } => unit.parse(&word).map(Value::Number),
            Self::Integer { .. } => match word.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok(),
                None => word.parse().ok(),
            }
            .map(Value::Integer),
            Self::Color => parse_color(&word)?.map(Value::Integer),
            Self::Switch => match word.as_str() {
                "true" | "t" | "yes" | "y" | "on" | "1" => Some(Value::Switch(true)),
                "false" | "f" | "no" | "n" | "off" | "0" => Some(Value::Switch(false)),
                _ => None,
            },
            Self::Choice(choices) => (choices.iter().position(|choice| choice.name == word))
                .or_else(|| word.parse().ok())
                .map(Value::Choice),
            Self::Text(_) => Some(Value::Text(text.into())),
            Self::File(_) => Some(Value::Path(text.into())),
        };
        value
            .filter(|value| self.allows(value))
            .ok_or_else(|| match self {
                Self::Number { .. } if word.contains(',') => {
                    self.expectation() + ", with a point as the decimal mark"
                }
                _ => self.expectation(),
            })
    }

    /// As [`Self::parse`] and a launch line read it.
    pub fn format(self, value: &Value) -> String {
        match (self, value) {
            (Self::Color, Value::Integer(argb)) => format!("{argb:#010x}"),
            (Self::Choice(choices), Value::Choice(index)) => choices[*index].name.into(),
            (_, Value::Choice(index)) => index.to_string(),
            (_, Value::Number(number)) => number.to_string(),
            (_, Value::Integer(number)) => number.to_string(),
            (_, Value::Switch(is_on)) => is_on.to_string(),
            (_, Value::Text(text)) => text.to_string(),
            (_, Value::Path(path)) => path.display().to_string(),
        }
    }

    pub fn allows(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Number { min, max, .. }, Value::Number(number)) => (min..=max).contains(number),
            (Self::Integer { max }, Value::Integer(number)) => *number <= max,
            (Self::Choice(choices), Value::Choice(index)) => *index < choices.len(),
            (Self::Color, Value::Integer(_))
            | (Self::Switch, Value::Switch(_))
            | (Self::Text(_), Value::Text(_))
            | (Self::File(_), Value::Path(_)) => true,
            _ => false,
        }
    }

    pub(super) fn expectation(self) -> String {
        match self {
            Self::Number { min, max, .. } => format!("expected a number from {min} to {max}"),
            Self::Integer { max } => format!("expected a whole number from 0 to {max}"),
            Self::Color => "expected 0xAARRGGBB or #RRGGBB".into(),
            Self::Switch => "expected true or false".into(),
            Self::Choice(choices) => {
                let names = Vec::from_iter(choices.iter().map(|choice| choice.name));
                format!("expected one of {}", names.join(", "))
            }
            Self::Text(_) => "expected a text".into(),
            Self::File(_) => "expected a path".into(),
        }
    }
}

/// A launch line reads plain digits as decimal, and a paint program as hexadecimal.
fn parse_color(word: &str) -> Result<Option<u32>, String> {
    let digits = word.trim_start_matches('#').trim_start_matches("0x");
    let hexadecimal = match (u32::from_str_radix(digits, 16), digits.len()) {
        _ if digits.starts_with('+') => None,
        (Ok(rgb), 6) => Some(0xff00_0000 | rgb),
        (Ok(argb), 8) => Some(argb),
        _ => None,
    };
    match (hexadecimal, word.parse::<u32>().ok()) {
        (Some(hexadecimal), Some(decimal)) => Err(format!(
            "{word} can be read in two ways; write {hexadecimal:#010x} if it is hexadecimal, \
             or {decimal:#010x} if it is decimal"
        )),
        (hexadecimal, decimal) => Ok(hexadecimal.or(decimal)),
    }
}

/// A type that a field of the parameters can have.
pub(super) trait Field: Sized {
    fn to_value(self) -> Value;

    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! fields {
    ($($type:ty: $variant:ident),*) => {$(
        impl Field for $type {
            fn to_value(self) -> Value {
                Value::$variant(self)
            }

            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    Value::$variant(inner) => Some(*inner),
                    _ => None,
                }
            }
        }
    )*};
}

fields!(f64: Number, u32: Integer, bool: Switch);

impl<T: Enumeration> Field for T {
    fn to_value(self) -> Value {
        Value::Choice(self.index())
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Choice(index) => Self::from_index(*index),
            _ => None,
        }
    }
}
