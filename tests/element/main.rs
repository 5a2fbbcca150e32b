//! Tests through the real element. Those on the GPU fail if there is no adapter.

#[path = "../support/mod.rs"]
mod support;

mod backends;
mod blur;
mod buffers;
mod crops;
mod cues;
mod effects;
mod fields;
mod formulas;
mod geometry;
#[cfg(feature = "gl")]
mod gl;
mod host;
mod keyframes;
mod manual;
mod mix;
mod pipelines;
mod presets;
mod released;
mod sampling;
mod time;
