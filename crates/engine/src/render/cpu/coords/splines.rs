//! Cubics down the columns of a strip of tiles, which stand in for positions that are smooth.

use std::ops::Range;

use fearless_simd::{f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::chebyshev::{self, EIGHT_NODES, SIX_NODES};
use crate::picture::axis_map::AxisMap;
use crate::render::cpu::sample::address::ONE;
use crate::render::cpu::simd::tile::{
    HEIGHT, LANES, Positions, Tile, WIDTH, along, native_vectors, vectors,
};

/// A strip is sampled at 8 knots across and 6 down. The terms that are not kept tell the error.
pub const KNOTS: usize = EIGHT_NODES.len() * SIX_NODES.len();
const TERMS_ACROSS: usize = 6;

const DOWN: [[f32; 6]; 6] = chebyshev::analysis(SIX_NODES);
const ACROSS: [[f32; 8]; 8] = chebyshev::analysis(EIGHT_NODES);
const COLUMNS: [[f32; WIDTH]; TERMS_ACROSS] = chebyshev::synthesis();

/// Samples that the terms which are left out may come to, along each axis.
const MAX_ERROR: f32 = 1.0 / 256.0;

/// The limit of the cubic's last term. Within it, the terms that the knots cannot show are smaller still.
const MAX_BEND: f32 = 0.4;

#[derive(Default)]
#[repr(align(64))]
pub struct Splines {
    /// By axis, power of the distance from the strip's middle row, and column.
    coefficients: [[[f32; WIDTH]; 4]; 2],
    /// The indices of the strip's first sample, and its height.
    corner: [usize; 2],
    rows: usize,
    /// By axis. No position on the splines lies outside them.
    pub bounds: [Range<f32>; 2],
}

/// The columns and rows of a strip's knots, from the one with the index `at` on.
#[inline(always)]
pub fn knots<S: Simd>(simd: S, rows: usize, at: usize) -> [f32x16<S>; 2] {
    let (across, row) = (f32x8::simd_from(simd, EIGHT_NODES), at / EIGHT_NODES.len());
    let down = f32x8::splat(simd, SIX_NODES[row]).combine(f32x8::splat(simd, SIX_NODES[row + 1]));
    [
        (across.combine(across) + 1.0) * half(WIDTH),
        (down + 1.0) * half(rows),
    ]
}

/// From the first of `count` samples to their middle.
#[inline(always)]
fn half(count: usize) -> f32 {
    0.5 * (count as u32 - 1) as f32
}

impl Splines {
    /// The row of the strip at which the tile at `corner` begins, if they cover that.
    #[inline(always)]
    pub fn row_of(&self, corner: [usize; 2]) -> Option<usize> {
        let row = corner[1].wrapping_sub(self.corner[1]);
        (corner[0] == self.corner[0] && row < self.rows).then_some(row)
    }

    /// Takes the `offsets` at the knots, and adds the positions on `lines`. Returns how rough they
    /// are: above 1, the splines cover nothing.
    #[simd]
    pub fn fit<S: Simd>(
        &mut self,
        simd: S,
        lines: [AxisMap; 2],
        corner: [usize; 2],
        rows: usize,
        offsets: &Positions,
    ) -> f32 {
        let series = [
            Series::new(simd, &offsets[0]),
            Series::new(simd, &offsets[1]),
        ];
        let roughness = series[0].roughness.max(series[1].roughness).reduce_max();
        (self.corner, self.rows) = (corner, if roughness <= 1.0 { rows } else { 0 });
        if self.rows == 0 {
            return roughness;
        }

        self.keep(simd, 0, lines[0], &series[0]);
        self.keep(simd, 1, lines[1], &series[1]);
        roughness
    }

    /// Sets the cubics and the bounds of an axis.
    #[inline(always)]
    fn keep<S: Simd>(&mut self, simd: S, axis: usize, line: AxisMap, series: &Series<S>) {
        let (halves, pitch) = ([half(WIDTH), half(self.rows)], half(self.rows).recip());
        let (first, step) = (self.corner[axis], line.step as f32);
        let middle = step.mul_add(halves[axis], line.at(first) as f32);
        let [a, b, c, d] = series.terms;
        let powers = [
            (a - c).to_array(),
            (d.mul_add(-3.0, b) * pitch).to_array(),
            (c * (2.0 * pitch * pitch)).to_array(),
            (d * (4.0 * pitch * pitch * pitch)).to_array(),
        ];
        // From memory, a lane is broadcast by a load. The compiler would choose slower shuffles.
        let powers = std::hint::black_box(&powers);
        for column in vectors(WIDTH) {
            for (power, (terms, kept)) in
                powers.iter().zip(&mut self.coefficients[axis]).enumerate()
            {
                let mut sum = f32x16::splat(simd, terms[0]);
                for degree in 1..TERMS_ACROSS {
                    let shape = f32x16::from_slice(simd, &COLUMNS[degree][column..column + LANES]);
                    sum = shape.mul_add(terms[degree], sum);
                }
                // The line comes last, so that with no offset a sample is exactly in its place.
                match (axis, power) {
                    (0, 0) => sum = sum + series.base + along(simd, line, first + column),
                    (1, 0) => sum = sum + series.base + middle,
                    (1, 1) => sum += step,
                    _ => {}
                }
                sum.store_slice(&mut kept[column..column + LANES]);
            }
        }

        // The line's slope joins the term of the first degree along its axis.
        let mut terms = series.terms;
        let lane = f32x8::from_fn(simd, |lane| f32::from(lane == 1 - axis));
        terms[axis] = lane.mul_add(step * halves[axis], terms[axis]);
        let sizes = terms[0].abs() + terms[1].abs() + c.abs() + d.abs();
        let (mean, reach) = (middle + series.base + a[0], sizes.reduce_sum() - a[0].abs());
        self.bounds[axis] = mean - reach..mean + reach;
    }

    /// For the tile that begins at `row`.
    #[simd]
    pub fn evaluate<S: Simd>(&self, simd: S, row: usize, positions: &mut Positions) {
        let middle = row as u32 as f32 + half(HEIGHT);
        for (axis, tile) in positions.iter_mut().enumerate() {
            for column in vectors(WIDTH) {
                // About the middle of the tile, where rows to either side share most of the work.
                let powers: [f32x16<S>; 4] = self.about(simd, axis, column, middle);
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

    /// Gives `take` the index of each vector of the tile that begins at `row`, and its position
    /// from `origin` in fixed point. That is within 1/400 of a sample, if it fits.
    #[inline(always)]
    pub fn walk<S: Simd>(
        &self,
        simd: S,
        row: usize,
        origin: [f32; 2],
        mut take: impl FnMut(usize, [S::i32s; 2]),
    ) {
        for column in native_vectors::<S>(WIDTH) {
            // By axis, the position and its forward differences.
            let mut state = [[S::i32s::splat(simd, 0); 4]; 2];
            for (axis, state) in state.iter_mut().enumerate() {
                let [a, b, c, d]: [S::f32s; 4] = self.about(simd, axis, column, row as u32 as f32);
                let exact = d * (6.0 * ONE);
                let third = exact.round_ties_even();
                // The second takes back most of what the third's rounding adds up to over a tile.
                let second = (exact - third).mul_add(3.8, c.mul_add(2.0 * ONE, exact));
                *state = [
                    a.mul_add(ONE, origin[axis] * -ONE).to_int(),
                    ((b + c + d) * ONE).to_int(),
                    second.round_ties_even().to_int(),
                    third.to_int(),
                ];
            }
            for row in 0..HEIGHT {
                take(row * WIDTH + column, [state[0][0], state[1][0]]);
                for [position, first, second, third] in &mut state {
                    (*position, *first, *second) =
                        (*position + *first, *first + *second, *second + *third);
                }
            }
        }
    }

    /// The cubics from `column` on, in powers of the distance from `row`.
    #[inline(always)]
    fn about<S: Simd, V: SimdFloat<S, Element = f32>>(
        &self,
        simd: S,
        axis: usize,
        column: usize,
        row: f32,
    ) -> [V; 4] {
        let mut powers = [V::splat(simd, 0.0); 4];
        for (power, kept) in powers.iter_mut().zip(&self.coefficients[axis]) {
            *power = V::from_slice(simd, &kept[column..column + V::LEN]);
        }
        for first in 0..3 {
            for power in (first..3).rev() {
                powers[power] = powers[power + 1].mul_add(row - half(self.rows), powers[power]);
            }
        }
        powers
    }
}

/// The offsets along one axis over a strip, in Chebyshev's polynomials.
struct Series<S: Simd> {
    /// By degree down, with a lane for each degree across.
    terms: [f32x8<S>; 4],
    /// It is taken off first, so that rounding does not look like roughness.
    base: f32,
    /// Lanes that should not exceed 1.
    roughness: f32x8<S>,
}

impl<S: Simd> Series<S> {
    #[inline(always)]
    fn new(simd: S, offsets: &Tile) -> Self {
        let (zero, base) = (f32x8::splat(simd, 0.0), offsets.0[0]);
        let mut down = [zero; SIX_NODES.len()];
        for (row, shares) in DOWN.iter().enumerate() {
            let values = offsets.get::<S, f32x8<S>>(simd, row * EIGHT_NODES.len()) - base;
            for (sum, &share) in down.iter_mut().zip(shares) {
                *sum = values.mul_add(share, *sum);
            }
        }
        let (mut terms, mut sizes) = ([zero; 4], zero);
        let stored = [
            down[0].to_array(),
            down[1].to_array(),
            down[2].to_array(),
            down[3].to_array(),
        ];
        // Through memory, as in `Splines::keep`.
        for (sum, values) in terms.iter_mut().zip(std::hint::black_box(&stored)) {
            for (&shares, &value) in ACROSS.iter().zip(values) {
                *sum = f32x8::simd_from(simd, shares).mul_add(value, *sum);
            }
            sizes += sum.abs();
        }
        let is_left_out = f32x8::from_fn(simd, |degree| f32::from(degree >= TERMS_ACROSS));
        let error = (down[4].abs() + down[5].abs()).max(sizes * is_left_out * 2.0);
        Self {
            terms,
            base,
            roughness: (error * MAX_ERROR.recip()).max(down[3].abs() * MAX_BEND.recip()),
        }
    }
}
