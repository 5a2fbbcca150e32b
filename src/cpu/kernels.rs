//! Filters windows of taps. It knows no effect, no edge and no pixel format, only an atlas's form.
//!
//! The plain kernel works in f32, and does everything. The tuned one does bilinear for 8 bits in
//! integers, with vertical weights in steps of 1/128.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x32, u16x16, u32x8};

use super::form::{is_paired, rows_held};
use super::locate::{FRACTION_BITS, ONE};
use super::windows::Taps;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::warp::plan::MIN_ALPHA;

/// It is inlined into the loops that call it, so that its results stay in registers.
pub trait Kernel {
    const CHANNELS: usize;
    /// Bytes.
    const TEXEL: usize;
    /// To be added to positions, so that the kernel rounds them.
    const BIAS: [i32; 2];
    /// Its results times this are codes.
    const GAIN: f32;

    /// By channel, for a vector of `taps` round the fixed-point `position`. Weighted colour comes
    /// out times its alpha.
    fn filter<S: Simd>(
        taps: &Taps,
        vector: usize,
        position: [i32x8<S>; 2],
    ) -> [f32x8<S>; COMPONENTS];
}

/// Evaluates `$body` with `$kernel` as the best for a form. `$taps` is 2 for bilinear, and 4 for
/// Catmull-Rom.
macro_rules! with_kernel {
    ($form:expr, $taps:literal, $kernel:ident => $body:expr) => {{
        use $crate::cpu::kernels::{Plain, Tuned};
        macro_rules! using {
            ($chosen:ty) => {{
                type $kernel = $chosen;
                $body
            }};
        }
        match ($form.sample_bytes, $form.channels, $form.is_weighted) {
            (1, 1, _) if $taps == 2 => using!(Tuned<1, 2>),
            (1, 2, _) if $taps == 2 => using!(Tuned<2, 4>),
            (1, _, false) if $taps == 2 => using!(Tuned<4, 4>),
            (1, 1, _) => using!(Plain<1, 2, 4, false>),
            (1, 2, _) => using!(Plain<2, 4, 4, false>),
            (1, _, false) => using!(Plain<4, 4, 4, false>),
            (1, _, true) => using!(Plain<4, 4, $taps, true>),
            (_, 1, _) => using!(Plain<1, 4, $taps, false>),
            (_, 2, _) => using!(Plain<2, 8, $taps, false>),
            (_, _, false) => using!(Plain<4, 8, $taps, false>),
            (_, _, true) => using!(Plain<4, 8, $taps, true>),
        }
    }};
}
pub(super) use with_kernel;

const FRACTION: i32 = (1 << FRACTION_BITS) - 1;

/// For texels of `TEXEL` bytes.
pub struct Plain<const CHANNELS: usize, const TEXEL: usize, const TAPS: usize, const WEIGHTED: bool>;

impl<const CHANNELS: usize, const TEXEL: usize, const TAPS: usize, const WEIGHTED: bool> Kernel
    for Plain<CHANNELS, TEXEL, TAPS, WEIGHTED>
{
    const CHANNELS: usize = CHANNELS;
    const TEXEL: usize = TEXEL;
    const BIAS: [i32; 2] = [0; 2];
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn filter<S: Simd>(
        taps: &Taps,
        vector: usize,
        [x, y]: [i32x8<S>; 2],
    ) -> [f32x8<S>; COMPONENTS] {
        let held = rows_held(CHANNELS);
        let bits = 8 * TEXEL / (CHANNELS * held);
        let zero = f32x8::splat(x.simd, -0.0);
        let (across, down) = (weights::<S, TAPS>(x), weights::<S, TAPS>(y));
        let mut sums = [zero; COMPONENTS];
        for load in 0..TAPS / held {
            let words = taps.row::<S, TEXEL, TAPS>(x.simd, vector, load * held);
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
        sums
    }
}

#[inline(always)]
fn sample<S: Simd>(words: &[u32x8<S>], index: usize, bits: usize) -> f32x8<S> {
    let shifted = words[index * bits / 32] >> (index * bits % 32) as u32;
    (shifted & ((1 << bits) - 1)).cast_signed().to_float()
}

#[inline(always)]
fn weights<S: Simd, const TAPS: usize>(position: i32x8<S>) -> [f32x8<S>; TAPS] {
    let t = (position & FRACTION).to_float::<f32x8<S>>() * ONE.recip();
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

/// The sum of two vertical weights: the most that fits a byte, if they are negative.
const DOWN: u16 = 128;

pub struct Tuned<const CHANNELS: usize, const TEXEL: usize>;

impl<const CHANNELS: usize, const TEXEL: usize> Kernel for Tuned<CHANNELS, TEXEL> {
    const CHANNELS: usize = CHANNELS;
    const TEXEL: usize = TEXEL;
    const BIAS: [i32; 2] = [0, ONE as i32 / DOWN as i32 / 2];
    const GAIN: f32 = -1.0 / (DOWN as f32 * FRACTION as f32);

    #[inline(always)]
    fn filter<S: Simd>(
        taps: &Taps,
        vector: usize,
        [x, y]: [i32x8<S>; 2],
    ) -> [f32x8<S>; COMPONENTS] {
        // The halves of a word weigh the left column and the right one, and add up to `FRACTION`.
        let across = (spread(x, [0, 1]) & 0x7fff_7fff) ^ 0x7fff;
        let down = (spread(y, [1, 1]) & 0x007f_007f).bitcast();
        let [left, right, ..] = taps.row::<S, TEXEL, 2>(x.simd, vector, 0);
        // For each channel, the left column in the low half and the right one in the high half.
        let mut columns = [left; COMPONENTS];
        if CHANNELS == 1 {
            columns[0] = blend_bytes(left, down);
        } else if is_paired(CHANNELS) {
            [columns[0], columns[1]] =
                zip_halves(blend_bytes(left, down), blend_bytes(right, down));
        } else {
            let [left_below, right_below, ..] = taps.row::<S, TEXEL, 2>(x.simd, vector, 1);
            let (left, right) = (zip_bytes(left, left_below), zip_bytes(right, right_below));
            for odd in 0..2 {
                [columns[odd], columns[odd + 2]] =
                    zip_halves(blend_bytes(left[odd], down), blend_bytes(right[odd], down));
            }
        }
        let mut values = [f32x8::splat(x.simd, 0.0); COMPONENTS];
        for channel in 0..CHANNELS {
            let columns: i16x16<S> = columns[channel].bitcast();
            let sum: i32x8<S> = columns.pairwise_dot_product(across.bitcast::<i16x16<S>>());
            values[channel] = sum.to_float();
        }
        values
    }
}

/// Puts two bytes of each word into both of its halves.
#[inline(always)]
fn spread<S: Simd>(words: i32x8<S>, bytes: [u8; 2]) -> u32x8<S> {
    let table = u8x32::from_fn(words.simd, |at| (at as u8 & 12) + bytes[at % 2]);
    words.cast_unsigned().swizzle_dyn_within_blocks(table)
}

/// The even bytes of both in turn, then the odd ones.
#[inline(always)]
fn zip_bytes<S: Simd>(first: u32x8<S>, second: u32x8<S>) -> [u32x8<S>; 2] {
    let (first, second): (u16x16<S>, u16x16<S>) = (first.bitcast(), second.bitcast());
    [
        ((first & 0xff) | (second << 8)).bitcast(),
        ((first >> 8) | (second & 0xff00)).bitcast(),
    ]
}

/// The low halves of both, then the high ones.
#[inline(always)]
fn zip_halves<S: Simd>(first: u32x8<S>, second: u32x8<S>) -> [u32x8<S>; 2] {
    [
        (first & 0xffff) | (second << 16),
        (first >> 16) | (second & 0xffff_0000),
    ]
}

/// In each half of a word, the negated blend of its two bytes. The second has `share` of [`DOWN`].
#[inline(always)]
fn blend_bytes<S: Simd>(samples: u32x8<S>, share: u16x16<S>) -> u32x8<S> {
    #[cfg(target_arch = "x86_64")]
    {
        // In each half, the bytes `share - DOWN` and `-share`.
        let negated = share * 0xff01 + DOWN;
        if let Some(sums) =
            super::x86::dot_bytes(share.simd.level(), *samples.as_array(), *negated.as_array())
        {
            return u32x8::simd_from(share.simd, sums);
        }
    }
    let (samples, weights): (u8x32<S>, _) = (samples.to_bytes(), (share * 0xff + DOWN).to_bytes());
    (-samples.pairwise_dot_product(weights).cast_signed()).bitcast()
}
