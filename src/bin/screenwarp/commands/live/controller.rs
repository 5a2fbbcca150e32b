//! Carries out keys and commands, and shows the state in the window's title.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use screenwarp_engine::params::settings::{MAP, MASK, PRESET, SPEED, STRENGTH};
use screenwarp_engine::params::{Flag, Kind, Param, Settings, Value};
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_media::check_times;

use super::keys::{Command, PRESETS, tell, warn};
use super::pipeline::nanos;

/// Radians a second.
const SPEED_STEP: f64 = 0.25;
const WARP: &Param = Param::named("warp");

pub struct Controller {
    element: gst::Element,
    /// What the user has chosen. Each change is tried on a copy first, so none can stop the video.
    chosen: Settings,
    /// What the element has, which includes the default preset.
    settings: Settings,
    /// The label that was followed at the start.
    followed: Option<String>,
    /// While the effect is bypassed, the strength to go back to.
    bypassed: Option<f64>,
    /// A title that is to go to the window with the next frame.
    title: Arc<Mutex<Option<String>>>,
}

/// The element's default effect is a spin, which on a camera soon turns to noise.
fn with_default_preset(mut settings: Settings) -> Result<Settings> {
    if settings.is_default_effect() {
        let has_cues = settings.has_cues();
        settings.set_text(PRESET.name, if has_cues { "teleport" } else { "dream" })?;
    }
    Ok(settings)
}

impl Controller {
    /// Gives the settings to the element.
    pub fn new(element: &gst::Element, chosen: Settings) -> Result<Self> {
        let controller = Self {
            element: element.clone(),
            settings: with_default_preset(chosen.clone())?,
            followed: chosen.followed_label().map(Into::into),
            chosen,
            bypassed: None,
            title: Arc::default(),
        };
        let settings = &controller.settings;
        for param in settings
            .role()
            .params()
            .filter(|param| settings.is_set(param) || settings.is_left_to_host(param))
        {
            controller.set_property(param);
        }
        let title = controller.title.clone();
        let pad = element
            .static_pad("src")
            .expect("a filter has a source pad");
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
        controller.show_state();
        Ok(controller)
    }

    /// Returns whether it was to quit. A bad command gives a warning, and changes nothing.
    pub fn run(&mut self, command: Command) -> bool {
        let result = match command {
            Command::Key('q' | 'Q') => return true,
            Command::Key(key) => self.press(key.to_ascii_lowercase()),
            Command::Line(line) => self.run_line(&line),
        };
        result.unwrap_or_else(|error| warn(format!("{error:#}")));
        self.show_state();
        false
    }

    fn press(&mut self, key: char) -> Result<()> {
        match key {
            ' ' => self.signal("trigger", "triggered"),
            'r' => self.signal("restart", "restarted"),
            '+' | '=' => self.change_speed(SPEED_STEP)?,
            '-' => self.change_speed(-SPEED_STEP)?,
            'm' => self.next_choice(const { Param::named("mode") })?,
            'w' => self.next_choice(WARP)?,
            'b' => self.toggle_bypass()?,
            '1'..='9' => self.pick(PRESETS[key as usize - '1' as usize])?,
            _ => {}
        }
        Ok(())
    }

    fn run_line(&mut self, line: &str) -> Result<()> {
        let first_word = |text: &str| {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (word.to_lowercase(), rest.trim().to_owned())
        };
        let (verb, rest) = first_word(line);
        match (verb.as_str(), first_word(&rest)) {
            ("trigger", _) if rest.is_empty() => self.press(' ')?,
            ("preset", _) if !rest.is_empty() => self.pick(&rest)?,
            ("reset", (name, value)) if !name.is_empty() && value.is_empty() => {
                self.reset(self.settings.param(&name)?)?;
                tell(&format!("{name} is reset"));
            }
            ("set", (name, value)) if !name.is_empty() => {
                let param = self.settings.param(&name)?;
                ensure!(
                    param.has(Flag::TrackMultiplies) || !self.settings.has_own_track(param),
                    "keyframes drive {name}; `reset keyframes` removes them"
                );
                self.set(param, value.trim_matches('"'))?;
                self.bypassed.take_if(|_| param == STRENGTH);
                tell(&format!("{name} {value}"));
            }
            _ => bail!(
                "\"{line}\" is not a command; they are trigger, preset NAME, set NAME VALUE and reset NAME"
            ),
        }
        Ok(())
    }

    /// Keeps the changed settings only if the element can play them.
    fn accept(&mut self, chosen: Settings) -> Result<()> {
        let settings = with_default_preset(chosen.clone())?;
        settings.check()?;
        for param in [MASK, MAP] {
            ensure!(
                settings.is_left_to_host(param) == self.settings.is_left_to_host(param),
                "a moving {} stays until live ends",
                param.name
            );
        }
        ensure!(
            settings
                .followed_label()
                .is_none_or(|label| self.followed.as_deref() == Some(label)),
            "a detector is added only at the start, by --follow"
        );
        check_times(&settings, || self.element.query_duration().map(nanos))?;
        if BackendOptions::of(&settings) != BackendOptions::of(&self.settings) {
            Renderer::new(&BackendOptions::of(&settings))?;
        }
        (self.chosen, self.settings) = (chosen, settings);
        Ok(())
    }

    fn set(&mut self, param: &Param, text: &str) -> Result<()> {
        let (mut changed, preset) = (self.chosen.clone(), self.text(PRESET));
        changed.set_text(param.name, text)?;
        self.accept(changed)?;
        self.set_property(param);
        if self.text(PRESET) != preset {
            self.set_property(PRESET);
        }
        Ok(())
    }

    fn reset(&mut self, param: &Param) -> Result<()> {
        let mut changed = self.chosen.clone();
        changed.reset(param);
        self.accept(changed)?;
        self.element.emit_by_name::<()>("reset", &[&param.name]);
        self.set_property(PRESET);
        Ok(())
    }

    fn set_property(&self, param: &Param) {
        match self.settings.get(param) {
            Value::Text(text) => self.element.set_property(param.name, &*text),
            // A pad brings it.
            _ if self.settings.is_left_to_host(param) => self.element.set_property(param.name, ""),
            Value::Path(path) => self.element.set_property(param.name, path),
            _ => (self.element).set_property_from_str(param.name, &self.text(param)),
        }
    }

    fn text(&self, param: &Param) -> String {
        param.kind.format(&self.settings.get(param))
    }

    fn signal(&self, name: &str, news: &str) {
        self.element.emit_by_name::<()>(name, &[]);
        tell(news);
    }

    fn pick(&mut self, name: &str) -> Result<()> {
        let mut changed = self.chosen.clone();
        changed.set_text(PRESET.name, name)?;
        changed.yield_to_preset();
        (self.accept(changed)).with_context(|| format!("{name} is not loaded"))?;
        let presets = self.element.dynamic_cast_ref::<gst::Preset>();
        presets
            .context("the element has no presets")?
            .load_preset(name)?;
        // A one-shot plays at once, unless it waits for a cue.
        if !self.settings.has_cues() {
            self.element.emit_by_name::<()>("restart", &[]);
        }
        tell(&format!("preset {name}"));
        Ok(())
    }

    fn toggle_bypass(&mut self) -> Result<()> {
        let strength = self.bypassed.take();
        self.bypassed = strength.is_none().then(|| self.settings.params().strength);
        self.set(STRENGTH, &strength.unwrap_or(0.0).to_string())?;
        tell(if strength.is_none() {
            "bypassed"
        } else {
            "no longer bypassed"
        });
        Ok(())
    }

    fn change_speed(&mut self, change: f64) -> Result<()> {
        let speed = SPEED.clamp(self.settings.params().speed + change);
        self.set(SPEED, &speed.to_string())?;
        tell(&format!("speed {speed}"));
        Ok(())
    }

    fn next_choice(&mut self, param: &Param) -> Result<()> {
        if let (Kind::Choice(choices), Value::Choice(index)) =
            (param.kind, self.settings.get(param))
        {
            let next = choices[(index + 1) % choices.len()].name;
            self.set(param, next)?;
            tell(&format!("{} {next}", param.name));
        }
        Ok(())
    }

    fn show_state(&self) {
        let [preset, warp] = [PRESET, WARP].map(|param| self.text(param));
        let parts = [
            Some(if preset.is_empty() {
                "your settings"
            } else {
                &preset
            }),
            Some(warp.as_str()).filter(|warp| *warp != "none" && *warp != preset),
            self.settings.has_cues().then_some("space triggers"),
            self.bypassed.map(|_| "bypassed"),
        ];
        *self.title.lock().unwrap() = Some(Vec::from_iter(parts.into_iter().flatten()).join(", "));
    }
}
