//! `screenwarp preview`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use screenwarp_engine::animation::Animator;
use screenwarp_engine::params::Role;
use screenwarp_media::time::{Nanos, frame_count, frame_time};
use screenwarp_media::{
    Clip, ContactSheet, Container, FrameRenderer, Input, Log, Look, Target, destination, usage,
};

use crate::effect::{Effect, ForClips};
use crate::flags::{self, Encoding, Preparation, Results};
use crate::report::{Outcome, Report};

/// About a second of decoding. In longer clips, each picture is the key frame before its time.
const MAX_DECODED_PIXELS: i64 = 300_000_000;

/// Write a contact sheet of the effect over time, to tune settings without a render
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  screenwarp preview clip.mp4 -o sheet.png --mode twist --speed 2 --to 3"
)]
pub struct Arguments {
    /// A video or picture, or - for standard input
    input: PathBuf,
    /// A PNG or JPEG [default: NAME-preview.png beside the input]
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Pictures on the sheet
    #[arg(long, default_value_t = ContactSheet::DEFAULT_COUNT, value_parser = clap::value_parser!(u32).range(1..=100))]
    frames: u32,
    /// The time of the first picture [default: 0; with --cues and no --to, the cues are shown]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    from: Option<Nanos>,
    /// The time of the last picture [default: the last frame's]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    to: Option<Nanos>,
    /// How long a still lasts
    #[arg(long, value_name = "SECONDS", default_value = "4", value_parser = flags::duration)]
    duration: Nanos,
    #[command(flatten)]
    preparation: Preparation,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    effect: Effect<ForClips>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let name = &arguments.input;
    let input = Input::named(name, arguments.preparation.sequence)?;
    let path = arguments.output.clone().unwrap_or_else(|| {
        let stem = name.file_stem().filter(|_| name != Path::new("-"));
        let mut stem = stem.unwrap_or("stdin".as_ref()).to_owned();
        stem.push("-preview.png");
        name.with_file_name(stem)
    });
    let container = Container::of(&path).filter(|container| container.is_still());
    let container =
        container.ok_or_else(|| usage!("{} must end in .png or .jpg", path.display()))?;
    let (codec, quality, force) = (None, flags::QUALITY, arguments.results.force);
    let output =
        Encoding { codec, quality }.output(Target::File(path.clone()), container, force)?;
    if arguments.to.is_some_and(|to| arguments.from > Some(to)) {
        return Err(usage!("--from lies after --to"));
    }
    let look = arguments.effect.look(Role::Filter)?;
    let inputs = [input.files(), look.files()].concat();
    destination::refuse_inputs(&output.target.places(), &inputs)?;

    let report = Report::new(arguments.results.json);
    report.file(name, &path, |log| {
        output.check()?;
        sheet(&input.rereadable()?, arguments, &look, log)?.write(&path, &output)?;
        Ok(Outcome::Written)
    });
    Ok(report.finish(0))
}

fn sheet(input: &Input, arguments: &Arguments, look: &Look, log: &Log) -> Result<ContactSheet> {
    let options = arguments
        .preparation
        .options(look, Some(arguments.duration));
    let mut clip = Clip::open(input, &options, log)?;
    let (rate, format) = (clip.info.rate, clip.info.first.format());
    let whole = clip.info.length.get().context("its length is unknown")?;
    let last = (whole - frame_time(1, rate)).max(0);
    let from = arguments.from.unwrap_or(0);
    let to = arguments.to.unwrap_or(last).min(last);
    ensure!(from <= to, "--from lies after its end");

    let count = arguments.frames;
    let mut sheet = ContactSheet::new(format, count, log)?;
    let mut renderer = FrameRenderer::new(look, &clip.info, log)?;
    renderer.warn_of_late_times(whole);
    let mut times = times_in(&Animator::cue_spans(&look.settings, whole), last, count);
    if times.is_empty() || arguments.from.or(arguments.to).is_some() {
        let share = |index| f64::from(index) / f64::from((count - 1).max(1));
        times = Vec::from_iter(
            (0..count).map(|index| from + ((to - from) as f64 * share(index)) as Nanos),
        );
    }
    let mut shown = clip.info.first.clone().at(0..0);
    let skips = frame_count(to, rate).saturating_mul((format.size[0] * format.size[1]).into())
        > MAX_DECODED_PIXELS;
    for (time, done) in times.into_iter().zip(1..) {
        if skips && clip.skip_to(time) {
            shown = clip.next_frame()?.unwrap_or(shown);
        } else {
            while shown.end() <= time
                && let Some(frame) = clip.next_frame()?
            {
                shown = frame;
            }
        }
        sheet.add(renderer.warp(shown.clone().at(time..time + 1))?, "", time)?;
        (log.progress)(done, Some(count.into()))?;
    }
    Ok(sheet)
}

/// `count` times that are shared out evenly between the cues up to `last`, or none if there are none.
fn times_in(cues: &[Range<Nanos>], last: Nanos, count: u32) -> Vec<Nanos> {
    let ends = cues.iter().skip(1).map(|next| next.start).chain([last]);
    let cues = cues
        .iter()
        .zip(ends)
        .map(|(cue, end)| cue.start.max(0)..cue.end.min(end).min(last));
    let cues = Vec::from_iter(cues.filter(|cue| cue.start <= cue.end));
    let time = |index: u32| {
        let place = (f64::from(index) + 0.5) / f64::from(count) * cues.len() as f64;
        let cue = cues.get(place as usize)?;
        // With a picture or less for each, that is its middle.
        let share = if cues.len() < count as usize {
            place.fract()
        } else {
            0.5
        };
        Some(cue.start + ((cue.end - cue.start) as f64 * share) as Nanos)
    };
    (0..count).filter_map(time).collect()
}
