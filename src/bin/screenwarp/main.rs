//! The `screenwarp` command. Only `live` and `devices` start GStreamer.

mod batch;
mod cli;
mod commands;
mod console;
mod effect;
mod flags;
mod page;
mod report;
mod signals;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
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
    let matches = Cli::described().get_matches();
    let command = Cli::from_arg_matches(&matches)?.command;
    let (_, matches) = matches.subcommand().expect("a subcommand is required");
    screenwarp_media::init()?;
    signals::watch()?;
    match command {
        Command::Render(arguments) => return commands::render::run(&arguments),
        Command::Transition(arguments) => return commands::transition::run(&arguments),
        Command::Preview(arguments) => return commands::preview::run(&arguments),
        Command::Tune(arguments) => commands::tune::run(&arguments, matches),
        Command::Live(arguments) => commands::live::run(&arguments, matches),
        #[cfg(unix)]
        Command::Control(arguments) => commands::control::run(&arguments),
        Command::Presets(arguments) => commands::presets::run(&arguments),
        Command::Warps(arguments) => commands::warps::run(&arguments),
        Command::Devices => commands::devices::run(),
        Command::Completions { shell } => commands::manual::completions(Cli::command(), shell),
        Command::Editors { folder } => commands::manual::editors(&folder),
        Command::Man { folder } => commands::manual::pages(Cli::command(), &folder),
    }?;
    Ok(ExitCode::SUCCESS)
}
