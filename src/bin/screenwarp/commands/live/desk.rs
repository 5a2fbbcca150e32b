//! Carries out keys and orders, and shows the state in the window's title.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use gst::prelude::*;

use super::keys::{Order, tell};
use crate::effect::{self, Effect};

/// Radians a second.
const SPEED_STEP: f64 = 0.25;

pub struct Desk {
    warp: gst::Element,
    preset: Option<String>,
    /// While the effect is bypassed, the strength to go back to.
    bypassed: Option<f64>,
    /// One that is to go to the window with the next frame.
    title: Arc<Mutex<Option<String>>>,
}

impl Desk {
    pub fn new(warp: &gst::Element, preset: Option<&str>) -> Self {
        let desk = Self {
            warp: warp.clone(),
            preset: preset.map(String::from),
            bypassed: None,
            title: Arc::default(),
        };
        let (title, pad) = (
            desk.title.clone(),
            warp.static_pad("src").expect("a filter has a source pad"),
        );
        pad.add_probe(gst::PadProbeType::BUFFER, move |pad, _| {
            let title = title.lock().unwrap().take();
            if let Some(title) = title {
                let mut tags = gst::TagList::new();
                tags.make_mut()
                    .add::<gst::tags::Title>(&title.as_str(), gst::TagMergeMode::Replace);
                pad.push_event(gst::event::Tag::new(tags));
            }
            gst::PadProbeReturn::Ok
        });
        desk.show_state();
        desk
    }

    /// Returns whether it was to quit. A bad order is told of, and changes nothing.
    pub fn obey(&mut self, order: Order) -> bool {
        let result = match order {
            Order::Key('q' | 'Q') => return true,
            Order::Key(key) => self.press(key.to_ascii_lowercase()),
            Order::Line(line) => self.follow(&line),
        };
        result.unwrap_or_else(|error| tell(&format!("warning: {error:#}")));
        self.show_state();
        false
    }

    fn press(&mut self, key: char) -> Result<()> {
        match key {
            ' ' => self.signal("trigger", "triggered"),
            'r' => self.signal("restart", "restarted"),
            '+' | '=' => self.change_speed(SPEED_STEP),
            '-' => self.change_speed(-SPEED_STEP),
            'm' => self.next_choice("mode"),
            'w' => self.next_choice("warp"),
            'b' => self.toggle_bypass(),
            '1'..='9' => {
                if let Some(name) = effect::preset_names().get(key as usize - '1' as usize) {
                    self.pick(name)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn follow(&mut self, line: &str) -> Result<()> {
        let first_word = |text: &str| {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (word.to_lowercase(), rest.trim().to_owned())
        };
        let (verb, rest) = first_word(line);
        match (verb.as_str(), first_word(&rest)) {
            ("trigger", _) if rest.is_empty() => self.press(' ')?,
            ("preset", _) if !rest.is_empty() => self.pick(&rest)?,
            ("set", (name, value)) if !name.is_empty() => {
                let keyframes: String = self.warp.property("keyframes");
                if name != "strength" && effect::tracks(&keyframes).any(|track| track.0 == name) {
                    bail!("keyframes drive {name}; `set keyframes` with no value removes them");
                }
                Effect::of_setting(&name, &value)?.apply_whole(&self.warp)?;
                self.bypassed.take_if(|_| name == "strength");
                tell(&format!("{name} {value}"));
            }
            _ => bail!(
                "\"{line}\" is not an order; they are trigger, preset NAME and set NAME VALUE"
            ),
        }
        Ok(())
    }

    fn signal(&self, name: &str, news: &str) {
        self.warp.emit_by_name::<()>(name, &[]);
        tell(news);
    }

    fn pick(&mut self, name: &str) -> Result<()> {
        let applied = Effect::of_preset(name).apply_whole(&self.warp);
        applied.with_context(|| format!("{name} is not loaded"))?;
        self.preset = Some(name.into());
        // A one-shot plays at once, unless it waits for a cue.
        if !self.has_cues() {
            self.warp.emit_by_name::<()>("restart", &[]);
        }
        tell(&format!("preset {name}"));
        Ok(())
    }

    fn toggle_bypass(&mut self) {
        let strength = self.bypassed.take();
        self.bypassed = strength.is_none().then(|| self.warp.property("strength"));
        self.warp.set_property("strength", strength.unwrap_or(0.0));
        tell(if strength.is_none() {
            "bypassed"
        } else {
            "no longer bypassed"
        });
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

    fn has_cues(&self) -> bool {
        !self.warp.property::<String>("cues").trim().is_empty()
    }

    fn show_state(&self) {
        let warp = self.warp.property_value("warp").serialize().ok();
        let parts = [
            Some(self.preset.as_deref().unwrap_or("your settings")),
            warp.as_deref()
                .filter(|warp| *warp != "none" && Some(*warp) != self.preset.as_deref()),
            self.has_cues().then_some("space triggers"),
            self.bypassed.map(|_| "bypassed"),
        ];
        *self.title.lock().unwrap() = Some(Vec::from_iter(parts.into_iter().flatten()).join(", "));
    }
}
