//! Picks the vector instructions that the kernels run with.

use fearless_simd::{Fallback, Level};

use crate::params::choices::InstructionSet;

/// Proof that the processor has an instruction set.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse4_2(fearless_simd::Sse4_2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Portable(Fallback),
}

impl Isa {
    pub fn detect(limit: InstructionSet) -> Self {
        let best_first = [
            #[cfg(target_arch = "x86_64")]
            (
                InstructionSet::Auto,
                Level::new().as_avx512().map(Self::Avx512),
            ),
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx2, Level::new().as_avx2().map(Self::Avx2)),
            #[cfg(target_arch = "x86_64")]
            (
                InstructionSet::Sse4_2,
                Level::new().as_sse4_2().map(Self::Sse4_2),
            ),
            #[cfg(target_arch = "aarch64")]
            (
                InstructionSet::Sse4_2,
                Level::new().as_neon().map(Self::Neon),
            ),
            (InstructionSet::Portable, None),
        ];
        best_first
            .into_iter()
            .find_map(|(age, isa)| isa.filter(|_| age >= limit))
            .unwrap_or(Self::Portable(Fallback::new()))
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Sse4_2(_) => "sse4.2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            Self::Portable(_) => "portable",
        }
    }
}

/// Evaluates `$body` with `$simd` bound to the token in `$isa`, compiling it once for each.
macro_rules! with_simd {
    ($isa:expr, $simd:ident => $body:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            Isa::Sse4_2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            Isa::Neon($simd) => $body,
            Isa::Portable($simd) => $body,
        }
    };
}
pub(crate) use with_simd;
