//! `screenwarp transition`. The clips are cross-faded first and warped as one film, so the angle
//! cannot jump.

mod overlap;

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use crate::cli::{self, Encoding, Results, usage};
use crate::effect::Effect;
use crate::input::frames::Frames;
use crate::input::sound::{self, Stereo};
use crate::input::{Clip, Depth};
use crate::output::Film;
use crate::output::container::Container;
use crate::output::destination::{self, Destination};
use crate::output::track::{self, Track};
use crate::packet::{Packet, Packets, SECOND, frame_count, frame_time, nanos};
use crate::report::{Log, Outcome, Report};
use overlap::{Part, Sequence, overlap};

/// The look, unless a preset or a flag says otherwise.
const LOOK: [(&str, &str); 4] = [
    ("mode", "twist"),
    ("shape", "circle"),
    ("edge", "mirror"),
    ("antialias", "true"),
];
const PEAK_RADIANS: f64 = 14.0;
const SAMPLES_PER_PACKET: usize = 4800;

const MORE_HELP: &str = "\
--rotation (14 unless given), --noise, --displacement and --fade are the values at the height of \
each swirl. --keyframes replaces that timing, with times in the joined film.

Example:
  screenwarp transition today.mp4 ten-years-ago.mp4 -o joined.mp4 --duration 1.5";

/// Join clips: each winds up, and the next unwinds out of it
#[derive(clap::Args)]
#[command(after_help = MORE_HELP)]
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
        warp(&arguments.effect, &clips)?,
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

fn warp(effect: &Effect, clips: &[Placed]) -> Result<gst::Element> {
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
    let seconds = |frame| frame_time(frame, clips[0].0.rate) as f64 / SECOND as f64;
    let mut keyframes = String::new();
    for name in ["rotation", "noise", "displacement", "fade"] {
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

fn joined_frames(clips: &[Placed], caps: &gst::Caps, log: &Log) -> Result<Packets> {
    let rate = clips[0].0.rate;
    let mut fit = caps.clone();
    for fields in fit.make_mut().iter_mut() {
        let kept = [
            "format",
            "width",
            "height",
            "pixel-aspect-ratio",
            "colorimetry",
        ];
        fields.filter_map_in_place(|name, value| {
            kept.contains(&name.as_str().as_str()).then_some(value)
        });
    }
    let parts = clips.iter().map(|(clip, span)| -> Part<gst::Buffer> {
        let (clip, fit, log) = (clip.clone(), fit.clone(), log.clone());
        let start = move || {
            let mut frames = Frames::open(&clip, Some(&fit), &log)?;
            let mut shown = frames.first.clone();
            Ok(Box::new((0..).map(move |index| {
                // Not quite the middle, so that equal rates never hang on a rounding.
                frames.at(
                    frame_time(index, rate) + frame_time(1, rate) / 3,
                    &mut shown,
                )?;
                Ok(shown.buffer.clone())
            })) as Sequence<_>)
        };
        (span.clone(), Box::new(start))
    });
    let is_deep = gst_video::VideoInfo::from_caps(caps)?.comp_depth(0) > 8;
    let frames = overlap(parts.collect(), move |first, second, share| {
        blend(first, &second, share, is_deep)
    });
    let caps = caps.clone();
    Ok(Box::new((0..).zip(frames).map(move |(index, buffer)| {
        Ok(Packet::new(
            &caps,
            buffer?,
            frame_time(index, rate)..frame_time(index + 1, rate),
        ))
    })))
}

/// Both frames have the same layout, so samples pair up whatever the format is.
fn blend(
    mut first: gst::Buffer,
    second: &gst::Buffer,
    share: f32,
    is_deep: bool,
) -> Result<gst::Buffer> {
    let mix = |from: f32, to: f32| from + (to - from) * share + 0.5;
    let (mut target, other) = (first.make_mut().map_writable()?, second.map_readable()?);
    if is_deep {
        for (from, to) in target.as_chunks_mut().0.iter_mut().zip(other.as_chunks().0) {
            *from = (mix(
                u16::from_le_bytes(*from).into(),
                u16::from_le_bytes(*to).into(),
            ) as u16)
                .to_le_bytes();
        }
    } else {
        for (from, to) in target.iter_mut().zip(other.iter()) {
            *from = mix((*from).into(), (*to).into()) as u8;
        }
    }
    drop(target);
    Ok(first)
}

fn joined_sound(clips: &[Placed], log: &Log) -> Packets {
    let sample = |frame| frame_count(frame_time(frame, clips[0].0.rate), sound::RATE);
    let parts = clips.iter().map(|(clip, span)| -> Part<Stereo> {
        let (clip, log) = (clip.clone(), log.clone());
        let start = move || {
            let first_frame = Frames::open(&clip, None, &log)?.start;
            Ok(Box::new(sound::stereo(&clip, first_frame, &log)?) as Sequence<_>)
        };
        (sample(span.start)..sample(span.end), Box::new(start))
    });
    // Equal power, as the two sounds have nothing in common.
    let mut samples = overlap(parts.collect(), |first: Stereo, second, share| {
        let (incoming, outgoing) = (share * std::f32::consts::FRAC_PI_2).sin_cos();
        Ok([0, 1].map(|channel| outgoing * first[channel] + incoming * second[channel]))
    });
    let (caps, mut sent) = (sound::stereo_caps(), 0);
    Box::new(std::iter::from_fn(move || {
        let chunk: Result<Vec<Stereo>> = samples.by_ref().take(SAMPLES_PER_PACKET).collect();
        let packet = chunk.map(|chunk| {
            let start = frame_time(sent, sound::RATE);
            sent += chunk.len() as u64;
            let buffer =
                gst::Buffer::from_mut_slice(bytemuck::cast_slice::<_, u8>(&chunk).to_vec());
            (!chunk.is_empty())
                .then(|| Packet::new(&caps, buffer, start..frame_time(sent, sound::RATE)))
        });
        packet.transpose()
    }))
}
