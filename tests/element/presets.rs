//! Built-in presets. Those that users save are tested with the command, in a home of their own.

use gst::prelude::*;

use crate::pipelines::launch;
use crate::support::picture::{Picture, caps};
use crate::support::rig::{Rig, element, faults, start_error};

const LIVE: [&str; 10] = [
    "daydream",
    "memory",
    "teleport",
    "shockwave",
    "heat-haze",
    "dizzy",
    "dream",
    "teleport-in",
    "flashback",
    "underwater",
];

#[test]
fn built_in_presets_are_listed_described_and_work_without_a_duration() {
    let input = Picture::random(&caps("I420", 32, 32, ""), 1);
    for name in LIVE {
        let element = element("backend=cpu n-threads=3");
        let presets = element.dynamic_cast_ref::<gst::Preset>().unwrap();
        assert!(presets.preset_names().contains(&name.into()));
        assert!(
            presets
                .meta(name, "comment")
                .is_some_and(|comment| comment.len() > 20)
        );
        presets.load_preset(name).unwrap();
        assert_eq!(element.property::<u32>("n-threads"), 3);

        let mut rig = Rig::around(element, &input.caps);
        let [early, late] = [0.4, 1.0].map(|t| rig.warp_at(&input, Some(t)).components);
        assert!(early != input.components && early != late, "{name}");
        assert_eq!(faults(&rig.bus), [""; 0]);
    }
}

#[test]
fn presets_store_the_look_and_not_the_machine() {
    let presets = element("").dynamic_cast::<gst::Preset>().unwrap();
    let stored = presets.property_names();
    assert!(stored.contains(&"keyframes".into()));
    assert!(
        [
            "backend",
            "adapter",
            "n-threads",
            "strength",
            "cues",
            "cue-length",
            "cue-ramp"
        ]
        .iter()
        .all(|name| !stored.contains(&(*name).into()))
    );
    assert!(presets.load_preset("no such preset").is_err());
}

#[test]
fn teleport_out_works_from_a_launch_line_with_no_file_installed() {
    let folder = tempfile::tempdir().unwrap();
    let line = "videotestsrc num-buffers=60 pattern=black ! video/x-raw,format=GRAY8,width=8,height=8 \
                ! screenwarp preset=teleport-out ! filesink location=out.gray";
    assert!(launch(folder.path(), line).status().unwrap().success());
    let frames = std::fs::read(folder.path().join("out.gray")).unwrap();
    assert!(frames[0] <= 16 && frames[frames.len() - 1] > 230);
}

#[test]
fn loading_a_preset_forgets_the_last_one_and_what_it_overrides() {
    let element = element("radius=2 shape=circle");
    let presets = element.dynamic_cast_ref::<gst::Preset>().unwrap();
    presets.load_preset("dream").unwrap();
    element.set_property("noise-scale", 3.0);
    presets.load_preset("flashback").unwrap();
    presets.load_preset("teleport-in").unwrap();
    assert!(!element.property::<bool>("repeat"));
    let numbers = ["radius", "noise", "noise-scale"].map(|name| element.property::<f64>(name));
    assert_eq!(numbers, [0.5, 0.0, 3.0]);

    let input = Picture::random(&caps("I420", 32, 32, ""), 1);
    let [switched, direct] = [&["dream", "underwater"][..], &["underwater"]].map(|names| {
        let mut rig = Rig::new("backend=cpu", &input.caps);
        let draw = |name: &&str| {
            rig.element
                .dynamic_cast_ref::<gst::Preset>()
                .unwrap()
                .load_preset(name)
                .unwrap();
            rig.warp(&input).components
        };
        names.iter().map(draw).collect::<Vec<_>>().pop()
    });
    assert_eq!(switched, direct);
}

#[test]
fn a_launch_line_takes_a_preset_with_a_change_in_either_order() {
    let folder = tempfile::tempdir().unwrap();
    let frames = |properties: &str| {
        let line = format!(
            "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48 \
             ! screenwarp backend=cpu {properties} ! fdsink"
        );
        let output = launch(folder.path(), &line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let by_hand = frames(
        "zoom=1.06 streak=1 warp=wave amount=0.16 frequency=1.3 phase-speed=0.25 fade=0.9 \
         glow=0.32 glow-radius=0.04 fringe=0.25 saturation=1.35 fade-shape=edges color=0xffffefd6 edge=mirror",
    );
    assert!(frames("preset=daydream fade=0.9") == by_hand);
    assert!(frames("fade=0.9 preset=daydream") == by_hand);
    let plain = frames("preset=daydream");
    assert!(plain != by_hand && frames("@preset=daydream fade=0.9") == plain);
}

#[test]
fn reading_gives_the_value_in_force_and_each_change_of_it_is_notified() {
    let (element, (sender, names)) = (element("fade=0.9 edge=mirror"), std::sync::mpsc::channel());
    element.connect_notify(None, move |_, spec| sender.send(spec.name()).unwrap());
    let notified = || {
        let mut names = Vec::from_iter(names.try_iter());
        names.sort_unstable();
        names.join(" ")
    };
    let numbers = || ["fade", "noise"].map(|name| element.property::<f64>(name));
    element.set_property("preset", "underwater");
    assert_eq!(
        notified(),
        "color noise noise-scale noise-speed preset shape"
    );
    assert_eq!(numbers(), [0.9, 0.03]);
    element.emit_by_name::<()>("reset", &[&"fade"]);
    assert_eq!((notified().as_str(), numbers()), ("fade", [0.22, 0.03]));
    element.emit_by_name::<()>("reset", &[&"preset"]);
    assert_eq!(
        (element.property::<f64>("speed"), numbers()),
        (3.0, [0.0, 0.0])
    );
}

#[test]
fn an_unknown_name_fails_the_start_or_warns_while_playing() {
    assert!(start_error(&element("preset=nightmare")).contains("daydream, dizzy"));
    let rig = Rig::new("backend=cpu preset=dream", &caps("I420", 8, 8, ""));
    rig.set("preset=nightmare");
    rig.element.emit_by_name::<()>("reset", &[&"wobble"]);
    let faults = faults(&rig.bus);
    assert!(faults[0].starts_with("warning") && faults[0].contains("daydream, dizzy"));
    assert!(faults[1].starts_with("warning") && faults[1].contains("\"wobble\""));
    assert_eq!(rig.element.property::<String>("preset"), "dream");
}

#[test]
fn a_preset_that_is_refused_while_playing_changes_nothing() {
    let input = Picture::random(&caps("I420", 32, 32, ""), 1);
    let mut rig = Rig::new("backend=cpu rotation=1 mode=swirl fade=0.2", &input.caps);
    let before = rig.warp_at(&input, Some(0.0)).components;
    let presets = rig.element.dynamic_cast_ref::<gst::Preset>().unwrap();
    presets.load_preset("teleport-out").unwrap();
    for t in [0.1, 0.2, 0.3] {
        assert!(rig.warp_at(&input, Some(t)).components == before, "{t}");
    }
    assert!(matches!(&faults(&rig.bus)[..], [one] if one.contains("duration")));
    assert_eq!(rig.element.property::<f64>("fade"), 0.2);
}

#[test]
fn the_steady_ones_loop_in_four_seconds_and_the_one_shots_end_as_they_begin() {
    let input = crate::blur::ordinary("I420", 0.0);
    let frames = |name: &str, times: [f64; 2]| {
        let mut rig = Rig::new("backend=cpu", &input.caps);
        rig.element
            .dynamic_cast_ref::<gst::Preset>()
            .unwrap()
            .load_preset(name)
            .unwrap();
        times.map(|t| rig.warp_at(&input, Some(t)))
    };
    for name in ["daydream", "heat-haze", "dizzy"] {
        let [start, end] = frames(name, [0.0, 4.0]);
        assert!(start.mean_difference(&end) < 0.01, "{name}");
    }
    for (name, length) in [("teleport", 1.5), ("shockwave", 1.5), ("memory", 3.0)] {
        assert!(
            frames(name, [0.0, length])
                .iter()
                .all(|frame| frame.components == input.components),
            "{name}"
        );
    }
}
