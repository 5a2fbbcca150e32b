//! What the warp makes of each block of a tile: an ellipse in the source.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::blocks::{self, Blocks, GROUPS, PLACES};
use crate::render::cpu::simd::tile::Positions;
use crate::warp::footprint::{
    BLURRED_REACH, MAX_SLOPE, REACH, SHORT_REACH, SPACING, least_coarseness,
};

#[derive(Default)]
pub struct Ellipses {
    /// The reach along the long axis, in samples.
    pub long: Blocks,
    /// The squares of that along the short one, which is seldom needed. They are negative where
    /// the picture is enlarged.
    pub short_squares: Blocks,
    /// The greatest of each.
    pub greatest: [f32; 2],
    /// The direction of the long axis, by place and then as x and y, which lie between -1 and 1.
    /// It is not set in a tile that is not squeezed.
    pub directions: [[Blocks; 2]; PLACES],
}

impl Ellipses {
    /// From a tile's positions without their jumps. A block with an undefined one is not squeezed.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, positions: &Positions) {
        // Short loops, as each step waits long for the one before.
        let zero = f32x8::splat(simd, 0.0);
        let mut found = [[zero; 3]; GROUPS];
        for (group, found) in found.iter_mut().enumerate() {
            *found = products(simd, positions, group);
        }

        let mut greatest = [zero; 2];
        for (group, found) in found.iter_mut().enumerate() {
            let [mean, lean, mixed] = *found;
            let spread = lean.mul_add(lean, mixed * mixed).sqrt();
            let long = (mean - 1.0 + spread).max(0.0).sqrt() * REACH;
            let short = (mean - 1.0 - spread) * (REACH * REACH);
            self.long[group] = long.into();
            self.short_squares[group] = short.into();
            greatest = [greatest[0].max(long), greatest[1].max(short)];
            // The heading in the output that is squeezed most is an eigenvector of the products.
            let (larger, wide) = (lean.abs() + spread + 1e-9, lean.simd_ge(0.0));
            *found = [
                wide.select(larger, mixed),
                wide.select(mixed, larger),
                mean + spread,
            ];
        }
        self.greatest = [greatest[0].reduce_max(), greatest[1].reduce_max()];
        if !self.are_squeezed(0) {
            return;
        }

        for [right, below, stretch] in &mut found {
            let gain = (right.mul_add(*right, *below * *below) * *stretch)
                .sqrt()
                .recip();
            (*right, *below) = (*right * gain, *below * gain);
        }
        for (group, &[right, below, _]) in found.iter().enumerate() {
            for (axis, tile) in positions.iter().enumerate() {
                let [a, b, c, d] = blocks::split(simd, tile, group);
                let (rows, columns) = ([(b - a) * right, (d - c) * right], [c - a, d - b]);
                for (place, directions) in self.directions.iter_mut().enumerate() {
                    let direction = columns[place % 2].mul_add(below, rows[place / 2]);
                    directions[axis][group] = direction.max(-1.0).min(1.0).into();
                }
            }
        }
    }

    /// For the taps of a blur on `level`. It makes them wide enough to be read no finer than that.
    #[simd]
    pub fn widen<S: Simd>(&mut self, simd: S, level: usize) {
        let mut greatest = f32x8::splat(simd, 0.0);
        for group in 0..GROUPS {
            let own = self.long[group].get(simd) * BLURRED_REACH.recip();
            let least = own.max(least_coarseness(level)) * SHORT_REACH;
            let short = self.short_squares[group].get(simd).max(least * least);
            self.short_squares[group] = short.into();
            greatest = greatest.max(short);
        }
        self.greatest[1] = greatest.reduce_max();
    }

    /// Whether any needs more than one probe of `level`.
    pub fn are_squeezed(&self, level: usize) -> bool {
        let side = (1 << level) as f32;
        self.greatest[0] > SPACING[0] * side || self.greatest[1] > (SHORT_REACH * side).powi(2)
    }
}

/// From a block's slopes across and down: the mean of their squares, half their difference, and their
/// dot product.
#[inline(always)]
fn products<S: Simd>(simd: S, positions: &Positions, group: usize) -> [f32x8<S>; 3] {
    // The diagonals are the sum and the difference of the slopes.
    let ([a, b, c, d], [e, f, g, h]) = (
        blocks::split(simd, &positions[0], group),
        blocks::split(simd, &positions[1], group),
    );
    let (falling, rising) = ([d - a, h - e], [b - c, f - g]);
    let squares = [dot(falling, falling), dot(rising, rising)];
    let mean = (squares[0] + squares[1]) * 0.25;
    let (zero, most) = (
        f32x8::splat(simd, 0.0),
        f32x8::splat(simd, MAX_SLOPE * MAX_SLOPE),
    );
    let is_bounded = mean.simd_le(most);
    [
        mean.simd_eq(mean).select(mean.min(most), zero),
        is_bounded.select(dot(falling, rising) * 0.5, zero),
        is_bounded.select((squares[0] - squares[1]) * 0.25, zero),
    ]
}

#[inline(always)]
pub fn dot<S: Simd>(first: [f32x8<S>; 2], second: [f32x8<S>; 2]) -> f32x8<S> {
    first[0].mul_add(second[0], first[1] * second[1])
}
