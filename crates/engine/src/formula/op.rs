//! The few operations that every formula comes down to. A truth is 0 or 1.

use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    /// It is exact where the quotient is whole.
    Divide,
    MultiplyAdd,
    Min,
    Max,
    Abs,
    Sqrt,
    Floor,
    /// Ties go to the even side.
    Round,
    Trunc,
    Less,
    AtMost,
    Equal,
    /// The second operand if the third is true, or else the first.
    Select,
    /// The sine of an angle in turns.
    Sine,
    Atan2,
    Exp2,
    Log2,
}

impl Op {
    pub fn evaluate(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::MultiplyAdd => a * b + c,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Floor => a.floor(),
            Self::Round => a.round_ties_even(),
            Self::Trunc => a.trunc(),
            Self::Less => (a < b).into(),
            Self::AtMost => (a <= b).into(),
            Self::Equal => (a == b).into(),
            Self::Select if c == 0.0 => a,
            Self::Select => b,
            Self::Sine => (TAU * (a - a.round())).sin(),
            Self::Atan2 => a.atan2(b),
            Self::Exp2 => a.exp2(),
            Self::Log2 => a.log2(),
        }
    }

    /// Whether its result is whole, and so moves in jumps.
    pub fn is_stepped(self) -> bool {
        use Op::{AtMost, Equal, Floor, Less, Round, Trunc};
        matches!(self, Floor | Round | Trunc | Less | AtMost | Equal)
    }

    /// An angle jumps too, by a whole turn.
    pub fn jumps(self) -> bool {
        self.is_stepped() || self == Self::Atan2
    }
}
