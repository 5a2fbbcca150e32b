//! What a user has set, and the values in force that follow from it.
//!
//! A value comes from what the user set, else from the preset, else from the default. Nothing here
//! depends on the order in which values were set.

use std::path::PathBuf;
use std::sync::Arc;

use super::error::SettingsError;
use super::files::Reuse;
use super::presets::store::PresetStore;
use super::role::{MIX_PRESET, Role};
use super::setting::{Content, LoadedPreset, Setting};
use super::table::{Flag, PARAMS, Param, Params};
use super::value::{Kind, Syntax, Value};
use crate::animation::keyframes::KeyframeTrack;
use crate::animation::time::Speed;
use crate::animation::timing::{Timing, TrackGroup};
use crate::animation::trajectory::Trajectory;
use crate::formula::Formula;
use crate::warp::assets::Assets;
use crate::warp::program::Program;

pub const PRESET: &Param = Param::named("preset");
pub(super) const KEYFRAMES: &Param = Param::named("keyframes");
const KEYFRAMES_FILE: &Param = Param::named("keyframes-file");
const FORMULA: &Param = Param::named("formula");
const FORMULA_FILE: &Param = Param::named("formula-file");
pub const MASK: &Param = Param::named("mask");
pub const MAP: &Param = Param::named("displacement-map");
const FOLLOW: &Param = Param::named("follow");
const FOLLOW_FILE: &Param = Param::named("follow-file");
pub const PROGRESS: &Param = Param::named("progress");
pub const CUES: &Param = Param::named("cues");
pub const SPEED: &Param = Param::named("speed");
pub const STRENGTH: &Param = Param::named("strength");

#[derive(Clone, Debug)]
pub struct Settings {
    role: Role,
    presets: PresetStore,
    user: Vec<Setting>,
    default_preset: Option<Setting>,
    has_bound_effect: bool,

    // These follow from the fields above.
    params: Params,
    timing: Timing,
    assets: Assets,
    /// The named warp's formula and the user's, from which the assets' program was made.
    formulas: [Option<Arc<Formula>>; 2],
}

fn find<'a>(settings: &'a [Setting], param: &Param) -> Option<&'a Setting> {
    settings.iter().find(|setting| setting.param == param)
}

/// A track in the keyframes file takes the place of a typed track for the same parameter.
pub(super) fn tracks_of(settings: &[Setting]) -> Vec<Arc<KeyframeTrack>> {
    let [typed, from_file] = [KEYFRAMES, KEYFRAMES_FILE]
        .map(|param| find(settings, param).map_or(&[][..], Setting::tracks));
    let is_kept =
        |track: &&Arc<KeyframeTrack>| from_file.iter().all(|other| other.param != track.param);
    typed
        .iter()
        .filter(is_kept)
        .chain(from_file)
        .cloned()
        .collect()
}

impl Settings {
    pub fn new(role: Role, presets: PresetStore) -> Self {
        let mix_preset = || Setting::new(PRESET, Value::Text(MIX_PRESET.into()), &presets);
        let mut settings = Self {
            role,
            default_preset: (role == Role::Mix).then(mix_preset),
            presets,
            user: Vec::new(),
            has_bound_effect: false,
            params: Params::default(),
            timing: Timing::default(),
            assets: Assets::default(),
            formulas: [None, None],
        };
        settings.read_files();
        settings
    }

    /// Reads any file that the value names. After an error, nothing has changed.
    pub fn set(&mut self, name: &str, value: Value) -> Result<(), SettingsError> {
        let mut setting = Setting::new(self.param(name)?, value, &self.presets);
        setting.read_files(Reuse::Allowed);
        match setting.error() {
            Some(error) => return Err(error.clone()),
            None => self.insert(setting),
        }
        Ok(())
    }

    /// Like [`Self::set`], for a value as a user types it.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<(), SettingsError> {
        let value = self.param(name)?.kind.parse(text);
        self.set(
            name,
            value.map_err(|cause| SettingsError::Invalid(format!("Bad {name}: {cause}")))?,
        )
    }

    pub fn param(&self, name: &str) -> Result<&'static Param, SettingsError> {
        let param = self.role.params().find(|param| param.name == name);
        param.ok_or_else(|| SettingsError::Invalid(format!("There is no property \"{name}\"")))
    }

    /// Takes even a bad setting, which [`Self::check`] then reports.
    pub fn insert(&mut self, setting: Setting) {
        self.user.retain(|old| old.param != setting.param);
        self.user.push(setting);
        self.resolve();
    }

    /// Forgets what the user set.
    pub fn reset(&mut self, param: &Param) {
        self.user.retain(|old| old.param != param);
        self.resolve();
    }

    /// Forgets what the user set wherever the preset has a value or a track.
    pub fn yield_to_preset(&mut self) {
        let params = self.params_of_preset();
        self.user.retain(|setting| !params.contains(&setting.param));
        self.resolve();
    }

    /// The parameters whose values would hide something of the preset if the user set them.
    fn params_of_preset(&self) -> Vec<&'static Param> {
        let held = self.preset().map_or(&[][..], |preset| &preset.settings);
        let tracked = tracks_of(held).into_iter().map(|track| track.param);
        (held.iter().map(|setting| setting.param))
            .chain(tracked.filter(|param| !param.has(Flag::TrackMultiplies)))
            .chain(find(held, FORMULA_FILE).map(|_| FORMULA))
            .collect()
    }

    /// For a host in which something else, such as a control binding, is about to set an effect.
    pub fn set_bound_effect(&mut self, is_bound: bool) {
        self.has_bound_effect = is_bound;
        self.resolve();
    }

    pub fn has_bound_effect(&self) -> bool {
        self.has_bound_effect
    }

    /// Goes back to the preset, keyframes and cues of `earlier`, and to the values that yielded
    /// to a newer preset.
    pub fn restore_timing(&mut self, earlier: &Self) {
        let has_times = |param: &Param| {
            matches!(param.kind, Kind::Text(syntax) | Kind::File(syntax)
                if matches!(syntax, Syntax::PresetName | Syntax::Keyframes | Syntax::Cues))
        };
        let mut yielded = self.params_of_preset();
        yielded.retain(|param| !self.is_set(param) && self.get(PRESET) != earlier.get(PRESET));
        let goes_back =
            |setting: &Setting| has_times(setting.param) || yielded.contains(&setting.param);
        self.user.retain(|setting| !goes_back(setting));
        (self.user).extend(earlier.user.iter().filter(|old| goes_back(old)).cloned());
        self.resolve();
    }

    /// Reads the files that inserted settings name.
    pub fn read_files(&mut self) {
        for setting in self.user.iter_mut().chain(&mut self.default_preset) {
            setting.read_files(Reuse::Allowed);
        }
        self.resolve();
    }

    /// Whether all that is in force can be used.
    pub fn check(&self) -> Result<(), SettingsError> {
        if let Some(error) = self.in_force().find_map(Setting::error) {
            return Err(error.clone());
        }
        match self.role == Role::Mix && self.has_own_track(STRENGTH) {
            true => Err(SettingsError::Invalid(
                "A transition cannot have a strength track, because its progress sets the strength. \
                 Remove that track; the strength property scales the whole transition"
                    .into(),
            )),
            false => Ok(()),
        }
    }

    /// Why the value in force cannot be used.
    pub fn error_of(&self, param: &Param) -> Option<&SettingsError> {
        self.setting(param)?.error()
    }

    /// For a mask or a map that is no still. The host reads its file, and gives each frame its picture.
    pub fn leave_to_host(&mut self, param: &Param) {
        for setting in &mut self.user {
            setting.leave_to_host(param);
        }
        self.resolve();
    }

    pub fn is_left_to_host(&self, param: &Param) -> bool {
        matches!(self.content(param), Some(Content::LeftToHost))
    }

    /// The label of the regions to follow, unless a table is followed or nothing is.
    pub fn followed_label(&self) -> Option<&str> {
        match self.own(FOLLOW)?.value() {
            Value::Text(label) if self.trajectory().is_none() => {
                Some(label.trim()).filter(|label| !label.is_empty())
            }
            _ => None,
        }
    }

    pub fn trajectory(&self) -> Option<&Trajectory> {
        match self.content(FOLLOW_FILE)? {
            Content::Trajectory(trajectory) => Some(trajectory),
            _ => None,
        }
    }

    /// What could not be read of the preset.
    pub fn warnings(&self) -> &[String] {
        self.preset().map_or(&[], |preset| &preset.stored.warnings)
    }

    /// The value in force. Of `keyframes`, that is only the user's text.
    pub fn get(&self, param: &Param) -> Value {
        let setting = || match param == KEYFRAMES {
            true => self.own(param),
            false => self.setting(param),
        };
        let value = self
            .params
            .get(param)
            .or_else(|| Some(setting()?.value.clone()));
        value.unwrap_or_else(|| match param.kind {
            Kind::File(_) => Value::Path(PathBuf::new()),
            _ => Value::Text(Arc::default()),
        })
    }

    /// Whether the user has set it.
    pub fn is_set(&self, param: &Param) -> bool {
        self.own(param).is_some()
    }

    /// Whether the user's keyframes drive it.
    pub fn has_own_track(&self, param: &Param) -> bool {
        self.timing
            .user
            .tracks
            .iter()
            .any(|track| track.param == param)
    }

    /// Whether any keyframes drive it.
    pub fn has_track(&self, param: &Param) -> bool {
        (self.timing.groups().flat_map(|group| &group.tracks)).any(|track| track.param == param)
    }

    /// The preset's value, whether or not the user's takes its place.
    pub fn preset_value(&self, param: &Param) -> Option<&Value> {
        self.inherited(param).map(Setting::value)
    }

    /// Whether the user has set the same values in `other`.
    pub fn has_same_user_values(&self, other: &Self) -> bool {
        PARAMS.iter().all(|param| {
            self.own(param).map(Setting::value) == other.own(param).map(Setting::value)
        })
    }

    /// Makes a mix's default preset the user's choice, so that an effect changes it rather than replaces it.
    pub fn name_default_preset(&mut self) {
        if let Some(preset) = self
            .default_preset
            .clone()
            .filter(|_| self.is_default_effect())
        {
            self.insert(preset);
        }
    }

    /// Whether no effect is set and no preset is named, so that a host's default applies.
    pub fn is_default_effect(&self) -> bool {
        let is_effect =
            |setting: &Setting| setting.param.has(Flag::Effect) || setting.preset().is_some();
        !self.has_bound_effect && !self.user.iter().any(is_effect)
    }

    /// The files that the settings in force read.
    pub fn files(&self) -> Vec<PathBuf> {
        let paths = self.in_force().filter_map(|setting| match &setting.value {
            Value::Path(path) if !path.as_os_str().is_empty() => Some(path.clone()),
            _ => None,
        });
        paths.collect()
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The values in force, before any keyframes.
    pub fn params(&self) -> &Params {
        &self.params
    }

    pub fn has_cues(&self) -> bool {
        self.timing.cues.is_some()
    }

    pub(crate) fn timing(&self) -> &Timing {
        &self.timing
    }

    pub(crate) fn assets(&self) -> &Assets {
        &self.assets
    }

    pub(crate) fn speed(&self) -> Speed {
        match self.setting(SPEED) {
            Some(_) => Speed::Set(self.params.speed),
            None => Speed::Implied(self.params.speed),
        }
    }

    pub(super) fn own(&self, param: &Param) -> Option<&Setting> {
        find(&self.user, param)
    }

    pub(super) fn preset(&self) -> Option<&LoadedPreset> {
        let default = self
            .default_preset
            .as_ref()
            .filter(|_| self.is_default_effect());
        default.or(self.own(PRESET))?.preset()
    }

    pub(super) fn inherited(&self, param: &Param) -> Option<&Setting> {
        // Or the preset's file would win over the formula that the user has typed.
        let is_hidden = param == FORMULA_FILE && self.is_set(FORMULA);
        find(&self.preset()?.settings, param).filter(|_| !is_hidden)
    }

    pub(super) fn setting(&self, param: &Param) -> Option<&Setting> {
        self.own(param).or_else(|| self.inherited(param))
    }

    /// The preset's keyframes count beside the user's.
    fn in_force(&self) -> impl Iterator<Item = &Setting> {
        let merged = [KEYFRAMES, KEYFRAMES_FILE]
            .into_iter()
            .filter(|param| self.is_set(param));
        let values = PARAMS.iter().filter_map(|param| self.setting(param));
        values.chain(merged.filter_map(|param| self.inherited(param)))
    }

    fn content(&self, param: &Param) -> Option<&Content> {
        self.setting(param)?.content.as_ref().ok()
    }

    pub(super) fn has_default_spin(&self) -> bool {
        let has_effect = |preset: &LoadedPreset| {
            preset.settings.iter().any(|Setting { param, .. }| {
                param.has(Flag::Effect)
                    && !(preset.stored.is_before_format_3 && param.has(Flag::EffectSinceFormat3))
            })
        };
        self.role == Role::Filter
            && !self.has_bound_effect
            && !self
                .user
                .iter()
                .any(|setting| setting.param.has(Flag::Effect))
            && !self.preset().is_some_and(has_effect)
    }

    fn resolve(&mut self) {
        let mut params = self.role.defaults();
        if !self.has_default_spin() {
            params.speed = 0.0;
        }
        for setting in self.in_force().filter(|setting| setting.error().is_none()) {
            params.set(setting.param, &setting.value);
        }
        self.params = params;
        self.timing = self.merge_timing();
        let [mask, map] = [MASK, MAP].map(|param| match self.content(param) {
            Some(Content::Still(still)) => Some(still.clone()),
            _ => None,
        });
        self.assets.mask = mask.map(|still| still.mask(params.mask_channel));
        self.assets.map = map.map(|still| still.map(params.map_type));
        self.update_program();
    }

    fn merge_timing(&self) -> Timing {
        let own = tracks_of(&self.user);
        let is_replaced = |track: &Arc<KeyframeTrack>| {
            own.iter().any(|other| other.param == track.param)
                || !track.param.has(Flag::TrackMultiplies) && self.is_set(track.param)
        };
        let mut inherited = Vec::new();
        if let Some(LoadedPreset { stored, settings }) = self.preset() {
            let groups = &stored.track_groups;
            inherited.resize_with(groups.len() + 1, TrackGroup::default);
            for track in tracks_of(settings) {
                let index = groups.iter().position(|group| group.contains(&track.param));
                let group = &mut inherited[index.unwrap_or(groups.len())];
                match is_replaced(&track) {
                    true => group.replaced.push(track),
                    false => group.tracks.push(track),
                }
            }
            inherited.retain(|group| !group.tracks.is_empty());
        }
        Timing {
            inherited,
            user: TrackGroup {
                tracks: own,
                replaced: Vec::new(),
            },
            cues: match self.content(CUES) {
                Some(Content::Cues(cues)) => Some(cues.clone()),
                _ => None,
            },
        }
    }

    /// Only a change of formula makes a new program, as a GPU compiles each.
    fn update_program(&mut self) {
        let own = [FORMULA_FILE, FORMULA]
            .into_iter()
            .find_map(|param| match self.content(param) {
                Some(Content::Formula(formula)) => Some(formula.clone()),
                _ => None,
            });
        let formulas = [self.params.warp.formula().cloned(), own];
        let identities = |formulas: &[Option<Arc<Formula>>; 2]| {
            formulas
                .each_ref()
                .map(|formula| formula.as_ref().map(Arc::as_ptr))
        };
        if identities(&formulas) != identities(&self.formulas) {
            let chain = Vec::from_iter(formulas.iter().flatten().map(Arc::as_ref));
            self.assets.program = (!chain.is_empty()).then(|| Program::new(chain).into());
            self.formulas = formulas;
        }
    }
}
