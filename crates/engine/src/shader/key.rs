//! All that a shader is written for. The rest of a plan is values, which compile nothing.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::program;
use crate::params::choices::{Interpolation, Mode};
use crate::picture::format::Format;
use crate::picture::layout::Grid;
use crate::warp::filter::Filter;
use crate::warp::light::Light;
use crate::warp::plan::Plan;
use crate::warp::program::Program;
use crate::warp::stage::Stage;
use crate::warp::subframe::MAX_STAGES;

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
    pub task: Task,
    pub format: &'static Format,
    pub steps: ArrayVec<Step, MAX_STAGES>,
    pub has_many_subframes: bool,
    pub has_shaped_fade: bool,
    pub has_region: bool,
    pub filter: Filter,
    pub light: Light,
}

/// What a shader draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// The output.
    Warp,
    /// A level of a blur, other than the output.
    CoarseWarp,
    /// A level of a source's pyramid.
    Halve,
    /// The luma that a fringe reads beside chroma.
    Guide,
    /// The three steps of the glow, as in `warp/glow.rs`.
    GlowSums,
    GlowBlur,
    GlowMix,
}

impl Task {
    /// Whether it draws floats, rather than codes in the picture's format.
    pub fn draws_floats(self) -> bool {
        matches!(self, Self::CoarseWarp | Self::GlowSums | Self::GlowBlur)
    }
}

/// A stage that takes code.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Distortion(Arc<Program>),
    Rotation(Mode),
    Noise,
    Map { has_floats: bool },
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
                Stage::Map(stage) => Some(Step::Map {
                    has_floats: stage.map.has_floats,
                }),
            });
        Self {
            task: Task::Warp,
            format: plan.picture.format,
            steps: steps.collect(),
            has_many_subframes: plan.filter.blurs || plan.light.fringe || plan.layers.len() > 1,
            has_shaped_fade: plan.has_shaped_fade,
            has_region: plan.region.is_some(),
            filter: plan.filter,
            light: plan.light,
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
        // Drivers inline the formula at each place that traces a position, and a blur has two shaders.
        let copies = (1 + 3 * usize::from(self.filter.antialias)) << usize::from(self.filter.blurs);
        match grids * copies * self.program().map_or(0, program::compile_cost) {
            ..=MAX_COMPILE_COST => Ok(()),
            cost => Err(TooCostly(cost as f64 / MAX_COMPILE_COST as f64)),
        }
    }

    /// The tasks that its plans can need, each with the index of one of the format's `grids`.
    pub fn tasks(&self, grids: &[Grid]) -> impl Iterator<Item = (Task, usize)> + use<> {
        let (filter, light, all) = (self.filter, self.light, grids.len());
        let counts = [
            (Task::Warp, all),
            (Task::CoarseWarp, all * usize::from(filter.blurs)),
            (Task::Halve, all * usize::from(filter.has_pyramid())),
            (Task::Guide, usize::from(light.fringe && all > 1)),
            (Task::GlowSums, usize::from(light.glow)),
            (Task::GlowBlur, usize::from(light.glow)),
            (Task::GlowMix, all * usize::from(light.glow)),
        ];
        (counts.into_iter()).flat_map(|(task, count)| (0..count).map(move |grid| (task, grid)))
    }

    /// The key for one of its tasks. That has only what the task needs, so that many plans share its shader.
    pub fn for_task(&self, task: Task) -> Self {
        let bilinear = Filter {
            interpolation: Interpolation::Bilinear,
            ..self.filter
        };
        match task {
            Task::Warp => self.clone(),
            Task::CoarseWarp => Self {
                task,
                has_shaped_fade: false,
                has_region: false,
                filter: bilinear,
                ..self.clone()
            },
            _ => Self {
                task,
                format: self.format,
                steps: ArrayVec::new(),
                has_many_subframes: false,
                has_shaped_fade: false,
                has_region: false,
                filter: Filter {
                    antialias: false,
                    blurs: false,
                    ..bilinear
                },
                light: Light::default(),
            },
        }
    }

    /// Whether its shader can also draw `other`. A value that is turned down to nothing takes its
    /// stage out of the plan, and that is no reason to compile.
    pub fn covers(&self, other: &Self) -> bool {
        (self.task, self.format, self.filter) == (other.task, other.format, other.filter)
            && self.light.includes(other.light)
            && self.program().is_some() == other.program().is_some()
            && self.has_shaped_fade == other.has_shaped_fade
            && self.has_region >= other.has_region
            && self.has_many_subframes >= other.has_many_subframes
            && other.steps.iter().all(|step| self.steps.contains(step))
    }
}
