//! Reading any input, be it a video, a picture or a sequence, as a clip.

mod clip;
mod name;
mod pace;
mod picture;
mod profile;
mod trim;
mod truncation;

pub use clip::{Clip, Origin, Size, Wishes};
pub use name::Input;
pub use picture::Still;
pub use trim::Trim;
