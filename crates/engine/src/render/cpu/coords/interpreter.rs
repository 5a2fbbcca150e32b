//! Runs a formula's program over a tile. Each instruction does the whole tile, so that choosing
//! the next costs almost nothing.

use std::cell::Cell;
use std::f32::consts::TAU;

use fearless_simd::{f32x16, prelude::*, u8x64};
use fearless_simd_macros::simd;

use crate::formula::graph::Extent;
use crate::formula::op::Op;
use crate::picture::axis_map::AxisMap;
use crate::render::cpu::simd::math::{atan2, exp2, log2, sine};
use crate::render::cpu::simd::tile::{HEIGHT, LANES, WIDTH, along};
use crate::warp::distortion::Distortion;
use crate::warp::program::{Instruction, Program, Register};

const VECTORS: usize = WIDTH / LANES;

/// A row of a tile. A register for samples is a tile of these, and any other is one. That for rows
/// has them in its lanes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct RegisterRow([[f32; LANES]; VECTORS]);

#[derive(Default)]
pub struct Interpreter {
    memory: Vec<RegisterRow>,
    /// By extent.
    starts: [usize; 4],
}

/// A register's first row in memory, and the mask for the index of a row: 0 if it has only one.
#[derive(Clone, Copy)]
struct RegisterAddress(usize, usize);

/// The rows of a register. They are cells, as a result may take an operand's place.
#[derive(Clone, Copy)]
pub struct RegisterRows<'a>(&'a [Cell<RegisterRow>; HEIGHT], usize);

impl<'a> RegisterRows<'a> {
    #[inline(always)]
    fn new(memory: &'a [Cell<RegisterRow>], RegisterAddress(start, mask): RegisterAddress) -> Self {
        let rows = memory[start..].first_chunk();
        Self(rows.expect("memory has a tile to spare"), mask % HEIGHT)
    }

    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, row: usize) -> [f32x16<S>; VECTORS] {
        let RegisterRow([left, right]) = self.0[row & self.1].get();
        [left.simd_into(simd), right.simd_into(simd)]
    }
}

impl Interpreter {
    fn place(&self, Register { extent, index }: Register) -> RegisterAddress {
        let start = self.starts[extent as usize];
        match extent {
            Extent::Sample => RegisterAddress(start + index * HEIGHT, HEIGHT - 1),
            _ => RegisterAddress(start + index, 0),
        }
    }

    /// The rows of two registers, after a run.
    #[inline(always)]
    pub fn results(&mut self, registers: [Register; 2]) -> [RegisterRows<'_>; 2] {
        let [x, y] = [self.place(registers[0]), self.place(registers[1])];
        let memory = Cell::from_mut(&mut self.memory[..]).as_slice_of_cells();
        [RegisterRows::new(memory, x), RegisterRows::new(memory, y)]
    }

    /// For the points on `lines` from the indices `corner` on. If it `holds`, nothing jumps within
    /// a block of 2x2 samples: each carries on as the block's first does.
    #[simd]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        distortion: &Distortion,
        lines: [AxisMap; 2],
        corner: [usize; 2],
        holds: bool,
    ) {
        let program = &*distortion.program;
        self.arrange(program);
        let values = program
            .values
            .iter()
            .zip(distortion.values)
            .map(|(given, value)| (given.0, value));
        let numbers = program
            .numbers
            .iter()
            .map(|&(register, bits)| (register, f32::from_bits(bits)));
        for (register, value) in values.chain(numbers) {
            self.memory[register.index] = RegisterRow([[value; LANES]; VECTORS]);
        }
        let [_, x, y, _] = self.starts;
        for vector in 0..VECTORS {
            along(simd, lines[0], corner[0] + vector * LANES)
                .store_slice(&mut self.memory[x].0[vector]);
            along(simd, lines[1], corner[1]).store_slice(&mut self.memory[y].0[vector]);
        }

        for &instruction in &program.instructions {
            match instruction {
                Instruction::Apply(op, [a, b, c], result) => {
                    let result = self.place(result);
                    self.apply(
                        simd,
                        op,
                        [self.place(a), self.place(b), self.place(c)],
                        result,
                    );
                    if holds && op.jumps() {
                        self.hold(simd, op, result);
                    }
                }
                Instruction::Spread(rows, result) => {
                    let (values, start) =
                        (self.memory[self.place(rows).0].0[0], self.place(result).0);
                    for (row, value) in self.memory[start..start + HEIGHT].iter_mut().zip(values) {
                        *row = RegisterRow([[value; LANES]; VECTORS]);
                    }
                }
            }
        }
    }

    fn arrange(&mut self, program: &Program) {
        let [frame, columns, rows, samples] = program.register_counts;
        self.starts = [0, frame, frame + columns, frame + columns + rows];
        let size = self.starts[3] + (samples + 1) * HEIGHT;
        self.memory
            .resize(self.memory.len().max(size), RegisterRow::default());
    }

    #[inline(always)]
    fn apply<S: Simd>(
        &mut self,
        simd: S,
        op: Op,
        operands: [RegisterAddress; 3],
        result: RegisterAddress,
    ) {
        let memory = Cell::from_mut(&mut self.memory[..]).as_slice_of_cells();
        let results = RegisterRows::new(memory, result);
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        macro_rules! each {
            (|$($operand:ident: $index:literal),+| $value:expr) => {{
                $(let $operand = RegisterRows::new(memory, operands[$index]);)+
                for row in 0..results.1 + 1 {
                    $(let $operand = $operand.load(simd, row);)+
                    let mut values = RegisterRow::default();
                    for (vector, value) in values.0.iter_mut().enumerate() {
                        $(let $operand = $operand[vector];)+
                        $value.store_slice(value);
                    }
                    results.0[row].set(values);
                }
            }};
        }
        match op {
            Op::Add => each!(|a: 0, b: 1| a + b),
            Op::Subtract => each!(|a: 0, b: 1| a - b),
            Op::Multiply => each!(|a: 0, b: 1| a * b),
            Op::Divide => each!(|a: 0, b: 1| a / b),
            Op::MultiplyAdd => each!(|a: 0, b: 1, c: 2| a.mul_add(b, c)),
            Op::Min => each!(|a: 0, b: 1| a.min(b)),
            Op::Max => each!(|a: 0, b: 1| a.max(b)),
            Op::Abs => each!(|a: 0| a.abs()),
            Op::Sqrt => each!(|a: 0| a.sqrt()),
            Op::Floor => each!(|a: 0| a.floor()),
            Op::Round => each!(|a: 0| a.round_ties_even()),
            Op::Trunc => each!(|a: 0| a.trunc()),
            Op::Less => each!(|a: 0, b: 1| a.simd_lt(b).select(one, zero)),
            Op::AtMost => each!(|a: 0, b: 1| a.simd_le(b).select(one, zero)),
            Op::Equal => each!(|a: 0, b: 1| a.simd_eq(b).select(one, zero)),
            Op::Select => each!(|a: 0, b: 1, c: 2| c.simd_eq(0.0).select(a, b)),
            Op::Sine => each!(|a: 0| sine(simd, a)),
            Op::Atan2 => each!(|a: 0, b: 1| atan2(simd, a, b)),
            Op::Exp2 => each!(|a: 0| exp2(simd, a)),
            Op::Log2 => each!(|a: 0| log2(simd, a)),
        }
    }

    #[inline(always)]
    fn hold<S: Simd>(&mut self, simd: S, op: Op, place: RegisterAddress) {
        let even_lanes = u8x64::from_fn(simd, |byte| (byte % 16) as u8 & !4);
        for (row, vector) in
            (0..=place.1).flat_map(|row| (0..VECTORS).map(move |vector| (row, vector)))
        {
            let first = f32x16::from_slice(simd, &self.memory[place.0 + (row & !1)].0[vector]);
            let own = &mut self.memory[place.0 + row].0[vector];
            let mut held = first.swizzle_dyn_within_blocks(even_lanes);
            if !op.is_stepped() {
                let angle = f32x16::from_slice(simd, own);
                held = ((held - angle) * TAU.recip())
                    .round_ties_even()
                    .mul_add(TAU, angle);
            }
            held.store_slice(own);
        }
    }
}
