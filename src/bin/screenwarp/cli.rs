//! The command line's top level, and the flags that several subcommands share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::commands::{live, presets, preview, render, transition};
use crate::output::codec::Codec;
use crate::output::container::Container;

const EXAMPLES: &str = "\
Examples:
  screenwarp render clip.mp4 -o out.mp4 --preset dream
  screenwarp render videos/ -o warped/ --keyframes \"end-1=0,end=12\" --jobs 2
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --duration 1.5
  screenwarp preview clip.mp4 -o sheet.png --mode twist --speed 2
  screenwarp live --preset underwater

Exit status: 0 on success (with warnings too), 1 if any input failed, 2 on bad usage.";

/// Swirl video, like the dream or teleport effect in games
#[derive(Parser)]
#[command(name = "screenwarp", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Render(render::Arguments),
    Transition(transition::Arguments),
    Preview(preview::Arguments),
    Live(live::Arguments),
    Presets(presets::Arguments),
    /// List cameras, GPUs and the CPU's instruction set, and say what `auto` takes
    Devices,
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Man {
        folder: PathBuf,
    },
}

#[derive(Args, Clone, Copy)]
pub struct Encoding {
    /// Video codec [default: the input's, if it keeps everything at a usable speed]
    #[arg(long, ignore_case = true)]
    pub codec: Option<Codec>,
    /// Constant quality, from 0 to 100; the default looks like the source
    #[arg(long, default_value_t = 80, value_parser = clap::value_parser!(u8).range(..=100))]
    pub quality: u8,
}

impl Encoding {
    /// For an output that the user has named, so that a misfit is bad usage.
    pub fn check(self, container: Container) -> anyhow::Result<()> {
        let codec = self.codec.filter(|_| container.muxer().is_some());
        let fit = codec.map_or(Ok(()), |codec| codec.check_fit(container));
        fit.map_err(|error| usage!("{error}"))
    }
}

#[derive(Args, Clone, Copy)]
pub struct Results {
    /// Replace outputs that exist (never an input)
    #[arg(long)]
    pub force: bool,
    /// Print one line of JSON for each file
    #[arg(long)]
    pub json: bool,
}

/// A mistake in the command line that shows only after parsing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

macro_rules! usage {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::cli::UsageError(format!($($message)*)))
    };
}
pub(crate) use usage;

/// A point in time, as seconds with an optional `s`.
pub fn seconds(text: &str) -> Result<gst::ClockTime, String> {
    let seconds = text.trim().trim_end_matches('s').parse().ok();
    let seconds = seconds.filter(|seconds| (0.0..1e8).contains(seconds));
    let time = seconds.map(gst::ClockTime::from_seconds_f64);
    time.ok_or_else(|| "expected a number of seconds, such as 1.5".into())
}

pub fn duration(text: &str) -> Result<gst::ClockTime, String> {
    let duration = Some(seconds(text)?).filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| "it must be more than 0".into())
}
