//! The back ends that draw a plan, and the choice between them.

mod auto;
mod calibration;
mod cpu;
#[cfg(feature = "gl")]
pub mod gl;
mod options;
mod renderer;
pub mod report;
mod selector;
mod self_test;
#[cfg(test)]
mod tests;
mod wgpu;

pub use self::wgpu::{Adapter, adapters};
pub use options::{ActiveBackend, BackendError, BackendOptions};
pub use renderer::Renderer;
