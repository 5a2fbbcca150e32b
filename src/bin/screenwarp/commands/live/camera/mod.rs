//! Picks a camera, and the mode to run it in.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoFormatInfo};

use super::devices::{self, Device};
use super::pipeline;

const JPEG: &str = "image/jpeg";
/// Frames a second from which motion counts as smooth.
const SMOOTH_RATE: i64 = 24;
/// The raw pixels that USB 2 carries in a second.
const USB_PIXELS: i64 = 12_000_000;

/// A source, and the one mode that it is to give.
pub struct Camera {
    pub name: String,
    pub source: gst::Element,
    pub mode: gst::Caps,
}

impl Camera {
    /// The cameras that `wanted` names, or else all, in the order to try them in. `output` is a virtual
    /// camera that is being fed.
    pub fn candidates(wanted: Option<&str>, output: Option<&Path>) -> Result<Vec<Self>> {
        let mut cameras = devices::cameras();
        cameras.retain(|camera| !output.is_some_and(|path| has_path(camera, path)));
        let open = |device: &Device| Self::new(device.describe(), device.source()?, &device.modes);
        choose(&cameras, wanted)?.into_iter().map(open).collect()
    }

    /// Colour bars, with the modes of a typical camera.
    pub fn test() -> Result<Self> {
        let modes = "video/x-raw,format=YUY2,width=1920,height=1080,framerate=5/1; \
                     video/x-raw,format=YUY2,width=640,height=480,framerate={30/1,15/1}";
        Self::new(
            "colour bars".into(),
            pipeline::element("videotestsrc is-live=true")?,
            &modes.parse()?,
        )
    }

    pub fn new(name: String, source: gst::Element, modes: &gst::Caps) -> Result<Self> {
        let mode = best_mode(modes).context("the camera offers neither raw video nor MJPEG")?;
        source.set_property("name", pipeline::CAMERA);
        Ok(Self {
            name,
            source,
            mode: mode.into(),
        })
    }

    pub fn is_jpeg(&self) -> bool {
        self.mode.iter().any(|mode| mode.name() == JPEG)
    }
}

fn has_path(camera: &Device, path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or(path.into());
    camera
        .path
        .as_ref()
        .is_some_and(|node| Path::new(node).ends_with(&path))
}

/// The cameras that `wanted` matches, without grey ones if any has colour, since laptops list their
/// infrared camera too. There is at least one.
fn choose<'a>(cameras: &'a [Device], wanted: Option<&str>) -> Result<Vec<&'a Device>> {
    ensure!(
        !cameras.is_empty(),
        "no camera was found; plug one in, or try --source test"
    );
    let (text, part) = (
        wanted.unwrap_or_default(),
        wanted.unwrap_or_default().to_lowercase(),
    );
    let matching = |test: &dyn Fn(&Device) -> bool| {
        Vec::from_iter(cameras.iter().filter(|camera| test(camera)))
    };
    let mut found = matching(&|camera| {
        wanted.is_some()
            && (has_path(camera, Path::new(text)) || camera.name.to_lowercase() == part)
    });
    if found.is_empty() {
        found = matching(&|camera| camera.name.to_lowercase().contains(&part));
    }
    // Colour, then grey, then nothing usable.
    let rank =
        |camera: &&Device| best_mode(&camera.modes).map_or(2, |mode| u8::from(is_grey(&mode)));
    let Some(best) = found.iter().map(rank).min() else {
        let names = Vec::from_iter(cameras.iter().map(Device::describe)).join(", ");
        bail!("no camera matches \"{text}\"; the cameras are {names}");
    };
    found.retain(|camera| rank(camera) == best);
    Ok(found)
}

fn is_grey(mode: &gst::StructureRef) -> bool {
    let format = mode
        .get("format")
        .map_or(VideoFormat::Unknown, VideoFormat::from_string);
    VideoFormatInfo::from_format(format).is_gray()
}

/// Colour first, then smooth motion, then the size nearest to 1080p, then raw over MJPEG.
fn best_mode(modes: &gst::Caps) -> Option<gst::Structure> {
    let mut modes = modes.clone();
    modes.normalize();
    let usable = modes.iter_with_features().filter(|(mode, features)| {
        matches!(mode.name().as_str(), "video/x-raw" | JPEG)
            && features.contains(gst::CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)
    });
    let fixed = usable.map(|(mode, _)| {
        let mut mode = mode.to_owned();
        // Pixels are square unless the camera says otherwise. A scaler would take no aspect for any.
        if !mode.has_field("pixel-aspect-ratio") {
            mode.set("pixel-aspect-ratio", gst::Fraction::from(1));
        }
        for (name, wanted) in [("width", 1920), ("height", 1080)] {
            if mode.has_field(name) {
                mode.fixate_field_nearest_int(name, wanted);
            }
        }
        for (name, wanted) in [("framerate", 30), ("pixel-aspect-ratio", 1)] {
            if mode.has_field(name) {
                mode.fixate_field_nearest_fraction(name, wanted);
            }
        }
        mode.fixate();
        mode
    });
    // libcamera states no rates. A camera that has MJPEG too is on USB, where large raw frames are slow.
    let is_on_usb = modes.iter().any(|mode| mode.name() == JPEG);
    fixed.min_by_key(|mode| {
        let side = |name| mode.get::<i32>(name).map_or(1, i64::from);
        let (pixels, is_jpeg) = ((side("width") * side("height")).max(1), mode.name() == JPEG);
        let rate = match mode.get::<gst::Fraction>("framerate") {
            Ok(rate) if rate.numer() > 0 => (rate.numer() / rate.denom()).into(),
            _ if is_on_usb && !is_jpeg => USB_PIXELS / pixels,
            _ => SMOOTH_RATE,
        };
        (
            is_grey(mode),
            -rate.min(SMOOTH_RATE),
            pixels.abs_diff(1920 * 1080),
            is_jpeg,
        )
    })
}

#[cfg(test)]
mod tests;
