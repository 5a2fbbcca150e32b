//! Draws a tile: traces each subframe, reads its source, adds up the layers and writes the result.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::antialias::footprint::Footprints;
use super::antialias::unmoved;
use super::coords::distortion::Purpose;
use super::coords::interpreter::Interpreter;
use super::coords::trace::Tracer;
use super::fast_path::FastPath;
use super::output::pack::Packer;
use super::output::store::{self, Target};
use super::sample::blur::{self, Blur};
use super::sample::sampler::Sampler;
use super::simd::tile::{AREA, Positions, Tile, Values, WIDTH, along, vectors};
use super::source::padded::PaddedSource;
use crate::params::choices::Interpolation;
use crate::picture::layout::{Grid, MAX_GRIDS};
use crate::warp::filter::Filter;
use crate::warp::layer::Layer;
use crate::warp::plan::Plan;

/// By source and grid.
pub type PaddedSources = [[PaddedSource; MAX_GRIDS]];

/// The indices of a tile's first sample, and the row at which its band ends.
type TilePosition = ([usize; 2], usize);

#[derive(Default)]
pub struct Scratch {
    interpreter: Interpreter,
    positions: Positions,
    /// Where those have jumps, the same without them.
    unbroken: Positions,
    values: Values,
    sum: Values,
    /// `values` before anti-aliasing, for the samples that it must leave alone.
    unfiltered: Values,
    sampler: Sampler,
    footprints: Footprints,
    blur: Blur,
}

/// A plan on one grid.
pub struct TileShader<'a, 'b> {
    pub plan: &'a Plan,
    pub padded_sources: &'a PaddedSources,
    pub grid: (usize, &'a Grid),
    /// By subframe.
    pub tracers: &'b mut [Tracer<'a>],
    pub scratch: &'b mut Scratch,
    /// If the plan and the format allow it.
    pub packer: Option<Packer>,
}

impl TileShader<'_, '_> {
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, place: TilePosition, target: &mut Target) {
        let (plan, scratch, (index, grid)) = (self.plan, &mut *self.scratch, self.grid);
        let (is_blended, mut first) = (plan.is_blended(), 0);
        for (source, layer) in plan.layers.iter().enumerate() {
            let padded = &self.padded_sources[source][index];
            match &mut self.tracers[first..first + layer.subframes.len()] {
                [tracer] => {
                    scratch.trace(simd, tracer, plan.filter, place);
                    if let Some(packer) = &self.packer
                        && target.size[0] == WIDTH
                        && !scratch.is_squeezed(plan.filter)
                    {
                        let path = tracer.path(place.0, &scratch.positions);
                        let windows =
                            (scratch.sampler).locate(simd, padded, plan.filter.interpolation, path);
                        FastPath::PackedTexels.note();
                        return packer.write(simd, &windows, target);
                    }
                    scratch.read(simd, tracer, padded, plan.filter, (place.0, false));
                }
                tracers => scratch.blur(simd, (layer, tracers), padded, plan.filter, place),
            }
            first += layer.subframes.len();
            if is_blended {
                scratch.add(simd, plan, source, (grid, padded), place.0);
            }
        }
        let values = if is_blended {
            &mut scratch.sum
        } else {
            &mut scratch.values
        };
        if self.padded_sources[0][index]
            .source_layout
            .texel_format
            .is_weighted
        {
            store::unweight(simd, values);
        }
        for view in &grid.views {
            store::write(simd, plan.picture.format.sample, view, values, target);
        }
    }
}

impl Scratch {
    /// The greatest that anti-aliasing has read since the last call.
    pub fn take_coarseness(&mut self) -> f32 {
        std::mem::take(&mut self.footprints.coarseness)
    }

    #[simd]
    fn trace<S: Simd>(
        &mut self,
        simd: S,
        tracer: &mut Tracer,
        filter: Filter,
        place: TilePosition,
    ) {
        let (interpreter, mut measured) = (&mut self.interpreter, &mut self.positions);
        let purpose = match filter.antialias {
            true => Purpose::Reading,
            false => Purpose::Locating,
        };
        let is_unbroken = tracer.trace(simd, place, purpose, interpreter, measured);
        if filter.antialias {
            if !is_unbroken {
                measured = &mut self.unbroken;
                tracer.trace(simd, place, Purpose::Measuring, interpreter, measured);
            }
            self.footprints.ellipses.measure(simd, measured);
        }
    }

    #[inline(always)]
    fn is_squeezed(&self, filter: Filter) -> bool {
        filter.antialias && self.footprints.ellipses.are_squeezed()
    }

    /// Sets the values of the tile at `corner`, which `tracer` has just traced.
    #[inline(always)]
    fn read<S: Simd>(
        &mut self,
        simd: S,
        tracer: &Tracer,
        padded: &PaddedSource,
        filter: Filter,
        (corner, is_blurred): ([usize; 2], bool),
    ) {
        let (is_squeezed, positions) = (self.is_squeezed(filter), &self.positions);
        let own = [corner[0] as f32 - tracer.pass.lead as f32, corner[1] as f32];
        let has_unmoved = is_squeezed && unmoved::any(simd, positions, own);
        let has_middles =
            !is_squeezed || has_unmoved || filter.interpolation != Interpolation::Bilinear;
        if has_middles {
            let path = tracer.path(corner, positions);
            (self.sampler).sample(simd, padded, filter.interpolation, path, &mut self.values);
        }
        if has_unmoved {
            self.unfiltered.clone_from(&self.values);
        }
        if is_squeezed {
            (self.footprints).sample(simd, padded, positions, has_middles, &mut self.values);
        }
        if has_unmoved {
            let smear = is_blurred.then_some(&self.blur.coarseness);
            unmoved::restore(
                simd,
                (positions, own),
                smear,
                &self.unfiltered,
                &mut self.values,
            );
        }
    }

    #[simd]
    fn blur<S: Simd>(
        &mut self,
        simd: S,
        (layer, tracers): (&Layer, &mut [Tracer]),
        padded: &PaddedSource,
        filter: Filter,
        place: TilePosition,
    ) {
        let paths = &mut self.blur.paths;
        paths.resize_with(paths.len().max(tracers.len()), Positions::default);
        for (index, (tracer, path)) in tracers.iter_mut().zip(paths).enumerate() {
            if !filter.antialias || layer.gap_pairs.as_flattened().contains(&index) {
                tracer.trace(simd, place, Purpose::Reading, &mut self.interpreter, path);
            }
        }
        self.blur.measure_gap(simd, layer);
        let count = layer.averaged;
        if !filter.antialias {
            return self.blur.read(
                simd,
                padded,
                filter.interpolation,
                count,
                &mut self.sampler,
                &mut self.values,
            );
        }
        let (components, weights) = (
            padded.source_layout.texel_format.components(),
            Tile([(count as f32).recip(); AREA]),
        );
        self.blur.clear(simd, components);
        for tracer in &mut tracers[..count] {
            self.trace(simd, tracer, filter, place);
            self.footprints.ellipses.widen(simd, &self.blur.coarseness);
            self.read(simd, tracer, padded, filter, (place.0, true));
            blur::accumulate(
                simd,
                components,
                vectors(AREA),
                &weights,
                &self.values,
                &mut self.blur.sums,
            );
        }
        for &component in components {
            self.values[component].clone_from(&self.blur.sums[component]);
        }
    }

    /// Fades the values of a layer, and adds them to the sum. The first starts it.
    #[simd]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        plan: &Plan,
        source: usize,
        (grid, padded): (&Grid, &PaddedSource),
        corner: [usize; 2],
    ) {
        let Layer { weight, fade, .. } = plan.layers[source];
        let gradient = fade.gradient(grid);
        for at in vectors(AREA) {
            let mut share = f32x16::splat(simd, fade.amount);
            if let Some(gradient) = &gradient {
                let x = along(simd, gradient.lines[0], corner[0] + at % WIDTH);
                let y = gradient.lines[1].at(corner[1] + at / WIDTH) as f32;
                let way = x
                    .mul_add(x, y * y)
                    .sqrt()
                    .mul_add(gradient.slope, gradient.base);
                let way = way.max(0.0).min(1.0);
                share = way * way * way.mul_add(-2.0, 3.0);
            }
            let (faded, kept) = (share * weight, (-share + 1.0) * weight);
            for &component in padded.source_layout.texel_format.components() {
                let mut sum = faded * plan.fill[component];
                if source > 0 {
                    sum += self.sum[component].load(simd, at);
                }
                self.sum[component]
                    .store(at, self.values[component].load(simd, at).mul_add(kept, sum));
            }
        }
    }
}
