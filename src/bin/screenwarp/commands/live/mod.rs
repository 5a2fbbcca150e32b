//! `screenwarp live`.

mod camera;
pub mod control_command;
mod controller;
mod detector;
pub mod devices;
mod event_loop;
mod frames;
mod keys;
mod loopback;
mod panel;
pub mod pipeline;
#[cfg(target_os = "linux")]
mod pipewire;
mod recording;
mod side_inputs;
#[cfg(unix)]
pub mod socket;
mod source;
mod virtual_camera;
mod watchdog;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use gst::prelude::*;
use screenwarp_engine::params::Role;
use screenwarp_media::time::Nanos;
use screenwarp_media::{Container, Output, Size, Target, check_times, destination, usage};
use screenwarp_panel::{Footage, Project, Server};

use crate::console::say;
use crate::effect::{Effect, ForCameras, preset_store};
use crate::flags::{self, Encoding, Piping};
use crate::page::{self, BrowserFlags};
use camera::Camera;
use controller::Controller;
use keys::warn;
use panel::LiveHost;
use pipeline::{CAMERA, DeviceFailure, Pipeline};
use recording::Recording;
use source::NEWEST;
use watchdog::Watchdog;

const EXAMPLES: &str = "\
Examples:
  screenwarp live --preset daydream
  screenwarp live --cues manual
  screenwarp live --follow face --confine --mask-invert --radius 1
  screenwarp live -o recording.mp4 --audio
  screenwarp live --to pipewire --panel --no-window";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SourceKind {
    Camera,
    /// Colour bars and a tone
    Test,
}

/// Show a warped camera, record it, or feed it to video calls
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", keys::HELP))]
pub struct Arguments {
    /// Where the picture comes from
    #[arg(long, default_value = "camera")]
    source: SourceKind,
    /// The camera's path, or part of its name (see `screenwarp devices`)
    #[arg(long)]
    device: Option<String>,
    /// Play this file or stream in place of a camera
    #[arg(long, conflicts_with_all = ["source", "device"])]
    uri: Option<PathBuf>,
    /// Scale to 640x or x360, or fit into 640x360 with borders
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = flags::size)]
    size: Option<Size>,
    /// Record to this file too, or to standard output with -
    #[arg(short, long, allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Record the microphone too
    #[arg(long, requires = "output")]
    audio: bool,
    /// Feed a virtual camera too: pipewire, or the path of a v4l2loopback device
    #[arg(long, value_name = "DEVICE")]
    to: Option<PathBuf>,
    /// Steer it from a page in your browser
    #[arg(long)]
    panel: bool,
    #[command(flatten)]
    browser: BrowserFlags,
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
    piping: Piping,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect<ForCameras>,
}

pub fn run(arguments: &Arguments, matches: &ArgMatches) -> Result<()> {
    if arguments.browser.no_open && !arguments.panel {
        return Err(usage!("--no-open is for --panel"));
    }
    let output = output(arguments)?;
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
    let controller = Arc::new(Mutex::new(Controller::new(&warp, &look)?));
    let stream = arguments.uri.as_deref().map(source::of_uri).transpose()?;
    let cameras = match (&stream, arguments.source) {
        (Some(_), _) => Vec::new(),
        (None, SourceKind::Camera) => {
            Camera::candidates(arguments.device.as_deref(), arguments.to.as_deref())?
        }
        (None, SourceKind::Test) => vec![Camera::test()?],
    };
    let microphone = arguments.audio.then(|| match arguments.source {
        SourceKind::Camera => devices::microphone(),
        SourceKind::Test => pipeline::element("audiotestsrc is-live=true"),
    });
    let microphone = microphone.transpose()?;
    let mut watchdog = Watchdog::new(&warp, microphone.as_ref(), arguments.duration)?;
    let mut chain = stream.unwrap_or_default();
    chain.extend(source::sized(arguments.size)?);
    chain.extend(detector::for_label(look.settings.followed_label())?);
    chain.extend([warp.clone(), tee.clone()]);
    pipeline.add(&chain)?;
    side_inputs::attach(&warp, look)?;

    let window = window(arguments)?;
    let virtual_camera = arguments.to.as_deref().map(|name| match name.to_str() {
        #[cfg(target_os = "linux")]
        Some("pipewire") => pipewire::open(),
        _ => loopback::open(name),
    });
    for sink in window
        .iter()
        .cloned()
        .map(|window| vec![window])
        .chain(virtual_camera.transpose()?)
    {
        let branch = [pipeline::elements(&[NEWEST, "videoconvert"])?, sink].concat();
        pipeline.add(&branch)?;
        tee.link(&branch[0])?;
    }
    if arguments.panel {
        // The page takes frames from the element's pads, and a pipeline needs a sink to end.
        let sink = pipeline::element("fakesink sync=false async=false enable-last-sample=false")?;
        pipeline.inner.add(&sink)?;
        tee.link(&sink)?;
    }
    let recording = output.map(|output| Recording::start(&pipeline, &tee, microphone, &output));
    let recording = recording.transpose()?;

    match arguments.uri {
        Some(_) => pipeline
            .start(gst::State::Playing)
            .context("cannot start the stream or its outputs")?,
        None => start_camera(&pipeline, &cameras, &chain[0], &mut watchdog)?,
    }
    let server = arguments
        .panel
        .then(|| serve(arguments, matches, &warp, &controller));
    let result = server.transpose().and_then(|_server| {
        event_loop::play(&pipeline, &warp, &controller, &watchdog, recording.as_ref())
    });
    let result = result.and(watchdog.finish());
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

fn serve(
    arguments: &Arguments,
    matches: &ArgMatches,
    warp: &gst::Element,
    controller: &Arc<Mutex<Controller>>,
) -> Result<Server> {
    let flags = page::given_flags(matches, &["source", "device", "uri", "size", "to"]);
    let project = Project {
        footage: Footage::Live {
            is_default_camera: page::given_flags(matches, &["source", "device", "uri"]).is_empty(),
        },
        arguments: [vec!["live".into()], flags].concat(),
        params: Effect::<ForCameras>::params().collect(),
        presets: preset_store(),
        timeline: None,
        output: None,
        may_replace: false,
    };
    let is_piped = arguments.piping.check(arguments.output.as_deref())?;
    let host = LiveHost::new(warp, controller.clone());
    arguments.browser.serve(Arc::new(host), project, is_piped)
}

/// `None` if none is wanted, or if there is no display and the video has somewhere else to go.
fn window(arguments: &Arguments) -> Result<Option<gst::Element>> {
    let goes_elsewhere = arguments.output.is_some() || arguments.to.is_some() || arguments.panel;
    if arguments.no_window {
        return match goes_elsewhere {
            true => Ok(None),
            false => Err(usage!("--no-window needs -o, --to or --panel")),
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

fn output(arguments: &Arguments) -> Result<Option<Output>> {
    let is_piped = arguments.piping.check(arguments.output.as_deref())?;
    let mut output = match &arguments.output {
        None => return Ok(None),
        Some(_) if is_piped => arguments.piping.output(arguments.encoding)?,
        Some(path) => {
            let container = Container::of(path).filter(|container| container.is_movie());
            let container = container
                .ok_or_else(|| usage!("a recording must end in .mp4, .mov, .mkv, .webm or .ts"))?;
            (arguments.encoding).output(Target::File(path.clone()), container, arguments.force)?
        }
    };
    if arguments.audio && output.encoding.container == Container::Y4m {
        return Err(usage!("Y4M holds no audio; with -o -, add --format nut"));
    }
    output.encoding.is_live = true;
    Ok(Some(output))
}
