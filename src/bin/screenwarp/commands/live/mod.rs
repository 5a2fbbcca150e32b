//! `screenwarp live`.

pub mod camera;
mod keys;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gst::prelude::*;
use gst_video::VideoFormat;

use crate::cli::{self, Encoding, usage};
use crate::effect::Effect;
use crate::interrupt;
use crate::output::container::Container;
use crate::output::destination::Destination;
use crate::output::encoder::{self, Subject};
use crate::output::{mux, track};
use crate::pipeline::{self, POLL, Pipeline};
use keys::{Keys, say};

/// A spin that only grows soon turns to noise.
const DEFAULT_PRESET: &str = "dream";
/// Holds the newest frame only.
const NEWEST: &str = "queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0";
/// Rides out a slow moment of the encoder or the disk, and never holds up the window.
const BACKLOG: &str =
    "queue leaky=downstream max-size-buffers=0 max-size-bytes=0 max-size-time=3000000000";
const PATIENCE: Duration = Duration::from_secs(20);

const EXAMPLES: &str = "\
Examples:
  screenwarp live --preset underwater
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
    #[arg(long, value_name = "SECONDS", value_parser = cli::duration)]
    duration: Option<gst::ClockTime>,
    /// Replace the recording if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    encoding: Encoding,
    #[command(flatten)]
    effect: Effect,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let effect = match arguments.effect.is_plain() {
        true => arguments.effect.with_preset(DEFAULT_PRESET),
        false => arguments.effect.clone(),
    };
    effect.check_live()?;
    let (source, modes) = match arguments.source {
        Source::Camera => camera::open(arguments.device.as_deref())?,
        Source::Test => camera::test_source()?,
    };
    let mode = camera::best_mode(&modes)?;
    let (pipeline, warp, tee) = (
        Pipeline::new(),
        effect.element()?,
        pipeline::element("tee")?,
    );
    let mut chain = vec![
        source,
        pipeline::caps_filter(&mode)?,
        pipeline::element(NEWEST)?,
    ];
    if mode.iter().any(|fields| fields.name() == "image/jpeg") {
        chain.push(pipeline::element("jpegdec")?);
    }
    chain.extend([
        pipeline::element("videoconvert")?,
        warp.clone(),
        tee.clone(),
    ]);
    pipeline.add(&chain)?;
    pipeline.watcher()(&warp.static_pad("src").context("no source pad")?);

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
        .map(|path| Recording::new(&pipeline, &tee, &mode, path, arguments))
        .transpose()?;

    pipeline
        .start(gst::State::Playing)
        .context("cannot start the camera or its outputs")?;
    let result = play(&pipeline, &warp, arguments.duration);
    // Whatever ended it, what has been recorded is kept.
    let saved = recording.map_or(Ok(()), |recording| recording.finish(pipeline));
    result.and(saved)
}

fn play(pipeline: &Pipeline, warp: &gst::Element, duration: Option<gst::ClockTime>) -> Result<()> {
    eprintln!("{}", keys::HELP);
    let (keys, started) = (Keys::new(warp), Instant::now());
    let result = pipeline.until(|| {
        let has_ended = pipeline.poll(POLL, &mut |warning| say(&format!("warning: {warning}")))?;
        let is_due = duration.is_some_and(|duration| started.elapsed() >= duration.into());
        Ok((has_ended || is_due || keys.handle()).then_some(()))
    });
    match result {
        // Video sinks report their window's end as a missing resource.
        Err(error)
            if interrupt::happened()
                || error.to_string().contains("window was closed")
                || error.to_string().contains("Quit requested") =>
        {
            Ok(())
        }
        result => result.context("the video stopped (is the camera busy or unplugged?)"),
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
        eprintln!("warning: there is no display, so no window opens");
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

struct Recording {
    destination: Destination,
    /// Signals that the muxer has written the end of the file.
    complete: mpsc::Receiver<()>,
}

impl Recording {
    fn new(
        pipeline: &Pipeline,
        tee: &gst::Element,
        mode: &gst::Caps,
        path: &Path,
        arguments: &Arguments,
    ) -> Result<Self> {
        let container = Container::of(path).filter(|container| container.muxer().is_some());
        let container = container
            .ok_or_else(|| usage!("a recording must end in .mp4, .mov, .mkv, .webm or .ts"))?;
        arguments.encoding.check(container)?;
        let destination = Destination::create(path, arguments.force)?;
        let muxer = mux::open(pipeline, container, destination.path())?;

        let side = |name| {
            mode.structure(0)
                .and_then(|fields| fields.get::<i32>(name).ok())
                .context("the camera has no size")
        };
        let info = gst_video::VideoInfo::builder(
            VideoFormat::I420,
            side("width")? as u32,
            side("height")? as u32,
        )
        .build()?;
        let subject = Subject {
            caps: &info.to_caps()?,
            format: info.format(),
            stored: None,
            is_live: true,
        };
        let encoder = encoder::chain(&subject, container, arguments.encoding, &mut |warning| {
            eprintln!("warning: {warning}")
        })?;
        let video = [pipeline::elements(&[BACKLOG])?, encoder].concat();
        mux::join(pipeline, &video, &muxer, "video_%u", gst::TagList::new())?;
        tee.link(&video[0])?;

        if arguments.audio {
            let microphone = match arguments.source {
                Source::Camera => camera::microphone()?,
                Source::Test => pipeline::element("audiotestsrc is-live=true")?,
            };
            let audio = [
                vec![microphone, pipeline::element(BACKLOG)?],
                track::audio_encoder(container)?,
            ]
            .concat();
            mux::join(pipeline, &audio, &muxer, "audio_%u", gst::TagList::new())?;
        }

        let (sender, complete) = mpsc::channel();
        let exit = muxer.static_pad("src").context("no source pad")?;
        exit.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
            if info
                .event()
                .is_some_and(|event| event.type_() == gst::EventType::Eos)
            {
                let _ = sender.send(());
            }
            gst::PadProbeReturn::Ok
        });
        Ok(Self {
            destination,
            complete,
        })
    }

    fn finish(self, pipeline: Pipeline) -> Result<()> {
        pipeline.inner.send_event(gst::event::Eos::new());
        self.complete
            .recv_timeout(PATIENCE)
            .map_err(|_| anyhow!("the recording could not be completed"))?;
        drop(pipeline);
        ensure!(
            self.destination.path().metadata()?.len() > 0,
            "nothing was recorded"
        );
        self.destination.commit()
    }
}
