//! GStreamer's own twirl shader, as a yardstick for the work in ours on a software driver.

use crate::contender::{Contender, Video, through};

/// From system memory to system memory, as ours goes. `None` where the GL plugin is missing.
pub fn gl_twirl(video: Video) -> Option<Contender> {
    gst::ElementFactory::find("gleffects")?;
    let mut harness =
        gst_check::Harness::new_parse("glupload ! gleffects effect=twirl ! gldownload");
    harness.set_caps(video.caps(), video.caps());
    Some(through(harness, video))
}
