//! Decoded frames, and what can be done to them.

mod autorotate;
mod color;
mod conform;
mod convert;
mod crop;
pub mod format;
pub mod frame;
mod frame_rate;
pub mod hdr;
mod pixel;
mod planes;
mod raster;

pub use autorotate::Autorotate;
pub use conform::Conformer;
pub use convert::Converter;
pub use crop::Crop;
pub use format::VideoFormat;
pub use frame::{InputPosition, VideoFrame};
pub use frame_rate::FrameRateConverter;
pub use pixel::{ColorModel, PLANAR, PixelTraits};
pub use raster::with_color;
