//! Measures the smears of a tile, and from them the share of each sample that its own level draws.

use arrayvec::ArrayVec;
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::level::ShortestSmears;
use crate::picture::format::COMPONENTS;
use crate::render::cpu::simd::tile::{AREA, LANES, Positions, Tile, Values, vectors};
use crate::warp::blur::{LONGEST_SMEAR, MAX_LENGTH, RAMP, WIDTH_SMEAR};
use crate::warp::layer::Layer;
use crate::warp::segments::{MAX_OWN_SEGMENTS, Ray};

#[derive(Default)]
pub struct Smears {
    /// From 0 to 1. The coarser level gives the rest.
    pub shares: Tile,
    pub shortest: ShortestSmears,
    pub has_any_share: bool,
    pub has_whole_shares: bool,
}

impl Smears {
    /// For a tile in which no smear is under `shortest`, which is too long for its level.
    pub fn leave_to_coarser(&mut self, shortest: f32) {
        self.shortest = [[shortest; 2]; 2];
        (self.has_any_share, self.has_whole_shares) = (false, false);
    }

    /// `knots` are by subframe. `scale` is the layer's [`Layer::smear_scale`].
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        layer: &Layer,
        knots: &[Positions],
        scale: [f32; 2],
        level: usize,
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let slope = -(RAMP * LONGEST_SMEAR[level]).recip();
        let (mut shortest, mut longest) = ([[zero + MAX_LENGTH; 2]; 2], zero);
        // The knots along each line.
        let mut lines = <[ArrayVec<&Positions, { 2 * MAX_OWN_SEGMENTS + 1 }>; 2]>::default();
        for segment in layer.path(Ray::Own) {
            let line = &mut lines[segment.diagonal];
            let new = &segment.knots[line.len().min(1)..];
            line.extend(new.iter().map(|&knot| &knots[knot]));
        }
        for at in vectors(AREA) {
            let (mut smear, chord) = measure_line(simd, &lines[0], scale, at);
            if !lines[1].is_empty() {
                let (length, other) = measure_line(simd, &lines[1], scale, at);
                smear = smear.max(length);
                let width =
                    chord[0].mul_sub(other[1], chord[1] * other[0]) / smear.mul_add(2.0, 1e-3);
                smear = smear.max(width * width * WIDTH_SMEAR);
            }
            let smear = at_most(smear, MAX_LENGTH);
            let share = smear.mul_add(slope, RAMP.recip()).max(0.0).min(1.0);
            self.shares.store(at, share);
            let quarter = &mut shortest[2 * at / AREA][at / LANES % 2];
            (*quarter, longest) = (quarter.min(smear), longest.max(smear));
        }
        let mut least = MAX_LENGTH;
        for (kept, lanes) in
            (self.shortest.as_flattened_mut().iter_mut()).zip(shortest.as_flattened())
        {
            *kept = lanes.reduce_min();
            least = least.min(*kept);
        }
        self.has_any_share = least < LONGEST_SMEAR[level];
        self.has_whole_shares = longest.reduce_max() <= (1.0 - RAMP) * LONGEST_SMEAR[level];
    }

    /// Keeps each sample's share of `values`, and takes the rest from the enlarged `coarser` level.
    #[simd]
    pub fn mix<S: Simd>(
        &self,
        simd: S,
        components: &[usize],
        coarser: &Values,
        values: &mut Values,
    ) {
        for &component in components {
            let (coarser, values) = (
                &coarser[component % COMPONENTS],
                &mut values[component % COMPONENTS],
            );
            for at in vectors(AREA) {
                let share = self.shares.load(simd, at);
                let rest = coarser.load(simd, at) * (-share + 1.0);
                values.store(at, values.load(simd, at).mul_add(share, rest));
            }
        }
    }
}

/// The length of the line through `knots` for the vector at `at`, and the step from its start to its end.
#[inline(always)]
fn measure_line<S: Simd>(
    simd: S,
    knots: &[&Positions],
    scale: [f32; 2],
    at: usize,
) -> (f32x16<S>, [f32x16<S>; 2]) {
    let start = [knots[0][0].load(simd, at), knots[0][1].load(simd, at)];
    let (mut length, mut end) = (f32x16::splat(simd, 0.0), start);
    for knot in &knots[1..] {
        let next = [knot[0].load(simd, at), knot[1].load(simd, at)];
        let (x, y) = ((next[0] - end[0]) * scale[0], (next[1] - end[1]) * scale[1]);
        (length, end) = (length + x.mul_add(x, y * y).sqrt(), next);
    }
    (
        length,
        [
            (end[0] - start[0]) * scale[0],
            (end[1] - start[1]) * scale[1],
        ],
    )
}

/// What is not a number counts as too large.
#[inline(always)]
pub fn at_most<S: Simd>(values: f32x16<S>, most: f32) -> f32x16<S> {
    (values.simd_lt(most)).select(values, f32x16::splat(values.simd, most))
}
