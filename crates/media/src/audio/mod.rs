//! Decoding, mixing and encoding audio.

pub mod decoder;
pub mod encoder;
pub mod mixer;
pub mod samples;
