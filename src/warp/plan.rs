//! Everything that a back end needs to know about one frame: a weighted sum of terms.

use std::ops::Range;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::distortion::Distortion;
use super::formula::graph::Input;
use super::look::{Filter, Look, Shape};
use super::noise;
use super::stage::{EVERYWHERE, Stage, Turn};
use crate::picture::color;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::layout::Picture;
use crate::time::script::Script;
use crate::time::timeline::{Nanos, SECOND};

/// The least alpha code that colour is weighted by. It is too small to bleed into view, and lets
/// wholly transparent pixels keep their colour.
pub const MIN_ALPHA: f32 = 1.0 / (1 << 24) as f32;

/// As many as fit the smallest uniform buffer that a GPU may have.
pub const MAX_TERMS: usize = 40;
pub const MAX_STAGES: usize = 5;
pub const MAX_SOURCES: usize = 2;

#[derive(Clone, Debug)]
pub struct Plan {
    pub picture: Picture,
    /// Their weights add up to 1, and their chains have the same kinds of stages.
    pub terms: SmallVec<[Term; 2]>,
    pub filter: Filter,
    /// `color` as stored samples, by component.
    pub color: [u16; COMPONENTS],
    /// The same, times its alpha if the format is alpha-weighted.
    pub fill: [f32; COMPONENTS],
}

/// One source frame, read through one chain of stages.
#[derive(Clone, Debug)]
pub struct Term {
    /// An index into the frames that a back end is given.
    pub source: usize,
    pub weight: f32,
    /// The share of the weight that goes to the plan's `fill`.
    pub fade: f32,
    /// Pixels from the picture's top left corner.
    pub center: [f64; 2],
    /// Pixels per unit.
    pub unit: [f64; 2],
    /// A stage that moves with time stays here while it is idle, so that the shape holds.
    pub stages: ArrayVec<Stage, MAX_STAGES>,
}

impl Term {
    /// The whole of the first source, as it is warped at the time `t`.
    pub fn new(picture: &Picture, look: &Look, script: &Script, t: Nanos) -> Self {
        let moment = script.at(t);
        let dials = moment.dials;
        let strength = dials.strength;
        let size = picture.size.map(|side| side as f64);
        let side = size[1].min(picture.pixel_aspect * size[0]);
        let unit = match look.shape {
            Shape::Frame => size,
            Shape::Circle => [side / picture.pixel_aspect, side],
        };
        let (center, zoom) = ([dials.x_center, dials.y_center], dials.zoom.powf(strength));
        let frame = [0, 1].map(|axis| size[axis] / unit[axis]);

        let input = |input| match input {
            Input::Point(_) => f64::NAN,
            Input::Frame(axis) => frame[axis],
            Input::Center(axis) => center[axis],
            Input::Time => t as f64 / SECOND as f64,
            Input::Phase => dials.phase - dials.phase.floor(),
            Input::Amount => dials.amount,
            Input::Frequency => dials.frequency,
            Input::Radius => dials.radius,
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
            (look.program.clone())
                .map(|program| Stage::Distortion(Distortion::new(program, points, input))),
            script.ever_turns().then(|| {
                let angle = strength * dials.rotation;
                Stage::Turn(Turn::new(look.mode, angle, dials.radius))
            }),
            script.ever_ripples().then(|| {
                let (push, scale) = (strength * dials.noise, dials.noise_scale);
                let waves = noise::waves(look.noise_seed, push, scale, moment.noise_changes);
                Stage::Noise(waves)
            }),
            (look.map.clone()).map(|map| Stage::Map(map, strength * dials.displacement)),
        ];
        Self {
            source: 0,
            weight: 1.0,
            fade: (strength * dials.fade).min(1.0) as f32,
            center: [0, 1].map(|axis| center[axis] * size[axis]),
            unit,
            stages: stages.into_iter().flatten().collect(),
        }
    }

    /// The weight of what is read from the source.
    pub fn share(&self) -> f32 {
        self.weight * (1.0 - self.fade)
    }

    /// The pixels along `axis` that the stages' spans of units cover, or all if it is more than a
    /// warp of the first source.
    fn span(
        &self,
        axis: usize,
        of_stage: impl Fn(&Stage) -> Option<Range<f64>>,
    ) -> Option<Range<f64>> {
        if self.source != 0 || self.fade > 0.0 {
            return Some(EVERYWHERE);
        }
        let units = self.stages.iter().filter_map(of_stage).reduce(union)?;
        let pixels = |units: f64| self.center[axis] + units * self.unit[axis];
        Some(pixels(units.start)..pixels(units.end))
    }

    /// The part of the band `rows` in which it differs from the first source. Both are in pixels.
    fn changed_columns(&self, rows: &Range<f64>) -> Option<Range<f64>> {
        let units = |pixels: f64| (pixels - self.center[1]) / self.unit[1];
        self.span(0, |stage| {
            stage.moved_columns(&(units(rows.start)..units(rows.end)))
        })
    }
}

impl Plan {
    pub fn new(picture: Picture, look: &Look, terms: impl IntoIterator<Item = Term>) -> Self {
        let terms: SmallVec<_> = terms.into_iter().collect();
        assert!((1..=MAX_TERMS).contains(&terms.len()));
        let format = picture.format;
        let color = color::codes(look.color, format, picture.colorimetry)
            .map(|code| code << format.sample.shift);
        let mut fill = color.map(f32::from);
        if format.is_alpha_weighted() {
            let alpha = fill[ALPHA].max(MIN_ALPHA);
            fill = fill.map(|code| code * alpha);
            fill[ALPHA] = alpha;
        }
        Self {
            picture,
            terms,
            filter: look.filter,
            color,
            fill,
        }
    }

    /// The weight of `fill` in the sum.
    pub fn fill_share(&self) -> f32 {
        self.terms.iter().map(|term| term.weight * term.fade).sum()
    }

    /// Whether the output equals the first source.
    pub fn is_identity(&self) -> bool {
        let rows = 0.0..self.picture.size[1] as f64;
        self.changed_columns(rows).is_none()
    }

    /// Pixels along `axis` outside which nothing changes, and nothing is read for what does.
    pub fn bounds(&self, axis: usize) -> Range<f64> {
        let spans = self
            .terms
            .iter()
            .filter_map(|term| term.span(axis, |stage| stage.bounds(axis)));
        spans.reduce(union).unwrap_or_default()
    }

    /// Roughly how many pixels differ from the first source.
    pub fn changed_pixels(&self) -> f64 {
        const BANDS: u8 = 16;
        let [width, height] = self.picture.size.map(|side| side as f64);
        let rows = height / f64::from(BANDS);
        let tops = (0..BANDS).map(|band| f64::from(band) * rows);
        let spans = tops.filter_map(|top| self.changed_columns(top..top + rows));
        spans
            .map(|span| (span.end.min(width) - span.start.max(0.0)) * rows)
            .sum()
    }

    /// The part of the band `rows` outside which the first source stays as it is. Both are in
    /// pixels from the picture's top left corner.
    pub fn changed_columns(&self, rows: Range<f64>) -> Option<Range<f64>> {
        let width = self.picture.size[0] as f64;
        let spans = self.terms.iter().filter_map(|t| t.changed_columns(&rows));
        spans
            .filter(|span| span.end > 0.0 && span.start < width)
            .reduce(union)
    }
}

fn union(first: Range<f64>, second: Range<f64>) -> Range<f64> {
    first.start.min(second.start)..first.end.max(second.end)
}
