//! Noise, displacement maps and anti-aliasing.

use std::f64::consts::TAU;
use std::path::Path;
use std::time::Duration;

use gst::prelude::*;
use image::{DynamicImage, ImageBuffer, Rgb};

use crate::support::picture::{Picture, caps};
use crate::support::reference::{Warp, offsets_in};
use crate::support::rig::{
    BACKENDS, CPU, ENGINES, GPU, Rig, element, faults, next_warning, start_error,
};
use crate::time::MONTH;

/// Reads the offset in units at each pixel, away from the borders, as x and y.
fn offsets(rig: &mut Rig, t: f64) -> [Vec<f64>; 2] {
    let card = Picture::from_fn(&rig.caps, |component, x, y| {
        [512 * x, 512 * y, 0, 65535][component] as u16
    });
    let output = rig.warp_at(&card, Some(t));
    [0, 1].map(|axis| {
        let inner = (16..112).flat_map(|y| (16..112).map(move |x| (x, y)));
        let offset =
            |picture: &Picture, (x, y)| f64::from(picture.components[axis].at(x, y)) / 65536.0;
        inner
            .map(|at| offset(&output, at) - offset(&card, at))
            .collect()
    })
}

fn noisy(properties: &str) -> Rig {
    Rig::new(
        &format!("rotation=0 noise=0.1 {properties}"),
        &caps("ARGB64", 128, 128, ""),
    )
}

fn mean_difference(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>() / a.len() as f64
}

#[test]
fn noise_is_bounded_strong_smooth_and_always_moving() {
    for seed in [0, 1, 2, 77, u32::MAX] {
        let mut rig = noisy(&format!("{CPU} noise-seed={seed} noise-speed=2"));
        for t in [0.0, 0.37, MONTH] {
            for (now, next) in offsets(&mut rig, t).iter().zip(offsets(&mut rig, t + 0.01)) {
                let rms = (now.iter().map(|offset| offset * offset).sum::<f64>()
                    / now.len() as f64)
                    .sqrt();
                assert!(
                    rms >= 0.015 && now.iter().all(|offset| offset.abs() <= 0.1),
                    "{seed} {t}"
                );
                let rate = mean_difference(now, &next) / 0.01;
                assert!((0.04..0.4).contains(&rate), "{seed} {t} {rate}");
                let mut neighbours = now.chunks(96).flat_map(|row| row.windows(2));
                assert!(neighbours.all(|pair| (pair[0] - pair[1]).abs() < 0.03));
            }
        }
    }
}

#[test]
fn noise_depends_on_the_seed_and_not_on_the_back_end() {
    let expected = offsets(&mut noisy(CPU), MONTH);
    for engine in ENGINES {
        for (found, expected) in offsets(&mut noisy(engine), MONTH).iter().zip(&expected) {
            assert!(
                found
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| (a - b).abs() < 2e-5),
                "{engine}"
            );
        }
    }
    let other = offsets(&mut noisy("backend=cpu noise-seed=1"), MONTH);
    assert!(mean_difference(&other[0], &expected[0]) > 0.01);
}

#[test]
fn noise_adds_to_a_turn_and_survives_a_change_of_speed() {
    for backend in BACKENDS {
        let turn = "mode=swirl rotation=1";
        let both = offsets(&mut noisy(&format!("{backend} {turn}")), 5.0);
        let turned = offsets(&mut noisy(&format!("{backend} {turn} noise=0")), 5.0);
        let mut rig = noisy(backend);
        let noise = offsets(&mut rig, 5.0);
        let sum: Vec<_> = turned[0]
            .iter()
            .zip(&noise[0])
            .map(|(a, b)| a + b)
            .collect();
        assert!(mean_difference(&both[0], &sum) < 2e-5);

        rig.set("noise-speed=7");
        assert!(mean_difference(&offsets(&mut rig, 5.001)[0], &noise[0]) < 0.0014);
    }
}

type Conversion = fn(DynamicImage) -> DynamicImage;

fn save_map(path: &Path, convert: Conversion) -> image::Rgb32FImage {
    let pixels = ImageBuffer::from_fn(23, 11, |x, y| {
        Rgb([x * 2900, (x * y * 977) % 65536, 0].map(|v| v as u16))
    });
    convert(DynamicImage::ImageRgb16(pixels))
        .save(path)
        .unwrap();
    offsets_in(&image::open(path).unwrap())
}

#[test]
fn maps_of_every_kind_match_the_reference_from_the_first_frame() {
    let folder = tempfile::tempdir().unwrap();
    let kinds: [(&str, Conversion); 5] = [
        ("colour 16 #%.png", |map| map),
        ("colour8.png", |map| map.into_rgba8().into()),
        ("grey16.png", |map| map.into_luma16().into()),
        ("grey8.jpg", |map| map.into_luma8().into()),
        ("colour.jpg", |map| map.into_rgb8().into()),
    ];
    for ((name, convert), angle) in kinds.into_iter().zip([0.0, 2.0, 0.0, -1.0, 0.0]) {
        let path = folder.path().join(name);
        let warp = Warp {
            map: Some((save_map(&path, convert), -0.2)),
            ..Warp::by(angle)
        };
        let input = Picture::random(&caps("I420", 90, 70, ",interlace-mode=interleaved"), 1);
        for engine in ENGINES {
            let element = element(&format!("{engine} displacement=-0.2 {}", warp.properties()));
            element.set_property("displacement-map", &path);
            warp.check(
                &input,
                &Rig::around(element, &input.caps).warp(&input),
                engine,
            );
        }
    }
}

#[test]
fn a_bad_map_is_an_error_that_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    for name in ["cut.png", "cut.jpg"] {
        image::GrayImage::from_fn(64, 64, |x, y| [(x * y) as u8].into())
            .save(path(name))
            .unwrap();
        let whole = std::fs::read(path(name)).unwrap();
        std::fs::write(path(name), &whole[..whole.len() / 2]).unwrap();
    }
    std::fs::write(path("text.png"), "no picture").unwrap();
    std::fs::create_dir(path("folder")).unwrap();
    image::GrayImage::new(8193, 1)
        .save(path("wide.png"))
        .unwrap();
    for (name, cause) in [
        ("missing.png", "No such file"),
        ("cut.png", "PNG or JPEG"),
        ("cut.jpg", "truncated"),
        ("text.png", "PNG or JPEG"),
        ("folder", "regular file"),
        ("wide.png", "8192"),
    ] {
        let element = element("");
        element.set_property("displacement-map", path(name));
        for _attempt in 0..2 {
            let error = start_error(&element);
            assert!(error.contains(name) && error.contains(cause), "{error}");
        }
    }
}

#[test]
fn while_playing_a_map_applies_once_decoded_and_a_bad_one_warns() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.png");
    let warp = Warp {
        map: Some((save_map(&path, |map| map), 0.1)),
        ..Warp::by(0.0)
    };
    let input = Picture::random(&caps("GRAY8", 40, 30, ""), 1);
    for backend in BACKENDS {
        let mut rig = Rig::new(&format!("{backend} rotation=0"), &input.caps);
        rig.warp(&input);
        rig.element.set_property("displacement-map", &path);
        let frames = (0..3000).map(|_| {
            std::thread::sleep(Duration::from_millis(10));
            rig.warp(&input)
        });
        let changed = { frames }.find(|output| output.components != input.components);
        warp.check(&input, &changed.unwrap(), backend);

        rig.element.set_property("displacement-map", "missing.png");
        let warning = next_warning(&rig.bus).unwrap();
        assert!(warning.contains("missing.png"), "{warning}");
        warp.check(&input, &rig.warp(&input), backend);
        assert_eq!(
            rig.element.property::<String>("displacement-map"),
            path.to_str().unwrap()
        );

        rig.element.set_property("displacement-map", None::<&str>);
        assert_eq!(rig.warp(&input).components, input.components);
        assert_eq!(faults(&rig.bus), [""; 0]);
    }
}

#[test]
fn antialias_removes_moire_and_keeps_what_can_be_shown() {
    const SIZE: [f64; 2] = [640.0, 360.0];
    let warp = Warp {
        mode: "twist",
        ..Warp::by(30.0)
    };
    let caps = caps("GRAY8", 640, 360, "");
    for (axis, engine) in ENGINES
        .into_iter()
        .flat_map(|engine| [(0, engine), (1, engine)])
    {
        let stripes = Picture::from_fn(&caps, |_, x, y| {
            (128.0 + 100.0 * (TAU * [x, y][axis] as f64 / 5.0).sin()).round() as u16
        });
        let mut rig = Rig::new(&format!("{engine} {}", warp.properties()), &caps);
        let plain = rig.warp(&stripes);
        rig.set("antialias=true");
        let filtered = rig.warp(&stripes);

        // The power without and with the filter, where the stripes are too fine and where coarse.
        let (mut fine, mut coarse) = ([0.0; 2], [0.0; 2]);
        for (x, y) in (8..632).flat_map(|x| (8..352).map(move |y| (x, y))) {
            let source =
                |dx, dy| warp.source([x as f64 + 0.5 + dx, y as f64 + 0.5 + dy], SIZE, 1.0);
            let here = source(0.0, 0.0);
            let slope = |dx, dy| (source(dx, dy)[axis] - here[axis]) / 0.01;
            let cycles = f64::hypot(slope(0.01, 0.0), slope(0.0, 0.01)) / 5.0;
            let inside = (0..2).all(|axis| (8.0..SIZE[axis] - 8.0).contains(&here[axis]));
            let sums = match cycles {
                _ if !inside || (x as f64 - 320.0).hypot(y as f64 - 180.0) < 12.0 => continue,
                0.9.. => &mut fine,
                ..0.2 => &mut coarse,
                _ => continue,
            };
            for (sum, picture) in sums.iter_mut().zip([&plain, &filtered]) {
                *sum += (f64::from(picture.components[0].at(x, y)) - 128.0).powi(2);
            }
        }
        let removed = 10.0 * (fine[0] / fine[1]).log10();
        let kept = (coarse[1] / coarse[0]).sqrt();
        println!("{engine}, axis {axis}: {removed:.1} dB removed, {kept:.3} kept");
        assert!(removed >= 28.0 && kept >= 0.92);
    }
}

/// Only a large frame has many blocks whose pixels share their probes. The hard edges show where
/// those fall.
#[test]
fn antialias_is_alike_on_both_back_ends_in_a_strong_swirl_of_a_large_frame() {
    for (format, properties) in [
        ("NV12", "rotation=14 edge=mirror"),
        ("RGBA", "rotation=-20 edge=color"),
        ("P010_10LE", "rotation=30 edge=wrap"),
        ("RGBx", "rotation=70 edge=clamp"),
    ] {
        let gain = if format == "P010_10LE" { 4 } else { 1 };
        let squares = Picture::from_fn(&caps(format, 960, 720, ""), |component, x, y| {
            gain * (25 + 200 * ((x / 23 + y / 17 + component) % 2) as u16)
        });
        let [cpu, gpu] = [CPU, GPU].map(|backend| {
            let properties = format!("{backend} antialias=true {properties}");
            Rig::new(&properties, &squares.caps).warp(&squares)
        });
        let difference = cpu.mean_difference(&gpu) / f64::from(gain);
        assert!(difference <= 1.0, "{format}: {difference}");
    }
}

/// A step from one of its rows to the next does not fit 16 bits.
#[test]
fn antialias_filters_the_widest_frame_as_it_does_a_narrow_one() {
    let [narrow, wide] = [64, 32767].map(|width| {
        let caps = caps("GRAY8", width, 48, "");
        let rows = Picture::from_fn(&caps, |_, _, y| (y * y * 37 % 256) as u16);
        let properties = "backend=cpu rotation=0 antialias=true formula=p*vec2f(1,4)";
        let output = Rig::new(properties, &caps).warp(&rows);
        Vec::from_iter((0..48).map(|y| output.components[0].at(width / 2, y)))
    });
    let are_near = narrow.iter().zip(&wide).all(|(a, b)| a.abs_diff(*b) <= 1);
    assert!(are_near && wide[20] != wide[24], "{narrow:?} {wide:?}");
}

/// Far past what a line of probes can cover, the pyramid has to do the work.
#[test]
fn antialias_turns_any_squeeze_of_noise_into_its_mean() {
    for (format, squeeze) in [
        ("GRAY8", "rotation=0 zoom=0.02"),
        ("RGB", "rotation=0 zoom=0.02"),
        ("YUY2", "rotation=0 zoom=0.01"),
        ("P010_10LE", "rotation=100 noise=1 noise-scale=256"),
        (
            "RGBA64_LE",
            "rotation=100 noise=1 noise-scale=256 interpolation=bicubic",
        ),
    ] {
        let input = Picture::random(&caps(format, 301, 201, ""), 1);
        let range = input.max_code();
        for (backend, edge) in BACKENDS
            .into_iter()
            .zip(["mirror", "wrap"])
            .chain([(CPU, "wrap"), (GPU, "mirror")])
        {
            let output = Rig::new(
                &format!("{backend} {squeeze} edge={edge} antialias=true"),
                &input.caps,
            )
            .warp(&input);
            for plane in &output.components {
                let errors = plane
                    .codes
                    .iter()
                    .map(|&code| (f64::from(code) / range - 0.5).abs());
                let mean = errors.sum::<f64>() / plane.codes.len() as f64;
                // It is 0.25 in the input.
                assert!(mean < 0.02, "{format} {backend} {edge}: {mean}");
            }
        }
    }
}

#[test]
fn antialias_is_the_same_on_both_back_ends_and_idle_without_a_squeeze() {
    for format in ["I420", "RGBA", "YUY2"] {
        let input = Picture::from_fn(&caps(format, 150, 90, ""), |component, x, y| {
            (150.0 + 100.0 * (x as f64 * 0.9 + (y * component) as f64 * 0.3).sin()) as u16
        });
        let warp = |properties: &str| Rig::new(properties, &input.caps).warp(&input).components;
        for squeeze in [
            "rotation=12 noise=0.1 edge=mirror",
            "rotation=70 edge=color interpolation=bicubic",
            "rotation=1 zoom=0.07 edge=wrap interpolation=nearest",
            "rotation=30 zoom=0.2 edge=clamp",
        ] {
            let [cpu, gpu] =
                [CPU, GPU].map(|backend| warp(&format!("{backend} antialias=true {squeeze}")));
            for (cpu, gpu) in cpu.iter().zip(gpu) {
                let errors = cpu.codes.iter().zip(gpu.codes).map(|(a, b)| a.abs_diff(b));
                let far = errors.clone().filter(|&error| error > 2).count();
                // The share of samples that may be far off, and by how many codes.
                let (per_thousand, limit) = match squeeze.rsplit('=').next() {
                    Some("bicubic") => (0, 2),
                    // Halfway between two samples, either is the nearest. They differ by up to 90.
                    Some("nearest") => (2, 90),
                    // On the CPU, a block shares its probes only if those beside it can too.
                    _ => (50, 48),
                };
                let (most, worst) = (cpu.codes.len() * per_thousand / 1000, errors.max());
                assert!(
                    far <= most && worst <= Some(limit),
                    "{format} {squeeze}: {far} samples, by up to {worst:?}"
                );
            }
        }
        for backend in BACKENDS.into_iter().filter(|_| format != "YUY2") {
            let rigid = format!("{backend} mode=rotate shape=circle rotation=1");
            assert_eq!(warp(&rigid), warp(&format!("{rigid} antialias=true")));
        }
    }
}
