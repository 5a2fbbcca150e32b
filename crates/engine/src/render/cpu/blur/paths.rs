//! Follows the paths of a blurred tile: traces their knots, measures their smears and averages their taps.

use fearless_simd::{f32x16, prelude::*};

use super::level::CoarseLevel;
use super::lines::Parabolas;
use super::smear::Smears;
use crate::picture::layout::Grid;
use crate::render::cpu::coords::trace::Tracer;
use crate::render::cpu::read::{Reader, Reading};
use crate::render::cpu::simd::tile::{AREA, Positions, Values, vectors};
use crate::warp::blur::LONGEST_SMEAR;
use crate::warp::layer::Layer;
use crate::warp::segments::{MAX_KNOTS, Ray};

/// A tile is not traced if the coarser level found all its smears this many times too long for it.
const SURELY_COARSE: f32 = 1.1;

/// A tile of a blurred layer, on one level of the blur.
pub struct BlurredTile<'a, 'b> {
    pub layer: &'a Layer,
    pub grid: &'a Grid,
    pub level: usize,
    /// By subframe of the layer.
    pub tracers: &'a mut [Tracer<'b>],
    pub reader: &'a mut Reader,
    pub reading: Reading<'a>,
}

#[derive(Default)]
pub struct Paths {
    /// The tile's positions, by subframe.
    knots: Vec<Positions>,
    pub smears: Smears,
    tap: Values,
}

impl Paths {
    /// Sets the smears.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        tile: &mut BlurredTile,
        coarser: Option<&CoarseLevel>,
    ) {
        let (layer, level) = (tile.layer, tile.level);
        let shortest = coarser.map_or(0.0, |coarser| coarser.shortest_smear(tile.reading.place.0));
        if shortest / SURELY_COARSE > LONGEST_SMEAR[level] && !layer.has_abrupt_smears() {
            return self.smears.leave_to_coarser(shortest);
        }
        self.trace_knots(simd, tile, Ray::Own);
        (self.smears).measure(
            simd,
            layer,
            &self.knots,
            layer.smear_scale(tile.grid),
            level,
        );
    }

    /// Sets the `mean` of a ray, where the smears have a share. The layer's own ray must come first.
    #[inline(always)]
    pub fn average<S: Simd>(
        &mut self,
        simd: S,
        tile: &mut BlurredTile,
        ray: Ray,
        mean: &mut Values,
    ) {
        if ray != Ray::Own {
            self.trace_knots(simd, tile, ray);
        }
        let reading = &tile.reading;
        for &component in reading.padded.source_layout.texel_format.components() {
            for at in vectors(AREA) {
                mean[component].store(at, f32x16::splat(simd, 0.0));
            }
        }
        let mut measured = None;
        for segment in tile.layer.path(ray) {
            let parabolas = Parabolas {
                knots: segment.knots.map(|knot| &self.knots[knot]),
                weight: segment.weight,
                level: tile.level,
                shares: &self.smears.shares,
            };
            let middle = &mut tile.tracers[segment.knots[1]];
            // Two diagonals can share their middle.
            if reading.filter.antialias
                && measured.replace(segment.knots[1]) != Some(segment.knots[1])
            {
                tile.reader.trace(simd, middle, reading);
            }
            (tile.reader).add_taps(simd, (&parabolas, middle), reading, &mut self.tap, mean);
        }
    }

    #[inline(always)]
    fn trace_knots<S: Simd>(&mut self, simd: S, tile: &mut BlurredTile, ray: Ray) {
        self.knots.resize_with(MAX_KNOTS, Positions::default);
        // A path's knots follow each other.
        let knots = || tile.layer.path(ray).flat_map(|segment| segment.knots);
        let span = knots().min().unwrap_or(0)..knots().max().map_or(0, |last| last + 1);
        for (tracer, knot) in tile.tracers[span.clone()]
            .iter_mut()
            .zip(&mut self.knots[span])
        {
            (tile.reader).trace_knot(simd, tracer, tile.reading.place, knot);
        }
    }
}
