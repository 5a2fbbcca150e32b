//! What to compute for a frame. Nothing here knows GStreamer, a GPU, a clock or a lock.

pub mod footprint;
pub mod look;
pub mod map;
pub mod noise;
pub mod pass;
pub mod plan;
pub mod stage;
