//! A chain of stages, as it is at one instant and one strength.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::assets::Assets;
use super::distortion::Distortion;
use super::map_stage::MapStage;
use super::noise;
use super::stage::{Rotation, Stage};
use crate::animation::evaluator::{Evaluated, Evaluator};
use crate::animation::time::seconds;
use crate::formula::graph::Input;
use crate::params::table::Param;
use crate::picture::layout::Picture;

pub const MAX_STAGES: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Subframe {
    /// Pixels from the picture's top left corner.
    pub center: [f64; 2],
    /// Pixels per unit.
    pub unit: [f64; 2],
    /// A stage that moves with time stays here while it is idle, so that the shape holds.
    pub stages: ArrayVec<Stage, MAX_STAGES>,
}

impl Subframe {
    pub fn new(picture: &Picture, assets: &Assets, evaluator: &Evaluator, now: &Evaluated) -> Self {
        let params = now.params;
        let strength = params.strength;
        let size = picture.size.map(|side| side as f64);
        let unit = picture.unit(params.shape);
        let (center, zoom) = (
            [params.x_center, params.y_center],
            params.zoom.powf(strength),
        );
        let frame = [0, 1].map(|axis| size[axis] / unit[axis]);

        let input = |input| match input {
            Input::Point(_) => f64::NAN,
            Input::Frame(axis) => frame[axis],
            Input::Center(axis) => center[axis],
            Input::Time => seconds(now.t),
            Input::Phase => params.phase - params.phase.floor(),
            Input::Amount => params.amount,
            Input::Frequency => params.frequency,
            Input::Radius => params.radius,
            Input::Aspect => picture.pixel_aspect * unit[0] / unit[1],
            Input::Strength => strength,
        };
        let points = [0, 1].map(|axis| {
            // After an odd crop, chroma lies up to a pixel outside.
            let point = |share: f64, pixels: f64| {
                ((share - center[axis]) * frame[axis] + pixels / unit[axis]) / zoom
            };
            point(0.0, -1.0)..point(1.0, 1.0)
        });
        let stages = [
            Some(Stage::Zoom(zoom)),
            (assets.program.clone())
                .map(|program| Stage::Distortion(Distortion::new(program, points, input))),
            evaluator.ever_rotates().then(|| {
                let angle = strength * params.rotation;
                Stage::Rotation(Rotation::new(params.mode, angle, params.radius))
            }),
            evaluator
                .ever_uses(const { Param::named("noise") })
                .then(|| {
                    let (offset, scale) = (strength * params.noise, params.noise_scale);
                    let waves = noise::waves(params.noise_seed, offset, scale, now.noise_changes);
                    Stage::Noise(waves)
                }),
            MapStage::new(assets, &params).map(Stage::Map),
        ];
        Self {
            center: [0, 1].map(|axis| center[axis] * size[axis]),
            unit,
            stages: stages.into_iter().flatten().collect(),
        }
    }

    pub fn zoom(&self) -> f64 {
        let zooms = self.stages.iter().map(|stage| match stage {
            Stage::Zoom(zoom) => *zoom,
            _ => 1.0,
        });
        zooms.product()
    }

    pub fn is_idle(&self) -> bool {
        self.stages.iter().all(Stage::is_idle)
    }

    /// Pixels along `axis` outside which nothing moves, and nothing is read for what does.
    pub fn bounds(&self, axis: usize) -> Option<Range<f64>> {
        self.span(axis, |stage| stage.bounds(axis))
    }

    /// The part of the band `rows` outside which nothing moves. Both are in pixels.
    pub fn moved_columns(&self, rows: &Range<f64>) -> Option<Range<f64>> {
        let units = |pixels: f64| (pixels - self.center[1]) / self.unit[1];
        self.span(0, |stage| {
            stage.moved_columns(&(units(rows.start)..units(rows.end)))
        })
    }

    /// The pixels along `axis` that the stages' spans of units cover.
    fn span(
        &self,
        axis: usize,
        of_stage: impl Fn(&Stage) -> Option<Range<f64>>,
    ) -> Option<Range<f64>> {
        let units = self.stages.iter().filter_map(of_stage).reduce(union)?;
        let pixels = |units: f64| self.center[axis] + units * self.unit[axis];
        Some(pixels(units.start)..pixels(units.end))
    }
}

pub fn union(first: Range<f64>, second: Range<f64>) -> Range<f64> {
    first.start.min(second.start)..first.end.max(second.end)
}
