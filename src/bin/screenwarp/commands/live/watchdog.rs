//! Notices when a source goes silent, which PipeWire and others do not report, and when the time is up.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use gst::prelude::*;
use screenwarp_media::interrupt;
use screenwarp_media::time::Nanos;

use super::keys::warn;
use super::pipeline::{self, CAMERA, DeviceFailure, POLL, nanos};

/// Seconds that may pass before a frame, as a camera starts or a stream buffers.
const PICTURE_TIMEOUT: u64 = 60;
/// Seconds that one of several cameras gets for its first frame.
const TRIAL_TIMEOUT: u64 = 10;
/// Seconds that a device may be silent once the picture runs.
const DEVICE_TIMEOUT: u64 = 5;
/// How long the microphone may have been silent when a recording ends.
const FINAL_TIMEOUT: gst::ClockTime = gst::ClockTime::from_mseconds(1500);
/// The same, for a microphone that has not given anything yet.
const START_TIMEOUT: gst::ClockTime = gst::ClockTime::from_mseconds(600);

pub struct Watchdog {
    picture: Arc<Activity>,
    camera: Option<Arc<Activity>>,
    microphone: Option<Arc<Activity>>,
    is_due: Arc<AtomicBool>,
}

/// When buffers have left an element.
#[derive(Default)]
struct Activity {
    has_begun: AtomicBool,
    /// Polls are counted rather than seconds, since they stand still while the process is stopped.
    idle_polls: AtomicU32,
}

impl Activity {
    fn of(element: &gst::Element) -> Result<Arc<Self>> {
        let activity = Arc::<Self>::default();
        let (shared, pad) = (
            activity.clone(),
            element.static_pad("src").context("no source pad")?,
        );
        pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            shared.has_begun.store(true, Relaxed);
            shared.idle_polls.store(0, Relaxed);
            gst::PadProbeReturn::Ok
        });
        Ok(activity)
    }

    /// Counts a poll, and returns the seconds since the last buffer.
    fn poll(&self) -> u64 {
        (POLL * u64::from(self.idle_polls.fetch_add(1, Relaxed))).seconds()
    }
}

impl Watchdog {
    /// Frames stop at `warp` once `duration` has passed since the first.
    pub fn new(
        warp: &gst::Element,
        microphone: Option<&gst::Element>,
        duration: Option<Nanos>,
    ) -> Result<Self> {
        let (is_due, first) = (Arc::<AtomicBool>::default(), OnceLock::new());
        let (shared, pad) = (
            is_due.clone(),
            warp.static_pad("sink").context("no sink pad")?,
        );
        pad.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
            let time = || {
                let event = pad.sticky_event::<gst::event::Segment>(0)?;
                let own = event
                    .segment()
                    .downcast_ref::<gst::ClockTime>()?
                    .to_running_time(info.buffer()?.pts());
                own.or_else(|| pad.parent_element()?.current_running_time())
                    .map(nanos)
            };
            let elapsed = time().map(|time| time - first.get_or_init(|| time));
            if elapsed
                .zip(duration)
                .is_some_and(|(elapsed, duration)| elapsed >= duration)
            {
                shared.store(true, Relaxed);
            }
            match shared.load(Relaxed) {
                // With `Drop`, GStreamer 1.22 would log a critical for each frame.
                true => {
                    info.take_buffer();
                    gst::PadProbeReturn::Handled
                }
                false => gst::PadProbeReturn::Ok,
            }
        });
        Ok(Self {
            picture: Activity::of(warp)?,
            camera: None,
            microphone: microphone.map(Activity::of).transpose()?,
            is_due,
        })
    }

    pub fn watch_camera(&mut self, source: &gst::Element) -> Result<()> {
        let camera = self.camera.insert(Activity::of(source)?).clone();
        let pad = source.static_pad("src").context("no source pad")?;
        // A camera that fails to start ends the stream, which would end the next camera's recording.
        pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
            let is_end = info
                .event()
                .is_some_and(|event| event.type_() == gst::EventType::Eos);
            if !is_end || camera.has_begun.load(Relaxed) {
                return gst::PadProbeReturn::Ok;
            }
            info.take_event();
            gst::PadProbeReturn::Handled
        });
        Ok(())
    }

    /// Waits for the first frame of a camera that has others to stand in for it.
    pub fn await_camera(&self, bus: &gst::Bus) -> Result<()> {
        let camera = self.camera.as_ref().context("there is no camera")?;
        while !camera.has_begun.load(Relaxed) && !interrupt::happened() {
            pipeline::poll(bus, POLL, &mut warn)?;
            if camera.poll() >= TRIAL_TIMEOUT {
                let stall = anyhow!("no frame has come for {TRIAL_TIMEOUT} seconds");
                return Err(stall.context(DeviceFailure(CAMERA)));
            }
        }
        Ok(())
    }

    /// To be called after each poll of the bus. Returns whether the time is up.
    pub fn poll(&self) -> Result<bool> {
        ensure!(
            self.picture.poll() < PICTURE_TIMEOUT,
            "no frame has come for {PICTURE_TIMEOUT} seconds"
        );
        for (name, device) in [("camera", &self.camera), ("microphone", &self.microphone)] {
            let device = device
                .as_ref()
                .filter(|_| self.picture.has_begun.load(Relaxed));
            ensure!(
                device.is_none_or(|device| device.poll() < DEVICE_TIMEOUT),
                "the {name} has given nothing for {DEVICE_TIMEOUT} seconds; is it unplugged?"
            );
        }
        Ok(self.is_due.load(Relaxed))
    }

    /// Lets no more frames through, as a decoder has some waiting. Fails if the audio ended before the picture.
    pub fn finish(&self) -> Result<()> {
        self.is_due.store(true, Relaxed);
        let is_stalled = |device: &Arc<Activity>| {
            let idle = POLL * u64::from(device.idle_polls.load(Relaxed));
            idle >= if device.has_begun.load(Relaxed) {
                FINAL_TIMEOUT
            } else {
                START_TIMEOUT
            }
        };
        ensure!(
            !self.microphone.as_ref().is_some_and(is_stalled),
            "the microphone has given nothing, so audio is missing from the recording"
        );
        Ok(())
    }
}
