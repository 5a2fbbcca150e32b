//! The steps that move the point which a sample is read from.
//!
//! They work in *units*, which have their origin at the centre of the effect. One unit is the size
//! of the picture, as `shape` defines it.

use std::f64::consts::{LN_2, TAU};
use std::ops::Range;

use super::distortion::Distortion;
use super::map_stage::MapStage;
use super::noise::{WAVES, Wave};
use crate::params::choices::Mode;

pub const EVERYWHERE: Range<f64> = f64::NEG_INFINITY..f64::INFINITY;

/// In the order in which a chain has them.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// Divides the point by this.
    Zoom(f64),
    Distortion(Distortion),
    Rotation(Rotation),
    /// Adds an offset that is read at the output position.
    Noise([Wave; WAVES]),
    Map(MapStage),
}

impl Stage {
    pub fn is_idle(&self) -> bool {
        match self {
            Self::Zoom(zoom) => *zoom == 1.0,
            Self::Distortion(distortion) => distortion.moved.is_none(),
            Self::Rotation(rotation) => rotation.turns == 0.0,
            Self::Noise(waves) => waves.iter().all(|wave| wave.amplitude == [0.0; 2]),
            Self::Map(stage) => stage.amount == 0.0,
        }
    }

    /// The part of the band `rows` outside which it moves nothing.
    pub fn moved_columns(&self, rows: &Range<f64>) -> Option<Range<f64>> {
        match self {
            _ if self.is_idle() => None,
            Self::Distortion(distortion) => {
                let [across, down] = distortion.moved.clone()?;
                (down.start < rows.end && rows.start < down.end).then_some(across)
            }
            Self::Rotation(rotation) => {
                let gap = rows.start.max(-rows.end).max(0.0);
                let half = (rotation.rim.powi(2) - gap.powi(2)).sqrt();
                (gap < rotation.rim).then_some(-half..half)
            }
            _ => Some(EVERYWHERE),
        }
    }

    /// Along `axis`, what it moves and where that goes.
    pub fn bounds(&self, axis: usize) -> Option<Range<f64>> {
        match self {
            _ if self.is_idle() => None,
            Self::Distortion(distortion) => Some(distortion.reached[axis].clone()),
            Self::Rotation(rotation) => Some(-rotation.rim..rotation.rim),
            _ => Some(EVERYWHERE),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    pub mode: Mode,
    /// The angle A, in whole turns.
    pub turns: f64,
    /// Distance in units, times this, is the argument of the mode's falloff.
    pub falloff: f32,
    /// Units from the centre at which the rotation ends.
    rim: f64,
}

impl Rotation {
    pub fn new(mode: Mode, radians: f64, radius: f64) -> Self {
        let turns = radians / TAU;
        let (turns, falloff, rim) = match mode {
            Mode::Spiral | Mode::Twist => (turns, 0.0, f64::INFINITY),
            Mode::Rotate => (turns.fract(), 0.0, f64::INFINITY),
            _ if radius < 1e-20 => (0.0, 0.0, 0.0),
            Mode::Twirl | Mode::Swirl | Mode::Smooth => (turns, 1.0 / radius, radius),
            Mode::Exponential => (turns, 5.0 / (radius * LN_2 * LN_2), f64::INFINITY),
        };
        Self {
            mode,
            turns,
            falloff: falloff as f32,
            rim,
        }
    }

    /// Whether a rectangle, given in units, is clear of the rotation's creases: its centre and its rim.
    /// It must be half its length from the centre, or a tight rotation could hide between a few points.
    #[inline]
    pub fn is_smooth_within(&self, sides: [Range<f64>; 2]) -> bool {
        let (mut nearest, mut farthest, mut length) = (0.0, 0.0, 0.0_f64);
        for side in sides {
            nearest += side.start.max(-side.end).max(0.0).powi(2);
            farthest += side.end.max(-side.start).powi(2);
            length = length.max(side.end - side.start);
        }
        nearest > (0.5 * length).powi(2) && !(nearest..=farthest).contains(&self.rim.powi(2))
    }
}
