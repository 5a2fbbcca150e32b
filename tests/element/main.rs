//! Tests through the real element. Those on the GPU fail if there is no adapter.

#[path = "../support/mod.rs"]
mod support;

mod backends;
mod bad_frames;
mod blur;
mod buffers;
mod crops;
mod crossfade;
mod cues;
mod effects;
mod fields;
mod follow;
mod formulas;
mod geometry;
#[cfg(feature = "gl")]
mod gl;
#[cfg(feature = "gl")]
mod gl_inputs;
mod hdr;
mod host;
mod keyframes;
mod light;
mod manual;
mod maps;
mod masks;
mod mix;
mod mix_inputs;
mod pipelines;
mod presets;
mod released;
mod sampling;
mod side_inputs;
mod side_pipelines;
mod time;
