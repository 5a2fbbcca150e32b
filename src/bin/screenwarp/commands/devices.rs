//! `screenwarp devices`.

use std::io::Write;

use anyhow::Result;
use gst::prelude::*;

use super::live::camera;
use crate::pipeline::{self, Pipeline};

pub fn run() -> Result<()> {
    let cameras = camera::devices(camera::CAMERAS)
        .iter()
        .map(camera::describe)
        .collect();
    let adapters = gstscreenwarp::adapters();
    let describe = |(name, is_hardware): &(&str, bool)| {
        format!(
            "{name} ({})",
            if *is_hardware { "hardware" } else { "software" }
        )
    };
    let (auto, why) = gstscreenwarp::automatic_backend();

    let mut out = std::io::stdout().lock();
    for (heading, lines) in [
        ("Cameras", cameras),
        ("GPU adapters", adapters.iter().map(describe).collect()),
        ("CPU instruction set", vec![cpu()?]),
        ("backend=auto takes", vec![format!("{auto}, because {why}")]),
    ] {
        let lines = if lines.is_empty() {
            "none".into()
        } else {
            lines.join("\n  ")
        };
        writeln!(out, "{heading}:\n  {lines}")?;
    }
    Ok(())
}

fn cpu() -> Result<String> {
    let (pipeline, element) = (Pipeline::new(), pipeline::element("screenwarp")?);
    element.set_property_from_str("backend", "cpu");
    pipeline.add(std::slice::from_ref(&element))?;
    pipeline.start(gst::State::Paused)?;
    Ok(element.property("active-backend"))
}
