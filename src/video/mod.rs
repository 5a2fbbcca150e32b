//! From caps and buffers in system memory to the frames that a back end draws.

pub mod buffer_renderer;
pub mod caps;
pub mod error;
pub mod frames;
pub mod geometry;
pub mod metas;
