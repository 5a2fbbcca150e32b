//! The plugin's elements, and the controls that they share.

mod controls;
mod filter;
#[cfg(feature = "gl")]
mod gl_filter;
mod log;
mod mix;
mod video;

use gst::prelude::*;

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

/// When the cues of a `screenwarp` that has been started play, in a stream that lasts `duration`.
#[cfg(feature = "cli")]
pub fn cue_spans(element: &gst::Element, duration: i64) -> Option<Vec<std::ops::Range<i64>>> {
    use controls::Controlled;
    use gst::subclass::prelude::*;
    let filter = element.downcast_ref::<filter::ScreenWarp>()?.imp();
    let settings = filter.store().lock().settings.clone();
    let manner = settings.manner(&settings.timing.schedule(Some(duration)).ok()?);
    let listed = settings.timing.listed(Some(duration)).ok()?;
    let cues = listed.chunks(1 + usize::from(manner.is_switched()));
    let cues = cues.map(|cues| manner.cue(cues[0], cues.get(1).copied()));
    Some(
        cues.map(|cue| cue.start..cue.start.saturating_add(cue.length))
            .collect(),
    )
}
