//! The GStreamer plugin `screenwarp`, whose elements warp video as time drives them.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc ! screenwarp mode=swirl keyframes="0=0,1=8,2=0" repeat=true \
//!     ! videoconvert ! autovideosink
//! ```
//!
//! A Rust program can build the plugin in, and then uses the element like any other:
//!
//! ```
//! gst::init()?;
//! gstscreenwarp::plugin_register_static()?;
//! let warp = gst::ElementFactory::make("screenwarp").property("speed", 1.0).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod element;

use element::register;

gst::plugin_define!(
    screenwarp,
    "Warps video, for dreams, flashbacks and teleports",
    register,
    concat!(env!("CARGO_PKG_VERSION"), "-", env!("COMMIT_ID")),
    "MIT/X11",
    env!("CARGO_PKG_NAME"),
    env!("CARGO_PKG_NAME"),
    "Unknown package origin",
    env!("BUILD_REL_DATE")
);

/// For the `screenwarp` command alone, and no part of the crate's interface: each GPU adapter's
/// name, and whether it is hardware.
///
/// None of these may register a GObject type, as an installed plugin may have taken its name.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn adapters() -> Vec<(&'static str, bool)> {
    let adapters = screenwarp_engine::render::adapters().iter();
    adapters
        .map(|adapter| (adapter.name(), adapter.is_hardware()))
        .collect()
}

/// Likewise: what `backend=auto` would take, and why. It waits for the GPU's calibration.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn automatic_backend() -> (String, String) {
    let (active, reason) = screenwarp_engine::render::report::choice_and_reason();
    (active.to_string(), reason)
}

/// Likewise: each named warp's name, look and formula.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn warps() -> Vec<[String; 3]> {
    use screenwarp_engine::params::choices::{Enumeration, Warp};
    (Warp::all().zip(Warp::CHOICES))
        .filter_map(|(warp, choice)| {
            Some([choice.name, choice.help, &warp.formula()?.text].map(String::from))
        })
        .collect()
}

/// Likewise: the nanoseconds in which each cue of a started `screenwarp` plays.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn cues(element: &gst::Element, duration: i64) -> Vec<std::ops::Range<i64>> {
    element::cue_spans(element, duration).unwrap_or_default()
}

/// Likewise: the nanoseconds of a time that is written as in keyframes. `duration` is asked for
/// only if the time needs it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub fn resolve_time(text: &str, duration: impl FnOnce() -> Option<i64>) -> Result<i64, String> {
    use screenwarp_engine::animation::keyframes::{Problem, Time};
    match text.parse() {
        Ok(Time::FromStart(time)) => Ok(time),
        Ok(time) => duration()
            .map(|duration| time.within(duration))
            .ok_or(Problem::UnknownDuration),
        Err(problem) => Err(problem),
    }
    .map_err(|problem| problem.to_string())
}
