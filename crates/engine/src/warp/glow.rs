//! The glow's filter, which both back ends build from these figures.
//!
//! The glow is a Gaussian mean of the source in which bright pixels weigh most. It is smooth, so it is
//! worked out at a lattice of *nodes*, whose outermost lie on the picture's edges:
//!
//! 1. Each pixel is weighed, and shared out between the four nodes round it as a bilinear filter would.
//!    So a small light has the same weight wherever it lies, and does not flicker as it moves.
//! 2. The nodes' sums are blurred across and then down.
//! 3. Each node's colour is its sum over its weight. The source is mixed with those colours, read
//!    bilinearly, before it is warped.

use crate::params::table::Param;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::{Grid, Picture};

/// A pixel's weight is its luma to the sixth power, plus this.
pub const MIN_WEIGHT: f32 = 0.001;

/// The rim of a halo on black is a quarter of a standard deviation wide, so fewer nodes would show.
const NODES_PER_SIGMA: f64 = 3.0;

/// Samples between nodes. It bounds the work for one node.
const MAX_SPACING: f64 = 32.0;

/// Standard deviations to the end of the Gaussian, where it is far below [`MIN_WEIGHT`].
const SIGMAS: f64 = 4.5;

#[derive(Clone, Copy, Debug)]
pub struct Glow {
    /// Its share of the source, above 0 and up to 1.
    pub share: f32,
    /// The Gaussian's standard deviation, in shorter sides of the picture.
    pub radius: f64,
}

impl Glow {
    pub fn new(share: f64, radius: f64) -> Option<Self> {
        let share = share.min(1.0) as f32;
        (share > 0.0).then_some(Self { share, radius })
    }

    /// The nodes across and down, for a source whose full-size grid is `luma`.
    pub fn lattice(&self, picture: &Picture, luma: &Grid) -> [Nodes; 2] {
        [0, 1].map(|axis| {
            let pixels = self.radius * picture.shorter_side()[axis];
            Nodes::new(
                luma.visible_size()[axis],
                pixels / luma.positions[axis].step,
            )
        })
    }

    /// The most nodes across and down that any glow has on `picture`, or on a field of it.
    pub fn most_nodes(picture: &Picture) -> [usize; 2] {
        let radius = const { Param::named("glow-radius") }.clamp(0.0);
        // A field of an odd count of lines has more than half of them.
        [0, 1].map(|axis| {
            Nodes::new(
                picture.size[axis] + 2,
                radius * picture.shorter_side()[axis],
            )
            .count
        })
    }
}

/// The nodes along one axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nodes {
    /// At least 2.
    pub count: usize,
    /// From the indices of the full-size grid's visible samples to those of nodes.
    pub line: AxisMap,
    /// The Gaussian weighs the node n places away by 2^(-`falloff` * n^2), as far as n = `reach`.
    pub falloff: f32,
    pub reach: usize,
}

impl Nodes {
    /// `sigma` is in samples.
    fn new(samples: usize, sigma: f64) -> Self {
        let spacing = (sigma / NODES_PER_SIGMA).clamp(1.0, MAX_SPACING);
        let gaps = (samples as f64 / spacing).ceil();
        let step = gaps / samples as f64;
        // Sharing out and reading back each add a variance of 1/6.
        let variance = ((sigma * step).powi(2) - 1.0 / 3.0).max(0.1);
        Self {
            count: gaps as usize + 1,
            line: AxisMap {
                origin: 0.5 * step,
                step,
            },
            falloff: (0.5 * std::f64::consts::LOG2_E / variance) as f32,
            reach: (SIGMAS * variance.sqrt()).ceil() as usize,
        }
    }
}

/// From the indices of `grid`'s visible samples to those of the nodes, which lie over `luma`.
pub fn lines(lattice: &[Nodes; 2], luma: &Grid, grid: &Grid) -> [AxisMap; 2] {
    [0, 1].map(|axis| {
        let (from, to) = (grid.positions[axis], luma.positions[axis]);
        let [own_lead, luma_lead] = [grid, luma].map(|grid| [grid.lead, 0][axis]);
        let on_luma = AxisMap {
            origin: to.index_of(from.at(own_lead)) - luma_lead as f64,
            step: from.step / to.step,
        };
        on_luma.then(lattice[axis].line.step, lattice[axis].line.origin)
    })
}
