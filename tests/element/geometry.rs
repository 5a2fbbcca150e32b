//! Where pixels are read from.

use crate::support::picture::{Picture, caps};
use crate::support::reference::{MODES, Warp};
use crate::support::rig::{BACKENDS, CPU, ENGINES, Rig};

/// A picture whose code is 32 times its pixel position along `axis`.
pub fn ramp(caps: &gst::Caps, axis: usize) -> Picture {
    Picture::from_fn(caps, |_, x, y| 32 * [x, y][axis] as u16 + 16)
}

#[test]
fn documented_check_values_hold() {
    let warp = |angle, mode, circle| Warp {
        mode,
        circle,
        ..Warp::by(angle)
    };
    let zoomed = Warp {
        zoom: 2.0,
        ..Warp::by(3.0)
    };
    for (warp, aspect, expected) in [
        (Warp::by(3.0), (1, 1), [839.065, 273.478]),
        (
            Warp {
                center: [0.25, 0.5],
                ..warp(3.0, "twist", false)
            },
            (1, 1),
            [530.330, 70.094],
        ),
        (warp(3.0, "twirl", true), (1, 1), [851.013, 218.562]),
        (warp(-3.0, "swirl", true), (4, 3), [1231.517, 369.333]),
        (warp(3.0, "smooth", false), (1, 1), [564.059, 378.574]),
        (
            Warp {
                radius: 2.0,
                ..warp(3.0, "exponential", false)
            },
            (1, 1),
            [651.355, 326.646],
        ),
        (warp(1.0, "rotate", true), (1, 1), [888.410, 208.224]),
        (zoomed.clone(), (1, 1), [992.214, 403.666]),
        (
            Warp {
                strength: 0.5,
                ..zoomed
            },
            (1, 1),
            [1043.546, 351.262],
        ),
    ] {
        let ratio = f64::from(aspect.0) / f64::from(aspect.1);
        let formula = warp.source([1200.5, 300.5], [1920.0, 1080.0], ratio);
        let more = format!(",pixel-aspect-ratio={}/{}", aspect.0, aspect.1);
        let caps = caps("GRAY16_LE", 1920, 1080, &more);
        for axis in 0..2 {
            assert!((formula[axis] - expected[axis]).abs() < 0.001, "{warp:?}");
            let input = ramp(&caps, axis);
            for engine in ENGINES {
                let mut rig = Rig::new(&format!("{engine} {}", warp.properties()), &caps);
                let found = f64::from(rig.warp(&input).components[0].at(1200, 300)) / 32.0;
                assert!(
                    (found - expected[axis]).abs() < 1.0 / 48.0,
                    "{found} {engine} {warp:?}"
                );
            }
        }
    }
}

/// A zigzag of 256 codes a pixel shows a position's error to 1/512 px. Its period divides the
/// frame, so that with `edge=wrap` positions outside the frame count too.
#[test]
fn positions_are_within_a_32nd_of_a_pixel_at_4k() {
    const SIZE: [usize; 2] = [3840, 2160];
    let zigzag = |index: f64| 256.0 * (index.rem_euclid(240.0) - 120.0).abs();
    let caps = caps("GRAY16_LE", SIZE[0], SIZE[1], "");
    let inputs =
        [0, 1].map(|axis| Picture::from_fn(&caps, |_, x, y| zigzag([x, y][axis] as f64) as u16));
    let strong = |mode, center, radius| Warp {
        mode,
        center,
        radius,
        edge: "wrap",
        ..Warp::by(30.0)
    };
    let mut warps = MODES.map(|mode| strong(mode, [0.3, 0.6], 0.8)).to_vec();
    warps.extend(MODES.map(|mode| strong(mode, [-1.0, 2.0], 4.0)));
    warps.push(Warp {
        circle: true,
        ..strong("spiral", [2.0, 2.0], 0.5)
    });

    for backend in BACKENDS {
        let mut rig = Rig::new(backend, &caps);
        for (warp, axis) in warps.iter().flat_map(|warp| [(warp, 0), (warp, 1)]) {
            rig.set(&warp.properties());
            let output = rig.warp(&inputs[axis]);
            let errors = output.components[0]
                .codes
                .iter()
                .enumerate()
                .step_by(37)
                .map(|(at, &code)| {
                    let position = [at % SIZE[0], at / SIZE[0]].map(|index| index as f64 + 0.5);
                    let source = warp.source(position, SIZE.map(|side| side as f64), 1.0);
                    (f64::from(code) - zigzag(source[axis] - 0.5)).abs() / 256.0
                });
            let worst = errors.fold(0.0, f64::max);
            // The one documented exception.
            let promised = if warp.mode == "smooth" && warp.center[0] < 0.0 {
                1.0 / 20.0
            } else {
                1.0 / 32.0
            };
            println!("{worst:.4} px: {backend} {}", warp.properties());
            assert!(worst <= promised);
        }
    }
}

#[test]
fn the_reference_notices_a_flipped_sign_and_half_a_pixel() {
    let input = Picture::random(&caps("I420", 64, 48, ""), 1);
    let output = Rig::new("backend=cpu rotation=2", &input.caps).warp(&input);
    assert_eq!(Warp::by(2.0).first_fault(&input, &output), None);
    assert!(Warp::by(-2.0).first_fault(&input, &output).is_some());
    let shifted = Warp {
        center: [0.5 + 0.5 / 64.0, 0.5],
        ..Warp::by(2.0)
    };
    assert!(shifted.first_fault(&input, &output).is_some());
}

#[test]
fn a_pixel_on_the_centre_is_an_ordinary_one() {
    let input = Picture::random(&caps("GRAY16_LE", 33, 21, ""), 2);
    for (engine, mode) in ENGINES
        .into_iter()
        .flat_map(|engine| MODES.map(|mode| (engine, mode)))
    {
        let warp = Warp {
            mode,
            ..Warp::by(7.0)
        };
        let output = Rig::new(&format!("{engine} {}", warp.properties()), &input.caps).warp(&input);
        warp.check(&input, &output, engine);
        assert_eq!(
            output.components[0].at(16, 10),
            input.components[0].at(16, 10)
        );
    }
}

#[test]
fn pixels_beyond_the_radius_keep_every_bit() {
    for format in ["GRAY16_LE", "RGBA64_LE", "A444_10LE", "RGBA"] {
        let mut input = Picture::random(&caps(format, 200, 140, ""), 3);
        // Colour under an alpha of zero must last too.
        if let Some(alpha) = input.components.get_mut(3) {
            alpha.codes.iter_mut().step_by(3).for_each(|code| *code = 0);
        }
        for engine in ENGINES {
            for filter in ["", "interpolation=bicubic edge=color", "antialias=true"] {
                let properties = format!("{engine} {filter} mode=twirl rotation=9 radius=0.3");
                let output = Rig::new(&properties, &input.caps).warp(&input);
                assert_ne!(output.components, input.components);
                for (x, y) in (0..200).flat_map(|x| (0..140).map(move |y| (x, y))) {
                    let distance = ((x as f64 - 99.5) / 200.0).hypot((y as f64 - 69.5) / 140.0);
                    for (new, old) in output.components.iter().zip(&input.components) {
                        assert!(
                            distance < 0.301 || new.at(x, y) == old.at(x, y),
                            "{format} {properties} {x},{y}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn extreme_settings_leave_a_flat_picture_flat() {
    for aspect in ["1/1", "2147483647/1", "1/2147483647"] {
        let caps = caps("I420", 70, 50, &format!(",pixel-aspect-ratio={aspect}"));
        let flat = Picture::from_fn(&caps, |component, _, _| [81, 90, 240][component]);
        for (engine, mode) in ENGINES
            .into_iter()
            .flat_map(|engine| MODES.map(|mode| (engine, mode)))
        {
            let mut rig = Rig::new(&format!("{engine} mode={mode} speed=100"), &caps);
            for more in [
                "",
                "shape=circle edge=mirror interpolation=bicubic",
                "radius=1e-300 edge=wrap",
                "radius=1e-19 antialias=true interpolation=bilinear",
                "radius=4 x-center=2 noise=1 noise-scale=256 noise-speed=100",
            ] {
                rig.set(more);
                let output = rig.warp_at(&flat, Some(1000.0 * 3600.0));
                assert!(
                    output.components == flat.components,
                    "{aspect} {engine} {mode} {more}"
                );
            }
        }
    }
}

#[test]
fn the_documented_settings_match_the_stock_twirl() {
    let (width, height, angle, radius) = (320.0, 240.0, 2.0, 0.35);
    let input = Picture::from_fn(&caps("RGBx", 320, 240, ""), |component, x, y| {
        [x * 3 / 4, y, 0][component] as u16
    });
    let mut stock = gst_check::Harness::new_parse(&format!("twirl angle={angle} radius={radius}"));
    stock.set_src_caps(input.caps.clone());
    let theirs = Picture::from_buffer(&input.caps, &stock.push_and_pull(input.buffer()).unwrap());

    let radius = radius * 0.5 * f64::hypot(width, height) / height;
    let properties = format!("{CPU} mode=twirl shape=circle rotation=-{angle} radius={radius}");
    let ours = Rig::new(&properties, &input.caps).warp(&input);
    // It takes the nearest pixel, and counts positions from pixels' corners.
    for (ours, theirs) in ours.components.iter().zip(&theirs.components) {
        let differences = ours
            .codes
            .iter()
            .zip(&theirs.codes)
            .map(|(a, b)| a.abs_diff(*b));
        assert!(differences.max().unwrap() <= 2);
    }
    assert!(
        input.components[1]
            .at(200, 120)
            .abs_diff(theirs.components[1].at(200, 120))
            > 20
    );
}
