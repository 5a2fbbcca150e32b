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
pub enum Progress {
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
    progress: Arc<Mutex<Progress>>,
    is_cancelled: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Rendering {
    /// It renders the look of this moment, whatever is edited later.
    pub fn start(host: Arc<dyn Host>, replaces: bool) -> Self {
        let progress = Arc::new(Mutex::new(Progress::Running {
            done: 0,
            total: None,
        }));
        let (so_far, at_end) = (progress.clone(), progress.clone());
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let (must_stop, was_stopped) = (is_cancelled.clone(), is_cancelled.clone());
        let log = Log::new(move |done, total| {
            ensure!(!must_stop.load(Ordering::Relaxed), "cancelled");
            *so_far.lock().unwrap() = Progress::Running { done, total };
            Ok(())
        });
        let look = host.look();
        let thread = std::thread::spawn(move || {
            let result = host.render(&look, replaces, &log);
            *at_end.lock().unwrap() = match result {
                Ok(()) => Progress::Written {
                    warnings: log.take_warnings(),
                },
                Err(_) if was_stopped.load(Ordering::Relaxed) => Progress::Cancelled,
                Err(error) => Progress::Failed {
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

    pub fn progress(&self) -> Progress {
        let has_ended = self.thread.is_finished();
        match self.progress.lock().unwrap().clone() {
            Progress::Running { .. } if has_ended => Progress::Failed {
                error: "it has hit a fault in screenwarp; please report that".into(),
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
