//! The values that decide how a frame looks.

use std::ops::RangeInclusive;

/// How the turn varies with the distance from the centre.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstScreenWarpEdge")]
pub enum Edge {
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
#[enum_type(name = "GstScreenWarpEasing")]
pub enum Easing {
    #[enum_value(name = "At a steady rate")]
    Linear,
    #[default]
    #[enum_value(name = "Slowly at each key")]
    Smooth,
    #[enum_value(name = "In a jump at each key")]
    Step,
}

/// Each field is the property of the same name, whose blurb gives its unit.
#[derive(Clone, Copy, Debug)]
pub struct Params {
    pub rotation: f64,
    pub mode: Mode,
    pub shape: Shape,
    pub x_center: f64,
    pub y_center: f64,
    pub radius: f64,
    pub noise: f64,
    pub noise_scale: f64,
    pub noise_speed: f64,
    pub noise_seed: u32,
    pub displacement: f64,
    pub interpolation: Interpolation,
    pub antialias: bool,
    pub edge: Edge,
    pub color: u32,
    pub fade: f64,
}

impl Default for Params {
    fn default() -> Self {
        Self {
            rotation: 0.0,
            mode: Mode::Spiral,
            shape: Shape::Frame,
            x_center: 0.5,
            y_center: 0.5,
            radius: 0.5,
            noise: 0.0,
            noise_scale: 8.0,
            noise_speed: 1.0,
            noise_seed: 0,
            displacement: 0.1,
            interpolation: Interpolation::Bilinear,
            antialias: false,
            edge: Edge::Clamp,
            color: 0xff00_0000,
            fade: 0.0,
        }
    }
}

/// A parameter that keyframes and control bindings can turn.
#[derive(Debug)]
pub struct Dial {
    pub name: &'static str,
    pub blurb: &'static str,
    pub range: RangeInclusive<f64>,
    pub field: fn(&mut Params) -> &mut f64,
}

pub const ROTATION: &str = "rotation";

pub static DIALS: &[Dial] = &[
    Dial {
        name: ROTATION,
        blurb: "Angle in radians; positive turns the picture clockwise",
        range: -100.0..=100.0,
        field: |params| &mut params.rotation,
    },
    Dial {
        name: "x-center",
        blurb: "Centre of the turn, as a fraction of the width from the left",
        range: -1.0..=2.0,
        field: |params| &mut params.x_center,
    },
    Dial {
        name: "y-center",
        blurb: "Centre of the turn, as a fraction of the height from the top",
        range: -1.0..=2.0,
        field: |params| &mut params.y_center,
    },
    Dial {
        name: "radius",
        blurb: "Reach of twirl, swirl, smooth and exponential, in frame sizes; \
                0.5 touches the nearest sides",
        range: 0.0..=4.0,
        field: |params| &mut params.radius,
    },
    Dial {
        name: "noise",
        blurb: "Greatest push of the animated noise, in frame sizes",
        range: 0.0..=1.0,
        field: |params| &mut params.noise,
    },
    Dial {
        name: "noise-scale",
        blurb: "Noise features per frame size",
        range: 0.1..=256.0,
        field: |params| &mut params.noise_scale,
    },
    Dial {
        name: "displacement",
        blurb: "Greatest push of the displacement map, in frame sizes",
        range: -1.0..=1.0,
        field: |params| &mut params.displacement,
    },
    Dial {
        name: "fade",
        blurb: "Fraction of color mixed into the result",
        range: 0.0..=1.0,
        field: |params| &mut params.fade,
    },
];
