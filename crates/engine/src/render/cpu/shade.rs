//! Draws a tile: warps each layer, adds up the layers and writes the result.

use std::cell::Cell;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use smallvec::SmallVec;

use super::blend;
use super::blur::level::{CoarseBand, CoarseLevel};
use super::blur::paths::{BlurredTile, Paths};
use super::coords::trace::Tracer;
use super::fast_path::FastPath;
use super::light::color;
use super::output::pack::Packer;
use super::output::store::{self, Target};
use super::read::{Reader, Reading, TilePosition};
use super::region::{self, Shares, UntouchedTile};
use super::simd::tile::{HEIGHT, Values, WIDTH};
use super::source::padded::PaddedSource;
use super::source::texel_format::TexelFormat;
use crate::params::choices::Interpolation;
use crate::picture::axes::ColorAxes;
use crate::picture::frame::Frame;
use crate::picture::layout::{Grid, MAX_GRIDS};
use crate::raster::Coverage;
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::plan::{MAX_SOURCES, Plan};
use crate::warp::region::Region;
use crate::warp::segments::Ray;

/// Samples round a tile of a coarse level, within which all lie that the finer levels enlarge from it.
const COARSE_MARGIN: f64 = 6.0;

/// By source and grid.
pub type PerGrid<T> = [[T; MAX_GRIDS]; MAX_SOURCES];

/// What a level of a frame is drawn from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub plan: &'a Plan,
    pub sources: &'a [Frame<'a>],
    /// The same, laid out as the output is, if the plan has a region.
    pub untouched: &'a [Frame<'a>],
    pub padded: &'a PerGrid<PaddedSource>,
    /// The level of the blur. The output is level 0.
    pub level: usize,
    /// The level after that, unless it is the last.
    pub coarser: Option<&'a PerGrid<CoarseLevel>>,
}

#[derive(Default)]
pub struct Scratch {
    pub reader: Reader,
    paths: Paths,
    shares: Shares,
    values: Values,
    /// Those of a fringe's red and blue rays, and then those of a blur's coarser level.
    others: [Values; 2],
    sum: Values,
}

impl Scratch {
    /// Lends the thread's own, which is kept because a formula or a blur makes it allocate.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local! {
            static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
        }
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let result = work(&mut scratch);
        SCRATCH.set(Some(scratch));
        result
    }
}

/// A plan on one grid.
pub struct TileShader<'a> {
    inputs: Inputs<'a>,
    index: usize,
    pub grid: &'a Grid,
    /// Its channels are the components that are drawn.
    texel_format: TexelFormat,
    axes: ColorAxes,
    /// On the indices of the grid.
    region: Option<Region>,
    /// By subframe. A plain warp and a plain mix allocate nothing for them.
    tracers: SmallVec<[Tracer<'a>; MAX_SOURCES]>,
    scratch: &'a mut Scratch,
    /// If the plan and the format allow it.
    packer: Option<Packer>,
}

impl<'a> TileShader<'a> {
    /// `grid` is the layout's with that `index`, at the level of the `inputs`.
    pub fn new(inputs: Inputs<'a>, index: usize, grid: &'a Grid, scratch: &'a mut Scratch) -> Self {
        let (plan, first) = (inputs.plan, &inputs.plan.layers[0]);
        let texel_format = TexelFormat::new(plan.picture.format, grid, false);
        let is_plain = !plan.is_blended()
            && !first.is_blurred()
            && plan.filter.interpolation != Interpolation::Bicubic
            && !(grid.has_color() && (first.has_fringe() || first.saturation != 1.0));
        let mut shader = Self {
            inputs,
            index,
            grid,
            texel_format,
            axes: ColorAxes::of(&plan.picture),
            region: plan.region.as_ref().map(|region| region.on(grid.positions)),
            tracers: SmallVec::with_capacity(plan.subframes().count()),
            scratch,
            packer: Packer::new(plan.picture.format.sample, grid, texel_format)
                .filter(|_| is_plain),
        };
        for (layer, source) in plan.layers.iter().zip(inputs.sources) {
            let subframes = (layer.subframes.iter())
                .map(|subframe| GridSubframe::new(subframe, &source.layout.grids[index], grid));
            (shader.tracers).extend(subframes.map(|on_grid| Tracer::new(on_grid, &plan.picture)));
        }
        shader
    }

    fn reading(&self, source: usize, place: TilePosition) -> Reading<'a> {
        Reading {
            padded: &self.inputs.padded[source][self.index],
            filter: self.inputs.plan.filter,
            place,
        }
    }

    /// Draws a tile of the output.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, place: TilePosition, target: &mut Target) {
        let (plan, reading) = (self.inputs.plan, self.reading(0, place));
        let coverage = match &self.region {
            Some(region) => self.scratch.shares.measure(simd, region, place.0),
            None => Coverage::Whole,
        };
        let is_whole = coverage == Coverage::Whole && target.size[0] == WIDTH;
        if let Some(packer) = self.packer.as_ref().filter(|_| is_whole) {
            let (reader, tracer) = (&mut self.scratch.reader, &mut self.tracers[0]);
            reader.trace(simd, tracer, &reading);
            if let Some(windows) = reader.windows(simd, tracer, &reading) {
                FastPath::PackedTexels.note();
                return packer.write(simd, &windows, target);
            }
            reader.read(simd, tracer, &reading, &mut self.scratch.values);
        } else if coverage != Coverage::Empty {
            for (source, layer) in plan.layers.iter().enumerate() {
                self.warp(simd, source, place);
                if layer.saturation != 1.0 && self.grid.has_color() {
                    let values = &mut self.scratch.values;
                    color::saturate(
                        simd,
                        &self.axes,
                        self.texel_format,
                        layer.saturation,
                        values,
                    );
                }
                if plan.is_blended() {
                    let Scratch { values, sum, .. } = &mut *self.scratch;
                    let components = self.texel_format.components();
                    blend::add(
                        simd,
                        (plan, source),
                        (self.grid, place.0),
                        components,
                        values,
                        sum,
                    );
                }
            }
        }
        let values = match plan.is_blended() {
            true => &mut self.scratch.sum,
            false => &mut self.scratch.values,
        };
        if coverage != Coverage::Whole {
            let tile = UntouchedTile {
                plan,
                frames: self.inputs.untouched,
                grid: self.index,
                format: self.texel_format,
                corner: place.0,
                size: target.size,
            };
            self.scratch.shares.restore(simd, coverage, &tile, values);
        }
        if self.texel_format.is_weighted {
            store::unweight(simd, values);
        }
        for view in &self.grid.views {
            store::write(simd, plan.picture.format.sample, view, values, target);
        }
    }

    /// Draws a band of a coarse level of a source's blur.
    #[simd]
    pub fn draw_coarse<S: Simd>(&mut self, simd: S, source: usize, band: &mut CoarseBand) {
        let rows = band.rows();
        for left in (0..self.grid.size[0]).step_by(WIDTH) {
            for top in rows.clone().step_by(HEIGHT) {
                let coverage = |area| region::coverage(area, [left, top], COARSE_MARGIN);
                if self.region.as_ref().map(coverage) == Some(Coverage::Empty) {
                    FastPath::SkippedCoarseTile.note();
                    continue;
                }
                self.warp(simd, source, ([left, top], rows.end));
                let Scratch { values, paths, .. } = &*self.scratch;
                band.store(
                    [left, top],
                    self.texel_format.components(),
                    values,
                    paths.smears.shortest,
                );
            }
        }
        // A blurred frame always has its pyramid, and the thread's next band may be another element's.
        self.scratch.reader.take_coarseness();
    }

    /// Sets the values to a layer's, with its blur and its fringe.
    #[simd]
    fn warp<S: Simd>(&mut self, simd: S, source: usize, place: TilePosition) {
        let (inputs, reading) = (self.inputs, self.reading(source, place));
        let layer = &inputs.plan.layers[source];
        let earlier = inputs.plan.layers[..source].iter();
        let tracers = &mut self.tracers[earlier.map(|layer| layer.subframes.len()).sum()..];
        let Scratch {
            reader,
            paths,
            values,
            others,
            ..
        } = &mut *self.scratch;
        let components = self.texel_format.components();
        let has_fringe = layer.has_fringe() && self.grid.has_color();
        let rays = [Ray::Own, Ray::Red, Ray::Blue][..if has_fringe { 3 } else { 1 }].iter();
        let means = rays.zip(std::iter::once(&mut *values).chain(&mut *others));
        let mut coarser = None;
        if layer.is_blurred() {
            let mut tile = BlurredTile {
                layer,
                grid: self.grid,
                level: inputs.level,
                tracers,
                reader,
                reading,
            };
            coarser = inputs.coarser.map(|levels| &levels[source][self.index]);
            paths.measure(simd, &mut tile, coarser);
            if let Some(coarser) = coarser.filter(|_| !paths.smears.has_any_share) {
                return coarser.enlarge(simd, place.0, components, values);
            }
            for (&ray, mean) in means {
                paths.average(simd, &mut tile, ray, mean);
            }
        } else {
            for (&ray, mean) in means {
                reader.trace(simd, &mut tracers[ray as usize], &reading);
                reader.read(simd, &tracers[ray as usize], &reading, mean);
            }
        }
        if has_fringe {
            color::split(simd, &self.axes, self.texel_format, values, others);
        }
        if let Some(coarser) = coarser.filter(|_| !paths.smears.has_whole_shares) {
            coarser.enlarge(simd, place.0, components, &mut others[0]);
            paths.smears.mix(simd, components, &others[0], values);
        }
    }
}
