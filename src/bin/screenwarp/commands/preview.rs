//! `screenwarp preview`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use gst::ClockTime;
use image::{ColorType, GenericImage, RgbImage};

use crate::cli::{self, Results, usage};
use crate::effect::Effect;
use crate::input::frames::Frames;
use crate::input::{Clip, Depth, Video};
use crate::output::container::Container;
use crate::output::destination::{self, Destination};
use crate::output::picture;
use crate::packet::{Nanos, Packet, frame_count, frame_time, nanos};
use crate::pipeline;
use crate::report::{Log, Outcome, Report};

const LONGEST_SIDE: u32 = 400;
const GAP: u32 = 4;
/// About a second of decoding. In longer clips, each picture is the key frame before its time.
const MAX_DECODED_PIXELS: u64 = 300_000_000;
const LABEL: &str = "timeoverlay time-mode=stream-time font-desc=\"Sans 11\" auto-resize=false \
                     shaded-background=true valignment=bottom xpad=8 ypad=4";

/// Write a contact sheet of the effect over time, to tune settings without a render
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  screenwarp preview clip.mp4 -o sheet.png --mode twist --speed 2 --to 3"
)]
pub struct Arguments {
    /// A video or picture
    input: PathBuf,
    /// A PNG or JPEG [default: NAME-preview.png beside the input]
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Pictures on the sheet
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..=100))]
    frames: u32,
    /// The time of the first picture
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = cli::seconds)]
    from: ClockTime,
    /// The time of the last picture [default: the last frame's]
    #[arg(long, value_name = "SECONDS", value_parser = cli::seconds)]
    to: Option<ClockTime>,
    /// How long a still lasts
    #[arg(long, value_name = "SECONDS", default_value = "4", value_parser = cli::duration)]
    duration: ClockTime,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let input = &arguments.input;
    let output = arguments.output.clone().unwrap_or_else(|| {
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push("-preview.png");
        input.with_file_name(name)
    });
    let container = Container::of(&output).filter(|container| container.is_still());
    let container =
        container.ok_or_else(|| usage!("{} must end in .png or .jpg", output.display()))?;
    destination::refuse_inputs([output.as_path()], &[input])?;
    if arguments.to.is_some_and(|to| arguments.from > to) {
        return Err(usage!("--from lies after --to"));
    }
    arguments.effect.check()?;

    let report = Report::new(arguments.results.json);
    report.file(input, &output, |log| {
        Destination::check(&output, arguments.results.force)?;
        let mut bytes = Vec::new();
        picture::write_still(
            &sheet(arguments, log)?.into(),
            None,
            container,
            80,
            &mut bytes,
        )?;
        let destination = Destination::create(&output, arguments.results.force)?;
        std::fs::File::create(destination.path())?.write_all(&bytes)?;
        destination.commit()?;
        Ok(Outcome::Written)
    });
    Ok(report.finish(0))
}

fn sheet(arguments: &Arguments, log: &Log) -> Result<RgbImage> {
    let clip = Clip::open(
        &arguments.input,
        Depth::Glance,
        Some(arguments.duration),
        log,
    )?;
    let last = (clip.duration - frame_time(1, clip.rate)).max(0);
    let (from, to) = (
        nanos(arguments.from),
        arguments.to.map_or(last, nanos).min(last),
    );
    ensure!(from <= to, "--from lies after its end");
    let count = arguments.frames;
    let times = (0..count)
        .map(move |index| from + (to - from) * Nanos::from(index) / Nanos::from(count - 1).max(1));

    let mut frames = Frames::open(&clip, None, log)?;
    let info = gst_video::VideoInfo::from_caps(&frames.first.caps)?;
    let to_decode = frame_count(to, clip.rate) * u64::from(info.width() * info.height());
    let mut skips = to_decode > MAX_DECODED_PIXELS
        && matches!(clip.video, Video::Stream { is_timed: true, .. });
    let mut shown = frames.first.clone();
    let chosen = times.map(move |time| {
        match if skips { frames.near(time)? } else { None } {
            Some(frame) => shown = frame,
            None => {
                skips = false;
                frames.at(time, &mut shown)?;
            }
        }
        Ok(Packet::new(
            &shown.caps,
            shown.buffer.clone(),
            time..time + 1,
        ))
    });

    let size = picture::display_size(&info);
    let [width, height] = size.map(|side| (side * LONGEST_SIDE / size[0].max(size[1])).max(16));
    let effects = (arguments.effect.element()?, Some(pipeline::element(LABEL)?));
    let pictures = picture::pictures(
        Box::new(chosen),
        clip.duration,
        effects,
        [width, height],
        ColorType::Rgb8,
        log,
    )?;

    let columns = count.min(if width >= height { 4 } else { 6 });
    let mut sheet = RgbImage::new(
        columns * (width + GAP) + GAP,
        count.div_ceil(columns) * (height + GAP) + GAP,
    );
    log.progress.set_length(count.into());
    for (index, frame) in (0..count).zip(pictures) {
        let (x, y) = (
            index % columns * (width + GAP),
            index / columns * (height + GAP),
        );
        sheet.copy_from(
            &picture::to_image(&frame?, ColorType::Rgb8)?.into_rgb8(),
            x + GAP,
            y + GAP,
        )?;
        log.progress.inc(1);
    }
    Ok(sheet)
}
