//! How a source is read, which time does not change.

use super::footprint::{LEVELS, MAX_PROBES};
use crate::animation::evaluator::Evaluator;
use crate::params::choices::{Edge, Interpolation};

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
    /// Whether there can be blur at any time. The other fields are parameters.
    pub blurs: bool,
}

impl Filter {
    pub fn of(evaluator: &Evaluator) -> Self {
        Self {
            interpolation: evaluator.params.interpolation,
            antialias: evaluator.params.antialias,
            edge: evaluator.params.edge,
            blurs: evaluator.ever_blurs(),
        }
    }

    /// The most pixels that are read for one sample.
    pub fn most_taps(self) -> usize {
        let probes = if self.antialias {
            2 * (2 * MAX_PROBES + 2)
        } else {
            2 * usize::from(self.blurs)
        };
        self.interpolation.taps().pow(2) + 4 * probes
    }

    pub fn has_pyramid(self) -> bool {
        self.antialias || self.blurs
    }

    /// How many levels the pyramid has, counting the source itself.
    pub fn levels(self) -> usize {
        if self.has_pyramid() { LEVELS } else { 1 }
    }
}
