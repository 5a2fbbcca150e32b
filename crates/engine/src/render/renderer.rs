//! Hands each plan to the back end that the settings ask for.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrayvec::ArrayVec;

use super::auto::Auto;
use super::options::{ActiveBackend, BackendError, BackendOptions, Warn};
use crate::params::choices::Backend;
use crate::picture::frame::{Frame, FrameMut, Planes, PlanesMut};
use crate::picture::layout::{Layout, Placement, Scan};
use crate::render::cpu::Cpu;
use crate::render::wgpu::{Gpu, GpuError};
use crate::warp::plan::{MAX_SOURCES, Plan};

pub struct Renderer {
    options: BackendOptions,
    cpu: Cpu,
    /// There is one only with `backend=gpu`.
    gpu: Option<Gpu>,
    /// It stays when another back end is chosen, as dropping it waits for its calibration.
    auto: Auto,
    /// Another thread sets this to end a wait for the GPU, such as for a shader that compiles.
    pub interrupt: Arc<AtomicBool>,
}

impl Renderer {
    pub fn new(options: &BackendOptions) -> Result<Self, BackendError> {
        let plain = BackendOptions::default();
        let mut renderer = Self {
            cpu: Cpu::new(plain.instruction_set, plain.n_threads),
            options: plain,
            gpu: None,
            auto: Auto::default(),
            interrupt: Arc::default(),
        };
        renderer.update(options)?;
        Ok(renderer)
    }

    /// Follows a change of the settings.
    pub fn update(&mut self, options: &BackendOptions) -> Result<(), BackendError> {
        if *options == self.options {
            return Ok(());
        }
        if (options.backend, &options.adapter) != (self.options.backend, &self.options.adapter) {
            self.gpu = match options.backend {
                Backend::Gpu => {
                    let adapter = options.find_adapter()?;
                    Some(
                        Gpu::open(adapter)
                            .map_err(|error| BackendError::Gpu(adapter.name(), error))?,
                    )
                }
                Backend::Auto if !options.adapter.trim().is_empty() => {
                    options.find_adapter().map(|_| None)?
                }
                Backend::Auto | Backend::Cpu => None,
            };
            self.auto.start_over();
        }
        self.cpu.limit(options.instruction_set, options.n_threads);
        self.options = options.clone();
        Ok(())
    }

    pub fn active(&self) -> ActiveBackend {
        let forced = self.gpu.as_ref().map(|gpu| gpu.adapter);
        match forced.or(self.auto.chosen_adapter()) {
            Some(adapter) => ActiveBackend::Gpu(adapter.name()),
            None => ActiveBackend::Cpu(self.cpu.instruction_set()),
        }
    }

    /// As [`Self::render`], for frames that the plan's picture fills. The fields of an interlaced
    /// frame are drawn one by one.
    pub fn render_whole(
        &mut self,
        plan: &Plan,
        is_interlaced: bool,
        sources: &[Planes],
        target: &mut PlanesMut,
        warn: Warn,
    ) -> Result<(), BackendError> {
        let scans = match is_interlaced {
            // In a tiny frame the bottom field has no chroma of its own, and writes the top one's.
            true => &[Scan::Woven(1), Scan::Woven(0)][..],
            false => &[Scan::Progressive],
        };
        let (stored, corner) = (plan.picture.size, [0, 0]);
        for &scan in scans {
            if let Some(layout) = Layout::new(
                plan.picture,
                Placement {
                    stored,
                    corner,
                    scan,
                },
            ) {
                let frames = sources.iter().map(|&planes| Frame::within(planes, &layout));
                let frames = ArrayVec::<_, MAX_SOURCES>::from_iter(frames);
                self.render(plan, &frames, &mut FrameMut::within(target, &layout), warn)?;
            }
        }
        Ok(())
    }

    /// There is one source for each of the plan's layers.
    pub fn render(
        &mut self,
        plan: &Plan,
        sources: &[Frame],
        target: &mut FrameMut,
        warn: Warn,
    ) -> Result<(), BackendError> {
        // A plain copy is not worth a trip, and says nothing about speed.
        if plan.is_identity() || self.options.backend == Backend::Cpu {
            self.cpu.render(plan, sources, target)?;
        } else if let Some(gpu) = &mut self.gpu {
            gpu.interrupt.clone_from(&self.interrupt);
            gpu.render(plan, sources, target)
                .map_err(|error| match error {
                    GpuError::Interrupted => BackendError::Interrupted,
                    error => BackendError::Gpu(gpu.adapter.name(), error),
                })?;
        } else {
            self.auto
                .render(&self.options, &mut self.cpu, plan, sources, target, warn)?;
        }
        Ok(())
    }
}

#[cfg(test)]
impl Renderer {
    pub fn set_rules(&mut self, rules: super::calibration::Rules) {
        self.auto.rules = rules;
    }

    pub fn is_calibrating(&self) -> bool {
        self.auto.calibration.is_some()
    }

    pub fn destroy_device(&self) {
        self.gpu
            .as_ref()
            .or(self.auto.gpu.as_ref())
            .unwrap()
            .destroy_device();
    }
}
