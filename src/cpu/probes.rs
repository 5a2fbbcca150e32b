//! Reads an atlas at a line of bilinear probes for each sample of a group, on any level of the pyramid.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u16x16, u32x8};

use super::atlas::Sheet;
use super::bilinear::dot;
use super::blocks::{self, PLACES};
use super::ellipses::Ellipses;
use super::gather::LANES;
use super::kernels::Kernel;
use super::locate::{FRACTION_BITS, Levels, Spot, fold};
use super::tile::Positions;
use super::windows::Windows;
use crate::picture::format::COMPONENTS;
use crate::warp::footprint::{MAX_PROBES, MAX_REACH, SPACING};

/// Of a probe's position. It counts from the middle one's texel, so both axes fit one word.
const STEP_BITS: u32 = 10;

/// How the probes of a group lie on one level. They are weighted by the bell of
/// [`crate::warp::footprint`].
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Line {
    /// The size of the level over that of level 0.
    pub scale: [f32; LANES],
    /// The height of the bell.
    pub share: [f32; LANES],
    /// A step over the reach.
    pace: [f32; LANES],
    /// From one probe to the next, in fixed point.
    step: [f32; LANES],
    /// Probes in each of the two arms that lie beside the middle one.
    count: usize,
    pub group: usize,
}

impl Line {
    /// Spreads the probes over `reach` samples of level 0.
    #[inline(always)]
    pub fn lay<S: Simd>(&mut self, reach: f32x8<S>) {
        let simd = reach.simd;
        let least = f32x8::splat(simd, SPACING[0]);
        let reach = (reach * f32x8::simd_from(simd, self.scale))
            .max(least)
            .min(MAX_REACH);
        // A lane with no share must not call for more probes.
        let reach = f32x8::simd_from(simd, self.share)
            .simd_gt(0.0)
            .select(reach, least);
        let few = (reach * SPACING[0].recip()).min(2.0);
        let steps = (reach * SPACING[1].recip())
            .min((MAX_PROBES + 1) as f32)
            .max(few);
        let count = (steps - 1e-4).to_int::<i32x8<S>>().reduce_max();
        self.count = count.clamp(0, MAX_PROBES as i32) as usize;

        let pace = steps.recip();
        self.pace = pace.to_array();
        self.step = (reach * pace * (1 << STEP_BITS) as f32).to_array();
    }
}

/// `length` times `direction`, with x and y in the halves of a word.
#[inline(always)]
fn pack<S: Simd>([x, y]: [f32x8<S>; 2], length: f32x8<S>) -> i16x16<S> {
    // Adding this rounds a number, and leaves it in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let (x, y) = (x.mul_add(length, ROUNDER), y.mul_add(length, ROUNDER));
    ((x.to_bits() & 0xffff) | (y.to_bits() << 16)).bitcast()
}

/// The samples of a group, by place.
pub struct Probes<S: Simd> {
    /// Their positions, with the picture's repeats taken off.
    from_corner: [[f32x8<S>; 2]; PLACES],
    /// Of their lines, likewise.
    directions: [[f32x8<S>; 2]; PLACES],
    /// Of what a kernel gave, by channel.
    pub sums: [[f32x8<S>; COMPONENTS]; PLACES],
    /// The weight of the probes that lie beside the middle ones.
    pub arms: f32x8<S>,
}

impl<S: Simd> Probes<S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        sheet: &Sheet,
        (positions, ellipses): (&Positions, &Ellipses),
        group: usize,
    ) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        let mut probes = Self {
            from_corner: [[zero; 2]; PLACES],
            directions: [[zero; 2]; PLACES],
            sums: [[zero; COMPONENTS]; PLACES],
            arms: zero,
        };
        for (axis, tile) in positions.iter().enumerate() {
            let (size, places) = (
                sheet.size[axis] as u32 as f32,
                blocks::split(simd, tile, group),
            );
            for (place, &position) in places.iter().enumerate() {
                let [folded, sense] = fold(position, size, sheet.edge);
                probes.from_corner[place][axis] = folded;
                let direction = ellipses.directions[place][axis].load(simd, group).to_bits();
                probes.directions[place][axis] =
                    (direction ^ (sense.to_bits() & (1 << 31))).bitcast();
            }
        }
        probes
    }

    /// Adds the probes of `line`, of which the middle one has `weight`.
    #[inline(always)]
    pub fn add<K: Kernel>(&mut self, windows: &mut Windows, line: &Line, weight: f32x8<S>) {
        let simd = weight.simd;
        let levels = Levels::<_, i32x8<S>>::new(windows.sheet, f32x8::simd_from(simd, line.scale));
        let mut offsets = [u32x8::splat(simd, 0); PLACES];
        let (mut starts, mut steps) = (
            [i16x16::splat(simd, 0); PLACES],
            [i16x16::splat(simd, 0); PLACES],
        );
        for place in 0..PLACES {
            let middle = levels.spot(self.from_corner[place]);
            windows.set(blocks::at(0, place), middle);
            offsets[place] = middle.offset;
            let fractions: u16x16<S> = middle.fractions.bitcast();
            starts[place] = ((fractions & 0x7fff) >> (FRACTION_BITS - STEP_BITS)).cast_signed();
            steps[place] = pack(self.directions[place], f32x8::simd_from(simd, line.step));
        }

        // The longest strides do not fit half a word. They are halved, and the rows doubled.
        let stride = windows.stride() as u32;
        let factor = 1 + u32::from(stride > i16::MAX as u32);
        let factors: i16x16<S> = u32x8::splat(simd, factor << 16 | 1).bitcast();
        let strides = u32x8::splat(simd, (stride / factor) << 16 | 1);
        let mut taken = i16x16::splat(simd, 0);
        for pair in 0..line.count.min(MAX_PROBES) {
            taken += 1;
            for place in 0..PLACES {
                let away = steps[place] * taken;
                for (row, position) in [(1, starts[place] + away), (2, starts[place] - away)] {
                    let texels = ((position >> STEP_BITS) * factors).bitcast();
                    let spot = Spot {
                        offset: offsets[place] + dot(texels, strides).cast_unsigned(),
                        fractions: (position << (FRACTION_BITS - STEP_BITS)).bitcast(),
                    };
                    windows.set(blocks::at(2 * pair + row, place), spot);
                }
            }
        }

        let (mut weight, mut distance) = (weight, f32x8::splat(simd, 0.0));
        for (row, taps) in windows.rows(K::TEXEL, 2 * line.count + 1).enumerate() {
            if row % 2 == 1 {
                distance += f32x8::simd_from(simd, line.pace);
                // Short of 1, so that rounding gives no weight to a probe at the very end.
                let bell = (-distance).mul_add(distance, 0.999_999).max(0.0);
                weight = bell * bell * f32x8::simd_from(simd, line.share);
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
