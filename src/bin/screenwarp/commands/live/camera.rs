//! Finding cameras and microphones, and picking a camera's mode.

use anyhow::{Context, Result, bail};
use gst::prelude::*;

use super::pipeline;

pub const CAMERAS: &str = "Video/Source";
const MICROPHONES: &str = "Audio/Source";

pub fn devices(class: &str) -> Vec<gst::Device> {
    let monitor = gst::DeviceMonitor::new();
    monitor.add_filter(Some(class), None);
    // It does not start if nothing can provide such devices.
    if monitor.start().is_err() {
        return Vec::new();
    }
    let devices = monitor.devices().into_iter().collect();
    monitor.stop();
    devices
}

/// The name, and the path if it has one.
pub fn describe(device: &gst::Device) -> String {
    let properties = device.properties();
    let path = ["device.path", "api.v4l2.path"]
        .iter()
        .find_map(|key| properties.as_ref()?.get::<&str>(*key).ok());
    format!(
        "{}{}",
        device.display_name(),
        path.map(|path| format!(" ({path})")).unwrap_or_default()
    )
}

/// The source of the first camera whose description contains `wanted`, and the modes it offers.
pub fn open(wanted: Option<&str>) -> Result<(gst::Element, gst::Caps)> {
    let cameras = devices(CAMERAS);
    let part = wanted.unwrap_or_default().to_lowercase();
    let names: Vec<_> = cameras.iter().map(describe).collect();
    match names
        .iter()
        .position(|name| name.to_lowercase().contains(&part))
    {
        Some(index) => {
            let camera = &cameras[index];
            Ok((
                camera.create_element(None)?,
                camera.caps().context("the camera offers no format")?,
            ))
        }
        None if names.is_empty() => bail!("no camera was found; plug one in, or try --source test"),
        None => bail!(
            "no camera matches \"{}\"; the cameras are {}",
            wanted.unwrap_or_default(),
            names.join(", ")
        ),
    }
}

pub fn microphone() -> Result<gst::Element> {
    let microphones = devices(MICROPHONES);
    let is_default = |device: &&gst::Device| {
        device
            .properties()
            .is_some_and(|fields| fields.get("is-default") == Ok(true))
    };
    let microphone = microphones.iter().find(is_default).or(microphones.first());
    Ok(microphone
        .context("no microphone was found")?
        .create_element(None)?)
}

/// Stands in for a camera, with the modes of a typical one.
pub fn test_source() -> Result<(gst::Element, gst::Caps)> {
    let modes = "video/x-raw,format=YUY2,width=1920,height=1080,framerate=5/1; \
                 video/x-raw,format=YUY2,width=640,height=480,framerate={30/1,15/1}";
    Ok((
        pipeline::element("videotestsrc is-live=true")?,
        modes.parse()?,
    ))
}

/// Smooth motion first, then the size nearest to 1080p, then raw over MJPEG.
pub fn best_mode(modes: &gst::Caps) -> Result<gst::Caps> {
    let usable = modes.iter_with_features().filter(|(fields, features)| {
        matches!(fields.name().as_str(), "video/x-raw" | "image/jpeg")
            && features.contains(gst::CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)
    });
    let fixed = usable.map(|(fields, _)| {
        let mut fields = fields.to_owned();
        fields.fixate_field_nearest_int("width", 1920);
        fields.fixate_field_nearest_int("height", 1080);
        fields.fixate_field_nearest_fraction("framerate", gst::Fraction::new(30, 1));
        fields.fixate();
        fields
    });
    let best = fixed.min_by_key(|fields| {
        let rate = fields
            .get::<gst::Fraction>("framerate")
            .map_or(0, |rate| rate.numer() / rate.denom());
        let side = |name| fields.get::<i32>(name).map_or(0, i64::from);
        (
            -rate.min(24),
            (side("width") * side("height")).abs_diff(1920 * 1080),
            fields.name() != "video/x-raw",
        )
    });
    Ok(best
        .context("the camera offers neither raw video nor MJPEG")?
        .into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn mjpeg_wins_only_where_raw_is_slow_or_small() {
        gst::init().unwrap();
        let mode = |(kind, height, rate): (&str, i32, i32)| {
            let size = format!("width=(int){}, height=(int){height}", height * 16 / 9);
            format!("{kind}, {size}, framerate=(fraction){rate}/1")
        };
        let (raw, jpeg, h264) = ("video/x-raw", "image/jpeg", "video/x-h264");
        for (offered, best) in [
            ([(raw, 1080, 5), (raw, 360, 30), (jpeg, 1080, 30)], 2),
            ([(jpeg, 2160, 30), (jpeg, 1080, 30), (raw, 1080, 30)], 2),
            ([(h264, 1080, 30), (raw, 720, 30), (raw, 1080, 10)], 1),
        ] {
            let offered = offered.map(mode);
            let chosen = super::best_mode(&offered.join(";").parse().unwrap()).unwrap();
            assert_eq!(chosen.to_string(), offered[best]);
        }
    }
}
