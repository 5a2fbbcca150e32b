//! Operations that feed each other. Each stands once, and is simplified as it is added.

use std::collections::HashMap;

pub use super::names::Input;
use super::op::Op;

/// An index into a graph. Operands come before their users.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Input(Input),
    /// The bits of an f64 that fits an f32.
    Number(u64),
    /// Operands that it does not need repeat the first.
    Op(Op, [Id; 3]),
}

/// What a value can differ between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Frame,
    Column,
    Row,
    Sample,
}

#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub extents: Vec<Extent>,
    /// Whether a node may hold whole numbers that must stay exact.
    is_stepped: Vec<bool>,
    known: HashMap<Node, Id>,
}

impl Graph {
    pub fn input(&mut self, input: Input) -> Id {
        self.insert(Node::Input(input))
    }

    /// A shader has no way to write infinity, or what is undefined.
    pub fn number(&mut self, number: f64) -> Id {
        let most = f64::from(f32::MAX);
        let number = if number.is_nan() {
            0.0
        } else {
            number.clamp(-most, most) + 0.0
        };
        self.insert(Node::Number(number.to_bits()))
    }

    pub fn as_number(&self, id: Id) -> Option<f64> {
        match self.nodes[id] {
            Node::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn binary(&mut self, op: Op, first: Id, second: Id) -> Id {
        self.apply(op, [first, second, first])
    }

    pub fn apply(&mut self, op: Op, mut operands: [Id; 3]) -> Id {
        if let [Some(a), Some(b), Some(c)] = operands.map(|id| self.as_number(id)) {
            return self.number(op.evaluate([a, b, c]));
        }
        if matches!(op, Op::Add | Op::Multiply) {
            // What varies least comes second.
            operands[..2].sort_by_key(|&id| {
                std::cmp::Reverse((self.as_number(id).is_none(), self.extents[id], id))
            });
            operands[2] = operands[0];
        }
        self.simplified(op, operands)
            .unwrap_or_else(|| self.insert(Node::Op(op, operands)))
    }

    fn simplified(&mut self, op: Op, [a, b, c]: [Id; 3]) -> Option<Id> {
        let is_steady = |id: Id| self.extents[id] == Extent::Frame;
        let by_steady = !is_steady(a) && is_steady(b);
        Some(match (op, self.nodes[a], self.as_number(b)) {
            (Op::Add | Op::Subtract, _, Some(0.0)) | (Op::Multiply | Op::Divide, _, Some(1.0)) => a,
            (Op::Multiply, _, Some(0.0)) => b,
            (Op::Subtract, ..) if a == b => self.number(0.0),
            (Op::Select, ..) if a == b || self.as_number(c) == Some(0.0) => a,
            (Op::Select, ..) if self.as_number(c).is_some() => b,
            // Most formulas add to the point, which is then taken off again.
            (Op::Subtract, Node::Op(Op::Add, [first, second, _]), _) if first == b => second,
            (Op::Subtract, Node::Op(Op::Add, [first, second, _]), _) if second == b => first,
            // These move work out of the samples and into the frame.
            (Op::Multiply, Node::Op(Op::Multiply, [first, second, _]), _)
                if by_steady && is_steady(second) && !self.is_stepped[a] =>
            {
                let factor = self.binary(op, second, b);
                self.binary(op, first, factor)
            }
            (Op::Divide, ..) if by_steady && !self.is_stepped[a] => {
                let one = self.number(1.0);
                let reciprocal = self.binary(op, one, b);
                self.binary(Op::Multiply, a, reciprocal)
            }
            // These make sums of products, which take one step.
            (Op::Subtract, ..)
                if by_steady
                    || matches!(self.nodes[b], Node::Op(Op::Multiply, [_, factor, _]) if is_steady(factor) && !self.is_stepped[b]) =>
            {
                let sign = self.number(-1.0);
                let negative = self.binary(Op::Multiply, b, sign);
                self.binary(Op::Add, a, negative)
            }
            _ => return None,
        })
    }

    fn insert(&mut self, node: Node) -> Id {
        *self.known.entry(node).or_insert_with(|| {
            let (extent, is_stepped) = match node {
                Node::Input(Input::Point(axis)) => ([Extent::Column, Extent::Row][axis], false),
                Node::Op(op, operands) => {
                    let extent = operands
                        .map(|id| self.extents[id])
                        .into_iter()
                        .fold(Extent::Frame, Extent::with);
                    let is_stepped =
                        op.is_stepped() || operands.iter().any(|&id| self.is_stepped[id]);
                    (extent, is_stepped && extent != Extent::Frame)
                }
                _ => (Extent::Frame, false),
            };
            self.extents.push(extent);
            self.is_stepped.push(is_stepped);
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}

impl Extent {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Column, Self::Row) | (Self::Row, Self::Column) => Self::Sample,
            _ => self.max(other),
        }
    }
}
