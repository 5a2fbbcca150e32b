//! Waits for the end of a playing pipeline, and meanwhile carries out keys and commands.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use screenwarp_media::interrupt;

use super::controller::Controller;
use super::keys::{self, Keyboard, TypedInput, tell, warn};
use super::pipeline::{self, POLL, Pipeline};
use super::recording::Recording;
use super::watchdog::Watchdog;
use crate::console::say;

fn obey(controller: &Mutex<Controller>, input: TypedInput) -> Result<()> {
    let mut controller = controller.lock().unwrap();
    let command = match input {
        TypedInput::Key(key) => controller.command_for(key),
        TypedInput::Line(line) => Some(line.parse()?),
    };
    command.map_or(Ok(()), |command| {
        controller.run(command).map(|news| tell(&news))
    })
}

pub fn play(
    pipeline: &Pipeline,
    warp: &gst::Element,
    controller: &Arc<Mutex<Controller>>,
    watchdog: &Watchdog,
    recording: Option<&Recording>,
) -> Result<()> {
    #[cfg(unix)]
    let _listener = {
        let controller = controller.clone();
        let listener =
            super::socket::Listener::start(move |command| controller.lock().unwrap().run(command));
        listener
            .inspect_err(|error| say!("warning: `screenwarp control` cannot reach this: {error:#}"))
    };
    say!("{}", keys::HELP);
    let keys = Keyboard::new(warp);
    let step = || -> Result<bool> {
        let has_ended = pipeline::poll(&pipeline.bus, POLL, &mut warn)?;
        for input in keys.inputs.try_iter() {
            obey(controller, input).unwrap_or_else(|error| warn(format!("{error:#}")));
        }
        Ok(has_ended
            || watchdog.poll()?
            || controller.lock().unwrap().has_quit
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
        result => result.context("the video stopped"),
    }
}
