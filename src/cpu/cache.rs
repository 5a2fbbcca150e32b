//! Hints for the processor's cache, which cannot foresee accesses that run across rows.

pub const LINE_BYTES: usize = 64;

/// Starts to fetch the line at `offset`, which may lie beyond `data`.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn prefetch(data: &[u8], offset: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(data.as_ptr().wrapping_add(offset).cast());
    }
}
