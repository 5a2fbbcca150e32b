//! Copies GStreamer's frames for the media crate.

use anyhow::{Context, Result};
use gst_video::prelude::*;
use gst_video::{VideoColorRange, VideoFrameRef, VideoInfo};
use screenwarp_media::{VideoFrame, time};

/// What [`copy`] takes.
pub const CAPS: &str = "video/x-raw,format={I420,I420_10LE}";

pub fn copy(sample: &gst::Sample) -> Result<VideoFrame> {
    let (buffer, caps) = sample
        .buffer()
        .zip(sample.caps())
        .context("a sample is empty")?;
    let info = &VideoInfo::from_caps(caps)?;
    let mapped = VideoFrameRef::from_buffer_ref_readable(buffer, info)?;
    let (planes, strides) = (mapped.planes_data(), mapped.plane_stride());
    let colorimetry = info.colorimetry();
    VideoFrame::from_yuv420(
        [info.width(), info.height()],
        time::rate(info.par().numer(), info.par().denom()),
        info.comp_depth(0) > 8,
        [
            colorimetry.primaries().to_iso(),
            colorimetry.transfer().to_iso(),
            colorimetry.matrix().to_iso(),
        ],
        colorimetry.range() == VideoColorRange::Range0_255,
        [0, 1, 2].map(|index| planes[index].chunks(strides[index] as usize)),
    )
}
