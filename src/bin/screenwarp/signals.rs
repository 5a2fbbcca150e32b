//! Ctrl-C and polite kills.

use anyhow::Result;
use screenwarp_media::interrupt;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub fn watch() -> Result<()> {
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
        flag::register_conditional_shutdown(signal, 1, interrupt::MAY_EXIT_AT_ONCE.clone())?;
        flag::register(signal, interrupt::REQUESTED.clone())?;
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
