//! All that a shader is written for. The rest of a plan is values, which compile nothing.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::program;
use crate::params::choices::{Interpolation, Mode};
use crate::picture::format::Format;
use crate::picture::layout::Layout;
use crate::warp::filter::Filter;
use crate::warp::plan::Plan;
use crate::warp::program::Program;
use crate::warp::stage::Stage;
use crate::warp::subframe::MAX_STAGES;

/// The most texels that one submission may load. Drivers reset a GPU that is busy with one for
/// about two seconds; at a billion loads a second, which is slow, this takes a seventh of one.
const LOADS_PER_BAND: u64 = 1 << 27;

/// Mesa's llvmpipe takes about ten seconds to compile formulas of this cost.
const MAX_COMPILE_COST: usize = 31_000;

#[derive(Debug, thiserror::Error)]
#[error(
    "the formula would take too long to compile: it is {0:.1} times the limit. Simplify it, \
     or leave out antialias and blur. With backend=auto or backend=cpu, screenwarp draws it on the CPU"
)]
pub struct TooCostly(f64);

#[derive(Clone, Debug, PartialEq)]
pub struct ShaderKey {
    pub format: &'static Format,
    pub steps: ArrayVec<Step, MAX_STAGES>,
    pub has_many_subframes: bool,
    pub has_shaped_fade: bool,
    pub filter: Filter,
}

/// A stage that takes code.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Distortion(Arc<Program>),
    Rotation(Mode),
    Noise,
    Map,
}

impl ShaderKey {
    pub fn of(plan: &Plan) -> Self {
        let steps = plan.layers[0].subframes[0]
            .stages
            .iter()
            .filter_map(|stage| match stage {
                Stage::Zoom(_) => None,
                Stage::Distortion(distortion) => Some(Step::Distortion(distortion.program.clone())),
                Stage::Rotation(rotation) => Some(Step::Rotation(rotation.mode)),
                Stage::Noise(_) => Some(Step::Noise),
                Stage::Map(..) => Some(Step::Map),
            });
        Self {
            format: plan.picture.format,
            steps: steps.collect(),
            has_many_subframes: plan.filter.blurs || plan.subframes().count() > 1,
            has_shaped_fade: plan.has_shaped_fade,
            filter: plan.filter,
        }
    }

    pub fn program(&self) -> Option<&Program> {
        self.steps.iter().find_map(|step| match step {
            Step::Distortion(program) => Some(&**program),
            _ => None,
        })
    }

    /// Refuses a formula that drivers would take very long to compile, once for each of the `grids`.
    pub fn check_compile_cost(&self, grids: usize) -> Result<(), TooCostly> {
        // Drivers inline the formula at each place that traces a position.
        let copies =
            1 + 3 * usize::from(self.filter.antialias) + 2 * usize::from(self.filter.blurs);
        match grids * copies * self.program().map_or(0, program::compile_cost) {
            ..=MAX_COMPILE_COST => Ok(()),
            cost => Err(TooCostly(cost as f64 / MAX_COMPILE_COST as f64)),
        }
    }

    /// How many submissions a frame should take.
    pub fn bands(&self, plan: &Plan, layout: &Layout) -> usize {
        let grids = layout.grids.iter();
        let texels: usize = grids
            .map(|grid| grid.size[0] * grid.size[1] * grid.views.len())
            .sum();
        // An instruction counts as half a load, and anti-aliasing runs each three times.
        let instructions = self
            .program()
            .map_or(0, |program| program.instructions.len());
        let work =
            self.filter.most_taps() + instructions * if self.filter.antialias { 3 } else { 1 } / 2;
        (texels as u64 * (plan.subframes().count() * work) as u64).div_ceil(LOADS_PER_BAND) as usize
    }

    /// What draws the levels of its pyramid, if it reads one.
    pub fn halving(&self) -> Option<Self> {
        self.filter.has_pyramid().then(|| Self {
            format: self.format,
            steps: ArrayVec::new(),
            has_many_subframes: false,
            has_shaped_fade: false,
            filter: Filter {
                interpolation: Interpolation::Bilinear,
                antialias: false,
                blurs: false,
                ..self.filter
            },
        })
    }

    /// Whether its shader can also draw `other`. A value that is turned down to nothing takes its
    /// stage out of the plan, and that is no reason to compile.
    pub fn covers(&self, other: &Self) -> bool {
        (self.format, self.filter) == (other.format, other.filter)
            && self.program().is_some() == other.program().is_some()
            && self.has_shaped_fade == other.has_shaped_fade
            && self.has_many_subframes >= other.has_many_subframes
            && other.steps.iter().all(|step| self.steps.contains(step))
    }
}
