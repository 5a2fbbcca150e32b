//! Makes one preset of what a user has set and the preset that they started from.

use super::presets::preset::Preset;
use super::role::Role;
use super::settings::{KEYFRAMES, SPEED, Settings, tracks_of};
use super::table::{Flag, PARAMS, Param};
use super::value::{Kind, Syntax, Value};
use crate::animation::timing::TrackGroup;

/// Whose keyframes the new preset gets.
#[derive(Clone, Copy, PartialEq)]
enum TrackSource {
    User,
    Preset,
    Both,
}

impl Settings {
    /// A preset that draws the same as these settings do, from any folder.
    pub fn to_preset(&self) -> Preset {
        let source = self.track_source();
        let stored = || PARAMS.iter().filter(|param| !param.has(Flag::NotInPresets));
        let value = |param| self.flat_value(param, source);
        // Noise that spun in an old preset must go on spinning, and the reverse.
        let would_spin = !stored().any(|param| param.has(Flag::Effect) && value(param).is_some());
        let needs_speed = self.role() == Role::Filter && would_spin != self.has_default_spin();
        let values = stored().filter_map(|param| match param == SPEED && needs_speed {
            true => Some((param, self.get(param))),
            false => Some((param, value(param)?)),
        });
        let params = |group: &TrackGroup| group.tracks.iter().map(|track| track.param).collect();
        Preset {
            values: values.collect(),
            track_groups: match self.preset() {
                Some(preset) if source == TrackSource::Preset => preset.stored.track_groups.clone(),
                _ => self.timing().inherited.iter().map(params).collect(),
            },
            ..Preset::default()
        }
    }

    fn track_source(&self) -> TrackSource {
        let timing = self.timing();
        let held = self
            .preset()
            .map_or(0, |preset| tracks_of(&preset.settings).len());
        match timing
            .inherited
            .iter()
            .map(|group| group.tracks.len())
            .sum()
        {
            0 => TrackSource::User,
            kept if held == kept && timing.user.tracks.is_empty() => TrackSource::Preset,
            _ => TrackSource::Both,
        }
    }

    fn flat_value(&self, param: &Param, source: TrackSource) -> Option<Value> {
        let setting = match (param.kind, source) {
            (Kind::Text(Syntax::Keyframes), TrackSource::Both) => {
                return Some(self.merged_keyframes());
            }
            (Kind::Text(Syntax::Keyframes) | Kind::File(Syntax::Keyframes), _) => match source {
                TrackSource::Preset => self.inherited(param),
                TrackSource::User | TrackSource::Both => self.own(param),
            },
            _ => self.setting(param),
        };
        Some(match setting?.value() {
            Value::Path(path) => Value::Path(std::path::absolute(path).unwrap_or(path.clone())),
            value => value.clone(),
        })
    }

    /// The preset's tracks that remain, then the user's text.
    fn merged_keyframes(&self) -> Value {
        let mut texts = Vec::from_iter(self.timing().inherited.iter().map(TrackGroup::to_string));
        texts.push(KEYFRAMES.kind.format(&self.get(KEYFRAMES)));
        Value::Text(texts.join(";").trim_end_matches(';').into())
    }
}
