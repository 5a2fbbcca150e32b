//! Keyframes laid out on a stream of a known duration.

use super::keyframes::{Keyframes, KeyframesError, Problem};
use super::time::Nanos;
use crate::params::choices::Easing;
use crate::params::table::{Dial, Params, STRENGTH};

#[derive(Debug, Default)]
pub struct Curves {
    /// Keys are in order of time, and there is at least one.
    tracks: Vec<(&'static Dial, Vec<(Nanos, f64)>)>,
}

impl Curves {
    /// Keys keep their written order: one that would fall before the key in front of it, as in a
    /// very short clip, moves to that key's time.
    ///
    /// A later track takes the place of an earlier one for the same dial.
    pub fn new<'a>(
        all: impl IntoIterator<Item = &'a Keyframes>,
        duration: Option<Nanos>,
    ) -> Result<Self, KeyframesError> {
        let mut curves = Self::default();
        for keyframes in all {
            if let (Some(key), None) = (&keyframes.first_relative_key, duration) {
                return Err(Problem::UnknownDuration.at(key));
            }
            for track in &keyframes.tracks {
                let mut latest = Nanos::MIN;
                let keys = track.keys.iter().map(|&(time, value)| {
                    latest = latest.max(time.within(duration.unwrap_or(0)));
                    (latest, value)
                });
                curves
                    .tracks
                    .retain(|(dial, _)| dial.name != track.dial.name);
                curves.tracks.push((track.dial, keys.collect()));
            }
        }
        Ok(curves)
    }

    /// The times of the first key and the last, of all tracks.
    pub fn span(&self) -> Option<[Nanos; 2]> {
        let spans = self
            .tracks
            .iter()
            .map(|(_, keys)| [keys[0].0, keys[keys.len() - 1].0]);
        spans.reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])])
    }

    pub fn has(&self, name: &str) -> bool {
        self.tracks.iter().any(|(dial, _)| dial.name == name)
    }

    /// Gives every dial that has a track its value at `t`.
    pub fn apply(&self, params: &mut Params, t: Nanos, easing: Easing, repeat: bool) {
        let t = match self.span() {
            Some([_, period]) if repeat && period > 0 => t.rem_euclid(period),
            _ => t,
        };
        for (dial, keys) in &self.tracks {
            let (place, value) = ((dial.field)(params), value_at(keys, t, easing));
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
