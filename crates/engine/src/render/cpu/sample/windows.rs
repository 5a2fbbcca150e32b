//! Finds in a padded source the windows of taps round positions. This is the checked interface to
//! [`gather`]: a bounds check for each tap would cost more than the filter, so offsets are clamped
//! a vector at a time.

use fearless_simd::{prelude::*, u32x8};

use super::address::TapAddress;
use crate::prefetch;
use crate::render::cpu::simd::gather::{self, LANES};
use crate::render::cpu::simd::tile::{AREA, HEIGHT, Tile, WIDTH};
use crate::render::cpu::source::padded::{PaddedSource, SourceLayout};

/// Along each axis.
const MAX_TAPS: usize = 4;

/// Words in the longest row of a window: four texels of four 16-bit channels.
const MAX_WORDS: usize = 8;

/// In a row of windows.
pub const VECTORS: usize = WIDTH / LANES;

/// The memory of [`Windows`].
#[derive(Default)]
pub struct TapAddresses {
    offsets: Tile<u32>,
    fractions: Tile<u32>,
    /// Invariant: no offset is greater.
    last: u32,
}

/// A tile of windows.
///
/// Invariant: from every offset up to `last`, a square of [`MAX_TAPS`] texels lies in `bytes`.
pub struct Windows<'a> {
    pub source_layout: &'a SourceLayout,
    bytes: &'a [u8],
    addresses: &'a mut TapAddresses,
    /// Texels from each window to its like in the next tile.
    pub ahead: isize,
    // Copies, which the compiler can keep in registers.
    last: u32,
    texel_bytes: usize,
    stride: usize,
}

impl<'a> Windows<'a> {
    /// Offsets count texels from `origin`.
    #[inline(always)]
    pub fn new(padded: &'a PaddedSource, origin: usize, addresses: &'a mut TapAddresses) -> Self {
        let source_layout = &padded.source_layout;
        let (texel_bytes, stride) = (
            source_layout.texel_format.texel_bytes(),
            source_layout.stride,
        );
        let bytes = &padded.bytes()[origin * texel_bytes..];
        let span = (MAX_TAPS - 1) * stride + MAX_TAPS;
        let last = (bytes.len() >> texel_bytes.ilog2()).checked_sub(span);
        let last = last
            .and_then(|last| last.try_into().ok())
            .expect("a padded source has a border");
        if last < addresses.last {
            addresses.offsets.0.fill(0);
        }
        addresses.last = last;
        Self {
            source_layout,
            bytes,
            addresses,
            ahead: 0,
            last,
            texel_bytes,
            stride,
        }
    }

    /// For a call that is not inlined, so that the original can stay in registers.
    #[inline(always)]
    pub fn lend(&mut self) -> Windows<'_> {
        Windows {
            addresses: self.addresses,
            ..*self
        }
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Sets the vector of windows at `at`.
    #[inline(always)]
    pub fn set<S: Simd, V: SimdInt<S, Element = u32>>(
        &mut self,
        at: usize,
        address: TapAddress<V>,
    ) {
        // Negative offsets have wrapped round, and are too large as well.
        self.addresses
            .offsets
            .store(at, address.offset.min(self.last));
        self.addresses.fractions.store(at, address.fractions);
    }

    /// Sets [`Self::ahead`], for windows that lie in the order of their tile.
    #[inline(always)]
    pub fn expect_tile_below(&mut self) {
        let [top, bottom] = [WIDTH / 2, AREA - WIDTH / 2].map(|at| self.addresses.offsets.0[at]);
        self.ahead = bottom as isize - top as isize;
    }

    /// Moves every position back to the texel before it.
    #[inline(always)]
    pub fn round_down(&mut self) {
        self.addresses.fractions.0.fill(0);
    }

    /// The first `count` rows.
    #[inline(always)]
    pub fn rows(&self, texel_bytes: usize, count: usize) -> impl Iterator<Item = Taps<'_>> {
        assert_eq!(texel_bytes, self.texel_bytes);
        let (bytes, stride) = (self.bytes, self.stride);
        let ahead = bytes
            .as_ptr()
            .wrapping_offset(self.ahead * texel_bytes as isize);
        let [offsets, fractions]: [&[WindowRow; HEIGHT]; 2] =
            [&self.addresses.offsets.0, &self.addresses.fractions.0]
                .map(bytemuck::cast_ref::<[u32; AREA], _>);
        (0..count.min(HEIGHT)).map(move |row| Taps {
            bytes,
            texel_bytes,
            stride,
            ahead,
            row,
            offsets: &offsets[row],
            fractions: &fractions[row],
        })
    }
}

type WindowRow = [[u32; LANES]; VECTORS];

/// A row of [`Windows`], with their invariant. Here a vector has [`LANES`].
#[derive(Clone, Copy)]
pub struct Taps<'a> {
    bytes: &'a [u8],
    texel_bytes: usize,
    stride: usize,
    /// Where the next tile will read what this one does at the start of `bytes`.
    ahead: *const u8,
    row: usize,
    offsets: &'a WindowRow,
    fractions: &'a WindowRow,
}

impl Taps<'_> {
    /// As in [`TapAddress`].
    #[inline(always)]
    pub fn fractions<S: Simd>(&self, simd: S, vector: usize) -> u32x8<S> {
        u32x8::simd_from(simd, self.fractions[vector]) & 0x7fff_7fff
    }

    /// Starts to fetch what the next tile will read where this one has a vector. The lanes change
    /// with the row, as each may be on a cache line of its own.
    #[inline(always)]
    pub fn prefetch(&self, vector: usize) {
        // Larger texels fill more lines.
        let gap = LANES / (self.texel_bytes / 2).min(2);
        for lane in (0..LANES / gap).map(|part| part * gap + self.row % gap) {
            let offset = self.offsets[vector][lane] as usize;
            prefetch::prefetch(self.ahead.wrapping_add(offset * self.texel_bytes));
        }
    }

    /// The little-endian words of the middle `TAPS` texels in a row of a vector's windows.
    #[inline(always)]
    pub fn words<S: Simd, const TEXEL: usize, const TAPS: usize>(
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
        // SAFETY: by the invariants, and as these bytes lie within the square.
        unsafe {
            match TAPS * TEXEL / 4 {
                1 => words[0] = gather::words::<S, TEXEL>(simd, base, offsets),
                2 => [words[0], words[1]] = gather::pairs::<S, TEXEL>(simd, base, offsets),
                count => {
                    for (index, quad) in words[..count].as_chunks_mut().0.iter_mut().enumerate() {
                        let base = base.wrapping_add(16 * index);
                        *quad = gather::quads::<S, TEXEL>(simd, base, offsets);
                    }
                }
            }
        }
        words
    }
}
