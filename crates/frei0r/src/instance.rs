//! One use of a plugin. A frame depends only on the controls and the time, as editors draw frames in any order.

use std::error::Error;

use screenwarp_engine::animation::follow::{FrameNumber, Scene};
use screenwarp_engine::animation::time::from_seconds;
use screenwarp_engine::animation::{AnimationEvent, Animator, FrameTime};
use screenwarp_engine::params::choices::{Backend, Enumeration};
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::settings::CUES;
use screenwarp_engine::params::settings::PROGRESS;
use screenwarp_engine::params::{Param, Reuse, Role, Setting, Settings, Value};
use screenwarp_engine::picture::format::Format;
use screenwarp_engine::picture::frame::{Plane, PlaneMut, Planes, PlanesMut};
use screenwarp_engine::picture::layout::{MAX_PIXELS, MAX_SIDE, Picture};
use screenwarp_engine::render::{BackendOptions, Renderer};

use crate::plugin::{ControlValue, Plugin};

pub const PIXEL_BYTES: usize = 4;

/// In seconds. FFmpeg 5.1 can give any number for the time.
const LATEST: f64 = 1e9;

pub struct Instance {
    pub plugin: &'static Plugin,
    pub size: [usize; 2],
    /// The value of each of the plugin's controls.
    controls: Vec<ControlValue>,
    /// Whether the settings can be used. `None` after a control has changed.
    checked: Option<Result<(), String>>,
    settings: Settings,
    presets: PresetStore,
    animator: Animator,
    renderer: Renderer,
}

impl Instance {
    pub fn new(plugin: &'static Plugin, size: [usize; 2]) -> Option<Self> {
        let presets = PresetStore::standard();
        let mut settings = Settings::new(plugin.role, presets.clone());
        // The controls count as an effect, so that nothing spins unasked.
        settings.set_bound_effect(plugin.role == Role::Filter);
        Some(Self {
            controls: plugin
                .controls
                .iter()
                .map(|control| control.default.clone())
                .collect(),
            checked: None,
            animator: Animator::default(),
            renderer: Renderer::new(&BackendOptions::default()).ok()?,
            plugin,
            size,
            settings,
            presets,
        })
    }

    pub fn control(&self, index: usize) -> Option<&ControlValue> {
        self.controls.get(index)
    }

    /// MLT sets every control again for each frame.
    pub fn set(&mut self, index: usize, value: ControlValue) {
        if self.controls[index] != value {
            (self.controls[index], self.checked) = (value, None);
        }
    }

    /// The first value of a parameter counts.
    fn wanted_values(&self) -> Result<Vec<(&'static Param, Value)>, String> {
        let mut values = Vec::new();
        // `settings` comes before the controls, which it wins over. Within it, the last value counts.
        let mut controls = Vec::from_iter(self.plugin.controls.iter().zip(&self.controls));
        controls.sort_by_key(|(control, _)| control.param.is_some());
        for (control, value) in controls {
            let given = control.values(value, self.plugin.role)?;
            values.extend(given.into_iter().rev());
        }
        values.push((
            const { Param::named("backend") },
            Value::Choice(Backend::Cpu.index()),
        ));
        if values.iter().any(|(param, _)| *param == PROGRESS) {
            values.retain(|(param, _)| *param != CUES);
        } else if self.plugin.role == Role::Mix {
            values.push((CUES, Value::Text("0".into())));
        }
        Ok(values)
    }

    /// Reads only the presets, formulas and files that have changed, as a keyframed number changes in every frame.
    fn update_settings(&mut self) -> Result<(), Box<dyn Error>> {
        let wanted = self.wanted_values()?;
        for param in self.plugin.role.params() {
            match wanted.iter().find(|(other, _)| *other == param) {
                Some((_, value))
                    if !self.settings.is_set(param) || self.settings.get(param) != *value =>
                {
                    let mut setting = Setting::new(param, value.clone(), &self.presets);
                    setting.read_files(Reuse::Allowed);
                    self.settings.insert(setting);
                }
                None if self.settings.is_set(param) => self.settings.reset(param),
                _ => {}
            }
        }
        self.settings.check()?;
        self.animator = Animator::default();
        Ok(self.renderer.update(&BackendOptions::of(&self.settings))?)
    }

    /// `time` is in seconds. A filter has one of the `sources`, and a transition two.
    pub fn draw(
        &mut self,
        time: f64,
        sources: &[&[u8]],
        target: &mut [u8],
    ) -> Result<(), Box<dyn Error>> {
        if self.size.iter().any(|&side| side > MAX_SIDE) || self.size[0] * self.size[1] > MAX_PIXELS
        {
            return Err(format!(
                "A frame can have at most {MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
            )
            .into());
        }
        if self.checked.is_none() {
            self.checked = Some(self.update_settings().map_err(|error| error.to_string()));
        }
        self.checked.clone().transpose()?;

        // Most video is opaque, and is drawn faster where colour need not be weighted by alpha.
        let is_plain = self.settings.params().color >> 24 == 0xff
            && sources.iter().all(|source| is_opaque(source));
        let format = Format::by_name(if is_plain { "RGBx" } else { "RGBA" });
        let mut picture = Picture::plain(format.ok_or("a format is missing")?, self.size);
        picture.colorimetry.full_range = true;
        let position = Some(from_seconds(time.clamp(-LATEST, LATEST)));
        let length =
            Some(from_seconds(self.settings.params().cue_length)).filter(|&length| length > 0);
        self.animator.send(AnimationEvent::Flush);
        let advanced = (self.animator).advance(
            &self.settings,
            FrameTime {
                position,
                ..FrameTime::default()
            },
            || length,
        );
        let mut frame = advanced
            .map_err(|error| format!("\"{}\" needs to know the end; set cue-length", error.part))?;
        let scene = Scene {
            picture,
            input_size: self.size,
            time: position,
            number: FrameNumber::Unknown,
            regions: &[],
        };
        self.animator.follow(&self.settings, &mut frame, &scene)?;
        let (plan, weights) = match self.plugin.role {
            Role::Filter => (frame.plan(picture), [1.0, 0.0]),
            Role::Mix => (frame.mix_plan(picture), frame.mix_weights()),
        };

        let stride = self.size[0] * PIXEL_BYTES;
        let shown = sources
            .iter()
            .zip(weights)
            .filter(|(_, weight)| *weight > 0.0);
        let sources = Vec::from_iter(shown.map(|(data, _)| {
            let mut planes = Planes::default();
            planes[0] = Plane {
                data,
                top: 0,
                stride: stride as isize,
            };
            planes
        }));
        let mut planes = PlanesMut::default();
        planes[0] = PlaneMut {
            data: target,
            stride,
        };
        // With `backend=auto`, the CPU makes up for a GPU that fails.
        Ok(self
            .renderer
            .render_whole(&plan, false, &sources, &mut planes, &mut drop)?)
    }
}

fn is_opaque(frame: &[u8]) -> bool {
    let pixels = frame.as_chunks::<PIXEL_BYTES>().0.iter();
    pixels.fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24 == 0xff
}
