//! The GPU back end: its pixels against the reference, and its time against a bare round trip and
//! against the CPU. An argument picks the adapter by a part of its name.

#[path = "../contender.rs"]
mod contender;
mod gl_twirl;
#[path = "../race.rs"]
mod race;
mod round_trip;
#[path = "../../tests/support/mod.rs"]
mod support;

use contender::{Video, through};
use gst::prelude::*;
use support::picture::{FORMATS, Picture, caps};
use support::reference::{EDGES, INTERPOLATIONS, MODES, Warp};
use support::rig::{CPU, GPU, Rig, element};

fn main() {
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let on_gpu = |properties: &str, caps: &gst::Caps| {
        let element = element(&format!("{GPU} {properties}"));
        element.set_property("adapter", &wanted);
        Rig::around(element, caps)
    };
    let active = on_gpu("", &caps("NV12", 2, 2, "")).active_backend();
    let gpu = round_trip::Gpu::open(&active);
    println!("{active}");
    if gpu.is_software {
        println!("This adapter is software: the times below say nothing about any GPU.");
    }

    let mut cases: Vec<_> = FORMATS
        .iter()
        .map(|format| caps(format, 322, 181, ""))
        .collect();
    cases.push(caps("NV12", 3840, 2160, ""));
    for (index, caps) in cases.iter().enumerate() {
        let warp = Warp {
            mode: MODES[index % MODES.len()],
            edge: EDGES[index % EDGES.len()],
            interpolation: INTERPOLATIONS[index % INTERPOLATIONS.len()],
            ..Warp::by(3.0)
        };
        let input = Picture::random(caps, 1);
        warp.check(
            &input,
            &on_gpu(&warp.properties(), caps).warp(&input),
            &active,
        );
    }
    println!(
        "Pixels match the reference in {} formats, and at 4K.",
        FORMATS.len()
    );

    let rgba = Video {
        format: "RGBA",
        width: 1920,
        height: 1080,
    };
    let twirl = || gl_twirl::gl_filter(gl_twirl::TWIRL, rgba);
    if !gpu.is_software {
        let rate = gl_twirl::rate_at_4k(10_000);
        println!("  glscreenwarp at 4K, in frames a second: {rate:.0?}");
    } else if let (Some(first), Some(second), Some(in_gl)) = (
        twirl(),
        twirl(),
        gl_twirl::gl_filter("glscreenwarp speed=1", rgba),
    ) {
        let ours = through(on_gpu("speed=1", &rgba.caps()).harness, rgba);
        race::race("RGBA 1920x1080, over gleffects' twirl", 21, ours, first);
        race::race("glscreenwarp, over gleffects' twirl", 21, in_gl, second);
    }

    let rounds = if gpu.is_software { 3 } else { 101 };
    for (width, height) in [(320, 240), (1280, 720), (1920, 1080), (3840, 2160)] {
        let video = Video {
            format: "NV12",
            width,
            height,
        };
        let ours = || through(on_gpu("speed=1", &video.caps()).harness, video);
        let name = |peer| format!("NV12 {width}x{height}, over {peer}");
        let seconds = race::race(
            &name("a bare round trip"),
            rounds,
            ours(),
            gpu.round_trip(video),
        );
        let cpu = through(
            Rig::new(&format!("{CPU} speed=1"), &video.caps()).harness,
            video,
        );
        race::race(&name("the CPU"), rounds, ours(), cpu);
        if !gpu.is_software {
            println!("  {:.0} frames a second", 1.0 / seconds);
        }
    }
}
