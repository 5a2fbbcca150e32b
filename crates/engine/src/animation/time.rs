//! The effect's own time, and what its speeds add up to.

/// Nanoseconds. Signed, since a frame can lie before its segment or before a restart.
pub type Nanos = i64;

pub const SECOND: Nanos = 1_000_000_000;

pub fn seconds(time: Nanos) -> f64 {
    time as f64 / SECOND as f64
}

pub fn from_seconds(seconds: f64) -> Nanos {
    (seconds * SECOND as f64).round() as Nanos
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    /// Set by the user: a change carries on from the angle reached.
    Set(f64),
    /// Follows from other properties: the angle is always speed times t.
    Implied(f64),
}

impl Speed {
    pub fn value(self) -> f64 {
        let (Self::Set(value) | Self::Implied(value)) = self;
        value
    }
}

/// What the speeds add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ramps {
    /// Radians.
    pub spin: Ramp,
    /// Changes of the noise.
    pub noise: Ramp,
    /// Cycles.
    pub phase: Ramp,
}

#[derive(Clone, Debug, Default)]
pub struct SpeedIntegrator {
    last_t: Option<Nanos>,
    pub ramps: Ramps,
}

impl SpeedIntegrator {
    /// Moves on to the frame at `t`.
    pub fn advance(&mut self, t: Nanos, speed: Speed, noise_speed: f64, phase_speed: f64) {
        let last_t = self.last_t.replace(t);
        let carried_from = last_t.filter(|_| matches!(speed, Speed::Set(_)));
        self.ramps.spin.set_rate(speed.value(), carried_from);
        self.ramps.noise.set_rate(noise_speed, last_t);
        self.ramps.phase.set_rate(phase_speed, last_t);
    }
}

/// A value that grows by `rate` a second, and was `base` at the time `since`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ramp {
    rate: f64,
    since: Nanos,
    base: f64,
}

impl Ramp {
    pub fn is_zero(&self) -> bool {
        self.rate == 0.0 && self.base == 0.0
    }

    pub fn at(&self, t: Nanos) -> f64 {
        self.base + self.rate * seconds(t.saturating_sub(self.since))
    }

    fn set_rate(&mut self, rate: f64, carried_from: Option<Nanos>) {
        let (since, base) = match carried_from {
            Some(_) if rate == self.rate => return,
            Some(t) => (t, self.at(t)),
            None => (0, 0.0),
        };
        *self = Self { rate, since, base };
    }
}
