//! Random formulas, each made together with a closure that works it out in f64.

use std::collections::HashSet;

use super::rig;
use crate::support::picture::{Picture, caps};
use crate::support::rig::ENGINES;

const SIZE: [usize; 2] = [1920, 240];
const PROPERTIES: &str = "edge=wrap amount=-1.3 frequency=4.5 radius=0.7 x-center=0.4 phase=0.2";
const TIME: f64 = 1.25;
const VALUES: [(&str, f64); 10] = [
    ("amount", -1.3),
    ("frequency", 4.5),
    ("radius", 0.7),
    ("center.x", 0.4),
    ("phase", 0.45),
    ("t", TIME),
    ("aspect", 8.0),
    ("frame.y", 1.0),
    ("PI", std::f64::consts::PI),
    ("(1 / 2)", 0.5),
];

/// A, B and C stand for operands of the result's own size.
type Function = (&'static str, fn(f64, f64, f64) -> f64);
const FUNCTIONS: [Function; 39] = [
    ("(A + B)", |a, b, _| a + b),
    ("(A - B)", |a, b, _| a - b),
    ("(A * B)", |a, b, _| a * b),
    ("(A / (B * B + 0.5))", |a, b, _| a / (b * b + 0.5)),
    ("(A * 5 % (abs(B) + 0.3))", |a, b, _| {
        a * 5.0 % (b.abs() + 0.3)
    }),
    ("(-A)", |a, _, _| -a),
    ("abs(A)", |a, _, _| a.abs()),
    ("acos(0.9 * sin(A))", |a, _, _| (0.9 * a.sin()).acos()),
    ("asin(0.9 * cos(A))", |a, _, _| (0.9 * a.cos()).asin()),
    ("atan(A)", |a, _, _| a.atan()),
    ("atan2(A + 0.01, B)", |a, b, _| (a + 0.01).atan2(b)),
    ("ceil(A * 3.1)", |a, _, _| (a * 3.1).ceil()),
    ("clamp(A, B, B + abs(C))", |a, b, c| {
        a.max(b).min(b + c.abs())
    }),
    ("cos(9 * A)", |a, _, _| (9.0 * a).cos()),
    ("exp(A)", |a, _, _| a.exp()),
    ("exp2(A)", |a, _, _| a.exp2()),
    ("floor(A * 7.3)", |a, _, _| (a * 7.3).floor()),
    ("fract(A * 4.7)", |a, _, _| (a * 4.7).rem_euclid(1.0)),
    ("inverseSqrt(abs(A) + 0.2)", |a, _, _| {
        (a.abs() + 0.2).powf(-0.5)
    }),
    ("log(abs(A) + 0.01)", |a, _, _| (a.abs() + 0.01).ln()),
    ("log2(abs(A) + 0.4)", |a, _, _| (a.abs() + 0.4).log2()),
    ("max(A, B)", |a, b, _| a.max(b)),
    ("min(A, B)", |a, b, _| a.min(b)),
    ("mix(A, B, C)", |a, b, c| a * (1.0 - c) + b * c),
    ("pow(abs(A) + 0.1, B)", |a, b, _| (a.abs() + 0.1).powf(b)),
    ("pow(A, B * 0 + 3)", |a, _, _| a.powi(3)),
    ("round(A * 5.3)", |a, _, _| (a * 5.3).round_ties_even()),
    ("saturate(A)", |a, _, _| a.clamp(0.0, 1.0)),
    (
        "select(A, B, (C) < (A))",
        |a, b, c| if c < a { b } else { a },
    ),
    (
        "select(A, B, (C) >= (B))",
        |a, b, c| if c >= b { b } else { a },
    ),
    ("select(A, B, floor(C) != floor(A))", |a, b, c| {
        if c.floor() != a.floor() { b } else { a }
    }),
    ("sign(A)", |a, _, _| {
        f64::from(i8::from(a > 0.0) - i8::from(a < 0.0))
    }),
    ("sin(20 * A)", |a, _, _| (20.0 * a).sin()),
    ("smoothstep(A, A + abs(B) + 0.1, C)", |a, b, c| {
        let share = ((c - a) / (b.abs() + 0.1)).clamp(0.0, 1.0);
        share * share * (3.0 - 2.0 * share)
    }),
    ("sqrt(abs(A))", |a, _, _| a.abs().sqrt()),
    ("step(A, B)", |a, b, _| f64::from(a <= b)),
    ("tan(A)", |a, _, _| a.tan()),
    ("tanh(A)", |a, _, _| a.tanh()),
    ("trunc(A * 6.1)", |a, _, _| (a * 6.1).trunc()),
];

/// These make one number of the vectors A and B.
type Reduction = (&'static str, fn(&[f64], &[f64]) -> f64);
const REDUCTIONS: [Reduction; 6] = [
    ("dot(A, B)", dot),
    ("length(A)", |a, _| dot(a, a).sqrt()),
    ("distance(A, B)", |a, b| {
        a.iter()
            .zip(b)
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
            .sqrt()
    }),
    ("normalize(A + 0.01).y", |a, _| {
        (a[1] + 0.01) / a.iter().map(|a| (a + 0.01).powi(2)).sum::<f64>().sqrt()
    }),
    ("f32(all(A > B) || !(A.x <= 0.1))", |a, b| {
        f64::from(a.iter().zip(b).all(|(a, b)| a > b) || a[0] > 0.1)
    }),
    ("f32(any(A > B) && B.y > 0.1)", |a, b| {
        f64::from(a.iter().zip(b).any(|(a, b)| a > b) && b[1] > 0.1)
    }),
];

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// From the point, and from an error that each step makes, to three components.
type Value = Box<dyn Fn([f64; 2], f64) -> [f64; 3]>;

struct Maker {
    random: fastrand::Rng,
    used: HashSet<&'static str>,
    lets: Vec<String>,
}

impl Maker {
    fn expression(&mut self, size: usize, depth: usize) -> (String, Value) {
        let (text, value) = match (size, depth, self.random.usize(..4)) {
            (1, 0, 0) => {
                let (name, value) = VALUES[self.random.usize(..VALUES.len())];
                (name.into(), Box::new(move |_, _| [value; 3]) as Value)
            }
            (1, 0, _) => {
                let axis = self.random.usize(..2);
                (
                    ["p.x", "p.y"][axis].into(),
                    Box::new(move |p: [f64; 2], _| [p[axis]; 3]) as Value,
                )
            }
            (2, 0, 0) => (
                "p.yx".into(),
                Box::new(|[x, y]: [f64; 2], _| [y, x, 0.0]) as Value,
            ),
            (1, _, 0) => {
                let (size, (template, function)) = (
                    self.random.usize(2..4),
                    REDUCTIONS[self.random.usize(..REDUCTIONS.len())],
                );
                let (text, [a, b]) = self.fill(template, size, depth - 1);
                (
                    text,
                    Box::new(move |p, error| {
                        [function(&a(p, error)[..size], &b(p, error)[..size]); 3]
                    }) as Value,
                )
            }
            (_, 0, _) | (_, _, 0) => {
                let [(first, head), (last, tail)] =
                    [size - 1, 1].map(|size| self.expression(size, depth.saturating_sub(1)));
                let value = move |p, error| {
                    let mut parts = head(p, error);
                    parts[size - 1] = tail(p, error)[0];
                    parts
                };
                (
                    format!("vec{size}f({first}, {last})"),
                    Box::new(value) as Value,
                )
            }
            _ => {
                let (template, function) = FUNCTIONS[self.random.usize(..FUNCTIONS.len())];
                let (text, operands) = self.fill::<3>(template, size, depth - 1);
                let value = move |p, error| {
                    let [a, b, c] = operands.each_ref().map(|operand| operand(p, error));
                    [0, 1, 2].map(|part| function(a[part], b[part], c[part]))
                };
                (text, Box::new(value) as Value)
            }
        };
        let share = self.random.f64() - 0.5;
        (
            text,
            Box::new(move |p, error| {
                value(p, error).map(|part| part + (part.abs() + 0.1) * share * error)
            }),
        )
    }

    fn fill<const N: usize>(
        &mut self,
        template: &'static str,
        size: usize,
        depth: usize,
    ) -> (String, [Value; N]) {
        self.used.insert(template);
        let mut text = template.to_owned();
        let operands = std::array::from_fn(|index| {
            let mark = ['A', 'B', 'C'][index];
            if !template.contains(mark) {
                return Box::new(|_, _| [0.0; 3]) as Value;
            }
            let (operand, value) = self.expression(size, depth);
            text = text.replace(mark, &format!("(v{})", self.lets.len()));
            self.lets
                .push(format!("let v{} = {operand};\n", self.lets.len()));
            value
        });
        (text, operands)
    }
}

/// A zigzag of 256 codes a pixel shows a position's error. With `edge=wrap` it goes on for ever.
fn zigzag(index: f64) -> f64 {
    256.0 * (index.rem_euclid(240.0) - 120.0).abs()
}

#[test]
fn random_formulas_are_within_a_16th_of_a_pixel_right_up_to_their_jumps() {
    let caps = caps("ARGB64", SIZE[0], SIZE[1], "");
    let input = Picture::from_fn(&caps, |component, x, y| match component {
        0 | 1 => zigzag([x, y][component] as f64) as u16,
        _ => u16::MAX,
    });
    let mut maker = Maker {
        random: fastrand::Rng::with_seed(13),
        used: HashSet::new(),
        lets: Vec::new(),
    };
    let (mut tried, mut compared) = (0, 0);
    for round in 0..if cfg!(emulated) { 12 } else { 60 } {
        let (text, value) = maker.expression(2, 4);
        let formula = format!(
            "{}p + 0.1 * {text}",
            std::mem::take(&mut maker.lets).concat()
        );
        let source = |at: usize, error: f64| {
            let center = [0.4, 0.5];
            let p = [0, 1].map(|axis| {
                ([at % SIZE[0], at / SIZE[0]][axis] as f64 + 0.5) / SIZE[axis] as f64 - center[axis]
            });
            let offset = value(p, error);
            [0, 1]
                .map(|axis| (p[axis] + 0.1 * offset[axis] + center[axis]) * SIZE[axis] as f64 - 0.5)
        };
        // Well-conditioned: a few times f32's rounding at each step changes little.
        let samples = (0..SIZE[0] * SIZE[1]).step_by(97).inspect(|_| tried += 1);
        let expected = Vec::from_iter(samples.map(|at| (at, source(at, 0.0))).filter(
            |&(at, exact)| {
                let is_near = |other: [f64; 2]| {
                    (0..2).all(|axis| {
                        (other[axis] - exact[axis]).abs() < 0.02 && exact[axis].abs() < 1e4
                    })
                };
                is_near(source(at, 4e-6)) && is_near(source(at, -4e-6))
            },
        ));
        compared += expected.len();
        for engine in [ENGINES[0], ENGINES[1 + round % (ENGINES.len() - 1)]] {
            let output =
                rig(&format!("{engine} {PROPERTIES}"), &formula, &caps).warp_at(&input, Some(TIME));
            for (&(at, exact), axis) in expected
                .iter()
                .flat_map(|sample| [(sample, 0), (sample, 1)])
            {
                let error =
                    (f64::from(output.components[axis].codes[at]) - zigzag(exact[axis])) / 256.0;
                assert!(
                    error.abs() < 1.0 / 16.0,
                    "{error} px at {at} in round {round}, {engine}:\n{formula}"
                );
            }
        }
    }
    assert!(compared > tried * 3 / 4, "{compared} of {tried}");
    assert!(cfg!(emulated) || maker.used.len() == FUNCTIONS.len() + REDUCTIONS.len());
}
