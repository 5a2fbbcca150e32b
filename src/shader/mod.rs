//! Writes the shader for a plan's shape, and the values that it reads. It knows no GPU.

pub mod job;
mod program;
pub mod pyramid;
pub mod shape;
pub mod source;
pub mod texels;
mod uniform;
