//! Arithmetic on intervals, which shows where a program moves nothing and how far it reads.

use std::f64::consts::PI;

use crate::formula::graph::Id;
use crate::formula::op::Op;

/// All that a node can be over some points. What is undefined there does not count.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// The first node that is known to equal it at each of the points.
    twin: Id,
}

impl Interval {
    pub fn new(id: Id, [low, high]: [f64; 2]) -> Self {
        // These turn NaN into infinity.
        let (low, high) = (low.max(f64::NEG_INFINITY), high.min(f64::INFINITY));
        Self {
            low,
            high,
            twin: id,
        }
    }

    pub fn is(self, number: f64) -> bool {
        self.low == number && self.high == number
    }

    /// The result of the node `id`.
    pub fn apply(id: Id, op: Op, operands: [Self; 3]) -> Self {
        let [a, b, c] = operands;
        let at = |first: f64, second: f64| op.evaluate([first, second, 0.0]);
        let hull = |values: &[f64]| {
            let values = values.iter().copied();
            [
                values.clone().fold(f64::NAN, f64::min),
                values.fold(f64::NAN, f64::max),
            ]
        };
        let corners = || {
            hull(&[
                at(a.low, b.low),
                at(a.low, b.high),
                at(a.high, b.low),
                at(a.high, b.high),
            ])
        };
        let nearest_zero = |x: Self| x.low.max(x.high.min(0.0));
        let ends = match op {
            Op::Add | Op::Subtract if b.is(0.0) => return a,
            Op::Add if a.is(0.0) => return b,
            Op::Multiply | Op::Divide if b.is(1.0) || a.is(0.0) => return a,
            Op::Multiply if a.is(1.0) || b.is(0.0) => return b,
            Op::Select if c.is(0.0) || a.twin == b.twin => return a,
            Op::Select if c.is(1.0) => return b,
            Op::Subtract if a.twin == b.twin => [0.0; 2],
            _ if operands.iter().all(|x| x.low == x.high) => {
                [op.evaluate(operands.map(|x| x.low)); 2]
            }
            Op::Abs | Op::Multiply if a.twin == b.twin => {
                hull(&[a.low, nearest_zero(a), a.high].map(|x| at(x, x)))
            }
            Op::Divide if nearest_zero(b) == 0.0 => [f64::NAN; 2],
            Op::Sqrt | Op::Log2 => [a.low, a.high].map(|x| at(x.max(0.0), 0.0)),
            Op::Select => hull(&[a.low, a.high, b.low, b.high]),
            Op::Equal => [0.0, f64::from(a.low <= b.high && b.low <= a.high)],
            Op::Sine => [-1.0, 1.0],
            Op::Atan2 => [-PI, PI],
            Op::Abs | Op::MultiplyAdd => [f64::NAN; 2],
            // These only rise or only fall with each operand.
            Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Min | Op::Max => corners(),
            Op::Floor | Op::Round | Op::Trunc | Op::Exp2 | Op::Less | Op::AtMost => corners(),
        };
        Self::new(id, ends)
    }
}
