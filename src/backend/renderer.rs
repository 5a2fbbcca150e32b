//! Hands each plan to the back end that the properties ask for.

use super::auto::Auto;
use super::choice::{Active, Backend, BackendError, Choice, Warn};
use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::picture::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;

pub struct Renderer {
    choice: Choice,
    cpu: Cpu,
    /// With `backend=gpu`.
    gpu: Option<Gpu>,
    /// It stays when another back end is chosen, as dropping it waits for its trial.
    auto: Auto,
}

impl Renderer {
    pub fn new(choice: &Choice) -> Result<Self, BackendError> {
        let plain = Choice::default();
        let mut renderer = Self {
            cpu: Cpu::new(plain.instruction_set, plain.n_threads),
            choice: plain,
            gpu: None,
            auto: Auto::default(),
        };
        renderer.update(choice)?;
        Ok(renderer)
    }

    /// Follows a change of the properties.
    pub fn update(&mut self, choice: &Choice) -> Result<(), BackendError> {
        if *choice == self.choice {
            return Ok(());
        }
        if (choice.backend, &choice.adapter) != (self.choice.backend, &self.choice.adapter) {
            self.gpu = match choice.backend {
                Backend::Gpu => {
                    let adapter = choice.find_adapter()?;
                    Some(
                        Gpu::open(adapter)
                            .map_err(|error| BackendError::Gpu(adapter.name(), error))?,
                    )
                }
                Backend::Auto if !choice.adapter.trim().is_empty() => {
                    choice.find_adapter().map(|_| None)?
                }
                Backend::Auto | Backend::Cpu => None,
            };
            self.auto.start_over();
        }
        self.cpu.limit(choice.instruction_set, choice.n_threads);
        self.choice = choice.clone();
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
        if plan.is_identity() || self.choice.backend == Backend::Cpu {
            self.cpu.render(plan, sources, target)?;
        } else if let Some(gpu) = &mut self.gpu {
            let result = gpu.render(plan, sources, target);
            result.map_err(|error| BackendError::Gpu(gpu.adapter.name(), error))?;
        } else {
            self.auto
                .render(&self.choice, &mut self.cpu, plan, sources, target, warn)?;
        }
        Ok(())
    }
}

#[cfg(test)]
impl Renderer {
    pub fn set_rules(&mut self, rules: super::trial::Rules) {
        self.auto.rules = rules;
    }

    pub fn is_on_trial(&self) -> bool {
        self.auto.trial.is_some()
    }

    pub fn destroy_device(&self) {
        self.gpu
            .as_ref()
            .or(self.auto.gpu.as_ref())
            .unwrap()
            .destroy_device();
    }
}
