//! Adds to texels of chroma the mean luma of their pixels, which a fringe needs.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::texel_format::TexelFormat;
use super::unpack::{BLOCK, Unpacker};
use crate::picture::format::COMPONENTS;
use crate::picture::frame::Frame;
use crate::picture::layout::Grid;

/// Texels of chroma that are done at a time.
const RUN: usize = 512;

/// Room for their luma, whose texels have at most two bytes.
const LUMA_BYTES: usize = 2 * 2 * RUN + BLOCK;

pub struct Guide<'a> {
    unpacker: Unpacker<'a>,
    texel_format: TexelFormat,
    luma_size: [usize; 2],
    spacing: [usize; 2],
    cropped: [usize; 2],
    rows: [[u8; LUMA_BYTES]; 2],
}

impl<'a> Guide<'a> {
    pub fn new(frame: &Frame<'a>, chroma: &Grid) -> Self {
        let luma = &frame.layout.grids[0];
        let texel_format = TexelFormat::new(frame.layout.picture.format, luma, false);
        Self {
            unpacker: Unpacker::new(frame, luma, texel_format),
            texel_format,
            luma_size: luma.visible_size(),
            spacing: chroma.spacing,
            cropped: chroma.cropped_from(luma),
            rows: [[0; LUMA_BYTES]; 2],
        }
    }

    /// Sets the first channel of plain `texels`, which is 0. They start at the indices `first`.
    #[simd]
    pub fn add<S: Simd>(&mut self, simd: S, first: [usize; 2], texels: &mut [u8]) {
        let (format, [across, down]) = (self.texel_format, self.spacing);
        let texel_bytes = COMPONENTS * format.sample_bytes;
        for (run, texels) in texels.chunks_mut(RUN * texel_bytes).enumerate() {
            let left = ((first[0] + run * RUN) * across) as isize - self.cropped[0] as isize;
            let count = texels.len() / texel_bytes * across;
            for (index, row) in self.rows.iter_mut().enumerate() {
                let y = (first[1] * down + index % down).saturating_sub(self.cropped[1]);
                let y = y.min(self.luma_size[1] - 1);
                (self.unpacker).run_clamped(simd, (left, y), count, self.luma_size[0], row);
            }
            match (format.sample_bytes, format.channels, across) {
                (1, 1, 1) => add_narrow::<1, 1>(&self.rows, texels),
                (1, 1, _) => add_narrow::<2, 1>(&self.rows, texels),
                (1, _, _) => add_narrow::<4, 2>(&self.rows, texels),
                _ => add_wide(&self.rows, texels),
            }
        }
    }
}

/// Each texel covers `BYTES` bytes of each row, in which the second pixel starts at `BYTES - NEXT`.
#[inline(always)]
fn add_narrow<const BYTES: usize, const NEXT: usize>(
    rows: &[[u8; LUMA_BYTES]; 2],
    texels: &mut [u8],
) {
    let [top, bottom] = rows.each_ref().map(|row| row.as_chunks::<BYTES>().0);
    for ((texel, top), bottom) in texels.as_chunks_mut().0.iter_mut().zip(top).zip(bottom) {
        let codes = [top[0], top[BYTES - NEXT], bottom[0], bottom[BYTES - NEXT]].map(u32::from);
        let mean = (codes[0] + codes[1] + codes[2] + codes[3] + 2) / 4;
        *texel = (u32::from_le_bytes(*texel) | mean).to_le_bytes();
    }
}

/// Where deep chroma has a grid of its own, it is halved across and there is no alpha.
#[inline(always)]
fn add_wide(rows: &[[u8; LUMA_BYTES]; 2], texels: &mut [u8]) {
    let [top, bottom] = rows.each_ref().map(|row| row.as_chunks().0);
    for ((texel, top), bottom) in texels.as_chunks_mut().0.iter_mut().zip(top).zip(bottom) {
        let [top, bottom] = [*top, *bottom].map(u32::from_le_bytes);
        let mean = ((top & 0xffff) + (top >> 16) + (bottom & 0xffff) + (bottom >> 16) + 2) / 4;
        *texel = (u64::from_le_bytes(*texel) | u64::from(mean)).to_le_bytes();
    }
}
