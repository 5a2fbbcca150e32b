//! The `screenwarp` element.

pub mod cue_query;
mod imp;
mod stream;
#[cfg(test)]
mod tests;

pub use imp::ScreenWarp;
