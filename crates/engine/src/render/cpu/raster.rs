//! Reads a mask or a map bilinearly for a tile.
//!
//! It is stretched along the axes, so each of its rows is first resampled across, and then serves every
//! sample that lies next to it.

use arrayvec::ArrayVec;
use fearless_simd::{f32x16, i32x16, prelude::*, u8x32, u32x16};

use super::fast_path::FastPath;
use super::simd::gather;
use super::simd::tile::{HEIGHT, LANES, WIDTH, along, vectors};
use crate::picture::axis_map::AxisMap;
use crate::prefetch;
use crate::raster::Raster;

/// Two vectors of a raster. In a mask they are rows that follow each other, and in a map a row's red and green.
type Pair<S> = [f32x16<S>; 2];

/// The most rows of pairs that a tile reads.
const MAX_ROWS: usize = 2 * HEIGHT;

pub struct RasterReader<'a> {
    pub raster: &'a Raster,
    /// Rows of pixels.
    pub height: usize,
    /// From the indices of samples to those of its pixels.
    pub lines: [AxisMap; 2],
}

impl RasterReader<'_> {
    /// Gives `emit` the column, the row and the values of each vector of the tile at `corner`. A mask has one of
    /// the `CHANNELS`, and a map has two. With `FLOATS`, a pair comes from two rows of words.
    #[inline(always)]
    pub fn read<S: Simd, const CHANNELS: usize, const FLOATS: bool>(
        &self,
        simd: S,
        corner: [usize; 2],
        mut emit: impl FnMut(usize, usize, [f32x16<S>; CHANNELS]),
    ) {
        if let Some(first) = self.unscaled_corner(corner) {
            FastPath::UnscaledRaster.note();
            return self.read_unscaled::<S, CHANNELS, FLOATS>(simd, first, emit);
        }
        let y = along(simd, self.lines[1], corner[1])
            .max(0.0)
            .min((self.height - 1) as f32);
        let shares = (y - y.floor()).to_array();
        // By side, the row of pixels above each sample and the one below.
        let rows = [y.floor(), y.ceil()].map(
            #[inline(always)]
            |row| row.to_int::<i32x16<S>>().cast_unsigned(),
        );
        let shift = u32::from(CHANNELS == 1);
        let (first, last) = (rows[0][0] >> shift, rows[1][HEIGHT - 1] >> shift);
        // The rows of pairs to read, and by side, twice the index among those of each sample's, plus its half.
        let (mut wanted, mut places) = (ArrayVec::<u32, MAX_ROWS>::new(), [[0; HEIGHT]; 2]);
        if ((last - first) as usize) < MAX_ROWS {
            wanted.extend(first..last + 1);
            for (places, rows) in places.iter_mut().zip(rows) {
                *places = ((rows << (1 - shift)) - 2 * first).to_array();
            }
        } else {
            for (place, row) in places
                .as_flattened_mut()
                .iter_mut()
                .zip(rows.iter().flat_map(|rows| rows.to_array()))
            {
                *place = 2 * wanted.len() as u32 + (row & shift);
                wanted.push(row >> shift);
            }
        }
        for column in vectors(WIDTH) {
            let mut pairs = ArrayVec::<Pair<S>, MAX_ROWS>::new();
            self.resample::<S, FLOATS>(simd, corner[0] + column, &wanted, &mut pairs);
            let vectors = pairs.as_flattened();
            for (row, &share) in shares.iter().enumerate() {
                let above = &vectors[places[0][row] as usize..][..CHANNELS];
                let below = &vectors[places[1][row] as usize..][..CHANNELS];
                let mut values = [above[0]; CHANNELS];
                for channel in 0..CHANNELS {
                    values[channel] =
                        (below[channel] - above[channel]).mul_add(share, above[channel]);
                }
                emit(column, row, values);
            }
        }
    }

    /// The pixel of the tile's first sample, if each of its samples lies on a pixel of its own.
    #[inline(always)]
    fn unscaled_corner(&self, corner: [usize; 2]) -> Option<[usize; 2]> {
        let first = |axis: usize, count: usize, side: usize| {
            let (map, place) = (self.lines[axis], self.lines[axis].at(corner[axis]));
            let index = place as i32;
            (map.step == 1.0
                && f64::from(index) == place
                && index >= 0
                && index as usize + count <= side)
                .then_some(index as usize)
        };
        Some([
            first(0, WIDTH, self.raster.width)?,
            first(1, HEIGHT, self.height)?,
        ])
    }

    #[inline(always)]
    fn read_unscaled<S: Simd, const CHANNELS: usize, const FLOATS: bool>(
        &self,
        simd: S,
        [left, top]: [usize; 2],
        mut emit: impl FnMut(usize, usize, [f32x16<S>; CHANNELS]),
    ) {
        for row in 0..HEIGHT {
            let mut values = [[f32x16::splat(simd, 0.0); CHANNELS]; WIDTH / LANES];
            for channel in 0..CHANNELS {
                let part = (top + row) * CHANNELS + channel;
                let words = &self.raster.row(part >> u8::from(!FLOATS))[left..][..WIDTH];
                for (values, words) in values.iter_mut().zip(words.as_chunks::<LANES>().0) {
                    prefetch::prefetch(words.as_ptr().wrapping_add(WIDTH + LANES).cast());
                    values[channel] =
                        decode::<S, FLOATS>(u32x16::from_slice(simd, words), part % 2);
                }
            }
            for (column, values) in vectors(WIDTH).zip(values) {
                emit(column, row, values);
            }
        }
    }

    /// Adds the `wanted` rows to `pairs`, at the samples from the column `first` on.
    #[inline(always)]
    fn resample<S: Simd, const FLOATS: bool>(
        &self,
        simd: S,
        first: usize,
        wanted: &[u32],
        pairs: &mut ArrayVec<Pair<S>, MAX_ROWS>,
    ) {
        let (across, width) = (self.lines[0], self.raster.width);
        let x = along(simd, across, first).max(0.0).min((width - 1) as f32);
        let (left, share) = (
            x.floor().to_int::<i32x16<S>>().cast_unsigned(),
            x - x.floor(),
        );
        let (start, ahead) = (left[0] as usize, (across.step * WIDTH as f64) as usize);
        macro_rules! resample_with {
            (|$words:ident| $neighbours:expr) => {
                for &row in wanted {
                    let mut pair = [share; 2];
                    for half in 0..1 + usize::from(FLOATS) {
                        let $words = self.raster.row(((row as usize) << u8::from(FLOATS)) + half);
                        // Tiles come down a strip, so the processor does not foresee the next one. A run
                        // starts in the cache line in which the last one ended, so its end is fetched.
                        let next = $words.as_ptr().wrapping_add(start + ahead);
                        prefetch::prefetch(next.wrapping_add(ahead / 4).cast());
                        prefetch::prefetch(next.wrapping_add(ahead / 2).cast());
                        let [lefts, rights]: [u32x16<S>; 2] = $neighbours;
                        for part in 0..2 - usize::from(FLOATS) {
                            let (left, right) = (
                                decode::<S, FLOATS>(lefts, part),
                                decode::<S, FLOATS>(rights, part),
                            );
                            pair[half + part] = (right - left).mul_add(share, left);
                        }
                    }
                    pairs.push(pair);
                }
            };
        }
        // For halved chroma, a raster of the frame's size needs only a simple shuffle.
        if across.step == 2.0
            && across.at(first) >= 0.0
            && left[LANES - 1] as usize == start + 2 * (LANES - 1)
            && start + 2 * LANES <= width
        {
            resample_with!(|words| {
                let (low, high) = words[start..][..2 * LANES].split_at(LANES);
                u32x16::from_slice(simd, low)
                    .deinterleave(u32x16::from_slice(simd, high))
                    .into()
            })
        } else if across.step < 0.99 && left[gather::LANES] as usize + gather::LANES < width {
            resample_with!(|words| neighbours(words, left))
        } else {
            resample_with!(|words| {
                let words = bytemuck::cast_slice(words);
                [
                    gather::clamped(words, left),
                    gather::clamped(words, left + 1),
                ]
            })
        }
    }
}

#[inline(always)]
fn decode<S: Simd, const FLOATS: bool>(words: u32x16<S>, half: usize) -> f32x16<S> {
    match FLOATS {
        true => words.bitcast(),
        false => ((words >> (16 * half as u32)) & 0xffff)
            .cast_signed()
            .to_float(),
    }
}

/// The words at `left` and the next. A raster that is no finer than the picture has those of eight samples
/// side by side, so a shuffle does for a gather.
#[inline(always)]
fn neighbours<S: Simd>(row: &[u32], left: u32x16<S>) -> [u32x16<S>; 2] {
    let (low, high) = left.split();
    let mut halves = [[low; 2]; 2];
    for (half, left) in [low, high].into_iter().enumerate() {
        let table = ((left - left[0]).min(7) * 0x0404_0404 + 0x0302_0100).to_bytes();
        let run = &row[left[0] as usize..][..=gather::LANES];
        for (next, halves) in halves.iter_mut().enumerate() {
            let bytes = bytemuck::cast_slice(&run[next..][..gather::LANES]);
            halves[half] = u8x32::from_slice(left.simd, bytes)
                .swizzle_dyn(table)
                .bitcast();
        }
    }
    [
        halves[0][0].combine(halves[0][1]),
        halves[1][0].combine(halves[1][1]),
    ]
}
