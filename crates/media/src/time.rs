//! Times, rates and lengths.

use std::sync::Arc;

use ffmpeg::Rational;
use once_cell::sync::Lazy;
pub use screenwarp_engine::animation::time::{Nanos, SECOND, seconds};

/// Frames or samples a second.
pub type Rate = Rational;

pub const MILLISECOND: Nanos = SECOND / 1000;

/// For stills that become clips, and streams that say nothing of their timing.
pub const FALLBACK_RATE: Rate = Rational(25, 1);

pub fn rate(frames: i32, seconds: i32) -> Rate {
    Rational(frames, seconds).reduce()
}

/// When frame `index` starts.
pub fn frame_time(index: i64, rate: Rate) -> Nanos {
    scale(index, SECOND * i64::from(rate.1), rate.0.into())
}

/// The number of frames that comes closest to `duration`.
pub fn frame_count(duration: Nanos, rate: Rate) -> i64 {
    scale(duration, rate.0.into(), SECOND * i64::from(rate.1))
}

/// Rounded, and with room left for sums.
fn scale(value: i64, times: i64, over: i64) -> i64 {
    const LIMIT: i128 = i64::MAX as i128 / 2;
    let product = i128::from(value) * i128::from(times) + i128::from(over / 2);
    product.div_euclid(over.into()).clamp(-LIMIT, LIMIT) as i64
}

/// A fact that takes a pass through a file, which is made only if someone asks. Clones share it.
pub(crate) type Deferred<T> = Arc<Lazy<T, Box<dyn FnOnce() -> T + Send>>>;

pub(crate) fn deferred<T>(find: impl FnOnce() -> T + Send + 'static) -> Deferred<T> {
    Arc::new(Lazy::new(Box::new(find)))
}

/// How long a picture lasts.
#[derive(Clone)]
pub struct Length {
    /// Good enough for a progress bar.
    pub guess: Option<Nanos>,
    exact: Deferred<Option<Nanos>>,
}

impl Length {
    pub fn known(length: Option<Nanos>) -> Self {
        Self::lazy(length, move || length)
    }

    pub fn lazy(
        guess: Option<Nanos>,
        measure: impl FnOnce() -> Option<Nanos> + Send + 'static,
    ) -> Self {
        Self {
            guess,
            exact: deferred(measure),
        }
    }

    pub fn get(&self) -> Option<Nanos> {
        **self.exact
    }

    pub fn map(self, change: impl Fn(Option<Nanos>) -> Option<Nanos> + Send + 'static) -> Self {
        Self::lazy(change(self.guess), move || change(self.get()))
    }
}
