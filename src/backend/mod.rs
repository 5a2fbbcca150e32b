//! Chooses between the GPU and the CPU, and falls back when the GPU cannot do a frame.

mod auto;
mod calibration;
mod options;
mod renderer;
#[cfg(feature = "cli")]
pub mod report;
mod selector;
mod self_test;
#[cfg(test)]
pub mod tests;

#[cfg(test)]
pub use calibration::Rules;
pub use options::{Active, BackendError, BackendOptions};
pub use renderer::Renderer;
