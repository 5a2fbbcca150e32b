//! The `screenwarp` element.

mod caps;
mod frames;
mod framing;
mod imp;
mod metas;
mod stream;
#[cfg(test)]
mod tests;

pub use imp::ScreenWarp;
