//! A tile as blocks of 2x2 samples, which share the work of anti-aliasing.
//!
//! A *group* is a vector of blocks that lie side by side. It has a vector of samples for each of the
//! four places in a block.

use fearless_simd::{f32x8, f32x16, prelude::*};

use crate::render::cpu::simd::gather::LANES;
use crate::render::cpu::simd::tile::{AREA, HEIGHT, Tile, WIDTH};

/// Top left, top right, bottom left and bottom right.
pub const PLACES: usize = 4;
pub const GROUPS: usize = AREA / (PLACES * LANES);

/// One value for each block of a group.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Lanes([f32; LANES]);

/// One value for each block of a tile.
pub type Blocks = [Lanes; GROUPS];

impl Lanes {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S) -> f32x8<S> {
        self.0.simd_into(simd)
    }
}

impl<S: Simd> From<f32x8<S>> for Lanes {
    #[inline(always)]
    fn from(vector: f32x8<S>) -> Self {
        Self(vector.to_array())
    }
}

/// Some of a tile's groups, as bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Groups(u16);

impl Groups {
    pub const NONE: Self = Self(0);

    pub fn insert(&mut self, group: usize) {
        self.0 |= 1 << group;
    }

    pub fn others(self) -> Self {
        const { assert!(GROUPS == u16::BITS as usize) };
        Self(!self.0)
    }
}

impl Iterator for Groups {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let group = self.0.trailing_zeros() as usize;
        self.0 &= self.0.wrapping_sub(1);
        (group < GROUPS).then_some(group)
    }
}

/// The column and row of the first sample that a group has in `place`.
#[inline(always)]
fn corner(group: usize, place: usize) -> [usize; 2] {
    // Down, then across: groups that follow each other then read mostly the same cache lines.
    let down = HEIGHT / 2;
    [
        group / down * 2 * LANES + place % 2,
        group % down * 2 + place / 2,
    ]
}

/// A group's samples, by place.
#[inline(always)]
pub fn split<S: Simd>(simd: S, tile: &Tile, group: usize) -> [f32x8<S>; PLACES] {
    let mut places = [f32x8::splat(simd, 0.0); PLACES];
    for place in [0, 2] {
        let [column, row] = corner(group, place);
        let (low, high) = tile.load(simd, row * WIDTH + column).split();
        // Shuffles are quick only within each half of a vector, so the blocks come out of order.
        let ((a, b), (c, d)) = (low.split(), high.split());
        places[place] = a.unzip_low(c).combine(b.unzip_low(d));
        places[place + 1] = a.unzip_high(c).combine(b.unzip_high(d));
    }
    places
}

/// Undoes [`split`].
#[inline(always)]
pub fn join<S: Simd>(places: [f32x8<S>; PLACES], tile: &mut Tile, group: usize) {
    for place in [0, 2] {
        let [column, row] = corner(group, place);
        let ((a, b), (c, d)) = (places[place].split(), places[place + 1].split());
        let low = a.zip_low(c).combine(b.zip_low(d));
        let high = a.zip_high(c).combine(b.zip_high(d));
        let samples: f32x16<S> = low.combine(high);
        tile.store(row * WIDTH + column, samples);
    }
}
