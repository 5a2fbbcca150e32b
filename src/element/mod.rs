//! The plugin's elements, and the controls that they share.

mod controls;
mod filter;
#[cfg(feature = "gl")]
mod gl_filter;
mod log;
mod mix;
mod video;

use gst::prelude::*;

#[cfg(feature = "cli")]
pub use filter::cue_query::ask as cue_spans;

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let elements = [
        ("screenwarp", filter::ScreenWarp::static_type()),
        ("screenwarpmix", mix::ScreenWarpMix::static_type()),
        #[cfg(feature = "gl")]
        ("glscreenwarp", gl_filter::GlScreenWarp::static_type()),
    ];
    elements.into_iter().try_for_each(|(name, kind)| {
        gst::Element::register(Some(plugin), name, gst::Rank::NONE, kind)
    })
}
