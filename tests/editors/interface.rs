//! The plugins in a bare host.

use crate::frei0r::{Effect, built};

const SIZE: [u32; 2] = [70, 45];

/// Projects store the controls by position, so a new one can only go after all of these.
const RELEASED: &str = "preset settings strength keyframes keyframes-file easing repeat time-base cues cue-length cue-ramp \
    rotation speed mode shape x-center y-center radius zoom warp formula formula-file amount frequency phase phase-speed \
    noise noise-scale noise-speed noise-seed displacement-map map-type displacement shutter streak fade fade-shape color \
    glow glow-radius fringe saturation mask mask-channel mask-invert confine follow-file interpolation antialias edge \
    dissolve progress backend adapter n-threads instruction-set";

pub fn noise(size: [u32; 2], seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..size[0] * size[1]).map(|_| random.u32(..) | 0xff00_0000))
}

pub fn effect(name: &str, values: &[(&str, &str)]) -> Effect {
    let mut effect = Effect::new(&built(name), SIZE);
    values
        .iter()
        .for_each(|(name, text)| effect.set(name, text));
    effect
}

pub fn frame(effect: &mut Effect, time: f64) -> Vec<u32> {
    let (inputs, mut output) = ([noise(SIZE, 1), noise(SIZE, 2)], noise(SIZE, 3));
    let count = 1 + usize::from(effect.params.iter().any(|own| own.0 == "progress"));
    effect.update(time, &[&inputs[0][..], &inputs[1]][..count], &mut output);
    output
}

#[test]
fn the_controls_keep_their_places() {
    let of_filter = RELEASED.replace("dissolve progress ", "");
    for (name, released) in [
        ("screenwarp", of_filter.as_str()),
        ("screenwarpmix", RELEASED),
    ] {
        let names =
            Vec::from_iter(effect(name, &[]).params.iter().map(|own| own.0.clone())).join(" ");
        assert!(names.starts_with(released), "{names}");
    }
    let mut numbers = Vec::from_iter(
        screenwarp_engine::params::PARAMS
            .iter()
            .map(|param| param.number),
    );
    numbers.sort();
    assert!(
        numbers.iter().copied().eq(1..=numbers.len()),
        "a new parameter takes the next number"
    );
}

#[test]
fn a_default_is_not_set_unless_the_settings_say_so() {
    let draw = |values: &[(&str, &str)]| frame(&mut effect("screenwarp", values), 1.0);
    assert!(draw(&[("mode", "twist"), ("preset", "none")]) == noise(SIZE, 1));
    let preset = ("preset", "daydream");
    let plain = draw(&[preset]);
    assert!(
        draw(&[
            preset,
            ("fade", "0"),
            ("warp", "none"),
            ("color", "#000000")
        ]) == plain
    );
    let forced = draw(&[preset, ("settings", "fade=0")]);
    assert!(
        forced != plain
            && forced == draw(&[preset, ("fade", "0.5"), ("settings", "fade=1 fade=0")])
    );
    assert!(
        draw(&[("settings", "preset=daydream formula='p * 2'")])
            == draw(&[preset, ("formula", "p*2")])
    );
}

#[test]
fn a_frame_depends_only_on_the_controls_and_the_time() {
    let looks: [&[(&str, &str)]; 4] = [
        &[
            ("speed", "2"),
            ("noise", "0.1"),
            ("preset", ""),
            ("cue-length", "0"),
        ],
        &[
            ("speed", "-1"),
            ("noise", "0"),
            ("preset", "teleport-out"),
            ("cue-length", "3"),
        ],
        &[
            ("speed", "0"),
            ("noise", "0"),
            ("preset", "teleport-out"),
            ("cue-length", "0"),
        ],
        &[
            ("speed", "1"),
            ("noise", "7"),
            ("preset", "dizzy"),
            ("cue-length", "0"),
        ],
    ];
    for name in ["screenwarp", "screenwarpmix"] {
        let (mut used, mut random) = (effect(name, &[]), fastrand::Rng::with_seed(5));
        for _ in 0..40 {
            let (look, time) = (looks[random.usize(..4)], 3.0 * random.f64());
            look.iter().for_each(|(name, text)| used.set(name, text));
            assert!(
                frame(&mut used, time) == frame(&mut effect(name, look), time),
                "{name} {look:?} {time}"
            );
        }
    }
}

#[test]
fn the_end_is_the_cue_length_and_progress_runs_unless_it_is_set() {
    let mut ending = effect(
        "screenwarp",
        &[("preset", "teleport-out"), ("cue-length", "5")],
    );
    assert!(frame(&mut ending, 3.4) == noise(SIZE, 1));
    assert!(
        frame(&mut ending, 5.0)
            .iter()
            .all(|&pixel| pixel == 0xffff_f2e4)
    );

    let mut mix = effect("screenwarpmix", &[("cue-length", "2")]);
    let running = [0.0, 0.5, 2.0].map(|time| frame(&mut mix, time));
    assert!(running[0] == noise(SIZE, 1) && running[2] == noise(SIZE, 2));
    for (progress, expected) in ["0", "0.25", "1"].into_iter().zip(running) {
        mix.set("progress", progress);
        assert!(frame(&mut mix, 1.3) == expected, "{progress}");
    }
}

#[test]
fn no_value_time_or_size_harms_the_host_and_unloading_is_safe() {
    for size in [[0, 0], [1, 1], [40_000, 1], [640, 480]] {
        for backend in ["cpu", "gpu"] {
            // Each is unloaded while its threads may still run.
            let mut effect = Effect::new(&built("screenwarp"), size);
            effect.set(
                "settings",
                &format!("preset=dizzy speed=100 backend={backend}"),
            );
            let (input, mut output) = (noise(size, 1), noise(size, 2));
            for time in [f64::NAN, f64::INFINITY, -1e300, 0.5] {
                effect.update(time, &[&input], &mut output);
            }
            assert_eq!(
                output == input,
                size[0] == 0 || size[0] == 40_000,
                "{size:?}"
            );
        }
    }
    for (name, _) in effect("screenwarp", &[]).params.clone() {
        for text in ["nan", "-1e300", "'"] {
            let drawn = frame(&mut effect("screenwarp", &[(&name, text)]), 1.0);
            assert!(drawn == noise(SIZE, 1), "{name}={text}");
        }
    }
}

#[test]
fn the_libraries_link_neither_gstreamer_nor_ffmpeg() {
    for name in ["screenwarp", "screenwarpmix"] {
        let needed = std::process::Command::new("ldd")
            .arg(built(name))
            .output()
            .unwrap()
            .stdout;
        let needed = String::from_utf8(needed).unwrap();
        assert!(
            needed.contains("libc.so")
                && !["libgst", "libglib", "libav"]
                    .iter()
                    .any(|start| needed.contains(start)),
            "{needed}"
        );
    }
}

#[test]
fn hidden_colour_never_shows_and_an_opaque_frame_stays_opaque() {
    let mut effect = effect("screenwarp", &[("rotation", "3"), ("edge", "color")]);
    assert!(
        frame(&mut effect, 0.0)
            .iter()
            .all(|pixel| pixel >> 24 == 0xff)
    );
    let (hidden_red, blue) = (0x0000_00ff, 0xffff_0000);
    let input = Vec::from_iter(
        noise(SIZE, 1)
            .iter()
            .map(|pixel| [hidden_red, blue][*pixel as usize % 2]),
    );
    let mut output = input.clone();
    effect.update(0.0, &[&input], &mut output);
    assert!(
        output != input
            && output
                .iter()
                .all(|pixel| pixel >> 24 == 0 || pixel & 0xff == 0)
    );
}
