//! WGSL's functions, in terms of our few operations.

use std::cell::RefCell;
use std::f64::consts::{LN_2, LOG2_E, TAU};
use std::ops::{Add, Div, Mul, Sub};

use naga::MathFunction as Function;

use super::graph::{Graph, Id};
use super::op::Op;

/// A node, on which arithmetic adds more nodes.
#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    pub graph: &'a RefCell<Graph>,
    pub id: Id,
}

impl<'a> Scalar<'a> {
    pub fn new(graph: &'a RefCell<Graph>, add: impl FnOnce(&mut Graph) -> Id) -> Self {
        let id = add(&mut graph.borrow_mut());
        Self { graph, id }
    }

    pub fn number(self, number: f64) -> Self {
        Self::new(self.graph, |graph| graph.number(number))
    }

    pub fn with(self, op: Op, other: Self) -> Self {
        Self::new(self.graph, |graph| graph.binary(op, self.id, other.id))
    }

    fn then(self, op: Op) -> Self {
        self.with(op, self)
    }

    pub fn select(self, if_false: Self, if_true: Self) -> Self {
        Self::new(self.graph, |graph| {
            graph.apply(Op::Select, [if_false.id, if_true.id, self.id])
        })
    }

    /// 1 minus this, which also negates a truth.
    pub fn complement(self) -> Self {
        self.number(1.0) - self
    }

    pub fn remainder(self, divisor: Self) -> Self {
        self - divisor * (self / divisor).then(Op::Trunc)
    }

    fn saturate(self) -> Self {
        self.with(Op::Max, self.number(0.0))
            .with(Op::Min, self.number(1.0))
    }

    /// WGSL leaves a negative base undefined, but people do square with it.
    fn power(self, exponent: Self) -> Self {
        let number = self.graph.borrow().as_number(exponent.id);
        match number.filter(|number| number.fract() == 0.0 && number.abs() <= 8.0) {
            Some(whole) => {
                let one = self.number(1.0);
                let product = (0..whole.abs() as u8).fold(one, |product, _| product * self);
                if whole < 0.0 { one / product } else { product }
            }
            None => (self.then(Op::Log2) * exponent).then(Op::Exp2),
        }
    }

    fn tanh(self) -> Self {
        // The quotient loses its digits near 0, where a series has them all.
        let (square, one) = (self * self, self.number(1.0));
        let series = self * (square * (square * (2.0 / 15.0) - 1.0 / 3.0) + 1.0);
        let exponent = (self * (2.0 * LOG2_E)).with(Op::Min, self.number(60.0));
        let quotient = one - self.number(2.0) / (exponent.then(Op::Exp2) + 1.0);
        square
            .with(Op::Less, self.number(0.01))
            .select(quotient, series)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl $trait for Scalar<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(Op::$op, other)
            }
        }

        impl $trait<f64> for Scalar<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.with(Op::$op, self.number(number))
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide,);

/// Applies `function` to each component. A single number goes with every component of the others.
pub fn each<'a, const N: usize>(
    operands: [&[Scalar<'a>]; N],
    function: impl Fn([Scalar<'a>; N]) -> Scalar<'a>,
) -> Vec<Scalar<'a>> {
    let size = operands.iter().map(|parts| parts.len()).max().unwrap_or(0);
    let component = |index: usize| function(operands.map(|parts| parts[index % parts.len()]));
    (0..size).map(component).collect()
}

fn dot<'a>(first: &[Scalar<'a>], second: &[Scalar<'a>]) -> Scalar<'a> {
    let products = each([first, second], |[a, b]| a * b);
    products.into_iter().fold(first[0].number(0.0), Add::add)
}

fn length<'a>(vector: &[Scalar<'a>]) -> Scalar<'a> {
    match vector {
        [only] => only.then(Op::Abs),
        _ => dot(vector, vector).then(Op::Sqrt),
    }
}

/// naga has checked the arguments. Those that the function does not take repeat the first.
pub fn call<'a>(function: Function, arguments: [&[Scalar<'a>]; 3]) -> Option<Vec<Scalar<'a>>> {
    let [first, second, _] = arguments;
    let sine = |x: Scalar<'a>| (x / TAU).then(Op::Sine);
    let cosine = |x: Scalar<'a>| (x / TAU + 0.25).then(Op::Sine);
    let other_side = |x: Scalar<'a>| (x.complement() * (x + 1.0)).then(Op::Sqrt);
    let of_components: &dyn Fn([Scalar<'a>; 3]) -> Scalar<'a> = match function {
        Function::Dot => return Some(vec![dot(first, second)]),
        Function::Length => return Some(vec![length(first)]),
        Function::Distance => return Some(vec![length(&each([first, second], |[a, b]| a - b))]),
        Function::Normalize => &|[x, ..]| x * (x.number(1.0) / length(first)),
        Function::Abs => &|[x, ..]| x.then(Op::Abs),
        Function::Sign => {
            &|[x, ..]| x.number(0.0).with(Op::Less, x) - x.with(Op::Less, x.number(0.0))
        }
        Function::Min => &|[a, b, _]| a.with(Op::Min, b),
        Function::Max => &|[a, b, _]| a.with(Op::Max, b),
        Function::Clamp => &|[x, low, high]| x.with(Op::Max, low).with(Op::Min, high),
        Function::Saturate => &|[x, ..]| x.saturate(),
        Function::Mix => &|[from, to, share]| from + (to - from) * share,
        Function::Step => &|[edge, x, _]| edge.with(Op::AtMost, x),
        Function::SmoothStep => &|[low, high, x]| {
            let share = ((x - low) / (high - low)).saturate();
            share * share * (share * -2.0 + 3.0)
        },
        Function::Floor => &|[x, ..]| x.then(Op::Floor),
        Function::Ceil => &|[x, ..]| (x * -1.0).then(Op::Floor) * -1.0,
        Function::Round => &|[x, ..]| x.then(Op::Round),
        Function::Trunc => &|[x, ..]| x.then(Op::Trunc),
        Function::Fract => &|[x, ..]| x - x.then(Op::Floor),
        Function::Sqrt => &|[x, ..]| x.then(Op::Sqrt),
        Function::InverseSqrt => &|[x, ..]| x.number(1.0) / x.then(Op::Sqrt),
        Function::Pow => &|[x, exponent, _]| x.power(exponent),
        Function::Exp => &|[x, ..]| (x * LOG2_E).then(Op::Exp2),
        Function::Exp2 => &|[x, ..]| x.then(Op::Exp2),
        Function::Log => &|[x, ..]| x.then(Op::Log2) * LN_2,
        Function::Log2 => &|[x, ..]| x.then(Op::Log2),
        Function::Sin => &|[x, ..]| sine(x),
        Function::Cos => &|[x, ..]| cosine(x),
        Function::Tan => &|[x, ..]| sine(x) / cosine(x),
        Function::Tanh => &|[x, ..]| x.tanh(),
        Function::Asin => &|[x, ..]| x.with(Op::Atan2, other_side(x)),
        Function::Acos => &|[x, ..]| other_side(x).with(Op::Atan2, x),
        Function::Atan => &|[x, ..]| x.with(Op::Atan2, x.number(1.0)),
        Function::Atan2 => &|[y, x, _]| y.with(Op::Atan2, x),
        _ => return None,
    };
    Some(each(arguments, of_components))
}
