//! `screenwarp presets`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::console::say;
use crate::effect::{self, Effect};
use crate::usage::usage;

/// The group that GStreamer keeps for itself.
const HEADER: &str = "_presets_";
const OWNER: &str = "GstScreenWarp";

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
        #[arg(value_parser = preset_name)]
        name: String,
        /// A line to show in the list
        #[arg(long)]
        comment: Option<String>,
        /// Replace a preset of the same name
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        effect: Effect,
    },
    /// Print what a preset sets
    Show { name: String },
    /// Delete a preset that you have saved
    Delete { name: String },
}

/// Names are groups of a key file, in which GStreamer keeps those with an underscore for itself.
fn preset_name(text: &str) -> Result<String, &'static str> {
    let is_bad = text.is_empty()
        || text.starts_with('_')
        || text.contains(|c: char| c.is_control() || "[]".contains(c));
    match is_bad {
        true => Err("a name cannot be empty, start with _, or hold brackets or control characters"),
        false => Ok(text.into()),
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let saved = read(&file()).with_context(|| format!("repair or remove {}", file().display()))?;
    match &arguments.action {
        Some(Action::Save {
            name,
            comment,
            force,
            effect,
        }) => save(&saved, name, comment.as_deref(), *force, effect),
        Some(Action::Show { name }) => show(name),
        Some(Action::Delete { name }) => delete(&saved, name),
        None => list(),
    }
}

fn file() -> PathBuf {
    glib::user_data_dir().join(format!("gstreamer-1.0/presets/{OWNER}.prs"))
}

/// GStreamer would take a file that it cannot read for an empty one, and save over it.
fn read(file: &Path) -> Result<glib::KeyFile> {
    let keys = glib::KeyFile::new();
    if file.metadata().is_ok_and(|file| file.len() > 0) {
        keys.load_from_file(file, glib::KeyFileFlags::KEEP_COMMENTS)?;
        let owner = keys.value(HEADER, "element-name")?;
        ensure!(
            owner == OWNER,
            "its element-name is \"{owner}\", not \"{OWNER}\""
        );
    }
    Ok(keys)
}

fn write(keys: &glib::KeyFile) -> Result<()> {
    let (major, minor, micro, _) = gst::version();
    keys.set_string(HEADER, "element-name", OWNER);
    keys.set_string(HEADER, "version", &format!("{major}.{minor}.{micro}"));
    let write = || -> Result<()> {
        std::fs::create_dir_all(file().with_file_name(""))?;
        Ok(keys.save_to_file(file())?)
    };
    write().with_context(|| format!("cannot write {}", file().display()))
}

fn exists(name: &str) -> bool {
    effect::presets()
        .preset_names()
        .iter()
        .any(|taken| taken == name)
}

fn list() -> Result<()> {
    let presets = effect::presets();
    for name in effect::preset_names() {
        let comment = presets.meta(&name, "comment");
        writeln!(
            std::io::stdout(),
            "{:<14} {}",
            name.as_str(),
            comment.as_deref().unwrap_or("Saved by you")
        )?;
    }
    Ok(())
}

/// A line for each property, as a launch line or a flag takes it.
fn show(name: &str) -> Result<()> {
    for (property, value) in Effect::of_preset(name).look()? {
        let text = match (
            value.get::<Option<String>>(),
            value.get::<f64>(),
            value.get::<u32>(),
        ) {
            (Ok(text), ..) => format!("\"{}\"", text.unwrap_or_default()),
            (_, Ok(number), _) => number.to_string(),
            (.., Ok(color)) if property == "color" => format!("{color:#010x}"),
            _ => value.serialize()?.into(),
        };
        writeln!(std::io::stdout(), "{property}={text}")?;
    }
    Ok(())
}

/// Only what was set is stored, so that a preset leaves all else to its user.
fn save(
    saved: &glib::KeyFile,
    name: &str,
    comment: Option<&str>,
    force: bool,
    effect: &Effect,
) -> Result<()> {
    if let Some(name) = ["strength", "cues", "cue-length", "cue-ramp"]
        .into_iter()
        .find(|name| effect.sets(name))
    {
        return Err(usage!(
            "a preset does not store --{name}; give it beside --preset instead"
        ));
    }
    effect.check()?;
    ensure!(
        force || !exists(name),
        "there is a preset \"{name}\" already; --force replaces it"
    );
    let look = effect.look()?;
    let comment = comment
        .map(Into::into)
        .or_else(|| saved.string(name, "_meta/comment").ok());
    let _ = saved.remove_group(name);
    // A group that has once had a key stays, even if the preset sets nothing.
    saved.set_string(
        name,
        "_meta/comment",
        comment.as_deref().unwrap_or_default(),
    );
    if comment.is_none() {
        saved.remove_key(name, "_meta/comment")?;
    }
    for (property, value) in look {
        let value = match value.get::<Option<PathBuf>>() {
            // So that the preset works from any folder.
            Ok(Some(path)) if effect::FILES.contains(&property.as_str()) => {
                std::path::absolute(path)?.to_value()
            }
            _ => value,
        };
        saved.set_string(name, &property, &value.serialize()?);
    }
    write(saved)?;
    say!("Saved \"{name}\" in {}", file().display());
    Ok(())
}

fn delete(saved: &glib::KeyFile, name: &str) -> Result<()> {
    // An unknown name gets the usual error.
    Effect::of_preset(name).element()?;
    ensure!(
        name != HEADER && saved.has_group(name),
        "\"{name}\" is built in, and cannot be deleted"
    );
    saved.remove_group(name)?;
    write(saved)?;
    say!("Deleted \"{name}\" from {}", file().display());
    Ok(())
}
