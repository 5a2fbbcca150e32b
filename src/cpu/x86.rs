//! Instructions of x86-64 that the portable vectors have no name for. Each function returns `None`
//! where the processor lacks them.

use std::arch::x86_64::*;

use bytemuck::cast;
use fearless_simd::{Level, kernel};

/// The sums of pairs of unsigned bytes times signed ones.
#[inline(always)]
pub fn dot_bytes(level: Level, samples: [u32; 8], weights: [u16; 16]) -> Option<[u32; 8]> {
    kernel!(
        #[inline(always)]
        fn avx2(token: Avx2, a: __m256i, b: __m256i) -> __m256i {
            _mm256_maddubs_epi16(a, b)
        }
    );
    kernel!(
        #[inline(always)]
        fn sse(token: Sse4_2, a: __m128i, b: __m128i) -> __m128i {
            _mm_maddubs_epi16(a, b)
        }
    );
    if let Some(token) = level.as_avx2() {
        return Some(cast(avx2(token, cast(samples), cast(weights))));
    }
    let token = level.as_sse4_2()?;
    let (a, b): ([__m128i; 2], [__m128i; 2]) = (cast(samples), cast(weights));
    Some(cast([sse(token, a[0], b[0]), sse(token, a[1], b[1])]))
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
            // Packing works within each half of a vector.
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), order)
        }
    );
    Some(cast(avx2(level.as_avx2()?, cast(values))))
}
