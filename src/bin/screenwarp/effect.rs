//! A flag for each of the engine's parameters, and the settings that they make.

use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::Path;

use anyhow::Result;
use clap::builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command};
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::value::Syntax;
use screenwarp_engine::params::{Flag, Group, Kind, PARAMS, Param, Role, Setting, Settings, Value};
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_media::{Look, usage};

/// Which parameters a subcommand has flags for.
pub trait Scope {
    /// It gives the defaults.
    const ROLE: Role;

    fn has(param: &Param) -> bool;

    /// Whether a flag is there only so that the subcommand can say why it refuses it.
    fn hides(_: &Param) -> bool {
        false
    }
}

pub struct ForClips;
pub struct ForTransitions;
pub struct ForCameras;
/// A clip or a transition.
pub struct ForFiles;

impl Scope for ForClips {
    const ROLE: Role = Role::Filter;

    fn has(param: &Param) -> bool {
        ForCameras::has(param) && !param.has(Flag::NeedsDetector)
    }
}

impl Scope for ForTransitions {
    const ROLE: Role = Role::Mix;

    fn has(param: &Param) -> bool {
        !param.has(Flag::ForPrograms) && param.group != Group::Follow
    }

    fn hides(param: &Param) -> bool {
        param.group == Group::Cues
    }
}

impl Scope for ForCameras {
    const ROLE: Role = Role::Filter;

    fn has(param: &Param) -> bool {
        !param.has(Flag::MixOnly)
    }
}

impl Scope for ForFiles {
    const ROLE: Role = Role::Filter;

    fn has(param: &Param) -> bool {
        ForClips::has(param) || ForTransitions::has(param)
    }
}

/// The flags that were given.
pub struct Effect<S: Scope>(Vec<(&'static Param, Value)>, PhantomData<fn(S)>);

/// The same places as the elements search.
pub fn preset_store() -> PresetStore {
    let mut store = PresetStore::standard();
    store.add_data_folder(Path::new(env!("GSTREAMER_DATA_DIR")));
    store
}

impl<S: Scope> Effect<S> {
    pub fn params() -> impl Iterator<Item = &'static Param> {
        PARAMS.iter().filter(|param| S::has(param))
    }

    /// The name of the first flag that was given and is of this kind.
    pub fn find(&self, is_wanted: impl Fn(&Param) -> bool) -> Option<&'static str> {
        let mut given = self.0.iter().map(|(param, _)| *param);
        Some(given.find(|param| is_wanted(param))?.name)
    }

    /// A bad setting stops the command here, before any work.
    pub fn look(&self, role: Role) -> Result<Look> {
        let store = preset_store();
        let mut settings = Settings::new(role, store.clone());
        for (param, value) in &self.0 {
            settings.insert(Setting::new(param, value.clone(), &store));
        }
        settings.read_files();
        let look = Look::new(settings)?;
        Renderer::new(&BackendOptions::of(&look.settings)).map_err(|error| usage!("{error}"))?;
        Ok(look)
    }
}

impl<S: Scope> clap::Args for Effect<S> {
    fn augment_args(command: Command) -> Command {
        let defaults = S::ROLE.defaults();
        let (common, others): (Vec<_>, Vec<_>) =
            Self::params().partition(|param| param.has(Flag::Common));
        let params = common.into_iter().chain(others);
        command.args(params.map(|param| flag(param, defaults.get(param)).hide(S::hides(param))))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Scope> clap::FromArgMatches for Effect<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |param: &'static Param| Some((param, matches.get_one(param.name).cloned()?));
        Ok(Self(
            Self::params().filter_map(given).collect(),
            PhantomData,
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn flag(param: &'static Param, default: Option<Value>) -> Arg {
    let kind = param.kind;
    let help = match default.filter(|_| kind != Kind::Switch) {
        Some(value) => format!("{} [default: {}]", param.help, kind.format(&value)),
        None => param.help.into(),
    };
    let parse = move |text: OsString| match kind {
        Kind::File(_) => Ok(Value::Path(text.into())),
        _ => kind.parse(&text.to_string_lossy()),
    };
    let flag = Arg::new(param.name)
        .long(param.name)
        .help(help)
        .help_heading(if param.has(Flag::Common) {
            "Common effects"
        } else {
            param.group.title()
        })
        .value_parser(OsStringValueParser::new().try_map(parse));
    match kind {
        Kind::Number { .. } => flag.value_name("NUMBER").allow_hyphen_values(true),
        Kind::Integer { .. } => flag.value_name("N"),
        Kind::Color => flag.value_name("ARGB"),
        Kind::Switch => (flag.value_name("BOOL").num_args(0..=1))
            .require_equals(true)
            .default_missing_value("true"),
        Kind::Choice(choices) => {
            let names =
                (choices.iter()).map(|choice| PossibleValue::new(choice.name).help(choice.help));
            let parser = PossibleValuesParser::new(names).try_map(move |name| kind.parse(&name));
            flag.value_name("CHOICE")
                .ignore_case(true)
                .value_parser(parser)
        }
        Kind::Text(Syntax::PresetName) => flag.value_name("NAME"),
        // A formula can start with a minus.
        Kind::Text(syntax) => flag
            .value_name("TEXT")
            .allow_hyphen_values(syntax == Syntax::Formula),
        Kind::File(_) => flag.value_name("FILE"),
    }
}
