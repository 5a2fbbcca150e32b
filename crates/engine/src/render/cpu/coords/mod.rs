//! Works out where each sample is read from. Nothing here knows a pixel format.

pub mod chebyshev;
pub mod distortion;
pub mod interpreter;
pub mod map;
pub mod noise;
pub mod path;
pub mod rotation;
pub mod splines;
pub mod trace;
