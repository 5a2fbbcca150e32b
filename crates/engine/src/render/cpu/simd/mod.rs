//! Vectors, tiles, and the few instructions that have no portable name.

pub mod gather;
pub mod isa;
pub mod math;
pub mod tile;
#[cfg(target_arch = "x86_64")]
pub mod x86;
