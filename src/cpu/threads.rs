//! One pool of helper threads, shared by every element in the process.

use std::sync::{Arc, Mutex, Weak};

use once_cell::sync::Lazy;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

static CORES: Lazy<usize> =
    Lazy::new(|| std::thread::available_parallelism().map_or(1, Into::into));

/// Weak, so that the threads end when the last element stops.
static POOL: Mutex<Weak<ThreadPool>> = Mutex::new(Weak::new());

/// An element's share in the pool, taken when it first needs help.
#[derive(Debug, Default)]
pub struct Threads(Option<Arc<ThreadPool>>);

impl Threads {
    /// Works through `jobs` on up to `count` threads, of which the caller is one.
    pub fn for_each<J>(
        &mut self,
        count: usize,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(J) + Sync,
    ) {
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().unwrap().next();
        let drain = || std::iter::from_fn(next).for_each(&work);

        let helpers = count.min(*CORES).saturating_sub(1);
        if helpers > 0 && self.0.is_none() {
            self.0 = shared_pool();
        }
        match &self.0 {
            Some(pool) if helpers > 0 => pool.in_place_scope(|scope| {
                (0..helpers).for_each(|_| scope.spawn(|_| drain()));
                drain();
            }),
            _ => drain(),
        }
    }
}

/// `None` if the system refuses more threads; the caller then works alone.
fn shared_pool() -> Option<Arc<ThreadPool>> {
    let mut shared = POOL.lock().unwrap();
    shared.upgrade().or_else(|| {
        let builder = ThreadPoolBuilder::new()
            .num_threads(*CORES - 1)
            .thread_name(|index| format!("screenwarp-{index}"));
        let pool = Arc::new(builder.build().ok()?);
        *shared = Arc::downgrade(&pool);
        Some(pool)
    })
}
