//! Where a formula reads from, alone and with the other stages.

use super::rig;
use crate::geometry::ramp;
use crate::support::picture::{Picture, caps};
use crate::support::reference::{EDGES, MODES, Warp};
use crate::support::rig::{BACKENDS, ENGINES};

const WAVE: &str = "p + vec2f(0.02 * amount * sin(TAU * (frequency * p.y - phase)), 0)";
const LENS: &str = "let r = length(p); p * mix(0.5, 1.0, smoothstep(0.0, radius, r))";

#[test]
fn documented_check_values_hold() {
    let caps = caps("GRAY16_LE", 1920, 1080, "");
    let chained = "shape=circle zoom=1.5 mode=swirl rotation=2 strength=0.8";
    for (formula, properties, expected) in [
        (WAVE, "", [1219.117, 300.5]),
        (LENS, chained, [981.544, 351.609]),
    ] {
        for (axis, engine) in ENGINES
            .into_iter()
            .flat_map(|engine| [(0, engine), (1, engine)])
        {
            let output = rig(&format!("{engine} {properties}"), formula, &caps)
                .warp_at(&ramp(&caps, axis), Some(0.25));
            let found = f64::from(output.components[0].at(1200, 300)) / 32.0;
            assert!(
                (found - expected[axis]).abs() < 1.0 / 32.0,
                "{found} {engine} {formula}"
            );
        }
    }
}

/// The first changes only a small part, which it reads from far away.
#[test]
fn a_formula_goes_with_every_other_setting() {
    type Formula = fn([f64; 2]) -> [f64; 2];
    let cases: [(_, Formula); 2] = [
        (
            "select(p, p * 3 + vec2f(0.41, -0.3), length(p) < 0.1031)",
            |[x, y]| match x.hypot(y) < 0.1031 {
                true => [3.0 * x + 0.41, 3.0 * y - 0.3],
                false => [x, y],
            },
        ),
        (
            "vec2f(abs(p.x) - 0.2, p.y + 0.1 * floor(p.x * 7.13))",
            |[x, y]| [x.abs() - 0.2, y + 0.1 * (x * 7.13).floor()],
        ),
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for index in 0..14 {
        let (text, formula) = cases[index % 2];
        let format = ["I420", "RGBA", "P010_10LE", "YUY2", "GRAY8"][index % 5];
        let more = [",pixel-aspect-ratio=4/3", "", ",interlace-mode=interleaved"][index % 3];
        let input = Picture::random(&caps(format, 410, 300, more), index as u64);
        let warp = Warp {
            formula: Some(formula),
            mode: MODES[index / 2],
            edge: EDGES[index / 2 % 4],
            radius: 0.15,
            circle: random.bool(),
            center: [0.2 + 0.2 * random.f64(), 0.7],
            zoom: if index % 5 == 4 { 1.3 } else { 1.0 },
            strength: 0.5 + random.f64(),
            ..Warp::by(if index < 2 { 0.0 } else { 2.0 })
        };
        for backend in BACKENDS {
            let output = rig(
                &format!("{backend} {}", warp.properties()),
                text,
                &input.caps,
            )
            .warp(&input);
            warp.check(&input, &output, &format!("{backend} {text}"));
        }
    }
}

#[test]
fn a_formula_follows_the_warp_and_knows_the_time() {
    let input = Picture::random(&caps("GRAY8", 64, 8, ""), 1);
    for backend in BACKENDS {
        let mut both = rig(
            &format!("{backend} warp=mirror phase=0.5 phase-speed=-0.25"),
            "p + vec2f(phase / 4 + t / 64, 0)",
            &input.caps,
        );
        // The phase is 0.75 at 3 s, and a change of its speed carries on from there.
        for (t, change, shift) in [(3.0, "", 12 + 3), (4.0, "phase-speed=0.5", 4 + 4)] {
            both.set(change);
            let output = both.warp_at(&input, Some(t));
            for x in 0..64 {
                assert_eq!(
                    output.components[0].at(x, 3),
                    input.components[0].at(x.min(63 - x) + shift, 3),
                    "{backend} {t}"
                );
            }
        }
    }
}

#[test]
fn whole_numbers_stay_whole() {
    let input = Picture::random(&caps("GRAY8", 512, 2, ""), 2);
    let formula =
        "let n = floor((p.x + 0.5) * 512); vec2f((n % 49 + floor(n / 41) + 0.5) / 512 - 0.5, p.y)";
    for engine in ENGINES {
        let output = rig(engine, formula, &input.caps).warp(&input);
        assert!(
            (0..512).all(
                |x| output.components[0].at(x, 0) == input.components[0].at(x % 49 + x / 41, 0)
            ),
            "{engine}"
        );
    }
}

/// More than a program can be handed.
#[test]
fn any_number_of_values_can_depend_on_the_time() {
    let input = Picture::random(&caps("GRAY8", 64, 48, ""), 3);
    let terms = (1..50).map(|n| format!(" + sin(p.yx * cos(t + {n})) * 0.01"));
    let formula = format!("p{}", String::from_iter(terms));
    let warp = Warp {
        formula: Some(|p| {
            [0, 1].map(|axis| {
                p[axis]
                    + (1..50)
                        .map(|n| (p[1 - axis] * f64::from(n).cos()).sin() * 0.01)
                        .sum::<f64>()
            })
        }),
        ..Warp::by(0.0)
    };
    for backend in BACKENDS {
        warp.check(
            &input,
            &rig(backend, &formula, &input.caps).warp(&input),
            backend,
        );
    }
}

/// Each shifts its pieces and squeezes nothing, so anti-aliasing has nothing to do.
#[test]
fn neither_a_jump_nor_an_undefined_neighbour_is_a_squeeze() {
    let input = Picture::random(&caps("GRAY8", 101, 75, ""), 4);
    for formula in [
        "p + 0.2 * floor(p.yx * 9.1)",
        "select(p + 0.1, p - 0.3, length(p) < 0.3 && p.x > p.y)",
        "(p + 3) % 0.213 + 0.2 * sign(p.yx)",
        "p + 0.3 + sqrt(sin(40 * p.x) * sin(50 * p.y)) * 1e-9",
    ] {
        for engine in ENGINES {
            let [plain, filtered] = [false, true].map(|antialias| {
                rig(
                    &format!("{engine} antialias={antialias}"),
                    formula,
                    &input.caps,
                )
                .warp(&input)
            });
            let pairs = plain.components[0]
                .codes
                .iter()
                .zip(&filtered.components[0].codes);
            assert!(
                pairs.into_iter().all(|(a, b)| a.abs_diff(*b) <= 1),
                "{engine} {formula}"
            );
            assert!(plain.mean_difference(&input) > 20.0);
        }
    }
}

#[test]
fn a_squeeze_between_jumps_is_filtered_alike_on_both_back_ends() {
    let input = Picture::random(&caps("GRAY8", 200, 150, ""), 5);
    for formula in [
        "fract(p * 6.1) - 0.5",
        "vec2f(atan2(p.y, p.x), 6 * length(p))",
    ] {
        let [cpu, gpu] = BACKENDS.map(|backend| {
            rig(
                &format!("{backend} antialias=true edge=wrap"),
                formula,
                &input.caps,
            )
            .warp(&input)
        });
        let grey = Picture::from_fn(&input.caps, |_, _, _| 128);
        assert!(
            cpu.mean_difference(&grey) < 16.0 && cpu.mean_difference(&gpu) < 1.0,
            "{formula}"
        );
    }
}

#[test]
fn a_pixel_with_no_answer_stays_and_none_is_read_out_of_bounds() {
    let input = Picture::random(&caps("I420", 70, 50, ""), 6);
    for (engine, edge) in ENGINES.into_iter().zip(EDGES.into_iter().cycle()) {
        let properties = format!("{engine} edge={edge} antialias=true");
        let output = rig(&properties, "p + log(-1 - p * p)", &input.caps).warp(&input);
        assert_eq!(output.components, input.components, "{engine}");
        for formula in [
            "p * 3e38",
            "1e-30 / p",
            "p / (t * 0.1)",
            "tan(p * 1e20) * 1e9",
            "p * 1e30 * 1e30",
            "p + vec2f(0, 1e8)",
            "p + 3.3e6",
        ] {
            let grey = Picture::from_fn(&input.caps, |_, _, _| 128);
            for edge in ["clamp", "mirror", "wrap"] {
                let mut rig = rig(&format!("{properties} edge={edge}"), formula, &input.caps);
                assert!(
                    rig.warp(&grey).components == grey.components,
                    "{engine} {edge} {formula}"
                );
            }
        }
    }
}
