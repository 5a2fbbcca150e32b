//! What the warp makes of each block of a tile: an ellipse in the source.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::blocks::{self, Blocks, GROUPS, PLACES};
use super::tile::{Positions, Tile};
use crate::warp::footprint::{BLURRED_REACH, MAX_SLOPE, REACH, SHORT_REACH, SPACING};

#[derive(Default)]
pub struct Ellipses {
    /// The reach along the long axis, in samples.
    pub long: Blocks,
    /// The squares of that along the short one, which is seldom needed. They are negative where
    /// the picture is enlarged.
    pub short_squares: Blocks,
    /// The greatest of each.
    pub greatest: [f32; 2],
    /// Of the long axis, by place and then as x and y, which lie between -1 and 1.
    pub directions: [[Blocks; 2]; PLACES],
}

impl Ellipses {
    /// From a tile's positions without their jumps. A slope that is undefined counts as 0.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, [xs, ys]: &Positions) {
        let mut greatest = [f32x8::splat(simd, 0.0); 2];
        for group in 0..GROUPS {
            let places = [
                blocks::split(simd, xs, group),
                blocks::split(simd, ys, group),
            ];
            let ([x_across, x_down], [y_across, y_down]) = (slopes(places[0]), slopes(places[1]));

            // The heading in the output that is squeezed most is an eigenvector of these products.
            let across = x_across.mul_add(x_across, y_across * y_across);
            let down = x_down.mul_add(x_down, y_down * y_down);
            let mixed = x_across.mul_add(x_down, y_across * y_down);
            let (excess, lean) = ((across + down).mul_sub(0.5, 1.0), (across - down) * 0.5);
            let spread = lean.mul_add(lean, mixed * mixed).sqrt();
            let (larger, wide) = (lean.abs() + spread + 1e-9, lean.simd_ge(0.0));
            let (right, below) = (wide.select(larger, mixed), wide.select(mixed, larger));
            let gain = (right.mul_add(right, below * below) * (excess + spread + 1.0))
                .sqrt()
                .recip();
            let (right, below) = (right * gain, below * gain);
            for (axis, [a, b, c, d]) in places.into_iter().enumerate() {
                let (rows, columns) = ([(b - a) * right, (d - c) * right], [c - a, d - b]);
                for (place, directions) in self.directions.iter_mut().enumerate() {
                    let direction = columns[place % 2].mul_add(below, rows[place / 2]);
                    directions[axis].store(group, direction.max(-1.0).min(1.0));
                }
            }

            let long = (excess + spread).max(0.0).sqrt() * REACH;
            let short = (excess - spread) * (REACH * REACH);
            self.long.store(group, long);
            self.short_squares.store(group, short);
            greatest = [greatest[0].max(long), greatest[1].max(short)];
        }
        self.greatest = [greatest[0].reduce_max(), greatest[1].reduce_max()];
    }

    /// For a term of a blur. It makes them wide enough to call for the blur's level.
    #[simd]
    pub fn widen<S: Simd>(&mut self, simd: S, coarseness: &Tile) {
        let mut greatest = f32x8::splat(simd, 0.0);
        for group in 0..GROUPS {
            let own = blocks::split(simd, coarseness, group)[0];
            let least = own.max(self.long.load(simd, group) * BLURRED_REACH.recip()) * SHORT_REACH;
            let short = self.short_squares.load(simd, group).max(least * least);
            self.short_squares.store(group, short);
            greatest = greatest.max(short);
        }
        self.greatest[1] = greatest.reduce_max();
    }

    /// Whether any needs more than one probe of the source.
    pub fn are_squeezed(&self) -> bool {
        self.greatest[0] > SPACING[0] || self.greatest[1] > SHORT_REACH.powi(2)
    }
}

/// Across a block and down it.
#[inline(always)]
fn slopes<S: Simd>([a, b, c, d]: [f32x8<S>; PLACES]) -> [f32x8<S>; 2] {
    let (falling, rising) = (d - a, b - c);
    let mut slopes = [(falling + rising) * 0.5, (falling - rising) * 0.5];
    for slope in &mut slopes {
        let bounded = slope.max(-MAX_SLOPE).min(MAX_SLOPE);
        *slope = slope
            .simd_eq(*slope)
            .select(bounded, f32x8::splat(a.simd, 0.0));
    }
    slopes
}
