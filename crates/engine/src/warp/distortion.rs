//! The stage for a warp and a formula: their program, with what is the same all over a frame.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::interval::Interval;
use super::program::{MAX_VALUES, Program};
use crate::formula::graph::{Extent, Input, Node};

/// Each halves the doubt about a side of what moves.
const BISECTIONS: usize = 7;

/// In units, by axis.
pub type Rectangle = [Range<f64>; 2];

#[derive(Clone, Debug, PartialEq)]
pub struct Distortion {
    pub program: Arc<Program>,
    /// In the order of the program's.
    pub values: [f32; MAX_VALUES],
    /// No point outside this moves.
    pub moved: Option<Rectangle>,
    /// No point within that moves outside this, which includes it.
    pub reached: Rectangle,
}

impl Distortion {
    /// For the points in `frame`. `input` is not asked for the point.
    pub fn new(program: Arc<Program>, frame: Rectangle, input: impl Fn(Input) -> f64) -> Self {
        let mut analysis = IntervalAnalysis::new(&program, input);
        let mut values = [0.0; MAX_VALUES];
        for (value, &(_, id)) in values.iter_mut().zip(&program.values) {
            *value = analysis.values[id] as f32;
        }
        let moved = analysis.moved(frame.clone());
        let points = moved.clone().unwrap_or(frame);
        let offset = analysis.offset(&points);
        let reached = [0, 1].map(|axis| {
            let (points, offset) = (&points[axis], offset[axis]);
            points.start + offset.low.min(0.0)..points.end + offset.high.max(0.0)
        });
        drop(analysis);
        Self {
            program,
            values,
            moved,
            reached,
        }
    }
}

struct IntervalAnalysis<'a> {
    program: &'a Program,
    /// By node. Only those for the whole frame mean anything.
    values: SmallVec<[f64; 128]>,
    intervals: SmallVec<[Interval; 128]>,
}

impl<'a> IntervalAnalysis<'a> {
    fn new(program: &'a Program, input: impl Fn(Input) -> f64) -> Self {
        let mut values = SmallVec::<[f64; 128]>::new();
        for &(node, extent) in &program.nodes {
            values.push(match node {
                _ if extent != Extent::Frame => 0.0,
                Node::Input(name) => input(name),
                Node::Number(bits) => f64::from_bits(bits),
                Node::Op(op, operands) => op.evaluate(operands.map(|id| values[id])),
            });
        }
        let intervals = values
            .iter()
            .enumerate()
            .map(|(id, &value)| Interval::new(id, [value; 2]));
        Self {
            program,
            intervals: intervals.collect(),
            values,
        }
    }

    fn offset(&mut self, points: &Rectangle) -> [Interval; 2] {
        for (id, &(node, extent)) in self.program.nodes.iter().enumerate() {
            self.intervals[id] = match node {
                Node::Input(Input::Point(axis)) => {
                    Interval::new(id, [points[axis].start, points[axis].end])
                }
                Node::Op(op, operands) if extent != Extent::Frame => {
                    Interval::apply(id, op, operands.map(|id| self.intervals[id]))
                }
                _ => continue,
            };
        }
        self.program.offset_nodes.map(|id| self.intervals[id])
    }

    fn is_still(&mut self, points: &Rectangle) -> bool {
        self.offset(points).iter().all(|offset| offset.is(0.0))
    }

    /// Cuts off each side of `points` for as long as what goes is still.
    fn moved(&mut self, mut points: Rectangle) -> Option<Rectangle> {
        if self.is_still(&points) {
            return None;
        }
        for axis in 0..2 {
            for _side in 0..2 {
                // The ends swap after each side.
                let Range {
                    start: outer,
                    end: inner,
                } = points[axis];
                let (mut still, mut moving) = (outer, inner);
                for _ in 0..BISECTIONS {
                    let (cut, mut strip) = (still.midpoint(moving), points.clone());
                    strip[axis] = outer.min(cut)..outer.max(cut);
                    *(if self.is_still(&strip) {
                        &mut still
                    } else {
                        &mut moving
                    }) = cut;
                }
                points[axis] = inner..still;
            }
        }
        Some(points)
    }
}
