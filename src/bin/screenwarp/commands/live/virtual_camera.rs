//! Brings frames into the format that programs expect of a webcam.

use std::borrow::Cow;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_app::{AppSink, AppSinkCallbacks};
use gst_video::{VideoColorRange, VideoInfo};

use super::pipeline;

/// What browsers take. Programs take every pixel to be square.
const CAPS: &str = "video/x-raw,format=YUY2,width=[2,32766,2],pixel-aspect-ratio=1/1";

/// The elements that give each frame to `write`, in YUY2 and BT.601. `name` is for errors.
pub fn chain(
    name: String,
    mut write: impl FnMut(&VideoInfo, &[u8]) -> Result<()> + Send + 'static,
) -> Result<Vec<gst::Element>> {
    let filter = pipeline::caps_filter(&CAPS.parse()?)?;
    let mut unfixed = Some(filter.downgrade());
    let mut take = move |sample: gst::Sample| -> Result<()> {
        let (caps, buffer) = sample
            .caps()
            .zip(sample.buffer())
            .context("a sample is empty")?;
        let info = VideoInfo::from_caps(caps)?;
        // Readers cannot follow a change of size, so later frames are scaled to that of the first.
        if let Some(filter) = unfixed.take().and_then(|filter| filter.upgrade()) {
            let mut fixed: gst::Caps = CAPS.parse()?;
            fixed.make_mut().set("width", info.width() as i32);
            fixed.make_mut().set("height", info.height() as i32);
            filter.set_property("caps", fixed);
        }
        let bytes = buffer.map_readable()?;
        write(
            &info,
            &in_bt601(&bytes[..bytes.len().min(info.size())], &info),
        )
    };
    let callbacks = AppSinkCallbacks::builder().new_sample(move |sink| {
        take(sink.pull_sample().map_err(|_| gst::FlowError::Eos)?).map_err(|error| {
            gst::element_error!(
                sink,
                gst::ResourceError::Failed,
                ("cannot feed {name}: {error:#}")
            );
            gst::FlowError::Error
        })?;
        Ok(gst::FlowSuccess::Ok)
    });
    let sink = AppSink::builder()
        .sync(false)
        .callbacks(callbacks.build())
        .build();
    Ok(vec![
        pipeline::element("videoscale")?,
        filter,
        sink.upcast(),
    ])
}

/// Readers assume BT.601 in limited range. `videoconvert` would leave an MJPEG camera's full range as it is.
fn in_bt601<'a>(yuy2: &'a [u8], info: &VideoInfo) -> Cow<'a, [u8]> {
    const KR: f32 = 0.299;
    const KB: f32 = 0.114;
    let stated = info.colorimetry();
    let (kr, kb) = stated
        .matrix()
        .kr_kb()
        .map_or((KR, KB), |(kr, kb)| (kr as f32, kb as f32));
    let (black, luma_gain, chroma_span) = match stated.range() {
        VideoColorRange::Range0_255 => (0.0, 219.0 / 255.0, 255.0),
        _ if (kr, kb) == (KR, KB) => return yuy2.into(),
        _ => (16.0, 1.0, 224.0),
    };
    // Red, green and blue are each taken less the old luma.
    let [red_gain, blue_gain] = [kr, kb].map(|share| (2.0 - 2.0 * share) / chroma_span);
    let converted = yuy2.as_chunks().0.iter().map(|pair: &[u8; 4]| {
        let [first, u, second, v] = pair.map(f32::from);
        let (red, blue) = (red_gain * (v - 128.0), blue_gain * (u - 128.0));
        let green = -(kr * red + kb * blue) / (1.0 - kr - kb);
        let shift = KR * red + (1.0 - KR - KB) * green + KB * blue;
        let luma = |code: f32| 16.0 + luma_gain * (code - black) + 219.0 * shift;
        let chroma = |part: f32, share: f32| 128.0 + 112.0 / (1.0 - share) * (part - shift);
        [luma(first), chroma(blue, KB), luma(second), chroma(red, KR)]
            .map(|code| (code + 0.5) as u8)
    });
    Vec::from_iter(converted).into_flattened().into()
}
