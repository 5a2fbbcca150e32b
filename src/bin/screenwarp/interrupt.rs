//! Ctrl-C and polite kills. Work stops by an error, so that temporary files are removed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use once_cell::sync::Lazy;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static INTERRUPTED: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);
static ENDS_AT_ONCE: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);

pub fn watch() -> Result<()> {
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
        flag::register_conditional_shutdown(signal, 1, ENDS_AT_ONCE.clone())?;
        flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

/// `None` under `nohup`, which has asked for it to be ignored.
#[cfg(unix)]
fn hangup() -> Option<i32> {
    // SAFETY: no other thread changes how signals are handled, and ours is installed next.
    let before = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    (before != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}

/// For work that leaves nothing to clean up, and can be stuck on a full pipe.
pub fn end_at_once() {
    ENDS_AT_ONCE.store(true, Ordering::Relaxed);
}

pub fn happened() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn check() -> Result<()> {
    ensure!(!happened(), "interrupted");
    Ok(())
}
