//! What to compute for a frame. Nothing here knows a GPU, a clock or a lock.

pub mod assets;
pub(crate) mod blur;
pub mod distortion;
pub(crate) mod fade;
pub mod filter;
pub(crate) mod footprint;
pub(crate) mod glow;
pub(crate) mod grid_subframe;
mod interval;
pub(crate) mod layer;
pub mod light;
pub(crate) mod map_stage;
mod named;
pub(crate) mod noise;
pub mod plan;
pub mod program;
pub(crate) mod region;
pub(crate) mod segments;
pub(crate) mod stage;
pub(crate) mod subframe;

pub use screenwarp_shaders::WARPS;
