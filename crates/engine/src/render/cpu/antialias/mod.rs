//! Averages a source over the ellipse that each output pixel covers in it.

pub mod blocks;
pub mod ellipses;
pub mod footprint;
pub mod probe_line;
pub mod probes;
pub mod shared_probes;
pub mod unmoved;
