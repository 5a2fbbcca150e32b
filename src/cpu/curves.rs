//! Cubics down the columns of a strip of tiles, which stand in for offsets that are smooth.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::tile::{HEIGHT, LANES, Positions, WIDTH, along, vectors};
use crate::picture::line::Line;

/// In fifteenths of the strip. The cubic passes through the first four, and the last one checks it.
/// They are uneven, so that no fast oscillation can look smooth at them all.
const KNOTS: [f32; 5] = [0.0, 4.0, 11.0, 15.0, 8.0];

/// The largest third and fourth divided differences at which the cubic is trusted. The fourth
/// keeps its error below 1/256 of a sample, and the third keeps the terms after that smaller still.
const MAX_DIFFERENCES: [f32; 2] = [3e-3, 5e-6];

#[derive(Default)]
#[repr(align(64))]
pub struct Curves {
    /// By axis, order and column, in Newton's form.
    terms: [[[f32; WIDTH]; 4]; 2],
    /// The indices of the strip's first sample, and its height.
    corner: [usize; 2],
    rows: usize,
}

/// The rows of a strip at which [`Curves::fit`] needs the offsets.
pub fn knots(rows: usize) -> [f32; KNOTS.len()] {
    KNOTS.map(|knot| knot * (rows - 1) as f32 / 15.0)
}

impl Curves {
    pub fn cover(&self, corner: [usize; 2]) -> bool {
        corner[0] == self.corner[0]
            && (self.corner[1]..self.corner[1] + self.rows).contains(&corner[1])
    }

    /// Takes the offsets at the knots from the first rows of `offsets`. Returns how rough they
    /// are: above 1, the curves cover nothing.
    #[simd]
    pub fn fit<S: Simd>(
        &mut self,
        simd: S,
        corner: [usize; 2],
        rows: usize,
        offsets: &Positions,
    ) -> f32 {
        let mut roughness = f32x16::splat(simd, 0.0);
        for (tile, kept) in offsets.iter().zip(&mut self.terms) {
            for column in vectors(WIDTH) {
                let mut terms = [roughness; KNOTS.len()];
                for (knot, term) in terms.iter_mut().enumerate() {
                    *term = tile.load(simd, knot * WIDTH + column);
                }
                for order in 1..KNOTS.len() {
                    for last in (order..KNOTS.len()).rev() {
                        let gap = KNOTS[last] - KNOTS[last - order];
                        terms[last] = (terms[last] - terms[last - 1]) * gap.recip();
                    }
                }
                for (term, most) in terms[3..].iter().zip(MAX_DIFFERENCES) {
                    roughness = roughness.max(term.abs() * most.recip());
                }
                for (term, kept) in terms.iter().zip(&mut *kept) {
                    term.store_slice(&mut kept[column..column + LANES]);
                }
            }
        }
        let roughness = roughness.reduce_max();
        (self.corner, self.rows) = (corner, if roughness <= 1.0 { rows } else { 0 });
        roughness
    }

    /// Sets the tile at `corner` to the offsets plus the positions on `lines`.
    #[inline(always)]
    pub fn evaluate<S: Simd>(
        &self,
        simd: S,
        lines: [Line; 2],
        corner: [usize; 2],
        positions: &mut Positions,
    ) {
        // As powers of the row within the tile.
        let pitch = 15.0 / (self.rows - 1) as f32;
        let start = (corner[1] - self.corner[1]) as f32 * pitch;
        for (axis, tile) in positions.iter_mut().enumerate() {
            for column in vectors(WIDTH) {
                let mut powers = [f32x16::splat(simd, 0.0); 4];
                for order in (0..4).rev() {
                    let shift = start - KNOTS[order];
                    for power in (1..4 - order).rev() {
                        powers[power] = powers[power].mul_add(shift, powers[power - 1] * pitch);
                    }
                    let term =
                        f32x16::from_slice(simd, &self.terms[axis][order][column..column + LANES]);
                    powers[0] = powers[0].mul_add(shift, term);
                }
                if axis == 0 {
                    powers[0] += along(simd, lines[0], corner[0] + column);
                } else {
                    powers[0] += lines[1].at(corner[1]) as f32;
                    powers[1] += lines[1].step as f32;
                }
                // Each row's value is the last one's plus its differences.
                let [mut value, linear, square, cube] = powers;
                let third = cube * 6.0;
                let (mut first, mut second) = (linear + square + cube, square.mul_add(2.0, third));
                for row in 0..HEIGHT {
                    tile.store(row * WIDTH + column, value);
                    (value, first, second) = (value + first, first + second, second + third);
                }
            }
        }
    }
}
