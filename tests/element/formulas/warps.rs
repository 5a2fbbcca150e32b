//! What holds for every named warp.

use gst::prelude::*;

use super::rig;
use crate::support::picture::{Picture, caps};
use crate::support::rig::{BACKENDS, CPU, ENGINES, Rig, element};

const TIME: Option<f64> = Some(0.4);

pub fn names() -> Vec<String> {
    let class = glib::EnumClass::with_type(element("").property_type("warp").unwrap()).unwrap();
    let names = Vec::from_iter(
        class.values()[1..]
            .iter()
            .map(|value| value.nick().to_owned()),
    );
    assert_eq!(names.len(), std::fs::read_dir(folder()).unwrap().count());
    names
}

fn folder() -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "shaders/warps"]
        .iter()
        .collect()
}

/// Gentle waves, so that positions which differ by a rounding give the same codes.
fn card(width: usize, height: usize) -> Picture {
    Picture::from_fn(&caps("GRAY8", width, height, ""), |_, x, y| {
        (128.0 + 60.0 * (0.31 * x as f64).sin() + 60.0 * (0.23 * y as f64).cos()) as u16
    })
}

fn draw(properties: &str, input: &Picture) -> Picture {
    Rig::new(properties, &input.caps).warp_at(input, TIME)
}

fn share_that_differs(first: &Picture, second: &Picture) -> f64 {
    let (first, second) = (&first.components[0].codes, &second.components[0].codes);
    first
        .iter()
        .zip(second)
        .filter(|(a, b)| a.abs_diff(**b) > 1)
        .count() as f64
        / first.len() as f64
}

#[test]
fn each_is_its_formula_and_the_same_on_every_engine() {
    let input = card(320, 180);
    for name in names() {
        let formula = std::fs::read_to_string(folder().join(format!("{name}.wgsl"))).unwrap();
        let expected = rig(CPU, &formula, &input.caps).warp_at(&input, TIME);
        assert!(
            share_that_differs(&expected, &input) > 0.1,
            "{name} does nothing"
        );
        assert_eq!(
            draw(&format!("{CPU} warp={name}"), &input).components,
            expected.components
        );
        for engine in ENGINES {
            let output = draw(&format!("{engine} warp={name}"), &input);
            assert_eq!(
                share_that_differs(&output, &expected),
                0.0,
                "{name} {engine}"
            );
        }
        let [cpu, gpu] =
            BACKENDS.map(|backend| draw(&format!("{backend} warp={name} antialias=true"), &input));
        assert!(cpu.mean_difference(&gpu) < 1.0, "{name}");
    }
}

#[test]
fn either_shape_gives_the_same_picture() {
    for input in [card(160, 90), card(90, 160)] {
        for name in names() {
            let [frame, circle] = ["frame", "circle"].map(|shape| {
                draw(
                    &format!("{CPU} warp={name} shape={shape} x-center=0.41"),
                    &input,
                )
            });
            assert_eq!(share_that_differs(&frame, &circle), 0.0, "{name}");
        }
    }
}

#[test]
fn with_no_amount_the_buffer_passes_through() {
    let input = card(64, 36);
    let idle = names()
        .into_iter()
        .map(|name| format!("warp={name} amount=0"));
    let others = [
        "warp=polar strength=0",
        "warp=shockwave",
        "warp=shockwave phase=3",
        "warp=bulge x-center=2",
    ];
    for properties in idle.chain(others.map(String::from)) {
        let buffer = input.buffer();
        let output = Rig::new(&format!("{CPU} {properties}"), &input.caps).pass(buffer.clone());
        assert_eq!(
            output.peek_memory(0).as_ptr(),
            buffer.peek_memory(0).as_ptr(),
            "{properties}"
        );
    }
}

#[test]
fn those_with_a_radius_keep_within_it() {
    let input = Picture::random(&caps("GRAY8", 320, 180, ""), 1);
    for (name, backend) in ["bulge", "pinch", "sphere", "shockwave", "stretch"]
        .into_iter()
        .flat_map(|name| BACKENDS.map(|backend| (name, backend)))
    {
        let output = draw(
            &format!("{backend} warp={name} radius=0.25 amount=3 antialias=true"),
            &input,
        );
        let changed = (0..320 * 180)
            .filter(|&at| output.components[0].codes[at] != input.components[0].codes[at]);
        let distances =
            changed.map(|at| f64::hypot((at % 320) as f64 - 159.5, (at / 320) as f64 - 89.5));
        assert!(
            (25.0..45.0).contains(&distances.fold(0.0, f64::max)),
            "{name} {backend}"
        );
    }
}

#[test]
fn those_that_move_loop_with_the_phase() {
    let input = card(160, 90);
    for name in ["ripple", "wave", "shockwave"] {
        let mut rig = Rig::new(&format!("{CPU} warp={name}"), &input.caps);
        let [start, middle, end, month] =
            [0.0, 0.5, 0.99999, 2_600_000.5].map(|t| rig.warp_at(&input, Some(t)));
        assert!(
            share_that_differs(&start, &middle) > 0.1 && share_that_differs(&start, &end) == 0.0,
            "{name}"
        );
        assert_eq!(month.components, middle.components);
    }
}
