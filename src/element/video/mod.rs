//! From caps and buffers in system memory to the frames that a back end draws.

pub mod caps;
pub mod frames;
pub mod framing;
pub mod metas;
pub mod painter;
