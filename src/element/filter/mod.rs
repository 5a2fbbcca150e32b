//! The `screenwarp` element.

pub mod cue_query;
mod imp;
mod stream;

pub use imp::ScreenWarp;
