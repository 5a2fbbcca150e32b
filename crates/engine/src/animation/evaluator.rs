//! The values in force at any instant, as a pure function of time.

use super::cues::Progress;
use super::curves::{Curves, smoothstep};
use super::follow::Focus;
use super::time::{Nanos, Ramps};
use crate::params::table::{Param, Params};

/// Each side of a mix reaches this strength at 60% of its way, and holds it for a longer dissolve.
const MAX_SIDE_STRENGTH: f64 = 1.44;

#[derive(Clone, Copy, Debug)]
pub struct Evaluator<'a> {
    /// Before any keyframes.
    pub params: Params,
    pub curves: &'a Curves,
    pub ramps: Ramps,
    pub key_clock: KeyClock,
    pub envelope: Envelope,
    pub focus: Option<Focus>,
}

/// What moves the keyframes on.
#[derive(Clone, Copy, Debug)]
pub enum KeyClock {
    /// They are read at t.
    Time,
    /// A one-shot on a cue, whose first keys lie at t = 0. With a length, its last keys lie there.
    Cue { length: Option<Nanos> },
    /// A one-shot in a mix, which goes from its first keys to its last as the progress does.
    Progress(Progress),
}

/// What scales the strength.
#[derive(Clone, Copy, Debug)]
pub enum Envelope {
    Full,
    /// Outside any cue.
    Off,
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
    /// The values with their tracks applied. `rotation` and `phase` include what their speeds have added.
    pub params: Params,
    /// What `noise-speed` has added up to.
    pub noise_changes: f64,
}

impl Evaluator<'_> {
    /// Nothing moves.
    pub fn still(params: Params) -> Self {
        static NO_TRACKS: once_cell::sync::Lazy<Curves> =
            once_cell::sync::Lazy::new(Curves::default);
        Self {
            params,
            curves: &NO_TRACKS,
            ramps: Ramps::default(),
            key_clock: KeyClock::Time,
            envelope: Envelope::Full,
            focus: None,
        }
    }

    pub fn at(&self, t: Nanos) -> Evaluated {
        let mut params = self.params;
        self.curves
            .apply(&mut params, |span| self.key_time(t, span));
        self.focus.inspect(|focus| focus.apply(&mut params));
        params.rotation += self.ramps.spin.at(t);
        params.phase += self.ramps.phase.at(t);
        let side = |way: f64| self.params.strength * (2.0 * way).powi(2).min(MAX_SIDE_STRENGTH);
        match self.envelope {
            Envelope::Full => {}
            Envelope::Off => params.strength = 0.0,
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
                // So that the rotation goes on the same way while it unwinds.
                params.rotation = -params.rotation;
            }
        }
        Evaluated {
            t,
            params,
            noise_changes: self.ramps.noise.at(t),
        }
    }

    /// For a group of tracks whose keys lie from `first` to `last`.
    fn key_time(&self, t: Nanos, [first, last]: [Nanos; 2]) -> Nanos {
        let by_share =
            |share: f64| first.saturating_add((share * (last - first) as f64).round() as Nanos);
        match self.key_clock {
            KeyClock::Time if self.params.repeat && last > 0 => t.rem_euclid(last),
            KeyClock::Time => t,
            KeyClock::Cue { length: None } => first.saturating_add(t),
            KeyClock::Cue {
                length: Some(length),
            } => by_share(t as f64 / length as f64),
            KeyClock::Progress(progress) => by_share(progress.after(t)),
        }
    }

    /// Whether there can be a rotation at any time.
    pub fn ever_rotates(&self) -> bool {
        self.params.rotation != 0.0
            || !self.ramps.spin.is_zero()
            || self.curves.has(const { Param::named("rotation") })
    }

    /// Whether `param` can differ from its default at any time.
    pub fn ever_uses(&self, param: &Param) -> bool {
        self.params.get(param) != Params::default().get(param) || self.curves.has(param)
    }
}
