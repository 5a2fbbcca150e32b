//! The CPU back end. It copies the sources into atlases, which are quick to read at scattered
//! places, and then warps bands of rows a tile at a time.

mod atlas;
mod band;
mod bilinear;
mod blocks;
mod blur;
mod cache;
mod chebyshev;
mod curves;
mod distortion;
mod ellipses;
mod footprint;
mod form;
mod gather;
mod isa;
mod kernels;
mod line;
mod locate;
mod machine;
mod map;
mod math;
mod noise;
mod pack;
mod path;
mod probes;
mod processor;
mod sampler;
mod shade;
mod store;
mod strand;
#[cfg(test)]
mod tests;
mod threads;
mod tile;
mod trace;
mod turn;
mod unmoved;
mod unpack;
mod windows;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use isa::InstructionSet;
pub use processor::{Cpu, OutOfMemory};
