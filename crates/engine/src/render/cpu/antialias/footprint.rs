//! Anti-aliasing: reads a padded source at several probes over each sample's ellipse.
//! [`crate::warp::footprint`] describes the filter.

use fearless_simd::{f32x4, f32x8, i32x4, prelude::*};
use fearless_simd_macros::simd;

use super::blocks::{GROUPS, Groups};
use super::ellipses::Ellipses;
use super::probe_line::ProbeLines;
use super::probes;
use super::shared_probes::SharedProbes;
use crate::render::cpu::fast_path::FastPath;
use crate::render::cpu::sample::address::fold;
use crate::render::cpu::sample::kernels::with_kernel;
use crate::render::cpu::sample::windows::{TapAddresses, Windows};
use crate::render::cpu::simd::tile::{AREA, Positions, Values, WIDTH};
use crate::render::cpu::source::padded::{PaddedSource, SourceLayout};
use crate::warp::footprint::{FINEST_REACH, HANDOVER, LEVELS, LONG_REACH, SHORT_REACH};

#[derive(Default)]
pub struct Footprints {
    pub ellipses: Ellipses,
    /// The greatest that has been read, until it is taken. Above 1, that was from the pyramid.
    pub coarseness: f32,
    lines: [ProbeLines; GROUPS],
    shared_probes: SharedProbes,
    addresses: TapAddresses,
}

impl Footprints {
    /// Averages `padded` over the measured ellipses. With `has_middles`, `values` come as the
    /// middle probes of level 0, by the filter that was asked for, and no block has a shared line.
    #[simd]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        padded: &PaddedSource,
        positions: &Positions,
        has_middles: bool,
        values: &mut Values,
    ) {
        // Short loops, as each step waits long for the one before.
        let (ellipses, source_layout) = (&self.ellipses, &padded.source_layout);
        let mut greatest = f32x8::splat(simd, self.coarseness);
        for (group, lines) in self.lines.iter_mut().enumerate() {
            let own = coarseness(simd, ellipses, group);
            greatest = greatest.max(own);
            lines.choose(level_for(own));
        }
        self.coarseness = greatest.reduce_max();
        for (lines, reach) in self.lines.iter_mut().zip(&ellipses.long) {
            lines.lay(reach.get(simd));
        }
        let samples = (positions, ellipses);
        let shared = match has_middles {
            true => Groups::NONE,
            false => self
                .shared_probes
                .take(simd, source_layout, samples, &mut self.lines),
        };

        let (mut windows, lines) = (Windows::new(padded, 0, &mut self.addresses), &self.lines);
        let scale = lines[GROUPS / 2].used()[0].scale.get(simd)[0];
        windows.ahead = descent(simd, source_layout, positions, scale);
        let apart = (shared.others(), lines);
        with_kernel!(source_layout.texel_format, 2, K => {
            if shared != Groups::NONE {
                FastPath::SharedProbes.note();
                self.shared_probes.average::<S, K>(simd, &mut windows, (shared, lines), values);
            }
            probes::average::<S, K>(simd, &mut windows, samples, apart, has_middles, values);
        });
    }
}

/// Texels from what the tile reads to what the one below will, on the level of the given scale.
#[inline(always)]
fn descent<S: Simd>(
    simd: S,
    source_layout: &SourceLayout,
    positions: &Positions,
    scale: f32,
) -> isize {
    let mut descent = [0; 2];
    for axis in 0..2 {
        let size = source_layout.size[axis] as u32 as f32;
        let [top, bottom] = [WIDTH / 2, AREA - WIDTH / 2].map(|at| positions[axis].0[at]);
        let ends = f32x4::simd_from(simd, [top, bottom, top, bottom]);
        let ends = fold(ends, size, source_layout.edge)[0].max(0.0).min(size);
        let ends: i32x4<S> = (ends * scale).to_int();
        descent[axis] = ends[1] as isize - ends[0] as isize;
    }
    (descent[1] + 1) * source_layout.stride as isize + descent[0]
}

#[inline(always)]
fn coarseness<S: Simd>(simd: S, ellipses: &Ellipses, group: usize) -> f32x8<S> {
    let long = ellipses.long[group].get(simd);
    let early = long * long * FINEST_REACH.powi(-2);
    let mut coarseness = (long * LONG_REACH.recip()).min(early * early);
    if ellipses.greatest[1] > SHORT_REACH.powi(2) {
        let short = ellipses.short_squares[group].get(simd).max(0.0).sqrt();
        coarseness = coarseness.max(short * SHORT_REACH.recip());
    }
    coarseness
}

/// The scale of the coarser of two levels, and its share.
#[inline(always)]
fn level_for<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>>(
    coarseness: V,
) -> [V; 2] {
    const EXPONENT: u32 = 0xff << 23;
    let coarseness = coarseness.max(0.75).min(0.75 * (1 << (LEVELS - 1)) as f32);
    // Negates the exponent, and takes 1 off it.
    let scale = V::from_bits(((coarseness.to_bits() & EXPONENT) ^ EXPONENT) - (2 << 23));
    let share = (coarseness * scale).mul_sub(2.0 / HANDOVER, HANDOVER.recip());
    [scale, share.min(1.0)]
}
