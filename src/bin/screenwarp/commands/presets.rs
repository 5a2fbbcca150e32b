//! `screenwarp presets`.

use std::io::Write;

use anyhow::{Result, ensure};
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::settings::PRESET;
use screenwarp_engine::params::{Flag, Group, Kind, Param, Role, SettingsError};
use screenwarp_media::usage;

use crate::console::say;
use crate::effect::{Effect, ForTransitions, preset_store};

/// List the presets, or show, save or delete one
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  screenwarp presets save whirl --mode twist --keyframes 0=0,1=9,2=0 --repeat"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save the effect flags as a preset, which the element can load too
    Save {
        #[arg(value_parser = |name: &str| PresetStore::check_name(name).map(|()| name.to_owned()))]
        name: String,
        /// A line to show in the list
        #[arg(long)]
        comment: Option<String>,
        /// Replace a preset of the same name
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        effect: Effect<ForTransitions>,
    },
    /// Print what a preset sets
    Show { name: String },
    /// Delete a preset that you have saved
    Delete { name: String },
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let store = preset_store();
    let damage = store.check()?;
    match &arguments.action {
        Some(Action::Save {
            name,
            comment,
            force,
            effect,
        }) => {
            save(&store, name, effect, *force)?;
            if comment.is_some() {
                store.set_meta(name, "comment", comment.as_deref())?;
            }
            say!("Saved \"{name}\" in {}", store.user_file()?.display());
        }
        Some(Action::Show { name }) => show(&store, name)?,
        Some(Action::Delete { name }) => {
            store.delete(name).map_err(with_exit_code)?;
            say!("Deleted \"{name}\" from {}", store.user_file()?.display());
        }
        None => {
            damage.iter().for_each(|error| say!("warning: {error}"));
            for name in store.names() {
                let comment = store.meta(&name, "comment");
                let comment = comment.as_deref().unwrap_or("Saved by you");
                writeln!(std::io::stdout(), "{name:<14} {comment}")?;
            }
        }
    }
    Ok(())
}

/// A wrong name is bad usage.
fn with_exit_code(error: SettingsError) -> anyhow::Error {
    match error {
        SettingsError::Invalid(message) => usage!("{message}"),
        _ => error.into(),
    }
}

/// A line for each property, as a launch line or a flag takes it.
fn show(store: &PresetStore, name: &str) -> Result<()> {
    let preset = store.load(name).map_err(with_exit_code)?;
    (preset.warnings.iter()).for_each(|warning| say!("warning: {warning}"));
    for (param, value) in &preset.values {
        let text = match param.kind {
            Kind::Text(_) | Kind::File(_) => format!("\"{}\"", param.kind.format(value)),
            kind => kind.format(value),
        };
        writeln!(std::io::stdout(), "{}={text}", param.name)?;
    }
    Ok(())
}

fn save(
    store: &PresetStore,
    name: &str,
    effect: &Effect<ForTransitions>,
    force: bool,
) -> Result<()> {
    let is_lost = |param: &Param| {
        param.has(Flag::NotInPresets) && param != PRESET && param.group != Group::Backend
    };
    if let Some(name) = effect.find(is_lost) {
        return Err(usage!(
            "a preset does not store --{name}; give it beside --preset instead"
        ));
    }
    let settings = effect.look(Role::Filter)?.settings;
    ensure!(
        force || !store.names().iter().any(|taken| taken == name),
        "there is a preset \"{name}\" already; --force replaces it"
    );
    Ok(store.save(name, &settings.to_preset())?)
}
