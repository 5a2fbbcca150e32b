//! The parts of the blur that [`crate::warp::blur`] describes.

pub mod level;
pub mod lines;
pub mod paths;
pub mod smear;
pub mod taps;
