//! The last stage: rounds filtered values to codes, and writes them out.

use fearless_simd::{f32x4, f32x16, i32x16, prelude::*, u8x32, u16x16};
use fearless_simd_macros::simd;

use crate::picture::format::{ALPHA, COMPONENTS, Sample};
use crate::picture::frame::PlanesMut;
use crate::picture::layout::PlaneView;
use crate::prefetch;
use crate::render::cpu::simd::tile::{AREA, HEIGHT, Tile, Values, WIDTH, vectors};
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

/// The part of the planes that a tile is written to.
pub struct Target<'a, 'b> {
    pub planes: &'a mut PlanesMut<'b>,
    /// The column in texels, and the row of the planes.
    pub corner: [usize; 2],
    /// Texels across and down, which is less than a tile at the frame's edges.
    pub size: [usize; 2],
}

#[inline(always)]
pub fn write<S: Simd>(
    simd: S,
    sample: Sample,
    view: &PlaneView,
    values: &Values,
    target: &mut Target,
) {
    let write = match (sample.bytes, view.channels) {
        (1, 1) => write_texels::<S, 1, 1>,
        (1, 2) => write_texels::<S, 1, 2>,
        (1, 3) => write_texels::<S, 1, 3>,
        (1, 4) => write_texels::<S, 1, 4>,
        (2, 1) => write_texels::<S, 2, 2>,
        (2, 2) => write_texels::<S, 2, 4>,
        (2, 4) => write_texels::<S, 2, 8>,
        texel => unreachable!("no format has texels of {texel:?}"),
    };
    write(simd, sample, view, values, target);
}

/// For texels of `BYTES` bytes, made of samples of `SAMPLE` bytes.
#[simd]
fn write_texels<S: Simd, const SAMPLE: usize, const BYTES: usize>(
    simd: S,
    sample: Sample,
    view: &PlaneView,
    values: &Values,
    target: &mut Target,
) {
    let (plane, corner, size) = (&mut target.planes[view.plane], target.corner, target.size);
    let components = view.components;
    let (stride, row_bytes) = (plane.stride, size[0] * BYTES);
    let start = corner[1] * stride + corner[0] * BYTES;
    let rows = &mut plane.data[start..][..(size[1] - 1) * stride + row_bytes];
    let mut tiles = [&values[0]; COMPONENTS];
    for (tile, component) in tiles.iter_mut().zip(components) {
        *tile = &values[component.unwrap_or(0) % COMPONENTS];
    }
    if size[0] == WIDTH && components[..BYTES / SAMPLE].iter().all(Option::is_some) {
        for row in 0..size[1].min(HEIGHT) {
            let target = &mut rows[row * stride..][..WIDTH * BYTES];
            prefetch(target, BYTES, stride);
            serialise::<S, SAMPLE, BYTES>(simd, sample, tiles, row * WIDTH, target);
        }
        return;
    }
    // In YUY2, the other channels belong to another view.
    let is_ours: [bool; BYTES] = std::array::from_fn(|byte| components[byte / SAMPLE].is_some());
    for row in 0..size[1].min(HEIGHT) {
        let target = &mut rows[row * stride..][..row_bytes];
        prefetch(target, BYTES, stride);
        let mut bytes = [[0; BYTES]; WIDTH];
        serialise::<S, SAMPLE, BYTES>(simd, sample, tiles, row * WIDTH, bytes.as_flattened_mut());
        for (old, new) in target.as_chunks_mut::<BYTES>().0.iter_mut().zip(bytes) {
            for byte in 0..BYTES {
                old[byte] = if is_ours[byte] { new[byte] } else { old[byte] };
            }
        }
    }
}

/// A store that misses the cache holds up all those after it. The next strip is fetched from afar,
/// and the next tile once more, as it may have been evicted again.
#[inline(always)]
pub fn prefetch(row: &[u8], texel_bytes: usize, stride: usize) {
    let bytes = WIDTH * texel_bytes;
    for line in 0..bytes.div_ceil(prefetch::LINE_BYTES) {
        let start = row.as_ptr().wrapping_add(line * prefetch::LINE_BYTES);
        prefetch::prefetch(start.wrapping_add(bytes + bytes % prefetch::LINE_BYTES));
        prefetch::prefetch(start.wrapping_add(HEIGHT * stride));
    }
}

/// Lays the texels of the row at `at` end to end. `tiles` go by channel.
#[inline(always)]
fn serialise<S: Simd, const SAMPLE: usize, const BYTES: usize>(
    simd: S,
    sample: Sample,
    tiles: [&Tile; COMPONENTS],
    at: usize,
    bytes: &mut [u8],
) {
    // A block fills a vector of bytes with a run of samples from each channel in turn.
    let channels = BYTES / SAMPLE;
    let run = 32 / BYTES.next_power_of_two();
    let interleaving = u8x32::from_fn(
        simd,
        #[inline(always)]
        |byte| {
            let (texel, channel) = (byte / BYTES, byte % BYTES / SAMPLE);
            (((channel * run + texel) * SAMPLE + byte % SAMPLE) % 32) as u8
        },
    );
    for block in 0..WIDTH / run {
        let mut quarters = [f32x4::splat(simd, 0.0); 8];
        for (index, quarter) in quarters.iter_mut().enumerate().take(8 / SAMPLE) {
            let (channel, texel) = (4 * index / run, 4 * index % run);
            *quarter = tiles[channel.min(channels - 1)].get(simd, at + block * run + texel);
        }
        let first = quarters[0]
            .combine(quarters[1])
            .combine(quarters[2].combine(quarters[3]));
        let codes = match SAMPLE {
            1 => narrow_codes(
                first,
                quarters[4]
                    .combine(quarters[5])
                    .combine(quarters[6].combine(quarters[7])),
            ),
            _ => wide_codes(first, sample),
        };
        let texels = if channels > 1 {
            codes.swizzle_dyn(interleaving)
        } else {
            codes
        };
        bytes[block * run * BYTES..][..run * BYTES]
            .copy_from_slice(&texels.as_slice()[..run * BYTES]);
    }
}

#[inline(always)]
fn narrow_codes<S: Simd>(first: f32x16<S>, second: f32x16<S>) -> u8x32<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(codes) = crate::render::cpu::simd::x86::nearest_bytes(
        first.simd.level(),
        bytemuck::cast([first.to_array(), second.to_array()]),
    ) {
        return codes.simd_into(first.simd);
    }
    round(first, 1.0, 255).relaxed_narrow(round(second, 1.0, 255))
}

#[inline(always)]
fn wide_codes<S: Simd>(values: f32x16<S>, sample: Sample) -> u8x32<S> {
    let codes = round(values, 1.0 / (1 << sample.shift) as f32, sample.max_code()) << sample.shift;
    match sample.big_endian {
        true => codes.swap_bytes().to_bytes(),
        false => codes.to_bytes(),
    }
}

#[inline(always)]
fn round<S: Simd>(value: f32x16<S>, scale: f32, max: u32) -> u16x16<S> {
    let code: i32x16<S> = value.mul_add(scale, 0.5).min(max as f32).to_int();
    let (low, high) = code.max(0).cast_unsigned().split();
    low.relaxed_narrow(high)
}
