//! The `screenwarp` element.

mod imp;
mod metas;
mod stream;
#[cfg(test)]
mod tests;

pub use imp::ScreenWarp;
