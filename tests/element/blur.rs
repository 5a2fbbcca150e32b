//! `shutter`, `streak` and `fade-shape`.

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, ENGINES, Rig};

/// Waves, and the soft edges of a camera's picture.
pub fn ordinary(format: &str, seed: f64) -> Picture {
    Picture::from_fn(&caps(format, 160, 96, ""), |component, x, y| {
        let (x, y, shift) = (x as f64, y as f64, seed + component as f64);
        let edges = (4.0 * (0.09 * x + shift).sin() * (0.11 * y).cos()).tanh();
        (128.0 + 60.0 * edges + 25.0 * (0.45 * x + 0.2 * y + shift).sin()) as u16
    })
}

#[track_caller]
pub fn assert_near(output: &Picture, expected: &[f64], codes: f64, context: &str) {
    let found = output
        .components
        .iter()
        .flat_map(|component| &component.codes);
    let errors = found
        .zip(expected)
        .map(|(&code, exact)| (f64::from(code) - exact).abs());
    let worst = errors.fold(0.0, f64::max);
    assert!(worst <= codes, "off by {worst:.1} codes: {context}");
}

/// `warp` is given a time from -1/2 to 1/2 and a strength from 0 to 1, in as many steps as `counts`.
pub fn mean(input: &Picture, counts: [usize; 2], warp: impl Fn(f64, f64) -> Warp) -> Vec<f64> {
    let (total, mut sums) = (counts[0] * counts[1], Vec::new());
    for index in 0..total {
        let middle = |step: usize, count: usize| (step as f64 + 0.5) / count as f64;
        let values = warp(
            middle(index % counts[0], counts[0]) - 0.5,
            middle(index / counts[0], counts[1]),
        )
        .exact(input);
        sums.resize(values.len(), 0.0);
        sums.iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum += value / total as f64);
    }
    sums
}

#[test]
fn a_short_smear_is_within_two_codes_of_the_mean() {
    let turn = |angle| Warp {
        mode: "rotate",
        circle: true,
        edge: "mirror",
        ..Warp::by(angle)
    };
    let rotate = "mode=rotate shape=circle edge=mirror";
    let input = ordinary("I420", 0.0);
    // The corners are 93 px from the centre, the frame is at 1 s, and its period is 1/30 s.
    let cases = [
        (
            "speed=1.2 shutter=2",
            mean(&input, [32, 1], |time, _| turn(1.2 + 0.08 * time)),
        ),
        (
            "keyframes=0=0,2=1.2 easing=linear shutter=4",
            mean(&input, [32, 1], |time, _| turn(0.6 + 0.08 * time)),
        ),
        (
            "zoom=1.2 streak=0.4",
            mean(&input, [1, 32], |_, way| Warp {
                zoom: 1.2,
                strength: 0.6 + 0.4 * way,
                ..turn(0.0)
            }),
        ),
        (
            "rotation=-1.5 speed=1.5 shutter=1 zoom=1.06 streak=1",
            mean(&input, [12, 12], |time, strength| Warp {
                zoom: 1.06,
                strength,
                ..turn(0.05 * time)
            }),
        ),
    ];
    for (properties, expected) in cases {
        for (engine, more) in ENGINES
            .map(|engine| (engine, ""))
            .into_iter()
            .chain(BACKENDS.map(|backend| (backend, "antialias=true")))
        {
            let properties = format!("{engine} {rotate} {properties} {more}");
            assert_near(
                &Rig::new(&properties, &input.caps).warp_at(&input, Some(1.0)),
                &expected,
                2.0,
                &properties,
            );
        }
    }
}

/// Six of scikit-image's photographs in two rows, at 1080p.
pub fn photos() -> image::RgbImage {
    const FOLDER: &str = "/usr/lib/python3/dist-packages/skimage/data";
    let names =
        "astronaut.png coffee.png chelsea.png rocket.jpg hubble_deep_field.jpg motorcycle_left.png";
    let mut all = image::RgbImage::new(1920, 1080);
    for (index, name) in (0..).zip(names.split(' ')) {
        let photo = image::open(format!("{FOLDER}/{name}")).expect("python3-skimage is installed");
        let photo = photo.resize_exact(640, 540, image::imageops::FilterType::CatmullRom);
        image::imageops::replace(
            &mut all,
            &photo.into_rgb8(),
            index % 3 * 640,
            index / 3 * 540,
        );
    }
    all
}

#[test]
fn a_long_smear_of_photographs_is_within_40_db_of_the_mean() {
    const STEPS: usize = 96;
    let grey = image::imageops::grayscale(&photos());
    let input = Picture::from_fn(&caps("GRAY8", 1920, 1080, ""), |_, x, y| {
        grey[(x as u32, y as u32)][0].into()
    });
    let still = Warp {
        edge: "mirror",
        ..Warp::by(0.0)
    };
    let vortex = Warp {
        angle: 10.0,
        mode: "swirl",
        circle: true,
        radius: 1.3,
        zoom: 1.4,
        strength: 0.7,
        ..still.clone()
    };
    // A prime step falls on every place in a tile.
    let samples = || (0..1920 * 1080).step_by(43);
    for (warp, streak) in [
        (
            Warp {
                zoom: 1.06,
                ..still
            },
            1.0,
        ),
        (vortex, 0.08),
    ] {
        let mut sums = vec![0.0; samples().count()];
        for step in 0..STEPS {
            let strength = warp.strength * (1.0 - streak * (step as f64 + 0.5) / STEPS as f64);
            let warp = Warp {
                strength,
                ..warp.clone()
            };
            for (sum, value) in sums.iter_mut().zip(warp.exact_at(&input, 0, samples())) {
                *sum += value / STEPS as f64;
            }
        }
        let [cpu, gpu] = BACKENDS.map(|backend| {
            let properties = format!("{backend} {} streak={streak}", warp.properties());
            let output = Rig::new(&properties, &input.caps)
                .warp(&input)
                .components
                .remove(0)
                .codes;
            let errors = samples()
                .zip(&sums)
                .map(|(at, sum)| (f64::from(output[at]) - sum).powi(2));
            let psnr = 10.0 * (255.0 * 255.0 * sums.len() as f64 / errors.sum::<f64>()).log10();
            println!("{psnr:.1} dB: {properties}");
            assert!(psnr >= 40.0, "{psnr:.1} dB: {properties}");
            output
        });
        // A GPU has no tiles, so a seam between the CPU's would show here.
        let worst = cpu
            .iter()
            .zip(gpu)
            .map(|(cpu, gpu)| cpu.abs_diff(gpu))
            .max();
        assert!(worst <= Some(3), "{worst:?}");
    }
}

#[test]
fn a_short_smear_follows_a_path_that_turns_back() {
    let input = ordinary("GRAY8", 0.0);
    let shifted = |x: f64| Warp {
        // Moving the centre by a width moves the picture by 3 px.
        zoom: 1.02,
        center: [0.5 + x, 0.5],
        edge: "mirror",
        ..Warp::by(0.0)
    };
    let turned = |angle| Warp {
        mode: "rotate",
        circle: true,
        edge: "mirror",
        ..Warp::by(angle)
    };
    for (properties, expected) in [
        (
            "zoom=1.02 keyframes=x-center:0.9=0.5,1=1.5,1.1=0.5 easing=linear",
            mean(&input, [32, 1], |time, _| shifted(1.0 - 2.0 * time.abs())),
        ),
        (
            "mode=rotate shape=circle keyframes=0.9=0,1.05=0.04,1.1=0.02 easing=linear",
            mean(&input, [32, 1], |time, _| {
                turned(0.04 * ((time + 0.5) / 0.75).min(1.5 - 2.0 * time))
            }),
        ),
    ] {
        for backend in BACKENDS {
            let properties = format!("{backend} {properties} shutter=6 edge=mirror");
            let output = Rig::new(&properties, &input.caps).warp_at(&input, Some(1.0));
            assert_near(&output, &expected, 2.0, &properties);
        }
    }
}

#[test]
fn a_long_smear_of_a_highlight_is_one_smooth_line() {
    let input = Picture::from_fn(&caps("GRAY16_LE", 1024, 128, ""), |_, x, y| {
        u16::MAX * u16::from(x == 700 && y == 64)
    });
    for (length, backend) in [12, 25, 40, 90, 200, 400]
        .into_iter()
        .flat_map(|length| BACKENDS.map(|backend| (length, backend)))
    {
        for more in [
            "",
            "antialias=true",
            "shutter=1 keyframes=y-center:0=0,9=1",
            "interpolation=bicubic",
        ] {
            let properties = format!("{backend} formula=p+vec2f({length}/1024,0) streak=1 {more}");
            let output = &Rig::new(&properties, &input.caps).warp(&input).components[0];
            let column = |x| (0..128).map(|y| f64::from(output.at(x, y))).sum::<f64>();
            let levels = (700 - length * 3 / 4..700 - length / 4)
                .map(|x| column(x) * length as f64 / 65535.0);
            let (least, most) = levels.fold((f64::MAX, 0.0), |(least, most), level| {
                (level.min(least), level.max(most))
            });
            assert!(
                least > 0.6 && most < 1.45,
                "{least:.2} to {most:.2}: {properties}"
            );
        }
    }
}

#[test]
fn all_engines_agree_and_repeat_themselves() {
    let swirl = "mode=swirl shape=circle radius=1.3 rotation=9 zoom=1.8";
    for (format, look) in [
        ("I420", format!("{swirl} streak=0.25 edge=mirror")),
        (
            "RGBA",
            format!("{swirl} speed=20 shutter=3 streak=0.5 edge=wrap"),
        ),
        (
            "YUY2",
            "rotation=20 shutter=1 speed=9 antialias=true edge=color".into(),
        ),
        (
            "GRAY8",
            "warp=ripple shutter=8 noise=0.05 interpolation=bicubic".into(),
        ),
        ("NV12", "zoom=3 streak=1".into()),
    ] {
        let input = Picture::random(&caps(format, 301, 201, ""), 1);
        let draw = |engine: &str| Rig::new(&format!("{engine} {look}"), &input.caps).warp(&input);
        let expected = draw(CPU);
        assert!(draw(&format!("{CPU} n-threads=1")).components == expected.components);
        for engine in ENGINES {
            let difference = draw(engine).mean_difference(&expected);
            assert!(difference < 1.0, "{difference}: {engine} {look}");
        }
    }
}

#[test]
fn what_does_not_move_is_not_blurred() {
    let input = Picture::random(&caps("I420", 200, 120, ""), 2);
    for backend in BACKENDS {
        let draw = |more: &str| {
            Rig::new(
                &format!("{backend} mode=swirl radius=0.2 rotation=3 {more}"),
                &input.caps,
            )
            .warp(&input)
        };
        assert!(draw("shutter=8").components == draw("").components);
        let streaked = draw("streak=1");
        assert!((0..50).all(|x| {
            (0..120).all(|y| streaked.components[0].at(x, y) == input.components[0].at(x, y))
        }));
    }
}

#[test]
fn a_thin_stripe_that_does_not_move_stays_sharp_in_a_long_smear() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.png");
    let red = |y| if y == 41 { 128 } else { 255 };
    image::RgbImage::from_fn(256, 96, |_, y| [red(y), 128, 0].into())
        .save(&path)
        .unwrap();
    let input = Picture::random(&caps("GRAY8", 256, 96, ""), 4);
    for backend in BACKENDS {
        let properties = format!(
            "{backend} displacement-map={} displacement=0.8 streak=1",
            path.display()
        );
        let output = &Rig::new(&properties, &input.caps).warp(&input).components[0];
        assert!(
            (0..256).all(|x| output.at(x, 41) == input.components[0].at(x, 41)),
            "{backend}"
        );
    }
}

#[test]
fn a_streak_over_whole_turns_is_still_blurred() {
    let input = ordinary("GRAY8", 0.0);
    for turns in [1.0, 8.0] {
        let angle = turns * std::f64::consts::TAU;
        let properties = format!("{CPU} mode=rotate shape=circle rotation={angle} streak=1");
        let output = Rig::new(&properties, &input.caps).warp(&input);
        assert!(output.mean_difference(&input) > 15.0, "{turns}");
    }
}

#[test]
fn a_short_smear_stays_sharp_when_the_picture_is_made_smaller() {
    let input = ordinary("GRAY8", 0.0);
    let expected = mean(&input, [1, 48], |_, way| Warp {
        zoom: 0.25,
        edge: "mirror",
        strength: 1.0 - 0.04 * way,
        ..Warp::by(0.0)
    });
    for backend in BACKENDS {
        let output = Rig::new(
            &format!("{backend} zoom=0.25 streak=0.04 edge=mirror"),
            &input.caps,
        )
        .warp(&input);
        assert_near(&output, &expected, 3.0, backend);
    }
}

#[test]
fn hidden_colour_stays_hidden_in_a_blur() {
    let input = Picture::from_fn(&caps("RGBA", 128, 96, ""), |component, x, y| {
        match (x / 9 + y / 7) % 2 {
            0 => [255, 0, 0, 255][component],
            _ => [0, 255, 0, 0][component],
        }
    });
    for backend in BACKENDS {
        let output = Rig::new(&format!("{backend} zoom=2 streak=1"), &input.caps).warp(&input);
        let mut pixels = output.components[1]
            .codes
            .iter()
            .zip(&output.components[3].codes);
        assert!(
            pixels.all(|(&green, &alpha)| green == 0 || alpha == 0),
            "{backend}"
        );
    }
}

#[test]
fn a_fade_begins_at_the_centre_or_the_edges_in_every_component() {
    for (index, format) in ["I420", "RGBA", "P010_10LE", "UYVY"]
        .into_iter()
        .enumerate()
    {
        let input = Picture::random(&caps(format, 90, 50, ""), 3);
        let warp = Warp {
            fade: 0.3,
            fade_shape: ["center", "edges"][index % 2],
            strength: 1.5,
            circle: index < 2,
            center: [0.3, 0.8],
            color: 0xc020_d070,
            ..Warp::by(1.0)
        };
        for engine in ENGINES {
            warp.check(
                &input,
                &Rig::new(&format!("{engine} {}", warp.properties()), &input.caps).warp(&input),
                engine,
            );
        }
    }
}
