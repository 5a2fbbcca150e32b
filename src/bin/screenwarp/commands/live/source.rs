//! The elements that bring raw frames from a camera, a file or a stream.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoInfo, VideoMeta};
use screenwarp_media::Size;

use super::camera::Camera;
use super::keys::warn;
use super::pipeline;

/// Holds the newest frame only.
pub const NEWEST: &str =
    "queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0";

/// Phones and some cameras say which way is up in a tag.
fn upright() -> Result<Vec<gst::Element>> {
    let chain = pipeline::elements(&["videoconvert", "videoflip video-direction=auto"])?;
    let pad = chain[0].static_pad("sink").context("no sink pad")?;
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, |_, info| {
        if let Some(gst::EventView::Caps(event)) = info.event().map(|event| event.view())
            && let Some(caps) = grey_with_matrix(event.caps())
        {
            info.data = Some(gst::PadProbeData::Event(gst::event::Caps::new(&caps)));
        }
        gst::PadProbeReturn::Ok
    });
    Ok(chain)
}

/// `videoconvert` turns grey with no matrix green, and converts a range only between two different matrices.
fn grey_with_matrix(caps: &gst::CapsRef) -> Option<gst::Caps> {
    let info = VideoInfo::from_caps(caps).ok().filter(VideoInfo::is_gray)?;
    let (own, mut caps) = (info.colorimetry(), caps.to_owned());
    let matrix = gst_video::VideoColorMatrix::Fcc;
    let new =
        gst_video::VideoColorimetry::new(own.range(), matrix, own.transfer(), own.primaries());
    caps.make_mut().set("colorimetry", new.to_string());
    Some(caps)
}

pub fn of_camera(camera: &Camera) -> Result<Vec<gst::Element>> {
    let filter = pipeline::caps_filter(&camera.mode)?;
    mend_timestamps(&filter, true)?;
    drop_short_frames(&filter)?;
    // One damaged picture must not end the stream.
    let decoder = camera.is_jpeg().then_some("jpegdec max-errors=-1");
    let rest = Vec::from_iter([NEWEST].into_iter().chain(decoder));
    Ok([
        vec![camera.source.clone(), filter],
        pipeline::elements(&rest)?,
        upright()?,
    ]
    .concat())
}

/// Gives the time of its arrival to a buffer whose own is missing, does not advance or lies far ahead.
/// Audio needs that only once, and its samples then keep the time.
pub fn mend_timestamps(element: &gst::Element, is_video: bool) -> Result<()> {
    let (pad, last) = (
        element.static_pad("src").context("no source pad")?,
        Mutex::new(None),
    );
    pad.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let mut last = last.lock().unwrap();
        if let Some(buffer) = info.buffer_mut() {
            let now = pad
                .parent_element()
                .and_then(|element| element.current_running_time());
            let (now, earliest) = (now.unwrap_or_default(), last.unwrap_or_default());
            let is_good = buffer
                .pts()
                .is_some_and(|time| time > earliest && time < now + gst::ClockTime::SECOND);
            if !is_good && (is_video || last.is_none()) {
                buffer.make_mut().set_pts(now);
            }
            *last = buffer.pts().or(*last);
        }
        gst::PadProbeReturn::Ok
    });
    Ok(())
}

/// A converter would pass on a frame of junk in place of each.
fn drop_short_frames(element: &gst::Element) -> Result<()> {
    let pad = element.static_pad("src").context("no source pad")?;
    pad.add_probe(gst::PadProbeType::BUFFER, |pad, info| {
        let video = pad
            .current_caps()
            .and_then(|caps| VideoInfo::from_caps(&caps).ok());
        let is_short = |buffer: &gst::Buffer| {
            // A meta can describe rows that are packed more tightly than usual.
            let is_tight = buffer.meta::<VideoMeta>().is_some()
                && !buffer.flags().contains(gst::BufferFlags::CORRUPTED);
            buffer.size() == 0
                || !is_tight && video.is_some_and(|video| buffer.size() < video.size())
        };
        if !info.buffer().is_some_and(is_short) {
            return gst::PadProbeReturn::Ok;
        }
        warn("the camera lost part of a frame, which was dropped".into());
        info.take_buffer();
        gst::PadProbeReturn::Handled
    });
    Ok(())
}

/// The file that a URI names, if it names one.
pub fn as_path(uri: &Path) -> PathBuf {
    let path = uri
        .to_str()
        .and_then(|uri| glib::filename_from_uri(uri).ok());
    path.map_or(uri.into(), |(path, _)| path)
}

/// `name` is a URI or a file's name. The video plays at its own pace.
pub fn of_uri(name: &Path) -> Result<Vec<gst::Element>> {
    let uri = match name
        .to_str()
        .filter(|text| text.contains("://") && !name.exists())
    {
        Some(uri) => uri.into(),
        None => glib::filename_to_uri(
            name.canonicalize()
                .with_context(|| format!("cannot read {}", name.display()))?,
            None,
        )?,
    };
    let decoder = pipeline::element("uridecodebin")?;
    decoder.set_property("uri", uri);
    let bin = gst::Bin::new();
    let picture = gst::GhostPad::new(gst::PadDirection::Src);
    bin.add(&decoder)?;
    bin.add_pad(&picture)?;
    let shared = picture.clone();
    decoder.connect_pad_added(move |_, pad| {
        let is_video = pad
            .query_caps(None)
            .iter()
            .any(|fields| fields.name() == "video/x-raw");
        if is_video && shared.target().is_none() {
            // A failure shows as an error of the stream.
            let _ = shared.set_target(Some(pad));
        }
    });
    decoder.connect_no_more_pads(move |decoder| {
        if picture.target().is_none() {
            gst::element_error!(decoder, gst::StreamError::WrongType, ("it has no video"));
        }
    });
    let rest = pipeline::elements(&["clocksync sync-to-first=true", NEWEST])?;
    Ok([vec![bin.upcast()], rest, upright()?].concat())
}

/// The elements that scale frames, and convert them to a format that the warp takes.
pub fn sized(size: Option<Size>) -> Result<Vec<gst::Element>> {
    let mut caps = gst::Caps::builder("video/x-raw");
    for (name, side) in ["width", "height"]
        .into_iter()
        .zip(size.into_iter().flatten())
    {
        caps = match side {
            Some(side) => caps.field(name, side as i32),
            // An even side suits every codec.
            None => caps.field(name, gst::IntRange::with_step(2, 32766, 2)),
        };
    }
    let caps = caps.field_if("pixel-aspect-ratio", gst::Fraction::from(1), size.is_some());
    let scaler = size.map(|_| pipeline::element("videoscale")).transpose()?;
    let rest = [pipeline::caps_filter(&caps.build())?];
    Ok([pipeline::element("videoconvert")?]
        .into_iter()
        .chain(scaler)
        .chain(rest)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cameras_frames_come_out_upright_and_timed_and_without_the_short_ones() {
        gst::init().unwrap();
        let mode = "video/x-raw,format=GRAY8,width=8,height=4,framerate=30/1"
            .parse()
            .unwrap();
        let source = gst_app::AppSrc::builder()
            .caps(&mode)
            .is_live(true)
            .format(gst::Format::Time)
            .build();
        let (pipeline, sink) = (
            pipeline::Pipeline::new(),
            gst_app::AppSink::builder().sync(false).build(),
        );
        let mut chain =
            of_camera(&Camera::new(String::new(), source.clone().upcast(), &mode).unwrap())
                .unwrap();
        chain.push(sink.clone().upcast());
        pipeline.add(&chain).unwrap();
        pipeline.start(gst::State::Playing).unwrap();
        let mut tags = gst::TagList::new();
        tags.make_mut()
            .add::<gst::tags::ImageOrientation>(&"rotate-90", gst::TagMergeMode::Replace);
        source.send_event(gst::event::Tag::new(tags));

        let mut last = None;
        for _ in 0..3 {
            for bytes in [vec![], vec![9; 31], Vec::from_iter(0..32_u8)] {
                source.push_buffer(gst::Buffer::from_slice(bytes)).unwrap();
            }
            let frame = sink.pull_sample().unwrap().buffer_owned().unwrap();
            assert_eq!(frame.map_readable().unwrap()[..5], [24, 16, 8, 0, 25]);
            assert!(frame.pts() > std::mem::replace(&mut last, frame.pts()));
        }
    }
}
