//! Changes the colours of a tile, and keeps its luma.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::picture::axes::{ColorAxes, Vector};
use crate::picture::format::ALPHA;
use crate::render::cpu::simd::tile::{AREA, Values, vectors};
use crate::render::cpu::source::texel_format::TexelFormat;
use crate::warp::plan::MIN_ALPHA;

#[inline(always)]
fn dot<S: Simd>(simd: S, values: &Values, at: usize, vector: Vector) -> f32x16<S> {
    let sum = values[0].load(simd, at) * vector[0];
    let sum = values[1].load(simd, at).mul_add(vector[1], sum);
    values[2].load(simd, at).mul_add(vector[2], sum)
}

/// The fringe: `own` takes the red of the first of the `others`, and the blue of the second.
#[simd]
pub fn split<S: Simd>(
    simd: S,
    axes: &ColorAxes,
    format: TexelFormat,
    own: &mut Values,
    others: &[Values; 2],
) {
    for at in vectors(AREA) {
        let mut excesses = [f32x16::splat(simd, 0.0); 2];
        for ((excess, other), primary) in excesses.iter_mut().zip(others).zip(axes.primaries) {
            let (ours, theirs) = (dot(simd, own, at, primary), dot(simd, other, at, primary));
            *excess = theirs - ours;
            if format.is_weighted {
                // Where the other ray is wholly transparent, its colour stays hidden.
                let alpha = other[ALPHA].load(simd, at).max(MIN_ALPHA);
                let ratio = own[ALPHA].load(simd, at) / alpha;
                *excess = theirs.mul_sub(ratio, ours) * alpha.min(1.0);
            }
        }
        for (component, tile) in own[..ALPHA].iter_mut().enumerate() {
            let value = excesses[0].mul_add(axes.tints[0][component], tile.load(simd, at));
            tile.store(at, excesses[1].mul_add(axes.tints[1][component], value));
        }
    }
}

/// Multiplies each value's distance from grey by `gain`.
#[simd]
pub fn saturate<S: Simd>(
    simd: S,
    axes: &ColorAxes,
    format: TexelFormat,
    gain: f32,
    values: &mut Values,
) {
    let has_luma = format.components[0] == 0;
    for at in vectors(AREA) {
        let (mut luma, mut alpha) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        if has_luma {
            luma = dot(simd, values, at, axes.luma);
        }
        if format.is_weighted {
            alpha = values[ALPHA].load(simd, at);
        }
        for (component, tile) in values[..ALPHA]
            .iter_mut()
            .enumerate()
            .skip(usize::from(!has_luma))
        {
            let grey = luma.mul_add(axes.white[component], alpha * axes.neutral[component]);
            tile.store(at, (tile.load(simd, at) - grey).mul_add(gain, grey));
        }
    }
}
