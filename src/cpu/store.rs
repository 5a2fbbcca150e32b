//! The last stage: fades filtered values, rounds them to codes and writes them out.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::tile::{AREA, Tile, Values, WIDTH, vectors};
use crate::warp::format::{ALPHA, Sample};
use crate::warp::frame::PlaneMut;
use crate::warp::layout::{Grid, Layer};
use crate::warp::plan::{MIN_ALPHA, Plan};

const MAX_TEXEL_BYTES: usize = 8;

/// Applies `fade`, and divides weighted colour by its alpha again.
#[simd]
pub fn resolve<S: Simd>(simd: S, plan: &Plan, grid: &Grid, values: &mut Values) {
    if plan.fade > 0.0 {
        for component in grid
            .layers
            .iter()
            .flat_map(|layer| layer.components)
            .flatten()
        {
            let (tile, fill) = (&mut values[component], plan.fill[component] * plan.fade);
            for at in vectors::<S>(AREA) {
                tile.store::<S>(at, tile.load(simd, at).mul_add(1.0 - plan.fade, fill));
            }
        }
    }
    if plan.layout.picture.format.is_alpha_weighted() {
        for at in vectors::<S>(AREA) {
            let scale = values[ALPHA].load(simd, at).max(0.5 * MIN_ALPHA).recip();
            for tile in &mut values[..ALPHA] {
                tile.store::<S>(at, tile.load(simd, at) * scale);
            }
        }
    }
}

/// Working memory for writing tiles.
#[derive(Default)]
pub struct Writer {
    /// Each texel's first and second word.
    words: [Tile<u32>; 2],
}

/// The part of a plane that a tile is written to.
pub struct Target<'a, 'b> {
    pub plane: &'a mut PlaneMut<'b>,
    /// The column in texels, and the row of `plane`.
    pub corner: [usize; 2],
    /// Texels across and down, which is less than a tile at the frame's edges.
    pub size: [usize; 2],
    pub row_step: usize,
}

impl Writer {
    pub fn write<S: Simd>(
        &mut self,
        simd: S,
        sample: Sample,
        layer: &Layer,
        values: &Values,
        target: Target,
    ) {
        let write = match sample.bytes * layer.channels {
            1 => Self::write_texels::<S, 1>,
            2 => Self::write_texels::<S, 2>,
            3 => Self::write_texels::<S, 3>,
            4 => Self::write_texels::<S, 4>,
            _ => Self::write_texels::<S, MAX_TEXEL_BYTES>,
        };
        write(self, simd, sample, layer, values, target);
    }

    #[simd]
    fn write_texels<S: Simd, const BYTES: usize>(
        &mut self,
        simd: S,
        sample: Sample,
        layer: &Layer,
        values: &Values,
        target: Target,
    ) {
        let written = self.pack(simd, sample, layer, values);
        let [low, high] = &self.words;
        let texels = low.0.chunks_exact(WIDTH).zip(high.0.chunks_exact(WIDTH));
        let whole_texel = u64::MAX >> (64 - 8 * BYTES);
        for (row, (low, high)) in texels.take(target.size[1]).enumerate() {
            let end = (target.corner[0] + target.size[0]) * BYTES;
            let row = target
                .plane
                .row(target.corner[1] + row * target.row_step, end);
            let (row, _) = row[target.corner[0] * BYTES..].as_chunks_mut::<BYTES>();
            if let Ok(row) = <&mut [_; WIDTH]>::try_from(&mut *row)
                && written == whole_texel
            {
                // Constant arguments, so that the usual case becomes a few vector instructions.
                merge(row, low, high, u64::MAX);
            } else {
                merge(row, low, high, written);
            }
        }
    }

    /// Fills `words`, and returns the bits of a texel that belong to the layer.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, sample: Sample, layer: &Layer, values: &Values) -> u64 {
        let scale = 1.0 / (1 << sample.shift) as f32;
        let max = sample.max_code() as i32;
        let mut written = 0u64;
        for (channel, component) in layer.components.into_iter().enumerate() {
            let Some(component) = component else { continue };
            let bit = (8 * sample.bytes * channel) as u32;
            let is_first_of_word = written >> (bit / 32 * 32) == 0;
            written |= ((1 << (8 * sample.bytes)) - 1) << bit;
            let (words, values) = (&mut self.words[bit as usize / 32], &values[component]);
            for at in vectors::<S>(AREA) {
                let code: S::i32s = values
                    .load(simd, at)
                    .mul_add(scale, 0.5)
                    .min(max as f32)
                    .to_int();
                let mut code = code.max(0).cast_unsigned();
                if sample.big_endian {
                    code = (code >> 8) | ((code & 0xff) << 8);
                }
                let mut word = code << (bit % 32 + sample.shift);
                let lanes = &mut words.0[at..at + S::u32s::LEN];
                if !is_first_of_word {
                    word |= S::u32s::from_slice(simd, lanes);
                }
                word.store_slice(lanes);
            }
        }
        written
    }
}

/// Replaces the bits `written` of each texel in `row`.
#[inline(always)]
fn merge<const BYTES: usize>(row: &mut [[u8; BYTES]], low: &[u32], high: &[u32], written: u64) {
    for (texel, (&low, &high)) in row.iter_mut().zip(low.iter().zip(high)) {
        let mut old = [0; 8];
        old[..BYTES].copy_from_slice(texel);
        let new = u64::from(low) | u64::from(high) << 32;
        let merged = (u64::from_le_bytes(old) & !written) | (new & written);
        texel.copy_from_slice(&merged.to_le_bytes()[..BYTES]);
    }
}
