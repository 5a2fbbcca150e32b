//! Averages a padded source along one line of probes for all four samples of a block.
//! [`crate::warp::footprint`] says where a block has such a shared line.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;

use super::blocks::{self, Blocks, GROUPS, Groups, PLACES};
use super::ellipses::{Ellipses, dot};
use super::probe_line::{ProbeLine, ProbeLines, Shifter, bell, shift};
use crate::picture::format::COMPONENTS;
use crate::render::cpu::sample::address::{Levels, fold_rays};
use crate::render::cpu::sample::kernels::Kernel;
use crate::render::cpu::sample::windows::{VECTORS, Windows};
use crate::render::cpu::simd::gather::LANES;
use crate::render::cpu::simd::tile::{Positions, Values};
use crate::render::cpu::source::padded::SourceLayout;
use crate::warp::footprint::{
    MAX_ALONG, MAX_ASIDE, MAX_PROBES, MAX_TWIST, SHARED_REACH, SHARED_STEPS,
};

/// A share of the Gaussian's reach. Beyond it, a probe weighs too little to be worth reading.
const USEFUL: f32 = 0.9;

const MAX_COUNT: usize = 2 * ((MAX_ALONG + USEFUL) * (MAX_PROBES + 1) as f32) as usize + 1;

/// For a tile.
#[derive(Default)]
pub struct SharedProbes {
    /// By axis, a block's mean position and its direction, folded.
    rays: [[Blocks; 2]; 2],
    /// How far along that the first two places lie, over the reach. The others lie opposite them.
    along: [Blocks; 2],
    /// The square of how far the samples really are from there, over what level 0 allows.
    errors: Blocks,
}

impl SharedProbes {
    /// Returns the groups that can have shared lines, and gives their `lines` the counts for those.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        simd: S,
        source_layout: &SourceLayout,
        samples: (&Positions, &Ellipses),
        lines: &mut [ProbeLines; GROUPS],
    ) -> Groups {
        let mut taken = Groups::NONE;
        if samples.1.greatest[0] < SHARED_REACH {
            return taken;
        }
        self.measure(simd, source_layout, samples);
        for (group, lines) in lines.iter_mut().enumerate() {
            let mut misfits = mask32x8::splat(simd, false);
            for line in lines.used() {
                let scale = line.scale.get(simd);
                let errors = self.errors[group].get(simd) * scale * scale;
                let fits = errors.simd_le(1.0) & line.steps.get(simd).simd_ge(SHARED_STEPS);
                misfits |= line.share.get(simd).simd_gt(0.0) & !fits;
            }
            if misfits.any_true() {
                continue;
            }
            taken.insert(group);
            let [first, second] = &self.along;
            let farthest = first[group]
                .get(simd)
                .abs()
                .max(second[group].get(simd).abs());
            for line in lines.used_mut() {
                let pairs = (farthest + USEFUL) * line.steps.get(simd);
                line.count = 2 * pairs.to_int::<i32x8<S>>().reduce_max() as usize + 1;
            }
        }
        taken
    }

    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        source_layout: &SourceLayout,
        (positions, ellipses): (&Positions, &Ellipses),
    ) {
        let zero = f32x8::splat(simd, 0.0);
        for group in 0..GROUPS {
            let mut rays = [[[zero; 2]]; 2];
            let (mut diagonals, mut twist) = ([[zero; 2]; 2], [zero; 2]);
            for axis in 0..2 {
                let [a, b, c, d] = blocks::split(simd, &positions[axis], group);
                let [first, .., last] = &ellipses.directions;
                let direction = first[axis][group].get(simd) + last[axis][group].get(simd);
                rays[axis] = [[((a + d) + (b + c)) * 0.25, direction * 0.5]];
                (diagonals[0][axis], diagonals[1][axis]) = (a - d, b - c);
                twist[axis] = (a + d) - (b + c);
            }
            let [across, down] = [rays[0][0][1], rays[1][0][1]];
            let reach = ellipses.long[group].get(simd);
            let per_diagonal = (reach * 2.0).recip();
            let (mut aside, mut fits) = (zero, reach.simd_ge(SHARED_REACH));
            for (kept, diagonal) in self.along.iter_mut().zip(diagonals) {
                let along = dot(diagonal, [across, down]) * per_diagonal;
                kept[group] = along.into();
                fits &= along.abs().simd_le(MAX_ALONG);
                aside = aside.max(diagonal[0].mul_sub(down, diagonal[1] * across).abs());
            }
            let aside = aside * (0.5 / MAX_ASIDE);
            let errors = (dot(twist, twist) * (0.25 / MAX_TWIST).powi(2)).max(aside * aside);
            self.errors[group] = fits.select(errors, zero + f32::INFINITY).into();
            fold_rays(source_layout, &mut rays);
            for (kept, [[middle, direction]]) in self.rays.iter_mut().zip(rays) {
                (kept[0][group], kept[1][group]) = (middle.into(), direction.into());
            }
        }
    }

    /// Sets the `groups`, whose lines have the counts of shared lines.
    #[simd]
    #[inline(never)]
    pub fn average<S: Simd, K: Kernel>(
        &self,
        simd: S,
        windows: &mut Windows,
        (groups, lines): (Groups, &[ProbeLines; GROUPS]),
        values: &mut Values,
    ) {
        let (mut windows, zero) = (windows.lend(), f32x8::splat(simd, 0.0));
        // A copy, which the compiler knows that no store changes.
        let source_layout = &windows.source_layout.clone();
        let mut probes = [[zero; MAX_COUNT]; COMPONENTS];
        let probes = &mut probes[..K::CHANNELS];
        for group in groups {
            let (mut sums, mut totals) = ([[zero; PLACES]; COMPONENTS], [zero; 2]);
            for line in lines[group].used() {
                let count = line.count.min(MAX_COUNT);
                self.locate(simd, source_layout, (group, line), &mut windows);
                for (row, taps) in windows.rows(K::TEXEL, count.div_ceil(VECTORS)).enumerate() {
                    for vector in 0..VECTORS {
                        let index = row * VECTORS + vector;
                        if index >= count {
                            break;
                        }
                        taps.prefetch(vector);
                        for (kept, probe) in probes.iter_mut().zip(K::filter(simd, &taps, vector)) {
                            kept[index] = probe;
                        }
                    }
                }

                let (share, spacing) = (line.share.get(simd), line.spacing.get(simd));
                let mut distances = [spacing * steps_to_first(count); 2];
                for (distance, along) in distances.iter_mut().zip(&self.along) {
                    *distance -= along[group].get(simd);
                }
                let (mut own_sums, mut own_totals) = ([[zero; PLACES]; COMPONENTS], [zero; 2]);
                for index in 0..count {
                    for place in 0..2 {
                        let weight = bell(distances[place]);
                        distances[place] += spacing;
                        own_totals[place] += weight;
                        // The opposite place has the same weights, from the other end.
                        for (sums, probes) in own_sums.iter_mut().zip(&*probes) {
                            sums[place] = probes[index].mul_add(weight, sums[place]);
                            sums[3 - place] =
                                probes[count - 1 - index].mul_add(weight, sums[3 - place]);
                        }
                    }
                }
                for place in 0..2 {
                    totals[place] = own_totals[place].mul_add(share, totals[place]);
                }
                for place in 0..PLACES {
                    for channel in 0..K::CHANNELS {
                        sums[channel][place] =
                            own_sums[channel][place].mul_add(share, sums[channel][place]);
                    }
                }
            }
            let gain = f32x8::splat(simd, K::GAIN);
            let gains = [gain / totals[0], gain / totals[1]];
            for (&[a, b, c, d], component) in sums[..K::CHANNELS]
                .iter()
                .zip(source_layout.texel_format.components)
            {
                let means = [a * gains[0], b * gains[1], c * gains[1], d * gains[0]];
                blocks::join(means, &mut values[component % COMPONENTS], group);
            }
        }
    }

    /// Sets a vector of `windows` for each probe.
    #[inline(always)]
    fn locate<S: Simd>(
        &self,
        simd: S,
        source_layout: &SourceLayout,
        (group, line): (usize, &ProbeLine),
        windows: &mut Windows,
    ) {
        let (step, count) = (line.step.get(simd), line.count.min(MAX_COUNT));
        let [[x, across], [y, down]] = &self.rays;
        let levels = Levels::<_, i32x8<S>>::new(source_layout, line.scale.get(simd));
        let middle = levels.address([x[group].get(simd), y[group].get(simd)]);
        let direction = [across[group].get(simd), down[group].get(simd)];
        let mut away = shift(direction, step * steps_to_first(count));
        let (shifter, step) = (
            Shifter::new(simd, source_layout.stride),
            shift(direction, step),
        );
        for index in 0..count {
            windows.set(index * LANES, shifter.address(middle, away));
            away += step;
        }
    }
}

/// From the middle of `count` probes.
#[inline(always)]
fn steps_to_first(count: usize) -> f32 {
    0.5 - 0.5 * count as u32 as f32
}
