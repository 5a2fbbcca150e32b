//! Loads a word from a different place for each lane.
//!
//! This is what a warp spends most of its time on. On x86-64 the quickest way is to broadcast each
//! word, which takes only a load unit, and to blend the results: on Zen 3 that is twice as fast as
//! the gather instruction, and 1.7 times as fast as the inserts that the compiler would choose.

use fearless_simd::{prelude::*, u32x16};

use super::tile::LANES;

/// # Safety
///
/// From each of `offsets` past `base`, `N` bytes must be readable. `N` is at most 4.
#[inline(always)]
pub unsafe fn bytes<S: Simd, const N: usize>(
    simd: S,
    base: *const u8,
    offsets: &[u32; LANES],
) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if N == 4 && simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let halves = unsafe { [avx2::words(base, low), avx2::words(base, high)] };
        return u32x16::simd_from(simd, bytemuck::cast::<_, [u32; LANES]>(halves));
    }
    u32x16::from_fn(
        simd,
        #[inline(always)]
        |lane| {
            let mut word = [0; 4];
            // SAFETY: the caller vouches for the bytes, and an array of them needs no alignment.
            let bytes = unsafe {
                base.wrapping_add(offsets[lane] as usize)
                    .cast::<[u8; N]>()
                    .read()
            };
            word[..N].copy_from_slice(&bytes);
            u32::from_le_bytes(word)
        },
    )
}

/// Two words that follow each other.
///
/// # Safety
///
/// From each of `offsets` past `base`, 8 bytes must be readable.
#[inline(always)]
pub unsafe fn pairs<S: Simd>(simd: S, base: *const u8, offsets: &[u32; LANES]) -> [u32x16<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        let [low, high] = bytemuck::cast_ref::<_, [[u32; 8]; 2]>(offsets);
        // SAFETY: the processor has AVX2, and the caller vouches for the bytes.
        let (low, high) = unsafe { (avx2::pairs(base, low), avx2::pairs(base, high)) };
        let [first, second]: [[u32; LANES]; 2] = bytemuck::cast([low[0], high[0], low[1], high[1]]);
        return [first.simd_into(simd), second.simd_into(simd)];
    }
    // SAFETY: the caller vouches for both words.
    unsafe {
        [
            bytes::<S, 4>(simd, base, offsets),
            bytes::<S, 4>(simd, base.wrapping_add(4), offsets),
        ]
    }
}

/// Starts to bring the places that a vector will read into the cache. The processor cannot foresee
/// them, as they run across rows.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(data: &[u8], offsets: &[u32; LANES]) {
    #[cfg(target_arch = "x86_64")]
    for lane in [0, 5, 10, 15] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: the reference is valid, and a prefetch cannot fault. A volatile read is a plain
        // load, where the compiler would extract the lane from its register.
        unsafe {
            let offset = std::ptr::read_volatile(&offsets[lane]) as usize;
            _mm_prefetch::<_MM_HINT_T0>(data.as_ptr().wrapping_add(offset).cast());
        }
    }
}

/// Each function has the contract of its portable twin, for eight offsets. They are in assembly
/// because the compiler turns the same intrinsics into inserts, or spills every lane.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::asm;
    use std::arch::x86_64::{__m256, _mm256_shuffle_ps};

    /// Loads at the offset of each lane, and blends it into the words of `$mask`.
    macro_rules! blend_loads {
        ($load:literal, $base:expr, $offsets:expr, $first:literal $(, $lane:literal => $mask:literal)*) => {{
            let (offsets, vector): (&[u32; 8], __m256);
            offsets = $offsets;
            asm!(
                concat!("mov {offset:e}, [{offsets} + 4 * ", $first, "]"),
                concat!($load, " {vector}, [{base} + {offset}]"),
                $(
                    concat!("mov {offset:e}, [{offsets} + 4 * ", $lane, "]"),
                    concat!($load, " {next}, [{base} + {offset}]"),
                    concat!("vblendps {vector}, {vector}, {next}, ", $mask),
                )*
                base = in(reg) $base,
                offsets = in(reg) offsets,
                offset = out(reg) _,
                next = out(ymm_reg) _,
                vector = out(ymm_reg) vector,
                options(readonly, nostack, preserves_flags),
            );
            vector
        }};
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn words(base: *const u8, offsets: &[u32; 8]) -> __m256 {
        // SAFETY: it reads the offsets, and the four bytes at each that the caller vouches for.
        unsafe {
            blend_loads!(
                "vbroadcastss", base, offsets,
                0, 1 => 0x02, 2 => 0x04, 3 => 0x08, 4 => 0x10, 5 => 0x20, 6 => 0x40, 7 => 0x80
            )
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub unsafe fn pairs(base: *const u8, offsets: &[u32; 8]) -> [__m256; 2] {
        // The shuffles work within each half of a vector, and put these lanes in order.
        // SAFETY: it reads the offsets, and the eight bytes at each that the caller vouches for.
        let (a, b) = unsafe {
            (
                blend_loads!("vbroadcastsd", base, offsets, 0, 1 => 0x0c, 4 => 0x30, 5 => 0xc0),
                blend_loads!("vbroadcastsd", base, offsets, 2, 3 => 0x0c, 6 => 0x30, 7 => 0xc0),
            )
        };
        [
            _mm256_shuffle_ps::<0b10_00_10_00>(a, b),
            _mm256_shuffle_ps::<0b11_01_11_01>(a, b),
        ]
    }
}
