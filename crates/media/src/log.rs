//! What the work on one file has to tell the user.

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

#[derive(Clone)]
pub struct Log {
    warnings: Arc<Mutex<Vec<String>>>,
    /// What each warning starts with.
    subject: String,
    /// It is given the frames that are done, and how many there are if that is known. Its error ends the work.
    pub progress: Arc<dyn Fn(u64, Option<u64>) -> Result<()> + Send + Sync>,
}

/// Shows no progress.
impl Default for Log {
    fn default() -> Self {
        Self::new(|_, _| Ok(()))
    }
}

impl Log {
    pub fn new(progress: impl Fn(u64, Option<u64>) -> Result<()> + Send + Sync + 'static) -> Self {
        Self {
            warnings: Arc::default(),
            subject: String::new(),
            progress: Arc::new(progress),
        }
    }

    /// For one of several inputs.
    pub fn about(&self, input: &Path) -> Self {
        Self {
            subject: format!("{}: ", input.display()),
            ..self.clone()
        }
    }

    pub fn warn(&self, warning: impl AsRef<str>) {
        let warning = self.subject.clone() + warning.as_ref();
        let mut warnings = self.warnings.lock().unwrap();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap())
    }
}
