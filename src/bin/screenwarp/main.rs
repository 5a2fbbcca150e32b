//! The `screenwarp` command. Only `live` and `devices` start GStreamer.

mod batch;
mod cli;
mod commands;
mod console;
mod effect;
mod flags;
mod report;
mod signals;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use screenwarp_media::UsageError;

use cli::{Cli, Command};
use console::say;

fn main() -> ExitCode {
    // Without these, Mesa on a server and OpenCV's face detector print errors that mean nothing to us.
    for (name, default) in [
        ("XDG_RUNTIME_DIR", glib::user_runtime_dir()),
        ("OPENCV_LOG_LEVEL", "SILENT".into()),
    ] {
        if std::env::var_os(name).is_none() {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::set_var(name, default) };
        }
    }
    run().unwrap_or_else(|error| {
        say!("error: {error:#}");
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}

fn run() -> Result<ExitCode> {
    let command = Cli::parse().command;
    screenwarp_media::init()?;
    signals::watch()?;
    match command {
        Command::Render(arguments) => return commands::render::run(&arguments),
        Command::Transition(arguments) => return commands::transition::run(&arguments),
        Command::Preview(arguments) => return commands::preview::run(&arguments),
        Command::Live(arguments) => commands::live::run(&arguments),
        Command::Presets(arguments) => commands::presets::run(&arguments),
        Command::Warps(arguments) => commands::warps::run(&arguments),
        Command::Devices => commands::devices::run(),
        Command::Completions { shell } => commands::manual::completions(Cli::command(), shell),
        Command::Man { folder } => commands::manual::pages(Cli::command(), &folder),
    }?;
    Ok(ExitCode::SUCCESS)
}
