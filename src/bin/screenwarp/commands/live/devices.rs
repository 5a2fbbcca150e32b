//! Lists the system's cameras and microphones.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use gst::prelude::*;

use super::pipeline;

/// What a device reports about itself.
pub struct Device {
    pub name: String,
    /// Such as `/dev/video0`.
    pub path: Option<String>,
    pub is_default: bool,
    pub modes: gst::Caps,
    /// `None` in tests of hardware that is not there.
    pub handle: Option<gst::Device>,
}

pub fn cameras() -> Vec<Device> {
    list("Video/Source", "default.video.source")
}

/// The source of the system's default microphone.
pub fn microphone() -> Result<gst::Element> {
    let microphones = list("Audio/Source", "default.audio.source");
    let first =
        microphones
            .first()
            .with_context(|| match gst::ElementFactory::find("alsasrc") {
                Some(_) => "no microphone was found",
                None => {
                    "no microphone was found; without a sound server, install gstreamer1.0-alsa"
                }
            })?;
    let source = first.source()?;
    // ALSA marks no default, but opens it when it is given no device.
    if source
        .factory()
        .is_some_and(|factory| factory.name() == "alsasrc")
    {
        let default = pipeline::element("alsasrc")?;
        let opens = default.set_state(gst::State::Ready).is_ok();
        default.set_state(gst::State::Null)?;
        return Ok(if opens { default } else { source });
    }
    Ok(source)
}

/// The default comes first. `metadata_key` is where PipeWire keeps its name.
fn list(class: &str, metadata_key: &str) -> Vec<Device> {
    // A monitor that is started needs udev's database, and can abort beside PipeWire when it stops.
    let monitor = gst::DeviceMonitor::new();
    monitor.add_filter(Some(class), None);
    let default_node = once_cell::unsync::Lazy::new(|| pipewire_default(metadata_key));
    let mut devices = Vec::<Device>::new();
    for handle in monitor.devices() {
        let properties = handle
            .properties()
            .unwrap_or_else(|| gst::Structure::new_empty("none"));
        let text = |key| properties.get::<String>(key).ok();
        let is_default = properties.get("is-default") == Ok(true)
            || text("node.name").is_some_and(|node| Some(node) == *default_node);
        let path = text("api.v4l2.path").or(text("device.path"));
        // PipeWire and V4L2 both list a camera, and PulseAudio lists its outputs as monitors.
        let is_known = path.is_some() && devices.iter().any(|known| known.path == path);
        if !is_known && (is_default || text("device.class").as_deref() != Some("monitor")) {
            devices.push(Device {
                name: handle.display_name().into(),
                path,
                is_default,
                modes: handle.caps().unwrap_or_else(gst::Caps::new_empty),
                handle: Some(handle),
            });
        }
    }
    devices.sort_by_key(|device| {
        (
            !device.is_default,
            device.path.clone().map(|path| (path.len(), path)),
        )
    });
    devices
}

/// Before version 1.4, PipeWire does not tell GStreamer which node is the default.
fn pipewire_default(key: &str) -> Option<String> {
    let output = Command::new("pw-metadata")
        .args(["0", key])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let value = text.split_once("value:'")?.1.split_once("' type:")?.0;
    Some(
        serde_json::from_str::<serde_json::Value>(value).ok()?["name"]
            .as_str()?
            .into(),
    )
}

impl Device {
    /// The name, and the path if there is one.
    pub fn describe(&self) -> String {
        match &self.path {
            Some(path) => format!("{} ({path})", self.name),
            None => self.name.clone(),
        }
    }

    pub fn source(&self) -> Result<gst::Element> {
        let element = self
            .handle
            .as_ref()
            .context("there is no such device")?
            .create_element(None)?;
        if !element
            .factory()
            .is_some_and(|factory| factory.name().starts_with("pipewire"))
        {
            return Ok(element);
        }
        // PipeWire offers a sink for a virtual source, and moves on to another device when one is unplugged.
        // It has few buffers, so a recording that falls behind must not hold them.
        let source = pipeline::element(
            "pipewiresrc always-copy=true stream-properties=props,node.dont-reconnect=true",
        )?;
        for name in ["path", "target-object"]
            .into_iter()
            .filter(|name| source.has_property(name))
        {
            source.set_property(name, element.property_value(name));
        }
        Ok(source)
    }
}
