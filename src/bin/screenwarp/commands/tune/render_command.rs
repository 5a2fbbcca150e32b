//! The `render` or `transition` that the page stands for. It is parsed from the very words that the page offers to copy.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use screenwarp_media::{Input, Log, Look, Origin, Scrubber, Target};
use screenwarp_panel::Footage;

use crate::commands::{render, transition};

#[derive(Parser)]
#[command(no_binary_name = true)]
enum Parsed {
    Render(render::Arguments),
    Transition(transition::Arguments),
}

#[derive(Clone)]
pub struct RenderCommand {
    /// The subcommand and its arguments, without the look.
    pub words: Vec<OsString>,
    inputs: Vec<PathBuf>,
}

/// So that it cannot pass for a flag.
fn as_argument(path: &Path) -> OsString {
    match path.as_os_str().as_encoded_bytes().starts_with(b"-") {
        true => Path::new(".").join(path).into(),
        false => path.into(),
    }
}

impl RenderCommand {
    pub fn new(inputs: &[PathBuf], output: Option<&Path>, flags: Vec<OsString>) -> Self {
        let is_transition = inputs.len() > 1;
        let mut words = vec![
            if is_transition {
                "transition"
            } else {
                "render"
            }
            .into(),
        ];
        words.extend(inputs.iter().map(|input| as_argument(input)));
        let joined = is_transition.then(|| {
            let mut name = inputs[0].file_stem().unwrap_or_default().to_owned();
            name.push("-joined.mp4");
            inputs[0].with_file_name(name)
        });
        if let Some(output) = output.or(joined.as_deref()) {
            words.extend(["-o".into(), as_argument(output)]);
        }
        words.extend(flags);
        Self {
            words,
            inputs: inputs.into(),
        }
    }

    fn parse(&self, replaces: bool) -> Result<Parsed> {
        let force = replaces.then(|| "--force".into());
        Ok(Parsed::try_parse_from(
            self.words.iter().cloned().chain(force),
        )?)
    }

    /// Its name, and the files that it stands for.
    pub fn output(&self, look: &Look) -> Result<(PathBuf, Target)> {
        match self.parse(false)? {
            Parsed::Render(arguments) => {
                let job = render::plan(&arguments, look)?.jobs.remove(0);
                let [_, name] = job.names;
                Ok((name, job.target))
            }
            Parsed::Transition(arguments) => Ok((
                arguments.output.clone(),
                transition::plan(&arguments, look)?.target,
            )),
        }
    }

    pub fn scrubber(&self, look: &Look) -> Result<(Scrubber, Footage)> {
        let first = self.inputs[0].clone();
        match self.parse(false)? {
            Parsed::Render(arguments) => {
                let input = render::plan(&arguments, look)?.jobs.remove(0).input;
                let scrubber = Scrubber::of_clip(&input, &arguments.input_options(look), look)?;
                let footage = match (&input, &scrubber.info.origin) {
                    (Input::File(_), Origin::Still) => Footage::Still(first),
                    (Input::File(_), _) => Footage::Video(first),
                    _ => Footage::Sequence(first),
                };
                Ok((scrubber, footage))
            }
            Parsed::Transition(arguments) => {
                let list = transition::edit_list(&arguments, &Log::default())?;
                let footage = Footage::Transition([first, self.inputs[1].clone()], list.overlap(0));
                Ok((Scrubber::of_edit_list(list, look)?, footage))
            }
        }
    }

    pub fn write(&self, look: &Look, replaces: bool, log: &Log) -> Result<()> {
        match self.parse(replaces)? {
            Parsed::Render(arguments) => render::render(
                &render::plan(&arguments, look)?.jobs[0],
                &arguments,
                look,
                log,
            )
            .map(drop),
            Parsed::Transition(arguments) => {
                transition::join(&arguments, &transition::plan(&arguments, look)?, look, log)
            }
        }
    }
}
