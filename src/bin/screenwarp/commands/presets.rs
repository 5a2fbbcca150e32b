//! `screenwarp presets`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gst::prelude::*;

use crate::cli::usage;
use crate::effect::{self, Effect};

/// List the presets, or save one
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
    let file = file();
    check_readable(&file).with_context(|| format!("repair or remove {}", file.display()))?;
    match &arguments.action {
        Some(Action::Save {
            name,
            comment,
            force,
            effect,
        }) => save(name, comment.as_deref(), *force, effect),
        None => list(),
    }
}

fn file() -> PathBuf {
    glib::user_data_dir().join("gstreamer-1.0/presets/GstScreenWarp.prs")
}

/// GStreamer takes a file that it cannot read for an empty one, and would save over it.
fn check_readable(file: &Path) -> Result<()> {
    if file.metadata().is_ok_and(|file| file.len() > 0) {
        let keys = glib::KeyFile::new();
        keys.load_from_file(file, glib::KeyFileFlags::NONE)?;
        let owner = keys.value("_presets_", "element-name")?;
        anyhow::ensure!(
            owner == "GstScreenWarp",
            "its element-name is \"{owner}\", not \"GstScreenWarp\""
        );
    }
    Ok(())
}

fn list() -> Result<()> {
    let presets = effect::presets();
    let mut names = presets.preset_names();
    names.sort();
    for name in names {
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

fn save(name: &str, comment: Option<&str>, force: bool, effect: &Effect) -> Result<()> {
    if effect.sets("strength") {
        return Err(usage!(
            "a preset does not store --strength; give it beside --preset instead"
        ));
    }
    effect.check()?;
    let element = effect.element()?;
    if let Some(map) = element.property::<Option<PathBuf>>("displacement-map") {
        // So that the preset works from any folder.
        element.set_property("displacement-map", std::path::absolute(map)?);
    }
    let presets = element
        .dynamic_cast::<gst::Preset>()
        .ok()
        .context("no presets")?;
    anyhow::ensure!(
        force || !presets.preset_names().iter().any(|taken| taken == name),
        "there is a preset \"{name}\" already; --force replaces it"
    );
    let cannot = || format!("cannot save the preset in {}", file().display());
    presets.save_preset(name).with_context(cannot)?;
    if comment.is_some() {
        presets
            .set_meta(name, "comment", comment)
            .with_context(cannot)?;
    }
    eprintln!("Saved \"{name}\" in {}", file().display());
    Ok(())
}
