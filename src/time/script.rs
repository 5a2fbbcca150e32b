//! The values in force at any instant, as a pure function of time.

use super::cues::Progress;
use super::dials::{Dials, NOISE, ROTATION, SHUTTER, STREAK};
use super::schedule::{Easing, Schedule};
use super::timeline::{Nanos, Ramps};

#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    /// As the properties have them.
    pub dials: Dials,
    pub schedule: &'a Schedule,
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
pub struct Moment {
    pub t: Nanos,
    /// With their tracks applied. `rotation` and `phase` include what their speeds have added.
    pub dials: Dials,
    /// What `noise-speed` has added up to.
    pub noise_changes: f64,
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

impl Script<'_> {
    /// Nothing moves.
    #[cfg(any(test, feature = "cli"))]
    pub fn still(dials: Dials) -> Self {
        static NO_TRACKS: std::sync::LazyLock<Schedule> =
            std::sync::LazyLock::new(Schedule::default);
        Self {
            dials,
            schedule: &NO_TRACKS,
            easing: Easing::default(),
            repeat: false,
            ramps: Ramps::default(),
            first_key: 0,
            envelope: Envelope::Full,
        }
    }

    pub fn at(&self, t: Nanos) -> Moment {
        let mut dials = self.dials;
        let key_time = t.saturating_add(self.first_key);
        self.schedule
            .apply(&mut dials, key_time, self.easing, self.repeat);
        dials.rotation += self.ramps.spin.at(t);
        dials.phase += self.ramps.phase.at(t);
        let side = |way: f64| self.dials.strength * (2.0 * way).powi(2);
        match self.envelope {
            Envelope::Full => {}
            Envelope::Silent => dials.strength = 0.0,
            Envelope::Eased { length, ramp } => {
                let eased = |time: Nanos| match ramp {
                    0 => f64::from(time >= 0),
                    _ => smoothstep(time as f64 / ramp as f64),
                };
                dials.strength *= eased(t) * eased(length.saturating_sub(t));
            }
            Envelope::Leaving(progress) => dials.strength = side(progress.after(t)),
            Envelope::Arriving(progress) => {
                dials.strength = side(1.0 - progress.after(t));
                // So that the turn goes on the same way while it unwinds.
                dials.rotation = -dials.rotation;
            }
        }
        Moment {
            t,
            dials,
            noise_changes: self.ramps.noise.at(t),
        }
    }

    /// Whether there can be a turn at any time.
    pub fn ever_rotates(&self) -> bool {
        self.dials.rotation != 0.0 || !self.ramps.spin.is_zero() || self.schedule.has(ROTATION)
    }

    /// Whether there can be noise at any time.
    pub fn ever_has_noise(&self) -> bool {
        self.dials.noise != 0.0 || self.schedule.has(NOISE)
    }

    /// Whether there can be blur at any time.
    pub fn ever_blurs(&self) -> bool {
        self.dials.shutter + self.dials.streak != 0.0
            || self.schedule.has(SHUTTER)
            || self.schedule.has(STREAK)
    }
}

#[cfg(test)]
mod tests {
    use super::super::timeline::{SECOND, Speed, Timeline};
    use super::*;

    #[test]
    fn any_instant_can_be_asked_about_in_any_order() {
        let keyframes = "0=0,2=4;strength:0=1,2=3".parse().unwrap();
        let schedule = Schedule::new([&keyframes], None).unwrap();
        let mut timeline = Timeline::default();
        timeline.advance(SECOND, Speed::Set(1.0), 2.0, 0.0);
        let script = Script {
            schedule: &schedule,
            easing: Easing::Linear,
            ramps: timeline.ramps,
            ..Script::still(Dials {
                strength: 1.5,
                ..Dials::default()
            })
        };
        for (seconds, rotation, strength) in [(3, 7.0, 4.0), (-1, -1.0, 1.5), (1, 3.0, 3.0)] {
            let moment = script.at(seconds * SECOND);
            assert_eq!(moment.dials.rotation, rotation);
            assert_eq!(moment.dials.strength, strength);
            assert_eq!(moment.noise_changes, 2.0 * seconds as f64);
        }
    }
}
