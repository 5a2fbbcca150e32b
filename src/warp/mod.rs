//! What to compute: parameters, time, memory layouts and the plan for one frame.
//!
//! Nothing here knows GStreamer, a GPU, a clock or a lock.

pub mod color;
pub mod footprint;
pub mod format;
pub mod frame;
pub mod keyframes;
pub mod layout;
pub mod map;
pub mod noise;
pub mod params;
pub mod plan;
pub mod schedule;
pub mod timeline;
