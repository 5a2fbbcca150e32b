//! `mask`, `mask-channel`, `mask-invert` and `confine`.

use std::path::Path;

use gst::prelude::*;
use image::{DynamicImage, GrayImage, Rgb32FImage, RgbaImage};

use crate::blur::{assert_near, ordinary};
use crate::buffers::PADDED;
use crate::crops::cropped;
use crate::light::{ALL, SWIRL, assert_within, expected, scene};
use crate::mix::MixRig;
use crate::support::picture::{FORMATS, Picture, caps};
use crate::support::reference::{Warp, smoothstep};
use crate::support::rig::{BACKENDS, CPU, ENGINES, Rig, element, start_error};

/// A white oval with a soft rim on black, and a black bar across it.
pub fn oval([width, height]: [u32; 2]) -> GrayImage {
    GrayImage::from_fn(width, height, |x, y| {
        let [u, v] = [(x, width), (y, height)].map(|(at, side)| f64::from(at) / f64::from(side));
        let value = (2.5 - 6.0 * (u - 0.62).hypot(0.7 * (v - 0.45))).clamp(0.0, 1.0);
        [(255.0 * value) as u8 * u8::from(!(0.8..0.87).contains(&v))].into()
    })
}

/// Saves `mask` in `folder`. Returns its property, and the values that its red has.
pub fn saved(folder: &Path, mask: impl Into<DynamicImage>) -> (String, Option<Rgb32FImage>) {
    let (path, mask) = (folder.join("mask.png"), mask.into());
    mask.save(&path).unwrap();
    (format!("mask={}", path.display()), Some(mask.to_rgb32f()))
}

/// The codes of `input` where it is untouched, and elsewhere the mix of those and the `effect`.
pub fn masked(input: &Picture, effect: &[f64], shares: &[f64]) -> Vec<f64> {
    let codes = input
        .components
        .iter()
        .flat_map(|component| &component.codes);
    let all = codes.zip(effect).zip(shares);
    all.map(|((&code, effect), share)| f64::from(code) + share * (effect - f64::from(code)))
        .collect()
}

#[track_caller]
pub fn assert_untouched(input: &Picture, output: &Picture, shares: &[f64], context: &str) {
    let [before, after] =
        [input, output].map(|picture| picture.components.iter().flat_map(|own| &own.codes));
    let outside = Vec::from_iter(
        before
            .zip(after)
            .zip(shares)
            .filter(|(_, share)| **share == 0.0),
    );
    assert!(outside.len() > 100, "{context}");
    assert!(
        outside.iter().all(|((before, after), _)| before == after),
        "{context}"
    );
}

#[test]
fn it_matches_the_reference_in_every_format_and_leaves_black_alone() {
    let folder = tempfile::tempdir().unwrap();
    for (index, format) in FORMATS.into_iter().enumerate() {
        let size = [261 + index % 2, 99];
        let input = Picture::random(
            &caps(format, size[0], size[1], ",pixel-aspect-ratio=4/3"),
            7,
        );
        // The frame's size, a coarser one and two finer ones are each read in their own way.
        let mask_size = [
            size.map(|side| side as u32),
            [50, 31],
            [2 * size[0] as u32, 150],
            [700, 1001],
        ];
        let (property, mask) = saved(folder.path(), oval(mask_size[index % 4]));
        let warp = Warp {
            mask,
            confine: index % 3 == 1,
            invert: index % 5 == 2 && index % 3 != 1,
            circle: index % 2 == 0,
            radius: 0.6,
            zoom: 1.2,
            fade: 0.2 * f64::from(index % 7 > 4),
            ..Warp::by(2.0)
        };
        for engine in ENGINES {
            let output = Rig::new(
                &format!("{engine} {} {property}", warp.properties()),
                &input.caps,
            )
            .warp(&input);
            warp.check(&input, &output, engine);
            assert_untouched(
                &input,
                &output,
                &warp.shares(&input),
                &format!("{engine} {format}"),
            );
        }
    }
}

#[test]
fn the_disc_alone_holds_the_effect_and_inverting_nothing_does_nothing() {
    let input = Picture::random(&caps("NV12", 300, 200, ""), 1);
    for (confine, invert, radius) in [
        (true, false, 0.3),
        (true, true, 0.3),
        (false, true, 0.3),
        (true, false, 0.0),
        (true, true, 0.0),
    ] {
        let warp = Warp {
            confine,
            invert,
            radius,
            center: [0.3, 0.6],
            zoom: 2.0,
            fade: 0.3,
            circle: true,
            ..Warp::by(1.0)
        };
        for backend in BACKENDS {
            let output =
                Rig::new(&format!("{backend} {}", warp.properties()), &input.caps).warp(&input);
            warp.check(&input, &output, backend);
        }
    }
}

#[test]
fn white_gives_the_unmasked_picture_and_black_passes_the_buffer_on() {
    let (folder, input) = (
        tempfile::tempdir().unwrap(),
        Picture::random(&caps("I420", 200, 120, ""), 2),
    );
    for backend in BACKENDS {
        let look = format!("{backend} rotation=3 glow=0.3 streak=0.2");
        let [white, black] = [255, 0].map(|code| GrayImage::from_pixel(33, 7, [code].into()));
        let mut rig = Rig::new(
            &format!("{look} {}", saved(folder.path(), white).0),
            &input.caps,
        );
        assert!(
            rig.warp(&input).components == Rig::new(&look, &input.caps).warp(&input).components
        );
        let mut rig = Rig::new(
            &format!("{look} {}", saved(folder.path(), black).0),
            &input.caps,
        );
        let buffer = input.buffer();
        assert_eq!(rig.pass(buffer.clone()).as_ptr(), buffer.as_ptr());
    }
}

#[test]
fn light_and_blur_stay_within_the_mask() {
    let folder = tempfile::tempdir().unwrap();
    let (property, mask) = saved(folder.path(), oval([90, 60]));
    for (format, streak, limits) in [
        ("I420", 0.0, [1.0, 12.0]),
        ("YUY2", 1.0, [2.0, 24.0]),
        ("BGRx", 0.15, [1.0, 12.0]),
    ] {
        let input = scene(format, [210, 97], "");
        let shares = Warp {
            mask: mask.clone(),
            ..Warp::by(0.0)
        }
        .shares(&input);
        let expected = masked(&input, &expected(&input, ALL, streak), &shares);
        for backend in BACKENDS {
            let properties = format!(
                "{backend} {SWIRL} {} streak={streak} {property}",
                ALL.properties()
            );
            let output = Rig::new(&properties, &input.caps).warp(&input);
            assert_within(&output, &expected, limits, &properties);
            assert_untouched(&input, &output, &shares, &properties);
        }
    }
}

/// The levels of a blur are left out where the mask is black, and nothing may be enlarged from there.
#[test]
fn a_long_blur_under_a_small_mask_is_as_without_the_mask() {
    let folder = tempfile::tempdir().unwrap();
    let square = GrayImage::from_fn(1024, 512, |x, y| {
        [255 * u8::from((256..512).contains(&x) && (128..256).contains(&y))].into()
    });
    let (property, mask) = saved(folder.path(), square);
    let input = scene("GRAY8", [1024, 512], "");
    let shares = Warp {
        mask,
        ..Warp::by(0.0)
    }
    .shares(&input);
    for blur in [
        "zoom=1.15 streak=1",
        "zoom=3 x-center=1.5 streak=1",
        "rotation=9 streak=0.5 antialias=true",
    ] {
        let [whole, part] = ["", &property]
            .map(|mask| Rig::new(&format!("{CPU} {blur} {mask}"), &input.caps).warp(&input));
        let whole = Vec::from_iter(
            whole.components[0]
                .codes
                .iter()
                .map(|&code| f64::from(code)),
        );
        assert_near(&part, &masked(&input, &whole, &shares), 1.0, blur);
    }
}

#[test]
fn it_is_stretched_over_a_crop_and_over_both_fields() {
    let folder = tempfile::tempdir().unwrap();
    let (property, mask) = saved(folder.path(), oval([64, 48]));
    for (format, more) in [
        ("I420", ""),
        ("NV12", ",interlace-mode=interleaved"),
        ("YUY2", ""),
        ("RGBA", ""),
    ] {
        let input = Picture::random(&caps(format, 180, 100, more), 4);
        for (backend, crop) in BACKENDS
            .into_iter()
            .flat_map(|backend| [(backend, [0, 0, 180, 100]), (backend, [7, 5, 151, 83])])
        {
            let warp = Warp {
                mask: mask.clone(),
                crop: Some(crop),
                ..Warp::by(2.0)
            };
            let mut rig = Rig::new(
                &format!("{backend} {} {property}", warp.properties()),
                &input.caps,
            );
            warp.check(
                &input,
                &rig.warp_buffer(cropped(input.buffer(), crop)),
                backend,
            );
        }
    }
}

/// Such a crop has its chroma resampled, with or without an effect.
#[test]
fn after_a_move_by_an_odd_offset_black_shows_what_no_effect_would() {
    let folder = tempfile::tempdir().unwrap();
    let (property, mask) = saved(folder.path(), oval([64, 48]));
    for (format, backend) in ["I420", "YUY2"]
        .into_iter()
        .flat_map(|format| BACKENDS.map(|backend| (format, backend)))
    {
        let (whole, part) = (ordinary(format, 0.0), caps(format, 120, 80, ""));
        let draw = |properties: &str| {
            Rig::new(&format!("{backend} {properties}"), &part)
                .warp_buffer(cropped(whole.packed(PADDED), [3, 5, 120, 80]))
        };
        let (plain, warped) = (draw("rotation=0"), draw("rotation=2"));
        let warped = Vec::from_iter(
            warped
                .components
                .iter()
                .flat_map(|own| &own.codes)
                .map(|&code| f64::from(code)),
        );
        let shares = Warp {
            mask: mask.clone(),
            ..Warp::by(0.0)
        }
        .shares(&plain);
        assert_near(
            &draw(&format!("rotation=2 {property}")),
            &masked(&plain, &warped, &shares),
            1.1,
            backend,
        );
    }
}

#[test]
fn auto_takes_alpha_only_from_a_mask_that_has_transparency() {
    let (folder, input) = (
        tempfile::tempdir().unwrap(),
        Picture::from_fn(&caps("GRAY8", 8, 8, ""), |_, _, _| 0),
    );
    // Green has a luma of 0.7152.
    for (alpha, channel, code) in [
        (51, "auto", 51),
        (51, "luma", 182),
        (255, "auto", 182),
        (255, "alpha", 255),
    ] {
        let property = saved(
            folder.path(),
            RgbaImage::from_pixel(3, 3, [0, 255, 0, alpha].into()),
        )
        .0;
        let mut rig = Rig::new(
            &format!("{CPU} fade=1 color=0xffffffff {property}"),
            &input.caps,
        );
        rig.set(&format!("mask-channel={channel}"));
        assert_eq!(
            rig.warp(&input).components[0].codes,
            [code; 64],
            "{alpha} {channel}"
        );
    }
}

#[test]
fn in_the_mix_black_shows_the_plain_dissolve() {
    let folder = tempfile::tempdir().unwrap();
    let (property, mask) = saved(folder.path(), oval([64, 48]));
    let pictures = [ordinary("I420", 0.0), ordinary("I420", 2.0)];
    let shares = Warp {
        mask,
        ..Warp::by(0.0)
    }
    .shares(&pictures[0]);
    let codes = |picture: &Picture| {
        Vec::from_iter(
            picture
                .components
                .iter()
                .flat_map(|own| &own.codes)
                .map(|&code| f64::from(code)),
        )
    };
    for (backend, progress) in BACKENDS
        .into_iter()
        .flat_map(|backend| [0.3, 0.47, 0.8].map(|progress| (backend, progress)))
    {
        let [whole, part] = ["", &property].map(|mask| {
            MixRig::new(
                // Strong colours would be clipped in the unmasked picture, but only after the mask in the other.
                &format!(
                    "{backend} progress={progress} preset=teleport saturation=0.8 fringe=0 {mask}"
                ),
                pictures.clone(),
            )
            .next()
        });
        let arrived = smoothstep((progress - 0.4) / 0.2);
        let plain = codes(&pictures[0]).into_iter().zip(codes(&pictures[1]));
        let all = plain
            .map(|(from, to)| from + arrived * (to - from))
            .zip(codes(&whole))
            .zip(&shares);
        let expected =
            Vec::from_iter(all.map(|((plain, effect), share)| plain + share * (effect - plain)));
        assert_near(&part, &expected, 1.1, &format!("{backend} {progress}"));
    }
}

#[test]
fn a_file_that_will_not_do_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["moving.gif", "moving.apng", "moving.webp", "moving.mp4"] {
        let arguments = "-v error -f lavfi -i testsrc=size=16x16:duration=0.2".split(' ');
        assert!(
            std::process::Command::new("ffmpeg")
                .args(arguments)
                .arg(path(name))
                .status()
                .unwrap()
                .success()
        );
    }
    GrayImage::new(8193, 1).save(path("wide.png")).unwrap();
    exr::prelude::write_rgb_file(path("wide.exr"), 8193, 1, |_, _| {
        (0.0_f32, 0.0_f32, 0.0_f32)
    })
    .unwrap();
    exr::prelude::write_rgb_file(path("whole.exr"), 64, 64, |x, y| {
        (x as f32, y as f32, 0.0_f32)
    })
    .unwrap();
    let bytes = std::fs::read(path("whole.exr")).unwrap();
    std::fs::write(path("cut.exr"), &bytes[..bytes.len() - 50]).unwrap();
    let moving = ["moving.gif", "moving.apng", "moving.webp", "moving.mp4"]
        .map(|name| (name, "screenwarpmap"));
    let broken = [
        ("wide.png", "8192"),
        ("wide.exr", "8192"),
        ("cut.exr", "OpenEXR"),
        ("absent.png", "No such file"),
    ];
    for (name, cause) in moving.into_iter().chain(broken) {
        for property in ["mask", "displacement-map"] {
            let element = element(CPU);
            element.set_property(property, path(name));
            let error = start_error(&element);
            assert!(
                [name, cause, &property.replace('-', " ")]
                    .iter()
                    .all(|part| error.contains(part)),
                "{error}"
            );
        }
    }
}

#[test]
fn a_matte_in_one_channel_of_openexr_is_read_whole() {
    use exr::prelude::{Image, SpecificChannels, WritableImage};
    let folder = tempfile::tempdir().unwrap();
    let input = Picture::from_fn(&caps("GRAY8", 8, 8, ""), |_, _, _| 0);
    for (name, value, code) in [
        ("A", 1.0_f32, 255),
        ("A", 0.2, 51),
        ("R", 1.0, 255),
        ("Y", 0.2, 51),
    ] {
        let path = folder.path().join(format!("{name}{code}.exr"));
        let channel = SpecificChannels::build()
            .with_channel(name)
            .with_pixel_fn(|_| (value,));
        Image::from_channels((4, 4), channel)
            .write()
            .to_file(&path)
            .unwrap();
        let mut rig = Rig::new(
            &format!("{CPU} fade=1 color=0xffffffff mask={}", path.display()),
            &input.caps,
        );
        assert_eq!(rig.warp(&input).components[0].codes, [code; 64], "{name}");
    }
}
