//! The keys of `screenwarp live`, from the terminal and from the window.

use std::io::IsTerminal;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyModifiers};
use gst::prelude::*;
use gst_video::NavigationEvent;

pub const HELP: &str = "Keys: + and - change the speed, m the mode, r restarts, q quits";

/// Radians a second.
const SPEED_STEP: f64 = 0.25;

/// Restores the terminal when dropped.
pub struct Keys {
    warp: gst::Element,
    from_window: Receiver<char>,
    has_terminal: bool,
}

impl Keys {
    pub fn new(warp: &gst::Element) -> Self {
        let (sender, from_window) = channel();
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
        let has_terminal =
            std::io::stdin().is_terminal() && crossterm::terminal::enable_raw_mode().is_ok();
        Self {
            warp: warp.clone(),
            from_window,
            has_terminal,
        }
    }

    /// Acts on the keys pressed so far, and returns whether one was to quit.
    pub fn handle(&self) -> bool {
        while let Some(key) = self.from_window.try_recv().ok().or_else(|| self.typed()) {
            match key.to_ascii_lowercase() {
                '+' | '=' => self.change_speed(SPEED_STEP),
                '-' => self.change_speed(-SPEED_STEP),
                'm' => self.next_mode(),
                'r' => {
                    self.warp.emit_by_name::<()>("restart", &[]);
                    say("restarted");
                }
                'q' => return true,
                _ => {}
            }
        }
        false
    }

    fn typed(&self) -> Option<char> {
        let is_waiting = self.has_terminal && crossterm::event::poll(Duration::ZERO).ok()?;
        let Event::Key(key) = is_waiting.then(crossterm::event::read)?.ok()? else {
            return None;
        };
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => Some('q'),
            KeyCode::Esc => Some('q'),
            KeyCode::Up => Some('+'),
            KeyCode::Down => Some('-'),
            code => code.as_char(),
        }
    }

    fn change_speed(&self, change: f64) {
        let speed = (self.warp.property::<f64>("speed") + change).clamp(-100.0, 100.0);
        self.warp.set_property("speed", speed);
        say(&format!("speed {speed}"));
    }

    fn next_mode(&self) {
        if let Some((class, mode)) = glib::EnumValue::from_value(&self.warp.property_value("mode"))
        {
            let next = class.value(mode.value() + 1).unwrap_or(&class.values()[0]);
            self.warp.set_property_from_str("mode", next.nick());
            say(&format!("mode {}", next.nick()));
        }
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// A raw terminal does not go back to the left by itself.
pub fn say(line: &str) {
    eprintln!(
        "{line}{}",
        if std::io::stderr().is_terminal() {
            "\r"
        } else {
            ""
        }
    );
}
