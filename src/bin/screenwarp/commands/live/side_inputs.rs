//! Feeds a moving mask and a moving map to the element, with a frame for each of the camera's.

use std::sync::mpsc;
use std::time::Duration;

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
use super::pipeline::nanos;

/// How long a frame waits for its mask. After that, it takes the last one.
const FRAME_TIMEOUT: Duration = Duration::from_secs(1);

/// Long enough that the element does not wait for another frame that might begin at almost the same time.
const DURATION: gst::ClockTime = gst::ClockTime::from_mseconds(2);

pub fn attach(warp: &gst::Element, look: Look) -> Result<()> {
    let mut pads = Vec::new();
    for (param, name) in [(MASK, "mask"), (MAP, "map")] {
        if look.settings.is_left_to_host(param) {
            let pad = gst::Pad::new(gst::PadDirection::Src);
            pad.link(&warp.request_pad_simple(name).context("no such pad")?)?;
            pad.set_active(true)?;
            pads.push(pad);
        }
    }
    if pads.is_empty() {
        return Ok(());
    }
    let (sender, requests) = mpsc::channel();
    let sink = warp.static_pad("sink").expect("a filter has a sink pad");
    // The camera's frame waits here, so that its mask and its map are never late.
    sink.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let segment = pad.sticky_event::<gst::event::Segment>(0);
        let time = segment.zip(info.buffer()).and_then(|(event, buffer)| {
            (event.segment().downcast_ref::<gst::ClockTime>()?).to_running_time(buffer.pts())
        });
        let (answer, answered) = mpsc::channel();
        // Nobody listens after an error.
        let _ = sender.send((time.unwrap_or_default(), answer));
        let _ = answered.recv_timeout(FRAME_TIMEOUT);
        gst::PadProbeReturn::Ok
    });
    let warp = warp.downgrade();
    // A decoder cannot change its thread.
    std::thread::spawn(move || {
        if let (Err(error), Some(warp)) = (feed(&look, &requests, &pads), warp.upgrade()) {
            gst::element_error!(warp, gst::ResourceError::Read, ("{error:#}"));
        }
        for pad in pads {
            pad.push_event(gst::event::Eos::new());
        }
    });
    Ok(())
}

/// Each of the `requests` has the running time of a camera's frame. There is one of the `pads` for each moving picture.
fn feed(
    look: &Look,
    requests: &mpsc::Receiver<(gst::ClockTime, mpsc::Sender<()>)>,
    pads: &[gst::Pad],
) -> Result<()> {
    let (log, mut first) = (Log::default(), None);
    let mut pictures = look.open(&log)?;
    for (number, (time, answer)) in (0..).zip(requests) {
        let position = InputPosition {
            number,
            time: nanos(time) - nanos(*first.get_or_insert(time)),
        };
        for (picture, pad) in pictures.iter_mut().zip(pads) {
            let (caps, buffer) = copy(&picture.frame_at(position)?, time)?;
            if number == 0 {
                pad.push_event(gst::event::StreamStart::new(picture.param.name));
            }
            if pad.current_caps().as_ref() != Some(&caps) {
                pad.push_event(gst::event::Caps::new(&caps));
                pad.push_event(gst::event::Segment::new(&gst::FormattedSegment::<
                    gst::ClockTime,
                >::new()));
            }
            // It is refused only while the pipeline stops.
            let _ = pad.push(buffer);
        }
        let _ = answer.send(());
        log.take_warnings().into_iter().for_each(warn);
    }
    Ok(())
}

fn copy(frame: &VideoFrame, time: gst::ClockTime) -> Result<(gst::Caps, gst::Buffer)> {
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
    buffer.make_mut().set_duration(DURATION);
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
    Ok((info.to_caps()?, buffer))
}
