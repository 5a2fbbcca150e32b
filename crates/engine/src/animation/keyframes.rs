//! The syntax of the `keyframes` property.

use std::str::FromStr;

use super::key_time::{Time, normalise};
use super::keyframes_error::{KeyframesError, Problem};
use crate::params::table::Param;
use crate::params::value::{Kind, Value};

/// A key for every frame of a three-hour film at 60 fps takes a fifth of this.
pub const MAX_BYTES: usize = super::table::MAX_BYTES;
/// The parameter of a track with no name.
const ROTATION: &str = "rotation";

#[derive(Debug, Default)]
pub struct Keyframes {
    pub tracks: Vec<KeyframeTrack>,
}

#[derive(Debug)]
pub struct KeyframeTrack {
    pub param: &'static Param,
    /// Never empty, once all have been read.
    pub keys: Vec<(Time, f64)>,
    /// The first key that needs the stream's duration, as the user wrote it.
    pub first_relative_key: Option<String>,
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
        self.tracks.push(KeyframeTrack {
            param,
            keys: Vec::new(),
            first_relative_key: None,
        });
        Ok(self.tracks.len() - 1)
    }

    pub(super) fn add_key(&mut self, track: usize, key: &str) -> Result<(), KeyframesError> {
        let KeyframeTrack {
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
    Param::animated().find(|param| param.name.replace('-', "") == wanted)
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

fn parse_key(text: &str, param: &'static Param) -> Result<(Time, f64), Problem> {
    let text = normalise(text);
    let (time, value) = text
        .split_once('=')
        .filter(|(_, value)| !value.contains('='))
        .ok_or(Problem::NotAKey)?;
    let time = time.parse()?;
    let Kind::Number { min, max, unit } = param.kind else {
        return Err(Problem::UnknownTrack);
    };
    let value = unit.parse(value).ok_or(Problem::NotAValue)?;
    if !param.kind.allows(&Value::Number(value)) {
        return Err(Problem::OutOfRange(param.name, min, max));
    }
    Ok((time, value))
}
