//! Loads a word from a different place for each lane.
//!
//! This is what a warp spends most of its time on. On x86-64 the quickest way is to broadcast each
//! word, which takes only a load unit, and to blend the results: on Zen 3 that is twice as fast as
//! the gather instruction, and 1.7 times as fast as the inserts that the compiler would choose.
//! The load units are then the limit, so each offset is loaded once and serves several `bases`.

use fearless_simd::{prelude::*, u32x16};

use super::tile::LANES;

/// # Safety
///
/// From each of `offsets` past each of `bases`, `N` bytes must be readable. `N` is at most 4.
#[inline(always)]
pub unsafe fn bytes<S: Simd, const N: usize, const ROWS: usize>(
    simd: S,
    bases: [*const u8; ROWS],
    offsets: &[u32; LANES],
) -> [u32x16<S>; ROWS] {
    let mut rows = [u32x16::splat(simd, 0); ROWS];
    #[cfg(target_arch = "x86_64")]
    if N == 4 && simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let (low, high) = unsafe { (avx2::words(bases, low), avx2::words(bases, high)) };
        for row in 0..ROWS {
            rows[row] = avx2::join(simd, low[row], high[row]);
        }
        return rows;
    }
    for (row, base) in rows.iter_mut().zip(bases) {
        *row = u32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| {
                let mut word = [0; 4];
                let start = base.wrapping_add(offsets[lane] as usize);
                // SAFETY: the caller vouches for the bytes, and their array needs no alignment.
                word[..N].copy_from_slice(&unsafe { start.cast::<[u8; N]>().read() });
                u32::from_le_bytes(word)
            },
        );
    }
    rows
}

/// Two words that follow each other: the first of each row, then the second of each row.
///
/// # Safety
///
/// From each of `offsets` past each of `bases`, 8 bytes must be readable.
#[inline(always)]
pub unsafe fn pairs<S: Simd, const ROWS: usize>(
    simd: S,
    bases: [*const u8; ROWS],
    offsets: &[u32; LANES],
) -> [[u32x16<S>; ROWS]; 2] {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let (low, high) = unsafe { (avx2::pairs(bases, low), avx2::pairs(bases, high)) };
        let mut words = [[u32x16::splat(simd, 0); ROWS]; 2];
        for word in 0..2 {
            for row in 0..ROWS {
                words[word][row] = avx2::join(simd, low[word][row], high[word][row]);
            }
        }
        return words;
    }
    // SAFETY: the caller vouches for both words.
    unsafe {
        [
            bytes::<S, 4, ROWS>(simd, bases, offsets),
            bytes::<S, 4, ROWS>(simd, advanced(bases, 4), offsets),
        ]
    }
}

#[inline(always)]
pub fn advanced<const ROWS: usize>(bases: [*const u8; ROWS], bytes: usize) -> [*const u8; ROWS] {
    bases.map(|base| base.wrapping_add(bytes))
}

/// `words` and `pairs` have the contract of their portable twins, for eight offsets.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, _mm256_setzero_ps, _mm256_shuffle_ps};

    use fearless_simd::{prelude::*, u32x16};

    /// For each base, loads at the offset of each lane and blends that into the words of `$mask`.
    /// This is assembly because the compiler turns the same intrinsics into inserts, or spills.
    macro_rules! blend_loads {
        ($load:literal, $bases:expr, $offsets:expr, $first:literal $(, $lane:literal => $mask:literal)*) => {{
            let mut vectors = [_mm256_setzero_ps(); ROWS];
            for (vector, base) in vectors.iter_mut().zip($bases) {
                asm!(
                    concat!($load, " {vector}, [{base} + {offset}]"),
                    vector = out(ymm_reg) *vector,
                    base = in(reg) base,
                    offset = in(reg) $offsets[$first] as usize,
                    options(readonly, nostack, preserves_flags),
                );
            }
            $(for (vector, base) in vectors.iter_mut().zip($bases) {
                asm!(
                    concat!($load, " {next}, [{base} + {offset}]"),
                    concat!("vblendps {vector}, {vector}, {next}, ", $mask),
                    vector = inout(ymm_reg) *vector,
                    next = out(ymm_reg) _,
                    base = in(reg) base,
                    offset = in(reg) $offsets[$lane] as usize,
                    options(readonly, nostack, preserves_flags),
                );
            })*
            vectors
        }};
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn words<const ROWS: usize>(
        bases: [*const u8; ROWS],
        offsets: &[u32; 8],
    ) -> [__m256; ROWS] {
        // SAFETY: it reads the four bytes at each place that the caller vouches for.
        unsafe {
            blend_loads!(
                "vbroadcastss", bases, offsets,
                0, 1 => 0x02, 2 => 0x04, 3 => 0x08, 4 => 0x10, 5 => 0x20, 6 => 0x40, 7 => 0x80
            )
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn pairs<const ROWS: usize>(
        bases: [*const u8; ROWS],
        offsets: &[u32; 8],
    ) -> [[__m256; ROWS]; 2] {
        // SAFETY: it reads the eight bytes at each place that the caller vouches for.
        let (a, b) = unsafe {
            (
                blend_loads!("vbroadcastsd", bases, offsets, 0, 1 => 0x0c, 4 => 0x30, 5 => 0xc0),
                blend_loads!("vbroadcastsd", bases, offsets, 2, 3 => 0x0c, 6 => 0x30, 7 => 0xc0),
            )
        };
        // The shuffles work within each half of a vector, and put those lanes in order.
        let mut words = [a, b];
        for row in 0..ROWS {
            words[0][row] = _mm256_shuffle_ps::<0b10_00_10_00>(a[row], b[row]);
            words[1][row] = _mm256_shuffle_ps::<0b11_01_11_01>(a[row], b[row]);
        }
        words
    }

    #[inline(always)]
    pub fn join<S: Simd>(simd: S, low: __m256, high: __m256) -> u32x16<S> {
        u32x16::simd_from(simd, bytemuck::cast::<_, [u32; 16]>([low, high]))
    }
}
