//! Chooses between the GPU and the CPU, and falls back when the GPU cannot do a frame.

use std::fmt;
use std::sync::Arc;

use crate::cpu::{self, InstructionSet, Isa, Threads};
use crate::gpu::{self, Adapter, Gpu, GpuError};
use crate::warp::frame::{Frame, FrameMut};
use crate::warp::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpBackend")]
pub enum Backend {
    #[enum_value(name = "A hardware GPU if there is one and the frame fits, else the CPU")]
    Auto,
    #[enum_value(name = "Any GPU adapter, even one in software")]
    Gpu,
    #[enum_value(name = "The CPU")]
    Cpu,
}

/// What the user asked for. Each field is the property of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub backend: Backend,
    pub adapter: Arc<str>,
    pub n_threads: u32,
    pub instruction_set: InstructionSet,
}

impl Default for Choice {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            adapter: "".into(),
            n_threads: 0,
            instruction_set: InstructionSet::Auto,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error(
        "backend=gpu, but no GPU adapter was found. Install a Vulkan driver \
         (such as mesa-vulkan-drivers), or use backend=auto"
    )]
    NoAdapter,
    #[error("No GPU adapter's name contains \"{0}\". The adapters are: {names}", names = adapter_names())]
    NoMatch(String),
    #[error("The GPU ({0}) cannot warp the video: {1}")]
    Gpu(&'static str, GpuError),
}

fn adapter_names() -> String {
    let adapters = gpu::adapters().iter();
    let names: Vec<_> = adapters
        .map(|adapter| format!("\"{}\"", adapter.name()))
        .collect();
    match names.is_empty() {
        true => "none".into(),
        false => names.join(", "),
    }
}

/// What is doing the work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Active {
    Cpu(&'static str),
    Gpu(&'static str),
}

impl fmt::Display for Active {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu(instruction_set) => write!(formatter, "cpu ({instruction_set})"),
            Self::Gpu(adapter) => write!(formatter, "gpu ({adapter})"),
        }
    }
}

impl Choice {
    /// The adapter to use, or `None` for the CPU.
    pub fn find_adapter(&self) -> Result<Option<&'static Adapter>, BackendError> {
        if self.backend == Backend::Cpu {
            return Ok(None);
        }
        let wanted = self.adapter.trim().to_lowercase();
        let mut adapters = gpu::adapters().iter();
        match adapters.find(|adapter| adapter.name().to_lowercase().contains(&wanted)) {
            None if !wanted.is_empty() => Err(BackendError::NoMatch(self.adapter.to_string())),
            None if self.backend == Backend::Gpu => Err(BackendError::NoAdapter),
            found => Ok(found.filter(|found| self.backend == Backend::Gpu || found.is_hardware())),
        }
    }
}

/// Reports a fault that the CPU has made up for.
pub type Warn<'a> = &'a mut dyn FnMut(BackendError);

pub struct Renderer {
    choice: Choice,
    gpu: Option<(&'static Adapter, Gpu)>,
    /// Whether the last frame was beyond the GPU's limits.
    too_large: bool,
    isa: Isa,
    threads: Threads,
}

impl Renderer {
    pub fn new(choice: &Choice, warn: Warn) -> Result<Self, BackendError> {
        let mut renderer = Self {
            choice: choice.clone(),
            gpu: None,
            too_large: false,
            isa: Isa::detect(choice.instruction_set),
            threads: Threads::default(),
        };
        if let Some(adapter) = choice.find_adapter()? {
            match Gpu::open(adapter) {
                Ok(gpu) => renderer.gpu = Some((adapter, gpu)),
                Err(error) => {
                    renderer.give_up_gpu(BackendError::Gpu(adapter.name(), error), warn)?
                }
            }
        }
        Ok(renderer)
    }

    /// Follows a change of the properties.
    pub fn update(&mut self, choice: &Choice, warn: Warn) -> Result<(), BackendError> {
        if *choice != self.choice {
            let new = Self::new(choice, warn)?;
            self.threads = std::mem::replace(self, new).threads;
        }
        Ok(())
    }

    pub fn active(&self) -> Active {
        match &self.gpu {
            Some((adapter, _)) if !self.too_large => Active::Gpu(adapter.name()),
            _ => Active::Cpu(self.isa.name()),
        }
    }

    pub fn render(
        &mut self,
        plan: &Plan,
        input: &Frame,
        output: &mut FrameMut,
        warn: Warn,
    ) -> Result<(), BackendError> {
        // A plain copy is not worth the trip.
        if let Some((adapter, gpu)) = self.gpu.as_mut().filter(|_| !plan.is_identity()) {
            let result = gpu.render(plan, input, output);
            self.too_large = matches!(result, Err(GpuError::TooLarge { .. }));
            match result.map_err(|error| BackendError::Gpu(adapter.name(), error)) {
                Ok(()) => return Ok(()),
                Err(_) if self.too_large && self.choice.backend == Backend::Auto => {}
                Err(error) => self.give_up_gpu(error, warn)?,
            }
        }
        let max_threads = self.choice.n_threads as usize;
        cpu::render(
            plan,
            input,
            output,
            self.isa,
            &mut self.threads,
            max_threads,
        );
        Ok(())
    }

    fn give_up_gpu(&mut self, error: BackendError, warn: Warn) -> Result<(), BackendError> {
        if self.choice.backend == Backend::Gpu {
            return Err(error);
        }
        self.gpu = None;
        warn(error);
        Ok(())
    }
}

#[cfg(test)]
impl Renderer {
    /// Lets a software adapter stand in for the hardware that `auto` asks for.
    pub fn keep_gpu_as(&mut self, backend: Backend) {
        self.choice.backend = backend;
    }

    pub fn destroy_device(&self) {
        self.gpu.as_ref().unwrap().1.destroy_device();
    }
}
