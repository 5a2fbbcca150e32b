//! Everything that a back end needs to know about one frame: a weighted sum of layers.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::assets::Assets;
use super::filter::Filter;
use super::layer::Layer;
use super::light::Light;
use super::map_stage::MapStage;
use super::region::Region;
use super::segments::MAX_KNOTS;
use super::stage::{EVERYWHERE, Stage};
use super::subframe::{Subframe, union};
use crate::animation::evaluator::Evaluator;
use crate::params::choices::FadeShape;
use crate::params::table::Params;
use crate::picture::color;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::layout::{Grid, Picture};
use crate::raster::Raster;

/// The least alpha code that colour is weighted by. It is too small to bleed into view, and lets
/// wholly transparent pixels keep their colour.
pub const MIN_ALPHA: f32 = 1.0 / (1 << 24) as f32;

pub const MAX_SOURCES: usize = 2;
pub const MAX_SUBFRAMES: usize = MAX_SOURCES * MAX_KNOTS;

#[derive(Clone, Debug)]
pub struct Plan {
    pub picture: Picture,
    /// One for each frame that a back end is given. Their weights add up to 1, and all their subframes
    /// have the same kinds of stages.
    pub layers: ArrayVec<Layer, MAX_SOURCES>,
    /// Outside it, the output is the weighted sum of the sources as they are.
    pub region: Option<Region>,
    pub filter: Filter,
    pub light: Light,
    pub has_shaped_fade: bool,
    /// `color` as stored samples, by component.
    pub color: [u16; COMPONENTS],
    /// The same, times its alpha if the format is alpha-weighted.
    pub fill: [f32; COMPONENTS],
}

impl Plan {
    pub fn new(
        picture: Picture,
        evaluator: &Evaluator,
        layers: impl IntoIterator<Item = Layer>,
        region: Option<Region>,
    ) -> Self {
        let format = picture.format;
        let color = color::codes(evaluator.params.color, format, picture.colorimetry)
            .map(|code| code << format.sample.shift);
        let mut fill = color.map(f32::from);
        if format.is_alpha_weighted() {
            let alpha = fill[ALPHA].max(MIN_ALPHA);
            fill = fill.map(|code| code * alpha);
            fill[ALPHA] = alpha;
        }
        Self {
            picture,
            layers: layers.into_iter().collect(),
            region,
            filter: Filter::of(evaluator),
            light: Light::of(evaluator),
            has_shaped_fade: evaluator.params.fade_shape != FadeShape::Flat,
            color,
            fill,
        }
    }

    /// Of one source, with nothing moving.
    pub fn still(picture: Picture, params: Params, assets: &Assets) -> Self {
        let evaluator = Evaluator::still(params);
        Self::new(
            picture,
            &evaluator,
            [Layer::new(&picture, assets, &evaluator, 0, 0.0)],
            Region::new(&picture, assets, &params),
        )
    }

    /// The one source as it is.
    pub fn copy(picture: Picture) -> Self {
        Self::still(picture, Params::default(), &Assets::default())
    }

    /// Two sources as they are, of which the second has this `share`.
    pub fn dissolve(picture: Picture, share: f32) -> Self {
        let mut plan = Self::copy(picture);
        plan.layers.push(plan.layers[0].clone());
        (plan.layers[0].weight, plan.layers[1].weight) = (1.0 - share, share);
        plan
    }

    /// Black, whatever the one source holds.
    pub fn black(picture: Picture) -> Self {
        let params = Params {
            fade: 1.0,
            ..Params::default()
        };
        Self::still(picture, params, &Assets::default())
    }

    pub fn subframes(&self) -> impl Iterator<Item = &Subframe> {
        self.layers.iter().flat_map(|layer| &layer.subframes)
    }

    /// That of the first subframe. All have the same map.
    pub fn map(&self) -> Option<&MapStage> {
        let mut stages = self.layers[0].subframes[0].stages.iter();
        stages.find_map(|stage| match stage {
            Stage::Map(stage) => Some(stage),
            _ => None,
        })
    }

    /// Those of its map and of its mask.
    pub fn rasters(&self) -> [Option<&Arc<Raster>>; 2] {
        let mask = self.region.as_ref().and_then(|region| region.mask.as_ref());
        [
            self.map().map(|stage| &stage.map.raster),
            mask.map(|mask| &mask.raster),
        ]
    }

    /// The region outside which the output is a copy of the first source.
    pub fn copied_outside(&self) -> Option<&Region> {
        self.region.as_ref().filter(|_| self.layers.len() == 1)
    }

    pub fn is_blurred(&self) -> bool {
        self.layers.iter().any(Layer::is_blurred)
    }

    /// Whether it is more than a warp of one source.
    pub fn is_blended(&self) -> bool {
        !matches!(&self.layers[..], [only] if only.fade.amount == 0.0)
    }

    /// Whether a fringe changes `grid`, which has no luma of its own. The fringe needs luma to tell red and
    /// blue, so such a grid's source is given the mean luma of each sample's pixels: its *guide*.
    pub fn has_guide(&self, grid: &Grid) -> bool {
        !grid.has(0) && self.layers.iter().any(Layer::has_fringe)
    }

    /// All the picture, if samples change that do not move.
    fn recolored(&self) -> Option<Range<f64>> {
        let has_light = |layer: &Layer| layer.glow.is_some() || layer.saturation != 1.0;
        (self.is_blended() || self.layers.iter().any(has_light)).then_some(EVERYWHERE)
    }

    /// Whether the output equals the first source.
    pub fn is_identity(&self) -> bool {
        let rows = 0.0..self.picture.size[1] as f64;
        self.changed_columns(rows).is_none()
    }

    /// Pixels along `axis` outside which nothing changes, and nothing is read for what does.
    pub fn bounds(&self, axis: usize) -> Range<f64> {
        let spans = self
            .subframes()
            .filter_map(|subframe| subframe.bounds(axis));
        let spans = spans.chain(self.recolored());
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
        let spans = self
            .subframes()
            .filter_map(|subframe| subframe.moved_columns(&rows));
        let span = spans
            .chain(self.recolored())
            .filter(|span| span.end > 0.0 && span.start < width)
            .reduce(union)?;
        let Some(region) = self.copied_outside() else {
            return Some(span);
        };
        let covered = region.columns(&rows, self.picture.size[0])?;
        Some(span.start.max(covered.start)..span.end.min(covered.end))
            .filter(|both| !both.is_empty())
    }
}
