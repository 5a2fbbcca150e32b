//! Reads one component of a picture as floats, whatever its format is.

use super::frame::{Frame, Plane};
use super::layout::Grid;
use crate::prefetch::{LINE_BYTES, prefetch};

#[derive(Clone, Copy)]
pub struct Component<'a> {
    /// It starts at the first texel.
    pub plane: Plane<'a>,
    /// Samples in a texel, and which of them this is.
    pub channels: usize,
    pub channel: usize,
    /// 1 or 2 for integers, and 4 for floats.
    pub sample_bytes: usize,
    pub big_endian: bool,
}

impl<'a> Component<'a> {
    /// `None` unless `grid` of the `frame` has it.
    pub fn of(frame: &Frame<'a>, grid: &Grid, component: usize) -> Option<Self> {
        let sample = frame.layout.picture.format.sample;
        grid.views.iter().find_map(|view| {
            Some(Self {
                plane: frame.planes[view.plane],
                channels: view.channels,
                channel: view.channel_of(component)?,
                sample_bytes: sample.bytes,
                big_endian: sample.big_endian,
            })
        })
    }

    /// Starts to fetch `count` texels from the indices `[left, row]` on. They need not lie within the plane.
    #[inline(always)]
    pub fn prefetch(&self, [left, row]: [usize; 2], count: usize) {
        let texel_bytes = self.channels * self.sample_bytes;
        let first = (self.plane.data.as_ptr()).wrapping_add(self.plane.row_start(row));
        for offset in (left * texel_bytes..(left + count) * texel_bytes).step_by(LINE_BYTES) {
            prefetch(first.wrapping_add(offset + LINE_BYTES / 2));
        }
    }

    /// Fills each of the `runs` with the stored samples of the next row, from the indices `first` on.
    #[inline(always)]
    pub fn read<'b>(&self, first: [usize; 2], runs: impl Iterator<Item = &'b mut [f32]>) {
        match (self.sample_bytes, self.channels, self.big_endian) {
            (1, 1, _) => self.read_words::<1, 1>(first, runs),
            (1, 2, _) => self.read_words::<1, 2>(first, runs),
            (1, 3, _) => self.read_words::<1, 3>(first, runs),
            (1, 4, _) => self.read_words::<1, 4>(first, runs),
            (2, 1, false) => self.read_words::<2, 2>(first, runs),
            (2, 2, false) => self.read_words::<2, 4>(first, runs),
            _ => (first[1]..)
                .zip(runs)
                .for_each(|(row, run)| self.read_any([first[0], row], run)),
        }
    }

    /// For texels of up to a word, in a loop that the compiler vectorises.
    #[inline(always)]
    fn read_words<'b, const SAMPLE: usize, const TEXEL: usize>(
        &self,
        [left, top]: [usize; 2],
        runs: impl Iterator<Item = &'b mut [f32]>,
    ) {
        let shift = 8 * (self.channel * SAMPLE % TEXEL);
        for (row, run) in (top..).zip(runs) {
            let start = self.plane.row_start(row) + left * TEXEL;
            let texels = self.plane.data[start..][..run.len() * TEXEL]
                .as_chunks::<TEXEL>()
                .0;
            let value = |texel: [u8; TEXEL]| {
                let mut word = [0; 4];
                word[..TEXEL].copy_from_slice(&texel);
                ((i32::from_le_bytes(word) >> shift) & ((1 << (8 * SAMPLE)) - 1)) as f32
            };
            // A block is read whole before it is written, or the compiler fears that the two overlap.
            let ((blocks, rest), (texel_blocks, last_texels)) =
                (run.as_chunks_mut::<16>(), texels.as_chunks::<16>());
            for (block, &texels) in blocks.iter_mut().zip(texel_blocks) {
                for (own, texel) in block.iter_mut().zip(texels) {
                    *own = value(texel);
                }
            }
            for (own, &texel) in rest.iter_mut().zip(last_texels) {
                *own = value(texel);
            }
        }
    }

    fn read_any(&self, [left, row]: [usize; 2], run: &mut [f32]) {
        let texel_bytes = self.channels * self.sample_bytes;
        let start = self.plane.row_start(row) + left * texel_bytes;
        for (value, texel) in run
            .iter_mut()
            .zip(self.plane.data[start..].chunks(texel_bytes))
        {
            *value = match texel[self.channel * self.sample_bytes..][..self.sample_bytes] {
                [high, low] if self.big_endian => u16::from_be_bytes([high, low]).into(),
                [low, high] => u16::from_le_bytes([low, high]).into(),
                ref float => bytemuck::pod_read_unaligned(float),
            };
        }
    }
}
