//! Makes a run of texels of a pyramid's level from the finer level before it.

use fearless_simd::{prelude::*, u8x64, u32x16};
use fearless_simd_macros::simd;

use super::texel_format::{TexelFormat, is_paired, rows_held};
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::warp::plan::MIN_ALPHA;

/// Writes the means of squares of 2x2 texels of a padded source, whose two rows start at `rows`.
#[simd]
pub fn halve<S: Simd>(simd: S, texel_format: TexelFormat, rows: [&[u8]; 2], output: &mut [u8]) {
    match (texel_format.sample_bytes, texel_format.channels) {
        (1, _) if texel_format.is_weighted => weighted_means::<1>(rows, output),
        _ if texel_format.is_weighted => weighted_means::<2>(rows, output),
        (1, 1) => paired_means::<S, 1>(simd, rows, output),
        (1, 2) => paired_means::<S, 2>(simd, rows, output),
        (1, _) => means::<1, 4>(rows, output),
        (_, 1) => means::<2, 1>(rows, output),
        (_, 2) => means::<2, 2>(rows, output),
        (_, _) => means::<2, 4>(rows, output),
    }
}

/// For 8-bit texels that hold both rows, which the compiler does not vectorise by itself.
#[inline(always)]
fn paired_means<S: Simd, const CHANNELS: usize>(simd: S, rows: [&[u8]; 2], output: &mut [u8]) {
    let (blocks, rest) = output.as_chunks_mut::<32>();
    let done = 4 * blocks.as_flattened().len();
    for (block, input) in blocks.iter_mut().zip(rows[0].as_chunks::<128>().0) {
        let first = u8x64::from_slice(simd, &input[..64]).pairwise_widening_add();
        let second = u8x64::from_slice(simd, &input[64..]).pairwise_widening_add();
        let (left, right) = match CHANNELS {
            1 => first.deinterleave(second),
            _ => {
                let (left, right) = first
                    .bitcast::<u32x16<S>>()
                    .deinterleave(second.bitcast::<u32x16<S>>());
                (left.bitcast(), right.bitcast())
            }
        };
        let (low, high) = ((left + right + 2) >> 2).split();
        low.relaxed_narrow(high).store_slice(block);
    }
    means::<1, CHANNELS>(rows.map(|row| &row[done..]), rest);
}

#[inline(always)]
fn means<const SAMPLE: usize, const CHANNELS: usize>(rows: [&[u8]; 2], output: &mut [u8]) {
    for (square, texel) in squares::<SAMPLE, CHANNELS>(rows, output) {
        for (channel, sample) in texel.iter_mut().enumerate() {
            let sum: u32 = square(channel).iter().sum();
            sample.copy_from_slice(&((sum + 2) / 4).to_le_bytes()[..SAMPLE]);
        }
    }
}

#[inline(always)]
fn weighted_means<const SAMPLE: usize>(rows: [&[u8]; 2], output: &mut [u8]) {
    for (square, texel) in squares::<SAMPLE, COMPONENTS>(rows, output) {
        let alphas = square(ALPHA).map(|alpha| (alpha as f32).max(MIN_ALPHA));
        let total: f32 = alphas.iter().sum();
        let shares = alphas.map(|alpha| alpha / total);
        for (channel, sample) in texel.iter_mut().enumerate() {
            let taps = square(channel).into_iter().zip(shares);
            let mean = match channel {
                ALPHA => 0.25 * total,
                _ => taps.map(|(code, share)| code as f32 * share).sum(),
            };
            sample.copy_from_slice(&((mean + 0.5) as u16).to_le_bytes()[..SAMPLE]);
        }
    }
}

/// Each texel of `output`, after a function from a channel to its four codes.
#[inline(always)]
fn squares<'a, const SAMPLE: usize, const CHANNELS: usize>(
    rows: [&'a [u8]; 2],
    output: &'a mut [u8],
) -> impl Iterator<Item = (impl Fn(usize) -> [u32; 4], &'a mut [[u8; SAMPLE]; CHANNELS])> {
    let held = rows_held(CHANNELS);
    let [top, bottom] = rows.map(|row| {
        row.as_chunks::<SAMPLE>()
            .0
            .chunks_exact(2 * CHANNELS * held)
    });
    let squares = top.zip(bottom).map(move |(top, bottom)| {
        move |channel: usize| {
            let [left, right] = [channel * held, (channel + CHANNELS) * held];
            let samples = match is_paired(CHANNELS) {
                true => [top[left], top[right], top[left + 1], top[right + 1]],
                false => [top[left], top[right], bottom[left], bottom[right]],
            };
            samples.map(|bytes| {
                bytes
                    .iter()
                    .rev()
                    .fold(0, |code, &byte| code << 8 | u32::from(byte))
            })
        }
    });
    squares.zip(output.as_chunks_mut().0.as_chunks_mut().0)
}
