//! The last stage: rounds filtered values to codes, and writes them out.

use fearless_simd::{f32x16, i32x16, prelude::*, u8x64, u32x16};
use fearless_simd_macros::simd;

use super::cache;
use super::tile::{AREA, HEIGHT, LANES, Values, WIDTH, vectors};
use crate::picture::format::{ALPHA, COMPONENTS, Sample};
use crate::picture::frame::PlaneMut;
use crate::picture::layout::Layer;
use crate::warp::plan::MIN_ALPHA;

/// Divides weighted colour by its alpha again.
#[simd]
pub fn unweight<S: Simd>(simd: S, values: &mut Values) {
    for at in vectors(AREA) {
        let scale = values[ALPHA].load(simd, at).max(MIN_ALPHA).recip();
        for tile in &mut values[..ALPHA] {
            tile.store(at, tile.load(simd, at) * scale);
        }
    }
}

/// The part of a plane that a tile is written to.
pub struct Target<'a, 'b> {
    pub plane: &'a mut PlaneMut<'b>,
    /// The column in texels, and the row of `plane`.
    pub corner: [usize; 2],
    /// Texels across and down, which is less than a tile at the frame's edges.
    pub size: [usize; 2],
}

#[inline(always)]
pub fn write<S: Simd>(simd: S, sample: Sample, layer: &Layer, values: &Values, target: Target) {
    let write = match (sample.bytes, layer.channels) {
        (1, 1) => write_texels::<S, 1, 1>,
        (1, 2) => write_texels::<S, 1, 2>,
        (1, 3) => write_texels::<S, 1, 3>,
        (1, 4) => write_texels::<S, 1, 4>,
        (2, 1) => write_texels::<S, 2, 2>,
        (2, 2) => write_texels::<S, 2, 4>,
        (2, 4) => write_texels::<S, 2, 8>,
        texel => unreachable!("no format has texels of {texel:?}"),
    };
    write(simd, sample, layer, values, target);
}

/// For texels of `BYTES` bytes, made of samples of `SAMPLE` bytes.
#[simd]
fn write_texels<S: Simd, const SAMPLE: usize, const BYTES: usize>(
    simd: S,
    sample: Sample,
    layer: &Layer,
    values: &Values,
    target: Target,
) {
    let Target {
        plane,
        corner,
        size,
    } = target;
    let components = layer.components;
    let is_whole = size[0] == WIDTH && components[..BYTES / SAMPLE].iter().all(Option::is_some);
    let below = HEIGHT * plane.stride;
    let end = (corner[0] + size[0]) * BYTES;
    for row in 0..size[1].min(HEIGHT) {
        let left = pack::<S, SAMPLE, BYTES>(simd, sample, components, values, row * WIDTH);
        let right = pack::<S, SAMPLE, BYTES>(simd, sample, components, values, row * WIDTH + LANES);
        let target = &mut plane.row(corner[1] + row, end)[corner[0] * BYTES..];
        // A store that misses the cache holds up all those after it. The next strip is fetched
        // from afar, and the next tile once more, as it may have been pushed out again.
        for line in 0..(WIDTH * BYTES).div_ceil(cache::LINE_BYTES) {
            let start = target.as_ptr().wrapping_add(line * cache::LINE_BYTES);
            cache::prefetch(start.wrapping_add(WIDTH * BYTES + WIDTH * BYTES % cache::LINE_BYTES));
            cache::prefetch(start.wrapping_add(below));
        }
        if is_whole {
            serialise::<S, BYTES>(left, right, target);
            continue;
        }
        let mut bytes = [[0; BYTES]; WIDTH];
        serialise::<S, BYTES>(left, right, bytes.as_flattened_mut());
        // In YUY2, the other channels belong to another layer.
        let is_ours: [bool; BYTES] =
            std::array::from_fn(|byte| components[byte / SAMPLE].is_some());
        for (old, new) in target.as_chunks_mut::<BYTES>().0.iter_mut().zip(bytes) {
            for byte in 0..BYTES {
                old[byte] = if is_ours[byte] { new[byte] } else { old[byte] };
            }
        }
    }
}

/// The first and second word of each texel of a vector.
#[inline(always)]
fn pack<S: Simd, const SAMPLE: usize, const BYTES: usize>(
    simd: S,
    sample: Sample,
    components: [Option<usize>; COMPONENTS],
    values: &Values,
    at: usize,
) -> [u32x16<S>; 2] {
    let mut words = [u32x16::splat(simd, 0); 2];
    for (channel, component) in components.into_iter().enumerate().take(BYTES / SAMPLE) {
        let value = values[component.unwrap_or(0) % COMPONENTS].load(simd, at);
        let code = match SAMPLE {
            1 => round(value, 1.0, 255),
            _ => round(value, 1.0 / (1 << sample.shift) as f32, sample.max_code()) << sample.shift,
        };
        let code = match SAMPLE == 2 && sample.big_endian {
            true => code.swap_bytes() >> 16,
            false => code,
        };
        words[channel * SAMPLE / 4] |= code << (8 * (channel * SAMPLE % 4) as u32);
    }
    words
}

#[inline(always)]
fn round<S: Simd>(value: f32x16<S>, scale: f32, max: u32) -> u32x16<S> {
    let code: i32x16<S> = value.mul_add(scale, 0.5).min(max as f32).to_int();
    code.max(0).cast_unsigned()
}

/// Lays the texels of a tile's row end to end.
#[inline(always)]
fn serialise<S: Simd, const BYTES: usize>(
    left: [u32x16<S>; 2],
    right: [u32x16<S>; 2],
    bytes: &mut [u8],
) {
    let bytes = &mut bytes[..WIDTH * BYTES];
    match BYTES {
        1 => {
            let (left, right) = left[0].relaxed_narrow(right[0]).split();
            left.relaxed_narrow(right).store_slice(bytes);
        }
        2 => left[0]
            .relaxed_narrow(right[0])
            .to_bytes()
            .store_slice(bytes),
        _ => {
            for (words, bytes) in [left, right]
                .into_iter()
                .zip(bytes.chunks_exact_mut(LANES * BYTES))
            {
                match BYTES {
                    3 => {
                        let first_three =
                            u8x64::from_fn(words[0].simd, |byte| (byte * 4 / 3 % 64) as u8);
                        let packed = words[0].to_bytes().swizzle_dyn(first_three);
                        bytes.copy_from_slice(&packed.as_slice()[..3 * LANES]);
                    }
                    4 => words[0].to_bytes().store_slice(bytes),
                    _ => {
                        let (first, second) = words[0].interleave(words[1]);
                        first.to_bytes().store_slice(&mut bytes[..64]);
                        second.to_bytes().store_slice(&mut bytes[64..]);
                    }
                }
            }
        }
    }
}
