//! The one place that knows FFmpeg: frames, and reading and writing the files that hold them.
//!
//! Times are in nanoseconds throughout. The `unsafe` code reaches what the bindings leave out.

mod audit;
mod bridge;
mod choice;
mod codec;
mod container;
mod convert;
mod demuxer;
mod encoder;
mod filter;
mod frame;
mod gif;
mod hdr;
mod lane;
mod messages;
mod metadata;
mod movie;
mod muxer;
mod pixel;
mod raster;
mod reader;
mod reel;
mod shape;
mod sound_decoder;
mod sound_encoder;
mod source;
mod subtitles;
mod upright;

pub use codec::{Codec, Recipe};
pub use container::Container;
pub use convert::Converter;
pub use demuxer::{has_video, is_picture};
pub use frame::Frame;
pub use gif::{Gif, Palette};
pub use messages::init;
pub use movie::Movie;
pub use muxer::Sink;
pub use pixel::Model;
pub use raster::with_color;
pub use reader::Reader;
pub use reel::{Event, MIX_RATE, Reel, Samples, Track, Writer};
pub use shape::Shape;
pub use sound_decoder::{Form, SoundDecoder};
pub use source::Source;
