//! Reading any input, be it a video, a picture or a sequence, as a clip.

mod animation;
mod clip;
mod clock;
mod damage;
mod demuxer;
mod description;
mod heif;
mod name;
mod picture;
mod profile;
mod reader;
mod seekable;
mod source;
mod stdin;
mod tracks;
mod trim;
mod truncation;

pub use clip::Clip;
pub use name::Input;
pub(crate) use seekable::SeekableClip;
pub use source::{InputOptions, Size};
pub use trim::Trim;
