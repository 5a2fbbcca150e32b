//! The choices that decide how a frame looks, and that time does not change.

use std::sync::Arc;

use super::footprint::{LEVELS, MAX_PROBES};
use super::map::DisplacementMap;
use super::program::Program;
use crate::params::choices::{Edge, FadeShape, Interpolation, Mode, Shape};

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

/// How a source is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    pub interpolation: Interpolation,
    pub antialias: bool,
    pub edge: Edge,
    /// Whether there can be blur at any time. The other fields are properties.
    pub blurs: bool,
}

impl Filter {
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

    /// With the source itself.
    pub fn levels(self) -> usize {
        if self.has_pyramid() { LEVELS } else { 1 }
    }
}

/// Each field is the property of the same name.
#[derive(Clone, Debug)]
pub struct Look {
    pub mode: Mode,
    pub shape: Shape,
    /// Made of `warp` and the formula.
    pub program: Option<Arc<Program>>,
    pub noise_seed: u32,
    pub map: Option<Arc<DisplacementMap>>,
    pub filter: Filter,
    pub color: u32,
    pub fade_shape: FadeShape,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            mode: Mode::Spiral,
            shape: Shape::Frame,
            program: None,
            noise_seed: 0,
            map: None,
            filter: Filter {
                interpolation: Interpolation::Bilinear,
                antialias: false,
                edge: Edge::Clamp,
                blurs: false,
            },
            color: 0xff00_0000,
            fade_shape: FadeShape::Flat,
        }
    }
}
