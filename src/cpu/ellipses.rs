//! What the warp makes of each sample of a tile: an ellipse in the source.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::tile::{AREA, HEIGHT, Positions, Tile, WIDTH, vectors};
use crate::warp::footprint::{BLURRED_REACH, MAX_SLOPE, REACH, SHORT_REACH, SPACING};

#[derive(Default)]
pub struct Ellipses {
    /// The reach along the long axis, in samples.
    pub long: Tile,
    /// The squares of that along the short one, which is seldom needed. They are negative where
    /// the picture is enlarged.
    pub short_squares: Tile,
    /// The greatest of each.
    pub greatest: [f32; 2],
    /// Of the long axis, with any length but 0.
    pub direction: Positions,
}

impl Ellipses {
    /// For the tile whose first sample has the indices `corner`. The slopes are taken from the same
    /// positions without their jumps, and are 0 where they are undefined.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        corner: [usize; 2],
        positions: &Positions,
        unbroken: &Positions,
    ) {
        if !self.measure_as::<S, false>(simd, corner, positions, unbroken) {
            self.measure_as::<S, true>(simd, corner, positions, unbroken);
        }
    }

    /// Returns whether every slope was defined and within [`MAX_SLOPE`]. If `BOUNDED`, it makes them so.
    #[inline(always)]
    fn measure_as<S: Simd, const BOUNDED: bool>(
        &mut self,
        simd: S,
        corner: [usize; 2],
        positions: &Positions,
        [xs, ys]: &Positions,
    ) -> bool {
        let zero = S::f32s::splat(simd, 0.0);
        let swap_pairs = S::u8s::from_fn(simd, |byte| (byte % 16) as u8 ^ 4);
        let (mut greatest, mut all_stretch) = ([zero; 2], zero);
        for column in (0..WIDTH).step_by(S::f32s::LEN) {
            let own_x =
                S::f32s::from_fn(simd, |lane| lane as f32) + (corner[0] + column) as u32 as f32;
            let mut own_y = zero + corner[1] as u32 as f32;
            for at in (0..HEIGHT).map(|row| row * WIDTH + column) {
                // The Jacobian, from the neighbours in a 2x2 block. Signs cancel in the products.
                let (x, y): (S::f32s, S::f32s) = (xs.get(simd, at), ys.get(simd, at));
                let x_across = slope::<S, BOUNDED>(x, x.swizzle_dyn_within_blocks(swap_pairs));
                let y_across = slope::<S, BOUNDED>(y, y.swizzle_dyn_within_blocks(swap_pairs));
                let x_down = slope::<S, BOUNDED>(x, xs.get(simd, at ^ WIDTH));
                let y_down = slope::<S, BOUNDED>(y, ys.get(simd, at ^ WIDTH));

                // The axes are the eigenvectors of J times its transpose.
                let xx = x_across.mul_add(x_across, x_down * x_down);
                let yy = y_across.mul_add(y_across, y_down * y_down);
                let xy = x_across.mul_add(y_across, x_down * y_down);
                let (excess, lean) = ((xx + yy).mul_sub(0.5, 1.0), (xx - yy) * 0.5);
                let spread = lean.mul_add(lean, xy * xy).sqrt();
                let (larger, wide) = (lean.abs() + spread + 1e-9, lean.simd_ge(0.0));
                self.direction[0].store(at, wide.select(larger, xy));
                self.direction[1].store(at, wide.select(xy, larger));
                all_stretch += excess;

                let (x, y): (S::f32s, S::f32s) =
                    (positions[0].get(simd, at), positions[1].get(simd, at));
                let factor =
                    (x.simd_eq(own_x) & y.simd_eq(own_y)).select(zero, zero + REACH * REACH);
                own_y += 1.0;
                let long = ((excess + spread) * factor).max(0.0).sqrt();
                let short = (excess - spread) * factor;
                self.long.store(at, long);
                self.short_squares.store(at, short);
                greatest = [greatest[0].max(long), greatest[1].max(short)];
            }
        }
        self.greatest = [greatest[0].reduce_max(), greatest[1].reduce_max()];
        all_stretch.simd_lt(0.25 * MAX_SLOPE * MAX_SLOPE).all_true()
    }

    /// For a term of a blur. It makes them wide enough to call for the blur's level.
    #[simd]
    pub fn widen<S: Simd>(&mut self, simd: S, coarseness: &Tile) {
        let mut greatest = f32x16::splat(simd, 0.0);
        for at in vectors(AREA) {
            let (own, long) = (coarseness.load(simd, at), self.long.load(simd, at));
            let least = own.max(long * BLURRED_REACH.recip()) * SHORT_REACH;
            let short = self.short_squares.load(simd, at).max(least * least);
            self.short_squares.store(at, short);
            greatest = greatest.max(short);
        }
        self.greatest[1] = greatest.reduce_max();
    }

    /// Whether any needs more than one probe of the source.
    pub fn are_squeezed(&self) -> bool {
        self.greatest[0] > SPACING[0] || self.greatest[1] > SHORT_REACH.powi(2)
    }
}

#[inline(always)]
fn slope<S: Simd, const BOUNDED: bool>(from: S::f32s, to: S::f32s) -> S::f32s {
    let rise = to - from;
    if !BOUNDED {
        return rise;
    }
    let zero = S::f32s::splat(rise.token(), 0.0);
    rise.simd_eq(rise)
        .select(rise.max(-MAX_SLOPE).min(MAX_SLOPE), zero)
}
