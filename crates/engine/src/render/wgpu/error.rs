//! What can go wrong on a GPU.

use crate::shader::key::TooCostly;

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("{what} needs {needed}, and the GPU's limit is {limit}")]
    TooLarge {
        what: &'static str,
        needed: u64,
        limit: u64,
    },
    #[error(transparent)]
    TooCostly(#[from] TooCostly),
    #[error("it was interrupted")]
    Interrupted,
    #[error("{0}")]
    Failed(String),
}

impl GpuError {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}
