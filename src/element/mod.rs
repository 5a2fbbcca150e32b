//! The plugin's elements, and the controls that they share.

mod controls;
mod filter;
mod log;

use gst::prelude::*;

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = filter::ScreenWarp::static_type();
    gst::Element::register(Some(plugin), "screenwarp", gst::Rank::NONE, type_)
}
