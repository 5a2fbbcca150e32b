//! What the warp makes of each sample of a tile: an ellipse in the source.

use fearless_simd::{f32x16, prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::tile::{AREA, Positions, Tile, WIDTH, counting_from, vectors};
use crate::warp::footprint::{BLURRED_REACH, MAX_SLOPE, REACH, SHORT_REACH, SPACING};

#[derive(Default)]
pub struct Ellipses {
    /// The squares of the reach along the long axis and the short one, in samples. They are
    /// negative where the picture is enlarged.
    pub squares: [Tile; 2],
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
        [xs, ys]: &Positions,
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let swap_pairs = u8x64::from_fn(simd, |byte| (byte % 16) as u8 ^ 4);
        let mut greatest = [zero; 2];
        for at in vectors(AREA) {
            // The Jacobian, from the neighbours in a 2x2 block. Signs cancel in the products.
            let (x, y) = (xs.load(simd, at), ys.load(simd, at));
            let x_across = slope(x, x.swizzle_dyn_within_blocks(swap_pairs));
            let y_across = slope(y, y.swizzle_dyn_within_blocks(swap_pairs));
            let x_down = slope(x, xs.load(simd, at ^ WIDTH));
            let y_down = slope(y, ys.load(simd, at ^ WIDTH));

            // The axes are the eigenvectors of J times its transpose.
            let xx = x_across.mul_add(x_across, x_down * x_down);
            let yy = y_across.mul_add(y_across, y_down * y_down);
            let xy = x_across.mul_add(y_across, x_down * y_down);
            let (excess, lean) = ((xx + yy).mul_sub(0.5, 1.0), (xx - yy) * 0.5);
            let spread = lean.mul_add(lean, xy * xy).sqrt();
            let (larger, wide) = (lean.abs() + spread + 1e-9, lean.simd_ge(0.0));
            self.direction[0].store(at, wide.select(larger, xy));
            self.direction[1].store(at, wide.select(xy, larger));

            let own = [
                counting_from(simd, corner[0] + at % WIDTH),
                zero + (corner[1] + at / WIDTH) as f32,
            ];
            let (x, y) = (positions[0].load(simd, at), positions[1].load(simd, at));
            let factor = (x.simd_eq(own[0]) & y.simd_eq(own[1])).select(zero, zero + REACH * REACH);
            for (axis, square) in [excess + spread, excess - spread].into_iter().enumerate() {
                self.squares[axis].store(at, square * factor);
                greatest[axis] = greatest[axis].max(square * factor);
            }
        }
        self.greatest = [greatest[0].reduce_max(), greatest[1].reduce_max()];
    }

    /// For a term of a blur. It makes them wide enough to call for the blur's level.
    #[simd]
    pub fn widen<S: Simd>(&mut self, simd: S, coarseness: &Tile) {
        let mut greatest = f32x16::splat(simd, 0.0);
        for at in vectors(AREA) {
            let (own, long) = (coarseness.load(simd, at), self.squares[0].load(simd, at));
            let least = (own * own).max(long * BLURRED_REACH.powi(-2)) * SHORT_REACH.powi(2);
            let short = self.squares[1].load(simd, at).max(least);
            self.squares[1].store(at, short);
            greatest = greatest.max(short);
        }
        self.greatest[1] = greatest.reduce_max();
    }

    /// Whether any needs more than one probe of the source.
    pub fn are_squeezed(&self) -> bool {
        self.greatest[0] > SPACING[0].powi(2) || self.greatest[1] > SHORT_REACH.powi(2)
    }
}

#[inline(always)]
fn slope<S: Simd>(from: f32x16<S>, to: f32x16<S>) -> f32x16<S> {
    let rise = to - from;
    rise.simd_eq(rise).select(
        rise.max(-MAX_SLOPE).min(MAX_SLOPE),
        f32x16::splat(rise.simd, 0.0),
    )
}
