//! Cubics down the columns of a strip of tiles, which stand in for positions that are smooth.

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
    /// By axis, power of the row within the strip, and column.
    coefficients: [[[f32; WIDTH]; 4]; 2],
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

    /// Takes the offsets at the knots from the first rows of `offsets`, and adds the positions on
    /// `lines`. Returns how rough they are: above 1, the curves cover nothing.
    #[simd]
    pub fn fit<S: Simd>(
        &mut self,
        simd: S,
        lines: [Line; 2],
        corner: [usize; 2],
        rows: usize,
        offsets: &Positions,
    ) -> f32 {
        let mut roughness = f32x16::splat(simd, 0.0);
        let pitch = 15.0 / (rows - 1) as f32;
        for (axis, (tile, kept)) in offsets.iter().zip(&mut self.coefficients).enumerate() {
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

                // From Newton's form to powers of the row.
                for first in (1..3).rev() {
                    for power in first..3 {
                        terms[power] = terms[power + 1].mul_add(-KNOTS[first], terms[power]);
                    }
                }
                let mut powers = [
                    terms[0],
                    terms[1] * pitch,
                    terms[2] * pitch.powi(2),
                    terms[3] * pitch.powi(3),
                ];
                if axis == 0 {
                    powers[0] += along(simd, lines[0], corner[0] + column);
                } else {
                    powers[0] += lines[1].at(corner[1]) as f32;
                    powers[1] += lines[1].step as f32;
                }
                for (power, kept) in powers.iter().zip(&mut *kept) {
                    power.store_slice(&mut kept[column..column + LANES]);
                }
            }
        }
        let roughness = roughness.reduce_max();
        (self.corner, self.rows) = (corner, if roughness <= 1.0 { rows } else { 0 });
        roughness
    }

    /// For the tile at `corner`.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&self, simd: S, corner: [usize; 2], positions: &mut Positions) {
        let middle = (corner[1] - self.corner[1]) as u32 as f32 + (HEIGHT - 1) as f32 / 2.0;
        for (tile, kept) in positions.iter_mut().zip(&self.coefficients) {
            for column in vectors(WIDTH) {
                // About the middle of the tile, where rows to either side share most of the work.
                let mut powers = [f32x16::splat(simd, 0.0); 4];
                for (power, kept) in powers.iter_mut().zip(kept) {
                    *power = f32x16::from_slice(simd, &kept[column..column + LANES]);
                }
                for first in 0..3 {
                    for power in (first..3).rev() {
                        powers[power] = powers[power + 1].mul_add(middle, powers[power]);
                    }
                }
                for row in 0..HEIGHT / 2 {
                    let away = row as f32 + 0.5;
                    let even = powers[2].mul_add(away * away, powers[0]);
                    let odd = powers[3].mul_add(away * away, powers[1]) * away;
                    tile.store((HEIGHT / 2 + row) * WIDTH + column, even + odd);
                    tile.store((HEIGHT / 2 - 1 - row) * WIDTH + column, even - odd);
                }
            }
        }
    }
}
