//! `color` in PQ and HLG video.

use crate::support::picture::{Picture, caps};
use crate::support::rig::{BACKENDS, Rig};

/// What a full fade gives, as 10-bit Y′CbCr.
fn faded(backend: &str, colorimetry: &str, color: u32) -> [f64; 3] {
    let input = Picture::random(
        &caps("Y444_10LE", 8, 8, &format!(",colorimetry={colorimetry}")),
        1,
    );
    let output = Rig::new(&format!("{backend} fade=1 color={color}"), &input.caps).warp(&input);
    [0, 1, 2].map(|index| output.components[index].at(3, 3).into())
}

/// The cd/m² of BT.2020's red, green and blue that BT.2100's reference display shows.
fn displayed([y, u, v]: [f64; 3], is_pq: bool) -> [f64; 3] {
    let (y, u, v) = ((y - 64.0) / 876.0, (u - 512.0) / 896.0, (v - 512.0) / 896.0);
    let signal = [
        y + 1.4746 * v,
        y - 0.16455 * u - 0.57135 * v,
        y + 1.8814 * u,
    ];
    if is_pq {
        let roots = signal.map(|value| value.powf(1.0 / 78.84375));
        return roots
            .map(|root| 1e4 * ((root - 0.8359375) / (18.8515625 - 18.6875 * root)).powf(6.277395));
    }
    let scene = signal.map(|value| match value <= 0.5 {
        true => value * value / 3.0,
        false => (((value - 0.559911) / 0.178833).exp() + 0.284669) / 12.0,
    });
    let luminance = 0.2627 * scene[0] + 0.678 * scene[1] + 0.0593 * scene[2];
    scene.map(|value| 1000.0 * luminance.powf(0.2) * value)
}

#[test]
fn white_is_203_nits_and_other_colours_keep_their_light() {
    for backend in BACKENDS {
        for (colorimetry, white) in [
            ("bt2100-pq", 573.0),
            ("bt2100-hlg", 721.0),
            ("bt2020-10", 940.0),
        ] {
            assert_eq!(
                faded(backend, colorimetry, 0xffff_ffff),
                [white, 512.0, 512.0]
            );
            assert_eq!(
                faded(backend, colorimetry, 0xff00_0000),
                [64.0, 512.0, 512.0]
            );
        }
        // The shares of white. Red's are those of BT.2087, and sRGB's 128 is 21.6%.
        for (color, shares) in [
            (0xffff_0000, [0.6274, 0.0691, 0.0164]),
            (0xff80_8080, [0.2159; 3]),
        ] {
            for colorimetry in ["bt2100-pq", "bt2100-hlg"] {
                let light = displayed(
                    faded(backend, colorimetry, color),
                    colorimetry.ends_with("pq"),
                );
                let is_near =
                    |index: usize| (light[index] / (203.0 * shares[index]) - 1.0).abs() < 0.03;
                assert!((0..3).all(is_near), "{colorimetry} {color:x}: {light:?}");
            }
        }
    }
}
