//! Asks all work to stop. It does so by an error, so that temporary files are removed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use once_cell::sync::Lazy;

pub static REQUESTED: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);

/// Set during work that leaves nothing to clean up, and can be stuck on a full pipe.
pub static MAY_EXIT_AT_ONCE: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);

pub fn happened() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    ensure!(!happened(), "interrupted");
    Ok(())
}
