//! What earlier releases stored, and the upgrade steps of the changelog. Those releases wrote the
//! presets in `released/` and drew its strips of frames, which must never change.

use std::path::{Path, PathBuf};

use crate::changelog::old_look;
use crate::sandbox::{Run, Sandbox, mean_error};

const PRESETS: &str = "../data/gstreamer-1.0/presets/GstScreenWarp.prs";
const TRANSITION: &str = "transition card.mov other.mov --duration 2";

fn pinned(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/command/released")
        .join(name)
}

/// With `card.mov` and `other.mov`, which have four frames in two seconds.
fn with_cards() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["card", "other"] {
        sandbox.write(
            "still.png",
            std::fs::read(pinned(&format!("{name}.png"))).unwrap(),
        );
        sandbox.ffmpeg(&format!(
            "-loop 1 -framerate 2 -i still.png -t 2 -c:v png {name}.mov"
        ));
    }
    sandbox
}

fn drawn(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    sandbox
        .screenwarp(&format!(
            "{arguments} --backend cpu --codec ffv1 -o out.mkv --force"
        ))
        .ends(0, &[]);
    sandbox.pixels("out.mkv", "null", "rgb24")
}

/// Instruction sets round differently, by one code.
#[track_caller]
fn assert_as_released(now: &[u8], strip: &Path) {
    let then = image::open(strip).unwrap().into_rgb8();
    let worst = now
        .iter()
        .zip(then.iter())
        .map(|(a, b)| a.abs_diff(*b))
        .max();
    let mean = mean_error(now, &then);
    assert!(
        worst <= Some(1) && mean < 0.1,
        "{strip:?} is off by {mean}, and by {worst:?} at most"
    );
}

#[test]
fn the_presets_that_a_release_saved_draw_what_they_drew() {
    for (release, count) in [("c373c1e", 7), ("c7f5a2c", 11)] {
        let sandbox = with_cards();
        let stored = std::fs::read(pinned(release).join("GstScreenWarp.prs")).unwrap();
        sandbox.write(PRESETS, &stored);
        // Saving rewrites the file.
        sandbox
            .screenwarp("presets save new --noise 0.1")
            .ends(0, &[]);
        let strips = pinned(release)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let strips = Vec::from_iter(strips.filter(|path| path.extension().unwrap() == "png"));
        assert_eq!(strips.len(), count);
        for strip in strips {
            let name = strip.file_stem().unwrap().display();
            assert_as_released(
                &drawn(&sandbox, &format!("render card.mov --preset {name}")),
                &strip,
            );
            for form in ["@preset", "preset"] {
                let line = format!(
                    "filesrc location=card.mov ! qtdemux ! pngdec ! screenwarp backend=cpu {form}={name} \
                     ! filesink location=out.rgb"
                );
                Run::of(&mut sandbox.with_plugin("gst-launch-1.0", &line)).ends(0, &[]);
                assert_as_released(&sandbox.read("out.rgb"), &strip);
            }
        }
    }
}

fn old_flags(preset: &str) -> Vec<String> {
    old_look(preset)
        .iter()
        .map(|pair| format!("--{pair}"))
        .collect()
}

/// With the cards, and the preset `old-teleport`.
fn with_old_teleport() -> Sandbox {
    let sandbox = with_cards();
    let flags = old_flags("teleport").join(" ");
    sandbox
        .screenwarp(&format!("presets save old-teleport {flags}"))
        .ends(0, &[]);
    sandbox
}

#[test]
fn each_upgrade_step_that_adds_flags_gives_the_old_picture() {
    let sandbox = with_old_teleport();
    let mut flashback = old_flags("flashback");
    flashback.retain(|flag| !flag.starts_with("--keyframes"));
    sandbox
        .screenwarp("presets save far --zoom 0.5")
        .ends(0, &[]);
    for (strip, old, step) in [
        ("noise", "render card.mov --noise 0.02", "--speed 3"),
        (
            "vignette",
            "render card.mov --fade 0.3 --fade-shape edges",
            "--speed 3",
        ),
        (
            "own-keyframes",
            "render card.mov --keyframes 0=0,2=2",
            &flashback.join(" "),
        ),
        (
            "wave-transition",
            &format!("{TRANSITION} --warp wave"),
            "--preset old-teleport",
        ),
        (
            "keyed-transition",
            &format!("{TRANSITION} --zoom 1 --keyframes zoom:0=1,2=3"),
            "--preset underwater",
        ),
        (
            "edge",
            &format!("{TRANSITION} --preset far"),
            "--edge clamp",
        ),
        (
            "live-twist",
            "live --uri card.mov --no-window --mode twist",
            "--speed 3",
        ),
    ] {
        let strip = pinned(&format!("upgrades/{strip}.png"));
        let now = drawn(&sandbox, &format!("{old} {step}"));
        let then = image::open(&strip).unwrap().into_rgb8();
        match step {
            // This look has long smears, which the release drew softer.
            "--preset old-teleport" => assert!(mean_error(&now, &then) < 0.15),
            _ => assert_as_released(&now, &strip),
        }
        assert!(mean_error(&drawn(&sandbox, old), &then) > 2.0, "{old}");
    }
}

#[test]
fn each_upgrade_step_that_rewrites_a_line_gives_the_old_picture() {
    let sandbox = with_old_teleport();
    sandbox.write("keys.txt", "zoom:0=1,1=2");
    sandbox.write("half.wgsl", "p * 0.5");
    sandbox
        .screenwarp("presets save filed --formula-file half.wgsl")
        .ends(0, &[]);
    let dream = old_flags("dream").join(" ");
    for (strip, line) in [
        // It was `--preset dream`.
        (
            "keyframes-file",
            &*format!("render card.mov --keyframes-file keys.txt {dream}"),
        ),
        // It had `--formula p*2` too.
        ("own-formula", "render card.mov --preset filed"),
        // It was `--color 112233`.
        (
            "color",
            "render card.mov --rotation 0 --fade 0.5 --color 0xff112233",
        ),
        // It had `--keyframes strength:0=0,2=1` too.
        (
            "strength-track",
            &format!("{TRANSITION} --zoom 1.2 --preset old-teleport"),
        ),
    ] {
        let strip = pinned(&format!("upgrades/{strip}.png"));
        assert_as_released(&drawn(&sandbox, line), &strip);
    }
}
