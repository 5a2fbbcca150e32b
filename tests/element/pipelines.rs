//! The element in whole pipelines, and the built plugin in GStreamer's own tools.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output};

use gst::prelude::*;

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, Rig, element, faults, next_warning, seconds};
use crate::support::tools::offer_plugin;

const SOURCE: &str = "videotestsrc num-buffers=30 pattern=smpte75 \
                      ! video/x-raw,format=I420,width=96,height=64,framerate=10/1";

fn pipeline(description: &str) -> gst::Pipeline {
    crate::support::init();
    gst::parse::launch(description).unwrap().downcast().unwrap()
}

fn preroll(pipeline: &gst::Element, sink: &gst::Element) -> Picture {
    pipeline.set_state(gst::State::Paused).unwrap();
    pipeline.state(seconds(30.0)).0.unwrap();
    let sample: gst::Sample = sink.property("last-sample");
    Picture::from_buffer(&sample.caps_owned().unwrap(), sample.buffer().unwrap())
}

fn bars() -> Picture {
    let plain = pipeline(&format!("{SOURCE} ! fakesink name=sink"));
    let bars = preroll(plain.upcast_ref(), &plain.by_name("sink").unwrap());
    plain.set_state(gst::State::Null).unwrap();
    bars
}

#[test]
fn a_position_shows_the_same_picture_after_any_seek_or_restart() {
    let bars = bars();
    for backend in BACKENDS {
        let pipeline = pipeline(&format!(
            "{SOURCE} ! screenwarp {backend} ! fakesink name=sink"
        ));
        let sink = pipeline.by_name("sink").unwrap();
        for _cycle in 0..3 {
            Warp::by(0.0).check(&bars, &preroll(pipeline.upcast_ref(), &sink), backend);
            for (rate, start, stop) in [(1.0, 1.5, 2.5), (4.0, 0.5, 2.5), (-1.0, 0.0, 2.0)] {
                let (flags, set) = (
                    gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
                    gst::SeekType::Set,
                );
                pipeline
                    .seek(rate, flags, set, seconds(start), set, seconds(stop))
                    .unwrap();
                let output = preroll(pipeline.upcast_ref(), &sink);
                let pts = sink
                    .property::<gst::Sample>("last-sample")
                    .buffer()
                    .unwrap()
                    .pts()
                    .unwrap();
                assert!(pts >= seconds(0.5));
                Warp::by(3.0 * pts.seconds_f64()).check(&bars, &output, backend);
            }
            pipeline.set_state(gst::State::Playing).unwrap();
            assert_eq!(faults(&pipeline.bus().unwrap()), [""; 0]);
            pipeline.set_state(gst::State::Null).unwrap();
        }
    }
}

#[test]
fn it_works_as_playbins_video_filter() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bars.mkv");
    let record = format!("{SOURCE} ! matroskamux ! filesink location=bars.mkv");
    assert!(
        launch(folder.path(), &record)
            .output()
            .unwrap()
            .status
            .success()
    );
    let bars = bars();
    let sink = gst::ElementFactory::make("fakesink").build().unwrap();
    let playbin = gst::ElementFactory::make("playbin")
        .property("uri", glib::filename_to_uri(file, None).unwrap())
        .property("video-filter", element("rotation=2"))
        .property("video-sink", &sink)
        .build()
        .unwrap();
    let output = preroll(&playbin, &sink);
    playbin.set_state(gst::State::Null).unwrap();
    Warp::by(2.0).check(&bars, &output, "playbin");
}

#[test]
fn it_adds_no_latency_and_drops_frames_that_would_be_late() {
    let input = Picture::random(&caps("I420", 16, 16, ""), 1);
    let mut rig = Rig::new(CPU, &input.caps);
    rig.harness.set_upstream_latency(seconds(0.02));
    rig.warp(&input);
    assert_eq!(rig.harness.query_latency(), Some(seconds(0.02)));

    let late = gst::event::Qos::builder(gst::QOSType::Underflow, 2.0, 500_000_000);
    rig.harness
        .push_upstream_event(late.timestamp(seconds(0.1)).build());
    let mut doomed = input.buffer();
    doomed.make_mut().set_pts(seconds(0.2));
    rig.harness.push(doomed).unwrap();
    assert!(rig.harness.try_pull().is_none());
    Warp::by(6.0).check(&input, &rig.warp_at(&input, Some(2.0)), "after a drop");
}

/// `program`, set up to find the built plugin and to keep its files in `folder`.
pub fn tool(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    offer_plugin(command.current_dir(folder).env("XDG_DATA_HOME", folder));
    command
}

pub fn launch(folder: &Path, description: &str) -> Command {
    let mut command = tool("gst-launch-1.0", folder);
    command.arg("-q").args(description.split_whitespace());
    command
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

#[test]
fn without_drivers_auto_is_silent_and_gpu_says_why_it_fails() {
    let folder = tempfile::tempdir().unwrap();
    let run = |properties| {
        let line = format!("{SOURCE} ! screenwarp {properties} ! filesink location=out.yuv");
        let mut command = launch(folder.path(), &line);
        for drivers in [
            "VK_ICD_FILENAMES",
            "VK_DRIVER_FILES",
            "__EGL_VENDOR_LIBRARY_FILENAMES",
        ] {
            command.env(drivers, "none.json");
        }
        command.output().unwrap()
    };
    let auto = run("rotation=2");
    assert!(
        auto.status.success() && printed(&auto).is_empty(),
        "{auto:?}"
    );
    let (bars, frames) = (
        bars(),
        std::fs::read(folder.path().join("out.yuv")).unwrap(),
    );
    let first = Picture::from_buffer(&bars.caps, &gst::Buffer::from_slice(frames));
    Warp::by(2.0).check(&bars, &first, "no drivers");

    let gpu = run("backend=gpu");
    assert!(
        !gpu.status.success() && printed(&gpu).contains("no GPU adapter"),
        "{gpu:?}"
    );
}

#[test]
fn oversized_frames_are_refused_before_anything_is_allocated() {
    let folder = tempfile::tempdir().unwrap();
    // Fills the registry, which takes more memory than the cap allows.
    assert!(
        launch(folder.path(), "screenwarp --version")
            .output()
            .unwrap()
            .status
            .success()
    );
    for (size, refusal) in [
        ("width=32768,height=2", "can't handle caps"),
        ("width=16385,height=16384", "not-negotiated"),
        ("width=32767,height=32767", "not-negotiated"),
    ] {
        let source = format!("videotestsrc num-buffers=1 ! video/x-raw,format=RGBA,{size}");
        let (reader, writer) = std::io::pipe().unwrap();
        let mut capped = tool("prlimit", folder.path())
            .args(["--as=1073741824", "gst-launch-1.0"])
            .args(format!("{source} ! screenwarp ! fakesink").split(' '))
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        // gst-launch 1.22 prints an error that comes before its main loop runs, but never exits.
        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        let is_refused = lines.any(|line| line.contains(refusal));
        capped.kill().unwrap();
        capped.wait().unwrap();
        assert!(is_refused, "{size}");
    }
}

/// Read from the bus, as gst-launch may quit on the error before it has printed the warning.
#[test]
fn the_limit_on_pixels_is_named() {
    let pipeline = pipeline(
        "videotestsrc ! video/x-raw,format=GRAY8,width=16385,height=16384 ! screenwarp ! fakesink",
    );
    let _ = pipeline.set_state(gst::State::Paused);
    let warning = next_warning(&pipeline.bus().unwrap());
    pipeline.set_state(gst::State::Null).unwrap();
    let text = warning.unwrap();
    assert!(text.contains("268435456 pixels at most"), "{text}");
}

#[test]
fn a_caps_query_posts_nothing_and_a_refusal_names_the_limit() {
    let rig = Rig::around_unnegotiated(element(""));
    let (pad, huge) = (
        rig.element.static_pad("sink").unwrap(),
        caps("GRAY8", 16385, 16384, ""),
    );
    assert!(pad.query_caps(Some(&huge)).is_empty());
    assert_eq!(faults(&rig.bus), [""; 0]);
    assert!(!pad.query_accept_caps(&huge));
    assert!(faults(&rig.bus)[0].contains("268435456 pixels at most"));
}

#[test]
fn keyframes_work_as_typed_in_an_editing_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let effect = r#"screenwarp mode=twist keyframes="end-1.5=0,end=25;fade:end-0.5=0,end=1""#;
    let output = tool("ges-launch-1.0", folder.path())
        .args([
            "+test-clip",
            "white",
            "d=2.0",
            "+effect",
            effect,
            "--track-types=video",
        ])
        .args(["--video-caps=video/x-raw,width=64,height=48,framerate=10/1"])
        .args(["-o", "out.gray", "-f", "video/x-raw,format=GRAY8"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let frames = std::fs::read(folder.path().join("out.gray")).unwrap();
    let levels: Vec<_> = frames
        .chunks(64 * 48)
        .map(|frame| frame[64 * 24 + 32])
        .collect();
    assert!(
        levels[15] > 230 && (15..45).contains(&levels[19]),
        "{levels:?}"
    );
}

#[test]
fn enums_and_pads_are_marked_for_the_documentation() {
    crate::support::init();
    let mix = gst::ElementFactory::make("screenwarpmix").build().unwrap();
    let specs = mix.list_properties();
    let own = specs
        .iter()
        .filter(|spec| spec.owner_type() == mix.type_())
        .map(|spec| spec.value_type());
    let pad = mix.pad_template("sink_%u").unwrap().gtype();
    let types = Vec::from_iter(own.filter(|kind| kind.is_a(glib::Type::ENUM)).chain([pad]));
    assert!(types.len() > 10 && types.iter().all(|kind| kind.plugin_api_flags().is_some()));
}
