//! The keys of `screenwarp live`, from the window, the terminal or a pipe.

use std::io::{BufRead, IsTerminal, Read};
use std::sync::mpsc::{Receiver, Sender, channel};

use gst::prelude::*;
use gst_video::NavigationEvent;

use super::pipeline::POLL;
use crate::console::say;

pub const HELP: &str = "Keys: space triggers, 1 to 9 pick a preset, b bypasses, + and - change the speed, \
                        m the mode, w the warp, r restarts, q quits";

/// What the keys 1 to 9 pick. The list is fixed, so that a key keeps its meaning.
pub const PRESETS: [&str; 9] = [
    "daydream",
    "dizzy",
    "dream",
    "flashback",
    "heat-haze",
    "memory",
    "shockwave",
    "teleport",
    "teleport-in",
];

pub enum TypedInput {
    Key(char),
    Line(String),
}

/// Restores the terminal when dropped.
pub struct Keyboard {
    pub inputs: Receiver<TypedInput>,
}

impl Keyboard {
    pub fn new(warp: &gst::Element) -> Self {
        let (sender, inputs) = channel();
        let from_input = sender.clone();
        let pad = warp.static_pad("src").expect("a filter has a source pad");
        pad.add_probe(gst::PadProbeType::EVENT_UPSTREAM, move |_, info| {
            if let Some(Ok(NavigationEvent::KeyPress { key, .. })) =
                info.event().map(|event| NavigationEvent::parse(event))
            {
                let key = match key.as_str() {
                    "plus" | "equal" | "Up" | "KP_Add" => Some('+'),
                    "minus" | "Down" | "KP_Subtract" => Some('-'),
                    "space" => Some(' '),
                    "Escape" => Some('q'),
                    other => other.trim_start_matches("KP_").parse().ok(),
                };
                let _ = key.map(|key| sender.send(TypedInput::Key(key)));
            }
            gst::PadProbeReturn::Ok
        });
        if !std::io::stdin().is_terminal() {
            std::thread::spawn(move || read_lines(&from_input));
        } else if crossterm::terminal::enable_raw_mode().is_ok() {
            std::thread::spawn(move || read_terminal(&from_input));
        }
        Self { inputs }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// A line of one character is that key. The input's end is not final, as a named pipe can get a new writer.
fn read_lines(inputs: &Sender<TypedInput>) {
    loop {
        for line in std::io::stdin().lock().split(b'\n') {
            let Ok(line) = line else { return };
            let line = String::from_utf8_lossy(&line).replace(['\r', '\u{feff}', '\0'], "");
            let _ = match line.parse().or_else(|_| line.trim().parse()) {
                Ok(key) => inputs.send(TypedInput::Key(key)),
                Err(_) if line.trim().is_empty() => continue,
                Err(_) => inputs.send(TypedInput::Line(line.trim().into())),
            };
        }
        std::thread::sleep(POLL.into());
    }
}

/// A terminal that has been closed quits.
fn read_terminal(keys: &Sender<TypedInput>) {
    const CONTROL_C: u8 = 3;
    const ESCAPE: u8 = 0x1b;
    let mut bytes = [0; 64];
    while let Ok(count @ 1..) = std::io::stdin().read(&mut bytes) {
        let typed: &[u8] = match &bytes[..count] {
            [CONTROL_C] | [ESCAPE] => b"q",
            [ESCAPE, _, b'A'] => b"+",
            [ESCAPE, _, b'B'] => b"-",
            [ESCAPE, ..] => b"",
            typed => typed,
        };
        typed
            .iter()
            .for_each(|&key| keys.send(TypedInput::Key(key.into())).unwrap_or(()));
    }
    let _ = keys.send(TypedInput::Key('q'));
}

/// A raw terminal does not go back to the left by itself.
pub fn tell(line: &str) {
    let end = std::io::stderr().is_terminal().then_some("\r");
    say!("{line}{}", end.unwrap_or_default());
}

pub fn warn(warning: String) {
    tell(&format!("warning: {warning}"));
}
