//! The stage for a warp and a formula, and the turn after it. A formula can have a crease anywhere,
//! so every sample is worked out.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::machine::Machine;
use super::tile::{AREA, HEIGHT, Positions, WIDTH, along, vectors};
use super::turn;
use crate::warp::distortion::Distortion;
use crate::warp::pass::Pass;
use crate::warp::stage::Turn;

/// What a tile's positions are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A sample whose push is undefined stays in place.
    Reading,
    /// Nothing jumps within a block of 2x2 samples, and what is undefined stays so.
    Measuring,
}

/// Returns whether the push was defined everywhere.
#[simd]
pub fn trace<S: Simd>(
    simd: S,
    (distortion, turn): (&Distortion, Option<&Turn>),
    pass: &Pass,
    corner: [usize; 2],
    purpose: Purpose,
    machine: &mut Machine,
    positions: &mut Positions,
) -> bool {
    machine.run(
        simd,
        distortion,
        pass.point,
        corner,
        purpose == Purpose::Measuring,
    );
    let push = distortion
        .program
        .push
        .map(|register| machine.place(register));
    let zero = f32x16::splat(simd, 0.0);
    let mut are_defined = zero.simd_eq(0.0);
    for column in vectors(WIDTH) {
        let own = along(simd, pass.unmoved[0], corner[0] + column);
        for row in 0..HEIGHT {
            let at = row * WIDTH + column;
            let (mut x, mut y) = (
                machine.load(simd, push[0], at),
                machine.load(simd, push[1], at),
            );
            let is_defined = (x + y).abs().simd_lt(f32::INFINITY);
            are_defined &= is_defined;
            if purpose == Purpose::Reading {
                (x, y) = (is_defined.select(x, zero), is_defined.select(y, zero));
            }
            if turn.is_none() {
                [x, y] = pushed(pass, [x, y], own, corner[1] + row);
            }
            positions[0].store(at, x);
            positions[1].store(at, y);
        }
    }
    if let Some(turn) = turn {
        turn::push(simd, turn, pass, corner, positions);
        for at in vectors(AREA) {
            let own = along(simd, pass.unmoved[0], corner[0] + at % WIDTH);
            let push = [positions[0].load(simd, at), positions[1].load(simd, at)];
            let [x, y] = pushed(pass, push, own, corner[1] + at / WIDTH);
            positions[0].store(at, x);
            positions[1].store(at, y);
        }
    }
    are_defined.all_true()
}

/// Where a push in units takes the samples of `row` that would be read from the columns `own`.
#[inline(always)]
fn pushed<S: Simd>(
    pass: &Pass,
    [x, y]: [f32x16<S>; 2],
    own: f32x16<S>,
    row: usize,
) -> [f32x16<S>; 2] {
    let [across, down] = pass.samples_per_unit;
    [
        x.mul_add(across as f32, own),
        y.mul_add(down as f32, pass.unmoved[1].at(row) as f32),
    ]
}
