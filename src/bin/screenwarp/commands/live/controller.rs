//! Carries out keys and commands, and shows the state in the window's title.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use screenwarp_engine::params::settings::{PRESET, SPEED, STRENGTH};
use screenwarp_engine::params::{Flag, Kind, Param, Settings, Value};
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_media::{Look, check_times};

use super::control_command::ControlCommand;
use super::keys::PRESETS;
use super::pipeline::nanos;

/// Radians a second.
const SPEED_STEP: f64 = 0.25;
const CROSSFADE_SECONDS: f64 = 0.4;
const WARP: &Param = Param::named("warp");

pub struct Controller {
    element: gst::Element,
    /// What the user has chosen. Each change is tried on a copy first, so none can stop the video.
    chosen: Settings,
    /// What the user has chosen, with the default preset added if it applies.
    pub look: Look,
    pub is_bypassed: bool,
    pub has_quit: bool,
    /// The properties that are set on the element, in the order of the table.
    properties: Vec<(&'static Param, Value)>,
    /// The label that was followed at the start.
    followed: Option<String>,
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
    /// Gives the look to the element.
    pub fn new(element: &gst::Element, look: &Look) -> Result<Self> {
        let mut controller = Self {
            element: element.clone(),
            chosen: look.settings.clone(),
            look: look.changed_to(with_default_preset(look.settings.clone())?)?,
            is_bypassed: false,
            has_quit: false,
            properties: Vec::new(),
            followed: look.settings.followed_label().map(Into::into),
            title: Arc::default(),
        };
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
        controller.update_element(None, false);
        Ok(controller)
    }

    /// `None` for a key that does nothing.
    pub fn command_for(&self, key: char) -> Option<ControlCommand> {
        let settings = &self.look.settings;
        let set = |param: &Param, value: Value| ControlCommand::Set {
            name: param.name.into(),
            value: param.kind.format(&value),
        };
        let speed = |change| {
            set(
                SPEED,
                Value::Number(SPEED.clamp(settings.params().speed + change)),
            )
        };
        let next = |param: &Param| match (param.kind, settings.get(param)) {
            (Kind::Choice(choices), Value::Choice(index)) => {
                Some(set(param, Value::Choice((index + 1) % choices.len())))
            }
            _ => None,
        };
        Some(match key.to_ascii_lowercase() {
            ' ' => ControlCommand::Trigger,
            'r' => ControlCommand::Restart,
            '+' | '=' => speed(SPEED_STEP),
            '-' => speed(-SPEED_STEP),
            'm' => next(const { Param::named("mode") })?,
            'w' => next(WARP)?,
            'b' => ControlCommand::Bypass { is_on: None },
            'q' => ControlCommand::Quit,
            '1'..='9' => ControlCommand::Preset {
                name: PRESETS[key as usize - '1' as usize].into(),
            },
            _ => return None,
        })
    }

    /// Returns what it has done. After an error, nothing has changed.
    pub fn run(&mut self, command: ControlCommand) -> Result<String> {
        let mut chosen = self.chosen.clone();
        Ok(match command {
            ControlCommand::Trigger => self.signal("trigger", "triggered"),
            ControlCommand::Restart => self.signal("restart", "restarted"),
            ControlCommand::Quit => {
                self.has_quit = true;
                "quitting".into()
            }
            ControlCommand::Bypass { is_on } => {
                self.is_bypassed = is_on.unwrap_or(!self.is_bypassed);
                self.update_element(None, true);
                if self.is_bypassed {
                    "bypassed"
                } else {
                    "no longer bypassed"
                }
                .into()
            }
            ControlCommand::Preset { name } => {
                chosen.set_text(PRESET.name, &name)?;
                chosen.yield_to_preset();
                (self.accept(chosen, Some(PRESET)))
                    .with_context(|| format!("{name} is not loaded"))?;
                format!("preset {name}")
            }
            ControlCommand::Reset { name } => {
                chosen.reset(chosen.param(&name)?);
                self.accept(chosen, None)?;
                format!("{name} is reset")
            }
            ControlCommand::Set { name, value } => {
                let param = chosen.param(&name)?;
                ensure!(
                    param.has(Flag::TrackMultiplies) || !chosen.has_own_track(param),
                    "keyframes drive {name}; `reset keyframes` removes them"
                );
                chosen.set_text(&name, &value)?;
                self.accept(chosen, Some(param))?;
                format!("{name} {value}")
            }
        })
    }

    /// Keeps the changed settings only if the element can play them. The `renewed` parameter is set even if
    /// it has not changed, so that its file or its preset is read again.
    pub fn accept(&mut self, chosen: Settings, renewed: Option<&Param>) -> Result<()> {
        let look = self.look.changed_to(with_default_preset(chosen.clone())?)?;
        let (before, after) = (&self.look.settings, &look.settings);
        ensure!(
            look.has_moving_pictures_of(&self.look),
            "a moving mask or map is chosen at the start, and stays until live ends"
        );
        ensure!(
            after
                .followed_label()
                .is_none_or(|label| self.followed.as_deref() == Some(label)),
            "a detector is added only at the start, by --follow"
        );
        check_times(after, || self.element.query_duration().map(nanos))?;
        if BackendOptions::of(after) != BackendOptions::of(before) {
            Renderer::new(&BackendOptions::of(after))?;
        }
        let mut params = after.role().params();
        let is_saved_anew =
            params.any(|param| before.preset_value(param) != after.preset_value(param));
        let renewed = renewed.or(is_saved_anew.then_some(PRESET));
        let is_changed = |param| renewed == Some(param) || before.get(param) != after.get(param);
        // A number can be dragged, and must follow at once.
        let mut others =
            (after.role().params()).filter(|param| !matches!(param.kind, Kind::Number { .. }));
        let ends_bypass = self.is_bypassed && renewed == Some(STRENGTH);
        let eases = others.any(is_changed) || ends_bypass;
        // A one-shot plays at once, unless it waits for a cue.
        let restarts = is_changed(PRESET) && !after.has_cues();
        self.is_bypassed &= !ends_bypass;
        (self.chosen, self.look) = (chosen, look);
        self.update_element(renewed, eases);
        if restarts {
            self.element.emit_by_name::<()>("restart", &[]);
        }
        Ok(())
    }

    /// Sets and resets the properties that have changed.
    fn update_element(&mut self, renewed: Option<&Param>, eases: bool) {
        let settings = &self.look.settings;
        let property = |param| match param {
            _ if param == STRENGTH && self.is_bypassed => Some((param, Value::Number(0.0))),
            // A moving mask or map comes through a pad.
            _ if settings.is_left_to_host(param) => Some((param, Value::Path("".into()))),
            _ => settings.is_set(param).then(|| (param, settings.get(param))),
        };
        let wanted = Vec::from_iter(settings.role().params().filter_map(property));
        let before = std::mem::replace(&mut self.properties, wanted);
        if eases {
            self.element
                .emit_by_name::<()>("crossfade", &[&CROSSFADE_SECONDS]);
        }
        for property @ (param, value) in &self.properties {
            match value {
                _ if before.contains(property) && renewed != Some(param) => {}
                Value::Text(text) => self.element.set_property(param.name, &**text),
                Value::Path(path) => self.element.set_property(param.name, path),
                _ => (self.element).set_property_from_str(param.name, &param.kind.format(value)),
            }
        }
        for (param, _) in before {
            if self.properties.iter().all(|(kept, _)| *kept != param) {
                self.element.emit_by_name::<()>("reset", &[&param.name]);
            }
        }
        self.show_state();
    }

    fn signal(&self, name: &str, news: &str) -> String {
        self.element.emit_by_name::<()>(name, &[]);
        news.into()
    }

    fn show_state(&self) {
        let [preset, warp] =
            [PRESET, WARP].map(|param| param.kind.format(&self.look.settings.get(param)));
        let parts = [
            Some(if preset.is_empty() {
                "your settings"
            } else {
                &preset
            }),
            Some(warp.as_str()).filter(|warp| *warp != "none" && *warp != preset),
            self.look.settings.has_cues().then_some("space triggers"),
            self.is_bypassed.then_some("bypassed"),
        ];
        *self.title.lock().unwrap() = Some(Vec::from_iter(parts.into_iter().flatten()).join(", "));
    }
}
