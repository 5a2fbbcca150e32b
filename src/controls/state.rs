//! An element's settings, and the rules for changing them before it starts and while it plays.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use gst::prelude::*;
use gst::subclass::prelude::*;
use screenwarp_engine::animation::AnimationEvent;
use screenwarp_engine::animation::time::Nanos;
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::settings::{PRESET, PROGRESS};
use screenwarp_engine::params::{
    Flag, Kind, PARAMS, Param, Reuse, Role, Setting, Settings, SettingsError, Value,
};
use screenwarp_engine::render::{ActiveBackend, BackendOptions, Renderer};

use crate::log::CAT;

pub const ACTIVE_BACKEND: &str = "active-backend";

/// The standard store, with the places that only GStreamer knows: the application's folder, and its own prefix.
pub fn preset_store() -> PresetStore {
    let mut store = PresetStore::standard();
    store.other_folders.splice(..0, gst::Preset::app_dir());
    store.add_data_folder(Path::new(env!("GSTREAMER_DATA_DIR")));
    store
}

/// All that an element must do to get the controls.
pub trait Controlled: ElementImpl {
    fn shared_state(&self) -> &Arc<SharedState>;

    fn with_controls<T>(&self, work: impl FnOnce(Controls) -> T) -> T {
        let (element, shared) = (self.obj(), self.shared_state());
        work(Controls {
            element: element.upcast_ref(),
            shared,
        })
    }
}

pub struct SharedState {
    state: Mutex<State>,
    /// Held while reading, so that files are read one at a time and in order.
    reader: Mutex<()>,
    /// Set while the element stops, so that no frame goes on waiting for a shader to compile.
    is_stopping: Arc<AtomicBool>,
}

pub(super) struct State {
    /// A change replaces them whole, so no frame sees half of one.
    pub settings: Arc<Settings>,
    /// What the next frame is to act on.
    pub events: Vec<AnimationEvent>,
    /// The length of a crossfade that the next frame is to begin.
    pub crossfade: Option<Nanos>,
    /// A mix's progress, while cues drive it.
    pub driven_progress: Option<f64>,
    is_started: bool,
    /// Whether a pad brings the map, which is an effect as the file would be.
    has_map_pad: bool,
    active: Option<ActiveBackend>,
    /// Files that were set while playing, until they have been read.
    unread: Vec<Arc<Setting>>,
}

impl SharedState {
    pub fn new(role: Role) -> Arc<Self> {
        let state = State {
            settings: Settings::new(role, preset_store()).into(),
            events: Vec::new(),
            crossfade: None,
            driven_progress: None,
            is_started: false,
            has_map_pad: false,
            active: None,
            unread: Vec::new(),
        };
        Arc::new(Self {
            state: state.into(),
            reader: Mutex::default(),
            is_stopping: Arc::default(),
        })
    }

    /// To be called before the base class changes the state, as that waits for the current frame.
    pub fn note_state_change(&self, change: gst::StateChange) {
        (self.is_stopping).store(change == gst::StateChange::PausedToReady, Ordering::Relaxed);
    }
}

impl State {
    fn send(&mut self, event: AnimationEvent) {
        if event == AnimationEvent::Trigger || !self.events.contains(&event) {
            self.events.push(event);
        }
    }

    /// What was on its way to `param` no longer counts. Returns whether that was a file.
    fn supersede(&mut self, param: &Param) -> bool {
        if param == PROGRESS {
            self.driven_progress = None;
            self.send(AnimationEvent::ProgressSet);
        }
        self.unread
            .extract_if(.., |unread| unread.param == param)
            .count()
            > 0
    }
}

#[derive(Clone, Copy)]
pub struct Controls<'a> {
    pub element: &'a gst::Element,
    shared: &'a Arc<SharedState>,
}

impl<'a> Controls<'a> {
    pub(super) fn lock(self) -> MutexGuard<'a, State> {
        self.shared.state.lock().unwrap()
    }

    pub(super) fn settings(self) -> Arc<Settings> {
        // The look-up by name allocates.
        let is_bound = self.element.has_active_control_bindings()
            && (PARAMS.iter().filter(|param| param.has(Flag::Effect)))
                .any(|param| self.element.control_binding(param.name).is_some());
        let mut state = self.lock();
        let (is_bound, settings) = (is_bound || state.has_map_pad, &mut state.settings);
        if settings.has_bound_effect() != is_bound {
            Arc::make_mut(settings).set_bound_effect(is_bound);
        }
        settings.clone()
    }

    pub fn set_map_pad(self, is_present: bool) {
        self.lock().has_map_pad = is_present;
    }

    pub(super) fn get(self, param: &Param) -> Value {
        let (settings, state) = (self.settings(), self.lock());
        let unread = state.unread.iter().find(|unread| unread.param == param);
        match (unread, state.driven_progress) {
            (Some(unread), _) => unread.value().clone(),
            (_, Some(progress)) if param == PROGRESS => Value::Number(progress),
            _ => settings.get(param),
        }
    }

    /// A file is read at the start, or in the background while playing.
    pub(super) fn set(self, param: &'static Param, value: Value) {
        // A control binding comes here for every frame, and needs no folders.
        let presets = (param == PRESET).then(preset_store).unwrap_or_default();
        let mut setting = Setting::new(param, value, &presets);
        let is_unread = matches!(param.kind, Kind::File(_)) && setting.error().is_some();
        if !is_unread {
            setting.read_files(self.reuse());
        }
        let mut state = self.lock();
        let is_being_read = state.supersede(param);
        if !(is_unread && state.is_started) {
            self.commit(state, Some(param), |settings| settings.insert(setting));
            return;
        }
        state.unread.push(setting.into());
        drop(state);
        if !is_being_read {
            let shared = self.shared.clone();
            (self.element).call_async(move |element| {
                Controls {
                    element,
                    shared: &shared,
                }
                .read_files()
            });
        }
    }

    pub(super) fn reset(self, name: &str) {
        let Some(param) = Param::find(name).filter(|_| self.element.has_property(name)) else {
            return self.warn(format!("There is no property \"{name}\" to reset"));
        };
        let mut state = self.lock();
        state.supersede(param);
        self.commit(state, None, |settings| settings.reset(param));
    }

    /// As GStreamer's presets do, it overrides what was set. Returns whether it could.
    pub(super) fn load_preset(self, name: &str) -> bool {
        let mut preset = Setting::new(PRESET, Value::Text(name.into()), &preset_store());
        preset.read_files(self.reuse());
        if name.is_empty() || preset.error().is_some() {
            return false;
        }
        // Or a file that was set earlier would arrive later, and win.
        self.read_files();
        self.commit(self.lock(), None, |settings| {
            settings.insert(preset);
            settings.yield_to_preset();
        })
    }

    pub(super) fn send(self, event: AnimationEvent) {
        self.lock().send(event);
    }

    pub fn take_crossfade(self) -> Option<Nanos> {
        self.lock().crossfade.take()
    }

    fn reuse(self) -> Reuse {
        if self.lock().is_started {
            Reuse::Never
        } else {
            Reuse::Allowed
        }
    }

    /// Reads the unread files without holding up frames or properties, until no newer one waits.
    pub(super) fn read_files(self) {
        loop {
            let reader = self.shared.reader.lock().unwrap();
            let Some(unread) = self.lock().unread.first().cloned() else {
                return;
            };
            let mut setting = Setting::clone(&unread);
            setting.read_files(Reuse::Never);
            let mut state = self.lock();
            drop(reader);
            if state
                .unread
                .first()
                .is_some_and(|first| Arc::ptr_eq(first, &unread))
            {
                state.unread.remove(0);
                self.commit(state, None, |settings| settings.insert(setting));
            }
        }
    }

    /// Makes a change, and notifies each property whose value it changes, except one that GObject
    /// notifies itself. A bad change fails the start, or is refused while playing. Returns whether
    /// it was made.
    pub(super) fn commit(
        self,
        mut state: MutexGuard<State>,
        notified: Option<&Param>,
        change: impl FnOnce(&mut Settings),
    ) -> bool {
        let (before, is_started) = (state.settings.clone(), state.is_started);
        let mut after = Settings::clone(&before);
        change(&mut after);
        if let (true, Err(error)) = (is_started, after.check()) {
            drop(state);
            self.warn_of_refusal(error);
            return false;
        }
        let after = Arc::new(after);
        state.settings = after.clone();
        drop(state);

        if is_started && after.warnings() != before.warnings() {
            after
                .warnings()
                .iter()
                .for_each(|warning| self.warn(warning));
        }
        for param in after
            .role()
            .params()
            .filter(|&param| Some(param) != notified)
        {
            if after.get(param) != before.get(param) {
                self.element.notify(param.name);
            }
        }
        true
    }

    /// Reports what could not be reported when it was set. From now on, a bad value is a warning at once.
    pub fn start(self) -> Result<(), gst::ErrorMessage> {
        let mut state = self.lock();
        Arc::make_mut(&mut state.settings).read_files();
        let (settings, checked) = (state.settings.clone(), state.settings.check());
        state.is_started = checked.is_ok();
        drop(state);
        settings
            .warnings()
            .iter()
            .for_each(|warning| self.warn(warning));
        checked.map_err(|error| match error {
            SettingsError::Invalid(_) => gst::error_msg!(gst::LibraryError::Settings, ("{error}")),
            SettingsError::File(_) | SettingsError::NotAStill(_) => {
                gst::error_msg!(gst::ResourceError::OpenRead, ("{error}"))
            }
        })
    }

    /// Like [`Self::start`], for an element that has a choice of back ends.
    pub fn start_renderer(self) -> Result<Renderer, gst::ErrorMessage> {
        self.start()?;
        let mut renderer = Renderer::new(&BackendOptions::of(&self.settings()))
            .inspect_err(|_| self.stop())
            .map_err(|error| gst::error_msg!(gst::ResourceError::NotFound, ("{error}")))?;
        renderer.interrupt = self.shared.is_stopping.clone();
        self.set_active(renderer.active());
        Ok(renderer)
    }

    pub fn stop(self) {
        let mut state = self.lock();
        (state.is_started, state.driven_progress) = (false, None);
    }

    pub(super) fn active(self) -> Option<ActiveBackend> {
        self.lock().active
    }

    /// To be called with no lock held, as the notification runs the application's code.
    pub fn set_active(self, active: ActiveBackend) {
        let before = self.lock().active.replace(active);
        if before != Some(active) {
            gst::info!(CAT, obj = self.element, "Warping on the {active}");
            self.element.notify(ACTIVE_BACKEND);
        }
    }

    /// Applies control bindings. To be called with no lock held, as it sets properties.
    pub fn sync(self, buffer: &gst::BufferRef, segment: &gst::Segment) {
        let segment = segment.downcast_ref::<gst::ClockTime>();
        if let Some(time) = segment.and_then(|segment| segment.to_stream_time(buffer.pts())) {
            // It fails for a source with no value yet, which leaves the property as it is.
            let _ = self.element.sync_values(time);
        }
    }

    pub(super) fn warn_of_refusal(self, error: impl Display) {
        let error = error.to_string();
        let stop = if error.contains('\n') { "\n" } else { ". " };
        self.warn(format!("{error}{stop}The old value stays"));
    }

    fn warn(self, warning: impl Display) {
        gst::element_warning!(self.element, gst::LibraryError::Settings, ("{warning}"));
    }
}
