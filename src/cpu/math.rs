//! Vector functions, by minimax polynomials whose error is below f32's own rounding.

use fearless_simd::{f32x16, i32x16, prelude::*};

const SINE: [f32; 5] = [3.1415925, -5.167707, 2.5500314, -0.5980452, 0.07722013];
const COSINE: [f32; 5] = [1.0, -4.9347954, 4.058451, -1.3320938, 0.22008063];
const EXP2: [f32; 7] = [
    1.0,
    std::f32::consts::LN_2,
    0.2402265,
    0.05550328,
    0.009618004,
    0.001340027,
    0.000154763,
];

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: f32x16<S>, coefficients: [f32; N]) -> f32x16<S> {
    let mut sum = f32x16::splat(simd, coefficients[N - 1]);
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[index]);
    }
    sum
}

/// The sine and cosine of half the angle, once whole turns are taken off it.
#[inline(always)]
pub fn half_sin_cos<S: Simd>(simd: S, turns: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let rest = turns - turns.round_ties_even();
    let square = rest * rest;
    (
        rest * polynomial(simd, square, SINE),
        polynomial(simd, square, COSINE),
    )
}

#[inline(always)]
pub fn sin_cos<S: Simd>(simd: S, turns: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let (sin, cos) = half_sin_cos(simd, turns);
    (sin * cos * 2.0, (sin * -2.0).mul_add(sin, 1.0))
}

/// 2 to the power of `-x`, for `x` >= 0. It stops at 2^-40, well short of slow subnormals.
#[inline(always)]
pub fn decay<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let exponent = -x.min(40.0);
    let whole = exponent.round_ties_even();
    let power: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    power * polynomial(simd, exponent - whole, EXP2)
}
