//! Has naga parse a formula, and turns what it finds into a graph. Whatever is not known here is refused.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use naga::{
    BinaryOperator as Binary, Expression, Handle, RelationalFunction, Statement, TypeInner,
    UnaryOperator,
};

use super::error::SpanError;
use super::functions::{self, Scalar, each};
use super::graph::{Graph, Id};
use super::names::Meaning;
use super::op::Op;
use super::wrapper::Wrapper;

const UNKNOWN: &str = "expected an f32, a vec2f, a vec3f or a bool";

#[derive(Clone, Default)]
struct Lowered<'a> {
    parts: Vec<Scalar<'a>>,
    is_bool: bool,
}

struct Lowering<'a> {
    graph: &'a RefCell<Graph>,
    module: &'a naga::Module,
    function: &'a naga::Function,
    arguments: &'a [Meaning],
    /// naga makes a variable and an `if` of each `&&` and `||`. By the variable, these
    /// are the value if false, the value if true, and the condition.
    choices: HashMap<Handle<naga::LocalVariable>, [Handle<Expression>; 3]>,
    /// By expression.
    values: Vec<Lowered<'a>>,
}

pub fn lower(wrapper: &Wrapper) -> Result<(Graph, [Id; 2]), SpanError> {
    let module = naga::front::wgsl::parse_str(&wrapper.module).map_err(|error| {
        let place = error.labels().next().and_then(|(span, _)| span.to_range());
        if error.message().contains("operands: Logical") {
            // naga does not say which it is.
            let (text, marks) = (&wrapper.module, ['&', '|']);
            let all = text.find(marks).zip(text.rfind(marks));
            return wrapper.error(
                all.map(|(first, last)| first..last + 1),
                "expected a bool on both sides of each && and ||",
            );
        }
        wrapper.error(place, &explained(&error))
    })?;
    let function = module.functions.iter().next().map(|(_, function)| function);
    let function = function.ok_or_else(|| wrapper.error(None, UNKNOWN))?;
    let graph = RefCell::default();
    let mut lowering = Lowering {
        graph: &graph,
        module: &module,
        function,
        arguments: &wrapper.arguments,
        choices: HashMap::new(),
        values: Vec::new(),
    };
    lowering.find_choices(&function.body);
    for (handle, expression) in function.expressions.iter() {
        let place = function.expressions.get_span(handle).to_range();
        let value = lowering
            .value(expression)
            .map_err(|problem| wrapper.error(place, &problem))?;
        lowering.values.push(value);
    }
    let result = function.body.iter().find_map(|statement| match statement {
        Statement::Return { value } => Some(lowering.values[(*value)?.index()].clone()),
        _ => None,
    });
    match result.unwrap_or_default() {
        Lowered {
            parts,
            is_bool: false,
        } if parts.len() == 2 => Ok((graph.take(), [parts[0].id, parts[1].id])),
        other => Err(wrapper.error(
            None,
            &format!("expected a vec2f, the point to read from, and this is {other}"),
        )),
    }
}

/// naga's notes list every overload, with types that no formula has.
fn explained(error: &naga::front::wgsl::ParseError) -> String {
    // The place says as much, and the semicolon may be ours.
    let message = error.message().trim_end_matches(", found \";\"");
    let hints = [
        (
            "arguments passed to `atan`",
            "; expected one, or atan2(y, x)",
        ),
        (
            "passed as argument",
            "; expected f32s, or vectors of one size, as in max(p, vec2f(0))",
        ),
        (
            "field accessor",
            "; expected a component that this vector has",
        ),
        ("no definition", "; expected a ( after this type"),
    ];
    let hint = hints.iter().find(|hint| message.contains(hint.0));
    let text = [message, hint.map_or("", |hint| hint.1)].concat();
    text.replace("vec2<f32>", "vec2f")
        .replace("vec3<f32>", "vec3f")
}

impl<'a> Lowering<'a> {
    fn find_choices(&mut self, block: &naga::Block) {
        for statement in block {
            if let Statement::If {
                condition,
                accept,
                reject,
            } = statement
                && let Some(Statement::Store {
                    pointer,
                    value: if_true,
                }) = accept.last()
                && let Some(Statement::Store {
                    value: if_false, ..
                }) = reject.last()
                && let Some(variable) = self.variable(*pointer)
            {
                self.choices
                    .insert(variable, [*if_false, *if_true, *condition]);
                self.find_choices(accept);
            }
        }
    }

    fn variable(&self, pointer: Handle<Expression>) -> Option<Handle<naga::LocalVariable>> {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(variable) => Some(variable),
            _ => None,
        }
    }

    fn value(&self, expression: &Expression) -> Result<Lowered<'a>, String> {
        let get = |handle: Handle<Expression>| &self.values[handle.index()];
        let number = |number| Scalar::new(self.graph, |graph| graph.number(number));
        let input = |input| Scalar::new(self.graph, |graph| graph.input(input));
        let pick = |vector, indices: &[usize]| {
            let Lowered { parts, is_bool } = get(vector);
            let parts = indices
                .iter()
                .map(|&index| parts.get(index).copied())
                .collect::<Option<_>>();
            Ok(Lowered {
                parts: parts.ok_or(UNKNOWN)?,
                is_bool: *is_bool,
            })
        };
        match *expression {
            Expression::FunctionArgument(index) => Ok(match self.arguments[index as usize] {
                Meaning::Number(value) => Lowered::numbers(vec![number(value)]),
                Meaning::Scalar(scalar) => Lowered::numbers(vec![input(scalar)]),
                Meaning::Pair(of_axis) => {
                    Lowered::numbers(vec![input(of_axis(0)), input(of_axis(1))])
                }
                Meaning::Truth(truth) => Lowered::bools(vec![number(truth.into())]),
            }),
            Expression::Literal(naga::Literal::Bool(truth)) => {
                Ok(Lowered::bools(vec![number(truth.into())]))
            }
            Expression::Literal(naga::Literal::F32(value)) => {
                Ok(Lowered::numbers(vec![number(value.into())]))
            }
            Expression::ZeroValue(kind) => {
                let (size, is_bool) = self.type_shape(kind)?;
                Ok(Lowered {
                    parts: vec![number(0.0); size],
                    is_bool,
                })
            }
            Expression::Compose { ty, ref components } => {
                let (size, is_bool) = self.type_shape(ty)?;
                let given = components.iter().map(|&component| get(component));
                let parts = Vec::from_iter(given.clone().flat_map(|value| value.parts.clone()));
                match parts.len() == size && given.into_iter().all(|value| value.is_bool == is_bool)
                {
                    true => Ok(Lowered { parts, is_bool }),
                    false => Err(format!(
                        "expected {size} components of one type, and there are {}",
                        parts.len()
                    )),
                }
            }
            Expression::Splat { size, value } => pick(value, &vec![0; size as usize]),
            Expression::AccessIndex { base, index } => pick(base, &[index as usize]),
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => pick(vector, &pattern.map(|part| part as usize)[..size as usize]),
            Expression::As { expr, target } => {
                let parts = &get(expr).parts;
                Ok(match target.kind {
                    naga::ScalarKind::Bool => Lowered::bools(each([parts], |[x]| {
                        x.with(Op::Equal, x.number(0.0)).complement()
                    })),
                    _ => Lowered::numbers(parts.clone()),
                })
            }
            Expression::Unary {
                op: UnaryOperator::Negate,
                expr,
            } => Ok(Lowered::numbers(each([get(expr).expect(false)?], |[x]| {
                x * -1.0
            }))),
            Expression::Unary {
                op: UnaryOperator::LogicalNot,
                expr,
            } => Ok(Lowered::bools(each([get(expr).expect(true)?], |[x]| {
                x.complement()
            }))),
            Expression::Binary { op, left, right } => binary(op, get(left), get(right)),
            Expression::Select {
                condition,
                accept,
                reject,
            } => select([reject, accept, condition].map(get)),
            Expression::LocalVariable(_) => Ok(Lowered::default()),
            Expression::Load { pointer } => {
                let choice = self
                    .variable(pointer)
                    .and_then(|variable| self.choices.get(&variable));
                let choice = choice.ok_or(UNKNOWN)?.map(get);
                select(choice)
                    .map_err(|_| format!("expected a bool on both sides, and one is {}", choice[1]))
            }
            Expression::Relational { fun, argument } => {
                let op = if fun == RelationalFunction::All {
                    Op::Min
                } else {
                    Op::Max
                };
                let parts = get(argument).expect(true)?.iter().copied();
                Ok(Lowered::bools(Vec::from_iter(
                    parts.reduce(|a, b| a.with(op, b)),
                )))
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                ..
            } => {
                let [a, b, c] =
                    [Some(arg), arg1, arg2].map(|given| get(given.unwrap_or(arg)).expect(false));
                Ok(Lowered::numbers(
                    functions::call(fun, [a?, b?, c?]).ok_or(UNKNOWN)?,
                ))
            }
            _ => Err(UNKNOWN.into()),
        }
    }

    /// A type's number of components, and whether they are bools.
    fn type_shape(&self, kind: Handle<naga::Type>) -> Result<(usize, bool), &'static str> {
        match self.module.types[kind].inner {
            TypeInner::Scalar(scalar) => Ok((1, scalar == naga::Scalar::BOOL)),
            TypeInner::Vector { size, scalar } => Ok((size as usize, scalar == naga::Scalar::BOOL)),
            _ => Err(UNKNOWN),
        }
    }
}

fn binary<'a>(op: Binary, left: &Lowered<'a>, right: &Lowered<'a>) -> Result<Lowered<'a>, String> {
    let (function, is_comparison): (fn([Scalar<'a>; 2]) -> Scalar<'a>, _) = match op {
        Binary::Add => (|[a, b]| a + b, false),
        Binary::Subtract => (|[a, b]| a - b, false),
        Binary::Multiply => (|[a, b]| a * b, false),
        Binary::Divide => (|[a, b]| a / b, false),
        Binary::Modulo => (|[a, b]| a.remainder(b), false),
        Binary::Equal => (|[a, b]| a.with(Op::Equal, b), true),
        Binary::NotEqual => (|[a, b]| a.with(Op::Equal, b).complement(), true),
        Binary::Less => (|[a, b]| a.with(Op::Less, b), true),
        Binary::LessEqual => (|[a, b]| a.with(Op::AtMost, b), true),
        Binary::Greater => (|[a, b]| b.with(Op::Less, a), true),
        Binary::GreaterEqual => (|[a, b]| b.with(Op::AtMost, a), true),
        _ => return Err(format!("expected a bool on both sides, and one is {left}")),
    };
    let of_truths = left.is_bool && matches!(op, Binary::Equal | Binary::NotEqual);
    let operands = [left.expect(of_truths)?, right.expect(of_truths)?];
    match operands.map(<[_]>::len) {
        [a, b] if a == b || a.min(b) == 1 => Ok(Lowered {
            parts: each(operands, function),
            is_bool: is_comparison,
        }),
        _ => Err(format!(
            "expected vectors of one size, and these are {left} and {right}"
        )),
    }
}

fn select<'a>([if_false, if_true, condition]: [&Lowered<'a>; 3]) -> Result<Lowered<'a>, String> {
    let (size, is_bool) = (if_false.parts.len(), if_false.is_bool);
    let operands = [
        &if_false.parts[..],
        if_true.expect(is_bool)?,
        condition.expect(true)?,
    ];
    match operands[1].len() == size && [1, size].contains(&operands[2].len()) {
        true => Ok(Lowered {
            parts: each(operands, |[no, yes, condition]| condition.select(no, yes)),
            is_bool,
        }),
        false => Err(format!(
            "expected two values of one type and a bool, and these are {if_false}, {if_true} and {condition}"
        )),
    }
}

impl<'a> Lowered<'a> {
    fn numbers(parts: Vec<Scalar<'a>>) -> Self {
        Self {
            parts,
            is_bool: false,
        }
    }

    fn bools(parts: Vec<Scalar<'a>>) -> Self {
        Self {
            parts,
            is_bool: true,
        }
    }

    fn expect(&self, is_bool: bool) -> Result<&[Scalar<'a>], String> {
        match (self.is_bool, is_bool) {
            (true, false) => Err(format!(
                "expected numbers, and found {self}; f32(condition) is 0 or 1"
            )),
            (false, true) => Err(format!(
                "expected a bool, such as p.x < 0, and found {self}"
            )),
            _ => Ok(&self.parts),
        }
    }
}

impl fmt::Display for Lowered<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.parts.len(), self.is_bool) {
            (1, false) => write!(formatter, "an f32"),
            (1, true) => write!(formatter, "a bool"),
            (size, false) => write!(formatter, "a vec{size}f"),
            (size, true) => write!(formatter, "a vec{size}<bool>"),
        }
    }
}
