//! Renders the output file in the background.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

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
    log: Log,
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
        let log = Log::new(move |done, total| {
            *so_far.lock().unwrap() = Progress::Running { done, total }
        });
        let (look, own_log) = (host.look(), log.clone());
        let thread = std::thread::spawn(move || {
            let result = host.render(&look, replaces, &own_log);
            *at_end.lock().unwrap() = match result {
                Ok(()) => Progress::Written {
                    warnings: own_log.take_warnings(),
                },
                Err(_) if own_log.check_cancelled().is_err() => Progress::Cancelled,
                Err(error) => Progress::Failed {
                    error: format!("{error:#}"),
                },
            };
        });
        Self {
            progress,
            log,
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
        self.log.cancel();
    }

    /// Cancels it, and waits until its unfinished file is gone.
    pub fn stop(self) {
        self.cancel();
        // A panic has been printed already.
        let _ = self.thread.join();
    }
}
