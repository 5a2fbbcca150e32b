//! Filters windows of taps. It knows no effect, no edge and no pixel format, only a padded source's texel format.
//!
//! [`Plain`] works in f32, and does everything. [`super::bilinear`] has the quicker ones.

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::address::ONE;
use super::windows::Taps;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::render::cpu::source::texel_format::rows_held;
use crate::warp::plan::MIN_ALPHA;

/// It is inlined into the loops that call it, so that its results stay in registers.
pub trait Kernel {
    const CHANNELS: usize;
    /// Bytes.
    const TEXEL: usize;
    /// Its results times this are codes.
    const GAIN: f32;

    /// By channel, for a vector of `taps`. Weighted colour comes out times its alpha.
    fn filter<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [f32x8<S>; COMPONENTS];
}

/// Evaluates `$body` with `$kernel` as the best for a texel format. `$taps` is 2 for bilinear, and 4 for
/// Catmull-Rom.
macro_rules! with_kernel {
    ($texel_format:expr, $taps:literal, $kernel:ident => $body:expr) => {{
        use $crate::render::cpu::sample::bilinear::{Narrow, Wide};
        use $crate::render::cpu::sample::kernels::Plain;
        macro_rules! using {
            ($chosen:ty) => {{
                type $kernel = $chosen;
                $body
            }};
        }
        match ($texel_format.sample_bytes, $texel_format.channels, $texel_format.is_weighted) {
            (1, 1, _) if $taps == 2 => using!(Narrow<1, 2>),
            (1, 2, _) if $taps == 2 => using!(Narrow<2, 4>),
            (1, _, false) if $taps == 2 => using!(Narrow<4, 4>),
            (_, 1, _) if $taps == 2 => using!(Wide<1, 4>),
            (_, 2, _) if $taps == 2 => using!(Wide<2, 8>),
            (1, 1, _) => using!(Plain<1, 2, 4, false>),
            (1, 2, _) => using!(Plain<2, 4, 4, false>),
            (1, _, false) => using!(Plain<4, 4, 4, false>),
            (1, _, true) => using!(Plain<4, 4, $taps, true>),
            (_, 1, _) => using!(Plain<1, 4, 4, false>),
            (_, 2, _) => using!(Plain<2, 8, 4, false>),
            (_, _, false) => using!(Plain<4, 8, $taps, false>),
            (_, _, true) => using!(Plain<4, 8, $taps, true>),
        }
    }};
}
pub(crate) use with_kernel;

/// For texels of `TEXEL` bytes.
pub struct Plain<const CHANNELS: usize, const TEXEL: usize, const TAPS: usize, const WEIGHTED: bool>;

impl<const CHANNELS: usize, const TEXEL: usize, const TAPS: usize, const WEIGHTED: bool> Kernel
    for Plain<CHANNELS, TEXEL, TAPS, WEIGHTED>
{
    const CHANNELS: usize = CHANNELS;
    const TEXEL: usize = TEXEL;
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn filter<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [f32x8<S>; COMPONENTS] {
        let held = rows_held(CHANNELS);
        let bits = 8 * TEXEL / (CHANNELS * held);
        let zero = f32x8::splat(simd, -0.0);
        let fractions = taps.fractions(simd, vector);
        let across = weights::<S, TAPS>(fractions & 0xffff);
        let down = weights::<S, TAPS>(fractions >> 16);
        let mut sums = [zero; COMPONENTS];
        for load in 0..TAPS / held {
            let words = taps.words::<S, TEXEL, TAPS>(simd, vector, load * held);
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
fn weights<S: Simd, const TAPS: usize>(fraction: u32x8<S>) -> [f32x8<S>; TAPS] {
    let t = fraction.cast_signed().to_float::<f32x8<S>>() * ONE.recip();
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
