//! A formula as people type and save it, and as they get it wrong.

use std::time::{Duration, Instant};

use gst::prelude::*;

use super::rig;
use crate::support::picture::{Picture, caps};
use crate::support::rig::{BACKENDS, CPU, Rig, element, faults, next_warning, start_error};

const PLAIN: &str = "p * 0.5 + vec2f(0.125, 0.0)";

fn card() -> Picture {
    Picture::random(&caps("GRAY8", 32, 16, ""), 1)
}

fn drawn(formula: &str) -> Picture {
    rig(CPU, formula, &card().caps).warp(&card())
}

fn error_of(formula: &str) -> String {
    let element = element(CPU);
    element.set_property("formula", formula);
    start_error(&element)
}

#[test]
fn what_people_type_is_taken() {
    for formula in [
        "return p * .5 + vec2(1 / 8, 0);",
        "let n = 2; let n = n * n; let p = p * 2 / n;; p + vec2<f32>(5e-1f / n, 0.)",
        "let half: f32 = 1 / 2;\r\n/* a /* nested */ comment */ p.xy * half + vec3f(0, 0.125, 1).yx // the end",
        "let filter = step(0, 1); let step = 0.125; let größe = p.rg; größe * filter / 2 + vec2f(step, 0)",
        "\u{feff}select(p, p\u{a0}* 0.5, true && !false) - -vec2f(0.125, 0) + vec2f()",
    ] {
        assert_eq!(
            drawn(formula).components,
            drawn(PLAIN).components,
            "{formula}"
        );
    }
    assert_eq!(drawn(" \n").components, card().components);
}

#[test]
fn a_bad_one_is_pointed_at() {
    let long = format!("p{}", " ".repeat(16 << 10));
    let deep = format!("{}p{}", "(".repeat(4000), ")".repeat(4000));
    let (many, signs, swizzles) = (
        format!("p{}", "+p".repeat(1025)),
        "-".repeat(9000),
        format!("p{}", ".xy".repeat(5000)),
    );
    for (formula, place, cause) in [
        (
            "p.x",
            "line 1, column 1, at \"p.x\"",
            "expected a vec2f, the point to read from, and this is an f32",
        ),
        (
            "let r = 1;\r\n  p * radios",
            "line 2, column 7, at \"radios\"",
            "no such name",
        ),
        (
            "let é = 1; p * sinh(é)",
            "column 16, at \"sinh\"",
            "no such function",
        ),
        ("p +", "column 4, at the end", "expected expression"),
        ("p * (1 + t", "column 5, at \"(\"", "expected a )"),
        (
            "let r = 1\np * r",
            "line 2, column 1, at \"p\"",
            "or a ; before it",
        ),
        ("let r = 1;", "column 11, at the end", "expected a vec2f"),
        ("p; p", "column 4", "expected the end"),
        ("p + vec3f(1)", "at \"p + vec3f(1)\"", "a vec2f and a vec3f"),
        ("vec2f(p, 1)", "at \"vec2f(p, 1)\"", "expected 2 components"),
        ("p * (p.x > 0)", "column 1", "found a bool"),
        ("max(p, 0)", "at \"max\"", "vec2f(0)"),
        ("sin(p, 1)", "at \"sin\"", "argument"),
        ("select(p, p, t && true)", "column 16", "expected a bool"),
        ("p * p.z", "at \"z\"", "z"),
        ("p ^ 2", "at \"^\"", "pow"),
        ("p * 1e39", "at \"1e39\"", "f32"),
        ("p * 2u", "at \"2u\"", "f32"),
        ("vec4f(p, p).xy", "at \"vec4f\"", "no such function"),
        ("var q = p; q", "at \"var\"", "`let`"),
        ("p; } fn other() { return", "at \"}\"", "no blocks"),
        ("p /* to the end", "at \"/*\"", "*/"),
        (&long, "column 16385", "16 KiB"),
        (&deep, "column 65", "64 deep"),
        (&many, "column 2050", "1024 operations"),
        (&signs, "column 1025", "1024 operations"),
        (&swizzles, "at \".\"", "1024 operations"),
    ] {
        let error = error_of(formula);
        assert!(
            error.contains(place) && error.contains(cause) && error.len() < 800,
            "{error}"
        );
    }
    assert!(error_of("p +\tfoo * 2").ends_with("\n    p + foo * 2\n        ^^^"));
}

#[test]
fn the_longest_and_deepest_run_from_a_small_stack() {
    let ors = format!("select(p, p * 0.5, {}t < 1)", "t > 1 || ".repeat(500));
    let formulas = [
        format!("p * 0.5{}", " + p * t".repeat(511)),
        format!("{}p * 0.5", "-".repeat(1022)),
        format!("{}p * 0.5{}", "-(".repeat(64), ")".repeat(64)),
        ors,
    ];
    for (formula, backend) in formulas
        .iter()
        .flat_map(|formula| BACKENDS.map(|backend| (formula, backend)))
    {
        let element = element(backend);
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(64 << 10);
            thread
                .spawn_scoped(scope, || element.set_property("formula", formula))
                .unwrap();
        });
        let output = Rig::around(element, &card().caps).warp(&card());
        assert!(output.mean_difference(&drawn("p * 0.5")) < 0.5, "{formula}");
    }
}

#[test]
fn it_changes_between_two_frames_and_a_bad_one_leaves_the_old() {
    for backend in BACKENDS {
        let mut rig = rig(backend, "p.yx", &card().caps);
        rig.warp(&card());
        for formula in [PLAIN, "p +"] {
            rig.element.set_property("formula", formula);
            assert!(rig.warp(&card()).mean_difference(&drawn(PLAIN)) < 0.5);
        }
        assert!(
            matches!(&faults(&rig.bus)[..], [only] if only.starts_with("warning: Bad formula, line 1"))
        );
        assert_eq!(rig.element.property::<String>("formula"), PLAIN);
    }
}

#[test]
fn a_file_wins_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b.wgsl");
    let text = format!("// Größer\r\n{PLAIN}\r\n");
    let utf16 = Vec::from_iter(
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let latin = Vec::from_iter(
        text.replace('\n', "")
            .chars()
            .map(|character| character as u8),
    );
    for bytes in [text.into_bytes(), utf16, latin] {
        std::fs::write(&path, bytes).unwrap();
        let element = element(&format!("{CPU} formula=p.yx"));
        element.set_property("formula-file", &path);
        let mut rig = Rig::around(element, &card().caps);
        assert_eq!(rig.warp(&card()).components, drawn(PLAIN).components);
        rig.element.set_property("formula-file", None::<&str>);
        assert_eq!(rig.warp(&card()).components, drawn("p.yx").components);
    }

    let mut playing = rig(CPU, "p.yx", &card().caps);
    playing.warp(&card());
    playing.element.set_property("formula-file", &path);
    let start = Instant::now();
    while playing.warp(&card()).components != drawn(PLAIN).components {
        assert!(start.elapsed() < Duration::from_secs(30));
    }
    std::fs::write(&path, b"p\n\0").unwrap();
    playing.element.set_property("formula-file", &path);
    assert!(
        next_warning(&playing.bus)
            .unwrap()
            .contains("a b.wgsl\", line 2, column 1")
    );

    for (path, cause) in [
        (folder.path().join("none"), "No such file"),
        ("/dev/zero".into(), "not a regular file"),
    ] {
        let element = element(CPU);
        element.set_property("formula-file", path);
        assert!(start_error(&element).contains(cause));
    }
}

#[test]
fn each_way_to_ask_for_one_stops_the_default_spin() {
    for (properties, speed) in [
        ("warp=none", 0.0),
        ("formula=", 0.0),
        ("formula-file=", 0.0),
        ("amount=2", 3.0),
    ] {
        assert_eq!(
            element(properties).property::<f64>("speed"),
            speed,
            "{properties}"
        );
    }
}

/// `make fuzz` goes further, on nightly Rust.
#[test]
fn mangled_formulas_are_refused_with_a_place_or_drawn() {
    const PIECES: &str = "p t 0 1e38 .5 - + * / % < > == && || ! ( ) ) , . ; = : let return x xy zz vec2f( vec3f( \
        vec2 vec3<bool>( f32( bool( select( mix( all( dot( length( pow( clamp( smoothstep( true /* // é \n";
    let pieces = Vec::from_iter(PIECES.split(' '));
    let seeds = [
        "let r = length( p ) ; p * mix( 0.5 , 1 , smoothstep( 0 , radius , r ) )",
        "select( p , - p . yx , p . x < t && ! ( any( p > frame ) || true ) )",
        "let v : vec3f = vec3f( p , 1 ) % 0.3 ; return v . xy / pow( v . z , t ) ;",
    ];
    let (mut random, mut rig, mut taken) =
        (fastrand::Rng::with_seed(1), rig(CPU, "p", &card().caps), 0);
    for round in 0..6000 {
        let mut words = Vec::from_iter(seeds[round % seeds.len()].split(' '));
        for _ in 0..random.usize(1..4) {
            let (at, removed) = (random.usize(..words.len() - 1), random.usize(..2));
            let added =
                (removed == 0 || random.bool()).then(|| pieces[random.usize(..pieces.len())]);
            words.splice(at..at + removed, added);
        }
        let formula = words.join(" ");
        rig.element.set_property("formula", &formula);
        match faults(&rig.bus).first() {
            Some(fault) => assert!(
                fault.contains(", column ")
                    && !fault.contains("has failed")
                    && !fault.contains("_"),
                "{formula}: {fault}"
            ),
            None => taken += usize::from(rig.warp(&card()).components != card().components),
        }
    }
    assert!(taken > 50, "{taken}");
}

#[test]
fn glsl_gets_the_right_spelling() {
    for (formula, spelling) in [
        ("vec2 q = p; q", "write let q = "),
        ("float r = length(p); p * r", "write let x = "),
        ("mod(p, 0.1)", "x - y * floor(x / y)"),
        ("p * sin(iTime)", "write t"),
        ("fragCoord / iResolution.xy", "write p,"),
        ("texture(iChannel0, p)", "the point to read from"),
        ("p * atan(p.y, abs(p.x))", "atan2(y, x)"),
        ("void mainImage() { }", "only the lines within mainImage"),
    ] {
        let error = formula
            .parse::<screenwarp_engine::formula::Formula>()
            .unwrap_err()
            .to_string();
        assert!(error.contains(spelling), "{error}");
    }
    assert!(
        "p * atan(min(p.x, 1))"
            .parse::<screenwarp_engine::formula::Formula>()
            .is_ok()
    );
}
