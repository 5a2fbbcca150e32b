//! Which kinds of light a plan can have at any time. A shader is written for these, so that it lasts.

use crate::animation::evaluator::Evaluator;
use crate::params::table::Param;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Light {
    pub glow: bool,
    pub fringe: bool,
    pub saturation: bool,
}

impl Light {
    pub fn of(evaluator: &Evaluator) -> Self {
        Self {
            glow: evaluator.ever_uses(const { Param::named("glow") }),
            fringe: evaluator.ever_uses(const { Param::named("fringe") }),
            saturation: evaluator.ever_uses(const { Param::named("saturation") }),
        }
    }

    pub fn includes(self, other: Self) -> bool {
        self.glow >= other.glow
            && self.fringe >= other.fringe
            && self.saturation >= other.saturation
    }
}
