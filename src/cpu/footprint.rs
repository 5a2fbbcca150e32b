//! Anti-aliasing: reads an atlas at several probes over each sample's ellipse.
//! [`crate::warp::footprint`] describes the filter.

use fearless_simd::{f32x4, f32x8, i32x4, prelude::*};
use fearless_simd_macros::simd;

use super::atlas::{Atlas, Sheet};
use super::blocks::{self, GROUPS, PLACES};
use super::ellipses::Ellipses;
use super::kernels::{Kernel, with_kernel};
use super::locate::fold;
use super::probes::{Line, Probes};
use super::tile::{AREA, Positions, Values, WIDTH};
use super::windows::{Spots, Windows};
use crate::picture::format::COMPONENTS;
use crate::warp::footprint::{FINEST_REACH, HANDOVER, LEVELS, LONG_REACH, SHORT_REACH};

#[derive(Default)]
pub struct Footprints {
    pub ellipses: Ellipses,
    /// For each group its coarser level, and then the finer one if that has a share.
    lines: [Line; 2 * GROUPS],
    spots: Spots,
}

impl Footprints {
    /// Averages `atlas` over the measured ellipses. With `has_middles`, `values` come as the
    /// middle probes of level 0, from some filter other than bilinear.
    #[simd]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        atlas: &Atlas,
        positions: &Positions,
        has_middles: bool,
        values: &mut Values,
    ) {
        // Short loops, as each step waits long for the one before.
        let (ellipses, mut count) = (&self.ellipses, 0);
        for group in 0..GROUPS {
            let [scale, share] = choose_level(simd, ellipses, group);
            let levels = [[scale, share], [(scale + scale).min(1.0), -share + 1.0]];
            for (line, [scale, share]) in self.lines[count..count + 2].iter_mut().zip(levels) {
                (line.group, line.scale, line.share) = (group, scale.to_array(), share.to_array());
            }
            count += 1 + usize::from(share.simd_lt(1.0).any_true());
        }
        let lines = &mut self.lines[..count];
        for line in &mut *lines {
            line.lay(ellipses.long.load(simd, line.group % GROUPS));
        }

        let mut windows = Windows::new(atlas, 0, &mut self.spots);
        windows.ahead = descent(simd, &atlas.sheet, positions, lines[count / 2].scale[0]);
        with_kernel!(atlas.sheet.form, 2, K => {
            average::<S, K>(simd, &mut windows, (positions, ellipses), lines, has_middles, values)
        });
    }
}

#[simd]
#[inline(never)]
fn average<S: Simd, K: Kernel>(
    simd: S,
    windows: &mut Windows,
    samples: (&Positions, &Ellipses),
    lines: &[Line],
    has_middles: bool,
    values: &mut Values,
) {
    let (mut windows, zero) = (windows.lend(), f32x8::splat(simd, 0.0));
    let sheet = windows.sheet;
    for lines in lines.chunk_by(|first, second| first.group == second.group) {
        let group = lines[0].group % GROUPS;
        let (mut probes, mut given) = (Probes::new(simd, sheet, samples, group), zero);
        for line in lines {
            let mut weight = f32x8::simd_from(simd, line.share);
            if has_middles {
                let is_source = f32x8::simd_from(simd, line.scale).simd_eq(1.0);
                given += is_source.select(weight, zero);
                weight = is_source.select(zero, weight);
            }
            probes.add::<K>(&mut windows, line, weight);
        }

        // The middle probes of the two levels weigh 1 together.
        let gain = (probes.arms + 1.0).recip();
        for channel in 0..K::CHANNELS {
            let tile = &mut values[sheet.form.components[channel] % COMPONENTS];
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

/// Texels from what the tile reads to what the one below will, on the level of the given scale.
#[inline(always)]
fn descent<S: Simd>(simd: S, sheet: &Sheet, positions: &Positions, scale: f32) -> isize {
    let mut descent = [0; 2];
    for axis in 0..2 {
        let size = sheet.size[axis] as u32 as f32;
        let [top, bottom] = [WIDTH / 2, AREA - WIDTH / 2].map(|at| positions[axis].0[at]);
        let ends = f32x4::simd_from(simd, [top, bottom, top, bottom]);
        let ends = fold(ends, size, sheet.edge)[0].max(0.0).min(size);
        let ends: i32x4<S> = (ends * scale).to_int();
        descent[axis] = ends[1] as isize - ends[0] as isize;
    }
    (descent[1] + 1) * sheet.stride as isize + descent[0]
}

/// The scale of the coarser of a block's two levels, and its share.
#[inline(always)]
fn choose_level<S: Simd>(simd: S, ellipses: &Ellipses, group: usize) -> [f32x8<S>; 2] {
    let long = ellipses.long.load(simd, group);
    let early = long * long * FINEST_REACH.powi(-2);
    let mut coarseness = (long * LONG_REACH.recip()).min(early * early);
    if ellipses.greatest[1] > SHORT_REACH.powi(2) {
        let short = ellipses.short_squares.load(simd, group).max(0.0).sqrt();
        coarseness = coarseness.max(short * SHORT_REACH.recip());
    }
    level_for(coarseness)
}

/// Likewise.
#[inline(always)]
pub fn level_for<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>>(
    coarseness: V,
) -> [V; 2] {
    const EXPONENT: u32 = 0xff << 23;
    let coarseness = coarseness.max(0.75).min(0.75 * (1 << (LEVELS - 1)) as f32);
    // Negates the exponent, and takes 1 off it.
    let scale = V::from_bits(((coarseness.to_bits() & EXPONENT) ^ EXPONENT) - (2 << 23));
    let share = (coarseness * scale).mul_sub(2.0 / HANDOVER, HANDOVER.recip());
    [scale, share.min(1.0)]
}
