//! Writes the shader for a plan's shape, and the values that it reads. It knows no GPU.

mod declare;
pub mod key;
pub mod passes;
mod program;
pub mod pyramid;
pub mod source;
pub mod texels;
pub mod uniforms;
