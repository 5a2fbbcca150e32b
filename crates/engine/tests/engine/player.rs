//! The least that a host does: it keeps settings, and asks for the values in force at a time.

use screenwarp_engine::animation::time::from_seconds;
use screenwarp_engine::animation::{Animator, FrameParams, FrameTime};
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::{Param, Params, Role, Settings, Value};

pub struct Player {
    pub settings: Settings,
    pub animator: Animator,
    /// Seconds.
    duration: Option<f64>,
}

impl Player {
    /// `values` are `name=value`, with spaces between them.
    pub fn new(values: &str) -> Self {
        Self::with(Role::Filter, PresetStore::default(), values)
    }

    pub fn mix(values: &str) -> Self {
        Self::with(Role::Mix, PresetStore::default(), values)
    }

    pub fn with(role: Role, store: PresetStore, values: &str) -> Self {
        let mut player = Self {
            settings: Settings::new(role, store),
            animator: Animator::default(),
            duration: None,
        };
        player.set(values);
        player
    }

    pub fn lasting(mut self, seconds: f64) -> Self {
        self.duration = Some(seconds);
        self
    }

    #[track_caller]
    pub fn set(&mut self, values: &str) {
        for pair in values.split_whitespace() {
            let (name, value) = pair.split_once('=').unwrap();
            self.settings.set_text(name, value).unwrap();
        }
    }

    pub fn set_file(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<(), String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let set = self.settings.set(name, Value::Path(file.path().into()));
        set.map_err(|error| error.to_string())
    }

    pub fn text(&self, name: &str) -> String {
        let param = Param::find(name).unwrap();
        param.kind.format(&self.settings.get(param))
    }

    pub fn frame(&mut self, t: f64) -> FrameParams {
        let time = FrameTime {
            position: Some(from_seconds(t)),
            ..FrameTime::default()
        };
        let duration = || self.duration.map(from_seconds);
        (self.animator.advance(&self.settings, time, duration)).unwrap()
    }

    pub fn at(&mut self, t: f64) -> Params {
        self.frame(t).values()
    }

    /// `expected` has times and the values of `name` at them. A fade is scaled by the strength, as it is shown.
    #[track_caller]
    pub fn expect(&mut self, name: &str, expected: &[(f64, f64)]) {
        for &(t, value) in expected {
            let params = self.at(t);
            let Some(Value::Number(mut found)) = params.get(Param::find(name).unwrap()) else {
                panic!("{name} is not a number");
            };
            if name == "fade" {
                found *= params.strength;
            }
            assert!(
                (found - value).abs() < 1e-6,
                "{name} is {found} at {t} s, not {value}"
            );
        }
    }
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    3.0 * x.powi(2) - 2.0 * x.powi(3)
}

/// Seeded, so that a failure repeats.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        ..Default::default()
    }
}
