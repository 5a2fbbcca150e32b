//! `screenwarp live`.

mod camera;
mod controller;
mod detector;
pub mod devices;
mod keys;
mod loopback;
pub mod pipeline;
mod recording;
mod side_inputs;
mod source;
mod watchdog;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use screenwarp_engine::params::Role;
use screenwarp_media::time::Nanos;
use screenwarp_media::{Container, Size, Target, check_times, destination, interrupt, usage};

use crate::console::say;
use crate::effect::Effect;
use crate::flags::{self, Encoding};
use camera::Camera;
use controller::Controller;
use keys::{Keys, warn};
use pipeline::{CAMERA, DeviceFailure, POLL, Pipeline};
use recording::Recording;
use source::NEWEST;
use watchdog::Watchdog;

const EXAMPLES: &str = "\
Examples:
  screenwarp live --preset daydream
  screenwarp live --cues manual
  screenwarp live --follow face --confine --mask-invert --radius 1
  screenwarp live -o recording.mp4 --audio
  screenwarp live --to /dev/video10 --no-window";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Source {
    Camera,
    /// Colour bars and a tone
    Test,
}

/// Show a warped camera, record it, or feed it to video calls
#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", keys::HELP))]
pub struct Arguments {
    /// Where the picture comes from
    #[arg(long, default_value = "camera")]
    source: Source,
    /// The camera's path, or part of its name (see `screenwarp devices`)
    #[arg(long)]
    device: Option<String>,
    /// Play this file or stream in place of a camera
    #[arg(long, conflicts_with_all = ["source", "device"])]
    uri: Option<PathBuf>,
    /// Scale to 640x or x360, or fit into 640x360 with borders
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = flags::size)]
    size: Option<Size>,
    /// Record to this file too
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Record the microphone too
    #[arg(long, requires = "output")]
    audio: bool,
    /// Feed this v4l2loopback device too
    #[arg(long, value_name = "DEVICE")]
    to: Option<PathBuf>,
    /// Open no window
    #[arg(long)]
    no_window: bool,
    /// Stop this many seconds after the first frame
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    duration: Option<Nanos>,
    /// Replace the recording if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect<false, true>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let look = arguments.effect.look(Role::Filter)?;
    if arguments.uri.is_none() {
        check_times(&look.settings, || None)?;
    }
    let mut inputs = look.files();
    inputs.extend(arguments.uri.as_deref().map(source::as_path));
    destination::refuse_inputs(arguments.output.as_slice(), &inputs)?;

    pipeline::init()?;
    let (pipeline, tee) = (Pipeline::new(), pipeline::element("tee")?);
    let warp = pipeline::element("screenwarpmap")?;
    let controller = Controller::new(&warp, look.settings.clone())?;
    let stream = arguments.uri.as_deref().map(source::of_uri).transpose()?;
    let cameras = match (&stream, arguments.source) {
        (Some(_), _) => Vec::new(),
        (None, Source::Camera) => {
            Camera::candidates(arguments.device.as_deref(), arguments.to.as_deref())?
        }
        (None, Source::Test) => vec![Camera::test()?],
    };
    let microphone = arguments.audio.then(|| match arguments.source {
        Source::Camera => devices::microphone(),
        Source::Test => pipeline::element("audiotestsrc is-live=true"),
    });
    let microphone = microphone.transpose()?;
    let mut watchdog = Watchdog::new(&warp, microphone.as_ref(), arguments.duration)?;
    let mut chain = stream.unwrap_or_default();
    chain.extend(source::sized(arguments.size)?);
    chain.extend(detector::for_label(look.settings.followed_label())?);
    chain.extend([warp.clone(), tee.clone()]);
    pipeline.add(&chain)?;
    side_inputs::attach(&pipeline, &warp, look)?;

    let window = window(arguments)?;
    let loopback = arguments.to.as_deref().map(loopback::open).transpose()?;
    for sink in window
        .iter()
        .cloned()
        .map(|window| vec![window])
        .chain(loopback)
    {
        let branch = [pipeline::elements(&[NEWEST, "videoconvert"])?, sink].concat();
        pipeline.add(&branch)?;
        tee.link(&branch[0])?;
    }
    let recording = arguments.output.as_deref();
    let recording = recording
        .map(|path| record(&pipeline, &tee, microphone, path, arguments))
        .transpose()?;

    match arguments.uri {
        Some(_) => pipeline
            .start(gst::State::Playing)
            .context("cannot start the stream or its outputs")?,
        None => start_camera(&pipeline, &cameras, &chain[0], &mut watchdog)?,
    }
    let result = play(
        &pipeline,
        (&warp, controller),
        &watchdog,
        recording.as_ref(),
    );
    let result = result.context("the video stopped").and(watchdog.finish());
    // Whatever ended it, what has been recorded is kept.
    let saved = recording.map_or(Ok(()), |recording| recording.finish(pipeline));
    match (saved, result) {
        (Err(saving), Err(playing)) => Err(anyhow::anyhow!("{playing:#}; {saving:#}")),
        (saved, result) => saved.and(result),
    }
}

/// Starts the pipeline with the first of the cameras that gives frames, linked to `next`.
fn start_camera(
    pipeline: &Pipeline,
    cameras: &[Camera],
    next: &gst::Element,
    watchdog: &mut Watchdog,
) -> Result<()> {
    for (index, camera) in cameras.iter().enumerate() {
        say!("Camera: {}", camera.name);
        let chain = source::of_camera(camera)?;
        pipeline.add(&chain)?;
        chain[chain.len() - 1].link(next)?;
        watchdog.watch_camera(&camera.source)?;
        let started = pipeline.start(gst::State::Playing);
        if index + 1 == cameras.len() {
            return started.context("cannot start the camera or its outputs");
        }
        match started.and_then(|()| watchdog.await_camera(&pipeline.bus)) {
            Ok(()) => break,
            Err(error) if error.downcast_ref() == Some(&DeviceFailure(CAMERA)) => {
                warn(format!("{error:#}"))
            }
            Err(error) => return Err(error.context("cannot start the outputs")),
        }
        pipeline.remove(&chain)?;
    }
    Ok(())
}

fn play(
    pipeline: &Pipeline,
    (warp, mut controller): (&gst::Element, Controller),
    watchdog: &Watchdog,
    recording: Option<&Recording>,
) -> Result<()> {
    say!("{}", keys::HELP);
    let keys = Keys::new(warp);
    let mut step = || -> Result<bool> {
        let has_ended = pipeline::poll(&pipeline.bus, POLL, &mut warn)?;
        Ok(has_ended
            || watchdog.poll()?
            || keys
                .commands
                .try_iter()
                .any(|command| controller.run(command))
            || interrupt::happened()
            || recording.is_some_and(Recording::has_ended))
    };
    let result = loop {
        match step() {
            Ok(false) => {}
            result => break result.map(drop),
        }
    };
    match result {
        // Video sinks report their window's end as a missing resource.
        Err(error)
            if interrupt::happened()
                || error.to_string().contains("window was closed")
                || error.to_string().contains("Quit requested") =>
        {
            Ok(())
        }
        result => result,
    }
}

/// `None` if none is wanted, or if there is no display and the video has somewhere else to go.
fn window(arguments: &Arguments) -> Result<Option<gst::Element>> {
    let goes_elsewhere = arguments.output.is_some() || arguments.to.is_some();
    if arguments.no_window {
        return match goes_elsewhere {
            true => Ok(None),
            false => Err(usage!("--no-window needs -o or --to")),
        };
    }
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
    if !has_display {
        ensure!(
            goes_elsewhere,
            "there is no display for a window; -o records without one"
        );
        say!("warning: there is no display, so no window opens");
        return Ok(None);
    }
    pipeline::element("autovideosink sync=false").map(Some)
}

fn record(
    pipeline: &Pipeline,
    tee: &gst::Element,
    microphone: Option<gst::Element>,
    path: &Path,
    arguments: &Arguments,
) -> Result<Recording> {
    let container = Container::of(path).filter(|container| container.is_movie());
    let container = container
        .ok_or_else(|| usage!("a recording must end in .mp4, .mov, .mkv, .webm or .ts"))?;
    let target = Target::File(path.into());
    let mut output = (arguments.encoding).output(target, container, arguments.force)?;
    output.encoding.is_live = true;
    Recording::start(pipeline, tee, microphone, path, &output)
}
