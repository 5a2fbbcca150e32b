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

mod controls;
mod filter;
#[cfg(feature = "gl")]
mod gl_filter;
mod log;
mod map_filter;
mod mix;
mod video;

use gst::prelude::*;

fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let elements = [
        ("screenwarp", filter::ScreenWarp::static_type()),
        ("screenwarpmix", mix::ScreenWarpMix::static_type()),
        ("screenwarpmap", map_filter::ScreenWarpMap::static_type()),
        #[cfg(feature = "gl")]
        ("glscreenwarp", gl_filter::GlScreenWarp::static_type()),
    ];
    elements.into_iter().try_for_each(|(name, kind)| {
        gst::Element::register(Some(plugin), name, gst::Rank::NONE, kind)
    })
}

gst::plugin_define!(
    screenwarp,
    "Warps video, for dreams, flashbacks and teleports",
    register,
    concat!(env!("CARGO_PKG_VERSION"), "-", env!("COMMIT_ID")),
    "MIT/X11",
    env!("CARGO_PKG_NAME"),
    env!("CARGO_PKG_NAME"),
    env!("PLUGIN_ORIGIN"),
    env!("BUILD_REL_DATE")
);
