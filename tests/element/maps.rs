//! What the values of a displacement map and of an ST map mean.

use exr::prelude::{Image, SpecificChannels, WritableImage};
use image::{DynamicImage, Rgb32FImage};
use png::{BitDepth, ColorType};

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, ENGINES, Rig, element};

#[test]
fn mid_grey_and_transparency_move_nothing_and_other_values_move_in_proportion() {
    let folder = tempfile::tempdir().unwrap();
    // A code is a hundredth of a pixel, and a full offset is 64 pixels.
    let ramp = Picture::from_fn(&caps("GRAY16_LE", 640, 4, ""), |_, x, _| 100 * x as u16);
    let maps: [(ColorType, BitDepth, &[u8], i32); 9] = [
        (ColorType::Grayscale, BitDepth::Eight, &[128], 0),
        (ColorType::Grayscale, BitDepth::Sixteen, &[128, 0], 0),
        (ColorType::Grayscale, BitDepth::Four, &[0x80], 0),
        (ColorType::Rgba, BitDepth::Eight, &[0, 0, 0, 0], 0),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 0], 0),
        (ColorType::Rgba, BitDepth::Eight, &[255, 128, 0, 51], 1280),
        (ColorType::Grayscale, BitDepth::Eight, &[255], 6400),
        (ColorType::Grayscale, BitDepth::Eight, &[1], -6400),
        (ColorType::Grayscale, BitDepth::One, &[0], -6400),
    ];
    for (index, (color, depth, bytes, expected)) in maps.into_iter().enumerate() {
        let path = folder.path().join(format!("{index}.png"));
        let mut encoder = png::Encoder::new(std::fs::File::create(&path).unwrap(), 1, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(bytes)
            .unwrap();
        for engine in ENGINES {
            let element = element(&format!("{engine} displacement-map={}", path.display()));
            let output = Rig::around(element, &ramp.caps).warp(&ramp).components;
            let offset = i32::from(output[0].at(300, 2)) - 30_000;
            assert!(
                offset.abs_diff(expected) <= 1,
                "{engine}, map {index}: {offset}"
            );
            assert!(
                expected != 0 || output == ramp.components,
                "{engine}, map {index}"
            );
        }
    }
}

/// A barrel lens, which is enlarged `scale` times about the middle.
pub fn lens([width, height]: [u32; 2], scale: f32) -> Rgb32FImage {
    Rgb32FImage::from_fn(width, height, |x, y| {
        let [u, v] =
            [(x, width), (y, height)].map(|(at, side)| (at as f32 + 0.5) / side as f32 - 0.5);
        let gain = scale * (1.0 - 0.3 * (u * u + v * v));
        [0.5 + gain * u, 0.5 - gain * v, 0.0].into()
    })
}

/// As OpenEXR with red and green alone, or as a PNG of 16 bits. Returns its properties.
pub fn saved_st(path: &std::path::Path, map: &Rgb32FImage) -> String {
    if path.extension().unwrap() == "exr" {
        let channels = SpecificChannels::build()
            .with_channel("R")
            .with_channel("G")
            .with_pixel_fn(|at| {
                let [red, green, _] = map[(at.0 as u32, at.1 as u32)].0;
                (red, green)
            });
        let size = (map.width() as usize, map.height() as usize);
        Image::from_channels(size, channels)
            .write()
            .non_parallel()
            .to_file(path)
            .unwrap();
    } else {
        DynamicImage::from(map.clone())
            .to_rgb16()
            .save(path)
            .unwrap();
    }
    format!("map-type=st displacement-map={}", path.display())
}

#[test]
fn an_st_map_matches_the_reference_with_the_other_stages() {
    let folder = tempfile::tempdir().unwrap();
    for (index, size) in [[150, 90], [7, 5], [300, 180], [411, 700]]
        .into_iter()
        .enumerate()
    {
        for (name, scale, format) in [
            ("map.png", 0.9, "I420"),
            ("map.exr", 3.0, "NV12"),
            ("map.exr", 0.9, "RGB"),
        ] {
            let (input, map) = (
                Picture::random(&caps(format, 150, 90, ""), 5),
                lens(size, scale),
            );
            let properties = saved_st(&folder.path().join(name), &map);
            let warp = Warp {
                st: Some(map),
                strength: [1.0, 0.6][index % 2],
                circle: index > 1,
                edge: ["wrap", "color"][index % 2],
                ..Warp::by(index as f64)
            };
            for engine in ENGINES {
                let mut rig = Rig::new(
                    &format!("{engine} {} {properties} displacement=0", warp.properties()),
                    &input.caps,
                );
                warp.check(
                    &input,
                    &rig.warp(&input),
                    &format!("{engine} {name} {size:?}"),
                );
            }
        }
    }
}

#[test]
fn an_st_map_is_within_a_sixteenth_of_a_pixel_at_1080p() {
    const CODES_PER_PIXEL: f32 = 34.0;
    let (folder, map) = (tempfile::tempdir().unwrap(), lens([1920, 1080], 0.95));
    for name in ["map.png", "map.exr"] {
        let properties = saved_st(&folder.path().join(name), &map);
        for (axis, backend) in BACKENDS
            .into_iter()
            .flat_map(|backend| [(0, backend), (1, backend)])
        {
            let ramp = Picture::from_fn(&caps("GRAY16_LE", 1920, 1080, ""), |_, x, y| {
                CODES_PER_PIXEL as u16 * [x, y][axis] as u16
            });
            let output = Rig::new(&format!("{backend} {properties}"), &ramp.caps).warp(&ramp);
            let errors = map
                .pixels()
                .zip(&output.components[0].codes)
                .map(|(pixel, &code)| {
                    let place = [pixel[0] * 1920.0, (1.0 - pixel[1]) * 1080.0][axis] - 0.5;
                    (f32::from(code) / CODES_PER_PIXEL - place).abs()
                });
            let worst = errors.fold(0.0, f32::max);
            assert!(worst < 1.0 / 16.0, "{backend} {name}: {worst}");
        }
    }
}

#[test]
fn floats_are_neutral_at_a_half_and_one_that_is_not_finite_moves_nothing() {
    let (folder, input) = (
        tempfile::tempdir().unwrap(),
        Picture::random(&caps("GRAY8", 40, 30, ""), 1),
    );
    let cases = [
        (0.5, "displacement"),
        (f32::NAN, "displacement"),
        (f32::NAN, "st"),
        (f32::INFINITY, "st"),
    ];
    for (backend, (value, kind)) in BACKENDS
        .into_iter()
        .flat_map(|backend| cases.map(|case| (backend, case)))
    {
        let properties = saved_st(
            &folder.path().join("map.exr"),
            &Rgb32FImage::from_pixel(40, 30, [value; 3].into()),
        );
        let output = Rig::new(
            &format!("{backend} {properties} map-type={kind}"),
            &input.caps,
        )
        .warp(&input);
        assert!(
            output.components == input.components,
            "{backend} {value} {kind}"
        );
    }
}
