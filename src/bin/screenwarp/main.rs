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
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without it, as on servers, Mesa prints an error that means nothing to us.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", glib::user_runtime_dir()) };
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
