//! The `screenwarp` command: the element, and what it takes to use it on files and cameras.

mod advice;
mod batch;
mod cli;
mod commands;
mod console;
mod effect;
mod flags;
mod input;
mod interrupt;
mod media;
mod output;
mod pipeline;
mod report;
mod sequence;
mod stage;
mod time;
mod usage;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};
use gst::prelude::*;

use cli::{Cli, Command};
use console::say;
use usage::UsageError;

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
    gst::init()?;
    // An installed plugin is in this process already if the registry was scanned here.
    if glib::Type::from_name("GstScreenWarp").is_none() {
        gstscreenwarp::plugin_register_static()?;
    }
    ensure!(
        gst::ElementFactory::find("screenwarpmix").is_some(),
        "GStreamer has loaded a screenwarp plugin that is older than this command; update or \
         remove the file that `gst-inspect-1.0 screenwarp` names"
    );
    // It crashes where there is no frame buffer.
    gst::ElementFactory::find("dfbvideosink").inspect(|factory| factory.set_rank(gst::Rank::NONE));
    media::init()?;
    let command = Cli::parse().command;
    interrupt::watch()?;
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
