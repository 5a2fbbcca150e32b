//! `screenwarp render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Result, bail};
use screenwarp_engine::params::Role;
use screenwarp_media::time::Nanos;
use screenwarp_media::{
    Clip, Container, InputOptions, Log, Look, Origin, RenderJob, Target, interrupt, usage,
};

use crate::batch::{Batch, Job};
use crate::effect::{Effect, ForClips};
use crate::flags::{self, OutputFlags, Preparation};
use crate::report::{Outcome, Report};

const EXAMPLES: &str = "\
Examples:
  screenwarp render clip.mp4 --preset daydream
  screenwarp render clip.mp4 --preset teleport --cues 12,47.5 --cue-length 2 --strength 0.7
  screenwarp render clip.mp4 --preset teleport --mask matte.mp4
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
    /// A file, whose extension picks the container, a folder, or - for standard output [default: NAME-warped beside each input]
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
    writing: OutputFlags,
    #[command(flatten)]
    effect: Effect<ForClips>,
}

impl Arguments {
    pub fn input_options(&self, look: &Look) -> InputOptions {
        self.preparation.options(look, self.duration)
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let look = arguments.effect.look(Role::Filter)?;
    let batch = plan(arguments, &look)?;
    let report = Report::new(arguments.writing.results.json);
    let jobs = Mutex::new(batch.jobs.iter().take_while(|_| !interrupt::happened()));
    let next = || jobs.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..arguments.jobs {
            scope.spawn(|| {
                while let Some(job) = next() {
                    report.file(&job.names[0], &job.names[1], |log| {
                        render(job, arguments, &look, log)
                    });
                }
            });
        }
    });
    Ok(report.finish(batch.ignored))
}

pub fn plan(arguments: &Arguments, look: &Look) -> Result<Batch> {
    let pipe = Path::new("-");
    let output = arguments
        .output
        .as_deref()
        .or((arguments.inputs == [pipe]).then_some(pipe));
    arguments.writing.check(output)?;
    let batch = Batch::plan(
        &arguments.inputs,
        output,
        arguments.duration.is_some(),
        arguments.preparation.sequence,
    )?;
    if arguments.preparation.sequence && !batch.has_sequence() && !look.has_sequence() {
        return Err(usage!(
            "--sequence needs the name of a picture with a number in it, such as shot-%04d.png"
        ));
    }
    batch.refuse_inputs(look.files())?;
    Ok(batch)
}

pub fn render(job: &Job, arguments: &Arguments, look: &Look, log: &Log) -> Result<Outcome> {
    if let Some(cause) = &job.obstacle {
        bail!("{cause}");
    }
    if arguments.skip_existing && job.target.places().iter().any(|place| place.exists()) {
        return Ok(Outcome::Skipped);
    }
    let output = (arguments.writing).output(&job.names[1], job.target.clone())?;
    let container = output.encoding.container;
    // An animation is read twice, and a still is read whole.
    let is_picture = !container.is_movie() && matches!(job.target, Target::File(_));
    let input = match is_picture || arguments.duration.is_some() {
        true => job.input.clone().rereadable()?,
        false => job.input.clone(),
    };
    let options = InputOptions {
        keeps_profile: container.is_still(),
        ..arguments.input_options(look)
    };
    let open = || {
        let mut clip = Clip::open(&input, &options, log)?;
        let is_movie = container.is_movie() && !matches!(job.target, Target::StandardOutput);
        match (&clip.info.origin, arguments.duration) {
            (Origin::Still, None) if is_movie => {
                bail!("a still needs --duration to become a clip")
            }
            (Origin::Still, _) | (_, None) => {}
            _ => log.warn("--duration applies to stills only"),
        }
        if container == Container::Y4m {
            clip.make_rate_constant(log)?;
        }
        RenderJob::of(clip, look, log)
    };
    RenderJob::write(open, &output, log)?;
    Ok(Outcome::Written)
}
