//! A coarse level of a blur: where it is kept, and how the next level enlarges it.

use std::collections::TryReserveError;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::picture::format::COMPONENTS;
use crate::render::cpu::simd::tile::{HEIGHT, LANES, Tile, Values, WIDTH, vectors};
use crate::warp::blur::ENLARGING;

/// Rows that a thread draws at a time.
const BAND_ROWS: usize = 2 * HEIGHT;

/// Samples beyond each side that enlarging reads.
const REACH: usize = 2;

/// The shortest smear in each quarter of a tile, by row and column. A quarter is a tile of the next level.
pub type ShortestSmears = [[f32; 2]; 2];

#[derive(Default)]
pub struct CoarseLevel {
    shape: Shape,
    /// Row after row, and in each row channel after channel.
    samples: Vec<f32>,
    smears: Vec<ShortestSmears>,
}

#[derive(Clone, Copy, Default)]
struct Shape {
    size: [usize; 2],
    channels: usize,
    tiles_across: usize,
}

impl Shape {
    /// Whole tiles, and a vector to either side.
    fn run(&self) -> usize {
        self.tiles_across * WIDTH + 2 * LANES
    }

    /// The index of a row's first sample of a channel.
    fn start(&self, row: usize, channel: usize) -> usize {
        (row * self.channels + channel) * self.run() + LANES
    }
}

impl CoarseLevel {
    /// Makes room for `size` samples. All its [`Self::bands`] are then to be drawn.
    pub fn arrange(&mut self, size: [usize; 2], channels: usize) -> Result<(), TryReserveError> {
        let (tiles_across, tiles_down) = (size[0].div_ceil(WIDTH), size[1].div_ceil(HEIGHT));
        self.shape = Shape {
            size,
            channels,
            tiles_across,
        };
        let samples = tiles_down * HEIGHT * channels * self.shape.run();
        (self.samples).try_reserve(samples.saturating_sub(self.samples.len()))?;
        self.samples.resize(samples, 0.0);
        self.smears.resize(tiles_across * tiles_down, [[0.0; 2]; 2]);
        Ok(())
    }

    pub fn bands(&mut self) -> impl DoubleEndedIterator<Item = CoarseBand<'_>> + Send {
        let shape = self.shape;
        let samples = (self.samples).chunks_mut(BAND_ROWS * shape.channels * shape.run());
        let smears = (self.smears).chunks_mut(BAND_ROWS / HEIGHT * shape.tiles_across);
        (samples.zip(smears).enumerate()).map(move |(index, (samples, smears))| CoarseBand {
            shape,
            top: index * BAND_ROWS,
            samples,
            smears,
        })
    }

    /// For the next level's tile at `corner`.
    #[inline(always)]
    pub fn shortest_smear(&self, [left, top]: [usize; 2]) -> f32 {
        let (column, row) = (left / WIDTH, top / HEIGHT);
        self.smears[row / 2 * self.shape.tiles_across + column / 2][row % 2][column % 2]
    }

    /// Sets the `components` of the next level's tile at `corner`.
    #[simd]
    pub fn enlarge<S: Simd>(
        &self,
        simd: S,
        [left, top]: [usize; 2],
        components: &[usize],
        values: &mut Values,
    ) {
        const ROWS: usize = HEIGHT / 2 + 2 * REACH;
        for (channel, &component) in components.iter().enumerate() {
            let mut wide = [[f32x16::splat(simd, 0.0); ROWS]; 2];
            for index in 0..ROWS {
                let row = (top / 2 + index).saturating_sub(REACH);
                let start = self.shape.start(row.min(self.shape.size[1] - 1), channel) + left / 2;
                let run = &self.samples[start - REACH..start + LANES + REACH];
                let mut taps = [wide[0][0]; 5];
                for (shift, tap) in taps.iter_mut().enumerate() {
                    *tap = f32x16::from_slice(simd, &run[shift..shift + LANES]);
                }
                let [even, odd] = doubled(&taps);
                (wide[0][index], wide[1][index]) = even.interleave(odd);
            }
            let tile: &mut Tile = &mut values[component % COMPONENTS];
            for (column, wide) in vectors(WIDTH).zip(&wide) {
                for row in 0..HEIGHT / 2 {
                    let [even, odd] = doubled(&wide[row..]);
                    tile.store(2 * row * WIDTH + column, even);
                    tile.store((2 * row + 1) * WIDTH + column, odd);
                }
            }
        }
    }
}

/// The two samples that take the place of the third of `taps`.
#[inline(always)]
fn doubled<S: Simd>(taps: &[f32x16<S>]) -> [f32x16<S>; 2] {
    let [a, b, c, d] = ENLARGING;
    let middle = taps[2] * b;
    [
        taps[0].mul_add(d, taps[1].mul_add(c, taps[3].mul_add(a, middle))),
        taps[4].mul_add(d, taps[3].mul_add(c, taps[1].mul_add(a, middle))),
    ]
}

/// Some rows of a level.
pub struct CoarseBand<'a> {
    shape: Shape,
    top: usize,
    samples: &'a mut [f32],
    smears: &'a mut [ShortestSmears],
}

impl CoarseBand<'_> {
    pub fn rows(&self) -> std::ops::Range<usize> {
        self.top..self.shape.size[1].min(self.top + BAND_ROWS)
    }

    /// Keeps the `components` of the tile at `corner`.
    #[inline(always)]
    pub fn store(
        &mut self,
        [left, top]: [usize; 2],
        components: &[usize],
        values: &Values,
        smears: ShortestSmears,
    ) {
        let (shape, top) = (self.shape, top - self.top);
        self.smears[top / HEIGHT * shape.tiles_across + left / WIDTH] = smears;
        for (channel, &component) in components.iter().enumerate() {
            let rows = values[component % COMPONENTS].0.as_chunks::<WIDTH>().0;
            for (row, own) in (top..).zip(rows) {
                let (start, width) = (shape.start(row, channel), shape.size[0]);
                self.samples[start + left..][..WIDTH].copy_from_slice(own);
                if left == 0 {
                    self.samples[start - REACH..start].fill(own[0]);
                }
                if left + WIDTH >= width {
                    self.samples[start + width..][..REACH].fill(own[width - 1 - left]);
                }
            }
        }
    }
}
