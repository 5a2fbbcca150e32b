//! Masks and maps: pictures that steer the effect, brought into one form that every back end reads.
//!
//! They come from a file, as a [`Still`], or from a video's frame. No colour profile or transfer function applies.

mod cache;
mod map;
mod mask;
mod open_exr;
mod pixels;
mod still;
mod still_error;
mod word_rows;

pub use cache::RasterCache;
pub use map::Map;
pub use mask::{Coverage, Mask};
pub use pixels::Pixels;
pub use still::Still;
pub use still_error::StillError;
pub use word_rows::Raster;
