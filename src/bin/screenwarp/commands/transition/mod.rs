//! `screenwarp transition`. The clips are cross-faded first and warped as one film, so the angle
//! cannot jump.

mod overlap;
mod picture;
mod sound;

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::cli::{self, Encoding, Results, usage};
use crate::effect::{self, Effect};
use crate::input::frames::Frames;
use crate::input::picture::Picture;
use crate::input::{Clip, Depth, Video};
use crate::output::Film;
use crate::output::container::Container;
use crate::output::destination::{self, Destination};
use crate::output::track::{self, Track};
use crate::packet::{SECOND, frame_count, frame_time, nanos};
use crate::report::{Log, Outcome, Report};
use picture::joined_frames;
use sound::joined_sound;

/// The look, unless a preset or a flag says otherwise.
const LOOK: [(&str, &str); 4] = [
    ("mode", "twist"),
    ("shape", "circle"),
    ("edge", "mirror"),
    ("antialias", "true"),
];
const PEAK_RADIANS: f64 = 14.0;

const MORE_HELP: &str = "\
--rotation, --zoom, --noise, --displacement and --fade are the values at the height of \
each swirl. --keyframes replaces that timing, with times in the joined film.

Example:
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --duration 1.5";

/// Join clips: each winds up, and the next unwinds out of it
#[derive(clap::Args)]
#[command(after_help = MORE_HELP, mut_args = with_own_default)]
pub struct Arguments {
    /// Two or more clips; the first gives the size and the frame rate
    #[arg(required = true, num_args = 2..)]
    inputs: Vec<PathBuf>,
    /// The joined film; its ending picks the container
    #[arg(short, long, allow_hyphen_values = true)]
    output: PathBuf,
    /// How long the clips overlap
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = cli::duration)]
    duration: gst::ClockTime,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect,
}

fn with_own_default(flag: clap::Arg) -> clap::Arg {
    let peak = PEAK_RADIANS.to_string();
    let mut defaults = LOOK.into_iter().chain([("rotation", peak.as_str())]);
    match defaults.find(|(name, _)| flag.get_id() == name) {
        Some((_, default)) => effect::with_default(flag, default),
        None => flag,
    }
}

/// A clip, and the frames of the joined film that it is seen in.
type Placed = (Arc<Clip>, Range<u64>);

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (inputs, output) = (&arguments.inputs, &arguments.output);
    let container = Container::of_output(output)?;
    if container.is_still() {
        return Err(usage!("{container} cannot hold a film"));
    }
    destination::refuse_inputs(
        [output.as_path()],
        &Vec::from_iter(inputs.iter().map(PathBuf::as_path)),
    )?;
    arguments.encoding.check(container)?;
    arguments.effect.check()?;
    let report = Report::new(arguments.results.json);
    let names = Vec::from_iter(inputs.iter().map(|input| input.to_string_lossy())).join(" + ");
    report.file(Path::new(&names), output, |log| {
        join(arguments, container, log)
    });
    Ok(report.finish(0))
}

fn join(arguments: &Arguments, container: Container, log: &Log) -> Result<Outcome> {
    Destination::check(&arguments.output, arguments.results.force)?;
    let clips = place(arguments, log)?;
    let (model, length) = (&clips[0].0, clips[clips.len() - 1].1.end);
    log.progress.set_length(length);

    let mut film = Film::of(model, Frames::open(model, None, log)?);
    film.frames = joined_frames(&clips, &film.first.caps, log)?;
    film.start = 0;
    film.duration = frame_time(length, model.rate);
    film.metadata.chapters.clear();
    if clips
        .iter()
        .any(|(clip, _)| clip.streams.iter().any(|stream| stream.is_audio()))
    {
        match container.muxer() {
            Some(_) => film
                .tracks
                .push(Track::encoded_audio(joined_sound(&clips, log), container)?),
            None => log.warn(format!("{container} cannot hold audio, so it is lost")),
        }
    }
    let destination = Destination::create(&arguments.output, arguments.results.force)?;
    film.write(
        warp(&arguments.effect, &clips, log)?,
        container,
        arguments.encoding,
        destination,
        log,
    )?;
    Ok(Outcome::Written)
}

fn place(arguments: &Arguments, log: &Log) -> Result<Vec<Placed>> {
    let mut clips: Vec<Placed> = Vec::new();
    for (index, path) in arguments.inputs.iter().enumerate() {
        let name = path.display();
        let clip = Clip::open(path, Depth::Whole, None, log).with_context(|| name.to_string())?;
        ensure!(
            !matches!(clip.video, Video::Picture(Picture::Still(_))),
            "{name} is a still; make a clip of it first, with `render --duration`"
        );
        let rate = clips.first().map_or(clip.rate, |(first, _)| first.rate);
        let (length, shared) = (
            frame_count(clip.duration, rate),
            frame_count(nanos(arguments.duration), rate).max(1),
        );
        let overlaps = u64::from(index > 0) + u64::from(index + 1 < arguments.inputs.len());
        ensure!(
            length >= overlaps * shared,
            "{name} lasts {:.2} s, which is shorter than the {:.2} s that it must overlap; lower --duration",
            clip.duration as f64 / SECOND as f64,
            arguments.duration.seconds_f64() * overlaps as f64,
        );

        let sound = clip.streams.iter().position(|stream| stream.is_audio());
        for index in (0..clip.streams.len()).filter(|index| Some(*index) != sound) {
            log.warn(format!(
                "{} of {name} is left out",
                track::describe(&clip, index)
            ));
        }
        if sound.and_then(|index| {
            clip.streams[index]
                .caps
                .structure(0)?
                .get::<i32>("channels")
                .ok()
        }) > Some(2)
        {
            log.warn(format!("the sound of {name} is mixed down to stereo"));
        }
        if !clip.metadata.chapters.is_empty() {
            log.warn(format!("the chapters of {name} are left out"));
        }
        let start = clips.last().map_or(0, |(_, span)| span.end - shared);
        clips.push((Arc::new(clip), start..start + length));
    }
    Ok(clips)
}

fn warp(effect: &Effect, clips: &[Placed], log: &Log) -> Result<gst::Element> {
    let element = effect.element()?;
    for (name, value) in LOOK
        .into_iter()
        .filter(|(name, _)| !effect.has_preset() && !effect.sets(name))
    {
        element.set_property_from_str(name, value);
    }
    if effect.sets("keyframes") {
        return Ok(element);
    }
    if !element.property::<String>("keyframes").is_empty() {
        log.warn("the preset gives the look, but not its keyframes; --rotation, --noise and --fade set the height");
    }
    let seconds = |frame| frame_time(frame, clips[0].0.rate) as f64 / SECOND as f64;
    let mut keyframes = String::new();
    for (name, rest) in [
        ("rotation", 0),
        ("zoom", 1),
        ("noise", 0),
        ("displacement", 0),
        ("fade", 0),
    ] {
        let peak = if name == "rotation" && !effect.sets(name) {
            PEAK_RADIANS
        } else {
            element.property(name)
        };
        write!(keyframes, "{name}:")?;
        for pair in clips.windows(2) {
            let (start, end) = (seconds(pair[1].1.start), seconds(pair[0].1.end));
            write!(
                keyframes,
                "{start}={rest},{}={peak},{end}={rest},",
                start.midpoint(end)
            )?;
        }
        keyframes.push(';');
    }
    element.set_property("keyframes", keyframes);
    element.set_property("repeat", false);
    Ok(element)
}
