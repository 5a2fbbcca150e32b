//! `screenwarp tune`.

mod host;
mod job;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ArgMatches;
use screenwarp_engine::params::{Group, Param, Role};
use screenwarp_media::time::Nanos;
use screenwarp_media::{interrupt, usage};
use screenwarp_panel::Project;

use super::transition::Fit;
use crate::console::say;
use crate::effect::{Effect, ForClips, ForFiles, ForTransitions, Scope, preset_store};
use crate::flags::{self, Encoding, Preparation};
use crate::page::{self, Opening};
use host::FileHost;
use job::Job;

const EXAMPLES: &str = "\
Examples:
  screenwarp tune clip.mp4 --preset daydream
  screenwarp tune photo.jpg --duration 4 -o dream.mp4
  screenwarp tune today.mp4 ten-years-ago.mp4 --duration 1.5";

/// The flags that go on to `render` or `transition` as they are.
const PASSED_ON: [&str; 8] = [
    "duration", "fit", "trim", "size", "fps", "sequence", "codec", "quality",
];

/// Find a look by eye, on a page in your browser
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A video or a picture, or two videos for a transition
    #[arg(required = true, num_args = 1..=2)]
    inputs: Vec<PathBuf>,
    /// The file that the page renders [default: NAME-warped beside the input]
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// How long a still lasts, or how long two videos overlap
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    duration: Option<Nanos>,
    /// How a second video of another shape is fitted to the first [default: borders]
    #[arg(long, ignore_case = true)]
    fit: Option<Fit>,
    /// Replace the output without asking on the page
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    opening: Opening,
    #[command(flatten)]
    preparation: Preparation,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect<ForFiles>,
}

pub fn run(arguments: &Arguments, matches: &ArgMatches) -> Result<()> {
    let inputs = &arguments.inputs;
    if inputs
        .iter()
        .chain(&arguments.output)
        .any(|name| name == Path::new("-"))
    {
        return Err(usage!("tune reads and writes files, and takes no pipe"));
    }
    if let Some(folder) = inputs.iter().find(|input| input.is_dir()) {
        return Err(usage!(
            "{} is a folder; tune one of its videos",
            folder.display()
        ));
    }
    let (role, subject) = match inputs.len() {
        1 => (Role::Filter, "one clip"),
        _ => (Role::Mix, "a transition"),
    };
    let applies = |param: &Param| match role {
        Role::Filter => ForClips::has(param),
        Role::Mix => ForTransitions::has(param) && param.group != Group::Cues,
    };
    let foreign = match role {
        Role::Filter => &PASSED_ON[1..2],
        Role::Mix => &PASSED_ON[2..6],
    };
    let foreign = foreign
        .iter()
        .copied()
        .find(|name| !page::given_flags(matches, &[name]).is_empty());
    if let Some(name) = foreign.or(arguments.effect.find(|param| !applies(param))) {
        return Err(usage!("--{name} has no use for {subject}"));
    }
    let mut look = arguments.effect.look(role)?;
    look.settings.name_default_preset();

    let job = Job::new(
        inputs,
        arguments.output.as_deref(),
        page::given_flags(matches, &PASSED_ON),
    );
    let output = job.output(&look)?;
    let (words, all) = (
        job.words.clone(),
        Vec::from_iter(inputs.iter().map(|name| name.to_string_lossy())),
    );
    let (host, source, timeline) = FileHost::open(job, look).with_context(|| all.join(" + "))?;
    let project = Project {
        source,
        arguments: words,
        params: Effect::<ForFiles>::params()
            .filter(|param| applies(param))
            .collect(),
        presets: preset_store(),
        timeline: Some(timeline),
        output: Some(output),
        may_replace: arguments.force,
    };
    let _server = arguments.opening.serve(Arc::new(host), project, false)?;
    say!("The page works until you press Ctrl-C.");
    while !interrupt::happened() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
