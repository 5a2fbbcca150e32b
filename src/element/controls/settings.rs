//! What the properties hold, and the rules for changing those that can be wrong.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use super::files::{Content, File};
use super::timing::Timing;
use screenwarp_engine::animation::cues::CueMode;
use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::animation::time::{DEFAULT_SPEED, Speed, from_seconds};
use screenwarp_engine::formula::Formula;
use screenwarp_engine::params::choices::Easing;
use screenwarp_engine::params::choices::TimeBase;
use screenwarp_engine::params::choices::Warp;
use screenwarp_engine::params::table::{Params, ROTATION, ZOOM};
use screenwarp_engine::render::{Active, BackendOptions};
use screenwarp_engine::warp::look::Look;
use screenwarp_engine::warp::program::Program;

/// Copied once for each frame, which allocates nothing.
#[derive(Clone, Debug)]
pub struct Settings {
    pub params: Params,
    pub look: Look,
    /// `None` until the property is set.
    pub speed: Option<f64>,
    pub noise_speed: f64,
    pub phase_speed: f64,
    pub formulas: Formulas,
    /// Whether a property has been set that asks for a warp other than the default spin.
    pub has_own_warp: bool,
    pub timing: Timing,
    /// Seconds.
    pub cue_length: f64,
    pub cue_ramp: f64,
    /// Of a mix.
    pub progress: f64,
    pub easing: Easing,
    pub repeat: bool,
    pub time_base: TimeBase,
    pub choice: BackendOptions,
}

/// What the look's program is made of.
#[derive(Clone, Debug)]
pub struct Formulas {
    pub warp: Warp,
    pub typed: Option<Arc<Formula>>,
    /// It wins over the typed one.
    pub from_file: Option<Arc<Formula>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            params: Params::default(),
            look: Look::default(),
            speed: None,
            noise_speed: 1.0,
            phase_speed: 1.0,
            formulas: Formulas {
                warp: Warp::NONE,
                typed: None,
                from_file: None,
            },
            has_own_warp: false,
            timing: Timing::default(),
            cue_length: 0.0,
            cue_ramp: 0.3,
            progress: 0.0,
            easing: Easing::Smooth,
            repeat: false,
            time_base: TimeBase::Stream,
            choice: BackendOptions::default(),
        }
    }
}

/// To set or bind one of these stops the default spin.
pub const WARPING_DIALS: [&str; 2] = [ROTATION, ZOOM];

/// So does setting one of these, to any value.
const OTHER_WARPS: [&str; 5] = [
    "warp",
    "formula",
    "formula-file",
    "keyframes",
    "keyframes-file",
];

impl Settings {
    pub fn change_formulas(&mut self, change: impl FnOnce(&mut Formulas)) {
        change(&mut self.formulas);
        let Formulas {
            warp,
            typed,
            from_file,
        } = &self.formulas;
        let chain = [
            warp.formula().map(|formula| &**formula),
            from_file.as_deref().or(typed.as_deref()),
        ];
        self.look.program = (chain.iter().any(Option::is_some))
            .then(|| Arc::new(Program::new(chain.into_iter().flatten())));
    }

    fn take(&mut self, content: Content) {
        match content {
            Content::Keyframes(keyframes) => self.timing.from_file = keyframes,
            Content::Map(map) => self.look.map = map,
            Content::Formula(formula) => {
                self.change_formulas(|formulas| formulas.from_file = formula)
            }
        }
    }

    pub fn mode(&self, curves: &Curves) -> CueMode {
        CueMode {
            keys: curves.span().filter(|_| !self.repeat),
            length: from_seconds(self.cue_length),
            ramp: from_seconds(self.cue_ramp),
        }
    }

    pub fn speed(&self, has_bound_warp: bool) -> Speed {
        match self.speed {
            Some(speed) => Speed::Set(speed),
            None if self.has_own_warp || has_bound_warp => Speed::Implied(0.0),
            None => Speed::Implied(DEFAULT_SPEED),
        }
    }
}

/// What the next frame is to act on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Orders {
    pub restart: bool,
    pub trigger: bool,
    pub set_progress: bool,
}

/// The settings, and what is on its way into them.
#[derive(Debug, Default)]
pub struct Shared {
    pub settings: Settings,
    /// What frames go by while a preset is half loaded.
    pub held: Option<Settings>,
    pub is_started: bool,
    pub orders: Orders,
    /// Of a mix, while cues drive it.
    pub driven_progress: Option<f64>,
    pub active: Option<Active>,
    /// Why the element cannot start, each until its property is set to a better text.
    pub bad_texts: Vec<(&'static str, String)>,
    /// Those that came before there was a bus to post them on.
    pub early_warnings: Vec<String>,
    /// What the last preset has replaced, unless it has been set since. `None` was unset.
    pub before_preset: Vec<(&'static str, Option<glib::SendValue>)>,
    set_properties: Vec<&'static str>,
    /// By [`File`].
    paths: [Paths; File::ALL.len()],
}

#[derive(Debug, Default)]
struct Paths {
    in_force: Option<PathBuf>,
    /// One that is waiting to be read, or being read.
    wanted: Option<Arc<PathBuf>>,
}

impl Shared {
    pub fn is_set(&self, property: &str) -> bool {
        self.set_properties.contains(&property)
    }

    pub fn mark(&mut self, property: &'static str, is_set: bool) {
        self.before_preset.retain(|(name, _)| *name != property);
        self.set_properties.retain(|name| *name != property);
        self.set_properties.extend(is_set.then_some(property));
        let mut warps = WARPING_DIALS.iter().chain(&OTHER_WARPS);
        self.settings.has_own_warp = warps.any(|name| self.is_set(name));
        if property == "speed" && !is_set {
            self.settings.speed = None;
        }
    }

    /// Takes what came of setting a property's text. Returns an error that is to be reported now,
    /// rather than at the start.
    pub fn judge(
        &mut self,
        property: &'static str,
        result: Result<(), String>,
    ) -> Result<(), String> {
        self.bad_texts.retain(|(name, _)| *name != property);
        match result {
            Err(error) if !self.is_started => self.bad_texts.push((property, error)),
            result => return result,
        }
        Ok(())
    }

    pub fn path(&self, file: File) -> Option<PathBuf> {
        let Paths { in_force, wanted } = &self.paths[file as usize];
        wanted.as_deref().or(in_force.as_ref()).cloned()
    }

    /// Returns whether a call of [`Store::read`] is now owed. Before the start, or while another
    /// path waits, one is on its way already.
    pub fn want(&mut self, file: File, path: Option<PathBuf>) -> bool {
        let paths = &mut self.paths[file as usize];
        let was_idle = self.is_started && paths.wanted.is_none();
        paths.wanted = path
            .filter(|path| !path.as_os_str().is_empty())
            .map(Arc::new);
        if paths.wanted.is_none() {
            paths.in_force = None;
            self.settings.take(file.nothing());
        }
        was_idle && paths.wanted.is_some()
    }
}

#[derive(Debug, Default)]
pub struct Store {
    shared: Mutex<Shared>,
    /// Held while reading, so that files are read one at a time and in order.
    reader: Mutex<()>,
}

impl Store {
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap()
    }

    /// Reads the wanted file without holding up frames or properties, until no newer one waits.
    pub fn read(&self, file: File) -> Result<(), String> {
        let _reader = self.reader.lock().unwrap();
        loop {
            let Some(path) = self.lock().paths[file as usize].wanted.clone() else {
                return Ok(());
            };
            let is_started = self.lock().is_started;
            let result = file.read(&path, is_started);
            let shared = &mut *self.lock();
            let paths = &mut shared.paths[file as usize];
            if (paths.wanted.as_ref()).is_some_and(|wanted| Arc::ptr_eq(wanted, &path)) {
                // A bad file stays wanted before the start, so that every attempt to start fails.
                if result.is_ok() || shared.is_started {
                    paths.wanted = None;
                }
                shared.settings.take(result?);
                paths.in_force = Some(path.to_path_buf());
                return Ok(());
            }
        }
    }
}
