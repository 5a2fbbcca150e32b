//! How much of `color` a pixel gets.

use super::subframe::Subframe;
use crate::params::choices::FadeShape;
use crate::picture::axis_map::AxisMap;
use crate::picture::layout::{Grid, Picture};

#[derive(Clone, Copy, Debug)]
pub struct Fade {
    /// From 0 to 1. It is the share everywhere if the shape is flat.
    pub amount: f32,
    shape: FadeShape,
    /// In pixels: the centre, and along each axis what counts as far as the farthest corner.
    center: [f64; 2],
    reach: [f64; 2],
}

/// The share is smoothstep(0, 1, `base` + `slope` * the length of the point on `lines`).
pub struct Gradient {
    pub lines: [AxisMap; 2],
    pub base: f32,
    pub slope: f32,
}

impl Fade {
    pub fn new(amount: f64, shape: FadeShape, picture: &Picture, subframe: &Subframe) -> Self {
        let [x, y] = [0, 1].map(|axis| {
            let center = subframe.center[axis];
            center.max(picture.size[axis] as f64 - center) / subframe.unit[axis]
        });
        Self {
            amount: amount.min(1.0) as f32,
            shape,
            center: subframe.center,
            reach: subframe.unit.map(|unit| unit * x.hypot(y)),
        }
    }

    /// `None` if it is flat.
    pub fn gradient(&self, grid: &Grid) -> Option<Gradient> {
        let (offset, slope) = match self.shape {
            FadeShape::Flat => return None,
            FadeShape::Center => (0.0, -1.0),
            FadeShape::Edges => (-1.0, 1.0),
        };
        let lines = [0, 1].map(|axis| {
            grid.positions[axis].then(
                self.reach[axis].recip(),
                -self.center[axis] / self.reach[axis],
            )
        });
        Some(Gradient {
            lines,
            base: 2.0 * self.amount + offset,
            slope,
        })
    }
}
