//! The values at which a displacement map moves nothing.

use png::{BitDepth, ColorType};

use crate::support::picture::{Picture, caps};
use crate::support::rig::{ENGINES, Rig, element};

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
