//! The steps that move the point which a sample is read from.
//!
//! They work in *units*, which have their origin at the centre of the effect. One unit is the size
//! of the picture, as `shape` defines it.

use std::f64::consts::{LN_2, TAU};
use std::ops::Range;
use std::sync::Arc;

use super::look::Mode;
use super::map::DisplacementMap;
use super::noise::{WAVES, Wave};

/// In the order in which a chain has them.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a plan must not allocate")]
pub enum Stage {
    /// Divides the point by this.
    Zoom(f64),
    Turn(Turn),
    /// Adds a push that is read at the output position.
    Noise([Wave; WAVES]),
    /// Likewise, of at most this many units.
    Map(Arc<DisplacementMap>, f64),
}

impl Stage {
    pub fn is_idle(&self) -> bool {
        self.reach() == 0.0
    }

    /// Units from the centre beyond which it moves nothing.
    pub fn reach(&self) -> f64 {
        let is_idle = match self {
            Self::Zoom(zoom) => *zoom == 1.0,
            Self::Turn(turn) if turn.turns != 0.0 => return turn.rim,
            Self::Turn(_) => true,
            Self::Noise(waves) => waves.iter().all(|wave| wave.amplitude == [0.0; 2]),
            Self::Map(_, displacement) => *displacement == 0.0,
        };
        if is_idle { 0.0 } else { f64::INFINITY }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub mode: Mode,
    /// The angle A, in whole turns.
    pub turns: f64,
    /// Distance in units, times this, is the argument of the mode's falloff.
    pub falloff: f32,
    /// Units from the centre at which the turn ends.
    rim: f64,
}

impl Turn {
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

    /// Whether a rectangle, given in units, is clear of the turn's creases: its centre and its rim.
    #[inline]
    pub fn is_smooth_within(&self, sides: [Range<f64>; 2]) -> bool {
        let (mut nearest, mut farthest) = (0.0, 0.0);
        for side in sides {
            nearest += side.start.max(-side.end).max(0.0).powi(2);
            farthest += side.end.max(-side.start).powi(2);
        }
        nearest > 0.0 && !(nearest..=farthest).contains(&self.rim.powi(2))
    }
}
