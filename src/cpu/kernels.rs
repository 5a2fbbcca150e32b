//! Filters windows of taps. It knows no effect, no edge and no pixel format, only an atlas's form.
//!
//! The plain kernel works in f32, and does everything. The tuned one does bilinear for 8 bits in
//! integers, with vertical weights in steps of 1/127.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*, u8x64, u16x32, u32x16};
use fearless_simd_macros::simd;

use super::form::{Form, is_paired, rows_held};
use super::tile::{Values, vectors};
use super::windows::Windows;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::warp::plan::MIN_ALPHA;

/// Sets the values of the form's components. Weighted colour comes out times its alpha.
pub type Kernel<S> = fn(S, &Windows, &mut Values);

/// `taps` is 2 for bilinear, and 4 for Catmull-Rom.
pub fn best<S: Simd>(form: Form, taps: usize) -> Kernel<S> {
    match (form.sample_bytes, taps, form.is_weighted, form.channels) {
        (1, 2, false, 1) => tuned::<S, 1, 2>,
        (1, 2, false, 2) => tuned::<S, 2, 4>,
        (1, 2, false, _) => tuned::<S, 4, 4>,
        (_, 2, ..) => plain_for::<S, 2>(form),
        _ => plain_for::<S, 4>(form),
    }
}

pub fn plain_for<S: Simd, const TAPS: usize>(form: Form) -> Kernel<S> {
    match (form.sample_bytes, form.channels, form.is_weighted) {
        (1, 1, _) => plain::<S, 1, 2, TAPS, false>,
        (1, 2, _) => plain::<S, 2, 4, TAPS, false>,
        (1, _, false) => plain::<S, 4, 4, TAPS, false>,
        (1, _, true) => plain::<S, 4, 4, TAPS, true>,
        (_, 1, _) => plain::<S, 1, 4, TAPS, false>,
        (_, 2, _) => plain::<S, 2, 8, TAPS, false>,
        (_, _, false) => plain::<S, 4, 8, TAPS, false>,
        (_, _, true) => plain::<S, 4, 8, TAPS, true>,
    }
}

/// For texels of `TEXEL` bytes.
#[simd]
fn plain<
    S: Simd,
    const CHANNELS: usize,
    const TEXEL: usize,
    const TAPS: usize,
    const WEIGHTED: bool,
>(
    simd: S,
    windows: &Windows,
    values: &mut Values,
) {
    let (held, components) = (rows_held(CHANNELS), windows.sheet.form.components);
    let bits = 8 * TEXEL / (CHANNELS * held);
    let zero = f32x16::splat(simd, -0.0);
    for at in vectors(windows.len()) {
        windows.prefetch::<TEXEL>(at);
        let [x, y] = windows.fractions(simd, at);
        let (across, down) = (weights::<S, TAPS>(x), weights::<S, TAPS>(y));
        let mut sums = [zero; CHANNELS];
        for load in 0..TAPS / held {
            let words = windows.row::<S, TEXEL, TAPS>(simd, at, load * held);
            for row in 0..held {
                let mut line = [zero; CHANNELS];
                for (column, mut share) in across.into_iter().enumerate() {
                    let first = column * CHANNELS * held + row;
                    if WEIGHTED {
                        share *= sample(&words, first + ALPHA, bits).max(MIN_ALPHA);
                    }
                    for (channel, sum) in line.iter_mut().enumerate() {
                        *sum = match WEIGHTED && channel == ALPHA {
                            true => *sum + share,
                            false => {
                                share.mul_add(sample(&words, first + channel * held, bits), *sum)
                            }
                        };
                    }
                }
                for (sum, line) in sums.iter_mut().zip(line) {
                    *sum = line.mul_add(down[load * held + row], *sum);
                }
            }
        }
        for (sum, component) in sums.into_iter().zip(components) {
            values[component % COMPONENTS].store(at, sum);
        }
    }
}

#[inline(always)]
fn sample<S: Simd>(words: &[u32x16<S>], index: usize, bits: usize) -> f32x16<S> {
    let shifted = words[index * bits / 32] >> (index * bits % 32) as u32;
    (shifted & ((1 << bits) - 1)).cast_signed().to_float()
}

/// For a position that is the fraction `t` past a sample.
#[inline(always)]
fn weights<S: Simd, const TAPS: usize>(t: f32x16<S>) -> [f32x16<S>; TAPS] {
    let u = -t + 1.0;
    let lobe = t * u * -0.5;
    let all = match TAPS {
        2 => [u, t, u, t],
        _ => [
            lobe * u,
            t.mul_sub(1.5, 2.5).mul_add(t * t, 1.0),
            u.mul_sub(1.5, 2.5).mul_add(u * u, 1.0),
            lobe * t,
        ],
    };
    let mut weights = [t; TAPS];
    weights.copy_from_slice(&all[..TAPS]);
    weights
}

/// The sums of the weights: the most that fit a signed byte, and that keep the result within i32.
const DOWN: u32 = 127;
const ACROSS: u32 = 1 << 14;

#[simd]
fn tuned<S: Simd, const CHANNELS: usize, const TEXEL: usize>(
    simd: S,
    windows: &Windows,
    values: &mut Values,
) {
    let components = windows.sheet.form.components;
    for at in vectors(windows.len()) {
        windows.prefetch::<TEXEL>(at);
        let [x, y] = windows.fractions(simd, at);
        let across = whole_weights(x, ACROSS, 1, 1 << 16);
        let down = whole_weights(y, DOWN, 0x0001_0001, 0x0100_0100);
        let [left, right, ..] = windows.row::<S, TEXEL, 2>(simd, at, 0);
        // For each channel, the left column in the low half and the right one in the high half.
        let mut columns = [left; COMPONENTS];
        if CHANNELS == 1 {
            columns[0] = dot_bytes(left, down);
        } else if is_paired(CHANNELS) {
            [columns[0], columns[1]] = zip_halves(dot_bytes(left, down), dot_bytes(right, down));
        } else {
            let [left_below, right_below, ..] = windows.row::<S, TEXEL, 2>(simd, at, 1);
            let (left, right) = (zip_bytes(left, left_below), zip_bytes(right, right_below));
            for odd in 0..2 {
                [columns[odd], columns[odd + 2]] =
                    zip_halves(dot_bytes(left[odd], down), dot_bytes(right[odd], down));
            }
        }
        for channel in 0..CHANNELS {
            let sum: i32x16<S> = columns[channel]
                .bitcast::<i16x32<S>>()
                .pairwise_dot_product(across.bitcast::<i16x32<S>>());
            let value = sum.to_float::<f32x16<S>>() * ((DOWN * ACROSS) as f32).recip();
            values[components[channel] % COMPONENTS].store(at, value);
        }
    }
}

/// Two whole weights that add up to `total`, in the parts of a word where `first` and `second`
/// have their ones.
#[inline(always)]
fn whole_weights<S: Simd>(t: f32x16<S>, total: u32, first: u32, second: u32) -> u32x16<S> {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    let step = second - first;
    let rounded: u32x16<S> = t.mul_add(total as f32, ROUNDER).bitcast();
    rounded * step + (total * first).wrapping_sub(ROUNDER.to_bits().wrapping_mul(step))
}

/// The even bytes of both in turn, then the odd ones.
#[inline(always)]
fn zip_bytes<S: Simd>(first: u32x16<S>, second: u32x16<S>) -> [u32x16<S>; 2] {
    let (first, second): (u16x32<S>, u16x32<S>) = (first.bitcast(), second.bitcast());
    [
        ((first & 0xff) | (second << 8)).bitcast(),
        ((first >> 8) | (second & 0xff00)).bitcast(),
    ]
}

/// The low halves of both, then the high ones.
#[inline(always)]
fn zip_halves<S: Simd>(first: u32x16<S>, second: u32x16<S>) -> [u32x16<S>; 2] {
    [
        (first & 0xffff) | (second << 16),
        (first >> 16) | (second & 0xffff_0000),
    ]
}

/// In each half of a word, the sum of its two bytes times their weights, which are under 128.
#[inline(always)]
fn dot_bytes<S: Simd>(samples: u32x16<S>, weights: u32x16<S>) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(sums) = x86::dot_bytes(
        samples.simd.level(),
        *samples.as_array(),
        *weights.as_array(),
    ) {
        return u32x16::simd_from(samples.simd, sums);
    }
    let samples: u8x64<S> = samples.to_bytes();
    samples.pairwise_dot_product(weights.to_bytes()).bitcast()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::{Level, kernel};

    type Words = [u32; 16];

    #[inline(always)]
    pub fn dot_bytes(level: Level, samples: Words, weights: Words) -> Option<Words> {
        if let Some(token) = level.as_avx512() {
            return Some(cast(avx512(token, cast(samples), cast(weights))));
        }
        if let Some(token) = level.as_avx2() {
            let (a, b): ([__m256i; 2], [__m256i; 2]) = (cast(samples), cast(weights));
            return Some(cast([avx2(token, a[0], b[0]), avx2(token, a[1], b[1])]));
        }
        let token = level.as_sse4_2()?;
        let (mut a, b): ([__m128i; 4], [__m128i; 4]) = (cast(samples), cast(weights));
        for (a, b) in a.iter_mut().zip(b) {
            *a = sse(token, *a, b);
        }
        Some(cast(a))
    }

    kernel!(
        #[inline(always)]
        fn avx512(token: Avx512, a: __m512i, b: __m512i) -> __m512i {
            _mm512_maddubs_epi16(a, b)
        }
    );
    kernel!(
        #[inline(always)]
        fn avx2(token: Avx2, a: __m256i, b: __m256i) -> __m256i {
            _mm256_maddubs_epi16(a, b)
        }
    );
    kernel!(
        #[inline(always)]
        fn sse(token: Sse4_2, a: __m128i, b: __m128i) -> __m128i {
            _mm_maddubs_epi16(a, b)
        }
    );
}
