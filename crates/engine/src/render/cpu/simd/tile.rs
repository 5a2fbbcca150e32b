//! The unit of work: a rectangle of samples whose intermediate values stay in the L1 cache.

use fearless_simd::{f32x16, prelude::*};

use crate::picture::axis_map::AxisMap;
use crate::picture::format::COMPONENTS;

/// Samples worked on together. Where that takes several registers, their instructions overlap.
pub const LANES: usize = 16;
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

impl<T> Tile<T> {
    /// A vector of any length.
    #[inline(always)]
    pub fn get<S: Simd, V: SimdBase<S, Element = T>>(&self, simd: S, at: usize) -> V {
        V::from_slice(simd, &self.0[at..at + V::LEN])
    }

    #[inline(always)]
    pub fn store<S: Simd, V: SimdBase<S, Element = T>>(&mut self, at: usize, value: V) {
        value.store_slice(&mut self.0[at..at + V::LEN]);
    }
}

impl Tile {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.0[at..at + LANES])
    }
}

/// The first index of each vector in a run of `count` values.
#[inline(always)]
pub fn vectors(count: usize) -> impl Iterator<Item = usize> + Clone {
    (0..count / LANES).map(|vector| vector * LANES)
}

/// The starts of vectors that fill one register, where a loop would run out of them.
#[inline(always)]
pub fn native_vectors<S: Simd>(count: usize) -> impl Iterator<Item = usize> {
    (0..count / S::f32s::LEN).map(|vector| vector * S::f32s::LEN)
}

/// `first`, `first + 1` and so on.
#[inline(always)]
pub fn counting_from<S: Simd>(simd: S, first: usize) -> f32x16<S> {
    f32x16::from_fn(simd, |lane| lane as f32) + first as f32
}

/// The positions on `line` from the index `first` on.
#[inline(always)]
pub fn along<S: Simd>(simd: S, line: AxisMap, first: usize) -> f32x16<S> {
    counting_from(simd, 0).mul_add(line.step as f32, line.at(first) as f32)
}

/// Sets `positions` to those on `lines`, from the indices `corner` on.
#[inline(always)]
pub fn lay_out<S: Simd>(
    simd: S,
    lines: [AxisMap; 2],
    corner: [usize; 2],
    [xs, ys]: &mut Positions,
) {
    for column in vectors(WIDTH) {
        let x = along(simd, lines[0], corner[0] + column);
        for row in 0..HEIGHT {
            let y = lines[1].at(corner[1] + row) as f32;
            xs.store(row * WIDTH + column, x);
            ys.store(row * WIDTH + column, f32x16::splat(simd, y));
        }
    }
}
