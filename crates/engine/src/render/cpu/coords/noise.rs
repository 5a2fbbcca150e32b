//! The noise's stage.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::render::cpu::simd::math::sin_cos;
use crate::render::cpu::simd::tile::{
    AREA, HEIGHT, LANES, Positions, WIDTH, counting_from, vectors,
};
use crate::warp::noise::{WAVES, Wave};
use crate::warp::pass::Pass;

/// Adds the offset of `waves` to the tile whose first sample has the indices `corner`.
///
/// A wave's phase is a sum of a column's part and a row's part, so sines are needed only for
/// each column and each row: sin(a + b) = sin a cos b + cos a sin b.
#[simd]
pub fn add_offset<S: Simd>(
    simd: S,
    waves: &[Wave; WAVES],
    pass: &Pass,
    corner: [usize; 2],
    [xs, ys]: &mut Positions,
) {
    let mut columns = [[[0.0; WIDTH]; 2]; WAVES];
    let mut rows = [[[0.0; HEIGHT]; 2]; WAVES];
    let mut reach = [[0.0; 2]; WAVES];
    for (index, wave) in waves.iter().enumerate() {
        let start = |axis: usize| wave.frequency[axis] * pass.output[axis].at(corner[axis]);
        let step = |axis: usize| wave.frequency[axis] * pass.output[axis].step;
        tabulate(simd, wave.phase + start(0), step(0), &mut columns[index]);
        tabulate(simd, start(1), step(1), &mut rows[index]);
        reach[index] =
            [0, 1].map(|axis| (wave.amplitude[axis] * pass.samples_per_unit[axis]) as f32);
    }

    for at in vectors(AREA) {
        let (row, column) = (at / WIDTH, at % WIDTH);
        let lanes = column..column + LANES;
        let (mut x, mut y) = (xs.load(simd, at), ys.load(simd, at));
        for index in 0..WAVES {
            let sin = f32x16::from_slice(simd, &columns[index][0][lanes.clone()]);
            let cos = f32x16::from_slice(simd, &columns[index][1][lanes.clone()]);
            let height = sin.mul_add(rows[index][1][row], cos * rows[index][0][row]);
            x = height.mul_add(reach[index][0], x);
            y = height.mul_add(reach[index][1], y);
        }
        xs.store(at, x);
        ys.store(at, y);
    }
}

/// The sines and cosines of `start`, `start + step` and so on, in turns.
#[inline(always)]
fn tabulate<S: Simd, const N: usize>(simd: S, start: f64, step: f64, table: &mut [[f32; N]; 2]) {
    for at in vectors(N) {
        let turns = counting_from(simd, at).mul_add(step as f32, start.fract() as f32);
        let (sin, cos) = sin_cos(simd, turns);
        sin.store_slice(&mut table[0][at..at + LANES]);
        cos.store_slice(&mut table[1][at..at + LANES]);
    }
}
