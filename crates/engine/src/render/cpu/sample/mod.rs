//! Reads and filters a padded source at given positions. Nothing here knows an effect.

pub mod address;
pub mod bilinear;
pub mod kernels;
pub mod sampler;
pub mod windows;
