//! The stage for a warp and a formula, and the rotation after it. A formula can have a crease anywhere,
//! so every sample is worked out.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::interpreter::Interpreter;
use super::rotation;
use crate::render::cpu::simd::tile::{HEIGHT, LANES, Positions, WIDTH, along};
use crate::warp::distortion::Distortion;
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::stage::Rotation;

/// What a tile's positions are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A sample whose offset is undefined stays in place.
    Reading,
    /// Like `Reading`, but positions are left unwritten where a path can do without them.
    Locating,
    /// Nothing jumps within a block of 2x2 samples, and what is undefined stays so.
    Measuring,
}

/// Returns whether the offset was defined everywhere.
#[simd]
pub fn trace<S: Simd>(
    simd: S,
    (distortion, rotation): (&Distortion, Option<&Rotation>),
    on_grid: &GridSubframe,
    corner: [usize; 2],
    purpose: Purpose,
    interpreter: &mut Interpreter,
    positions: &mut Positions,
) -> bool {
    interpreter.run(
        simd,
        distortion,
        on_grid.point,
        corner,
        purpose == Purpose::Measuring,
    );
    let offsets = interpreter.results(distortion.program.offset);
    let zero = f32x16::splat(simd, 0.0);
    let own = [
        along(simd, on_grid.unmoved[0], corner[0]),
        along(simd, on_grid.unmoved[0], corner[0] + LANES),
    ];
    let own_rows = along(simd, on_grid.unmoved[1], corner[1]).to_array();
    let [across, down] = on_grid.samples_per_unit.map(|samples| samples as f32);

    // Mostly there is no rotation, and every offset proves to be defined.
    if rotation.is_none() {
        let mut check = zero;
        for (row, own_row) in own_rows.into_iter().enumerate() {
            let (xs, ys) = (offsets[0].load(simd, row), offsets[1].load(simd, row));
            for (vector, own) in own.into_iter().enumerate() {
                let (at, x, y) = (row * WIDTH + vector * LANES, xs[vector], ys[vector]);
                check += x + y;
                positions[0].store(at, x.mul_add(across, own));
                positions[1].store(at, y.mul_add(down, own_row));
            }
        }
        if check.is_finite().all_true() {
            return true;
        }
    }

    let mut are_defined = zero.simd_eq(0.0);
    for row in 0..HEIGHT {
        let (xs, ys) = (offsets[0].load(simd, row), offsets[1].load(simd, row));
        for (vector, (x, y)) in xs.into_iter().zip(ys).enumerate() {
            let is_defined = (x + y).is_finite();
            are_defined &= is_defined;
            for (tile, offset) in positions.iter_mut().zip([x, y]) {
                let offset = match purpose {
                    Purpose::Reading | Purpose::Locating => is_defined.select(offset, zero),
                    Purpose::Measuring => offset,
                };
                tile.store(row * WIDTH + vector * LANES, offset);
            }
        }
    }
    if let Some(rotation) = rotation {
        rotation::add_offset(simd, rotation, on_grid, corner, positions);
    }
    let [xs, ys] = positions;
    for (row, own_row) in own_rows.into_iter().enumerate() {
        for (vector, own) in own.into_iter().enumerate() {
            let at = row * WIDTH + vector * LANES;
            xs.store(at, xs.load(simd, at).mul_add(across, own));
            ys.store(at, ys.load(simd, at).mul_add(down, own_row));
        }
    }
    are_defined.all_true()
}
