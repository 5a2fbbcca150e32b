//! The thread that calls wgpu. Its GL backend takes over the calling thread's current context, and
//! no driver can be stopped while it compiles.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::error::GpuError;

/// How often a wait looks whether it has been interrupted.
pub const POLL: Duration = Duration::from_millis(50);

/// How long a stop waits for the thread.
const STOP_TIMEOUT: Duration = Duration::from_millis(300);

/// Each of these closes when a thread that was left behind has finished.
static LEFT_BEHIND: Mutex<Vec<Receiver<()>>> = Mutex::new(Vec::new());

pub struct GpuThread(ThreadPool);

/// The result of work that goes on even if nobody waits for it.
pub struct Pending<T>(Receiver<T>);

impl GpuThread {
    pub fn new() -> Result<Self, GpuError> {
        let builder = ThreadPoolBuilder::new().num_threads(1);
        // The default aborts the process. Whoever waits for the work gets an error instead.
        let builder = builder
            .thread_name(|_| "screenwarp-gpu".into())
            .panic_handler(drop);
        builder.build().map(Self).map_err(GpuError::failed)
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Work is done in the order in which it was started.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Pending<T> {
        let (sender, receiver) = mpsc::channel();
        self.0.spawn(move || drop(sender.send(work())));
        Pending(receiver)
    }

    /// Drops `value` on the thread. If that is still busy, only the end of the process waits for it.
    pub fn dispose(&self, value: impl Send + 'static) {
        let Pending(done) = self.start(|| drop(value));
        if done.recv_timeout(STOP_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            let mut all = LEFT_BEHIND.lock().unwrap_or_else(PoisonError::into_inner);
            all.retain(|other| other.try_recv() == Err(mpsc::TryRecvError::Empty));
            all.push(done);
            // SAFETY: it takes any function. Being registered last, ours runs before the driver's clean-up.
            unsafe { libc::atexit(wait_for_those_left_behind) };
        }
    }
}

/// A process that exits while a thread is inside a driver may crash.
extern "C" fn wait_for_those_left_behind() {
    let mut all = LEFT_BEHIND.lock().unwrap_or_else(PoisonError::into_inner);
    all.drain(..).for_each(|done| done.recv().unwrap_or(()));
}

impl<T> Pending<T> {
    pub fn wait(&self, interrupt: &AtomicBool) -> Result<T, GpuError> {
        loop {
            match self.0.recv_timeout(POLL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) if !interrupt.load(Ordering::Relaxed) => {}
                Err(RecvTimeoutError::Timeout) => return Err(GpuError::Interrupted),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(GpuError::failed("the driver gave up"));
                }
            }
        }
    }
}
