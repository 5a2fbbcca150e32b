//! `screenwarp devices`.

use std::io::Write;

use anyhow::Result;
use screenwarp_engine::render::{self, Adapter, BackendOptions, Renderer};

use super::live::{devices, pipeline};

pub fn run() -> Result<()> {
    pipeline::init()?;
    let cameras = devices::cameras()
        .iter()
        .map(devices::Device::describe)
        .collect();
    let describe = |adapter: &Adapter| {
        let kind = if adapter.is_hardware() {
            "hardware"
        } else {
            "software"
        };
        format!("{} ({kind})", adapter.name())
    };
    let cpu = Renderer::new(&BackendOptions::default())?.active();
    let (auto, why) = render::report::choice_and_reason();

    let mut out = std::io::stdout().lock();
    for (heading, lines) in [
        ("Cameras", cameras),
        (
            "GPU adapters",
            render::adapters().iter().map(describe).collect(),
        ),
        ("CPU instruction set", vec![cpu.to_string()]),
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
