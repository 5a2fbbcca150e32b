//! The `glscreenwarp` element.

mod imp;

pub use imp::GlScreenWarp;
