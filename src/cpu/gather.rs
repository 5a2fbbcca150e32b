//! Loads a word from a different place for each lane.
//!
//! This is what a warp spends most of its time on. On x86-64 the quickest way is to broadcast each
//! word, which takes only a load unit, and to blend the results: on Zen 3 that is twice as fast as
//! the gather instruction, and 1.7 times as fast as the inserts that the compiler would choose.

use fearless_simd::{prelude::*, u32x16};

use super::tile::LANES;

/// The little-endian words at `indices`, or the last one for those beyond it.
#[inline(always)]
pub fn clamped<S: Simd>(all: &[[u8; 4]], indices: u32x16<S>) -> u32x16<S> {
    let last = u32::try_from(all.len())
        .ok()
        .and_then(|len| len.checked_sub(1));
    let indices = indices.min(last.expect("there are some words"));
    // SAFETY: each index is within the slice.
    unsafe { words::<S, 4>(indices.simd, all.as_ptr().cast(), indices.as_array()) }
}

/// # Safety
///
/// From `SCALE` times each of `offsets` past `base`, 4 bytes must be readable.
#[inline(always)]
pub unsafe fn words<S: Simd, const SCALE: usize>(
    simd: S,
    base: *const u8,
    offsets: &[u32; LANES],
) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        return unsafe {
            avx2::join(
                simd,
                avx2::words::<SCALE>(base, low),
                avx2::words::<SCALE>(base, high),
            )
        };
    }
    u32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| {
            let start = base.wrapping_add(SCALE * offsets[lane] as usize);
            // SAFETY: the caller vouches for the bytes, and their array needs no alignment.
            u32::from_le_bytes(unsafe { start.cast::<[u8; 4]>().read() })
        },
    )
}

/// Two words that follow each other.
///
/// # Safety
///
/// From `SCALE` times each of `offsets` past `base`, 8 bytes must be readable.
#[inline(always)]
pub unsafe fn pairs<S: Simd, const SCALE: usize>(
    simd: S,
    base: *const u8,
    offsets: &[u32; LANES],
) -> [u32x16<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let (low, high) = unsafe {
            (
                avx2::pairs::<SCALE>(base, low),
                avx2::pairs::<SCALE>(base, high),
            )
        };
        return [
            avx2::join(simd, low[0], high[0]),
            avx2::join(simd, low[1], high[1]),
        ];
    }
    // SAFETY: the caller vouches for both words.
    unsafe {
        [
            words::<S, SCALE>(simd, base, offsets),
            words::<S, SCALE>(simd, base.wrapping_add(4), offsets),
        ]
    }
}

/// `words` and `pairs` have the contract of their portable twins, for eight offsets.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, _mm256_shuffle_ps};

    use fearless_simd::{prelude::*, u32x16};

    /// Loads at the offset of each lane, and blends that into the words of `$mask`.
    /// This is assembly because the compiler turns the same intrinsics into inserts, or spills.
    macro_rules! blend_loads {
        ($load:literal, $base:expr, $offsets:expr, $first:literal $(, $lane:literal => $mask:literal)*) => {{
            let mut vector: __m256;
            asm!(
                concat!($load, " {vector}, [{base} + {offset} * {scale}]"),
                vector = out(ymm_reg) vector,
                base = in(reg) $base,
                offset = in(reg) $offsets[$first] as usize,
                scale = const SCALE,
                options(readonly, nostack, preserves_flags),
            );
            $(asm!(
                concat!($load, " {next}, [{base} + {offset} * {scale}]"),
                concat!("vblendps {vector}, {vector}, {next}, ", $mask),
                vector = inout(ymm_reg) vector,
                next = out(ymm_reg) _,
                base = in(reg) $base,
                offset = in(reg) $offsets[$lane] as usize,
                scale = const SCALE,
                options(readonly, nostack, preserves_flags),
            );)*
            vector
        }};
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn words<const SCALE: usize>(base: *const u8, offsets: &[u32; 8]) -> __m256 {
        // SAFETY: it reads the four bytes at each place that the caller vouches for.
        unsafe {
            blend_loads!(
                "vbroadcastss", base, offsets,
                0, 1 => 0x02, 2 => 0x04, 3 => 0x08, 4 => 0x10, 5 => 0x20, 6 => 0x40, 7 => 0x80
            )
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn pairs<const SCALE: usize>(base: *const u8, offsets: &[u32; 8]) -> [__m256; 2] {
        // SAFETY: it reads the eight bytes at each place that the caller vouches for.
        let (a, b) = unsafe {
            (
                blend_loads!("vbroadcastsd", base, offsets, 0, 1 => 0x0c, 4 => 0x30, 5 => 0xc0),
                blend_loads!("vbroadcastsd", base, offsets, 2, 3 => 0x0c, 6 => 0x30, 7 => 0xc0),
            )
        };
        // The shuffles work within each half of a vector, and put those lanes in order.
        [
            _mm256_shuffle_ps::<0b10_00_10_00>(a, b),
            _mm256_shuffle_ps::<0b11_01_11_01>(a, b),
        ]
    }

    #[inline(always)]
    pub fn join<S: Simd>(simd: S, low: __m256, high: __m256) -> u32x16<S> {
        u32x16::simd_from(simd, bytemuck::cast::<_, [u32; 16]>([low, high]))
    }
}
