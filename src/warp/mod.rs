//! What to compute for a frame. Nothing here knows GStreamer, a GPU, a clock or a lock.

pub mod distortion;
pub mod fade;
pub mod footprint;
pub mod formula;
mod interval;
pub mod layer;
pub mod look;
pub mod map;
pub mod named;
pub mod noise;
pub mod pass;
pub mod plan;
pub mod program;
pub mod stage;
pub mod subframe;
