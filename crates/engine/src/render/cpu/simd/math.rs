//! Vector functions, by minimax polynomials whose error is below f32's own rounding.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

use fearless_simd::{f32x16, i32x16, prelude::*};

use crate::warp::program::ARCTANGENT;

/// The sine's coefficients for an angle of at most a quarter turn.
const QUARTER_SINE: [f32; 5] = [TAU, -41.341656, 81.601006, -76.54978, 39.536705];
const SINE: [f32; 5] = [3.1415925, -5.167707, 2.5500314, -0.5980452, 0.07722013];
const COSINE: [f32; 5] = [1.0, -4.9347954, 4.058451, -1.3320938, 0.22008063];
const EXP2: [f32; 7] = [
    1.0,
    LN_2,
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
    power_of_two(simd, -x.min(40.0))
}

/// It gives 0 well before slow subnormals would come of it.
#[inline(always)]
pub fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let power = power_of_two(simd, x.max(-100.0).min(127.0));
    x.simd_lt(-100.0).select(f32x16::splat(simd, 0.0), power)
}

#[inline(always)]
fn power_of_two<S: Simd>(simd: S, exponent: f32x16<S>) -> f32x16<S> {
    let whole = exponent.round_ties_even();
    let power: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    power * polynomial(simd, exponent - whole, EXP2)
}

#[inline(always)]
pub fn log2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    // What is left after the exponent lies round 1, where the series of atanh is quick.
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let ratio = (rest - 1.0) / (rest + 1.0);
    let series = polynomial(
        simd,
        ratio * ratio,
        const { [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0] },
    );
    let result = (ratio * LOG2_E).mul_add(series, exponent.to_float::<f32x16<S>>());
    let otherwise = x.simd_eq(0.0).select(
        f32x16::splat(simd, f32::NEG_INFINITY),
        f32x16::splat(simd, f32::NAN),
    );
    x.simd_gt(0.0).select(result, otherwise)
}

#[inline(always)]
pub fn sine<S: Simd>(simd: S, turns: f32x16<S>) -> f32x16<S> {
    let rest = turns - turns.round_ties_even();
    let folded = rest.min(-rest + 0.5).max(-rest - 0.5);
    folded * polynomial(simd, folded * folded, QUARTER_SINE)
}

#[inline(always)]
pub fn atan2<S: Simd>(simd: S, y: f32x16<S>, x: f32x16<S>) -> f32x16<S> {
    let (across, up) = (x.abs(), y.abs());
    let ratio = across.min(up) / across.max(up).max(1e-30);
    let angle = ratio * polynomial(simd, ratio * ratio, ARCTANGENT);
    let angle = up.simd_gt(across).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle, angle)
}
