//! The `screenwarp` element.

mod imp;
mod stream;
#[cfg(test)]
mod tests;

pub use imp::ScreenWarp;
