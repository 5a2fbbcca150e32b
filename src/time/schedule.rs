//! Keyframes laid out on a stream of a known duration.

use super::dials::{Dial, Dials, STRENGTH};
use super::keyframes::{Keyframes, KeyframesError, Problem};
use super::timeline::Nanos;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpEasing")]
pub enum Easing {
    #[enum_value(name = "At a steady rate")]
    Linear,
    #[default]
    #[enum_value(name = "Slowly at each key")]
    Smooth,
    #[enum_value(name = "In a jump at each key")]
    Step,
}

#[derive(Debug, Default)]
pub struct Schedule {
    /// Keys are in order of time, and there is at least one.
    tracks: Vec<(&'static Dial, Vec<(Nanos, f64)>)>,
}

impl Schedule {
    /// Keys keep their written order: one that would fall before the key in front of it, as in a
    /// very short clip, moves to that key's time.
    pub fn new(keyframes: &Keyframes, duration: Option<Nanos>) -> Result<Self, KeyframesError> {
        if let (Some(key), None) = (&keyframes.first_relative_key, duration) {
            return Err(Problem::UnknownDuration.at(key));
        }
        let duration = duration.unwrap_or(0);
        let tracks = keyframes.tracks.iter().map(|track| {
            let mut latest = Nanos::MIN;
            let keys = track.keys.iter().map(|&(time, value)| {
                latest = latest.max(time.within(duration));
                (latest, value)
            });
            (track.dial, keys.collect())
        });
        Ok(Self {
            tracks: tracks.collect(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tracks.iter().any(|(dial, _)| dial.name == name)
    }

    /// Gives every dial that has a track its value at `t`.
    pub fn apply(&self, dials: &mut Dials, t: Nanos, easing: Easing, repeat: bool) {
        let last_keys = self.tracks.iter().filter_map(|(_, keys)| keys.last());
        let t = match last_keys.map(|key| key.0).max() {
            Some(period) if repeat && period > 0 => t.rem_euclid(period),
            _ => t,
        };
        for (dial, keys) in &self.tracks {
            let (place, value) = ((dial.field)(dials), value_at(keys, t, easing));
            // So that the property weakens any preset, even one with a track for it.
            *place = match dial.name {
                STRENGTH => (*place * value).min(*dial.range.end()),
                _ => value,
            };
        }
    }
}

fn value_at(keys: &[(Nanos, f64)], t: Nanos, easing: Easing) -> f64 {
    let next = keys.partition_point(|key| key.0 <= t);
    let (start, from) = keys[next.saturating_sub(1)];
    let (end, to) = keys[next.min(keys.len() - 1)];
    if start == end {
        return from;
    }
    let progress = t.abs_diff(start) as f64 / end.abs_diff(start) as f64;
    let eased = match easing {
        Easing::Linear => progress,
        Easing::Smooth => progress * progress * (3.0 - 2.0 * progress),
        Easing::Step => 0.0,
    };
    from + (to - from) * eased
}
