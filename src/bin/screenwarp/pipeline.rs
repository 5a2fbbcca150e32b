//! Pipelines that can be fed from, and read as, iterators, and that end in an error if they stall.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gst::prelude::*;
use gst_app::{AppSink, AppSrc, AppSrcCallbacks};

use crate::interrupt;
use crate::packet::{Packet, Packets, clock_time, stream_time};

pub const POLL: gst::ClockTime = gst::ClockTime::from_mseconds(50);
const STALL: Duration = Duration::from_secs(60);

/// `description` is a factory's name and its properties. It must hold nothing that a user typed.
pub fn element(description: &str) -> Result<gst::Element> {
    let name = description.split(' ').next().unwrap_or_default();
    ensure!(
        gst::ElementFactory::find(name).is_some(),
        "GStreamer's {name} element is missing: install {}",
        package(name)
    );
    Ok(gst::parse::launch(description)?)
}

pub fn elements(descriptions: &[&str]) -> Result<Vec<gst::Element>> {
    descriptions.iter().copied().map(element).collect()
}

pub fn caps_filter(caps: &gst::Caps) -> Result<gst::Element> {
    Ok(gst::ElementFactory::make("capsfilter")
        .property("caps", caps)
        .build()?)
}

/// Converts and scales raw video. `videoconvert` 1.22 changes the range only on the way to or from RGB.
pub fn converter(from: &gst::Caps, to: &gst::Caps) -> Result<Vec<gst::Element>> {
    let range = |caps: &gst::Caps| {
        let name = caps.structure(0)?.get::<&str>("colorimetry").ok()?;
        Some(name.parse::<gst_video::VideoColorimetry>().ok()?.range())
    };
    let mut chain = match range(from)
        .zip(range(to))
        .is_some_and(|(from, to)| from != to)
    {
        true => elements(&[
            "videoconvert",
            "capsfilter caps=\"video/x-raw,format=ARGB64\"",
        ])?,
        false => Vec::new(),
    };
    chain.extend(elements(&["videoconvert", "videoscale"])?);
    chain.push(caps_filter(to)?);
    Ok(chain)
}

/// Lets `change` alter the caps that pass `pad`.
pub fn change_caps(
    pad: &gst::Pad,
    change: impl Fn(&mut gst::StructureRef) + Send + Sync + 'static,
) {
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
        if let Some(event) = info.event_mut()
            && let gst::EventView::Caps(old) = event.view()
        {
            let mut caps = old.caps_owned();
            caps.make_mut().iter_mut().for_each(&change);
            *event = gst::event::Caps::new(&caps);
        }
        gst::PadProbeReturn::Ok
    });
}

/// As Debian and Ubuntu name it.
fn package(element: &str) -> &'static str {
    match element {
        _ if element.starts_with("avenc_") => "gstreamer1.0-libav",
        "x264enc" => "gstreamer1.0-plugins-ugly",
        "x265enc" | "av1enc" | "mpegtsmux" | "h264parse" | "h265parse" | "av1parse"
        | "vp9parse" => "gstreamer1.0-plugins-bad",
        "vp8enc" | "vp9enc" | "jpegenc" | "mp4mux" | "qtmux" | "matroskamux" | "webmmux"
        | "aacparse" | "videoflip" | "autovideosink" | "v4l2sink" => "gstreamer1.0-plugins-good",
        "timeoverlay" => "gstreamer1.0-x",
        _ => "gstreamer1.0-plugins-base",
    }
}

pub fn error_of(message: &gst::message::Error) -> anyhow::Error {
    let error = message.error();
    if error.matches(gst::CoreError::MissingPlugin)
        || error.matches(gst::StreamError::CodecNotFound)
    {
        return anyhow!(
            "no installed decoder reads it: install gstreamer1.0-libav, gstreamer1.0-plugins-good \
             and gstreamer1.0-plugins-bad"
        );
    }
    // GStreamer's vaguest messages have their cause on the last line of the debug text.
    let is_vague =
        error.matches(gst::StreamError::Failed) || error.matches(gst::ResourceError::Write);
    match message.debug().filter(|_| is_vague) {
        Some(debug) => anyhow!("{error} ({})", debug.lines().last().unwrap_or_default()),
        None => anyhow!(error),
    }
}

/// Stops when dropped.
pub struct Pipeline {
    pub inner: gst::Pipeline,
    bus: gst::Bus,
    /// Set whenever data passes a watched pad.
    moved: Arc<AtomicBool>,
}

impl Pipeline {
    pub fn new() -> Self {
        let inner = gst::Pipeline::new();
        Self {
            bus: inner.bus().expect("a pipeline has a bus"),
            inner,
            moved: Arc::default(),
        }
    }

    /// Adds the elements, and links each to the next.
    pub fn add(&self, chain: &[gst::Element]) -> Result<()> {
        self.inner.add_many(chain)?;
        Ok(gst::Element::link_many(chain)?)
    }

    /// Data that passes `pad` shows that the pipeline has not stalled.
    pub fn watcher(&self) -> impl Fn(&gst::Pad) + Send + Sync + use<> {
        let moved = self.moved.clone();
        move |pad| {
            let moved = moved.clone();
            pad.add_probe(
                gst::PadProbeType::BUFFER | gst::PadProbeType::BUFFER_LIST,
                move |_, _| {
                    moved.store(true, Ordering::Relaxed);
                    gst::PadProbeReturn::Ok
                },
            );
        }
    }

    pub fn start(&self, state: gst::State) -> Result<()> {
        if self.inner.set_state(state).is_err() {
            self.poll(gst::ClockTime::ZERO, &mut |_| {})?;
            bail!("the pipeline cannot start");
        }
        Ok(())
    }

    pub fn play_to_end(&self, warn: &mut dyn FnMut(String)) -> Result<()> {
        self.start(gst::State::Playing)?;
        self.until(|| Ok(self.poll(POLL, warn)?.then_some(())))
    }

    /// Handles the messages that come within `timeout`, and returns whether the end has come.
    pub fn poll(&self, mut timeout: gst::ClockTime, warn: &mut dyn FnMut(String)) -> Result<bool> {
        while let Some(message) = self.bus.timed_pop(timeout) {
            match message.view() {
                gst::MessageView::Eos(_) => return Ok(true),
                gst::MessageView::Error(error) => return Err(error_of(error)),
                gst::MessageView::Warning(warning) => warn(warning.error().to_string()),
                _ => timeout = gst::ClockTime::ZERO,
            }
        }
        Ok(false)
    }

    /// Calls `step`, which waits a moment, until it gives something.
    pub fn until<T>(&self, mut step: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut last_move = Instant::now();
        loop {
            interrupt::check()?;
            if let Some(result) = step()? {
                return Ok(result);
            }
            if self.moved.swap(false, Ordering::Relaxed) {
                last_move = Instant::now();
            }
            ensure!(
                last_move.elapsed() < STALL,
                "nothing has moved for {} seconds",
                STALL.as_secs()
            );
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // There is nothing left to do about a failure.
        let _ = self.inner.set_state(gst::State::Null);
    }
}

/// A source that takes the next of `packets` whenever downstream is ready for it.
pub fn feeder(mut packets: Packets, duration: Option<gst::ClockTime>) -> gst::Element {
    let source = AppSrc::builder().format(gst::Format::Time).build();
    source.set_duration(duration);
    // Pushing fails only while the pipeline stops, and whoever stops it knows why.
    let feed = move |source: &AppSrc, _| match packets.next() {
        Some(Ok(Packet {
            caps,
            mut buffer,
            time,
        })) => {
            let time = time.map(clock_time);
            buffer.make_mut().set_pts(time);
            buffer.make_mut().set_dts(time);
            source.set_caps(Some(&caps));
            let _ = source.push_buffer(buffer);
        }
        Some(Err(error)) => gst::element_error!(source, gst::ResourceError::Read, ("{error:#}")),
        None => drop(source.end_of_stream()),
    };
    source.set_callbacks(AppSrcCallbacks::builder().need_data(feed).build());
    source.upcast()
}

/// The packets that come out of a pipeline.
pub struct Reader {
    pub pipeline: Pipeline,
    sink: AppSink,
    warn: Box<dyn FnMut(String) + Send>,
}

impl Reader {
    /// Plays `pipeline`, in which `last` is the element to read from.
    pub fn new(
        pipeline: Pipeline,
        last: &gst::Element,
        warn: impl FnMut(String) + Send + 'static,
    ) -> Result<Self> {
        let sink = AppSink::builder()
            .sync(false)
            .max_buffers(3)
            .enable_last_sample(false)
            .wait_on_eos(false)
            // Sound from before the start primes its decoder.
            .drop_out_of_segment(false)
            .build();
        pipeline.inner.add(&sink)?;
        last.link(&sink)?;
        pipeline.start(gst::State::Playing)?;
        Ok(Self {
            pipeline,
            sink,
            warn: Box::new(warn),
        })
    }

    fn pull(&mut self) -> Result<Option<Packet>> {
        let sample = self.pipeline.until(|| {
            let sample = self.sink.try_pull_sample(POLL);
            let has_ended = sample.is_none() && self.sink.is_eos();
            self.pipeline.poll(gst::ClockTime::ZERO, &mut self.warn)?;
            Ok((sample.is_some() || has_ended).then_some(sample))
        })?;
        let packet = |sample: gst::Sample| {
            let buffer = sample.buffer_owned().context("a sample is empty")?;
            Ok(Packet {
                caps: sample.caps_owned().context("a sample has no caps")?,
                time: sample
                    .segment()
                    .and_then(|segment| stream_time(segment, buffer.pts())),
                buffer,
            })
        };
        sample.map(packet).transpose()
    }
}

impl Iterator for Reader {
    type Item = Result<Packet>;

    fn next(&mut self) -> Option<Result<Packet>> {
        self.pull().transpose()
    }
}
