//! `screenwarp preview`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use image::{ColorType, GenericImage, RgbImage};

use crate::advice;
use crate::effect::Effect;
use crate::flags::{self, Encoding, Preparation, Results};
use crate::input::{Clip, Input};
use crate::media::{Container, Converter, Event, Frame};
use crate::output::destination::{self, Destination};
use crate::output::stills;
use crate::pipeline;
use crate::report::{Log, Outcome, Report};
use crate::stage::Stage;
use crate::time::{Nanos, frame_count, frame_time};
use crate::usage::usage;

const LONGEST_SIDE: u32 = 400;
const GAP: u32 = 4;
/// About a second of decoding. In longer clips, each picture is the key frame before its time.
const MAX_DECODED_PIXELS: i64 = 300_000_000;
const LABEL: &str = "timeoverlay time-mode=stream-time font-desc=\"Sans 11\" auto-resize=false \
                     shaded-background=true valignment=bottom xpad=8 ypad=4";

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
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..=100))]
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
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let name = &arguments.input;
    let input = Input::named(name, arguments.preparation.sequence)?;
    let output = arguments.output.clone().unwrap_or_else(|| {
        let stem = if name == Path::new("-") {
            None
        } else {
            name.file_stem()
        };
        let mut stem = stem.unwrap_or("stdin".as_ref()).to_owned();
        stem.push("-preview.png");
        name.with_file_name(stem)
    });
    let container = Container::of(&output).filter(|container| container.is_still());
    let container =
        container.ok_or_else(|| usage!("{} must end in .png or .jpg", output.display()))?;
    if arguments.to.is_some_and(|to| arguments.from > Some(to)) {
        return Err(usage!("--from lies after --to"));
    }
    let effect = arguments.effect.check()?;
    destination::refuse_inputs([output.clone()], &[input.files(), effect.files()].concat())?;

    let (report, force) = (Report::new(arguments.results.json), arguments.results.force);
    report.file(name, &output, |log| {
        Destination::check(&output, force)?;
        let sheet = sheet(&input.lasting()?, arguments, log)?;
        let recipe = Encoding {
            codec: None,
            quality: 80,
        }
        .recipe(container);
        stills::write(&sheet.into(), None, &output, &recipe, force)?.commit()?;
        Ok(Outcome::Written)
    });
    Ok(report.finish(0))
}

fn sheet(input: &Input, arguments: &Arguments, log: &Log) -> Result<RgbImage> {
    let mut clip = Clip::open(
        input,
        &arguments.preparation.wishes(Some(arguments.duration)),
        log,
    )?;
    let (rate, length, shape) = (clip.reel.rate, clip.length.clone(), clip.reel.first.shape());
    let last = (length.get().context("its length is unknown")? - frame_time(1, rate)).max(0);
    let (from, to) = (
        arguments.from.unwrap_or(0),
        arguments.to.unwrap_or(last).min(last),
    );
    ensure!(from <= to, "--from lies after its end");
    if let Some(colour) = shape.unusual_colour() {
        log.warn(format!("a sheet cannot keep {colour}"));
    }

    let size = shape.display_size();
    let [width, height] = size.map(|side| (side * LONGEST_SIDE / size[0].max(size[1])).max(16));
    let cell = shape
        .with_square_pixels([width, height])
        .for_image(ColorType::Rgb8);
    let count = arguments.frames;
    let columns = count.min(if width >= height { 4 } else { 6 });
    let mut sheet = RgbImage::new(
        columns * (width + GAP) + GAP,
        count.div_ceil(columns) * (height + GAP) + GAP,
    );

    let element = arguments.effect.element()?;
    let mut warp = Stage::new(element.clone(), rate, length.clone(), log)?;
    let whole = length.get().unwrap_or(0);
    advice::on_flags(&arguments.effect)?
        .iter()
        .for_each(|advice| log.warn(advice));
    advice::on_cues(&element, whole, log);
    let shows_cues = arguments.from.or(arguments.to).is_none();
    let cued = shows_cues.then(|| times_in(&gstscreenwarp::cues(&element, whole), last, count));
    let mut label = Stage::new(pipeline::element(LABEL)?, rate, length, log)?;
    let (mut converter, mut shown) = (Converter::default(), clip.reel.first.clone().at(0..0));
    let skips = frame_count(to, rate).saturating_mul((shape.size[0] * shape.size[1]).into())
        > MAX_DECODED_PIXELS;
    log.progress.set_length(count.into());
    for index in 0..count {
        let share = f64::from(index) / f64::from((count - 1).max(1));
        let cued = cued.as_ref().and_then(|times| times.get(index as usize));
        let time = cued
            .copied()
            .unwrap_or(from + ((to - from) as f64 * share) as Nanos);
        if skips && clip.skip_to(time) {
            shown = next_frame(&mut clip)?.unwrap_or(shown);
        } else {
            while let Some(frame) = (shown.end() <= time)
                .then(|| next_frame(&mut clip))
                .transpose()?
                .flatten()
            {
                shown = frame;
            }
        }
        let small = converter.fit(warp.pass(shown.clone().at(time..time + 1))?, &cell)?;
        let picture = label
            .pass(small)?
            .into_image(ColorType::Rgb8, &mut converter)?;
        let (x, y) = (
            index % columns * (width + GAP),
            index / columns * (height + GAP),
        );
        sheet.copy_from(&picture.into_rgb8(), x + GAP, y + GAP)?;
        log.progress.inc(1);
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

fn next_frame(clip: &mut Clip) -> Result<Option<Frame>> {
    for event in clip {
        if let Event::Frame(frame) = event? {
            return Ok(Some(frame));
        }
    }
    Ok(None)
}
