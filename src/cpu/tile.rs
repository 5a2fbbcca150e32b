//! The unit of work: a rectangle of samples whose intermediate values stay in the L1 cache.

use fearless_simd::prelude::*;

use crate::warp::format::COMPONENTS;

pub const WIDTH: usize = 32;
pub const HEIGHT: usize = 16;
pub const AREA: usize = WIDTH * HEIGHT;

/// One value for each sample of a tile, row after row.
#[derive(Clone)]
#[repr(align(64))]
pub struct Tile<T = f32>(pub [T; AREA]);

/// Where each sample is read from, as x and y in sample indices.
pub type Positions = [Tile; 2];

/// Filtered samples, by component.
pub type Values = [Tile; COMPONENTS];

impl<T: Copy + Default> Default for Tile<T> {
    fn default() -> Self {
        Self([T::default(); AREA])
    }
}

impl Tile {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[at..at + S::f32s::LEN])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, at: usize, value: S::f32s) {
        value.store_slice(&mut self.0[at..at + S::f32s::LEN]);
    }
}

/// The first index of each vector in a run of `count` values.
#[inline(always)]
pub fn vectors<S: Simd>(count: usize) -> impl Iterator<Item = usize> {
    (0..count / S::f32s::LEN).map(|vector| vector * S::f32s::LEN)
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub fn counting_from<S: Simd>(simd: S, first: usize) -> S::f32s {
    S::f32s::from_fn(simd, |lane| lane as f32) + first as f32
}
