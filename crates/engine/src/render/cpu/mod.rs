//! The CPU back end. It makes a padded copy of each source, which is quick to read at scattered
//! places, and then warps bands of rows a tile at a time.

mod antialias;
mod band;
mod blend;
mod blur;
mod coords;
mod fast_path;
mod light;
mod output;
mod raster;
mod read;
mod region;
mod renderer;
mod sample;
mod shade;
mod simd;
mod source;
#[cfg(test)]
mod tests;
mod threads;

pub use renderer::{Cpu, CpuError};
