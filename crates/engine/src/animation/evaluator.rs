//! The values in force at any instant, as a pure function of time.

use super::cues::Progress;
use super::curves::Curves;
use super::time::{Nanos, Ramps};
use crate::params::choices::Easing;
use crate::params::table::{NOISE, Params, ROTATION, SHUTTER, STREAK};

#[derive(Clone, Copy, Debug)]
pub struct Evaluator<'a> {
    /// As the properties have them.
    pub params: Params,
    pub curves: &'a Curves,
    pub easing: Easing,
    pub repeat: bool,
    pub ramps: Ramps,
    /// The time of the keyframes at which t is 0.
    pub first_key: Nanos,
    pub envelope: Envelope,
}

/// What scales the strength.
#[derive(Clone, Copy, Debug)]
pub enum Envelope {
    Full,
    /// Outside any cue.
    Silent,
    /// A steady effect that plays on a cue.
    Eased {
        length: Nanos,
        ramp: Nanos,
    },
    /// The two sides of a mix, with their progress at t = 0. It takes the place of a strength track.
    Leaving(Progress),
    Arriving(Progress),
}

#[derive(Clone, Copy, Debug)]
pub struct Evaluated {
    pub t: Nanos,
    /// With their tracks applied. `rotation` and `phase` include what their speeds have added.
    pub params: Params,
    /// What `noise-speed` has added up to.
    pub noise_changes: f64,
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

impl Evaluator<'_> {
    /// Nothing moves.
    pub fn still(params: Params) -> Self {
        static NO_TRACKS: once_cell::sync::Lazy<Curves> =
            once_cell::sync::Lazy::new(Curves::default);
        Self {
            params,
            curves: &NO_TRACKS,
            easing: Easing::Smooth,
            repeat: false,
            ramps: Ramps::default(),
            first_key: 0,
            envelope: Envelope::Full,
        }
    }

    pub fn at(&self, t: Nanos) -> Evaluated {
        let mut params = self.params;
        let key_time = t.saturating_add(self.first_key);
        self.curves
            .apply(&mut params, key_time, self.easing, self.repeat);
        params.rotation += self.ramps.spin.at(t);
        params.phase += self.ramps.phase.at(t);
        let side = |way: f64| self.params.strength * (2.0 * way).powi(2);
        match self.envelope {
            Envelope::Full => {}
            Envelope::Silent => params.strength = 0.0,
            Envelope::Eased { length, ramp } => {
                let eased = |time: Nanos| match ramp {
                    0 => f64::from(time >= 0),
                    _ => smoothstep(time as f64 / ramp as f64),
                };
                params.strength *= eased(t) * eased(length.saturating_sub(t));
            }
            Envelope::Leaving(progress) => params.strength = side(progress.after(t)),
            Envelope::Arriving(progress) => {
                params.strength = side(1.0 - progress.after(t));
                // So that the turn goes on the same way while it unwinds.
                params.rotation = -params.rotation;
            }
        }
        Evaluated {
            t,
            params,
            noise_changes: self.ramps.noise.at(t),
        }
    }

    /// Whether there can be a turn at any time.
    pub fn ever_rotates(&self) -> bool {
        self.params.rotation != 0.0 || !self.ramps.spin.is_zero() || self.curves.has(ROTATION)
    }

    /// Whether there can be noise at any time.
    pub fn ever_has_noise(&self) -> bool {
        self.params.noise != 0.0 || self.curves.has(NOISE)
    }

    /// Whether there can be blur at any time.
    pub fn ever_blurs(&self) -> bool {
        self.params.shutter + self.params.streak != 0.0
            || self.curves.has(SHUTTER)
            || self.curves.has(STREAK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::animation::time::{SECOND, Speed, Timeline};

    #[test]
    fn any_instant_can_be_asked_about_in_any_order() {
        let keyframes = "0=0,2=4;strength:0=1,2=3".parse().unwrap();
        let curves = Curves::new([&keyframes], None).unwrap();
        let mut timeline = Timeline::default();
        timeline.advance(SECOND, Speed::Set(1.0), 2.0, 0.0);
        let evaluator = Evaluator {
            curves: &curves,
            easing: Easing::Linear,
            ramps: timeline.ramps,
            ..Evaluator::still(Params {
                strength: 1.5,
                ..Params::default()
            })
        };
        for (seconds, rotation, strength) in [(3, 7.0, 4.0), (-1, -1.0, 1.5), (1, 3.0, 3.0)] {
            let now = evaluator.at(seconds * SECOND);
            assert_eq!(now.params.rotation, rotation);
            assert_eq!(now.params.strength, strength);
            assert_eq!(now.noise_changes, 2.0 * seconds as f64);
        }
    }
}
