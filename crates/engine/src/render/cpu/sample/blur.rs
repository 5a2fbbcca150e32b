//! Averages the subframes of a blur, each read as coarsely as the gaps between them need.
//! [`crate::warp::layer`] describes the method.

use arrayvec::ArrayVec;
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::sampler::Sampler;
use crate::params::choices::Interpolation;
use crate::picture::format::COMPONENTS;
use crate::render::cpu::antialias::footprint::level_for;
use crate::render::cpu::coords::path::Path;
use crate::render::cpu::simd::tile::{
    AREA, HEIGHT, LANES, Positions, Tile, Values, WIDTH, vectors,
};
use crate::render::cpu::source::padded::PaddedSource;
use crate::warp::footprint::SHARP_GAP;
use crate::warp::layer::Layer;

/// Where the blur is wide, only every so many rows are read, and the others are interpolated. Each
/// of these ends on a tile's last row.
const ROW_STEPS: [usize; 3] = [15, 5, 3];

#[derive(Default)]
pub struct Blur {
    /// A tile's positions in each subframe.
    pub paths: Vec<Positions>,
    /// The gap between subframes, as a coarseness.
    pub coarseness: Tile,
    /// The weight of the source itself.
    sharp: Tile,
    /// Each sample's coarser level and the one before it, unless that is the source.
    levels: [LevelWeights; 2],
    pub sums: Values,
}

#[derive(Default)]
struct LevelWeights {
    scale: Tile,
    weights: Tile,
}

impl Blur {
    /// From the paths.
    #[simd]
    pub fn measure_gap<S: Simd>(&mut self, simd: S, layer: &Layer) {
        let is_lattice = layer.subframes.len() > layer.averaged;
        for at in vectors(AREA) {
            let mut steps = [[f32x16::splat(simd, 0.0); 3]; 3];
            for (step, [from, to]) in steps.iter_mut().zip(layer.gap_pairs) {
                let (from, to) = (&self.paths[from], &self.paths[to]);
                let x = to[0].load(simd, at) - from[0].load(simd, at);
                let y = to[1].load(simd, at) - from[1].load(simd, at);
                *step = [x, y, x.mul_add(x, y * y)];
            }
            let [first, last, v] = steps;
            let mut gap = first[2].max(last[2]).sqrt();
            if is_lattice {
                let is_first = first[2].simd_gt(last[2]);
                let u = [
                    is_first.select(first[0], last[0]),
                    is_first.select(first[1], last[1]),
                ];
                let cell = u[0].mul_sub(v[1], u[1] * v[0]).abs() * layer.averaged as f32;
                gap = (gap + v[2].sqrt()).max(cell.sqrt());
            }
            let coarseness = gap * SHARP_GAP.recip();
            let is_defined = coarseness.simd_eq(coarseness);
            self.coarseness
                .store(at, is_defined.select(coarseness, f32x16::splat(simd, 0.0)));
        }
    }

    /// Sets `values` to the mean along the first `count` paths.
    #[simd]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        padded: &PaddedSource,
        interpolation: Interpolation,
        count: usize,
        sampler: &mut Sampler,
        values: &mut Values,
    ) {
        let components = padded.source_layout.texel_format.components();
        let finest = self.weigh(simd, (count as f32).recip());
        self.clear(simd, components);
        if finest == 1.0 {
            for path in &self.paths[..count] {
                sampler.sample(simd, padded, interpolation, Path::Traced(path), values);
                accumulate(
                    simd,
                    components,
                    vectors(AREA),
                    &self.sharp,
                    values,
                    &mut self.sums,
                );
            }
        }
        let step = self.row_step(simd, finest, count);
        for level in &self.levels {
            let mut wanted = ArrayVec::<usize, { AREA / LANES }>::new();
            for row in (0..HEIGHT).step_by(step) {
                for column in vectors(WIDTH) {
                    if level
                        .weights
                        .load(simd, row * WIDTH + column)
                        .simd_gt(0.0)
                        .any_true()
                    {
                        wanted.push(row * WIDTH + column);
                    }
                }
            }
            for path in self.paths[..count].iter().filter(|_| !wanted.is_empty()) {
                sampler.sample_levels(simd, padded, (path, &level.scale), &wanted, values);
                let places = wanted.iter().copied();
                accumulate(
                    simd,
                    components,
                    places,
                    &level.weights,
                    values,
                    &mut self.sums,
                );
            }
        }
        for &component in components {
            interpolate_rows(
                simd,
                step,
                &self.sums[component % COMPONENTS],
                &mut values[component % COMPONENTS],
            );
        }
    }

    #[inline(always)]
    pub fn clear<S: Simd>(&mut self, simd: S, components: &[usize]) {
        for &component in components {
            for at in vectors(AREA) {
                self.sums[component % COMPONENTS].store(at, f32x16::splat(simd, 0.0));
            }
        }
    }

    /// Shares out each subframe's `weight` between the levels. Returns the scale of the finest that has any.
    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, weight: f32) -> f32 {
        let zero = f32x16::splat(simd, 0.0);
        let mut finest = zero;
        for at in vectors(AREA) {
            let [scale, share] = level_for(self.coarseness.load(simd, at));
            let finer = (scale * 2.0).min(1.0);
            finest = finest.max(share.simd_lt(1.0).select(finer, scale));
            let mut sharp = zero;
            for (level, (scale, share)) in self
                .levels
                .iter_mut()
                .zip([(scale, share), (finer, -share + 1.0)])
            {
                let is_source = scale.simd_eq(1.0);
                sharp += is_source.select(share * weight, zero);
                level
                    .weights
                    .store(at, is_source.select(zero, share * weight));
                level.scale.store(at, scale);
            }
            self.sharp.store(at, sharp);
        }
        finest.reduce_max()
    }

    /// The most rows that stay well within one sample of the finest level.
    #[inline(always)]
    fn row_step<S: Simd>(&self, simd: S, finest: f32, count: usize) -> usize {
        if finest > 0.25 {
            return 1;
        }
        let mut steepest = f32x16::splat(simd, 0.0);
        for [xs, ys] in [&self.paths[0], &self.paths[count - 1]] {
            for at in vectors(AREA - WIDTH) {
                let x = xs.load(simd, at + WIDTH) - xs.load(simd, at);
                let y = ys.load(simd, at + WIDTH) - ys.load(simd, at);
                steepest = steepest.max(x.mul_add(x, y * y));
            }
        }
        let most = 0.8 / (finest * steepest.reduce_max().sqrt());
        ROW_STEPS
            .into_iter()
            .find(|&step| step as f32 <= most)
            .unwrap_or(1)
    }
}

/// Adds `values`, which lie end to end, to the vectors of `sums` at `places`.
#[inline(always)]
pub fn accumulate<S: Simd>(
    simd: S,
    components: &[usize],
    places: impl Iterator<Item = usize> + Clone,
    weights: &Tile,
    values: &Values,
    sums: &mut Values,
) {
    for &component in components {
        let (values, sums) = (
            &values[component % COMPONENTS],
            &mut sums[component % COMPONENTS],
        );
        for (index, at) in places.clone().enumerate() {
            sums.store(
                at,
                values
                    .load(simd, index * LANES)
                    .mul_add(weights.load(simd, at), sums.load(simd, at)),
            );
        }
    }
}

#[inline(always)]
fn interpolate_rows<S: Simd>(simd: S, step: usize, known: &Tile, all: &mut Tile) {
    for column in vectors(WIDTH) {
        for top in (0..HEIGHT - 1).step_by(step) {
            let mut value = known.load(simd, top * WIDTH + column);
            let rise =
                (known.load(simd, (top + step) * WIDTH + column) - value) * (step as f32).recip();
            for row in top..top + step {
                all.store(row * WIDTH + column, value);
                value += rise;
            }
        }
        let last = AREA - WIDTH + column;
        all.store(last, known.load(simd, last));
    }
}
