//! Renders the output file in the background.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use anyhow::ensure;
use screenwarp_media::Log;
use serde::Serialize;

use crate::host::Host;

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase", tag = "status")]
pub enum RenderStatus {
    /// In frames.
    Running {
        done: u64,
        total: Option<u64>,
    },
    Written {
        warnings: Vec<String>,
    },
    Cancelled,
    Failed {
        error: String,
    },
}

pub struct Rendering {
    progress: Arc<Mutex<RenderStatus>>,
    is_cancelled: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Rendering {
    /// It renders the look of this moment, whatever is edited later.
    pub fn start(host: Arc<dyn Host>, replaces: bool) -> Self {
        let progress = Arc::new(Mutex::new(RenderStatus::Running {
            done: 0,
            total: None,
        }));
        let (so_far, at_end) = (progress.clone(), progress.clone());
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let (must_stop, was_stopped) = (is_cancelled.clone(), is_cancelled.clone());
        let log = Log::new(move |done, total| {
            ensure!(!must_stop.load(Ordering::Relaxed), "cancelled");
            *so_far.lock().unwrap() = RenderStatus::Running { done, total };
            Ok(())
        });
        let look = host.look();
        let thread = std::thread::spawn(move || {
            let result = host.render(&look, replaces, &log);
            *at_end.lock().unwrap() = match result {
                Ok(()) => RenderStatus::Written {
                    warnings: log.take_warnings(),
                },
                Err(_) if was_stopped.load(Ordering::Relaxed) => RenderStatus::Cancelled,
                Err(error) => RenderStatus::Failed {
                    error: format!("{error:#}"),
                },
            };
        });
        Self {
            progress,
            is_cancelled,
            thread,
        }
    }

    pub fn progress(&self) -> RenderStatus {
        let has_ended = self.thread.is_finished();
        match self.progress.lock().unwrap().clone() {
            RenderStatus::Running { .. } if has_ended => RenderStatus::Failed {
                error: screenwarp_engine::PANIC_MESSAGE.into(),
            },
            progress => progress,
        }
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Cancels it, and waits until its unfinished file is gone.
    pub fn stop(self) {
        self.cancel();
        // A panic has been printed already.
        let _ = self.thread.join();
    }
}
