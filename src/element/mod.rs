//! The `screenwarp` element.

mod animation;
mod caps;
mod frames;
mod imp;
mod presets;
mod process;
mod properties;
mod settings;
#[cfg(test)]
mod tests;

use gst::prelude::*;
use once_cell::sync::Lazy;

static CAT: Lazy<gst::DebugCategory> = Lazy::new(|| {
    let description = Some("Swirling video filter");
    gst::DebugCategory::new("screenwarp", gst::DebugColorFlags::empty(), description)
});

glib::wrapper! {
    pub struct ScreenWarp(ObjectSubclass<imp::ScreenWarp>)
        @extends gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object,
        @implements gst::Preset;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = ScreenWarp::static_type();
    gst::Element::register(Some(plugin), "screenwarp", gst::Rank::NONE, type_)
}
