//! What is read, in every format.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::picture::{FORMATS, Packing, Picture, caps};
use crate::support::reference::{EDGES, INTERPOLATIONS, MODES, Warp};
use crate::support::rig::{BACKENDS, ENGINES, Rig, element};

fn check_everywhere(warp: &Warp, input: &Picture, packing: Packing) {
    for engine in ENGINES {
        let mut rig = Rig::new(&format!("{engine} {}", warp.properties()), &input.caps);
        warp.check(input, &rig.warp_buffer(input.packed(packing)), engine);
    }
}

#[test]
fn the_element_takes_exactly_the_tested_formats() {
    use gst::prelude::*;
    let template = element("").static_pad("sink").unwrap().pad_template_caps();
    let listed = template
        .structure(0)
        .unwrap()
        .get::<gst::List>("format")
        .unwrap();
    let listed: Vec<&str> = listed.iter().map(|format| format.get().unwrap()).collect();
    assert_eq!(listed, FORMATS);
}

#[test]
fn every_format_filter_and_edge_matches_the_reference() {
    for engine in ENGINES {
        let mut rig = Rig::new(engine, &caps("I420", 2, 2, ""));
        for format in FORMATS {
            let input = Picture::random(&caps(format, 45, 27, ""), 4);
            rig.set_caps(&input.caps);
            for (interpolation, edge) in INTERPOLATIONS
                .into_iter()
                .flat_map(|i| EDGES.map(|e| (i, e)))
            {
                let warp = Warp {
                    interpolation,
                    edge,
                    color: 0x80c0_3060,
                    ..Warp::by(2.3)
                };
                rig.set(&warp.properties());
                warp.check(&input, &rig.warp(&input), engine);
            }
        }
    }
}

#[test]
fn awkward_sizes_match_the_reference() {
    for (width, height) in [
        (1, 1),
        (3, 5),
        (66, 2),
        (1, 70),
        (161, 121),
        (854, 480),
        (64, 578),
    ] {
        for format in ["I420", "NV12", "YUY2", "RGB"] {
            let input = Picture::random(&caps(format, width, height, ""), 5);
            check_everywhere(&Warp::by(3.0), &input, Packing::default());
        }
    }
}

pub fn warps() -> impl Strategy<Value = Warp> {
    let center = prop_oneof![3 => [0.0..1.0, 0.0..1.0], 1 => [-1.0..2.0, -1.0..2.0]];
    let radius = prop_oneof![4 => 0.05..0.6, 2 => 0.0..4.0, 1 => Just(0.0)];
    let shape = (-30.0..30.0, select(&MODES), any::<bool>(), center, radius);
    let fade = prop_oneof![3 => Just(0.0), 1 => 0.0..1.0];
    let look = (select(&INTERPOLATIONS), select(&EDGES), any::<u32>(), fade);
    let scale = prop_oneof![2 => Just((1.0, 1.0)), 1 => (0.5..8.0, 0.0..1.5)];
    (shape, look, scale).prop_map(
        |(
            (angle, mode, circle, center, radius),
            (interpolation, edge, color, fade),
            (zoom, strength),
        )| Warp {
            angle,
            mode,
            circle,
            center,
            radius,
            interpolation,
            edge,
            color,
            fade,
            zoom,
            strength,
            ..Warp::by(0.0)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_frame_and_settings_match_the_reference(
        format in select(&FORMATS),
        (width, height) in prop_oneof![(1..8usize, 1..8usize), (1..200usize, 1..140usize)],
        site in select(&["", ",chroma-site=mpeg2", ",chroma-site=jpeg", ",chroma-site=cosited"]),
        scan in select(&["", "", ",interlace-mode=interleaved"]),
        aspect in select(&["", ",pixel-aspect-ratio=4/3", ",pixel-aspect-ratio=10/11"]),
        (padding, separate_memories, bottom_up) in (0..50usize, any::<bool>(), any::<bool>()),
        warp in warps(),
    ) {
        let input = Picture::random(&caps(format, width, height, &[site, scan, aspect].concat()), 6);
        check_everywhere(&warp, &input, Packing { padding, separate_memories, bottom_up });
    }
}

#[test]
fn junk_in_padded_rows_never_shows() {
    for (backend, format) in BACKENDS.into_iter().flat_map(|b| FORMATS.map(|f| (b, f))) {
        let input = Picture::random(&caps(format, 37, 19, ""), 7);
        let mut rig = Rig::new(&format!("{backend} rotation=4"), &input.caps);
        let padded = rig.warp_buffer(input.packed(Packing {
            padding: 44,
            ..Packing::default()
        }));
        assert_eq!(
            padded.components,
            rig.warp(&input).components,
            "{backend} {format}"
        );
    }
}

/// Luma and chroma both hold their own position, so they must still agree after any warp.
#[test]
fn colour_does_not_slide_against_luma() {
    for backend in BACKENDS {
        for (site, first) in [("mpeg2", 0.5), ("jpeg", 1.0)] {
            let caps = caps("P016_LE", 64, 64, &format!(",chroma-site={site}"));
            let input = Picture::from_fn(&caps, |component, x, _| match component {
                0 => (512.0 * (x as f64 + 0.5)) as u16,
                _ => (512.0 * (2.0 * x as f64 + first)) as u16,
            });
            let properties = format!("{backend} mode=rotate rotation={}", std::f64::consts::PI);
            let output = Rig::new(&properties, &caps).warp(&input);
            let [left, right] = [20, 21].map(|x| f64::from(output.components[0].at(x, 30)));
            let luma = left + (right - left) * (first - 0.5);
            assert!(
                (f64::from(output.components[1].at(10, 15)) - luma).abs() <= 1.0,
                "{backend} {site}"
            );
        }
    }
}

#[test]
fn color_follows_the_matrix_range_and_depth() {
    const BLACK: u32 = 0xff00_0000;
    const RED: u32 = 0xffff_0000;
    for (format, colorimetry, color, expected) in [
        ("I420", "bt709", BLACK, &[16, 128, 128][..]),
        ("I420", "1:4:7:1", BLACK, &[0, 128, 128]),
        ("I420", "1:0:0:0", BLACK, &[0, 128, 128]),
        ("P010_10LE", "bt2020", BLACK, &[64, 512, 512]),
        ("YUY2", "bt601", RED, &[81, 90, 240]),
        ("NV21", "bt709", RED, &[63, 102, 240]),
        ("I420_10LE", "bt2020", RED, &[294, 387, 960]),
        ("A420", "bt709", 0x40ff_ffff, &[235, 128, 128, 64]),
        ("BGRx", "sRGB", 0x0012_3456, &[0x12, 0x34, 0x56]),
        ("GRAY16_BE", "1:4:0:0", 0xff80_8080, &[0x8080]),
    ] {
        let input = Picture::random(
            &caps(format, 32, 32, &format!(",colorimetry={colorimetry}")),
            8,
        );
        for backend in BACKENDS {
            for cause in ["edge=color mode=rotate rotation=0.8", "rotation=0 fade=1"] {
                let output =
                    Rig::new(&format!("{backend} {cause} color={color}"), &input.caps).warp(&input);
                let corner: Vec<_> = output
                    .components
                    .iter()
                    .map(|plane| plane.at(0, 0))
                    .collect();
                assert_eq!(corner, expected, "{format} {colorimetry} {backend} {cause}");
            }
        }
    }
}

#[test]
fn white_on_transparent_black_gets_no_dark_fringe() {
    for format in ["RGBA", "ARGB64", "A444_10LE"] {
        let caps = caps(format, 64, 64, "");
        let white = Picture::random(&caps, 0).max_code() as u16;
        let input = Picture::from_fn(&caps, |_, x, y| white * ((x / 5 + y / 7) % 2) as u16);
        for engine in ENGINES {
            for more in [
                "",
                "interpolation=bicubic",
                "antialias=true",
                "fade=0.5 color=0 edge=color",
            ] {
                let output = Rig::new(&format!("{engine} rotation=5 {more}"), &caps).warp(&input);
                let [red, .., alpha] = &output.components[..] else {
                    unreachable!()
                };
                assert!(
                    alpha
                        .codes
                        .iter()
                        .any(|alpha| (1..white / 3).contains(alpha))
                );
                for (red, alpha) in red.codes.iter().zip(&alpha.codes) {
                    assert!(
                        *alpha == 0 || *red >= white - 1,
                        "{format} {engine} {more}: {red}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_line_keeps_its_field() {
    use gst_video::prelude::*;
    for backend in BACKENDS {
        for (mode, flagged, kept) in [
            ("interleaved", false, true),
            ("mixed", true, true),
            ("mixed", false, false),
        ] {
            let caps = caps("I420", 64, 50, &format!(",interlace-mode={mode}"));
            let input = Picture::from_fn(&caps, |_, _, y| [30, 220][y % 2]);
            let mut buffer = input.buffer();
            if flagged {
                buffer
                    .make_mut()
                    .set_video_flags(gst_video::VideoBufferFlags::INTERLACED);
            }
            let properties = format!("{backend} rotation=6 interpolation=bicubic antialias=true");
            let output = Rig::new(&properties, &caps).warp_buffer(buffer);
            assert_eq!(
                output.components == input.components,
                kept,
                "{backend} {mode} {flagged}"
            );
        }
    }
}
