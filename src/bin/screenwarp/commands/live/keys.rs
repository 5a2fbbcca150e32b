//! The keys of `screenwarp live`, from the window, the terminal or a pipe.

use std::io::{BufRead, IsTerminal, Read};
use std::sync::mpsc::{Receiver, Sender, channel};

use gst::prelude::*;
use gst_video::NavigationEvent;

use crate::console::say;

pub const HELP: &str =
    "Keys: + and - change the speed, m the mode, w the warp, r restarts, q quits";

/// Radians a second.
const SPEED_STEP: f64 = 0.25;

/// Restores the terminal when dropped.
pub struct Keys {
    warp: gst::Element,
    pressed: Receiver<char>,
}

impl Keys {
    pub fn new(warp: &gst::Element) -> Self {
        let (sender, pressed) = channel();
        let from_input = sender.clone();
        let pad = warp.static_pad("src").expect("a filter has a source pad");
        pad.add_probe(gst::PadProbeType::EVENT_UPSTREAM, move |_, info| {
            if let Some(Ok(NavigationEvent::KeyPress { key, .. })) =
                info.event().map(|event| NavigationEvent::parse(event))
            {
                let key = match key.as_str() {
                    "plus" | "equal" | "Up" | "KP_Add" => '+',
                    "minus" | "Down" | "KP_Subtract" => '-',
                    "Escape" => 'q',
                    other => other.parse().unwrap_or(' '),
                };
                let _ = sender.send(key);
            }
            gst::PadProbeReturn::Ok
        });
        if !std::io::stdin().is_terminal() {
            std::thread::spawn(move || read_lines(&from_input));
        } else if crossterm::terminal::enable_raw_mode().is_ok() {
            std::thread::spawn(move || read_terminal(&from_input));
        }
        Self {
            warp: warp.clone(),
            pressed,
        }
    }

    /// Acts on the keys pressed so far, and returns whether one was to quit.
    pub fn handle(&self) -> bool {
        for key in self.pressed.try_iter() {
            match key.to_ascii_lowercase() {
                '+' | '=' => self.change_speed(SPEED_STEP),
                '-' => self.change_speed(-SPEED_STEP),
                'm' => self.next_choice("mode"),
                'w' => self.next_choice("warp"),
                'r' => {
                    self.warp.emit_by_name::<()>("restart", &[]);
                    tell("restarted");
                }
                'q' => return true,
                _ => {}
            }
        }
        false
    }

    fn change_speed(&self, change: f64) {
        let speed = (self.warp.property::<f64>("speed") + change).clamp(-100.0, 100.0);
        self.warp.set_property("speed", speed);
        tell(&format!("speed {speed}"));
    }

    fn next_choice(&self, property: &str) {
        let value = self.warp.property_value(property);
        if let Some((class, choice)) = glib::EnumValue::from_value(&value) {
            let next = class
                .value(choice.value() + 1)
                .unwrap_or(&class.values()[0]);
            self.warp.set_property_from_str(property, next.nick());
            tell(&format!("{property} {}", next.nick()));
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// A line of one character is that key. The end of the input means nothing.
fn read_lines(keys: &Sender<char>) {
    for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
        if let Ok(key) = String::from_utf8_lossy(&line).trim().parse() {
            let _ = keys.send(key);
        }
    }
}

/// A terminal that has been closed quits.
fn read_terminal(keys: &Sender<char>) {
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
            .for_each(|&key| keys.send(key.into()).unwrap_or(()));
    }
    let _ = keys.send('q');
}

/// A raw terminal does not go back to the left by itself.
pub fn tell(line: &str) {
    say!(
        "{line}{}",
        if std::io::stderr().is_terminal() {
            "\r"
        } else {
            ""
        }
    );
}
