//! The glow, which changes a source, and the fringe and the saturation, which change a tile's values.

pub mod color;
pub mod glow;
pub mod glow_rows;
mod glow_sums;
