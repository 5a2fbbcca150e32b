//! GStreamer's elements and pipelines, with errors that name their cause.

use anyhow::{Result, anyhow, bail, ensure};
use gst::prelude::*;
use screenwarp_media::time::Nanos;

/// The names of the source elements, by which their errors are told from others.
pub const CAMERA: &str = "camera";
pub const MICROPHONE: &str = "microphone";

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the {0} is busy, unplugged or broken")]
pub struct DeviceFailure(pub &'static str);

/// How long one look at the bus waits.
pub const POLL: gst::ClockTime = gst::ClockTime::from_mseconds(50);

/// The elements built in here take the place of any that are installed.
pub fn init() -> Result<()> {
    gst::init()?;
    gstscreenwarp::plugin_register_static()?;
    // It crashes where there is no frame buffer.
    gst::ElementFactory::find("dfbvideosink").inspect(|factory| factory.set_rank(gst::Rank::NONE));
    Ok(())
}

pub fn nanos(time: gst::ClockTime) -> Nanos {
    time.nseconds().try_into().unwrap_or(Nanos::MAX)
}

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

/// As Debian and Ubuntu name it.
fn package(element: &str) -> &'static str {
    match element {
        "jpegdec" | "autovideosink" | "videoflip" => "gstreamer1.0-plugins-good",
        "facedetect" => "gstreamer1.0-opencv and opencv-data",
        _ => "gstreamer1.0-plugins-base",
    }
}

fn error_of(message: &gst::message::Error) -> anyhow::Error {
    let error = message.error();
    // GStreamer's vaguest messages have their cause on the last line of the debug text.
    let is_vague =
        error.matches(gst::StreamError::Failed) || error.matches(gst::ResourceError::Write);
    let error = match message.debug().filter(|_| is_vague) {
        Some(debug) => anyhow!("{error} ({})", debug.lines().last().unwrap_or_default()),
        None => anyhow!(error),
    };
    let is_from = |name: &&str| message.src().is_some_and(|source| source.name() == *name);
    match [CAMERA, MICROPHONE].into_iter().find(is_from) {
        Some(name) => error.context(DeviceFailure(name)),
        None => error,
    }
}

/// Handles the messages that come within `timeout`, and returns whether the end has come.
pub fn poll(bus: &gst::Bus, timeout: gst::ClockTime, warn: &mut dyn FnMut(String)) -> Result<bool> {
    let end = gst::get_timestamp() + timeout;
    while let Some(message) = bus.timed_pop(end.saturating_sub(gst::get_timestamp())) {
        match message.view() {
            gst::MessageView::Eos(_) => return Ok(true),
            gst::MessageView::Error(error) => return Err(error_of(error)),
            gst::MessageView::Warning(warning) => warn(warning.error().to_string()),
            _ => {}
        }
    }
    Ok(false)
}

/// Stops when dropped.
pub struct Pipeline {
    pub inner: gst::Pipeline,
    pub bus: gst::Bus,
}

impl Pipeline {
    pub fn new() -> Self {
        let inner = gst::Pipeline::new();
        // A microphone's clock stops when the microphone does.
        inner.use_clock(Some(&gst::SystemClock::obtain()));
        Self {
            bus: inner.bus().expect("a pipeline has a bus"),
            inner,
        }
    }

    /// Adds the elements, and links each to the next.
    pub fn add(&self, chain: &[gst::Element]) -> Result<()> {
        self.inner.add_many(chain)?;
        Ok(gst::Element::link_many(chain)?)
    }

    /// Stops the pipeline, and takes the elements and all messages out.
    pub fn remove(&self, chain: &[gst::Element]) -> Result<()> {
        self.inner.set_state(gst::State::Null)?;
        self.bus.iter().for_each(drop);
        Ok(self.inner.remove_many(chain)?)
    }

    pub fn start(&self, state: gst::State) -> Result<()> {
        if self.inner.set_state(state).is_err() {
            poll(&self.bus, gst::ClockTime::ZERO, &mut |_| {})?;
            bail!("the pipeline cannot start");
        }
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // There is nothing left to do about a failure.
        let _ = self.inner.set_state(gst::State::Null);
    }
}
