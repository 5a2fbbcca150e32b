//! `screenwarp render`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Result, bail};

use crate::batch::{Batch, Job};
use crate::cli::{self, Encoding, Results};
use crate::effect::Effect;
use crate::input::frames::Frames;
use crate::input::picture::Picture;
use crate::input::{Clip, Depth, Video};
use crate::interrupt;
use crate::output::Film;
use crate::output::codec::Codec;
use crate::output::container::Container;
use crate::output::destination::Destination;
use crate::output::track::Track;
use crate::report::{Log, Outcome, Report};

const EXAMPLES: &str = "\
Examples:
  screenwarp render clip.mp4 --preset dream
  screenwarp render photo.jpg -o swirl.gif --duration 2 --keyframes 0=0,1=6,2=0
  screenwarp render videos/ extra.mov -o warped/ --keyframes end-1=0,end=12 --jobs 2";

/// Warp files and folders; only the picture changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Videos, pictures, and folders to search
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// A file, whose ending picks the container, or a folder [default: NAME-warped beside each input]
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Turn stills into clips of this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = cli::duration)]
    duration: Option<gst::ClockTime>,
    /// Files to work on at once
    #[arg(short, long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Leave outputs that exist alone, to resume a batch
    #[arg(long, conflicts_with = "force")]
    skip_existing: bool,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    arguments.effect.check()?;
    let batch = Batch::plan(
        &arguments.inputs,
        arguments.output.as_deref(),
        arguments.duration.is_some(),
    )?;
    if let [job] = &batch.jobs[..]
        && arguments.output.as_ref() == Some(&job.output)
    {
        arguments
            .encoding
            .check(Container::of_output(&job.output)?)?;
    }
    let report = Report::new(arguments.results.json);
    let jobs = Mutex::new(batch.jobs.iter().take_while(|_| !interrupt::happened()));
    let next = || jobs.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..arguments.jobs {
            scope.spawn(|| {
                while let Some(job) = next() {
                    report.file(&job.input, &job.output, |log| render(job, arguments, log));
                }
            });
        }
    });
    Ok(report.finish(batch.ignored))
}

fn render(job: &Job, arguments: &Arguments, log: &Log) -> Result<Outcome> {
    if let Some(cause) = &job.unreadable {
        bail!("{cause}");
    }
    if arguments.skip_existing && job.output.exists() {
        return Ok(Outcome::Skipped);
    }
    Destination::check(&job.output, arguments.results.force)?;
    let container = Container::of_output(&job.output)?;
    let clip = Clip::open(&job.input, Depth::Whole, arguments.duration, log)?;
    match (&clip.video, arguments.duration) {
        (Video::Picture(Picture::Still(_)), None) if container.muxer().is_some() => {
            bail!("a still needs --duration to become a clip")
        }
        (Video::Picture(Picture::Still(_)), _) | (_, None) => {}
        _ => log.warn("--duration applies to stills only"),
    }
    log.progress.set_length(clip.frame_count);

    let mut film = Film::of(&clip, Frames::open(&clip, None, log)?);
    // Other streams have packets for hidden frames, or for single fields.
    let has_a_packet_per_frame = !gst_video::VideoInfo::from_caps(&film.first.caps)?
        .is_interlaced()
        && matches!(&clip.video, Video::Stream { stream, .. } if !matches!(Codec::of(&stream.caps), Some(Codec::Vp8 | Codec::Vp9 | Codec::Av1)));
    for index in 0..clip.streams.len() {
        film.tracks
            .extend(Track::keep(&clip, index, container, log)?);
    }
    let destination = Destination::create(&job.output, arguments.results.force)?;
    film.write(
        arguments.effect.element()?,
        container,
        arguments.encoding,
        destination,
        log,
    )?;
    let (written, expected) = (log.progress.position(), clip.frame_count);
    if written < expected && has_a_packet_per_frame {
        log.warn(format!(
            "only {written} of its {expected} frames could be decoded"
        ));
    }
    Ok(Outcome::Written)
}
