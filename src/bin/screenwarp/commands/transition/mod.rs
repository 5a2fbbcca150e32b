//! `screenwarp transition`. `screenwarpmix` draws any look that is more than a swirl. For a plain
//! swirl, the clips are cross-faded first and warped as one film, so the angle cannot jump.

mod crossing;
mod joint;
mod mixer;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::batch::Job;
use crate::effect::{self, Effect};
use crate::flags::{self, Encoding, Piping, Results};
use crate::input::{Clip, Input, Origin, Wishes};
use crate::media::{Container, Model, Reel, Track};
use crate::output::{Film, destination};
use crate::pipeline;
use crate::report::{Log, Outcome, Report};
use crate::time::{Length, Nanos, Rate, frame_count, frame_time, seconds};
use crate::usage::usage;
use joint::{Fit, Joint, Part, Style};

/// The look, unless a preset or a flag says otherwise.
const LOOK: [(&str, &str); 4] = [
    ("mode", "twist"),
    ("shape", "circle"),
    ("edge", "mirror"),
    ("antialias", "true"),
];
const PEAK_RADIANS: f64 = 14.0;

/// With one of these, the look is that of `screenwarpmix`.
const MIX_PROPERTIES: [&str; 13] = [
    "zoom",
    "warp",
    "formula",
    "formula-file",
    "amount",
    "frequency",
    "phase",
    "phase-speed",
    "strength",
    "shutter",
    "streak",
    "fade-shape",
    "keyframes-file",
];

const MORE_HELP: &str = "\
With --preset teleport, or any look that has a zoom, a warp, blur, --strength or --fade-shape, the \
picture is screenwarpmix's: the flags change the teleport's look, and another preset replaces it.

Otherwise it is a plain swirl. --rotation, --noise, --displacement and --fade are the values at its \
height, and --keyframes replaces that timing, with times in the joined film.

Examples:
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --preset teleport --duration 1.5
  screenwarp transition a.mp4 b.mp4 c.mp4 -o joined.mp4 --preset memory --duration 1,2.5 --fit crop";

/// Join clips: each winds up, and the next unwinds out of it
#[derive(clap::Args)]
#[command(after_help = MORE_HELP, mut_args = with_own_default)]
pub struct Arguments {
    /// Two or more clips; the first gives the size and the frame rate
    #[arg(required = true, num_args = 2..)]
    inputs: Vec<PathBuf>,
    /// The joined film; its ending picks the container, and - is standard output
    #[arg(short, long, allow_hyphen_values = true)]
    output: PathBuf,
    /// How long the clips overlap: one length for all cuts, or one for each, as in 1,2.5
    #[arg(long, value_name = "SECONDS", default_value = "1", value_delimiter = ',', action = clap::ArgAction::Set, value_parser = flags::duration)]
    duration: Vec<Nanos>,
    /// How a clip of another shape is fitted to the first
    #[arg(long, default_value = "borders", ignore_case = true)]
    fit: Fit,
    #[command(flatten)]
    piping: Piping,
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

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let (names, output) = (&arguments.inputs, &arguments.output);
    let recipe =
        match arguments
            .piping
            .recipe(Some(output), arguments.encoding, arguments.results)?
        {
            Some(recipe) => recipe,
            None => arguments
                .encoding
                .checked_recipe(Container::of_output(output)?)?,
        };
    if recipe.container.is_still() {
        return Err(usage!("{} cannot hold a film", recipe.container));
    }
    if names.iter().filter(|name| *name == Path::new("-")).count() > 1 {
        return Err(usage!("standard input can be only one of the clips"));
    }
    let (lengths, cuts) = (arguments.duration.len(), names.len() - 1);
    if lengths != 1 && lengths != cuts {
        return Err(usage!(
            "--duration has {lengths} lengths for {cuts} cut(s); the decimal mark is a point"
        ));
    }
    if let Some(name) = ["cues", "cue-length", "cue-ramp"]
        .into_iter()
        .find(|name| arguments.effect.sets(name))
    {
        return Err(usage!(
            "--{name} has no use here: each cut is a cue, and --duration is its length"
        ));
    }
    let effect = arguments.effect.check()?;
    let target = Job::new(&names[0], output.clone(), false)?.target;
    destination::refuse_inputs(target.places(), &[names.clone(), effect.files()].concat())?;

    let report = Report::new(arguments.results.json);
    let all = Vec::from_iter(names.iter().map(|name| name.to_string_lossy())).join(" + ");
    report.file(Path::new(&all), output, |log| {
        let inputs = names
            .iter()
            .map(|name| Input::named(name, false)?.lasting());
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        target.write(
            || join(&inputs, arguments, log),
            &recipe,
            arguments.results.force,
            log,
        )?;
        Ok(Outcome::Written)
    });
    Ok(report.finish(0))
}

fn join(inputs: &[Input], arguments: &Arguments, log: &Log) -> Result<Film> {
    let (mut parts, mut model, mut has_sound) = (Vec::<Part>::new(), None, false);
    for (index, (input, path)) in inputs.iter().zip(&arguments.inputs).enumerate() {
        let name = path.display();
        let clip = Clip::open(input, &Wishes::default(), &log.about(path))
            .with_context(|| name.to_string())?;
        ensure!(
            !matches!(clip.origin, Origin::Still(_)),
            "{name} is a still; make a clip of it first, with `render --duration`"
        );
        let (reel, _) = model.get_or_insert_with(|| (clip.reel.clone(), clip.origin.clone()));
        let duration = clip
            .length
            .get()
            .with_context(|| format!("the length of {name} is unknown"))?;
        let [before, after] = [
            index.checked_sub(1),
            Some(index).filter(|_| index + 1 < inputs.len()),
        ]
        .map(|cut| cut.map(|cut| arguments.duration[cut % arguments.duration.len()]));
        let frames =
            |overlap: Option<Nanos>| overlap.map_or(0, |time| frame_count(time, reel.rate).max(1));
        let (length, shared) = (frame_count(duration, reel.rate), frames(before));
        ensure!(
            length >= shared + frames(after),
            "{name} lasts {:.2} s, which is shorter than the {:.2} s that it must overlap ({length} and {} frames); lower --duration",
            seconds(duration),
            seconds(before.unwrap_or(0) + after.unwrap_or(0)),
            shared + frames(after),
        );
        warn_of_losses(&clip.reel, reel, path, log);
        has_sound |= clip.reel.sound().is_some();
        let start = parts.last().map_or(0, |last| last.span.end - shared);
        parts.push(Part {
            name: path.clone(),
            input: input.clone(),
            span: start..start + length,
        });
    }
    let (mut reel, origin) = model.context("there are no clips")?;
    reel.tracks = Vec::from_iter(has_sound.then(Track::mixed_sound));
    reel.metadata.chapters.clear();
    let look = is_for_mix(&arguments.effect)?.then(|| arguments.effect.clone());
    let warp = match look {
        Some(_) => pipeline::element("screenwarp strength=0")?,
        None => swirl(&arguments.effect, &parts, reel.rate, log)?,
    };
    let style = Style {
        shape: reel.first.shape().lendable(),
        rate: reel.rate,
        fit: arguments.fit,
        look,
    };
    Ok(Film {
        length: Length::known(
            parts
                .last()
                .map(|last| frame_time(last.span.end, reel.rate)),
        ),
        warp,
        events: Box::new(Joint::new(parts, style, has_sound, log)),
        reel,
        origin,
    })
}

fn warn_of_losses(own: &Reel, model: &Reel, path: &Path, log: &Log) {
    let (name, sound) = (path.display(), own.sound());
    for track in own
        .tracks
        .iter()
        .filter(|track| Some(track.index) != sound.map(|sound| sound.index))
    {
        log.warn(format!("{} of {name} is left out", track.name));
    }
    if sound.is_some_and(|sound| sound.channels() > 2) {
        log.warn(format!("the sound of {name} is mixed down to stereo"));
    }
    if !own.metadata.chapters.is_empty() {
        log.warn(format!("the chapters of {name} are left out"));
    }
    let shapes = [own, model].map(|reel| reel.first.shape());
    let is_other_hdr = shapes[0].hdr_curve() != shapes[1].hdr_curve();
    for (is_lost, what) in [
        (own.native.depth > model.native.depth, "bit depth"),
        (
            own.native.has_alpha && !model.native.has_alpha,
            "alpha channel",
        ),
        (
            own.native.model != Model::Gray && model.native.model == Model::Gray,
            "colour",
        ),
        (
            shapes[0].top_field_first.is_some() && shapes[1].top_field_first.is_none(),
            "interlacing",
        ),
        (is_other_hdr, "true brightness (HDR is not tone-mapped)"),
        (
            !is_other_hdr && shapes[0].unusual_colour() != shapes[1].unusual_colour(),
            "colour profile or gamma",
        ),
    ] {
        if is_lost {
            log.warn(format!(
                "{name} is fitted to the first clip, and loses its {what}"
            ));
        }
    }
}

/// A preset that an element has saved names every property, so only its values tell.
fn is_for_mix(effect: &Effect) -> Result<bool> {
    let (own, plain) = (effect.element()?, pipeline::element("screenwarp")?);
    let differs = |name| {
        own.property_value(name).serialize().ok() != plain.property_value(name).serialize().ok()
    };
    Ok(MIX_PROPERTIES
        .into_iter()
        .any(|name| effect.sets(name) || differs(name)))
}

fn swirl(effect: &Effect, parts: &[Part], rate: Rate, log: &Log) -> Result<gst::Element> {
    let element = effect.element()?;
    for (name, value) in LOOK
        .into_iter()
        .filter(|(name, _)| effect.preset().is_none() && !effect.sets(name))
    {
        element.set_property_from_str(name, value);
    }
    if effect.sets("keyframes") {
        return Ok(element);
    }
    if !element.property::<String>("keyframes").is_empty() {
        log.warn("the preset gives the look, but not its keyframes; --rotation, --noise and --fade set the height");
    }
    let time = |frame| seconds(frame_time(frame, rate));
    let mut keyframes = String::new();
    for name in ["rotation", "noise", "displacement", "fade"] {
        let peak = if name == "rotation" && !effect.sets(name) {
            PEAK_RADIANS
        } else {
            element.property(name)
        };
        write!(keyframes, "{name}:")?;
        for pair in parts.windows(2) {
            let (start, end) = (time(pair[1].span.start), time(pair[0].span.end));
            write!(
                keyframes,
                "{start}=0,{}={peak},{end}=0,",
                start.midpoint(end)
            )?;
        }
        keyframes.push(';');
    }
    element.set_property("keyframes", keyframes);
    element.set_property("repeat", false);
    Ok(element)
}
