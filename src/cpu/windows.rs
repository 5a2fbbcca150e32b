//! Finds in an atlas the windows of taps round positions. This is the checked interface to
//! [`gather`]: a bounds check for each tap would cost more than the filter, so offsets are clamped
//! a vector at a time.

use fearless_simd::{f32x4, i32x4, i32x16, prelude::*, u32x8};

use super::atlas::{Atlas, Sheet};
use super::cache;
use super::gather::{self, LANES};
use super::locate::{FRACTION_BITS, fold};
use super::tile::{self, AREA, Positions, Tile, WIDTH};

/// Along each axis.
const MAX_TAPS: usize = 4;

/// Words in the longest row of a window: four texels of four 16-bit channels.
const MAX_WORDS: usize = 8;

/// Up to a tile of windows.
///
/// Invariant: from each of the first `len` offsets, a square of [`MAX_TAPS`] texels lies in `bytes`.
pub struct Windows<'a> {
    pub sheet: &'a Sheet,
    bytes: &'a [u8],
    offsets: &'a mut Tile<u32>,
    len: usize,
    /// The greatest offset, in texels.
    last: u32,
    /// Texels from each window to its like in the next tile.
    ahead: isize,
    // Copies of the sheet's, which the compiler can keep in registers.
    texel_bytes: usize,
    stride: usize,
}

impl<'a> Windows<'a> {
    /// `offsets` is only memory.
    #[inline(always)]
    pub fn new(atlas: &'a Atlas, offsets: &'a mut Tile<u32>) -> Self {
        let (sheet, bytes) = (&atlas.sheet, atlas.bytes());
        let (texel_bytes, stride) = (sheet.form.texel_bytes(), sheet.stride);
        let span = (MAX_TAPS - 1) * stride + MAX_TAPS;
        let last = (bytes.len() >> texel_bytes.ilog2()).checked_sub(span);
        let last = last
            .and_then(|last| last.try_into().ok())
            .expect("an atlas has a border");
        Self {
            sheet,
            bytes,
            offsets,
            len: 0,
            last,
            ahead: 0,
            texel_bytes,
            stride,
        }
    }

    /// For a call that is not inlined, so that the original can stay in registers.
    #[inline(always)]
    pub fn lend(&mut self) -> Windows<'_> {
        Windows {
            offsets: self.offsets,
            ..*self
        }
    }

    pub fn room(&self) -> usize {
        AREA - self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a vector of windows. The whole parts of the fixed-point `position` count from the
    /// texel `origin` to each window's first.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, origin: i32x16<S>, [x, y]: [i32x16<S>; 2]) {
        let offsets = (y >> FRACTION_BITS) * self.stride as i32 + (x >> FRACTION_BITS) + origin;
        // As unsigned numbers, negative offsets are too large as well.
        self.offsets
            .store(self.len, offsets.cast_unsigned().min(self.last));
        self.len += tile::LANES;
    }

    /// Says that the windows will lie round `positions`, mostly on the level of the given scale,
    /// and that the tile below comes next.
    #[inline(always)]
    pub fn expect_tile_below<S: Simd>(&mut self, simd: S, positions: &Positions, scale: f32) {
        let mut descent = [0; 2];
        for axis in 0..2 {
            let size = self.sheet.size[axis] as u32 as f32;
            let [top, bottom] = [WIDTH / 2, AREA - WIDTH / 2].map(|at| positions[axis].0[at]);
            let ends = f32x4::simd_from(simd, [top, bottom, top, bottom]);
            let ends = fold(ends, size, self.sheet.edge)[0].max(0.0).min(size);
            let ends: i32x4<S> = (ends * scale).to_int();
            descent[axis] = ends[1] as isize - ends[0] as isize;
        }
        self.ahead = (descent[1] + 1) * self.stride as isize + descent[0];
    }

    /// The windows so far, in the order in which they were added.
    #[inline(always)]
    pub fn taps(&self, texel_bytes: usize) -> Taps<'_> {
        assert_eq!(texel_bytes, self.texel_bytes);
        let (bytes, stride) = (self.bytes, self.stride);
        Taps {
            bytes,
            texel_bytes,
            stride,
            ahead: bytes
                .as_ptr()
                .wrapping_offset(self.ahead * texel_bytes as isize),
            offsets: self.offsets.0[..self.len].as_chunks().0,
        }
    }
}

/// Some vectors of [`Windows`], with their invariant. Here a vector has [`LANES`].
#[derive(Clone, Copy)]
pub struct Taps<'a> {
    bytes: &'a [u8],
    texel_bytes: usize,
    stride: usize,
    /// Where the next tile will read what this one does at the start of `bytes`.
    ahead: *const u8,
    offsets: &'a [[u32; LANES]],
}

impl Taps<'_> {
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Removes the first `count` vectors, and returns them.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Self {
        let offsets;
        (offsets, self.offsets) = self.offsets.split_at(count);
        Self { offsets, ..*self }
    }

    /// Starts to fetch what the next tile will read where this one has a vector. The lanes change
    /// with the `row` of the tile, as each may be on a cache line of its own.
    #[inline(always)]
    pub fn prefetch(&self, vector: usize, row: usize) {
        // Larger texels fill more lines.
        let gap = LANES / (self.texel_bytes / 2).min(2);
        for lane in (0..LANES / gap).map(|part| part * gap + row % gap) {
            let offset = self.offsets[vector][lane] as usize;
            cache::prefetch(self.ahead.wrapping_add(offset * self.texel_bytes));
        }
    }

    /// The little-endian words of the middle `TAPS` texels in a row of a vector's windows.
    #[inline(always)]
    pub fn row<S: Simd, const TEXEL: usize, const TAPS: usize>(
        &self,
        simd: S,
        vector: usize,
        row: usize,
    ) -> [u32x8<S>; MAX_WORDS] {
        assert!(TEXEL == self.texel_bytes && TAPS <= MAX_TAPS && row < TAPS);
        let skipped = (MAX_TAPS - TAPS) / 2;
        let start = ((skipped + row) * self.stride + skipped) * TEXEL;
        let (base, offsets) = (
            self.bytes.as_ptr().wrapping_add(start),
            &self.offsets[vector],
        );
        let mut words = [u32x8::splat(simd, 0); MAX_WORDS];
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
