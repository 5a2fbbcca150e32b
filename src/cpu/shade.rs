//! Works out the values of a tile: traces each term, reads its source, and adds up the exposures.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::atlas::Atlas;
use super::blur::{self, Blur};
use super::distortion::Purpose;
use super::footprint::Footprints;
use super::machine::Machine;
use super::sampler::Sampler;
use super::store;
use super::tile::{AREA, Positions, Tile, Values, WIDTH, along, vectors};
use super::trace::Tracer;
use crate::picture::layout::{Grid, MAX_GRIDS};
use crate::warp::exposure::Exposure;
use crate::warp::look::{Filter, Interpolation};
use crate::warp::plan::Plan;

/// By source and grid.
pub type Atlases = [[Atlas; MAX_GRIDS]];

/// The indices of a tile's first sample, and the row at which its band ends.
type Place = ([usize; 2], usize);

#[derive(Default)]
pub struct Scratch {
    machine: Machine,
    positions: Positions,
    /// Where those have jumps, the same without them.
    unbroken: Positions,
    values: Values,
    sum: Values,
    sampler: Sampler,
    footprints: Footprints,
    blur: Blur,
}

/// A plan on one grid.
pub struct Job<'a, 'b> {
    pub plan: &'a Plan,
    pub atlases: &'a Atlases,
    pub grid: (usize, &'a Grid),
    /// By term.
    pub tracers: &'b mut [Tracer<'a>],
    pub scratch: &'b mut Scratch,
}

impl Job<'_, '_> {
    #[inline(always)]
    pub fn shade<S: Simd>(&mut self, simd: S, place: Place) -> &Values {
        let (plan, scratch, (index, grid)) = (self.plan, &mut *self.scratch, self.grid);
        let (is_blended, mut first) = (plan.is_blended(), 0);
        for (source, exposure) in plan.exposures.iter().enumerate() {
            let atlas = &self.atlases[source][index];
            match &mut self.tracers[first..first + exposure.terms.len()] {
                [tracer] => {
                    scratch.trace(simd, tracer, plan.filter, place);
                    scratch.read(simd, atlas, plan.filter);
                }
                tracers => scratch.blur(simd, (exposure, tracers), atlas, plan.filter, place),
            }
            first += exposure.terms.len();
            if is_blended {
                scratch.add(simd, plan, source, (grid, atlas), place.0);
            }
        }
        let values = if is_blended {
            &mut scratch.sum
        } else {
            &mut scratch.values
        };
        if self.atlases[0][index].sheet.form.is_weighted {
            store::unweight(simd, values);
        }
        values
    }
}

impl Scratch {
    #[simd]
    fn trace<S: Simd>(&mut self, simd: S, tracer: &mut Tracer, filter: Filter, place: Place) {
        let is_unbroken = tracer.trace(
            simd,
            place,
            Purpose::Reading,
            &mut self.machine,
            &mut self.positions,
        );
        if filter.antialias {
            if !is_unbroken {
                tracer.trace(
                    simd,
                    place,
                    Purpose::Measuring,
                    &mut self.machine,
                    &mut self.unbroken,
                );
            }
            let measured = if is_unbroken {
                &self.positions
            } else {
                &self.unbroken
            };
            self.footprints
                .ellipses
                .measure(simd, place.0, &self.positions, measured);
        }
    }

    #[inline(always)]
    fn read<S: Simd>(&mut self, simd: S, atlas: &Atlas, filter: Filter) {
        let Self {
            positions,
            values,
            sampler,
            footprints,
            ..
        } = self;
        let is_squeezed = filter.antialias && footprints.ellipses.are_squeezed();
        let has_middles = !is_squeezed || filter.interpolation != Interpolation::Bilinear;
        if has_middles {
            sampler.sample(simd, atlas, filter.interpolation, positions, values);
        }
        if is_squeezed {
            footprints.sample(simd, atlas, positions, has_middles, values);
        }
    }

    #[simd]
    fn blur<S: Simd>(
        &mut self,
        simd: S,
        (exposure, tracers): (&Exposure, &mut [Tracer]),
        atlas: &Atlas,
        filter: Filter,
        place: Place,
    ) {
        let paths = &mut self.blur.paths;
        paths.resize_with(paths.len().max(tracers.len()), Positions::default);
        for (index, (tracer, path)) in tracers.iter_mut().zip(paths).enumerate() {
            if !filter.antialias || exposure.gauge.as_flattened().contains(&index) {
                tracer.trace(simd, place, Purpose::Reading, &mut self.machine, path);
            }
        }
        self.blur.gauge(simd, exposure);
        let count = exposure.averaged;
        if !filter.antialias {
            return self.blur.read(
                simd,
                atlas,
                filter.interpolation,
                count,
                &mut self.sampler,
                &mut self.values,
            );
        }
        let (components, weights) = (
            atlas.sheet.form.components(),
            Tile([(count as f32).recip(); AREA]),
        );
        self.blur.clear(simd, components);
        for tracer in &mut tracers[..count] {
            self.trace(simd, tracer, filter, place);
            self.footprints.ellipses.widen(simd, &self.blur.coarseness);
            self.read(simd, atlas, filter);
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

    /// Fades the values of an exposure, and adds them to the sum. The first starts it.
    #[simd]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        plan: &Plan,
        source: usize,
        (grid, atlas): (&Grid, &Atlas),
        corner: [usize; 2],
    ) {
        let Exposure { weight, fade, .. } = plan.exposures[source];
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
            for &component in atlas.sheet.form.components() {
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
