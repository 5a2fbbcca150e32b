//! The `screenwarp` command: the element, and what it takes to use it on files and cameras.

mod batch;
mod cli;
mod commands;
mod effect;
mod input;
mod interrupt;
mod matroska;
mod mp4;
mod output;
mod packet;
mod pipeline;
mod report;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gst::prelude::*;

use cli::{Cli, Command, UsageError};

fn main() -> ExitCode {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without it, as on servers, Mesa prints an error that means nothing to us.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", glib::user_runtime_dir()) };
    }
    run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}

fn run() -> Result<ExitCode> {
    gst::init()?;
    // An installed plugin is in this process already if the registry was scanned here.
    if glib::Type::from_name("GstScreenWarp").is_none() {
        gstscreenwarp::plugin_register_static()?;
    }
    // `jpegdec` turns 4:2:2 into 4:2:0, and `dfbvideosink` crashes where there is no frame buffer.
    for (name, rank) in [
        ("avdec_mjpeg", gst::Rank::PRIMARY + 1),
        ("dfbvideosink", gst::Rank::NONE),
    ] {
        gst::ElementFactory::find(name).inspect(|factory| factory.set_rank(rank));
    }
    let command = Cli::parse().command;
    interrupt::watch()?;
    match command {
        Command::Render(arguments) => return commands::render::run(&arguments),
        Command::Transition(arguments) => return commands::transition::run(&arguments),
        Command::Preview(arguments) => return commands::preview::run(&arguments),
        Command::Live(arguments) => commands::live::run(&arguments),
        Command::Presets(arguments) => commands::presets::run(&arguments),
        Command::Devices => commands::devices::run(),
        Command::Completions { shell } => commands::manual::completions(shell),
        Command::Man { folder } => commands::manual::pages(&folder),
    }?;
    Ok(ExitCode::SUCCESS)
}
