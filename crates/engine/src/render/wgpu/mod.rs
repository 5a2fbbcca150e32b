//! The GPU back end, and the only module that knows wgpu.

mod adapter;
mod capacity;
mod device;
mod error;
mod pipelines;
mod rasters;
mod resources;
mod session;
mod thread;
mod transfer;

pub use adapter::{Adapter, adapters};
pub use error::GpuError;
pub use session::Gpu;
