//! One source as the frame shows it: the mean of some subframes, and then the fade.
//!
//! A blur is a few subframes, evenly spread over the shutter's times and the streak's strengths. Where
//! their positions lie further apart than a sample, each is read from a level of the pyramid that is
//! as coarse as the gap. So a smear of any length is smooth, and costs the same.

use smallvec::SmallVec;

use super::assets::Assets;
use super::fade::Fade;
use super::subframe::Subframe;
use crate::animation::evaluator::Evaluator;
use crate::animation::time::Nanos;
use crate::params::choices::Interpolation;
use crate::picture::layout::Picture;

/// Subframes for a blur along one axis: usually, and where each is so dear that more would break the bound
/// on a frame's cost.
const LINE: [usize; 2] = [8, 6];

/// The subframes along both axes: their count, and the step through the strengths for each step in time. Such
/// a lattice is as even along each axis as over the plane, and favours neither diagonal.
const LATTICE: [(usize, usize); 2] = [(13, 5), (5, 2)];

pub const MAX_SUBFRAMES: usize = LATTICE[0].0 + 5;

#[derive(Clone, Debug)]
pub struct Layer {
    pub weight: f32,
    pub fade: Fade,
    /// Any after the first `averaged` are there only to measure the gap.
    pub subframes: SmallVec<[Subframe; 1]>,
    pub averaged: usize,
    /// Pairs of subframes that lie one step apart: at each end of one axis, and then along the other.
    /// With u the longer of the first two steps and v the third, the gap between subframes is the greater of
    /// |u| + |v| and sqrt(`averaged` * |u x v|).
    pub gap_pairs: [[usize; 2]; 3],
}

impl Layer {
    /// For the frame at `t`, whose period is `period` in the effect's time.
    pub fn new(
        picture: &Picture,
        assets: &Assets,
        evaluator: &Evaluator,
        t: Nanos,
        period: f64,
    ) -> Self {
        let now = evaluator.at(t);
        let (shutter, streak) = (now.params.shutter * period, now.params.streak);
        // Each goes from -1/2 to 1/2.
        let subframe = |time: f64, strength: f64| {
            let mut then = evaluator.at(t.saturating_add((time * shutter) as Nanos));
            then.params.strength *= 1.0 - streak * (0.5 - strength);
            Subframe::new(picture, assets, evaluator, &then)
        };
        let middle = subframe(0.0, 0.0);
        let varies = |other: Subframe| other != middle && !(other.is_idle() && middle.is_idle());
        let (line, (lattice, stride)) = subframe_counts(assets, evaluator);
        let has_times =
            shutter > 0.0 && (0..line).any(|index| varies(subframe(spread(index, line), 0.0)));
        let has_strengths = streak > 0.0
            && [-0.5, 0.0, 0.5]
                .into_iter()
                .any(|time| !subframe(time, 0.5).is_idle());

        let fade = Fade::new(
            now.params.strength * now.params.fade,
            evaluator.params.fade_shape,
            picture,
            &middle,
        );
        let (subframes, averaged, gap_pairs) = match (has_times, has_strengths) {
            (false, false) => ([middle].into(), 1, [[0; 2]; 3]),
            (true, true) => {
                let (count, last) = (lattice, lattice - 1);
                // This puts the middle time with the middle strength.
                let partner =
                    |index: usize| (stride * (index + count - count / 2) + count / 2) % count;
                let averaged = (0..count).map(|index| [index, partner(index)]);
                let extras = [
                    [0, last],
                    [1, last],
                    [last - 1, last],
                    [last, last],
                    [last, last - 1],
                ];
                let subframes = averaged
                    .chain(extras)
                    .map(|[time, strength]| subframe(spread(time, count), spread(strength, count)));
                (
                    subframes.collect(),
                    count,
                    [[0, 1], [2, 3], [3, 4]].map(|pair| pair.map(|index| count + index)),
                )
            }
            _ => {
                let places = (0..line).map(|index| spread(index, line));
                let subframes = places.map(|place| {
                    subframe(
                        place * f64::from(has_times),
                        place * f64::from(has_strengths),
                    )
                });
                (
                    subframes.collect(),
                    line,
                    [[0, 1], [line - 2, line - 1], [0, 0]],
                )
            }
        };
        Self {
            weight: 1.0,
            fade,
            subframes,
            averaged,
            gap_pairs,
        }
    }
}

/// One of [`LINE`] and one of [`LATTICE`].
fn subframe_counts(assets: &Assets, evaluator: &Evaluator) -> (usize, (usize, usize)) {
    let extras = usize::from(evaluator.params.interpolation == Interpolation::Bicubic)
        + usize::from(evaluator.ever_has_noise())
        + usize::from(assets.map.is_some());
    let is_dear = match (evaluator.params.antialias, assets.program.is_some()) {
        (true, has_program) => has_program || extras > 0,
        (false, has_program) => has_program && extras > 1,
    };
    // A lattice has twice the subframes. In a program's steps, an extra costs about 10, and tracing the
    // rotation after a program 4.
    let program = assets.program.as_ref();
    let steps = 10 * extras + program.map_or(0, |program| program.sample_steps() + 4);
    (
        LINE[usize::from(is_dear)],
        LATTICE[usize::from(is_dear || steps > 20)],
    )
}

/// Evenly round 0, with the variance of all numbers from -1/2 to 1/2.
fn spread(index: usize, count: usize) -> f64 {
    let (index, count) = (index as f64, count as f64);
    (index - 0.5 * (count - 1.0)) / (count * count - 1.0).sqrt()
}
