//! The colours of a source's glow at its nodes. [`crate::warp::glow`] describes the filter.

use std::collections::TryReserveError;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::glow_sums::{Node, share_out};
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::frame::Frame;
use crate::render::cpu::simd::isa::{Isa, with_simd};
use crate::render::cpu::simd::tile::LANES;
use crate::render::cpu::threads::{Panicked, Threads};
use crate::warp::glow::{Glow, Nodes};

/// Rows of nodes that a thread takes at a time. It also weighs the pixels of one more.
const BAND_ROWS: usize = 13;

/// With fewer taps for each thread, waking one costs more than it saves.
const TAPS_PER_THREAD: usize = 1 << 19;

/// Values that are blurred at a time, in several vectors so that their sums overlap.
const BLOCK: usize = 4 * LANES;

#[derive(Default)]
pub struct GlowImage {
    pub share: f32,
    pub lattice: [Nodes; 2],
    /// Row after row. In the end these are colours, with no alpha.
    pub nodes: Vec<Node>,
    /// The sums after they are blurred across.
    halfway: Vec<Node>,
    /// By axis, the Gaussian from one end to the other. Its scale cancels.
    weights: [Vec<f32>; 2],
}

impl GlowImage {
    pub fn arrange(&mut self, glow: &Glow, frame: &Frame) -> Result<(), TryReserveError> {
        self.share = glow.share;
        self.lattice = glow.lattice(&frame.layout.picture, &frame.layout.grids[0]);
        let count = self.lattice[0].count * self.lattice[1].count;
        // Blurring reads whole blocks.
        for (nodes, count) in [(&mut self.nodes, count), (&mut self.halfway, count + BLOCK)] {
            nodes.try_reserve(count.saturating_sub(nodes.len()))?;
            nodes.resize(count, [0.0; COMPONENTS]);
        }
        for (weights, nodes) in self.weights.iter_mut().zip(self.lattice) {
            let distances = (0..=2 * nodes.reach).map(|at| at as f32 - nodes.reach as f32);
            weights.clear();
            weights.extend(distances.map(|away| (-nodes.falloff * away * away).exp2()));
        }
        Ok(())
    }

    /// On up to `count` threads.
    pub fn fill(
        &mut self,
        isa: Isa,
        (threads, count): (&mut Threads, usize),
        frame: &Frame,
    ) -> Result<(), Panicked> {
        let (lattice @ [across, down], weights) = (self.lattice, &self.weights);
        let band = BAND_ROWS * across.count;
        let mut bands = self.halfway[..self.nodes.len()]
            .chunks_mut(band)
            .enumerate();
        threads.for_each(
            count,
            |end| end.of(&mut bands),
            |(index, nodes)| {
                with_simd!(isa, simd => share_out(simd, frame, &lattice, index * BAND_ROWS, nodes));
                with_simd!(isa, simd => blur_across(simd, &across, &weights[0], nodes));
            },
        )?;
        let count = count.min(self.nodes.len() * weights[1].len() / TAPS_PER_THREAD);
        let (halfway, mut rows) = (
            &self.halfway,
            self.nodes.chunks_mut(across.count).enumerate(),
        );
        threads.for_each(
            count,
            |end| end.of(&mut rows),
            |(row, nodes)| {
                let starts = |tap| mirrored(&down, row + tap) * across.count;
                with_simd!(isa, simd => convolve(simd, &weights[1], halfway, &starts, nodes));
                for node in nodes {
                    let gain = node[ALPHA].recip();
                    *node = [node[0] * gain, node[1] * gain, node[2] * gain, 0.0];
                }
            },
        )
    }
}

/// The node that shows at `index`, which counts from the Gaussian's reach before the first.
fn mirrored(nodes: &Nodes, index: usize) -> usize {
    let (index, last) = (index.abs_diff(nodes.reach), nodes.count - 1);
    match index <= last {
        true => index,
        false => last - (index % (2 * last)).abs_diff(last),
    }
}

#[simd]
fn blur_across<S: Simd>(simd: S, across: &Nodes, weights: &[f32], rows: &mut [Node]) {
    thread_local! {
        static PADDED: std::cell::Cell<Vec<Node>> = const { std::cell::Cell::new(Vec::new()) };
    }
    let mut padded = PADDED.take();
    padded.resize(across.count + weights.len() + BLOCK, [0.0; COMPONENTS]);
    for row in rows.chunks_mut(across.count) {
        let (reach, end) = (across.reach, across.reach + across.count);
        padded[reach..end].copy_from_slice(row);
        for index in (0..reach).chain(end..end + reach) {
            padded[index] = row[mirrored(across, index)];
        }
        convolve(simd, weights, &padded, &|tap| tap, row);
    }
    PADDED.set(padded);
}

/// Sets `output` to a weighted sum of runs of `input`. `start` gives the first node of each tap's run.
#[simd]
fn convolve<S: Simd, F: Fn(usize) -> usize>(
    simd: S,
    weights: &[f32],
    input: &[Node],
    start: &F,
    output: &mut [Node],
) {
    for (block, output) in output.as_flattened_mut().chunks_mut(BLOCK).enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); BLOCK / LANES];
        for (tap, &weight) in weights.iter().enumerate() {
            let run = &input.as_flattened()[start(tap) * COMPONENTS + block * BLOCK..][..BLOCK];
            for (sum, lanes) in sums.iter_mut().zip(run.as_chunks::<LANES>().0) {
                *sum = f32x16::from_slice(simd, lanes).mul_add(weight, *sum);
            }
        }
        let mut whole = [0.0; BLOCK];
        for (sum, lanes) in sums.iter().zip(whole.as_chunks_mut::<LANES>().0) {
            sum.store_slice(lanes);
        }
        match output.first_chunk_mut() {
            Some(output) => *output = whole,
            None => output.copy_from_slice(&whole[..output.len()]),
        }
    }
}
