//! Hands each plan to the back end that the properties ask for.

use super::auto::Auto;
use super::options::{Active, BackendError, BackendOptions, Warn};
use crate::params::choices::Backend;
use crate::picture::frame::{Frame, FrameMut};
use crate::render::cpu::Cpu;
use crate::render::wgpu::Gpu;
use crate::warp::plan::Plan;

pub struct Renderer {
    options: BackendOptions,
    cpu: Cpu,
    /// With `backend=gpu`.
    gpu: Option<Gpu>,
    /// It stays when another back end is chosen, as dropping it waits for its calibration.
    auto: Auto,
}

impl Renderer {
    pub fn new(options: &BackendOptions) -> Result<Self, BackendError> {
        let plain = BackendOptions::default();
        let mut renderer = Self {
            cpu: Cpu::new(plain.instruction_set, plain.n_threads),
            options: plain,
            gpu: None,
            auto: Auto::default(),
        };
        renderer.update(options)?;
        Ok(renderer)
    }

    /// Follows a change of the properties.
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

    pub fn active(&self) -> Active {
        let forced = self.gpu.as_ref().map(|gpu| gpu.adapter);
        match forced.or(self.auto.chosen_adapter()) {
            Some(adapter) => Active::Gpu(adapter.name()),
            None => Active::Cpu(self.cpu.instruction_set()),
        }
    }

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
            let result = gpu.render(plan, sources, target);
            result.map_err(|error| BackendError::Gpu(gpu.adapter.name(), error))?;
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
