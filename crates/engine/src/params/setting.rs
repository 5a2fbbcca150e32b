//! One parameter's value, together with what its text or file has been found to hold.

use std::ops::Range;
use std::sync::Arc;

use super::error::SettingsError;
use super::files::{self, Reuse};
use super::presets::preset::Preset;
use super::presets::store::PresetStore;
use super::table::Param;
use super::value::{Kind, Syntax, Value};
use crate::animation::cues::Cues;
use crate::animation::keyframes::{KeyframeTrack, Keyframes};
use crate::animation::trajectory::Trajectory;
use crate::formula::Formula;
use crate::raster::Still;

/// A bad setting keeps its error, for hosts that can report that only later.
#[derive(Clone, Debug)]
pub struct Setting {
    pub param: &'static Param,
    pub(super) value: Value,
    pub(super) content: Result<Content, SettingsError>,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// The value says it all.
    Nothing,
    Tracks(Vec<Arc<KeyframeTrack>>),
    Cues(Arc<Cues>),
    Formula(Arc<Formula>),
    Trajectory(Arc<Trajectory>),
    Still(Arc<Still>),
    /// A mask or a map that the host reads, and gives to each frame.
    LeftToHost,
    Preset(Arc<LoadedPreset>),
}

#[derive(Clone, Debug)]
pub(super) struct LoadedPreset {
    pub stored: Preset,
    pub settings: Vec<Setting>,
}

impl Setting {
    /// Parses a text, or looks up a preset. The files that they name wait for [`Self::read_files`].
    pub fn new(param: &'static Param, value: Value, presets: &PresetStore) -> Self {
        let content = match (param.kind, &value) {
            (kind, _) if !kind.allows(&value) => Err(bad_value(param)),
            (Kind::Text(syntax), Value::Text(text)) => parse(syntax, text, presets),
            (_, Value::Path(path)) if !path.as_os_str().is_empty() => Err(SettingsError::File(
                format!("{} has not been read", path.display()),
            )),
            _ => Ok(Content::Nothing),
        };
        Self {
            param,
            value,
            content,
        }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn error(&self) -> Option<&SettingsError> {
        self.content.as_ref().err()
    }

    /// Reads the files that have not been read yet, or were bad.
    pub fn read_files(&mut self, reuse: Reuse) {
        match (&mut self.content, self.param.kind, &self.value) {
            (Ok(Content::Preset(preset)), ..) => {
                for setting in &mut Arc::make_mut(preset).settings {
                    setting.read_files(reuse);
                }
            }
            (Err(_), Kind::File(syntax), Value::Path(path)) => {
                self.content = match syntax {
                    Syntax::Keyframes => files::read_keyframes(path)
                        .map(tracks)
                        .map_err(SettingsError::File),
                    Syntax::Formula => (files::read_formula(path).map_err(SettingsError::File))
                        .map(|formula| Content::Formula(formula.into())),
                    Syntax::Trajectory => (files::read_trajectory(path)
                        .map_err(SettingsError::File))
                    .map(|trajectory| Content::Trajectory(trajectory.into())),
                    _ => files::read_still(self.param, path, reuse).map(Content::Still),
                };
            }
            _ => {}
        }
    }

    pub(super) fn leave_to_host(&mut self, param: &Param) {
        match &mut self.content {
            Ok(Content::Preset(preset)) => {
                for setting in &mut Arc::make_mut(preset).settings {
                    setting.leave_to_host(param);
                }
            }
            Err(_) if self.param == param => self.content = Ok(Content::LeftToHost),
            _ => {}
        }
    }

    pub(super) fn tracks(&self) -> &[Arc<KeyframeTrack>] {
        match &self.content {
            Ok(Content::Tracks(tracks)) => tracks,
            _ => &[],
        }
    }

    pub(super) fn preset(&self) -> Option<&LoadedPreset> {
        match &self.content {
            Ok(Content::Preset(preset)) => Some(preset),
            _ => None,
        }
    }
}

impl Syntax {
    /// The bytes of `text` at which reading it fails.
    pub fn error_place(self, text: &str) -> Option<Range<usize>> {
        match self {
            Self::Keyframes => text.parse::<Keyframes>().err()?.place_in(text),
            Self::Cues => text.parse::<Cues>().err()?.place_in(text),
            Self::Formula => Some(Formula::optional(text).err()?.place),
            _ => None,
        }
    }
}

fn bad_value(param: &Param) -> SettingsError {
    SettingsError::Invalid(format!("Bad {}: {}", param.name, param.kind.expectation()))
}

fn tracks(keyframes: Keyframes) -> Content {
    Content::Tracks(keyframes.tracks.into_iter().map(Arc::new).collect())
}

fn parse(syntax: Syntax, text: &str, presets: &PresetStore) -> Result<Content, SettingsError> {
    let content = match syntax {
        Syntax::Keyframes => text.parse().map(tracks).map_err(|error| error.to_string()),
        Syntax::Cues if !text.trim().is_empty() => (text.parse::<Cues>())
            .map(|cues| Content::Cues(cues.into()))
            .map_err(|error| error.to_string()),
        Syntax::Formula => Formula::optional(text)
            .map(|formula| {
                formula.map_or(Content::Nothing, |formula| Content::Formula(formula.into()))
            })
            .map_err(|error| format!("Bad formula, {error}")),
        Syntax::PresetName if !text.is_empty() => {
            let stored = presets.load(text)?;
            let values = stored.values.iter().cloned();
            let settings = values
                .map(|(param, value)| Setting::new(param, value, presets))
                .collect();
            Ok(Content::Preset(LoadedPreset { stored, settings }.into()))
        }
        _ => Ok(Content::Nothing),
    };
    content.map_err(SettingsError::Invalid)
}
