//! What the user asks to do the work, and what does.

use std::fmt;
use std::sync::Arc;

use crate::params::choices::Backend;
use crate::params::choices::InstructionSet;
use crate::params::settings::Settings;
use crate::params::table::Param;
use crate::params::value::Value;
use crate::render::cpu::CpuError;
use crate::render::wgpu::{Adapter, GpuError, adapters};

/// Each field is the parameter of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct BackendOptions {
    pub backend: Backend,
    pub adapter: Arc<str>,
    pub n_threads: u32,
    pub instruction_set: InstructionSet,
}

impl Default for BackendOptions {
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
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Cpu(#[from] CpuError),
}

fn adapter_names() -> String {
    let adapters = adapters().iter();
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
pub enum ActiveBackend {
    Cpu(&'static str),
    Gpu(&'static str),
}

impl fmt::Display for ActiveBackend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu(instruction_set) => write!(formatter, "cpu ({instruction_set})"),
            Self::Gpu(adapter) => write!(formatter, "gpu ({adapter})"),
        }
    }
}

/// Reports a fault that the CPU has made up for.
pub type Warn<'a> = &'a mut dyn FnMut(BackendError);

impl BackendOptions {
    pub fn of(settings: &Settings) -> Self {
        let params = settings.params();
        Self {
            backend: params.backend,
            adapter: match settings.get(const { Param::named("adapter") }) {
                Value::Text(text) => text,
                _ => Arc::default(),
            },
            n_threads: params.n_threads,
            instruction_set: params.instruction_set,
        }
    }

    /// The best adapter whose name matches. The first call in a process loads the drivers.
    pub fn find_adapter(&self) -> Result<&'static Adapter, BackendError> {
        let wanted = self.adapter.trim().to_lowercase();
        let mut adapters = adapters().iter();
        match adapters.find(|adapter| adapter.name().to_lowercase().contains(&wanted)) {
            Some(adapter) => Ok(adapter),
            None if wanted.is_empty() => Err(BackendError::NoAdapter),
            None => Err(BackendError::NoMatch(self.adapter.to_string())),
        }
    }
}
