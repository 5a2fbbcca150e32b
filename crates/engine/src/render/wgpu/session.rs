//! One element's use of a GPU.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::adapter::Adapter;
use super::capacity::Capacity;
use super::device::Device;
use super::error::GpuError;
use super::rasters::RasterTextures;
use super::resources::Resources;
use super::thread::{GpuThread, Pending};
use super::transfer::{RoundTrip, Shader, Shaders};
use crate::picture::frame::{Frame, FrameMut};
use crate::picture::layout::{Grid, Layout};
use crate::shader::key::ShaderKey;
use crate::shader::{source, texels};
use crate::warp::plan::Plan;

pub struct Gpu {
    pub adapter: &'static Adapter,
    /// While it is set, any long wait ends with [`GpuError::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
    thread: Arc<GpuThread>,
    /// `None` while the thread prepares it.
    session: Option<Session>,
    preparing: Option<Pending<(Session, Result<(), GpuError>)>>,
    /// Stands in for a driver whose compiler is faulty or slow.
    #[cfg(test)]
    pub tamper: fn(String) -> String,
}

struct Session {
    device: Arc<Device>,
    shaders: Option<Shaders>,
    resources: Option<Resources>,
    rasters: Option<RasterTextures>,
}

impl Gpu {
    pub fn open(adapter: &'static Adapter) -> Result<Self, GpuError> {
        let thread = adapter.thread()?;
        let session = Session {
            device: thread.run(|| adapter.shared_device())?,
            shaders: None,
            resources: None,
            rasters: None,
        };
        Ok(Self {
            adapter,
            interrupt: Arc::default(),
            thread,
            session: Some(session),
            preparing: None,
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
        // A preparation that an earlier frame left behind. Its errors no longer count.
        self.finish_preparing()?.ok();
        let needed = Capacity::of(plan, sources, target.layout);
        // A thread that is shared may be busy, and only this wait for it can be interrupted.
        let is_shared = self.adapter.is_gl();
        if let Some(session) =
            (self.session).take_if(|session| is_shared || !session.suits(plan, &needed))
        {
            self.start_preparing(session, plan.clone(), target.layout.clone(), needed);
            self.finish_preparing()??;
        }
        let (session, interrupt) = (
            self.session.as_mut().expect("it is prepared"),
            &*self.interrupt,
        );
        self.thread.run(|| {
            let device = session.device.clone();
            let result = device.guarded(|| {
                session
                    .rasters
                    .as_mut()
                    .expect("it is prepared")
                    .fill(&device, plan);
                let transfer = session.transfer(interrupt).expect("it is prepared");
                transfer.round_trip(plan, sources, target)
            });
            // After an error, the buffers may be half way through being mapped.
            session.resources.take_if(|_| result.is_err());
            result
        })
    }

    fn start_preparing(
        &mut self,
        mut session: Session,
        plan: Plan,
        layout: Layout,
        needed: Capacity,
    ) {
        #[cfg(test)]
        let tamper = self.tamper;
        let write = move |key: &ShaderKey, grids: &[Grid], index: usize| {
            let text = source::compute(key, grids, index);
            #[cfg(test)]
            let text = tamper(text);
            text
        };
        self.preparing = Some(self.thread.start(move || {
            let device = session.device.clone();
            let result = device.guarded(|| session.prepare(&plan, &layout, needed, write));
            (session, result)
        }));
    }

    /// The outer error is that of the wait, and the inner one that of the preparation.
    fn finish_preparing(&mut self) -> Result<Result<(), GpuError>, GpuError> {
        let Some(preparing) = &self.preparing else {
            return Ok(Ok(()));
        };
        let (session, result) = preparing.wait(&self.interrupt)?;
        (self.session, self.preparing) = (Some(session), None);
        Ok(result)
    }

    #[cfg(test)]
    pub fn destroy_device(&self) {
        self.session.as_ref().unwrap().device.wgpu.destroy();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.thread
            .dispose((self.session.take(), self.preparing.take()));
    }
}

impl Session {
    fn suits(&self, plan: &Plan, needed: &Capacity) -> bool {
        (self.shaders.as_ref()).is_some_and(|shaders| shaders.key.covers(&ShaderKey::of(plan)))
            && (self.resources.as_ref()).is_some_and(|resources| resources.capacity.suits(needed))
            && self
                .rasters
                .as_ref()
                .is_some_and(|rasters| rasters.suit(plan))
    }

    /// Does all that can take long, so that a frame does not.
    fn prepare(
        &mut self,
        plan: &Plan,
        layout: &Layout,
        needed: Capacity,
        write: impl Fn(&ShaderKey, &[Grid], usize) -> String,
    ) -> Result<(), GpuError> {
        if self.suits(plan, &needed) {
            return Ok(());
        }
        let (device, key) = (&*self.device, ShaderKey::of(plan));
        key.check_compile_cost(layout.grids.len())?;
        self.resources = Some(match self.resources.take() {
            Some(old) if old.capacity.suits(&needed) => old,
            old => Resources::new(device, layout, needed.beside(old.map(|old| old.capacity)))?,
        });
        self.rasters = Some(match self.rasters.take().filter(|old| old.suit(plan)) {
            Some(rasters) => rasters,
            None => RasterTextures::new(device, plan)?,
        });
        let compile = |(task, grid): (_, usize)| {
            let key = key.for_task(task);
            let outputs = match key.task.draws_floats() {
                true => 1,
                false => layout.grids[grid].views.len(),
            };
            Ok(Shader {
                task,
                grid,
                pipeline: device.pipeline(write(&key, &layout.grids, grid), outputs)?,
                workgroup: texels::workgroup_samples(&key, &layout.grids[grid]),
            })
        };
        self.shaders = Some(
            match self.shaders.take().filter(|old| old.key.covers(&key)) {
                Some(shaders) => shaders,
                None => Shaders {
                    all: key
                        .tasks(&layout.grids)
                        .map(compile)
                        .collect::<Result<_, GpuError>>()?,
                    key,
                },
            },
        );
        let never = AtomicBool::new(false);
        self.transfer(&never)
            .map_or(Ok(()), |transfer| transfer.warm_up())
    }

    fn transfer<'a>(&'a self, interrupt: &'a AtomicBool) -> Option<RoundTrip<'a>> {
        Some(RoundTrip {
            device: &self.device,
            shaders: self.shaders.as_ref()?,
            resources: self.resources.as_ref()?,
            rasters: self.rasters.as_ref()?,
            interrupt,
        })
    }
}
