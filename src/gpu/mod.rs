//! The GPU back end, and the only module that knows wgpu.

mod adapter;
mod device;
mod job;
mod resources;
mod transfer;

use std::sync::Arc;

pub use adapter::{Adapter, adapters};

use crate::warp::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;
use device::Device;
use resources::{MapTexture, Resources};

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("{what} needs {needed}, and the GPU's limit is {limit}")]
    TooLarge {
        what: &'static str,
        needed: u64,
        limit: u64,
    },
    #[error("{0}")]
    Failed(String),
}

impl GpuError {
    fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

/// One element's use of a GPU.
pub struct Gpu {
    device: Arc<Device>,
    /// Made when the caps change.
    resources: Option<Resources>,
    /// Made when the displacement map changes.
    map: Option<MapTexture>,
}

impl Gpu {
    pub fn open(adapter: &Adapter) -> Result<Self, GpuError> {
        Ok(Self {
            device: adapter.shared_device()?,
            resources: None,
            map: None,
        })
    }

    /// After an error, `output` holds nothing of use.
    pub fn render(
        &mut self,
        plan: &Plan,
        input: &Frame,
        output: &mut FrameMut,
    ) -> Result<(), GpuError> {
        let device = &self.device;
        device.guarded(|| {
            let resources = match self.resources.take().filter(|old| old.suit(plan.layout)) {
                Some(resources) => resources,
                None => Resources::new(device, plan.layout)?,
            };
            let resources = self.resources.insert(resources);
            let map = match self.map.take().filter(|old| old.suits(plan.map)) {
                Some(map) => map,
                None => MapTexture::new(device, plan.map)?,
            };
            let map = self.map.insert(map);
            transfer::round_trip(device, resources, map, plan, input, output)
        })
    }

    #[cfg(test)]
    pub fn destroy_device(&self) {
        self.device.wgpu.destroy();
    }
}
