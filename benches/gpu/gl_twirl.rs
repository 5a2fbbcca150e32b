//! Filters in GStreamer's own GL context. Its twirl is a yardstick for the work in our shaders on a
//! software driver.

use crate::contender::{Contender, Video, through};

pub const TWIRL: &str = "gleffects effect=twirl";

/// From system memory to system memory. `None` where the GL plugin is missing.
pub fn gl_filter(filter: &str, video: Video) -> Option<Contender> {
    gst::ElementFactory::find("gleffects")?;
    let mut harness = gst_check::Harness::new_parse(&format!("glupload ! {filter} ! gldownload"));
    harness.set_caps(video.caps(), video.caps());
    Some(through(harness, video))
}

/// Frames a second at 4K, with none leaving the GPU but the last. It includes the start.
pub fn rate_at_4k(frames: u32) -> Option<f64> {
    use gst::prelude::*;
    let line = format!(
        "gltestsrc pattern=checkers-8 num-buffers={frames} ! video/x-raw(memory:GLMemory),width=3840,height=2160 ! glscreenwarp ! fakesink name=sink"
    );
    let pipeline = gst::parse::launch(&line)
        .ok()?
        .downcast::<gst::Pipeline>()
        .ok()?;
    let start = std::time::Instant::now();
    pipeline.set_state(gst::State::Playing).ok()?;
    pipeline
        .bus()?
        .timed_pop_filtered(None, &[gst::MessageType::Eos, gst::MessageType::Error]);
    let last = pipeline
        .by_name("sink")?
        .property::<Option<gst::Sample>>("last-sample");
    let is_drawn = last.and_then(|last| last.buffer()?.map_readable().ok().map(drop));
    let rate = is_drawn.map(|()| f64::from(frames) / start.elapsed().as_secs_f64());
    pipeline.set_state(gst::State::Null).ok().and(rate)
}
