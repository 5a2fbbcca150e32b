//! Loads a word from a different place for each lane.
//!
//! This is what a warp spends most of its time on, and the load units set its pace. On x86-64 the
//! quickest way is to broadcast each word and to blend the results: on Zen 3 that is up to 1.8
//! times as fast as the gather instruction.

use fearless_simd::{prelude::*, u32x8, u32x16};

/// Words that are gathered at a time. More would leave a kernel short of registers.
pub const LANES: usize = 8;

/// The little-endian words at `indices`, or the last one for those beyond it.
#[inline(always)]
pub fn clamped<S: Simd>(all: &[[u8; 4]], indices: u32x16<S>) -> u32x16<S> {
    let last = u32::try_from(all.len())
        .ok()
        .and_then(|len| len.checked_sub(1));
    let (simd, base) = (indices.simd, all.as_ptr().cast());
    let [low, high]: [[u32; LANES]; 2] =
        bytemuck::cast(indices.min(last.expect("there are some words")).to_array());
    // SAFETY: each index is within the slice.
    unsafe { words::<S, 4>(simd, base, &low).combine(words::<S, 4>(simd, base, &high)) }
}

/// # Safety
///
/// From `SCALE` times each of `offsets` past `base`, 4 bytes must be readable.
#[inline(always)]
pub unsafe fn words<S: Simd, const SCALE: usize>(
    simd: S,
    base: *const u8,
    offsets: &[u32; LANES],
) -> u32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        return u32x8::simd_from(simd, unsafe { avx2::words::<SCALE>(base, offsets) });
    }
    u32x8::from_fn(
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
) -> [u32x8<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let [first, second] = unsafe { avx2::pairs::<SCALE>(base, offsets) };
        return [first.simd_into(simd), second.simd_into(simd)];
    }
    // SAFETY: the caller vouches for both words.
    unsafe {
        [
            words::<S, SCALE>(simd, base, offsets),
            words::<S, SCALE>(simd, base.wrapping_add(4), offsets),
        ]
    }
}

/// These have the contracts of their portable twins.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, _mm256_shuffle_ps};

    use super::LANES;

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
    pub unsafe fn words<const SCALE: usize>(
        base: *const u8,
        offsets: &[u32; LANES],
    ) -> [u32; LANES] {
        // SAFETY: it reads the four bytes at each place that the caller vouches for.
        bytemuck::cast(unsafe {
            blend_loads!(
                "vbroadcastss", base, offsets,
                0, 1 => 0x02, 2 => 0x04, 3 => 0x08, 4 => 0x10, 5 => 0x20, 6 => 0x40, 7 => 0x80
            )
        })
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn pairs<const SCALE: usize>(
        base: *const u8,
        offsets: &[u32; LANES],
    ) -> [[u32; LANES]; 2] {
        // SAFETY: it reads the eight bytes at each place that the caller vouches for.
        let (a, b) = unsafe {
            (
                blend_loads!("vbroadcastsd", base, offsets, 0, 1 => 0x0c, 4 => 0x30, 5 => 0xc0),
                blend_loads!("vbroadcastsd", base, offsets, 2, 3 => 0x0c, 6 => 0x30, 7 => 0xc0),
            )
        };
        // The shuffles work within each half of a vector, and put those lanes in order.
        bytemuck::cast([
            _mm256_shuffle_ps::<0b10_00_10_00>(a, b),
            _mm256_shuffle_ps::<0b11_01_11_01>(a, b),
        ])
    }
}
