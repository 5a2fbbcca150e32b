//! Reads a padded source for one tile: at one place for each sample, or along a segment of a blur.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::antialias::footprint::Footprints;
use super::antialias::unmoved;
use super::blur::lines::{Parabolas, TapLines};
use super::blur::taps::TapQueue;
use super::coords::distortion::Purpose;
use super::coords::interpreter::Interpreter;
use super::coords::path::Path;
use super::coords::trace::Tracer;
use super::sample::sampler::Sampler;
use super::sample::windows::Windows;
use super::simd::tile::{AREA, Positions, Tile, Values, vectors};
use super::source::padded::PaddedSource;
use crate::params::choices::Interpolation;
use crate::warp::filter::Filter;

/// The indices of a tile's first sample, and the row at which its band ends.
pub type TilePosition = ([usize; 2], usize);

#[derive(Default)]
pub struct Reader {
    interpreter: Interpreter,
    positions: Positions,
    /// Where those have jumps, the same without them.
    unbroken: Positions,
    /// Values before anti-aliasing, for the samples that it must leave alone.
    unfiltered: Values,
    sampler: Sampler,
    footprints: Footprints,
    lines: TapLines,
    queue: TapQueue,
}

/// What is read, and how.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub padded: &'a PaddedSource,
    pub filter: Filter,
    pub place: TilePosition,
}

impl Reader {
    /// The greatest that anti-aliasing has read since the last call.
    pub fn take_coarseness(&mut self) -> f32 {
        std::mem::take(&mut self.footprints.coarseness)
    }

    /// Finds the places for [`Self::read`] or [`Self::windows`].
    #[simd]
    pub fn trace<S: Simd>(&mut self, simd: S, tracer: &mut Tracer, reading: &Reading) {
        let (interpreter, mut measured) = (&mut self.interpreter, &mut self.positions);
        let purpose = match reading.filter.antialias {
            true => Purpose::Reading,
            false => Purpose::Locating,
        };
        let is_unbroken = tracer.trace(simd, reading.place, purpose, interpreter, measured);
        if reading.filter.antialias {
            if !is_unbroken {
                measured = &mut self.unbroken;
                tracer.trace(
                    simd,
                    reading.place,
                    Purpose::Measuring,
                    interpreter,
                    measured,
                );
            }
            self.footprints.ellipses.measure(simd, measured);
        }
    }

    #[simd]
    pub fn trace_knot<S: Simd>(
        &mut self,
        simd: S,
        tracer: &mut Tracer,
        place: TilePosition,
        knot: &mut Positions,
    ) {
        tracer.trace(simd, place, Purpose::Reading, &mut self.interpreter, knot);
    }

    #[inline(always)]
    fn is_squeezed(&self, filter: Filter, level: usize) -> bool {
        filter.antialias && self.footprints.ellipses.are_squeezed(level)
    }

    /// The windows of the tile that `tracer` has just traced, unless a sample needs more than one.
    #[inline(always)]
    pub fn windows<'a, S: Simd>(
        &'a mut self,
        simd: S,
        tracer: &Tracer,
        reading: &Reading<'a>,
    ) -> Option<Windows<'a>> {
        if self.is_squeezed(reading.filter, 0) {
            return None;
        }
        let path = tracer.path(reading.place.0, &self.positions);
        Some((self.sampler).locate(simd, reading.padded, reading.filter.interpolation, path))
    }

    /// Sets the `values` of the tile that `tracer` has just traced.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        tracer: &Tracer,
        reading: &Reading,
        values: &mut Values,
    ) {
        let Reading { padded, filter, .. } = *reading;
        if self.is_squeezed(filter, 0) {
            return self.read_ellipses(simd, tracer, reading, values);
        }
        let path = tracer.path(reading.place.0, &self.positions);
        (self.sampler).sample(simd, padded, filter.interpolation, path, values);
    }

    #[simd]
    fn read_ellipses<S: Simd>(
        &mut self,
        simd: S,
        tracer: &Tracer,
        reading: &Reading,
        values: &mut Values,
    ) {
        let (
            Reading {
                padded,
                filter,
                place,
            },
            positions,
        ) = (*reading, &self.positions);
        let own = [
            place.0[0] as f32 - tracer.on_grid.lead as f32,
            place.0[1] as f32,
        ];
        let has_unmoved = unmoved::any(simd, positions, own);
        let has_middles = has_unmoved || filter.interpolation != Interpolation::Bilinear;
        if has_middles {
            let path = Path::Traced(positions);
            (self.sampler).sample(simd, padded, filter.interpolation, path, values);
        }
        if has_unmoved {
            self.unfiltered.clone_from(values);
        }
        (self.footprints).sample(simd, padded, positions, has_middles, values);
        if has_unmoved {
            unmoved::restore(simd, (positions, own), &self.unfiltered, values);
        }
    }

    /// Adds the weighted taps of `segment` to `sums`, and may overwrite `scratch`. With anti-aliasing,
    /// every tap has the ellipse of the middle knot, which `middle` must have traced last.
    #[simd]
    pub fn add_taps<S: Simd>(
        &mut self,
        simd: S,
        (segment, middle): (&Parabolas, &Tracer),
        reading: &Reading,
        scratch: &mut Values,
        sums: &mut Values,
    ) {
        let (mut reading, level) = (*reading, segment.level);
        if level > 0 {
            reading.filter.interpolation = Interpolation::Bilinear;
        }
        self.lines.lay(simd, segment);
        if !self.is_squeezed(reading.filter, level) {
            let interpolation = reading.filter.interpolation;
            return (self.queue).add(
                simd,
                (reading.padded, level),
                interpolation,
                &self.lines,
                sums,
            );
        }
        self.footprints.ellipses.widen(simd, level);
        let mut weights = Tile::default();
        for tap in 0..2 * self.lines.count() {
            for at in vectors(AREA) {
                let (weight, [back, on]) = self.lines.pair(simd, at, (tap / 2).into());
                let [x, y] = if tap % 2 == 0 { back } else { on };
                weights.store(at, weight);
                self.positions[0].store(at, x);
                self.positions[1].store(at, y);
            }
            self.read_ellipses(simd, middle, &reading, scratch);
            for &component in reading.padded.source_layout.texel_format.components() {
                let (values, sums) = (&scratch[component], &mut sums[component]);
                for at in vectors(AREA) {
                    let (value, weight) = (values.load(simd, at), weights.load(simd, at));
                    sums.store(at, value.mul_add(weight, sums.load(simd, at)));
                }
            }
        }
    }
}
