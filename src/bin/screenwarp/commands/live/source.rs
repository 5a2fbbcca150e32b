//! The elements that bring raw frames from a camera, a file or a stream.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gst::prelude::*;
use screenwarp_media::Size;

use super::camera;
use super::pipeline;

/// Holds the newest frame only.
pub const NEWEST: &str =
    "queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0";

pub fn of_camera((source, modes): (gst::Element, gst::Caps)) -> Result<Vec<gst::Element>> {
    let mode = camera::best_mode(&modes)?;
    let mut chain = vec![
        source,
        pipeline::caps_filter(&mode)?,
        pipeline::element(NEWEST)?,
    ];
    if mode.iter().any(|fields| fields.name() == "image/jpeg") {
        chain.push(pipeline::element("jpegdec")?);
    }
    Ok(chain)
}

/// The file that it is, if it is one.
pub fn as_path(uri: &Path) -> PathBuf {
    let path = uri
        .to_str()
        .and_then(|uri| glib::filename_from_uri(uri).ok());
    path.map_or(uri.into(), |(path, _)| path)
}

/// Or of a file's name. It plays at its own pace, and upright.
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
    let rest = pipeline::elements(&[
        "clocksync",
        NEWEST,
        "videoconvert",
        "videoflip video-direction=auto",
    ])?;
    Ok([vec![bin.upcast()], rest].concat())
}

/// It also converts them to a format that the element takes.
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
