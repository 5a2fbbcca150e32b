//! One element's use of a GPU.

use std::sync::Arc;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::adapter::Adapter;
use super::capacity::Capacity;
use super::device::Device;
use super::error::GpuError;
use super::resources::{MapTexture, Resources};
use super::transfer::{Shaders, Transfer};
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::Layout;
use crate::shader::key::ShaderKey;
use crate::shader::source;
use crate::warp::plan::Plan;

pub struct Gpu {
    pub adapter: &'static Adapter,
    /// Every call to wgpu is made here, since its GL backend takes over the calling thread's
    /// current context.
    thread: ThreadPool,
    /// `None` only while it is dropped.
    session: Option<Session>,
    /// Stands in for a driver whose compiler is faulty or slow.
    #[cfg(test)]
    pub tamper: fn(String) -> String,
}

struct Session {
    device: Arc<Device>,
    shaders: Option<Shaders>,
    resources: Option<Resources>,
    map: Option<MapTexture>,
}

impl Gpu {
    pub fn open(adapter: &'static Adapter) -> Result<Self, GpuError> {
        let builder = ThreadPoolBuilder::new().num_threads(1);
        let thread = builder.thread_name(|_| "screenwarp-gpu".into()).build();
        let thread = thread.map_err(GpuError::failed)?;
        let session = Session {
            device: thread.install(|| adapter.shared_device())?,
            shaders: None,
            resources: None,
            map: None,
        };
        Ok(Self {
            adapter,
            thread,
            session: Some(session),
            #[cfg(test)]
            tamper: |text| text,
        })
    }

    /// Compiles a shader first if the last one will not do. After an error, `target` holds nothing
    /// of use.
    pub fn render(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
    ) -> Result<(), GpuError> {
        let session = self.session.as_mut().expect("not dropped");
        let write = |key: &ShaderKey, layout: &Layout, grid: usize| {
            let text = source::compute(key, &layout.grids[grid]);
            #[cfg(test)]
            let text = (self.tamper)(text);
            text
        };
        self.thread.install(|| {
            let device = session.device.clone();
            device.guarded(|| session.render(plan, sources, target, write))
        })
    }

    #[cfg(test)]
    pub fn destroy_device(&self) {
        self.session.as_ref().unwrap().device.wgpu.destroy();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let session = self.session.take();
        self.thread.install(|| drop(session));
    }
}

impl Session {
    fn render(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        write: impl Fn(&ShaderKey, &Layout, usize) -> String,
    ) -> Result<(), GpuError> {
        let (device, layout) = (&*self.device, target.layout);
        let needed = Capacity::of(plan, sources, layout);
        let resources = match self.resources.take() {
            Some(old) if old.capacity.suits(&needed) => old,
            old => {
                let capacity = needed.beside(old.map(|old| old.capacity));
                Resources::new(device, layout, capacity)?
            }
        };
        let resources = self.resources.insert(resources);

        let map = match self.map.take().filter(|old| old.suits(plan)) {
            Some(map) => map,
            None => MapTexture::new(device, plan)?,
        };
        let map = self.map.insert(map);

        let key = ShaderKey::of(plan);
        let compile = |key: &ShaderKey| {
            let grids = layout.grids.iter().enumerate();
            grids
                .map(|(index, grid)| device.pipeline(write(key, layout, index), grid.views.len()))
                .collect::<Result<_, _>>()
        };
        let shaders = match self.shaders.take().filter(|old| old.key.covers(&key)) {
            Some(shaders) => shaders,
            None => Shaders {
                warp: compile(&key)?,
                halve: key.halving().as_ref().map(compile).transpose()?,
                key,
            },
        };
        let shaders = self.shaders.insert(shaders);
        let transfer = Transfer {
            device,
            shaders,
            resources,
            map,
        };
        transfer.round_trip(plan, sources, target)
    }
}
