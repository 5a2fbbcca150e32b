//! The elements that find what `--follow` names.

use anyhow::{Result, ensure};
use gst::prelude::*;
use screenwarp_media::usage;

use super::pipeline;

/// The least share of the frame's shorter side that a face takes up. The search for smaller ones takes most of the time.
const SMALLEST_FACE: f64 = 0.125;

pub fn for_label(label: Option<&str>) -> Result<Vec<gst::Element>> {
    match label {
        None => return Ok(Vec::new()),
        Some("face" | "any") => {}
        Some(other) => {
            return Err(usage!(
                "live has no detector for \"{other}\"; it can --follow face"
            ));
        }
    }
    let detector = pipeline::element("facedetect display=false")?;
    let profile = detector.property::<String>("profile");
    ensure!(
        std::path::Path::new(&profile).exists(),
        "facedetect's description of a face is missing from {profile}: install opencv-data"
    );
    let sink = detector
        .static_pad("sink")
        .expect("a filter has a sink pad");
    sink.connect_caps_notify(|pad| {
        let info =
            (pad.current_caps()).and_then(|caps| gst_video::VideoInfo::from_caps(&caps).ok());
        if let (Some(info), Some(detector)) = (info, pad.parent_element()) {
            let side = (SMALLEST_FACE * f64::from(info.width().min(info.height()))) as i32;
            detector.set_properties(&[("min-size-width", &side), ("min-size-height", &side)]);
        }
    });
    Ok(vec![pipeline::element("videoconvert")?, detector])
}
