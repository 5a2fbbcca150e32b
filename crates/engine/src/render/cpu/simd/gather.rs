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
        return u32x8::simd_from(simd, unsafe { super::x86::words::<SCALE>(base, offsets) });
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
        let [first, second] = unsafe { super::x86::pairs::<SCALE>(base, offsets) };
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

/// Four words that follow each other.
///
/// # Safety
///
/// From `SCALE` times each of `offsets` past `base`, 16 bytes must be readable.
#[inline(always)]
pub unsafe fn quads<S: Simd, const SCALE: usize>(
    simd: S,
    base: *const u8,
    offsets: &[u32; LANES],
) -> [u32x8<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let [a, b, c, d] = unsafe { super::x86::quads::<SCALE>(base, offsets) };
        return [
            a.simd_into(simd),
            b.simd_into(simd),
            c.simd_into(simd),
            d.simd_into(simd),
        ];
    }
    // SAFETY: the caller vouches for all four words.
    let ([a, b], [c, d]) = unsafe {
        (
            pairs::<S, SCALE>(simd, base, offsets),
            pairs::<S, SCALE>(simd, base.wrapping_add(8), offsets),
        )
    };
    [a, b, c, d]
}
