//! Instructions of x86-64 that the portable vectors have no name for. Each safe function returns
//! `None` where the processor lacks them.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::{Level, kernel};

/// Defines a function of two vectors from its instructions in AVX2 and in SSE.
macro_rules! binary {
    ($(#[$doc:meta])* $name:ident, $wide:ident, $narrow:ident) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(level: Level, a: [i16; 16], b: [i16; 16]) -> Option<[i16; 16]> {
            kernel!(
                #[inline(always)]
                fn avx2(token: Avx2, a: __m256i, b: __m256i) -> __m256i {
                    $wide(a, b)
                }
            );
            kernel!(
                #[inline(always)]
                fn sse(token: Sse4_2, a: __m128i, b: __m128i) -> __m128i {
                    $narrow(a, b)
                }
            );
            if let Some(token) = level.as_avx2() {
                return Some(cast(avx2(token, cast(a), cast(b))));
            }
            let token = level.as_sse4_2()?;
            let (a, b): ([__m128i; 2], [__m128i; 2]) = (cast(a), cast(b));
            Some(cast([sse(token, a[0], b[0]), sse(token, a[1], b[1])]))
        }
    };
}

binary!(
    /// In each lane, its two unsigned bytes in `a` times the signed ones in `b`, added up.
    dot_bytes, _mm256_maddubs_epi16, _mm_maddubs_epi16
);
binary!(
    /// Products over 2^15, rounded.
    scale, _mm256_mulhrs_epi16, _mm_mulhrs_epi16
);

/// Picks bytes within each half. Given a constant `table`, the compiler would take two instructions.
#[inline(always)]
pub fn shuffle(level: Level, words: [u32; 8], table: [u8; 32]) -> Option<[u32; 8]> {
    kernel!(
        #[inline(always)]
        fn avx2(token: Avx2, words: __m256i, table: __m256i) -> __m256i {
            let picked;
            // SAFETY: the token vouches for the instruction, and it touches only these registers.
            unsafe {
                asm!(
                    "vpshufb {}, {}, {}",
                    lateout(ymm_reg) picked,
                    in(ymm_reg) words,
                    in(ymm_reg) table,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            picked
        }
    );
    Some(cast(avx2(level.as_avx2()?, cast(words), cast(table))))
}

/// Each of `words` as a byte, after [`scale`] by `factor`.
#[inline(always)]
pub fn scaled_bytes(level: Level, words: [[u32; 8]; 4], factor: i16) -> Option<[u8; 32]> {
    kernel!(
        #[inline(always)]
        fn avx2(token: Avx2, words: [__m256i; 4], factor: i16) -> __m256i {
            let ([a, b, c, d], factor) = (words, _mm256_set1_epi16(factor));
            let first = _mm256_mulhrs_epi16(_mm256_packs_epi32(a, b), factor);
            pack_in_order(first, _mm256_mulhrs_epi16(_mm256_packs_epi32(c, d), factor))
        }
    );
    Some(cast(avx2(level.as_avx2()?, cast(words), factor)))
}

/// Packing works within each half of a vector. This does the second of two, and undoes that for both.
#[inline]
#[target_feature(enable = "avx2")]
fn pack_in_order(first: __m256i, second: __m256i) -> __m256i {
    let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), order)
}

/// The nearest byte to each value.
#[inline(always)]
pub fn nearest_bytes(level: Level, values: [[f32; 8]; 4]) -> Option<[u8; 32]> {
    kernel!(
        #[inline(always)]
        fn avx2(token: Avx2, values: [__m256; 4]) -> __m256i {
            let [a, b, c, d] = values;
            let first = _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
            let second = _mm256_packs_epi32(_mm256_cvtps_epi32(c), _mm256_cvtps_epi32(d));
            pack_in_order(first, second)
        }
    );
    Some(cast(avx2(level.as_avx2()?, cast(values))))
}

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

/// # Safety
///
/// It needs AVX2, and 4 readable bytes from `SCALE` times each of `offsets` past `base`.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn words<const SCALE: usize>(base: *const u8, offsets: &[u32; 8]) -> [u32; 8] {
    // SAFETY: it reads the four bytes at each place that the caller vouches for.
    bytemuck::cast(unsafe {
        blend_loads!(
            "vbroadcastss", base, offsets,
            0, 1 => 0x02, 2 => 0x04, 3 => 0x08, 4 => 0x10, 5 => 0x20, 6 => 0x40, 7 => 0x80
        )
    })
}

/// # Safety
///
/// It needs AVX2, and 8 readable bytes from `SCALE` times each of `offsets` past `base`.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn pairs<const SCALE: usize>(base: *const u8, offsets: &[u32; 8]) -> [[u32; 8]; 2] {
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

/// # Safety
///
/// It needs AVX2, and 16 readable bytes from `SCALE` times each of `offsets` past `base`.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn quads<const SCALE: usize>(base: *const u8, offsets: &[u32; 8]) -> [[u32; 8]; 4] {
    let start = |lane: usize| base.wrapping_add(SCALE * offsets[lane] as usize).cast();
    // SAFETY: it reads the sixteen bytes at each place that the caller vouches for.
    let both = |lane| unsafe { _mm256_loadu2_m128i(start(lane + 4), start(lane)) };
    let (a, b, c, d) = (both(0), both(1), both(2), both(3));
    // Transposes each half.
    let (front, back) = (
        [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)],
        [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)],
    );
    cast([
        _mm256_unpacklo_epi64(front[0], front[1]),
        _mm256_unpackhi_epi64(front[0], front[1]),
        _mm256_unpacklo_epi64(back[0], back[1]),
        _mm256_unpackhi_epi64(back[0], back[1]),
    ])
}
