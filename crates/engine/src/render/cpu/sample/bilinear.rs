//! The bilinear kernels that work in integers. They take no alpha weights.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x32, u16x16, u32x8};

use super::address::ONE;
use super::kernels::Kernel;
use super::windows::{Taps, VECTORS};
use crate::picture::format::{COMPONENTS, Sample};
use crate::render::cpu::source::texel_format::is_paired;

/// The sum of two weights that fit a signed half of a word.
const WHOLE: u32 = 0x7fff;

/// A kernel that can finish its texels itself.
pub trait PackingKernel: Kernel {
    /// A block of a row's plain texels, with the codes that [`Kernel::filter`]'s values round to.
    fn texels<S: Simd>(simd: S, taps: &Taps, block: usize, sample: Sample) -> u8x32<S>;
}

/// For 16-bit samples in paired rows.
pub struct Wide<const CHANNELS: usize, const TEXEL: usize>;

impl<const CHANNELS: usize, const TEXEL: usize> Wide<CHANNELS, TEXEL> {
    /// The samples times `gain`, plus `bias`. Those go into the weights, which are ready long before the taps.
    #[inline(always)]
    fn blend<S: Simd>(
        simd: S,
        taps: &Taps,
        vector: usize,
        [gain, bias]: [f32; 2],
    ) -> [f32x8<S>; COMPONENTS] {
        let fractions = taps.fractions(simd, vector);
        let down = spread(fractions, [2, 3]) ^ WHOLE;
        let (bias, gain) = (32768.0 * gain + bias, gain / WHOLE as f32);
        let right = (fractions & WHOLE).cast_signed().to_float::<f32x8<S>>() * (gain / ONE);
        let left = -right + gain;
        let words = taps.words::<S, TEXEL, 2>(simd, vector, 0);
        let mut values = [right; COMPONENTS];
        for channel in 0..CHANNELS {
            // Less half their range, the samples are signed.
            let first: f32x8<S> = dot_halves(words[channel] ^ 0x8000_8000, down).to_float();
            let second: f32x8<S> =
                dot_halves(words[channel + CHANNELS] ^ 0x8000_8000, down).to_float();
            values[channel] = second.mul_add(right, first.mul_add(left, bias));
        }
        values
    }
}

impl<const CHANNELS: usize, const TEXEL: usize> Kernel for Wide<CHANNELS, TEXEL> {
    const CHANNELS: usize = CHANNELS;
    const TEXEL: usize = TEXEL;
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn filter<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [f32x8<S>; COMPONENTS] {
        Self::blend(simd, taps, vector, [1.0, 0.0])
    }
}

impl<const CHANNELS: usize, const TEXEL: usize> PackingKernel for Wide<CHANNELS, TEXEL> {
    #[inline(always)]
    fn texels<S: Simd>(simd: S, taps: &Taps, block: usize, sample: Sample) -> u8x32<S> {
        let (scale, first) = (1.0 / (1 << sample.shift) as f32, block * 2 / CHANNELS);
        let mut codes = [u32x8::splat(simd, 0); 2];
        for (vector, codes) in (first..).zip(codes.chunks_mut(CHANNELS)) {
            taps.prefetch(vector);
            for (code, value) in codes
                .iter_mut()
                .zip(Self::blend(simd, taps, vector, [scale, 0.5]))
            {
                *code = value.to_int::<i32x8<S>>().cast_unsigned();
            }
        }
        let codes: u16x16<S> = match CHANNELS {
            1 => codes[0].relaxed_narrow(codes[1]),
            _ => (codes[0] | (codes[1] << 16)).bitcast(),
        };
        (codes.min(sample.max_code() as u16) << sample.shift).to_bytes()
    }
}

/// For 8-bit samples. The rows are weighed in steps of 1/127, which moves a position by up to 1/128.
pub struct Narrow<const CHANNELS: usize, const TEXEL: usize>;

/// 2^15 / 127.
const TO_CODE: i16 = 258;

impl<const CHANNELS: usize, const TEXEL: usize> Narrow<CHANNELS, TEXEL> {
    /// 127 times the codes. The halves of a word hold two channels: with four, the first vector has
    /// the even ones.
    #[inline(always)]
    fn blend<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [u32x8<S>; 2] {
        let fractions = taps.fractions(simd, vector);
        let (across, down) = (
            spread(fractions, [0, 1]),
            spread(fractions, [3, 3]) ^ 0x007f_007f,
        );
        let [left, right, ..] = taps.words::<S, TEXEL, 2>(simd, vector, 0);
        if CHANNELS == 1 {
            let sums = dot_halves(dot_bytes(left, down).bitcast(), across ^ WHOLE);
            return [sums.cast_unsigned() >> 15; 2];
        }
        if is_paired(CHANNELS) {
            return [mix(dot_bytes(left, down), dot_bytes(right, down), across); 2];
        }
        let [left_below, right_below, ..] = taps.words::<S, TEXEL, 2>(simd, vector, 1);
        let (left, right) = (zip_bytes(left, left_below), zip_bytes(right, right_below));
        [
            mix(dot_bytes(left[0], down), dot_bytes(right[0], down), across),
            mix(dot_bytes(left[1], down), dot_bytes(right[1], down), across),
        ]
    }

    #[inline(always)]
    fn fetch<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [u32x8<S>; 2] {
        taps.prefetch(vector);
        Self::blend(simd, taps, vector)
    }
}

impl<const CHANNELS: usize, const TEXEL: usize> PackingKernel for Narrow<CHANNELS, TEXEL> {
    #[inline(always)]
    fn texels<S: Simd>(simd: S, taps: &Taps, block: usize, _: Sample) -> u8x32<S> {
        let first = block * VECTORS / CHANNELS;
        let [even, odd] = Self::fetch(simd, taps, first);
        match CHANNELS {
            1 => word_codes([
                even,
                Self::fetch(simd, taps, 1)[0],
                Self::fetch(simd, taps, 2)[0],
                Self::fetch(simd, taps, 3)[0],
            ]),
            2 => codes(even).relaxed_narrow(codes(Self::fetch(simd, taps, first + 1)[0])),
            _ => (codes(even) | (codes(odd) << 8)).to_bytes(),
        }
    }
}

impl<const CHANNELS: usize, const TEXEL: usize> Kernel for Narrow<CHANNELS, TEXEL> {
    const CHANNELS: usize = CHANNELS;
    const TEXEL: usize = TEXEL;
    /// The gain is a little too high, so that halves round up, as they do in integers.
    const GAIN: f32 = (TO_CODE as f32 / 32768.0).next_up();

    #[inline(always)]
    fn filter<S: Simd>(simd: S, taps: &Taps, vector: usize) -> [f32x8<S>; COMPONENTS] {
        let [even, odd] = Self::blend(simd, taps, vector);
        let channels = match CHANNELS {
            1 => [even; COMPONENTS],
            _ if is_paired(CHANNELS) => [even & 0xffff, even >> 16, even, even],
            _ => [even & 0xffff, odd & 0xffff, even >> 16, odd >> 16],
        };
        let mut values = [f32x8::splat(simd, 0.0); COMPONENTS];
        for channel in 0..CHANNELS {
            values[channel] = channels[channel].cast_signed().to_float();
        }
        values
    }
}

/// Scales the blend in each half of a word to a code.
#[inline(always)]
fn codes<S: Simd>(blends: u32x8<S>) -> u16x16<S> {
    scale(blends.bitcast(), i16x16::splat(blends.simd, TO_CODE)).cast_unsigned()
}

/// Scales the blend in each word to a code.
#[inline(always)]
fn word_codes<S: Simd>([a, b, c, d]: [u32x8<S>; VECTORS]) -> u8x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(codes) = crate::render::cpu::simd::x86::scaled_bytes(
        a.simd.level(),
        [a.to_array(), b.to_array(), c.to_array(), d.to_array()],
        TO_CODE,
    ) {
        return codes.simd_into(a.simd);
    }
    codes(a.relaxed_narrow(b).bitcast()).relaxed_narrow(codes(c.relaxed_narrow(d).bitcast()))
}

/// Puts two bytes of each word into both of its halves.
#[inline(always)]
fn spread<S: Simd>(words: u32x8<S>, bytes: [u8; 2]) -> u32x8<S> {
    let table = u8x32::from_fn(words.simd, |at| (at as u8 & 12) + bytes[at % 2]);
    #[cfg(target_arch = "x86_64")]
    if let Some(picked) = crate::render::cpu::simd::x86::shuffle(
        words.simd.level(),
        words.to_array(),
        table.to_array(),
    ) {
        return picked.simd_into(words.simd);
    }
    words.swizzle_dyn_within_blocks(table)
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

/// In each word, the sum of the products of the signed halves.
#[inline(always)]
pub fn dot_halves<S: Simd>(first: u32x8<S>, second: u32x8<S>) -> i32x8<S> {
    (first.bitcast::<i16x16<S>>()).pairwise_dot_product(second.bitcast::<i16x16<S>>())
}

/// The dot product of the two bytes in each half of a word. The two weights add up to 127.
#[inline(always)]
fn dot_bytes<S: Simd>(samples: u32x8<S>, weights: u32x8<S>) -> i16x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(sums) = crate::render::cpu::simd::x86::dot_bytes(
        samples.simd.level(),
        samples.bitcast::<i16x16<S>>().to_array(),
        weights.bitcast::<i16x16<S>>().to_array(),
    ) {
        return sums.simd_into(samples.simd);
    }
    let (samples, weights): (u8x32<S>, u8x32<S>) = (samples.to_bytes(), weights.to_bytes());
    samples.pairwise_dot_product(weights).cast_signed()
}

/// Goes `share` over 2^15 of the way from `first` to `second`.
#[inline(always)]
fn mix<S: Simd>(first: i16x16<S>, second: i16x16<S>, share: u32x8<S>) -> u32x8<S> {
    (first + scale(second - first, share.bitcast())).bitcast()
}

/// Products over 2^15, rounded.
#[inline(always)]
fn scale<S: Simd>(values: i16x16<S>, factors: i16x16<S>) -> i16x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(products) = crate::render::cpu::simd::x86::scale(
        values.simd.level(),
        values.to_array(),
        factors.to_array(),
    ) {
        return products.simd_into(values.simd);
    }
    let (low, high) = values.widening_mul(factors);
    ((low + (1 << 14)) >> 15).saturating_narrow((high + (1 << 14)) >> 15)
}
