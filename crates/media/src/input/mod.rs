//! Reading any input, be it a video, a picture or a sequence, as a clip.

mod clip;
mod damage;
mod demuxer;
mod name;
mod picture;
mod profile;
mod reader;
mod stdin;
mod trim;
mod truncation;

pub use clip::{Clip, InputOptions, Size};
pub use name::Input;
pub use trim::Trim;
