//! The one small program that both back ends run for a warp and a formula: from a point to its offset.

use std::collections::HashMap;

use crate::formula::Formula;
use crate::formula::graph::{Extent, Graph, Id, Input, Node};
use crate::formula::op::Op;

/// The most that are worked out once a frame, in f64, and handed to the program.
pub const MAX_VALUES: usize = 32;

/// The coefficients of the odd powers in atan(x), from 0 to 1. The error is below f32's own rounding.
pub const ARCTANGENT: [f32; 8] = [
    0.99999934,
    -0.3332986,
    0.19946566,
    -0.13908629,
    0.09642195,
    -0.055912297,
    0.021862935,
    -0.004054561,
];

/// Each extent has registers of its own. The first for a column is x, and the first for a row y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub extent: Extent,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// The operands are for the frame or have the result's extent, or else are for a column.
    Apply(Op, [Register; 3], Register),
    /// Copies a row's value to each of its samples.
    Spread(Register, Register),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Program {
    /// What the instructions are made from. Only those nodes that the offset needs.
    pub nodes: Vec<(Node, Extent)>,
    pub offset_nodes: [Id; 2],
    /// The first registers for the frame, and the nodes that they start with.
    pub values: Vec<(Register, Id)>,
    /// The registers that start with a constant, and the bits of that f32.
    pub numbers: Vec<(Register, u32)>,
    pub instructions: Vec<Instruction>,
    /// Where the instructions leave it. Neither is for a row.
    pub offset: [Register; 2],
    pub jumps: bool,
    /// By extent.
    pub register_counts: [usize; 4],
}

impl Program {
    pub fn reads(&self, input: Input) -> bool {
        self.nodes.iter().any(|node| node.0 == Node::Input(input))
    }

    /// Each formula moves the point that the one before has left, as far as the strength says.
    pub fn new<'a>(formulas: impl IntoIterator<Item = &'a Formula>) -> Self {
        let mut graph = Graph::default();
        let start = [0, 1].map(|axis| graph.input(Input::Point(axis)));
        let (strength, mut offset) = (graph.input(Input::Strength), [graph.number(0.0); 2]);
        for formula in formulas {
            let point = [0, 1].map(|axis| graph.binary(Op::Add, start[axis], offset[axis]));
            let mut ids = Vec::new();
            for node in &formula.graph.nodes {
                ids.push(match *node {
                    Node::Input(Input::Point(axis)) => point[axis],
                    Node::Input(input) => graph.input(input),
                    Node::Number(bits) => graph.number(f64::from_bits(bits)),
                    Node::Op(op, operands) => graph.apply(op, operands.map(|id| ids[id])),
                });
            }
            offset = [0, 1].map(|axis| {
                let whole = graph.binary(Op::Subtract, ids[formula.result[axis]], point[axis]);
                let scaled = graph.binary(Op::Multiply, whole, strength);
                graph.binary(Op::Add, offset[axis], scaled)
            });
        }
        let (nodes, offset_nodes) = needed(&graph, offset);
        let program = Assembler::run(nodes.clone(), offset_nodes, true);
        match program.values.len() <= MAX_VALUES {
            true => program,
            false => Assembler::run(nodes, offset_nodes, false),
        }
    }
}

/// The nodes that `results` depend on, numbered anew.
fn needed(graph: &Graph, results: [Id; 2]) -> (Vec<(Node, Extent)>, [Id; 2]) {
    let mut is_needed = Vec::from_iter((0..graph.nodes.len()).map(|id| results.contains(&id)));
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        if let (Node::Op(_, operands), true) = (node, is_needed[id]) {
            operands
                .iter()
                .for_each(|&operand| is_needed[operand] = true);
        }
    }
    let (mut nodes, mut ids) = (Vec::new(), Vec::new());
    for (id, &node) in graph.nodes.iter().enumerate() {
        ids.push(nodes.len());
        let node = match node {
            Node::Op(op, operands) => Node::Op(op, operands.map(|id| ids[id])),
            other => other,
        };
        nodes.extend(is_needed[id].then_some((node, graph.extents[id])));
    }
    (nodes, results.map(|id| ids[id]))
}

/// Gives registers to nodes, and takes them back after their last use so that few are in the cache.
struct Assembler {
    program: Program,
    /// By node, and by whether it is the copy that has been spread.
    registers: HashMap<(Id, bool), Register>,
    free: Vec<Register>,
}

impl Assembler {
    /// Unless it `hoists`, only the inputs are handed to the program.
    fn run(nodes: Vec<(Node, Extent)>, offset_nodes: [Id; 2], hoists: bool) -> Program {
        let steps = steps(&nodes, offset_nodes, hoists);
        let mut last_uses = vec![0; nodes.len()];
        for &(id, _, operands) in &steps {
            operands.iter().for_each(|&operand| last_uses[operand] = id);
        }
        offset_nodes
            .iter()
            .for_each(|&id| last_uses[id] = usize::MAX);

        let mut assembler = Self {
            program: Program {
                jumps: steps
                    .iter()
                    .any(|&(id, op, _)| op.jumps() && nodes[id].1 != Extent::Frame),
                nodes,
                offset_nodes,
                values: Vec::new(),
                numbers: Vec::new(),
                instructions: Vec::new(),
                offset: [Register {
                    extent: Extent::Frame,
                    index: 0,
                }; 2],
                register_counts: [0, 1, 1, 0],
            },
            registers: HashMap::new(),
            free: Vec::new(),
        };
        for (id, op, operands) in steps {
            let extent = assembler.program.nodes[id].1;
            let sources = operands.map(|operand| assembler.operand(operand, extent));
            for operand in operands
                .into_iter()
                .filter(|&operand| last_uses[operand] == id)
            {
                let released =
                    [false, true].map(|spread| assembler.registers.remove(&(operand, spread)));
                let released = released.into_iter().flatten();
                assembler
                    .free
                    .extend(released.filter(|register| register.extent == Extent::Sample));
            }
            let result = assembler.take(extent);
            assembler.registers.insert((id, false), result);
            assembler
                .program
                .instructions
                .push(Instruction::Apply(op, sources, result));
        }
        assembler.program.offset = offset_nodes.map(|id| assembler.operand(id, Extent::Sample));
        assembler.program
    }

    fn take(&mut self, extent: Extent) -> Register {
        let reused = self.free.pop_if(|register| register.extent == extent);
        reused.unwrap_or_else(|| {
            let count = &mut self.program.register_counts[extent as usize];
            *count += 1;
            Register {
                extent,
                index: *count - 1,
            }
        })
    }

    /// The register that an instruction for `extent` reads a node from.
    fn operand(&mut self, id: Id, extent: Extent) -> Register {
        let (node, own) = self.program.nodes[id];
        let is_spread = (own, extent) == (Extent::Row, Extent::Sample);
        if let Some(&register) = self.registers.get(&(id, is_spread)) {
            return register;
        }
        let register = match node {
            Node::Input(Input::Point(_)) if !is_spread => Register {
                extent: own,
                index: 0,
            },
            _ => self.take(if is_spread { extent } else { own }),
        };
        match node {
            _ if is_spread => {
                let row = self.operand(id, own);
                self.program
                    .instructions
                    .push(Instruction::Spread(row, register));
            }
            Node::Input(Input::Point(_)) => {}
            Node::Number(bits) => self
                .program
                .numbers
                .push((register, (f64::from_bits(bits) as f32).to_bits())),
            _ => self.program.values.push((register, id)),
        }
        self.registers.insert((id, is_spread), register);
        register
    }
}

/// The nodes that take an instruction. A product that only one sum uses goes into that.
fn steps(nodes: &[(Node, Extent)], results: [Id; 2], hoists: bool) -> Vec<(Id, Op, [Id; 3])> {
    let mut users = Vec::from_iter((0..nodes.len()).map(|id| usize::from(results.contains(&id))));
    let mut steps = Vec::from_iter(nodes.iter().map(|&(node, extent)| match node {
        Node::Op(op, operands) if extent != Extent::Frame || !hoists => Some((op, operands)),
        _ => None,
    }));
    for (_, [a, b, c]) in steps.iter().flatten().copied() {
        users[a] += 1;
        users[b] += usize::from(b != a);
        users[c] += usize::from(c != a && c != b);
    }
    for id in 0..nodes.len() {
        let Some((Op::Add, [a, b, _])) = steps[id] else {
            continue;
        };
        for (product, other) in [(a, b), (b, a)] {
            if let Some((Op::Multiply, [x, y, _])) = steps[product]
                && a != b
                && users[product] == 1
                && nodes[product].1 == nodes[id].1
            {
                (steps[product], steps[id]) = (None, Some((Op::MultiplyAdd, [x, y, other])));
                break;
            }
        }
    }
    let steps = steps.into_iter().enumerate();
    steps
        .filter_map(|(id, step)| step.map(|(op, operands)| (id, op, operands)))
        .collect()
}
