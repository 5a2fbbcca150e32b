//! What release 0.1 (c373c1e) promised. That release wrote the files in `released/`, and they must
//! never change.

use std::path::PathBuf;

use glib::{ParamFlags, ParamSpec};
use gst::prelude::*;

use crate::pipelines::launch;
use crate::support::changelog::old_look;
use crate::support::picture::{Picture, caps};
use crate::support::rig::{BACKENDS, Rig, element};

const SIZE: [usize; 2] = [96, 54];

/// The name of each picture, and the times of its frames in a clip of 4 s.
const PICTURES: [(&str, [f64; 3]); 6] = [
    ("dream", [0.0, 1.3, 3.9]),
    ("flashback", [0.4, 1.2, 2.3]),
    ("teleport-in", [0.4, 0.8, 1.2]),
    ("teleport-out", [2.8, 3.2, 3.6]),
    ("underwater", [0.0, 1.3, 3.9]),
    ("noise", [0.0, 1.3, 3.9]),
];
const NOISE: &str = "rotation=0 noise=0.06 noise-scale=11 noise-speed=2 noise-seed=7";

fn pinned(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/element/released", name]
        .iter()
        .collect()
}

fn describe(spec: &ParamSpec) -> Vec<String> {
    let (name, kind) = (spec.name(), spec.value_type());
    // A string that is unset cannot be written.
    let default = spec.default_value().serialize().unwrap_or("none".into());
    let mut facts = vec![format!("is a {kind}"), format!("defaults to {default}")];
    for (flag, fact) in [
        (ParamFlags::READABLE, "can be read"),
        (ParamFlags::WRITABLE, "can be set"),
        (gst::PARAM_FLAG_CONTROLLABLE, "takes control bindings"),
        (gst::PARAM_FLAG_MUTABLE_PLAYING, "changes while playing"),
    ] {
        facts.extend(spec.flags().contains(flag).then(|| fact.into()));
    }
    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
        facts.push(format!("is {} to {}", spec.minimum(), spec.maximum()));
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        facts.push(format!("is {} to {}", spec.minimum(), spec.maximum()));
    } else if let Some(class) = glib::EnumClass::with_type(kind) {
        let choices = class.values().iter();
        facts.extend(choices.map(|choice| format!("has {} as {}", choice.nick(), choice.value())));
    }
    facts.iter().map(|fact| format!("{name} {fact}")).collect()
}

fn interface() -> Vec<String> {
    let element = element("");
    let kind = element.type_();
    let ancestors = std::iter::successors(Some(kind), |kind| kind.parent());
    let kinds = ancestors.chain(kind.interfaces().to_vec());
    let mut facts: Vec<_> = kinds
        .map(|kind| format!("the element is a {kind}"))
        .collect();

    let specs = element.list_properties();
    let specs = specs.iter().filter(|spec| spec.owner_type() == kind);
    facts.extend(specs.flat_map(describe));

    let restart = glib::subclass::SignalId::lookup("restart", kind).unwrap();
    let restart = restart.query();
    assert!(restart.flags().contains(glib::SignalFlags::ACTION));
    facts.push(format!("restart takes {} arguments", restart.n_params()));

    let presets = element.dynamic_cast_ref::<gst::Preset>().unwrap();
    let names = presets.preset_names().into_iter();
    facts.extend(names.map(|name| format!("there is a preset {name}")));
    facts
}

#[test]
fn every_released_name_default_and_range_stands() {
    let facts = interface();
    let promises = std::fs::read_to_string(pinned("interface.txt")).unwrap();
    let broken = promises
        .lines()
        .filter(|line| !facts.contains(&(*line).into()));
    assert_eq!(broken.collect::<Vec<_>>(), [""; 0]);
}

/// Waves that cross, so that a shift in any direction shows.
fn card() -> Picture {
    Picture::from_fn(&caps("RGB", SIZE[0], SIZE[1], ""), |component, x, y| {
        let (x, y) = (x as f64, y as f64);
        let phase = [0.41 * x, 0.37 * y, 0.13 * x + 0.19 * y][component];
        (128.0 + 100.0 * phase.sin()) as u16
    })
}

/// The frames at `times`, one below the other.
fn strip(name: &str, times: [f64; 3], backend: &str) -> image::RgbImage {
    let card = card();
    let mut rig = Rig::new(backend, &card.caps);
    rig.set_duration(4.0);
    match name {
        "noise" => rig.set(NOISE),
        "underwater" => rig.set("preset=underwater"),
        _ => rig.set(&old_look(name).join(" ")),
    }
    let frames = times.map(|t| rig.warp_at(&card, Some(t)));
    image::RgbImage::from_fn(SIZE[0] as u32, 3 * SIZE[1] as u32, |x, y| {
        let (x, y) = (x as usize, y as usize);
        let components = &frames[y / SIZE[1]].components;
        image::Rgb([0, 1, 2].map(|index| components[index].at(x, y % SIZE[1]) as u8))
    })
}

#[test]
fn the_released_looks_and_noise_can_be_drawn_as_they_were() {
    for (name, times) in PICTURES {
        let then = image::open(pinned(&format!("{name}.png"))).unwrap();
        for backend in BACKENDS {
            let now = strip(name, times, backend);
            let differences = now.iter().zip(then.as_bytes()).map(|(a, b)| a.abs_diff(*b));
            let mean = differences.clone().map(f64::from).sum::<f64>() / now.len() as f64;
            println!("{name} {backend}: a mean of {mean:.2}");
            // Anti-aliased pictures may change, by a mean of one code.
            match name.starts_with("teleport") || name == "flashback" {
                true => assert!(mean <= 1.0, "{name} {backend}"),
                false => assert!(differences.max().unwrap() <= 1, "{name} {backend}"),
            }
        }
    }
}

/// GStreamer keeps presets in the user's folder, so this runs in a process with its own.
#[test]
fn a_preset_that_the_release_saved_gives_the_look_that_was_saved() {
    const SAVED: &str = "mode=exponential shape=circle x-center=0.3 y-center=0.6 radius=1.5 \
        speed=0.7 keyframes=0=2,50%=90deg;fade:0=0.25,0.2=0 easing=linear repeat=true \
        time-base=running noise=0.02 noise-scale=5 noise-speed=3 noise-seed=9 \
        interpolation=bicubic antialias=true edge=color color=0xff336699";
    let folder = tempfile::tempdir().unwrap();
    let presets = folder.path().join("gstreamer-1.0/presets");
    std::fs::create_dir_all(&presets).unwrap();
    let file = "GstScreenWarp.prs";
    std::fs::copy(pinned(file), presets.join(file)).unwrap();
    let frames = |properties: &str| {
        let line = format!(
            "videotestsrc num-buffers=12 ! video/x-raw,format=I420,width=64,height=48 \
             ! screenwarp backend=cpu {properties} ! fdsink"
        );
        let output = launch(folder.path(), &line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let loaded = frames("@preset=everything");
    assert!(loaded == frames(SAVED) && loaded != frames(""));
}
