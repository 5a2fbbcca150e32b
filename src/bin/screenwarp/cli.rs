//! The command line's top level.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{live, presets, preview, render, transition, tune, warps};

const EXAMPLES: &str = "\
Examples:
  screenwarp tune clip.mp4
  screenwarp render clip.mp4 -o out.mp4 --preset daydream
  screenwarp render videos/ -o warped/ --keyframes \"end-1=0,end=12\" --jobs 2
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --preset teleport --duration 1.5
  screenwarp preview clip.mp4 -o sheet.png --mode twist --speed 2
  screenwarp render clip.mp4 -o out.mp4 --warp ripple --amount 0.5
  screenwarp live --preset underwater

Exit status: 0 on success (with warnings too), 1 if any input failed, 2 on bad usage.";

/// The examples, which clap calls the text after the help, come before the long list of flags.
const HELP: &str = "{about-with-newline}\n{usage-heading} {usage}{after-help}\n\n{all-args}";

/// Warp video, like the dream or teleport effect in games
#[derive(Parser)]
#[command(name = "screenwarp", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    pub fn described() -> clap::Command {
        Self::command().mut_subcommands(|subcommand| subcommand.help_template(HELP))
    }
}

#[derive(Subcommand)]
pub enum Command {
    Render(render::Arguments),
    Transition(transition::Arguments),
    Tune(tune::Arguments),
    Preview(preview::Arguments),
    Live(live::Arguments),
    #[cfg(unix)]
    Control(crate::commands::control::Arguments),
    Presets(presets::Arguments),
    Warps(warps::Arguments),
    /// List cameras, GPUs and the CPU's instruction set, and say what `auto` takes
    Devices,
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
    /// Write the descriptions for Kdenlive and Shotcut into a folder of data, such as /usr/share
    #[command(hide = true)]
    Editors {
        folder: PathBuf,
    },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Man {
        folder: PathBuf,
    },
}
