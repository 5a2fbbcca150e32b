//! One pool of helper threads, shared by every element in the process.
//!
//! A frame never waits for a helper to arrive: only for one that has taken some of its work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, TryLockError, Weak};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

static CORES: Lazy<usize> =
    Lazy::new(|| std::thread::available_parallelism().map_or(1, Into::into));

/// Weak, so that the threads end when the last element stops.
static POOL: Mutex<Weak<ThreadPool>> = Mutex::new(Weak::new());

/// Threads that are warping, helpers and elements' own alike.
static WORKING: AtomicUsize = AtomicUsize::new(0);

/// How long the caller stays awake for a helper's last job. Waking takes 50 µs, and a blurred frame waits several times.
const SPIN: Duration = Duration::from_micros(500);

type Work<'a> = &'a (dyn Fn() + Sync);

/// One end of a frame. The caller works down from the top and helpers up from the bottom, so that each keeps
/// to its own memory: between cores that share no cache, that saves a quarter of the time.
#[derive(Clone, Copy)]
pub enum End {
    Top,
    Bottom,
}

impl End {
    pub fn of<I: DoubleEndedIterator>(self, jobs: &mut I) -> Option<I::Item> {
        match self {
            Self::Top => jobs.next(),
            Self::Bottom => jobs.next_back(),
        }
    }
}

#[derive(Debug)]
pub struct Panicked;

/// An element's share in the pool, taken when it first needs help.
#[derive(Default)]
pub struct Threads {
    pool: Option<Arc<ThreadPool>>,
    /// Helpers hold it for reading while they work. One that comes late finds nothing, or newer work.
    offer: Arc<RwLock<Option<Work<'static>>>>,
}

impl Threads {
    /// Works through the jobs that `take` gives, on up to `count` threads, of which the caller is one.
    /// A panic on any of them is an error, as it leaves a job undone.
    pub fn for_each<J>(
        &mut self,
        count: usize,
        take: impl FnMut(End) -> Option<J> + Send,
        work: impl Fn(J) + Sync,
    ) -> Result<(), Panicked> {
        let has_panicked = AtomicBool::new(false);
        let run = |jobs: &mut dyn Iterator<Item = J>| {
            let result = catch_unwind(AssertUnwindSafe(|| jobs.for_each(&work)));
            has_panicked.fetch_or(result.is_err(), Ordering::Relaxed);
        };
        let take = Mutex::new(take);
        let next = |end| take.lock().unwrap()(end);
        let _working = Working::begin();
        // A helper leaves once other elements need its core. It could be put to sleep in the
        // middle of a job, and hold the frame up.
        let help = || {
            let _working = Working::begin();
            let has_core = || WORKING.load(Ordering::Relaxed) <= *CORES;
            run(&mut std::iter::from_fn(|| {
                has_core().then(|| next(End::Bottom))?
            }));
        };
        let idle_cores = CORES.saturating_sub(WORKING.load(Ordering::Relaxed));
        let offer = self.call_helpers(count.saturating_sub(1).min(idle_cores), &help);
        run(&mut std::iter::from_fn(|| next(End::Top)));
        drop(offer);
        match has_panicked.into_inner() {
            true => Err(Panicked),
            false => Ok(()),
        }
    }

    /// The result must be dropped.
    fn call_helpers<'a>(&'a mut self, count: usize, help: Work<'a>) -> Option<Offer<'a>> {
        if count > 0 && self.pool.is_none() {
            self.pool = shared_pool();
        }
        let pool = self.pool.as_ref().filter(|_| count > 0)?;
        // SAFETY: helpers reach it only while they hold the lock, and dropping the `Offer` takes
        // it out under the same lock before 'a ends, in a panic too.
        let help = unsafe { std::mem::transmute::<Work<'a>, Work<'static>>(help) };
        let offer = Offer(&self.offer);
        *self.offer.write().unwrap_or_else(PoisonError::into_inner) = Some(help);
        // Each call that is still on its way holds a reference, and will do for this work.
        for _ in Arc::strong_count(&self.offer) - 1..count {
            let offer = self.offer.clone();
            pool.spawn(move || {
                let held = offer.read().unwrap_or_else(PoisonError::into_inner);
                held.iter().for_each(|help| help());
            });
        }
        Some(offer)
    }
}

struct Offer<'a>(&'a RwLock<Option<Work<'static>>>);

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        let start = Instant::now();
        while matches!(self.0.try_write(), Err(TryLockError::WouldBlock)) && start.elapsed() < SPIN
        {
            std::hint::spin_loop();
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

struct Working;

impl Working {
    fn begin() -> Self {
        WORKING.fetch_add(1, Ordering::Relaxed);
        Self
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        WORKING.fetch_sub(1, Ordering::Relaxed);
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
