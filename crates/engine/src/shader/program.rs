//! Writes a formula's program as WGSL. Nothing of the user's text is left in a program.

use std::fmt::{self, Write};

use crate::formula::graph::Extent;
use crate::formula::op::Op;
use crate::warp::program::{ARCTANGENT, Instruction, Program, Register};

/// Writes `offset_at`, which `stages/distortion.wgsl` calls.
pub fn write(text: &mut String, program: &Program) -> fmt::Result {
    let name = |register: Register| format!("{:?}{}", register.extent, register.index);
    let mut body = String::new();
    let extents = [Extent::Frame, Extent::Column, Extent::Row, Extent::Sample];
    for (extent, count) in extents.into_iter().zip(program.register_counts) {
        for index in 0..count {
            writeln!(body, "var {}: f32;", name(Register { extent, index }))?;
        }
    }
    writeln!(body, "Column0 = p.x; Row0 = p.y;")?;
    for (index, &(register, _)) in program.values.iter().enumerate() {
        let (four, part) = (index / 4, index % 4);
        writeln!(
            body,
            "{} = uniforms.subframes[subframe_number].values[{four}].four[{part}];",
            name(register)
        )?;
    }
    for &(register, bits) in &program.numbers {
        writeln!(body, "{} = {:e}f;", name(register), f32::from_bits(bits))?;
    }
    for (index, &instruction) in program.instructions.iter().enumerate() {
        let (result, value) = match instruction {
            Instruction::Spread(row, result) => (result, name(row)),
            Instruction::Apply(op, operands, result) if op.jumps() => {
                writeln!(text, "var<private> held{index}: f32;")?;
                let hold = if op.is_stepped() {
                    "hold"
                } else {
                    "hold_angle"
                };
                (
                    result,
                    format!(
                        "{hold}(&held{index}, {})",
                        expression(op, operands.map(name))
                    ),
                )
            }
            Instruction::Apply(op, operands, result) => {
                (result, expression(op, operands.map(name)))
            }
        };
        writeln!(body, "{} = {value};", name(result))?;
    }
    let [x, y] = program.offset.map(name);
    let coefficients = ARCTANGENT
        .map(|coefficient| format!("{coefficient:e}f"))
        .join(", ");
    writeln!(
        text,
        "const ARCTANGENT = array({coefficients});
        fn offset_at(p: vec2f) -> vec2f {{\n{body}return vec2f({x}, {y});\n}}"
    )
}

/// In additions, by the time that llvmpipe takes to compile each operation.
pub fn compile_cost(program: &Program) -> usize {
    let cost = |instruction: &Instruction| match instruction {
        Instruction::Apply(Op::Atan2, ..) => 45,
        Instruction::Apply(Op::Exp2 | Op::Log2, ..) => 20,
        Instruction::Apply(Op::Sine, ..) => 10,
        Instruction::Apply(Op::Divide, ..) => 5,
        _ => 1,
    };
    program.instructions.iter().map(cost).sum()
}

fn expression(op: Op, [a, b, c]: [String; 3]) -> String {
    match op {
        Op::Add => format!("{a} + {b}"),
        Op::Subtract => format!("{a} - {b}"),
        Op::Multiply => format!("{a} * {b}"),
        Op::Divide => format!("divide({a}, {b})"),
        Op::MultiplyAdd => format!("{a} * {b} + {c}"),
        Op::Min => format!("min({a}, {b})"),
        Op::Max => format!("max({a}, {b})"),
        Op::Abs => format!("abs({a})"),
        Op::Sqrt => format!("sqrt({a})"),
        Op::Floor => format!("floor({a})"),
        Op::Round => format!("round({a})"),
        Op::Trunc => format!("trunc({a})"),
        Op::Less => format!("f32({a} < {b})"),
        Op::AtMost => format!("f32({a} <= {b})"),
        Op::Equal => format!("f32({a} == {b})"),
        Op::Select => format!("select({a}, {b}, {c} != 0.0)"),
        Op::Sine => format!("sine({a})"),
        Op::Atan2 => format!("angle_of({a}, {b})"),
        Op::Exp2 => format!("exp2({a})"),
        Op::Log2 => format!("log2({a})"),
    }
}
