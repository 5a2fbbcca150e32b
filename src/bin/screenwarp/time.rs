//! Times, rates and lengths.

use std::sync::Arc;

use gst::ClockTime;
use once_cell::sync::Lazy;

/// Nanoseconds. Signed, as sound can start before the picture.
pub type Nanos = i64;

/// Frames or samples a second.
pub type Rate = gst::Fraction;

pub const MILLISECOND: Nanos = 1_000_000;
pub const SECOND: Nanos = 1000 * MILLISECOND;

/// For stills that become clips, and streams that say nothing of their timing.
pub const FALLBACK_RATE: Rate = Rate::new_raw(25, 1);

pub fn nanos(time: ClockTime) -> Nanos {
    time.nseconds().try_into().unwrap_or(Nanos::MAX)
}

/// Negative times become zero.
pub fn clock_time(time: Nanos) -> ClockTime {
    ClockTime::from_nseconds(time.try_into().unwrap_or(0))
}

pub fn seconds(time: Nanos) -> f64 {
    time as f64 / SECOND as f64
}

/// When frame `index` starts.
pub fn frame_time(index: i64, rate: Rate) -> Nanos {
    scale(index, SECOND * i64::from(rate.denom()), rate.numer().into())
}

/// The number of frames that comes closest to `duration`.
pub fn frame_count(duration: Nanos, rate: Rate) -> i64 {
    scale(
        duration,
        rate.numer().into(),
        SECOND * i64::from(rate.denom()),
    )
}

/// Rounded, and with room left for sums.
fn scale(value: i64, times: i64, over: i64) -> i64 {
    const LIMIT: i128 = i64::MAX as i128 / 2;
    let product = i128::from(value) * i128::from(times) + i128::from(over / 2);
    product.div_euclid(over.into()).clamp(-LIMIT, LIMIT) as i64
}

type Measure = Box<dyn FnOnce() -> Option<Nanos> + Send>;

/// How long a picture lasts. To be sure of it can take a pass through the file, which is made only
/// if someone asks.
#[derive(Clone)]
pub struct Length {
    /// Good enough for a progress bar.
    pub guess: Option<Nanos>,
    exact: Arc<Lazy<Option<Nanos>, Measure>>,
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
            exact: Arc::new(Lazy::new(Box::new(measure))),
        }
    }

    pub fn get(&self) -> Option<Nanos> {
        **self.exact
    }

    pub fn map(self, change: impl Fn(Option<Nanos>) -> Option<Nanos> + Send + 'static) -> Self {
        Self::lazy(change(self.guess), move || change(self.get()))
    }
}
