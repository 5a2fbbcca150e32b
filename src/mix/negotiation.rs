//! Which caps the inputs can have, and which the output gets.

use std::sync::Arc;

use gst_base::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoAggregator, VideoFieldOrder, VideoFormat, VideoInterlaceMode};
use screenwarp_engine::picture::hdr::Transfer;

use super::pad::MixPad;
use crate::video::caps::{self, VideoCaps};

/// The base class has no way to pair fields that come apart.
pub fn template() -> gst::Caps {
    let mut template = caps::frames();
    let modes = gst::List::new(["progressive", "interleaved", "mixed"]);
    template.make_mut().set("interlace-mode", modes);
    caps::with_overlays(template)
}

fn at_any_rate(mut caps: gst::Caps) -> gst::Caps {
    let rates = gst::FractionRange::new((0, 1), (i32::MAX, 1));
    caps.make_mut().set("framerate", rates);
    caps
}

/// The caps that an input can have, with the best first.
pub fn sink_caps(
    downstream: gst::Caps,
    is_converted: bool,
    filter: Option<&gst::CapsRef>,
) -> gst::Caps {
    let mut caps = at_any_rate(downstream);
    if is_converted {
        caps.merge(template());
    }
    if let Some(filter) = filter {
        caps = filter.intersect_with_mode(&caps, gst::CapsIntersectMode::First);
    }
    caps::remove_too_large(&mut caps);
    caps
}

/// Those of the `wanted` caps that take after the [`reference_caps`].
pub fn src_caps(reference: &VideoCaps, wanted: &gst::Caps) -> gst::Caps {
    let caps = at_any_rate(reference.caps.clone()).intersect(wanted);
    if !caps.is_empty() {
        return caps;
    }
    // While only `sink_1` has caps, they need not suit downstream.
    let mut mode = template();
    mode.make_mut()
        .set("interlace-mode", reference.info.interlace_mode().to_str());
    wanted.intersect(&mode)
}

/// Says how two inputs differ, if it is in a way that cannot be converted.
pub fn conflict(first: &VideoCaps, second: &VideoCaps) -> Option<String> {
    let transfer = |video: &VideoCaps| match video.picture.colorimetry.hdr.map(|hdr| hdr.transfer) {
        None => "SDR",
        Some(Transfer::Pq) => "HDR with PQ",
        Some(Transfer::Hlg) => "HDR with HLG",
    };
    let modes = [first, second].map(|video| video.info.interlace_mode());
    if modes[0] != modes[1] {
        let [first, second] = modes.map(VideoInterlaceMode::to_str);
        return Some(format!(
            "interlace mode ({first} and {second}). Put deinterlace before each"
        ));
    }
    let orders = [first, second].map(|video| video.info.field_order());
    if orders[0] != orders[1] && !orders.contains(&VideoFieldOrder::Unknown) {
        let [first, second] = orders.map(VideoFieldOrder::to_str);
        return Some(format!(
            "field order ({first} and {second}). Put deinterlace before each"
        ));
    }
    let [first, second] = [first, second].map(transfer);
    (first != second)
        .then(|| format!("transfer function ({first} and {second}). Convert one of them first"))
}

pub fn conflict_error(conflict: &str) -> gst::ErrorMessage {
    gst::error_msg!(
        gst::StreamError::Format,
        ("The two inputs differ in {conflict}")
    )
}

/// The caps that the output takes after. They are those of `sink_0`, unless it has ended and `sink_1`
/// no longer suits it. A conflict is an error only at the start, as both inputs may be about to change.
pub fn reference_caps(
    element: &VideoAggregator,
) -> Result<Option<Arc<VideoCaps>>, gst::ErrorMessage> {
    let inputs =
        MixPad::both(element).map(|pad| pad.and_then(|pad| Some((pad.video()?, pad.is_eos()))));
    let [Some((first, first_ended)), Some((second, second_ended))] = inputs else {
        return Ok(inputs.into_iter().flatten().next().map(|input| input.0));
    };
    match conflict(&first, &second).filter(|_| !second_ended) {
        Some(_) if first_ended => Ok(Some(second)),
        Some(conflict) if element.video_info().is_none() => Err(conflict_error(&conflict)),
        _ => Ok(Some(first)),
    }
}

/// The caps that the base class is given for an input. It needs only the size and the rate, and would
/// refuse inputs that differ in alpha, or silently in interlacing.
pub fn for_base_class(element: &VideoAggregator, video: &VideoCaps) -> gst::Caps {
    let mut of_inputs = MixPad::both(element)
        .into_iter()
        .filter_map(|pad| pad?.video_info());
    let known = element.video_info().or_else(|| of_inputs.next());
    let mode = known.as_ref().unwrap_or(&video.info).interlace_mode();
    gst_video::VideoCapsBuilder::new()
        .format(VideoFormat::Gray8)
        .width(video.info.width() as i32)
        .height(video.info.height() as i32)
        .framerate(video.info.fps())
        .field("interlace-mode", mode.to_str())
        .build()
}
