//! The glow's first step: weighs a source's pixels, and shares them out between the nodes.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::picture::axes::ColorAxes;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::frame::Frame;
use crate::picture::layout::Grid;
use crate::render::cpu::simd::tile::{LANES, counting_from, vectors};
use crate::render::cpu::source::texel_format::TexelFormat;
use crate::render::cpu::source::unpack::{BLOCK, Unpacker};
use crate::warp::glow::{MIN_WEIGHT, Nodes};
use crate::warp::plan::MIN_ALPHA;

/// The sums of weighted colour by component, and in place of alpha the sum of the weights.
pub type Node = [f32; COMPONENTS];

/// Pixels of a row that are worked on at a time, so that their sums stay in the L1 cache.
const RUN: usize = 512;

/// A [`Node`] for each pixel of a run, by component.
type Sums = [[f32; RUN]; COMPONENTS];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

thread_local! {
    /// By run, the sums down each column for the row of nodes above and for the one below.
    static COLUMNS: RefCell<Vec<Aligned<[Sums; 2]>>> = const { RefCell::new(Vec::new()) };
}

/// Sets `nodes`, which are whole rows of the `lattice` from the row `first` on.
#[simd]
pub fn share_out<S: Simd>(
    simd: S,
    frame: &Frame,
    lattice: &[Nodes; 2],
    first: usize,
    nodes: &mut [Node],
) {
    let ([across, down], [width, height]) = (lattice, frame.layout.grids[0].visible_size());
    let mut pixels = RowPair::new(frame);
    let mut columns = COLUMNS.take();
    columns.resize(width.div_ceil(RUN), Aligned([[[0.0; RUN]; COMPONENTS]; 2]));
    let first_row_from =
        |node: usize| (down.line.index_of(node as f64).ceil() as usize).min(height);
    nodes.fill([0.0; COMPONENTS]);
    // The rows of pixels just above a row of nodes complete it.
    for node_row in first..=first + nodes.len() / across.count {
        let rows = first_row_from(node_row.saturating_sub(1))..first_row_from(node_row);
        for (run, Aligned(sums)) in columns.iter_mut().enumerate() {
            let span = run * RUN..width.min(run * RUN + RUN);
            // The two halves take turns at being the lower one.
            let [even, odd] = sums;
            let (above, below) = if node_row % 2 == 0 {
                (odd, even)
            } else {
                (even, odd)
            };
            below.as_flattened_mut().fill(0.0);
            // Two rows at a time, which halves the stores to the sums.
            for top in rows.clone().step_by(2) {
                let pair = [top, (top + 1).min(rows.end - 1)];
                let shares = [top, top + 1].map(|row| {
                    let lower = (down.line.at(row) + 1.0 - node_row as f64) as f32;
                    [1.0 - lower, lower].map(|share| share * f32::from(row < rows.end))
                });
                let slots = [
                    pixels.load(simd, pair[0], span.clone()),
                    pixels.load(simd, pair[1], span.clone()),
                ];
                pixels.add(
                    simd,
                    span.len(),
                    (slots, shares),
                    [&mut *above, &mut *below],
                );
            }
            if node_row > first {
                let row = &mut nodes[(node_row - 1 - first) * across.count..][..across.count];
                add_across(simd, across, span, above, row);
            }
        }
    }
    COLUMNS.set(columns);
    // The picture is mirrored at its edges, so the nodes there get as much again from outside.
    for (row, nodes) in (first..).zip(nodes.chunks_mut(across.count)) {
        let is_edge = row == 0 || row == down.count - 1;
        let ends = [0, across.count - 1].into_iter();
        for at in ends.chain((0..across.count).take_while(|_| is_edge)) {
            nodes[at] = nodes[at].map(|sum| 2.0 * sum);
        }
    }
}

/// Shares the `sums` of the columns `span` out between a `row` of nodes.
#[inline(always)]
fn add_across<S: Simd>(simd: S, across: &Nodes, span: Range<usize>, sums: &Sums, row: &mut [Node]) {
    let (zero, step) = (f32x16::splat(simd, 0.0), across.line.step as f32);
    let (spacing, length) = (across.line.step.recip(), span.len());
    let first = across.line.at(span.start) as usize;
    let last = (across.line.at(span.end - 1) as usize + 1).min(row.len() - 1);
    for (index, node) in (first..).zip(&mut row[first..=last]) {
        let middle = index as f64 * spacing - 0.5 - span.start as f64;
        let start = (middle - spacing + 1.0) as u32 as usize / LANES * LANES;
        let end = length.min((middle + spacing + 1.0) as u32 as usize);
        let mut totals = [zero; COMPONENTS];
        for at in (start..end).step_by(LANES) {
            let column = counting_from(simd, at);
            let share = (column - middle as f32).abs().mul_add(-step, 1.0).max(0.0);
            let share = column.simd_lt(length as f32).select(share, zero);
            for (total, sums) in totals.iter_mut().zip(sums) {
                *total = f32x16::from_slice(simd, &sums[at..at + LANES]).mul_add(share, *total);
            }
        }
        for (sum, total) in node.iter_mut().zip(totals) {
            *sum += total.reduce_sum();
        }
    }
}

/// By component, whether a row lies in the first or the second of [`RowPair::codes`].
type Slots = [usize; COMPONENTS];

/// By component. Where chroma is halved, it starts at the pixel with an even index.
type Codes = [[f32; RUN + 2 * LANES]; COMPONENTS];

/// A run of two rows of any format, with every component at every pixel.
struct RowPair<'a> {
    grids: arrayvec::ArrayVec<GridReader<'a>, 2>,
    axes: ColorAxes,
    is_weighted: bool,
    bytes: Aligned<[u8; RUN * 8 + BLOCK]>,
    /// For the even rows of each grid, and for the odd ones.
    codes: Aligned<[Codes; 2]>,
}

struct GridReader<'a> {
    grid: &'a Grid,
    unpacker: Unpacker<'a>,
    format: TexelFormat,
    cropped: [usize; 2],
    /// The indices of the first sample that each slot holds.
    loaded: [[usize; 2]; 2],
}

impl<'a> RowPair<'a> {
    fn new(frame: &Frame<'a>) -> Self {
        let (picture, grids) = (&frame.layout.picture, &frame.layout.grids);
        let readers = grids.iter().enumerate().map(|(index, grid)| {
            let format = TexelFormat::new(picture.format, grid, false);
            GridReader {
                grid,
                unpacker: Unpacker::new(frame, grid, format),
                format,
                cropped: if index == 0 {
                    [0; 2]
                } else {
                    grid.cropped_from(&grids[0])
                },
                loaded: [[usize::MAX; 2]; 2],
            }
        });
        Self {
            grids: readers.collect(),
            axes: ColorAxes::of(picture),
            is_weighted: picture.format.is_alpha_weighted(),
            bytes: Aligned([0; _]),
            codes: Aligned([[[0.0; _]; _]; _]),
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, row: usize, columns: Range<usize>) -> Slots {
        let mut slots = Slots::default();
        for reader in &mut self.grids {
            let ([across, down], [width, height]) =
                (reader.grid.spacing, reader.grid.visible_size());
            let first = [
                columns.start / across,
                ((row + reader.cropped[1]) / down).min(height - 1),
            ];
            let slot = first[1] % 2;
            for &component in reader.format.components() {
                slots[component] = slot;
            }
            if std::mem::replace(&mut reader.loaded[slot], first) == first {
                continue;
            }
            let count = (columns.len() + reader.cropped[0])
                .div_ceil(across)
                .min(width - first[0]);
            let found = reader.unpacker.run(simd, first, count, &mut self.bytes.0);
            let format = reader.format;
            let bytes = found.unwrap_or(&self.bytes.0[..count * format.plain_bytes()]);
            let codes = &mut self.codes.0[slot];
            match (format.sample_bytes, format.channels) {
                (1, 1) => decode::<1, 1, 1>(bytes, format, codes),
                (1, 2) => decode::<1, 2, 2>(bytes, format, codes),
                (1, _) => decode::<1, 4, 4>(bytes, format, codes),
                (_, 1) => decode::<2, 1, 2>(bytes, format, codes),
                (_, 2) => decode::<2, 2, 4>(bytes, format, codes),
                (_, _) => decode::<2, 4, 8>(bytes, format, codes),
            }
            for &component in format.components().iter().filter(|_| across == 2) {
                // From the end, so that nothing is overwritten before it is read.
                let codes = codes[component].as_chunks_mut::<LANES>().0;
                for vector in (0..count.div_ceil(LANES)).rev() {
                    let halved = f32x16::simd_from(simd, codes[vector]);
                    let (low, high) = halved.interleave(halved);
                    (codes[2 * vector], codes[2 * vector + 1]) = (low.to_array(), high.to_array());
                }
            }
        }
        slots
    }

    /// Adds the first `count` weighted pixels of two rows to the `sums` above and below, by their `shares`.
    #[inline(always)]
    fn add<S: Simd>(
        &self,
        simd: S,
        count: usize,
        (slots, shares): ([Slots; 2], [[f32; 2]; 2]),
        mut sums: [&mut Sums; 2],
    ) {
        let [scale, offset] = self.axes.luma_scale;
        let luma_shares = self.axes.luma.map(|share| share * scale);
        let shift = self.grids.last().map_or(0, |last| last.cropped[0] % 2);
        let mut runs = [[&[0.0; RUN]; COMPONENTS]; 2];
        for (runs, slots) in runs.iter_mut().zip(slots) {
            for (component, run) in runs.iter_mut().enumerate() {
                let codes = &self.codes.0[slots[component] % 2][component];
                *run = codes[[0, shift, shift, 0][component]..]
                    .first_chunk()
                    .expect("there is room to shift");
            }
        }
        for at in vectors(count.next_multiple_of(LANES).min(RUN)) {
            // By row, the components and the weight.
            let mut pixels = [[f32x16::splat(simd, offset); COMPONENTS]; 2];
            for (pixel, runs) in pixels.iter_mut().zip(runs) {
                let mut luma = pixel[ALPHA];
                for component in 0..ALPHA {
                    pixel[component] = f32x16::from_slice(simd, &runs[component][at..at + LANES]);
                    luma = pixel[component].mul_add(luma_shares[component], luma);
                }
                let luma = luma.max(0.0).min(1.0);
                let cube = luma * luma * luma;
                pixel[ALPHA] = cube.mul_add(cube, MIN_WEIGHT);
                if self.is_weighted {
                    pixel[ALPHA] *=
                        f32x16::from_slice(simd, &runs[ALPHA][at..at + LANES]).max(MIN_ALPHA);
                }
            }
            let [top, bottom] = pixels;
            for (side, sums) in sums.iter_mut().enumerate() {
                let weights = [
                    top[ALPHA] * shares[0][side],
                    bottom[ALPHA] * shares[1][side],
                ];
                for (component, sums) in sums.iter_mut().enumerate() {
                    let place = &mut sums[at..at + LANES];
                    let sum = f32x16::from_slice(simd, place);
                    let sum = match component {
                        ALPHA => sum + (weights[0] + weights[1]),
                        _ => top[component]
                            .mul_add(weights[0], bottom[component].mul_add(weights[1], sum)),
                    };
                    sum.store_slice(place);
                }
            }
        }
    }
}

/// Writes each sample of plain texels to the `codes` of its component.
#[inline(always)]
fn decode<const SAMPLE: usize, const CHANNELS: usize, const TEXEL: usize>(
    bytes: &[u8],
    format: TexelFormat,
    codes: &mut Codes,
) {
    for channel in 0..CHANNELS {
        let codes = &mut codes[format.components[channel] % COMPONENTS];
        for (code, texel) in codes.iter_mut().zip(bytes.as_chunks::<TEXEL>().0) {
            // A whole word at a time, which compilers vectorise.
            let (start, mut word) = (channel * SAMPLE / 4 * 4, [0; 4]);
            word[..TEXEL.min(4)].copy_from_slice(&texel[start..start + TEXEL.min(4)]);
            let shifted = u32::from_le_bytes(word) >> (8 * (channel * SAMPLE % 4));
            *code = (shifted & ((1 << (8 * SAMPLE)) - 1)) as i32 as f32;
        }
    }
}
