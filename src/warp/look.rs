//! The choices that decide how a frame looks, and that time does not change.

use std::sync::Arc;

use super::footprint::{LEVELS, MAX_PROBES};
use super::map::DisplacementMap;
use super::program::Program;

/// How the rotation varies with the distance from the centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpMode")]
pub enum Mode {
    #[enum_value(name = "Turns more with distance, over the whole frame")]
    Spiral,
    #[enum_value(name = "Turns most at the centre, over the whole frame")]
    Twist,
    #[enum_value(name = "Falls in a straight line to zero at the radius")]
    Twirl,
    #[enum_value(name = "Falls as a square to zero at the radius")]
    Swirl,
    #[enum_value(name = "Falls in an S-curve to zero at the radius")]
    Smooth,
    #[enum_value(name = "Decays exponentially, to almost zero at the radius")]
    Exponential,
    #[enum_value(name = "Turns everything by the same angle")]
    Rotate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpShape")]
pub enum Shape {
    #[enum_value(name = "Stretched with the frame")]
    Frame,
    #[enum_value(name = "Round on the display")]
    Circle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpInterpolation")]
pub enum Interpolation {
    #[enum_value(name = "The nearest pixel")]
    Nearest,
    #[enum_value(name = "Linear, from 2x2 pixels")]
    Bilinear,
    #[enum_value(name = "Catmull-Rom, from 4x4 pixels")]
    Bicubic,
}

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpEdge")]
pub enum Edge {
    #[default]
    #[enum_value(name = "The nearest border pixel")]
    Clamp,
    #[enum_value(name = "The picture, mirrored")]
    Mirror,
    #[enum_value(name = "The picture, repeated")]
    Wrap,
    #[enum_value(name = "The color property")]
    Color,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpFadeShape")]
pub enum FadeShape {
    #[default]
    #[enum_value(name = "Evenly, all over")]
    Flat,
    #[enum_value(name = "From the centre outward")]
    Center,
    #[enum_value(name = "From the corners inward")]
    Edges,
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
                edge: Edge::default(),
                blurs: false,
            },
            color: 0xff00_0000,
            fade_shape: FadeShape::default(),
        }
    }
}
