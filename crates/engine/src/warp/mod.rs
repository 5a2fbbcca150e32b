//! What to compute for a frame. Nothing here knows a GPU, a clock or a lock.

pub mod assets;
pub mod blur;
pub mod distortion;
pub mod fade;
pub mod filter;
pub mod footprint;
pub mod glow;
mod interval;
pub mod layer;
pub mod light;
pub mod map_stage;
mod named;
pub mod noise;
pub mod pass;
pub mod plan;
pub mod program;
pub mod region;
pub mod segments;
pub mod stage;
pub mod subframe;

pub use screenwarp_shaders::WARPS;
