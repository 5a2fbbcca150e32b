//! What a file says about its content, read apart from the decoders. They show only what they
//! know, and FFmpeg 5 does not know a crop.

pub mod items;
pub mod matroska;
pub mod mp4;
mod parts;
pub mod picture;
pub mod tiff;
pub mod xmp;

pub use parts::{Description, TrackDescription};
