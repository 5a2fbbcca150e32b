//! `screenwarp tune`.

mod host;
mod render_command;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ArgMatches;
use screenwarp_engine::params::{Group, Param, Role};
use screenwarp_media::time::Nanos;
use screenwarp_media::{Container, interrupt, usage};
use screenwarp_panel::{Footage, Project};

use super::transition::Fit;
use crate::console::say;
use crate::effect::{Effect, ForClips, ForFiles, ForTransitions, Scope, preset_store};
use crate::flags::{self, Encoding, Preparation};
use crate::page::{self, BrowserFlags};
use host::FileHost;
use render_command::RenderCommand;

const EXAMPLES: &str = "\
Examples:
  screenwarp tune clip.mp4 --preset daydream
  screenwarp tune photo.jpg --duration 4 -o dream.mp4
  screenwarp tune today.mp4 ten-years-ago.mp4 --duration 1.5";

/// The flags that go on to `render` or `transition` as they are: those of both, and those of only one.
const SHARED_FLAGS: &[&str] = &["duration", "codec", "quality"];
const RENDER_FLAGS: &[&str] = &["trim", "size", "fps", "sequence"];
const TRANSITION_FLAGS: &[&str] = &["fit"];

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
    browser: BrowserFlags,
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
    let (own, foreign) = match role {
        Role::Filter => (RENDER_FLAGS, TRANSITION_FLAGS),
        Role::Mix => (TRANSITION_FLAGS, RENDER_FLAGS),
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

    let command = RenderCommand::new(
        inputs,
        arguments.output.as_deref(),
        page::given_flags(matches, &[own, SHARED_FLAGS].concat()),
    );
    let output = command.output(&look)?;
    let (words, all) = (
        command.words.clone(),
        Vec::from_iter(inputs.iter().map(|name| name.to_string_lossy())),
    );
    let (host, footage, timeline) =
        FileHost::open(command, look).with_context(|| all.join(" + "))?;
    let is_movie = Container::of(&output.0).is_some_and(Container::is_movie);
    if matches!(footage, Footage::Still(_)) && is_movie && arguments.duration.is_none() {
        return Err(usage!("a still needs --duration to become a clip"));
    }
    let project = Project {
        footage,
        arguments: words,
        params: Effect::<ForFiles>::params()
            .filter(|param| applies(param))
            .collect(),
        presets: preset_store(),
        timeline: Some(timeline),
        output: Some(output),
        may_replace: arguments.force,
    };
    let _server = arguments.browser.serve(Arc::new(host), project, false)?;
    say!("The page works until you press Ctrl-C.");
    while !interrupt::happened() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
