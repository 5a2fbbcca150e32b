//! What the properties hold, and the rules for changing those that can be wrong.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use super::maps;
use crate::backend::{Active, Choice};
use crate::time::dials::{Dials, ROTATION, ZOOM};
use crate::time::keyframes::{Keyframes, KeyframesError};
use crate::time::schedule::Easing;
use crate::time::timeline::{DEFAULT_SPEED, Speed};
use crate::warp::look::Look;
use crate::warp::map::{DisplacementMap, MapError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpTimeBase")]
pub enum TimeBase {
    #[default]
    #[enum_value(name = "The position in the stream")]
    Stream,
    #[enum_value(name = "The time spent playing")]
    Running,
}

/// Copied once for each frame, which allocates nothing.
#[derive(Clone, Debug)]
pub struct Settings {
    pub dials: Dials,
    pub look: Look,
    /// `None` until the property is set.
    pub speed: Option<f64>,
    pub noise_speed: f64,
    /// Whether a dial has been set that asks for a warp other than the default spin.
    pub has_own_warp: bool,
    /// `None` until the property is set.
    pub keyframes: Option<Arc<Keyframes>>,
    pub easing: Easing,
    pub repeat: bool,
    pub time_base: TimeBase,
    pub choice: Choice,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            dials: Dials::default(),
            look: Look::default(),
            speed: None,
            noise_speed: 1.0,
            has_own_warp: false,
            keyframes: None,
            easing: Easing::default(),
            repeat: false,
            time_base: TimeBase::default(),
            choice: Choice::default(),
        }
    }
}

/// To set or bind one of these stops the default spin.
pub const WARPING_DIALS: [&str; 2] = [ROTATION, ZOOM];

impl Settings {
    pub fn speed(&self, has_bound_warp: bool) -> Speed {
        let has_own_warp = self.has_own_warp || has_bound_warp || self.keyframes.is_some();
        match self.speed {
            Some(speed) => Speed::Set(speed),
            None if has_own_warp => Speed::Implied(0.0),
            None => Speed::Implied(DEFAULT_SPEED),
        }
    }
}

/// The settings, and what is on its way into them.
#[derive(Debug, Default)]
pub struct Shared {
    pub settings: Settings,
    pub is_started: bool,
    pub restart: bool,
    pub active: Option<Active>,
    /// Why the element cannot start, until better keyframes are set.
    pub bad_keyframes: Option<KeyframesError>,
    /// A map that is waiting to be decoded, or being decoded.
    wanted_map: Option<Arc<PathBuf>>,
}

impl Shared {
    /// Returns an error that is to be reported now, rather than at the start.
    pub fn set_keyframes(
        &mut self,
        parsed: Result<Keyframes, KeyframesError>,
    ) -> Result<(), KeyframesError> {
        match parsed {
            Ok(keyframes) => {
                self.settings.keyframes = Some(Arc::new(keyframes));
                self.bad_keyframes = None;
            }
            Err(error) if self.is_started => return Err(error),
            Err(error) => self.bad_keyframes = Some(error),
        }
        Ok(())
    }

    pub fn map_path(&self) -> Option<PathBuf> {
        let loaded = self.settings.look.map.as_ref().map(|map| &map.path);
        self.wanted_map.as_deref().or(loaded).cloned()
    }

    /// Returns whether a call of [`Store::decode_map`] is now owed. Before the start, or while
    /// another map waits, one is on its way already.
    pub fn want_map(&mut self, path: Option<PathBuf>) -> bool {
        let was_idle = self.is_started && self.wanted_map.is_none();
        self.wanted_map = path
            .filter(|path| !path.as_os_str().is_empty())
            .map(Arc::new);
        if self.wanted_map.is_none() {
            self.settings.look.map = None;
        }
        was_idle && self.wanted_map.is_some()
    }
}

#[derive(Debug, Default)]
pub struct Store {
    shared: Mutex<Shared>,
    /// Held while decoding, so that maps are decoded one at a time and in order.
    decoder: Mutex<()>,
}

impl Store {
    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap()
    }

    /// Decodes the wanted map without holding up frames or properties, until no newer one waits.
    pub fn decode_map(&self) -> Result<(), MapError> {
        let _decoder = self.decoder.lock().unwrap();
        loop {
            let Some(path) = self.lock().wanted_map.clone() else {
                return Ok(());
            };
            // A map that is set again while playing may have been rewritten within one tick of the clock.
            let is_started = self.lock().is_started;
            let result = match is_started {
                true => DisplacementMap::load(&path).map(Arc::new),
                false => maps::shared(&path),
            };
            let mut shared = self.lock();
            let wanted = shared.wanted_map.as_ref();
            if wanted.is_some_and(|wanted| Arc::ptr_eq(wanted, &path)) {
                // A bad map stays wanted before the start, so that every attempt to start fails.
                if result.is_ok() || shared.is_started {
                    shared.wanted_map = None;
                }
                shared.settings.look.map = Some(result?);
                return Ok(());
            }
        }
    }
}
