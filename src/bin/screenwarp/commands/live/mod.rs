//! `screenwarp live`.

pub mod camera;
mod controller;
mod keys;
pub mod pipeline;
mod recording;
mod source;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use screenwarp_engine::params::Role;
use screenwarp_media::time::Nanos;
use screenwarp_media::{Container, Size, Target, check_times, destination, interrupt, usage};

use crate::console::say;
use crate::effect::Effect;
use crate::flags::{self, Encoding};
use controller::Controller;
use keys::{Keys, tell};
use pipeline::Pipeline;
use recording::Recording;
use source::NEWEST;

const POLL: gst::ClockTime = gst::ClockTime::from_mseconds(50);
/// Seconds without a frame. They are counted in polls, which stand still while the process does.
const PATIENCE: u32 = 60;

const EXAMPLES: &str = "\
Examples:
  screenwarp live --preset daydream
  screenwarp live --cues manual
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
    /// Part of the camera's name or path (see `screenwarp devices`)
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
    /// Stop after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = flags::duration)]
    duration: Option<Nanos>,
    /// Replace the recording if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let settings = arguments.effect.settings(Role::Filter)?;
    if arguments.uri.is_none() {
        check_times(&settings, || None)?;
    }
    let mut inputs = settings.files();
    inputs.extend(arguments.uri.as_deref().map(source::as_path));
    destination::refuse_inputs(arguments.output.as_slice(), &inputs)?;

    pipeline::init()?;
    let (pipeline, tee) = (Pipeline::new(), pipeline::element("tee")?);
    let warp = pipeline::element("screenwarp")?;
    let controller = Controller::new(&warp, settings)?;
    let mut chain = match (&arguments.uri, arguments.source) {
        (Some(uri), _) => source::of_uri(uri)?,
        (None, Source::Camera) => source::of_camera(camera::open(arguments.device.as_deref())?)?,
        (None, Source::Test) => source::of_camera(camera::test_source()?)?,
    };
    chain.extend(source::sized(arguments.size)?);
    chain.extend([warp.clone(), tee.clone()]);
    pipeline.add(&chain)?;

    let window = window(arguments)?;
    let loopback = arguments.to.as_deref().map(loopback).transpose()?;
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
        .map(|path| record(&pipeline, &tee, path, arguments))
        .transpose()?;

    let (what, hint) = match arguments.uri {
        Some(_) => ("stream", ""),
        None => ("camera", " (is the camera busy or unplugged?)"),
    };
    pipeline
        .start(gst::State::Playing)
        .with_context(|| format!("cannot start the {what} or its outputs"))?;
    let result = play(
        &pipeline,
        (&warp, controller),
        arguments.duration,
        recording.as_ref(),
    );
    let result = result.with_context(|| format!("the video stopped{hint}"));
    // A decoder has more frames waiting. With `Drop`, GStreamer 1.22 would log a critical for each.
    if let Some(pad) = warp.static_pad("sink") {
        pad.add_probe(gst::PadProbeType::BUFFER, |_, _| {
            gst::PadProbeReturn::Handled
        });
    }
    // Whatever ended it, what has been recorded is kept.
    let saved = recording.map_or(Ok(()), |recording| recording.finish(pipeline));
    match (saved, result) {
        (Err(saving), Err(playing)) => Err(anyhow::anyhow!("{playing:#}; {saving:#}")),
        (saved, result) => saved.and(result),
    }
}

fn play(
    pipeline: &Pipeline,
    (warp, mut controller): (&gst::Element, Controller),
    duration: Option<Nanos>,
    recording: Option<&Recording>,
) -> Result<()> {
    say!("{}", keys::HELP);
    let idle_polls = Arc::new(AtomicU32::new(0));
    let shared = idle_polls.clone();
    let pad = warp.static_pad("src").context("no source pad")?;
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
        shared.store(0, Ordering::Relaxed);
        gst::PadProbeReturn::Ok
    });
    let (keys, started) = (Keys::new(warp), Instant::now());
    let mut step = || -> Result<bool> {
        let has_ended = pipeline::poll(&pipeline.bus, POLL, &mut |warning| {
            tell(&format!("warning: {warning}"))
        })?;
        let idle = POLL * u64::from(idle_polls.fetch_add(1, Ordering::Relaxed));
        ensure!(
            idle.seconds() < u64::from(PATIENCE),
            "no frame has come for {PATIENCE} seconds"
        );
        let is_due = duration
            .is_some_and(|duration| started.elapsed() >= Duration::from_nanos(duration as u64));
        Ok(has_ended
            || is_due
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

fn loopback(device: &Path) -> Result<Vec<gst::Element>> {
    ensure!(
        device.exists(),
        "{} does not exist; `modprobe v4l2loopback` makes such a device",
        device.display()
    );
    // Browsers take YUY2, and the device's own few buffers are too few to lend upstream.
    let chain = pipeline::elements(&[
        "capsfilter caps=\"video/x-raw,format=YUY2\"",
        "identity drop-allocation=true",
        "v4l2sink sync=false",
    ])?;
    chain[2].set_property("device", device);
    Ok(chain)
}

fn record(
    pipeline: &Pipeline,
    tee: &gst::Element,
    path: &Path,
    arguments: &Arguments,
) -> Result<Recording> {
    let container = Container::of(path).filter(|container| container.is_movie());
    let container = container
        .ok_or_else(|| usage!("a recording must end in .mp4, .mov, .mkv, .webm or .ts"))?;
    let target = Target::File(path.into());
    let mut output = (arguments.encoding).output(target, container, arguments.force)?;
    output.encoding.is_live = true;
    let microphone = arguments.audio.then(|| match arguments.source {
        Source::Camera => camera::microphone(),
        Source::Test => pipeline::element("audiotestsrc is-live=true"),
    });
    Recording::start(pipeline, tee, microphone.transpose()?, path, &output)
}
