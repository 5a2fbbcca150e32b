//! Crop metas: those as large as the caps, which are applied, and smaller ones, which pass.

use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoCropMeta};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::buffers::PADDED;
use crate::sampling::warps;
use crate::support::picture::{FORMATS, Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, Rig, faults};

const WOVEN: &str = ",interlace-mode=interleaved";

pub fn cropped(mut buffer: gst::Buffer, crop: [usize; 4]) -> gst::Buffer {
    VideoCropMeta::add(buffer.make_mut(), crop.map(|side| side as u32).into());
    buffer
}

pub fn crop_of(buffer: &gst::Buffer) -> Option<[usize; 4]> {
    let rect = buffer.meta::<VideoCropMeta>()?.rect();
    Some(<[u32; 4]>::from(rect).map(|side| side as usize))
}

#[test]
fn a_crop_as_large_as_the_caps_is_applied_and_not_passed_on() {
    for (format, backend) in ["I420", "YUY2", "RGB"]
        .into_iter()
        .flat_map(|f| BACKENDS.map(|b| (f, b)))
    {
        let whole = Picture::random(&caps(format, 80, 60, ""), 3);
        let part = Picture::from_fn(&caps(format, 41, 31, ""), |index, x, y| {
            let plane = &whole.components[index];
            plane.at(x + 10 * plane.width / 80, y + 4 * plane.height / 60)
        });
        for angle in [0.0, 3.0] {
            let buffer = cropped(whole.packed(PADDED), [10, 4, 41, 31]);
            let output = Rig::new(&format!("{backend} rotation={angle}"), &part.caps).pass(buffer);
            assert_eq!(crop_of(&output), None);
            Warp::by(angle).check(&part, &Picture::from_buffer(&part.caps, &output), backend);
        }
    }
}

/// Each sample holds its own position, and its field, so it shows where an output came from.
#[test]
fn at_an_odd_offset_colour_and_fields_stay_with_their_luma() {
    let cases = [("I420", ""), ("NV12", WOVEN), ("YUY2", ""), ("UYVY", WOVEN)];
    for ((format, scan), backend) in cases
        .into_iter()
        .flat_map(|case| BACKENDS.map(|b| (case, b)))
    {
        let card = |side: usize, [left, top]: [usize; 2]| {
            let caps = caps(format, side, side, &format!(",chroma-site=jpeg{scan}"));
            let halved = |component| [component > 0, component > 0 && !format.contains('Y')];
            Picture::from_fn(&caps, |component, x, y| {
                let [across, down] = halved(component).map(usize::from);
                let half_pixels =
                    (2 * x + 1) * (1 + across) + (2 * y + 1) * (1 + down) + 2 * (left + top);
                (half_pixels + if scan == WOVEN { (y + top) % 2 * 60 } else { 0 }) as u16
            })
        };
        let (whole, expected) = (card(40, [0, 0]), card(24, [3, 5]));
        let mut buffer = cropped(whole.packed(PADDED), [3, 5, 24, 24]);
        buffer.make_mut().set_video_flags(VideoBufferFlags::TFF);
        let output = Rig::new(&format!("{backend} rotation=0"), &expected.caps).pass(buffer);
        assert_eq!(
            output.video_flags().contains(VideoBufferFlags::TFF),
            scan != WOVEN
        );
        let output = Picture::from_buffer(&expected.caps, &output);
        for (found, expected) in output.components.iter().zip(&expected.components) {
            let rows = 2 * found.width..found.codes.len() - 2 * found.width;
            assert_eq!(
                found.codes[rows.clone()],
                expected.codes[rows],
                "{format} {backend}"
            );
        }
    }
}

/// As a screen cast of a window that is being dragged to a new size.
#[test]
fn a_smaller_crop_can_change_with_every_frame() {
    let input = Picture::random(&caps("BGRx", 200, 150, ""), 4);
    for backend in BACKENDS {
        let mut rig = Rig::new(&format!("{backend} rotation=3"), &input.caps);
        for crop in [
            [0, 0, 120, 90],
            [0, 0, 131, 85],
            [7, 9, 193, 141],
            [199, 149, 1, 1],
        ] {
            let output = rig.pass(cropped(input.buffer(), crop));
            assert_eq!(crop_of(&output), Some(crop));
            let warp = Warp {
                crop: Some(crop),
                ..Warp::by(3.0)
            };
            warp.check(&input, &Picture::from_buffer(&input.caps, &output), backend);
        }
        let empty = rig.warp_buffer(cropped(input.buffer(), [0; 4]));
        Warp::by(3.0).check(&input, &empty, "a crop that was never filled in");

        rig.set("rotation=0");
        let buffer = cropped(input.buffer(), [1, 2, 30, 40]);
        assert_eq!(rig.pass(buffer.clone()).as_ptr(), buffer.as_ptr());
        assert_eq!(faults(&rig.bus), [""; 0]);
    }
}

#[test]
fn antialias_keeps_every_bit_outside_the_radius_after_an_odd_crop() {
    let input = Picture::random(&caps("YUY2", 122, 120, ""), 8);
    for backend in BACKENDS {
        let properties = format!("{backend} mode=twirl radius=0.3 rotation=20 antialias=true");
        let mut rig = Rig::new(&properties, &input.caps);
        let output = rig.warp_buffer(cropped(input.buffer(), [1, 0, 120, 120]));
        for (x, y) in (0..122).flat_map(|x| (0..120).map(move |y| (x, y))) {
            let is_outside = (x as f64 - 60.5).hypot(y as f64 - 59.5) > 36.01;
            let is_kept = output.components[0].at(x, y) == input.components[0].at(x, y);
            assert!(is_kept || !is_outside, "{backend} {x},{y}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_smaller_crop_is_warped_and_the_rest_is_copied(
        format in prop_oneof![select(&FORMATS), select(&["I420", "YUY2", "UYVY"])],
        scan in select(&["", WOVEN]),
        crop in [0..40usize, 0..12usize, 1..90usize, 1..80usize],
        (right, bottom) in (1..6usize, 4..9usize),
        warp in warps(),
    ) {
        let [left, top, width, height] = crop;
        let caps = caps(format, left + width + right, top + height + bottom, scan);
        let input = Picture::random(&caps, 5);
        let warp = Warp { crop: Some(crop), ..warp };
        for backend in BACKENDS {
            let mut rig = Rig::new(&format!("{backend} {}", warp.properties()), &caps);
            let output = rig.pass(cropped(input.buffer(), crop));
            assert_eq!(crop_of(&output), Some(crop));
            warp.check(&input, &Picture::from_buffer(&caps, &output), backend);
        }
    }
}
