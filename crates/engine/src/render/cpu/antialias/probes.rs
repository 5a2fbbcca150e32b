//! Averages a padded source along a line of bilinear probes for each sample of a group.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::blocks::{self, GROUPS, Groups, PLACES};
use super::ellipses::Ellipses;
use super::probe_line::{ProbeLine, ProbeLines, Shifter, bell, shift};
use crate::picture::format::COMPONENTS;
use crate::render::cpu::sample::address::{Levels, Rays, TapAddress, fold_rays};
use crate::render::cpu::sample::kernels::Kernel;
use crate::render::cpu::sample::windows::Windows;
use crate::render::cpu::simd::gather::LANES;
use crate::render::cpu::simd::tile::{Positions, Values, WIDTH};
use crate::render::cpu::source::padded::SourceLayout;
use crate::warp::footprint::MAX_PROBES;

/// Sets the `groups`. With `has_middles`, `values` come as the middle probes of level 0.
#[simd]
#[inline(never)]
pub fn average<S: Simd, K: Kernel>(
    simd: S,
    windows: &mut Windows,
    samples: (&Positions, &Ellipses),
    (groups, lines): (Groups, &[ProbeLines; GROUPS]),
    has_middles: bool,
    values: &mut Values,
) {
    let (mut windows, zero) = (windows.lend(), f32x8::splat(simd, 0.0));
    // A copy, which the compiler knows that no store changes.
    let source_layout = &windows.source_layout.clone();
    for group in groups {
        let (mut probes, mut given) = (Probes::new(simd, source_layout, samples, group), zero);
        for line in lines[group].used() {
            let mut weight = line.share.get(simd);
            if has_middles {
                let is_source = line.scale.get(simd).simd_eq(1.0);
                given += is_source.select(weight, zero);
                weight = is_source.select(zero, weight);
            }
            probes.locate(simd, source_layout, line, &mut windows);
            probes.add::<K>(&windows, line, weight);
        }

        // The middle probes of the two levels weigh 1 together.
        let gain = (probes.arms + 1.0).recip();
        for channel in 0..K::CHANNELS {
            let tile = &mut values[source_layout.texel_format.components[channel] % COMPONENTS];
            let mut means = [zero; PLACES];
            for (mean, sums) in means.iter_mut().zip(&probes.sums) {
                *mean = sums[channel] * (gain * K::GAIN);
            }
            if has_middles {
                for (mean, middle) in means.iter_mut().zip(blocks::split(simd, tile, group)) {
                    *mean = middle.mul_add(given * gain, *mean);
                }
            }
            blocks::join(means, tile, group);
        }
    }
}

/// The samples of a group, by place.
struct Probes<S: Simd> {
    rays: Rays<S, PLACES>,
    /// Of what a kernel gave, by channel.
    sums: [[f32x8<S>; COMPONENTS]; PLACES],
    /// The weight of the probes that lie beside the middle ones.
    arms: f32x8<S>,
}

impl<S: Simd> Probes<S> {
    #[inline(always)]
    fn new(
        simd: S,
        source_layout: &SourceLayout,
        (positions, ellipses): (&Positions, &Ellipses),
        group: usize,
    ) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        let mut rays = [[[zero; 2]; PLACES]; 2];
        for (axis, rays) in rays.iter_mut().enumerate() {
            let places = blocks::split(simd, &positions[axis], group);
            for (place, ray) in rays.iter_mut().enumerate() {
                *ray = [
                    places[place],
                    ellipses.directions[place][axis][group].get(simd),
                ];
            }
        }
        fold_rays(source_layout, &mut rays);
        Self {
            rays,
            sums: [[zero; COMPONENTS]; PLACES],
            arms: zero,
        }
    }

    /// Sets a row of `windows` for the middle probes, and then two for each step along the arms.
    #[inline(always)]
    fn locate(
        &self,
        simd: S,
        source_layout: &SourceLayout,
        line: &ProbeLine,
        windows: &mut Windows,
    ) {
        let levels = Levels::<_, i32x8<S>>::new(source_layout, line.scale.get(simd));
        let zero = u32x8::splat(simd, 0);
        let mut middles = [TapAddress {
            offset: zero,
            fractions: zero,
        }; PLACES];
        let mut steps = [i16x16::splat(simd, 0); PLACES];
        for place in 0..PLACES {
            let ([x, across], [y, down]) = (self.rays[0][place], self.rays[1][place]);
            middles[place] = levels.address([x, y]);
            windows.set(place * LANES, middles[place]);
            steps[place] = shift([across, down], line.step.get(simd));
        }

        let (shifter, mut taken) = (
            Shifter::new(simd, source_layout.stride),
            i16x16::splat(simd, 0),
        );
        for pair in 0..(line.count / 2).min(MAX_PROBES) {
            taken += 1;
            for place in 0..PLACES {
                let away = steps[place] * taken;
                for (row, away) in [(1, away), (2, -away)] {
                    let address = shifter.address(middles[place], away);
                    windows.set((2 * pair + row) * WIDTH + place * LANES, address);
                }
            }
        }
    }

    /// Adds the probes of `line`, of which the middle one has `weight`.
    #[inline(always)]
    fn add<K: Kernel>(&mut self, windows: &Windows, line: &ProbeLine, mut weight: f32x8<S>) {
        let simd = weight.simd;
        let mut distance = f32x8::splat(simd, 0.0);
        for (row, taps) in windows.rows(K::TEXEL, line.count).enumerate() {
            if row % 2 == 1 {
                distance += line.spacing.get(simd);
                weight = bell(distance) * line.share.get(simd);
                self.arms = weight.mul_add(2.0, self.arms);
            }
            for (place, sums) in self.sums.iter_mut().enumerate() {
                taps.prefetch(place);
                let probe = K::filter(simd, &taps, place);
                for channel in 0..K::CHANNELS {
                    sums[channel] = probe[channel].mul_add(weight, sums[channel]);
                }
            }
        }
    }
}
