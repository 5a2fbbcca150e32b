//! Keyframes laid out on a stream of a known duration.

use super::cues::OneShot;
use super::keyframes::KeyframeTrack;
use super::keyframes_error::{KeyframesError, Problem};
use super::time::Nanos;
use super::timing::TrackGroup;
use crate::params::choices::Easing;
use crate::params::table::{Flag, Param, Params};
use crate::params::value::Value;

/// In order of time. There is at least one.
type Keys = Vec<(Nanos, f64)>;

#[derive(Debug, Default)]
pub struct Curves {
    groups: Vec<CurveGroup>,
}

#[derive(Debug)]
struct CurveGroup {
    curves: Vec<(&'static Param, Keys)>,
    /// The times of the first key and the last.
    span: [Nanos; 2],
}

/// Keys keep their written order: one that would fall before the key in front of it, as in a very
/// short clip, moves to that key's time.
fn lay_out(track: &KeyframeTrack, duration: Option<Nanos>) -> Result<Keys, KeyframesError> {
    if let (Some(key), None) = (&track.first_relative_key, duration) {
        return Err(Problem::UnknownDuration.at(key));
    }
    let mut latest = Nanos::MIN;
    let keys = track.keys.iter().map(|&(time, value)| {
        latest = latest.max(time.within(duration.unwrap_or(0)));
        (latest, value)
    });
    Ok(keys.collect())
}

impl Curves {
    pub fn new<'a>(
        groups: impl IntoIterator<Item = &'a TrackGroup>,
        duration: Option<Nanos>,
    ) -> Result<Self, KeyframesError> {
        let mut all = Self::default();
        for group in groups {
            let curves =
                (group.tracks.iter()).map(|track| Ok((track.param, lay_out(track, duration)?)));
            let curves = curves.collect::<Result<Vec<_>, _>>()?;
            let replaced = Vec::from_iter(
                group
                    .replaced
                    .iter()
                    .flat_map(|track| lay_out(track, duration)),
            );
            let spans = (curves.iter().map(|curve| &curve.1).chain(&replaced))
                .map(|keys| [keys[0].0, keys[keys.len() - 1].0]);
            let span = spans.reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])]);
            all.groups
                .extend(span.map(|span| CurveGroup { curves, span }));
        }
        Ok(all)
    }

    /// `None` if there are no tracks.
    pub fn one_shot(&self) -> Option<OneShot> {
        let mut lengths = self
            .groups
            .iter()
            .map(|group| group.span[1] - group.span[0]);
        Some(OneShot {
            longest: lengths.clone().max()?,
            first: lengths.find(|&length| length > 0).unwrap_or(0),
        })
    }

    pub fn has(&self, param: &Param) -> bool {
        (self.groups.iter().flat_map(|group| &group.curves)).any(|curve| curve.0 == param)
    }

    /// The tracks whose keys are all beyond `end`, each with the first of them. A key at 0 is passed
    /// over if several follow, as it is the only true one where frames were counted for seconds.
    pub fn late(&self, end: Nanos) -> impl Iterator<Item = (&'static Param, Nanos)> {
        let curves = self.groups.iter().flat_map(|group| &group.curves);
        curves.filter_map(move |(param, keys)| {
            let first = keys[usize::from(keys.len() > 2 && keys[0].0 == 0)].0;
            (first >= end && keys[keys.len() - 1].0 > end).then_some((*param, first))
        })
    }

    /// Sets every parameter that has a track. `key_time` gives the time to read a group at, from its span.
    pub fn apply(&self, params: &mut Params, key_time: impl Fn([Nanos; 2]) -> Nanos) {
        for group in &self.groups {
            let time = key_time(group.span);
            for &(param, ref keys) in &group.curves {
                let value = value_at(keys, time, params.easing);
                let value = match params.get(param) {
                    Some(Value::Number(factor)) if param.has(Flag::TrackMultiplies) => {
                        param.clamp(factor * value)
                    }
                    _ => value,
                };
                params.set(param, &Value::Number(value));
            }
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
        Easing::Smooth => smoothstep(progress),
        Easing::Step => 0.0,
    };
    from + (to - from) * eased
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}
