//! How the probes of a group lie on one level of the pyramid, and where their windows are.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u16x16, u32x8};

use super::blocks::Lanes;
use crate::render::cpu::sample::address::{FRACTION_BITS, TapAddress};
use crate::render::cpu::sample::bilinear::dot_halves;
use crate::warp::footprint::{MAX_PROBES, MAX_REACH, SPACING};

/// The fraction bits of a probe's position. It counts from the middle one's texel, so both axes fit one word.
const STEP_BITS: u32 = 9;

/// For a group, the coarser of its blocks' levels and then the finer.
#[derive(Default)]
pub struct ProbeLines {
    both: [ProbeLine; 2],
    /// Whether the finer has a share.
    has_finer: bool,
}

impl ProbeLines {
    /// Takes the scale and the share of the coarser level.
    #[inline(always)]
    pub fn choose<S: Simd>(&mut self, [scale, share]: [f32x8<S>; 2]) {
        (self.both[0].scale, self.both[0].share) = (scale.into(), share.into());
        self.has_finer = share.simd_lt(1.0).any_true();
    }

    /// Spreads the probes over `reach` samples of level 0.
    #[inline(always)]
    pub fn lay<S: Simd>(&mut self, reach: f32x8<S>) {
        let ([coarser, finer], simd) = (&mut self.both, reach.simd);
        coarser.lay(reach);
        if self.has_finer {
            finer.scale = (coarser.scale.get(simd) * 2.0).min(1.0).into();
            finer.share = (-coarser.share.get(simd) + 1.0).into();
            finer.lay(reach);
        }
    }

    #[inline(always)]
    pub fn used(&self) -> &[ProbeLine] {
        &self.both[..1 + usize::from(self.has_finer)]
    }

    #[inline(always)]
    pub fn used_mut(&mut self) -> &mut [ProbeLine] {
        &mut self.both[..1 + usize::from(self.has_finer)]
    }
}

/// Its probes are weighted by the bell of [`crate::warp::footprint`].
#[derive(Default)]
pub struct ProbeLine {
    /// The size of the level over that of level 0.
    pub scale: Lanes,
    /// The height of the bell.
    pub share: Lanes,
    /// From one probe to the next, over the reach.
    pub spacing: Lanes,
    /// The inverse of that.
    pub steps: Lanes,
    /// From one probe to the next, in samples of the level.
    pub step: Lanes,
    /// Of probes, which is odd.
    pub count: usize,
}

impl ProbeLine {
    #[inline(always)]
    fn lay<S: Simd>(&mut self, reach: f32x8<S>) {
        let simd = reach.simd;
        let least = f32x8::splat(simd, SPACING[0]);
        let reach = (reach * self.scale.get(simd)).max(least).min(MAX_REACH);
        // A lane with no share must not call for more probes.
        let reach = self.share.get(simd).simd_gt(0.0).select(reach, least);
        let few = (reach * SPACING[0].recip()).min(2.0);
        let steps = (reach * SPACING[1].recip())
            .min((MAX_PROBES + 1) as f32)
            .max(few);
        let pairs = (steps - 1e-4).to_int::<i32x8<S>>().reduce_max();
        self.count = 2 * pairs.clamp(0, MAX_PROBES as i32) as usize + 1;

        let spacing = steps.recip();
        (self.spacing, self.steps, self.step) =
            (spacing.into(), steps.into(), (reach * spacing).into());
    }
}

/// The weight at `distance` over the reach.
#[inline(always)]
pub fn bell<S: Simd>(distance: f32x8<S>) -> f32x8<S> {
    // Short of 1, so that rounding gives no weight to a probe at the very end.
    let root = (-distance).mul_add(distance, 0.999_999);
    // As integers, which more of the processor's units can compare.
    let root: f32x8<S> = root.bitcast::<i32x8<S>>().max(0).bitcast();
    root * root
}

/// `length` samples along `direction`, with x and y in the halves of a word.
#[inline(always)]
pub fn shift<S: Simd>([x, y]: [f32x8<S>; 2], length: f32x8<S>) -> i16x16<S> {
    // Adding this rounds a number to fixed point, and leaves it in the low bits.
    const ROUNDER: f32 = (3 << (22 - STEP_BITS)) as f32;
    let (x, y) = (x.mul_add(length, ROUNDER), y.mul_add(length, ROUNDER));
    ((x.to_bits() & 0xffff) | (y.to_bits() << 16)).bitcast()
}

/// Finds the windows that lie a [`shift`] from others.
#[derive(Clone, Copy)]
pub struct Shifter<S: Simd> {
    /// The longest strides do not fit half a word. They are halved, and the rows doubled.
    factors: i16x16<S>,
    strides: u32x8<S>,
}

impl<S: Simd> Shifter<S> {
    #[inline(always)]
    pub fn new(simd: S, stride: usize) -> Self {
        let factor = 1 + u32::from(stride > i16::MAX as usize);
        Self {
            factors: u32x8::splat(simd, factor << 16 | 1).bitcast(),
            strides: u32x8::splat(simd, (stride as u32 / factor) << 16 | 1),
        }
    }

    #[inline(always)]
    pub fn address(self, from: TapAddress<u32x8<S>>, shift: i16x16<S>) -> TapAddress<u32x8<S>> {
        let start = (from.fractions.bitcast::<u16x16<S>>() & 0x7fff) >> (FRACTION_BITS - STEP_BITS);
        let position = start.cast_signed() + shift;
        let texels = ((position >> STEP_BITS) * self.factors).bitcast();
        TapAddress {
            offset: from.offset + dot_halves(texels, self.strides).cast_unsigned(),
            fractions: (position << (FRACTION_BITS - STEP_BITS)).bitcast(),
        }
    }
}
