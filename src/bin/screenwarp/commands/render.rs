//! `screenwarp render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Result, bail};

use crate::advice;
use crate::batch::{Batch, Job};
use crate::effect::Effect;
use crate::flags::{self, Encoding, Piping, Preparation, Results};
use crate::input::{Clip, Input, Origin, Wishes};
use crate::interrupt;
use crate::media::{Container, Recipe};
use crate::output::{Film, Target};
use crate::report::{Log, Outcome, Report};
use crate::time::Nanos;

const EXAMPLES: &str = "\
Examples:
  screenwarp render clip.mp4 --preset daydream
  screenwarp render clip.mp4 --preset teleport --cues 12,47.5 --cue-length 2 --strength 0.7
  screenwarp render photo.jpg -o swirl.gif --duration 2 --keyframes 0=0,1=6,2=0
  screenwarp render videos/ extra.mov -o warped/ --keyframes end-1=0,end=12 --jobs 2
  screenwarp render clip.mp4 -o small.gif --trim 2..5 --size 480x --fps 15
  screenwarp render shot-%04d.png -o shot.mov --sequence --fps 24
  ffmpeg -i clip.mp4 -f yuv4mpegpipe - | screenwarp render - -o - | ffmpeg -i - out.mp4";

/// Warp files and folders; only the picture changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Videos, pictures, folders to search, or - for standard input
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// A file, whose ending picks the container, a folder, or - for standard output [default: NAME-warped beside each input]
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Turn stills into clips of this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    duration: Option<Nanos>,
    /// Files to work on at once
    #[arg(short, long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Leave outputs that exist alone, to resume a batch
    #[arg(long, conflicts_with = "force")]
    skip_existing: bool,
    #[command(flatten)]
    preparation: Preparation,
    #[command(flatten)]
    piping: Piping,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let effect = arguments.effect.check()?;
    let advice = advice::on_flags(&arguments.effect)?;
    let pipe = Path::new("-");
    let output = arguments
        .output
        .as_deref()
        .or((arguments.inputs == [pipe]).then_some(pipe));
    let piped = arguments
        .piping
        .recipe(output, arguments.encoding, arguments.results)?;
    let batch = Batch::plan(
        &arguments.inputs,
        output,
        arguments.duration.is_some(),
        arguments.preparation.sequence,
    )?;
    if let ([job], None) = (&batch.jobs[..], piped)
        && output == Some(&job.names[1])
    {
        arguments
            .encoding
            .checked_recipe(Container::of_output(&job.names[1])?)?;
    }
    batch.refuse_inputs(effect.files())?;

    let report = Report::new(arguments.results.json);
    let jobs = Mutex::new(batch.jobs.iter().take_while(|_| !interrupt::happened()));
    let next = || jobs.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..arguments.jobs {
            scope.spawn(|| {
                while let Some(job) = next() {
                    report.file(&job.names[0], &job.names[1], |log| {
                        advice.iter().for_each(|advice| log.warn(advice));
                        render(job, piped, arguments, log)
                    });
                }
            });
        }
    });
    Ok(report.finish(batch.ignored))
}

/// `piped` is how to write standard output.
fn render(job: &Job, piped: Option<Recipe>, arguments: &Arguments, log: &Log) -> Result<Outcome> {
    if let Some(cause) = &job.obstacle {
        bail!("{cause}");
    }
    if arguments.skip_existing && job.target.places().iter().any(|place| place.exists()) {
        return Ok(Outcome::Skipped);
    }
    let recipe = match piped {
        Some(recipe) => recipe,
        None => arguments
            .encoding
            .recipe(Container::of_output(&job.names[1])?),
    };
    let container = recipe.container;
    let input = match container {
        Container::Gif => job.input.clone().lasting()?,
        _ => job.input.clone(),
    };
    let wishes = Wishes {
        keeps_profile: container.is_still(),
        ..arguments.preparation.wishes(arguments.duration)
    };
    let open = || {
        let mut clip = Clip::open(&input, &wishes, log)?;
        let is_film = container.is_movie() && !matches!(job.target, Target::StandardOutput);
        match (&clip.origin, arguments.duration) {
            (Origin::Still(_), None) if is_film => {
                bail!("a still needs --duration to become a clip")
            }
            (Origin::Still(_), _) | (_, None) => {}
            _ => log.warn("--duration applies to stills only"),
        }
        if matches!(input, Input::Pipe) && clip.length.get().is_none() {
            arguments.effect.check_endless()?;
        }
        if container == Container::Y4m {
            clip.steady(log);
        }
        Ok(Film::of(clip, arguments.effect.element()?))
    };
    job.target
        .write(open, &recipe, arguments.results.force, log)?;
    Ok(Outcome::Written)
}
