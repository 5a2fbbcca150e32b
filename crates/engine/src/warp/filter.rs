//! How a source is read, which time does not change.

use super::blur;
use super::footprint::{LEVELS, MAX_PROBES};
use crate::animation::evaluator::Evaluator;
use crate::params::choices::{Edge, Interpolation};
use crate::params::table::Param;

impl Interpolation {
    /// Pixels read along each axis.
    pub fn taps(self) -> usize {
        match self {
            Self::Nearest => 1,
            Self::Bilinear => 2,
            Self::Bicubic => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    pub interpolation: Interpolation,
    pub antialias: bool,
    pub edge: Edge,
    /// Whether there can be blur at any time.
    pub blurs: bool,
}

impl Filter {
    pub fn of(evaluator: &Evaluator) -> Self {
        Self {
            interpolation: evaluator.params.interpolation,
            antialias: evaluator.params.antialias,
            edge: evaluator.params.edge,
            blurs: evaluator.ever_uses(const { Param::named("shutter") })
                || evaluator.ever_uses(const { Param::named("streak") }),
        }
    }

    /// The most pixels that are read for one place.
    pub fn most_taps(self) -> usize {
        let probes = if self.antialias {
            2 * (2 * MAX_PROBES + 2)
        } else {
            0
        };
        self.interpolation.taps().pow(2) + 4 * probes
    }

    pub fn has_pyramid(self) -> bool {
        self.antialias || self.blurs
    }

    /// How many levels the pyramid has, counting the source itself.
    pub fn levels(self) -> usize {
        match (self.antialias, self.blurs) {
            (true, _) => LEVELS,
            (false, true) => blur::LEVELS,
            (false, false) => 1,
        }
    }
}
