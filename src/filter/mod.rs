//! The `screenwarp` element.

mod imp;
mod stream;

pub use imp::ScreenWarp;
