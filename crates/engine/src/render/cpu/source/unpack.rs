//! Makes runs of plain texels for a padded source, from a frame of any format.

use arrayvec::ArrayVec;
use fearless_simd::{prelude::*, u8x16, u8x32, u16x16};
use fearless_simd_macros::simd;

use super::texel_format::TexelFormat;
use crate::picture::format::MAX_PLANES;
use crate::picture::frame::{Frame, Plane};
use crate::picture::layout::Grid;
use crate::prefetch;

/// Bytes that one shuffle takes. A run may be followed by this many of junk.
pub const BLOCK: usize = 16;

/// The most bytes of plain texels that are made at a time.
pub const RUN_BYTES: usize = 4096;

/// Bytes by which a fetch runs ahead of the stores to a padded source. A Xeon fetches too late for them by
/// itself, which costs it up to a tenth of a frame's time.
const STORE_LEAD: usize = 1024;

/// Shuffles each view's bytes into their places, so a format needs no code of its own.
pub struct Unpacker<'a> {
    views: ArrayVec<ViewShuffle<'a>, MAX_PLANES>,
    plain_bytes: usize,
    arrangement: Arrangement,
}

/// The usual ones need no shuffle.
#[derive(Clone, Copy)]
enum Arrangement {
    /// One view of plain texels.
    Plain,
    /// A view for each of two channels.
    Apart,
    Other,
}

struct ViewShuffle<'a> {
    /// From the first visible sample.
    plane: Plane<'a>,
    texel_bytes: usize,
    /// For each byte of a block of the output, that of the input; or beyond it, for zero.
    table: [u8; BLOCK],
}

impl<'a> Unpacker<'a> {
    pub fn new(frame: &Frame<'a>, grid: &Grid, texel_format: TexelFormat) -> Self {
        let sample = frame.layout.picture.format.sample;
        let views = grid.views.iter().map(|view| {
            let texel_bytes = view.channels * sample.bytes;
            let mut plane = frame.planes[view.plane];
            plane.top += grid.lead * texel_bytes;
            let table = std::array::from_fn(|at| {
                let (texel, within) = (
                    at / texel_format.plain_bytes(),
                    at % texel_format.plain_bytes(),
                );
                let byte = (within % sample.bytes) ^ usize::from(sample.big_endian);
                let channel = view.channel_of(texel_format.components[within / sample.bytes]);
                channel.map_or(u8::MAX, |channel| {
                    (texel * texel_bytes + channel * sample.bytes + byte) as u8
                })
            });
            ViewShuffle {
                plane,
                texel_bytes,
                table,
            }
        });
        let views = ArrayVec::from_iter(views);
        let arrangement = match &views[..] {
            [view] if (0..).zip(view.table).all(|(to, from)| to == from) => Arrangement::Plain,
            [first, _] if first.table[0] == 0 && first.texel_bytes == sample.bytes => {
                Arrangement::Apart
            }
            _ => Arrangement::Other,
        };
        Self {
            views,
            arrangement,
            plain_bytes: texel_format.plain_bytes(),
        }
    }

    /// Writes `count` texels from the sample with the indices `first` on, or returns them if the
    /// frame has them as they are.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        first: [usize; 2],
        count: usize,
        output: &mut [u8],
    ) -> Option<&'a [u8]> {
        match self.arrangement {
            Arrangement::Plain => return Some(self.views[0].texels(first, count)),
            Arrangement::Apart => {
                let inputs = [0, 1].map(|view| self.views[view].texels(first, count));
                let output = &mut output[..count * self.plain_bytes];
                zip(simd, self.plain_bytes / 2, inputs, output);
            }
            Arrangement::Other => self.shuffle(simd, first, count, output),
        }
        None
    }

    /// Like [`Self::run`], but it always writes. Beyond either end of a row of `width` texels, the last
    /// one repeats.
    #[inline(always)]
    pub fn run_clamped<S: Simd>(
        &self,
        simd: S,
        (left, row): (isize, usize),
        count: usize,
        width: usize,
        output: &mut [u8],
    ) {
        let bytes = self.plain_bytes;
        let start = left.clamp(0, width as isize - 1) as usize;
        let before = ((start as isize - left).max(0) as usize).min(count - 1);
        let inside = (count - before).min(width - start);
        let within = &mut output[before * bytes..];
        if let Some(found) = self.run(simd, [start, row], inside, within) {
            within[..found.len()].copy_from_slice(found);
        }
        for at in (0..before).chain(before + inside..count) {
            let from = at.clamp(before, before + inside - 1) * bytes;
            output.copy_within(from..from + bytes, at * bytes);
        }
    }

    #[simd]
    fn shuffle<S: Simd>(&self, simd: S, first: [usize; 2], count: usize, output: &mut [u8]) {
        for (index, view) in self.views.iter().enumerate() {
            let input = view.texels(first, count);
            let table = u8x16::from_slice(simd, &view.table);
            let texels = BLOCK / view.texel_bytes.max(self.plain_bytes);
            let (mut from, mut to) = (0, 0);
            while from < input.len() {
                let block = match input[from..].first_chunk::<BLOCK>() {
                    Some(block) => u8x16::from_slice(simd, block),
                    None => u8x16::from_slice(simd, &padded(&input[from..])),
                };
                let (mut block, place) = (
                    block.swizzle_dyn_precise(table),
                    &mut output[to..to + BLOCK],
                );
                if index > 0 {
                    block |= u8x16::from_slice(simd, place);
                }
                block.store_slice(place);
                from += texels * view.texel_bytes;
                to += texels * self.plain_bytes;
            }
        }
    }
}

impl<'a> ViewShuffle<'a> {
    fn texels(&self, [x, y]: [usize; 2], count: usize) -> &'a [u8] {
        let start = self.plane.row_start(y) + x * self.texel_bytes;
        &self.plane.data[start..][..count * self.texel_bytes]
    }
}

/// Fills `output` with a sample of each of `inputs` in turn.
#[simd]
pub fn zip<S: Simd>(simd: S, sample_bytes: usize, inputs: [&[u8]; 2], output: &mut [u8]) {
    const STEP: usize = 32;
    let length = output.len() / 2;
    let [first, second] = [&inputs[0][..length], &inputs[1][..length]];
    let (Some(first_end), Some(second_end)) = (first.last_chunk(), second.last_chunk()) else {
        for (at, byte) in output.iter_mut().enumerate() {
            let sample = at / sample_bytes;
            *byte = inputs[sample % 2][sample / 2 * sample_bytes + at % sample_bytes];
        }
        return;
    };
    let steps = first.as_chunks::<STEP>().0.iter().zip(second.as_chunks().0);
    for (step, output) in steps.zip(output.as_chunks_mut::<{ 2 * STEP }>().0) {
        prefetch::prefetch(output.as_ptr().wrapping_add(STORE_LEAD));
        zip_step(simd, sample_bytes, step, output);
    }
    // The last step overlaps the one before.
    if let Some(output) = output.last_chunk_mut() {
        zip_step(simd, sample_bytes, (first_end, second_end), output);
    }
}

#[inline(always)]
fn zip_step<S: Simd>(
    simd: S,
    sample_bytes: usize,
    (first, second): (&[u8; 32], &[u8; 32]),
    output: &mut [u8; 64],
) {
    let (first, second) = (
        u8x32::from_slice(simd, first),
        u8x32::from_slice(simd, second),
    );
    let (low, high) = if sample_bytes == 1 {
        first.interleave(second)
    } else {
        let (low, high) = first
            .bitcast::<u16x16<S>>()
            .interleave(second.bitcast::<u16x16<S>>());
        (low.to_bytes(), high.to_bytes())
    };
    low.combine(high).store_slice(output);
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; BLOCK] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}
