//! Writes rows of finished texels straight from a kernel, for the usual formats.
//! [`super::store`] does any other, to the same codes but for ties.

use fearless_simd::{prelude::*, u8x32, u16x16};
use fearless_simd_macros::simd;

use super::store::{Target, prefetch};
use crate::picture::format::Sample;
use crate::picture::frame::PlaneMut;
use crate::picture::layout::Grid;
use crate::render::cpu::sample::bilinear::{Narrow, PackingKernel, Wide};
use crate::render::cpu::sample::windows::Windows;
use crate::render::cpu::simd::tile::WIDTH;
use crate::render::cpu::source::texel_format::TexelFormat;

/// Bytes that a kernel finishes at a time. So a tile's row has a block for each byte of a texel.
const BLOCK: usize = WIDTH;

pub struct Packer {
    sample: Sample,
    planes: OutputPlanes,
}

enum OutputPlanes {
    /// This one has every channel. For each byte of its blocks, the table has that of the kernel's.
    Together(usize, [u8; BLOCK]),
    /// The same, but only in the even bytes of the plane, or only in the odd ones. YUY2 is like this.
    Alternate(usize, [u8; BLOCK], bool),
    /// The plane of each of two channels.
    Apart([usize; 2]),
}

impl Packer {
    /// `None` if no kernel finishes the grid's texels, or they lie in some other way.
    pub fn new(sample: Sample, grid: &Grid, texel_format: TexelFormat) -> Option<Self> {
        let (channels, bytes) = (texel_format.channels, texel_format.plain_bytes());
        let planes = match &grid.views[..] {
            _ if bytes > 4 || texel_format.is_weighted || sample.big_endian => return None,
            [view] if view.channels == channels => {
                let mut table = [0; BLOCK];
                for (at, from) in table.iter_mut().enumerate() {
                    let component = view.components[at % bytes / sample.bytes]?;
                    let channel = texel_format
                        .components()
                        .iter()
                        .position(|&held| held == component)?;
                    let texel = at % 16 - at % bytes;
                    *from = (texel + channel * sample.bytes + at % sample.bytes) as u8;
                }
                OutputPlanes::Together(view.plane, table)
            }
            [view] if view.channels == 2 * channels && sample.bytes == 1 => {
                let is_odd = view.components[0].is_none();
                let is_swapped =
                    view.components[usize::from(is_odd)] != Some(texel_format.components[0]);
                let table = std::array::from_fn(|at| (at % 16) as u8 ^ u8::from(is_swapped));
                OutputPlanes::Alternate(view.plane, table, is_odd)
            }
            [first, second] if first.channels == 1 && second.channels == 1 => {
                OutputPlanes::Apart(match first.components[0] < second.components[0] {
                    true => [first.plane, second.plane],
                    false => [second.plane, first.plane],
                })
            }
            _ => return None,
        };
        Some(Self { sample, planes })
    }

    /// Filters `windows` bilinearly. The target must be a whole tile wide.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, windows: &Windows, target: &mut Target) {
        let write = match (
            self.sample.bytes,
            windows.source_layout.texel_format.channels,
        ) {
            (1, 1) => write_rows::<S, Narrow<1, 2>, 1>,
            (1, 2) => write_rows::<S, Narrow<2, 4>, 1>,
            (1, _) => write_rows::<S, Narrow<4, 4>, 1>,
            (_, 1) => write_rows::<S, Wide<1, 4>, 2>,
            (_, _) => write_rows::<S, Wide<2, 8>, 2>,
        };
        write(simd, self, windows, target);
    }
}

/// For samples of `SAMPLE` bytes.
#[simd]
#[inline(never)]
fn write_rows<S: Simd, K: PackingKernel, const SAMPLE: usize>(
    simd: S,
    packer: &Packer,
    windows: &Windows,
    target: &mut Target,
) {
    let (sample, corner) = (packer.sample, target.corner);
    let rows = windows.rows(K::TEXEL, target.size[1]).enumerate();
    match packer.planes {
        OutputPlanes::Apart(planes) if K::CHANNELS == 2 => {
            let planes = target.planes.get_disjoint_mut(planes);
            let [first, second] = planes.expect("views have their own planes");
            let mut first = TileRows::new(first, corner, SAMPLE);
            let mut second = TileRows::new(second, corner, SAMPLE);
            for (row, taps) in rows {
                let (first, second) = (first.get(row), second.get(row));
                for block in 0..SAMPLE {
                    let [even, odd] = unzip::<S, SAMPLE>(
                        K::texels(simd, &taps, 2 * block, sample),
                        K::texels(simd, &taps, 2 * block + 1, sample),
                    );
                    even.store_slice(&mut first[block]);
                    odd.store_slice(&mut second[block]);
                }
            }
        }
        OutputPlanes::Apart(_) => unreachable!("two planes make two channels"),
        OutputPlanes::Alternate(plane, table, is_odd) => {
            let table = u8x32::simd_from(simd, table);
            let ours = u8x32::from_fn(simd, |at| u8::MAX * u8::from(at % 2 == usize::from(is_odd)));
            let mut blocks = TileRows::new(&mut target.planes[plane], corner, 2 * K::CHANNELS);
            for (row, taps) in rows {
                let blocks = blocks.get(row);
                for batch in 0..K::CHANNELS {
                    let texels =
                        K::texels(simd, &taps, batch, sample).swizzle_dyn_within_blocks(table);
                    let doubled: [_; 2] = texels.interleave(texels).into();
                    for (new, block) in doubled.into_iter().zip(&mut blocks[2 * batch..][..2]) {
                        ((new & ours) | (u8x32::simd_from(simd, *block) & !ours))
                            .store_slice(block);
                    }
                }
            }
        }
        OutputPlanes::Together(plane, table) => {
            let table = u8x32::simd_from(simd, table);
            let mut blocks = TileRows::new(&mut target.planes[plane], corner, K::CHANNELS * SAMPLE);
            for (row, taps) in rows {
                // The wide kernel waits long for its results, so two of its blocks overlap.
                let blocks = blocks.get(row);
                for batch in 0..K::CHANNELS {
                    let first = K::texels(simd, &taps, batch * SAMPLE, sample);
                    let last = match SAMPLE {
                        1 => first,
                        _ => K::texels(simd, &taps, batch * SAMPLE + 1, sample),
                    };
                    for (texels, block) in [first, last]
                        .iter()
                        .zip(&mut blocks[batch * SAMPLE..][..SAMPLE])
                    {
                        match K::CHANNELS {
                            1 => texels.store_slice(block),
                            _ => texels.swizzle_dyn_within_blocks(table).store_slice(block),
                        }
                    }
                }
            }
        }
    }
}

/// The even samples of both, then the odd ones.
#[inline(always)]
fn unzip<S: Simd, const SAMPLE: usize>(first: u8x32<S>, second: u8x32<S>) -> [u8x32<S>; 2] {
    if SAMPLE == 1 {
        return first.deinterleave(second).into();
    }
    let (even, odd) = first
        .bitcast::<u16x16<S>>()
        .deinterleave(second.bitcast::<u16x16<S>>());
    [even.to_bytes(), odd.to_bytes()]
}

/// A tile's rows in a plane.
struct TileRows<'a> {
    data: &'a mut [u8],
    stride: usize,
    texel_bytes: usize,
}

impl<'a> TileRows<'a> {
    #[inline(always)]
    fn new(plane: &'a mut PlaneMut, [column, row]: [usize; 2], texel_bytes: usize) -> Self {
        let stride = plane.stride;
        Self {
            data: &mut plane.data[row * stride + column * texel_bytes..],
            stride,
            texel_bytes,
        }
    }

    #[inline(always)]
    fn get(&mut self, row: usize) -> &mut [[u8; BLOCK]] {
        let bytes = &mut self.data[row * self.stride..][..WIDTH * self.texel_bytes];
        prefetch(bytes, self.texel_bytes, self.stride);
        bytes.as_chunks_mut().0
    }
}
