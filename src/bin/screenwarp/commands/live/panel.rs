//! Lets the page of `--panel` see and steer the live picture.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use gst::prelude::*;
use screenwarp_media::time::Nanos;
use screenwarp_media::{Look, VideoFrame};
use screenwarp_panel::Host;

use super::control_command::ControlCommand;
use super::controller::Controller;
use super::frames;

const TIMEOUT: gst::ClockTime = gst::ClockTime::from_seconds(5);

/// Those who wait for a pad's next frame. No buffer is held while nobody looks.
type Waiting = Arc<Mutex<Vec<Sender<gst::Sample>>>>;

pub struct LiveHost {
    controller: Arc<Mutex<Controller>>,
    original: Waiting,
    warped: Waiting,
}

impl LiveHost {
    pub fn new(warp: &gst::Element, controller: Arc<Mutex<Controller>>) -> Self {
        let [original, warped] = ["sink", "src"].map(|name| {
            let (waiting, pad) = (Waiting::default(), warp.static_pad(name));
            let shared = waiting.clone();
            pad.expect("a filter has both pads").add_probe(
                gst::PadProbeType::BUFFER,
                move |pad, info| {
                    if let Some((buffer, caps)) = info.buffer().zip(pad.current_caps()) {
                        for sender in shared.lock().unwrap().drain(..) {
                            // The page may have given up.
                            let _ = sender
                                .send(gst::Sample::builder().buffer(buffer).caps(&caps).build());
                        }
                    }
                    gst::PadProbeReturn::Ok
                },
            );
            waiting
        });
        Self {
            controller,
            original,
            warped,
        }
    }

    fn run(&self, command: ControlCommand) -> Result<()> {
        self.controller.lock().unwrap().run(command).map(drop)
    }
}

impl Host for LiveHost {
    fn look(&self) -> Look {
        self.controller.lock().unwrap().look.clone()
    }

    fn set_look(&self, look: Look) -> Result<()> {
        self.controller.lock().unwrap().accept(look.settings, None)
    }

    fn frame(&self, _: Nanos, is_original: bool) -> Result<VideoFrame> {
        let (sender, samples) = channel();
        let waiting = if is_original {
            &self.original
        } else {
            &self.warped
        };
        waiting.lock().unwrap().push(sender);
        let sample = samples
            .recv_timeout(TIMEOUT.into())
            .ok()
            .context("No frame has come yet")?;
        frames::copy(&gst_video::convert_sample(
            &sample,
            &frames::CAPS.parse()?,
            Some(TIMEOUT),
        )?)
    }

    fn trigger(&self) -> Result<()> {
        self.run(ControlCommand::Trigger)
    }

    fn set_bypass(&self, is_on: bool) -> Result<()> {
        self.run(ControlCommand::Bypass { is_on: Some(is_on) })
    }

    fn is_bypassed(&self) -> bool {
        self.controller.lock().unwrap().is_bypassed
    }
}
