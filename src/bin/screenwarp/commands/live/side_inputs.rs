//! Feeds a moving mask and a moving map to the element, with a frame for each of the camera's.

use std::sync::mpsc;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{
    VideoChromaSite, VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoFormat,
    VideoFrameRef, VideoInfo,
};
use screenwarp_engine::params::settings::{MAP, MASK};
use screenwarp_engine::picture::layout::Layout;
use screenwarp_media::{InputPosition, Log, Look, VideoFrame};

use super::keys::warn;
use super::pipeline::{self, Pipeline, nanos};

pub fn attach(pipeline: &Pipeline, warp: &gst::Element, look: Look) -> Result<()> {
    let mut sources = Vec::new();
    for (param, pad) in [(MASK, "mask"), (MAP, "map")] {
        if look.settings.is_left_to_host(param) {
            let source = pipeline::element("appsrc format=time")?;
            pipeline.inner.add(&source)?;
            source.link_pads(None, warp, Some(pad))?;
            sources.push(
                source
                    .downcast::<gst_app::AppSrc>()
                    .ok()
                    .context("appsrc is of another kind")?,
            );
        }
    }
    if sources.is_empty() {
        return Ok(());
    }
    let (sender, times) = mpsc::channel();
    let sink = warp.static_pad("sink").expect("a filter has a sink pad");
    sink.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let segment = pad.sticky_event::<gst::event::Segment>(0);
        let time = segment.zip(info.buffer()).and_then(|(event, buffer)| {
            (event.segment().downcast_ref::<gst::ClockTime>()?).to_running_time(buffer.pts())
        });
        // Nobody listens after an error.
        let _ = sender.send(time.unwrap_or_default());
        gst::PadProbeReturn::Ok
    });
    std::thread::spawn(move || {
        if let Err(error) = feed(&look, &times, &sources) {
            gst::element_error!(sources[0], gst::ResourceError::Read, ("{error:#}"));
        }
    });
    Ok(())
}

/// `times` are the running times of the camera's frames. There is one of the `sources` for each moving picture.
fn feed(
    look: &Look,
    times: &mpsc::Receiver<gst::ClockTime>,
    sources: &[gst_app::AppSrc],
) -> Result<()> {
    let log = Log::default();
    let mut pictures = look.open(&log)?;
    let (mut first, mut count) = (None, 0);
    while let Ok(time) = times.recv() {
        let start = *first.get_or_insert(time);
        // If it has fallen behind, it goes on with the newest frame.
        let (skipped, time) = (1..).zip(times.try_iter()).last().unwrap_or((0, time));
        let position = InputPosition {
            number: count + skipped,
            time: nanos(time) - nanos(start),
        };
        count = position.number + 1;
        for (picture, source) in pictures.iter_mut().zip(sources) {
            // It is refused only while the pipeline stops.
            let _ = source.push_sample(&sample(&picture.frame_at(position)?, time)?);
        }
        log.take_warnings().into_iter().for_each(warn);
    }
    Ok(())
}

fn sample(frame: &VideoFrame, time: gst::ClockTime) -> Result<gst::Sample> {
    use VideoColorMatrix::{Bt601, Bt709, Bt2020, Fcc, Rgb, Smpte240m};
    let (picture, planes) = (frame.picture()?, frame.planes());
    let (colors, [width, height]) = (picture.colorimetry, picture.size.map(|side| side as u32));
    let is_ours = |matrix: &VideoColorMatrix| {
        !picture.format.is_rgb()
            && matrix
                .kr_kb()
                .is_ok_and(|(kr, _)| (kr - colors.kr_kb.0).abs() < 1e-4)
    };
    let colorimetry = VideoColorimetry::new(
        if colors.full_range {
            VideoColorRange::Range0_255
        } else {
            VideoColorRange::Range16_235
        },
        [Bt601, Bt709, Bt2020, Fcc, Smpte240m]
            .into_iter()
            .find(is_ours)
            .unwrap_or(Rgb),
        gst_video::VideoTransferFunction::Bt709,
        gst_video::VideoColorPrimaries::Bt709,
    );
    let site = match picture.cosited {
        [true, true] => VideoChromaSite::COSITED,
        [true, false] => VideoChromaSite::MPEG2,
        [false, _] => VideoChromaSite::JPEG,
    };
    let info = VideoInfo::builder(VideoFormat::from_string(picture.format.name), width, height);
    let info = info.colorimetry(&colorimetry).chroma_site(site).build()?;
    let mut buffer = gst::Buffer::with_size(info.size())?;
    buffer.make_mut().set_pts(time);
    let mut target = VideoFrameRef::from_buffer_ref_writable(buffer.make_mut(), &info)?;
    for (index, shape) in Layout::whole(picture).planes.iter().enumerate() {
        let rows = target
            .plane_data_mut(index as u32)?
            .chunks_mut(info.stride()[index] as usize);
        for (y, row) in rows.take(shape.rows).enumerate() {
            row[..shape.row_bytes].copy_from_slice(planes[index].row(y, shape.row_bytes));
        }
    }
    drop(target);
    Ok(gst::Sample::builder()
        .buffer(&buffer)
        .caps(&info.to_caps()?)
        .build())
}
