//! The choices that are made from what hardware reports.

use super::{Device, best_mode, choose};

/// Each mode is a format, a height at 16:9, and any further fields.
fn modes(list: &[(&str, i32, &str)]) -> gst::Caps {
    gst::init().unwrap();
    let mode = |&(format, height, more): &(&str, i32, &str)| {
        let kind = match format.contains('/') {
            true => format.into(),
            false => format!("video/x-raw,format={format}"),
        };
        format!("{kind},width={},height={height}{more}", height * 16 / 9)
    };
    Vec::from_iter(list.iter().map(mode))
        .join(";")
        .parse()
        .unwrap()
}

#[test]
fn a_mode_has_colour_and_smooth_motion_and_is_near_1080p() {
    let (jpeg, slow, fast) = ("image/jpeg", ",framerate=5/1", ",framerate={15/1,30/1}");
    for (offered, expected) in [
        (
            &[
                ("YUY2", 1080, slow),
                ("YUY2", 360, fast),
                (jpeg, 1080, fast),
            ][..],
            (jpeg, 1080),
        ),
        (
            &[(jpeg, 2160, fast), (jpeg, 1080, fast), ("YUY2", 1080, fast)],
            ("YUY2", 1080),
        ),
        (
            &[
                ("video/x-h264", 1080, fast),
                ("YUY2", 720, fast),
                ("YUY2", 1080, slow),
            ],
            ("YUY2", 720),
        ),
        // A Raspberry Pi 5, through libcamera.
        (
            &[
                ("GRAY8", 1080, ""),
                ("video/x-bayer", 1080, ""),
                ("NV21", 720, ""),
                ("NV21", 1080, ""),
            ],
            ("NV21", 1080),
        ),
        (&[("{GRAY16_LE,I420}", 1080, "")], ("I420", 1080)),
        // USB cameras, through libcamera.
        (&[("YUY2", 1080, ""), (jpeg, 1080, "")], (jpeg, 1080)),
        (
            &[
                ("YUY2", 1080, ",framerate=0/1"),
                ("YUY2", 360, ""),
                (jpeg, 720, ""),
            ],
            (jpeg, 720),
        ),
        (&[("GRAY8", 360, fast)], ("GRAY8", 360)),
    ] {
        let mode = best_mode(&modes(offered)).unwrap();
        let format = mode.get("format").unwrap_or(mode.name().as_str());
        assert_eq!(
            (format, mode.get("height").unwrap()),
            expected,
            "{offered:?}"
        );
        assert_eq!(mode.get("pixel-aspect-ratio"), Ok(gst::Fraction::from(1)));
    }
}

#[test]
fn cameras_with_colour_are_tried_and_a_path_matches_whole() {
    let cameras = [
        ("Infrared", 0, "GRAY8"),
        ("ipu6", 2, "video/x-bayer"),
        ("ipu6", 3, "UYVY"),
        ("Webcam 2", 10, "YUY2"),
        ("Webcam", 1, "YUY2"),
    ]
    .map(|(name, number, format)| Device {
        name: name.into(),
        path: Some(format!("/dev/video{number}")),
        is_default: false,
        modes: modes(&[(format, 360, "")]),
        handle: None,
    });
    let chosen = |wanted| {
        let paths = choose(&cameras, wanted)?
            .into_iter()
            .flat_map(|camera| camera.path.clone());
        anyhow::Ok(Vec::from_iter(paths).join(" ").replace("/dev/video", ""))
    };
    for (wanted, expected) in [
        (None, "3 10 1"),
        (Some("/dev/video1"), "1"),
        (Some("video1"), "1"),
        (Some("WEBCAM"), "1"),
        (Some("web"), "10 1"),
        (Some("infra"), "0"),
    ] {
        assert_eq!(chosen(wanted).unwrap(), expected);
    }
    assert!(
        chosen(Some("/dev/video"))
            .unwrap_err()
            .to_string()
            .contains("Infrared (/dev/video0)")
    );
}
