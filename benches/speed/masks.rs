//! What masks, moving maps and ST maps cost.

use gst_check::Harness;
use image::{GrayImage, Rgb32FImage};

use crate::contender::{Contender, Video, per_frame};
use crate::peers::opencv_still;
use crate::support::picture::Picture;
use crate::support::reference::Warp;
use crate::support::rig::{Rig, named_element, seconds};
use crate::{case, cpu};

/// Of the swirl that the ST map holds.
const ANGLE: f64 = 3.0;

pub fn run(video: Video) {
    println!("With a mask or a moving map, over a plain swirl, on one thread:");
    let (folder, size) = (
        tempfile::tempdir().unwrap(),
        [video.width as f64, video.height as f64],
    );
    let path = |name: &str| folder.path().join(name).display().to_string();
    let soft: fn(f64) -> f64 = |distance| 0.9 - distance / 1400.0;
    let tenth: fn(f64) -> f64 = |distance| (257.0 - distance) / 20.0;
    for (name, value) in [
        ("a soft mask over the whole frame", soft),
        ("a mask over a tenth of the frame", tenth),
    ] {
        case(name, || {
            let code =
                |x, y| (255.0 * value((f64::from(x) - 700.0).hypot(f64::from(y) - 500.0))) as u8;
            let mask =
                GrayImage::from_fn(size[0] as u32, size[1] as u32, |x, y| [code(x, y)].into());
            mask.save(path("mask.png")).unwrap();
            (
                cpu(video, 1, &format!("mask={}", path("mask.png"))),
                cpu(video, 1, ""),
            )
        });
    }
    for pad in ["mask", "map"] {
        case(&format!("a new {pad} for every frame"), || {
            (moving(video, pad), cpu(video, 1, ""))
        });
    }

    println!("OpenCV's time over that of a still ST map, with the same positions, on one thread:");
    let map = || {
        Rgb32FImage::from_fn(size[0] as u32, size[1] as u32, |x, y| {
            let [u, v] =
                Warp::by(ANGLE).source([x, y].map(|index| f64::from(index) + 0.5), size, 1.0);
            [u / size[0], 1.0 - v / size[1], 0.0]
                .map(|value| value as f32)
                .into()
        })
    };
    for name in ["st.png", "st.exr"] {
        case(&format!("OpenCV over the ST map {name}"), || {
            let (map, [width, height]) = (map(), [video.width, video.height]);
            let pixel = |x, y| <(f32, f32, f32)>::from(map[(x as u32, y as u32)].0);
            match name {
                "st.exr" => exr::prelude::write_rgb_file(path(name), width, height, pixel).unwrap(),
                _ => image::DynamicImage::from(map)
                    .to_rgb16()
                    .save(path(name))
                    .unwrap(),
            }
            (
                opencv_still(video, ANGLE),
                cpu(
                    video,
                    1,
                    &format!("speed=0 map-type=st displacement-map={}", path(name)),
                ),
            )
        });
    }
}

/// A swirl, with soft waves in the picture's own format on `pad`.
fn moving(video: Video, pad: &str) -> Contender {
    let element = named_element(
        "screenwarpmap",
        "backend=cpu n-threads=1 speed=1 displacement=0.02",
    );
    let mut rig = Rig::around(element, &video.caps());
    let mut side = Harness::with_element(&rig.element, Some(pad), None);
    side.set_src_caps(video.caps());
    let waves = Picture::from_fn(&video.caps(), |component, x, y| {
        (128.0 + [80.0, 20.0, 20.0][component] * (x as f64 / 70.0).sin() * (y as f64 / 50.0).cos())
            as u16
    });
    let buffers = [waves.buffer(), video.buffer()];
    per_frame(move |angle| {
        let [waves, picture] = buffers.each_ref().map(|buffer| {
            let mut frame = buffer.copy();
            frame.make_mut().set_pts(seconds(angle));
            frame
        });
        side.push(waves).unwrap();
        rig.pass(picture);
    })
}
