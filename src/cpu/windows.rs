//! Finds in an atlas the windows of taps round positions. This is the checked interface to
//! [`gather`]: a bounds check for each tap would cost more than the filter, so offsets are clamped
//! a vector at a time.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::atlas::{Atlas, Sheet};
use super::tile::{AREA, LANES, Positions, Tile, WIDTH};
use super::{cache, gather};
use crate::warp::footprint::{MAX_PROBES, MAX_REACH};
use crate::warp::look::Edge;

/// Along each axis.
const MAX_TAPS: usize = 4;

/// Words in the longest row of a window: four texels of four 16-bit channels.
const MAX_WORDS: usize = 8;

/// How far outside a level a position can matter. From there on, every tap is in the border.
const OUTSIDE: f32 = 2.0;

/// From the middle of a line to each further probe.
const STEPS: [f32; 2 * MAX_PROBES] = [-1.0, 1.0, -2.0, 2.0, -3.0, 3.0, -4.0, 4.0, -5.0, 5.0];

/// Memory for [`Windows`].
#[derive(Default)]
pub struct Slots {
    offsets: Tile<u32>,
    fractions: Positions,
}

/// Up to a tile of windows.
///
/// Invariant: from each of the first `len` offsets, a square of [`MAX_TAPS`] texels lies in `bytes`.
pub struct Windows<'a> {
    pub sheet: &'a Sheet,
    bytes: &'a [u8],
    slots: &'a mut Slots,
    len: usize,
    /// The greatest offset, in texels.
    last: u32,
    /// The offset of the window round the first sample.
    origin: i32,
    /// Texels from each window to its like in the next tile.
    ahead: isize,
    // Copies of the sheet's, which the compiler can keep in registers.
    size: [f32; 2],
    texel_bytes: usize,
    stride: usize,
}

/// Brings a position within half a sample of level 0, if the picture repeats. The filters are
/// symmetric, so that does what folding each tap would. The second result is negative where the
/// picture is mirrored.
#[inline(always)]
pub fn fold<S: Simd>(position: f32x16<S>, size: f32, edge: Edge) -> [f32x16<S>; 2] {
    let upright = f32x16::splat(position.simd, 1.0);
    match edge {
        Edge::Clamp | Edge::Color => [position, upright],
        Edge::Wrap => [
            position
                .mul_add(1.0 / size, 0.5 / size)
                .floor()
                .mul_add(-size, position),
            upright,
        ],
        Edge::Mirror => {
            let from_corner = position + 0.5;
            let periods = (from_corner * (0.5 / size)).round_ties_even();
            let signed = periods.mul_add(-2.0 * size, from_corner);
            [signed.abs() - 0.5, signed]
        }
    }
}

impl<'a> Windows<'a> {
    #[inline(always)]
    pub fn new(atlas: &'a Atlas, slots: &'a mut Slots) -> Self {
        let (sheet, bytes) = (&atlas.sheet, atlas.bytes());
        let (texel_bytes, stride) = (sheet.form.texel_bytes(), sheet.stride);
        let span = (MAX_TAPS - 1) * stride + MAX_TAPS;
        let last = (bytes.len() >> texel_bytes.ilog2()).checked_sub(span);
        let last = last
            .and_then(|last| last.try_into().ok())
            .expect("an atlas has a border");
        let origin = ((sheet.border - 1) * (stride + 1)) as i32;
        let size = sheet.size.map(|side| side as f32);
        Self {
            sheet,
            bytes,
            slots,
            len: 0,
            last,
            origin,
            ahead: 0,
            size,
            texel_bytes,
            stride,
        }
    }

    /// Samples so far.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn room(&self) -> usize {
        AREA - self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a vector of windows on level 0.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, mut position: [f32x16<S>; 2]) {
        for (position, size) in position.iter_mut().zip(self.size) {
            *position = position.max(-OUTSIDE).min(size + (OUTSIDE - 1.0));
        }
        let [x, y] = self.split(position);
        let [x, y]: [i32x16<S>; 2] = [x.to_int(), y.to_int()];
        self.add(y * self.stride as i32 + x + self.origin);
    }

    /// Adds the windows round `middle`, and then round pairs of positions that lie 1 to `pairs`
    /// steps to each side of it. These count samples of the level whose size is `scale` times that
    /// of level 0, and must be within [`MAX_REACH`] of the middle.
    #[inline(always)]
    pub fn push_line<S: Simd>(
        &mut self,
        scale: f32x16<S>,
        mut middle: [f32x16<S>; 2],
        step: [f32x16<S>; 2],
        pairs: usize,
    ) {
        for (middle, size) in middle.iter_mut().zip(self.size) {
            const FAR: f32 = MAX_REACH + OUTSIDE;
            *middle = middle.max(-FAR).min(scale.mul_add(size, FAR - 1.0));
        }
        let whole = self.split(middle);
        let level = -(scale.bitcast::<i32x16<S>>() >> 23) + 127;
        let rest: i32x16<S> = (scale * (2.0 * self.size[1])).to_int();
        let top = level * self.sheet.level_gap() as i32 - rest + 2 * self.sheet.size[1] as i32;
        let [x, y]: [i32x16<S>; 2] = [whole[0].to_int(), whole[1].to_int()];
        let origin = (top + y) * self.stride as i32 + x + self.origin;
        self.add(origin);

        assert!(pairs <= MAX_PROBES);
        let ours = self.len..self.len + 2 * pairs * LANES;
        let Slots {
            offsets,
            fractions: [xs, ys],
        } = &mut *self.slots;
        let [xs, ys] = [xs, ys].map(|tile| tile.0[ours.clone()].chunks_exact_mut(LANES));
        let slots = xs
            .zip(ys)
            .zip(offsets.0[ours.clone()].chunks_exact_mut(LANES));
        let start = [middle[0] - whole[0], middle[1] - whole[1]];
        for (((xs, ys), offsets), steps) in slots.zip(STEPS) {
            let [x, y] = [
                step[0].mul_add(steps, start[0]),
                step[1].mul_add(steps, start[1]),
            ];
            let (left, top) = (x.floor(), y.floor());
            (x - left).store_slice(xs);
            (y - top).store_slice(ys);
            let offset = origin + top.mul_add(self.stride as f32, left).to_int::<i32x16<S>>();
            offset.cast_unsigned().min(self.last).store_slice(offsets);
        }
        self.len = ours.end;
    }

    /// Keeps the fractions for the next vector, and returns the whole parts.
    #[inline(always)]
    fn split<S: Simd>(&mut self, [x, y]: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
        let whole = [x.floor(), y.floor()];
        self.slots.fractions[0].store(self.len, x - whole[0]);
        self.slots.fractions[1].store(self.len, y - whole[1]);
        whole
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, offsets: i32x16<S>) {
        // As unsigned numbers, negative offsets are too large as well.
        let offsets = offsets.cast_unsigned().min(self.last);
        offsets.store_slice(&mut self.slots.offsets.0[self.len..self.len + LANES]);
        self.len += LANES;
    }

    /// Says that the windows will lie round `positions`, mostly on the level of the given scale,
    /// and that the tile below comes next.
    #[inline(always)]
    pub fn expect_tile_below<S: Simd>(&mut self, simd: S, positions: &Positions, scale: f32) {
        let mut descent = [0; 2];
        for axis in 0..2 {
            let (size, edge) = (self.size[axis], self.sheet.edge);
            let top = fold(positions[axis].load(simd, LANES), size, edge)[0];
            let bottom = fold(positions[axis].load(simd, AREA - LANES), size, edge)[0];
            let [top, bottom] = [top[0], bottom[0]].map(|at| at.clamp(0.0, size));
            descent[axis] = ((bottom - top) * scale) as isize;
        }
        self.ahead = (descent[1] + 1) * self.stride as isize + descent[0];
    }

    /// Starts to fetch what the next tile will read where this one has the vector at `at`. The
    /// lanes change from row to row, as each may be on a line of its own.
    #[inline(always)]
    pub fn prefetch<const TEXEL: usize>(&self, at: usize) {
        let base = self
            .bytes
            .as_ptr()
            .wrapping_offset(self.ahead * TEXEL as isize);
        let offsets = &self.slots.offsets.0.as_chunks::<LANES>().0[at / LANES];
        for quarter in offsets.as_chunks::<4>().0 {
            cache::prefetch(base.wrapping_add(quarter[at / WIDTH % 4] as usize * TEXEL));
        }
    }

    /// How far past the window's second texel each position of the vector at `at` lies.
    #[inline(always)]
    pub fn fractions<S: Simd>(&self, simd: S, at: usize) -> [f32x16<S>; 2] {
        [
            self.slots.fractions[0].load(simd, at),
            self.slots.fractions[1].load(simd, at),
        ]
    }

    /// The little-endian words of the middle `TAPS` texels in a row of the vector of windows at `at`.
    #[inline(always)]
    pub fn row<S: Simd, const TEXEL: usize, const TAPS: usize>(
        &self,
        simd: S,
        at: usize,
        row: usize,
    ) -> [u32x16<S>; MAX_WORDS] {
        assert!(TEXEL == self.texel_bytes && TAPS <= MAX_TAPS && row < TAPS && at < self.len);
        let skipped = (MAX_TAPS - TAPS) / 2;
        let start = ((skipped + row) * self.stride + skipped) * TEXEL;
        let base = self.bytes.as_ptr().wrapping_add(start);
        let offsets = &self.slots.offsets.0.as_chunks().0[at / LANES];
        let mut words = [u32x16::splat(simd, 0); MAX_WORDS];
        // SAFETY: by the invariant, and as these bytes lie within the square.
        unsafe {
            if TAPS * TEXEL == 4 {
                words[0] = gather::words::<S, TEXEL>(simd, base, offsets);
            }
            for pair in 0..TAPS * TEXEL / 8 {
                [words[2 * pair], words[2 * pair + 1]] =
                    gather::pairs::<S, TEXEL>(simd, base.wrapping_add(8 * pair), offsets);
            }
        }
        words
    }
}
