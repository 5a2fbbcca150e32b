//! The `screenwarp` element.

mod crossfade;
mod imp;
mod stream;

pub use imp::ScreenWarp;
