//! `glow`, `fringe` and `saturation`.

use crate::blur::{mean, photos};
use crate::support::light::Light;
use crate::support::picture::{FORMATS, Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, ENGINES, GPU, Rig};

pub const ALL: Light = Light {
    glow: 0.5,
    radius: 0.05,
    fringe: 0.3,
    saturation: 1.4,
    strength: 0.9,
};

pub const SWIRL: &str = "rotation=0.5 zoom=1.1 edge=mirror";

/// Soft edges and waves in every component, over most of the range of codes.
pub fn scene(format: &str, [width, height]: [usize; 2], more: &str) -> Picture {
    let caps = caps(format, width, height, more);
    let max = Picture::from_fn(&caps, |_, _, _| 0).max_code();
    Picture::from_fn(&caps, |component, x, y| {
        let (x, y, shift) = (x as f64, y as f64, component as f64);
        let edges = (3.0 * (0.09 * x + shift).sin() * (0.11 * y - shift).cos()).tanh();
        let swing = [0.36, 0.2, 0.2, 0.3][component];
        (max * (0.53 + swing * edges + 0.04 * (0.3 * x + 0.2 * y + shift).sin())) as u16
    })
}

/// Of [`SWIRL`], with a `streak`.
pub fn expected(input: &Picture, light: Light, streak: f64) -> Vec<f64> {
    light.exact(input, |source, strength| {
        mean(source, [1, if streak > 0.0 { 24 } else { 1 }], |_, way| {
            Warp {
                zoom: 1.1,
                edge: "mirror",
                strength: strength * (1.0 - streak * way),
                ..Warp::by(0.5)
            }
        })
    })
}

/// `limits` are of the mean and of the greatest error in each component, in 8-bit codes.
#[track_caller]
pub fn assert_within(output: &Picture, expected: &[f64], limits: [f64; 2], context: &str) {
    let (mut expected, scale) = (expected.iter(), 255.0 / output.max_code());
    for (index, component) in output.components.iter().enumerate() {
        let pairs = component.codes.iter().zip(&mut expected);
        let errors =
            Vec::from_iter(pairs.map(|(&code, exact)| (f64::from(code) - exact).abs() * scale));
        let mean = errors.iter().sum::<f64>() / errors.len() as f64;
        let worst = errors.into_iter().fold(0.0, f64::max);
        assert!(
            mean <= limits[0] && worst <= limits[1],
            "component {index} is off by {mean:.2}, and by {worst:.1} at most: {context} {}",
            output.caps
        );
    }
}

fn draw(properties: &str, input: &Picture) -> Picture {
    Rig::new(properties, &input.caps).warp(input)
}

#[test]
fn all_of_it_matches_the_reference_in_every_format() {
    for (index, format) in FORMATS.into_iter().enumerate() {
        let input = scene(format, [150 + index % 2, 97], "");
        let expected = expected(&input, ALL, 0.0);
        for engine in ENGINES {
            let properties = format!("{engine} {SWIRL} {}", ALL.properties());
            assert_within(
                &draw(&properties, &input),
                &expected,
                [1.0, 12.0],
                &properties,
            );
        }
    }
}

#[test]
fn each_kind_matches_the_reference_alone_and_with_a_blur() {
    let none = Light::NONE;
    let glow = |glow, radius| Light {
        glow,
        radius,
        ..none
    };
    let saturation = |saturation, strength| Light {
        saturation,
        strength,
        ..none
    };
    let lights = [
        (glow(1.0, 0.2), 0.0, [0.7, 3.0]),
        (glow(0.6, 0.012), 0.0, [0.7, 4.0]),
        (
            Light {
                strength: 2.0,
                ..glow(0.8, 0.08)
            },
            0.0,
            [0.7, 5.0],
        ),
        (
            Light {
                fringe: 1.0,
                ..none
            },
            0.0,
            [0.7, 8.0],
        ),
        (saturation(0.0, 2.0), 0.0, [0.5, 1.5]),
        (saturation(4.0, 0.7), 0.0, [0.5, 3.0]),
        (ALL, 0.15, [1.0, 12.0]),
        (ALL, 1.0, [2.0, 24.0]),
    ];
    for (format, more) in [
        ("I420", ",colorimetry=bt601"),
        ("Y444", ",colorimetry=1:3:5:1,pixel-aspect-ratio=3/2"),
        ("P010_10LE", ",colorimetry=bt2020"),
        ("BGRx", ""),
    ] {
        let input = scene(format, [144, 90], more);
        for (light, streak, limits) in lights {
            let expected = expected(&input, light, streak);
            for backend in BACKENDS {
                let properties =
                    format!("{backend} {SWIRL} {} streak={streak}", light.properties());
                assert_within(&draw(&properties, &input), &expected, limits, &properties);
            }
        }
    }
}

#[test]
fn it_is_within_a_mean_of_two_codes_on_photographs() {
    let photos = image::imageops::thumbnail(&photos(), 1100, 620);
    for format in ["RGB", "I420"] {
        // Green stands in for luma.
        let input = Picture::from_fn(&caps(format, 1100, 620, ""), |component, x, y| {
            let side = 1 + u32::from(format == "I420" && component > 0);
            let [red, green, blue] = photos[(side * x as u32, side * y as u32)].0.map(u16::from);
            match format {
                "RGB" => [red, green, blue][component],
                _ => [
                    16 + green * 6 / 7,
                    128 + blue / 3 - green / 3,
                    128 + red / 3 - green / 3,
                ][component],
            }
        });
        let light = Light {
            radius: 0.02,
            ..ALL
        };
        let expected = expected(&input, light, 0.0);
        for backend in BACKENDS {
            let output = draw(&format!("{backend} {SWIRL} {}", light.properties()), &input);
            assert_within(&output, &expected, [2.0, 60.0], backend);
        }
    }
}

#[test]
fn a_flat_colour_stays_as_it_is() {
    for (format, size) in [
        ("I420", [203, 117]),
        ("RGBA", [64, 40]),
        ("YUY2", [2, 1]),
        ("I420_10LE", [1, 70]),
    ] {
        let input = Picture::from_fn(&caps(format, size[0], size[1], ""), |component, _, _| {
            [201, 90, 163, 77][component]
        });
        for (backend, blur) in BACKENDS
            .into_iter()
            .flat_map(|backend| [(backend, 0), (backend, 1)])
        {
            let output = draw(
                &format!("{backend} rotation=4 glow=0.7 fringe=0.6 streak={blur}"),
                &input,
            );
            assert!(
                output.components == input.components,
                "{backend} {format} {blur}"
            );
        }
    }
}

#[test]
fn a_fringe_keeps_luma_and_alpha_and_needs_motion() {
    for (format, backend) in ["A420", "AYUV"]
        .into_iter()
        .flat_map(|format| BACKENDS.map(|backend| (format, backend)))
    {
        let input = scene(format, [90, 60], "");
        let [plain, split] =
            [0, 1].map(|fringe| draw(&format!("{backend} {SWIRL} fringe={fringe}"), &input));
        let alike = Vec::from_iter(
            plain
                .components
                .iter()
                .zip(&split.components)
                .map(|(a, b)| a == b),
        );
        assert_eq!(alike, [true, false, false, true], "{backend} {format}");
        assert!(
            draw(&format!("{backend} speed=0 fringe=1"), &input).components == input.components
        );
    }
}

#[test]
fn the_halo_of_a_small_light_is_round_and_does_not_flicker_as_it_moves() {
    for backend in BACKENDS {
        let caps = caps("GRAY16_LE", 360, 240, "");
        let mut rig = Rig::new(&format!("{backend} glow=1 glow-radius=0.08"), &caps);
        let halos = (0..7).map(|step| {
            let light = [170 + step, 115 + step];
            let input = Picture::from_fn(&caps, |_, x, y| u16::MAX * u16::from([x, y] == light));
            let output = &rig.warp(&input).components[0];
            let ring = [[25, 0], [0, 25], [20, 15], [-15, 20], [-24, -7], [7, -24]];
            ring.map(|[x, y]| {
                output.at(light[0].strict_add_signed(x), light[1].strict_add_signed(y))
            })
        });
        let levels = Vec::from_iter(halos.flatten().map(|code| f64::from(code) / 65535.0));
        // The light's Gaussian, against the least weight of the black round it.
        let variance = (0.08_f64 * 240.0).powi(2);
        let light = (-0.5 * 625.0 / variance).exp() / (std::f64::consts::TAU * variance);
        let exact = light / (light + 0.001);
        assert!(
            levels
                .iter()
                .all(|level| (level - exact).abs() < 1.0 / 255.0),
            "{exact}: {levels:?}"
        );
    }
}

#[test]
fn hidden_colour_stays_hidden() {
    let input = Picture::from_fn(&caps("RGBA", 128, 96, ""), |component, x, y| {
        match (x / 9 + y / 7) % 2 {
            0 => [0, 90, 0, 255][component],
            _ => [255, 255, 255, 0][component],
        }
    });
    for backend in BACKENDS {
        let output = draw(&format!("{backend} {SWIRL} glow=1 fringe=1"), &input);
        let [red, _, _, alpha] = &output.components[..] else {
            unreachable!()
        };
        assert!(
            red.codes
                .iter()
                .zip(&alpha.codes)
                .all(|(&red, &alpha)| red == 0 || alpha == 0),
            "{backend}"
        );
    }
}

#[test]
fn the_fade_comes_after_the_saturation_and_neither_spins_the_picture() {
    let input = Picture::from_fn(&caps("RGB", 40, 30, ""), |component, x, _| {
        [100, 5 * x as u16, 0][component]
    });
    for backend in BACKENDS {
        let mut rig = Rig::new(&format!("{backend} saturation=0"), &input.caps);
        let grey = |x: usize| 0.2126 * 100.0 + 0.7152 * 5.0 * x as f64;
        let output = rig.warp_at(&input, Some(1.0));
        assert_eq!(output.components[2].at(30, 3), grey(30).round() as u16);
        rig.set("fade=0.5 color=0xff0000c8");
        let output = rig.warp_at(&input, Some(1.0));
        let found = [0, 2].map(|component| output.components[component].at(30, 3));
        assert_eq!(
            found,
            [0.0, 100.0].map(|fill| (fill + 0.5 * grey(30)).round() as u16)
        );
    }
}

#[test]
fn the_back_ends_agree_on_fields_crops_and_every_filter() {
    for (format, scan, look) in [
        ("I420", ",interlace-mode=interleaved", "streak=0.5"),
        ("YUY2", "", "antialias=true rotation=9"),
        (
            "NV12",
            "",
            "shutter=4 speed=3 streak=0.6 interpolation=bicubic edge=color",
        ),
        ("A420", "", "warp=ripple shutter=1 antialias=true"),
        ("NV24", ",interlace-mode=interleaved", "edge=wrap"),
    ] {
        let input = scene(format, [151, 102], scan);
        let [cpu, gpu] = [CPU, GPU].map(|backend| {
            let mut buffer = input.buffer();
            gst_video::VideoCropMeta::add(buffer.make_mut(), (3, 5, 140, 91));
            let properties = format!("{backend} {SWIRL} {} {look}", ALL.properties());
            Picture::from_buffer(
                &input.caps,
                &Rig::new(&properties, &input.caps).pass(buffer),
            )
        });
        let difference = cpu.mean_difference(&gpu);
        assert!(
            difference < 0.3 && cpu.mean_difference(&input) > 5.0,
            "{difference}: {format} {look}"
        );
    }
}

#[test]
fn light_can_be_turned_on_and_off_while_playing() {
    let input = scene("I420", [96, 64], "");
    for backend in BACKENDS {
        let (mut rig, mut all) = (
            Rig::new(&format!("{backend} {SWIRL}"), &input.caps),
            String::new(),
        );
        for step in [
            "glow=0.5",
            "fringe=0.5",
            "glow-radius=0.005",
            "saturation=2",
            "fringe=0",
            "glow=0",
            "streak=1",
        ] {
            rig.set(step);
            all += &format!(" {step}");
            let fresh = draw(&format!("{backend} {SWIRL} {all}"), &input);
            assert!(
                rig.warp(&input).mean_difference(&fresh) < 0.01,
                "{backend} {all}"
            );
        }
    }
}
