//! Runs a subframe's stages: where each sample of a tile is read from. It knows no pixel format.
//!
//! A rotation is smooth nearly everywhere, so it is worked out at a few knots of a strip, and [`Splines`]
//! give the others. Where those would not be exact enough, the strip is made shorter, and in the
//! end every row is worked out.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::distortion::{self, Purpose};
use super::interpreter::Interpreter;
use super::map::MapReader;
use super::noise::Noise;
use super::path::Path;
use super::rotation;
use super::splines::{self, Splines};
use crate::picture::layout::Picture;
use crate::render::cpu::simd::tile::{
    self, AREA, HEIGHT, Positions, WIDTH, along, counting_from, vectors,
};
use crate::warp::distortion::Distortion;
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::stage::{Rotation, Stage};

/// The roughness below which a strip of twice the height should do as well.
const SMOOTH: f32 = 1.0 / 20.0;

/// That above which the next few tiles will do no better.
const HOPELESS: f32 = 4.0;

pub struct Tracer<'a> {
    pub on_grid: GridSubframe<'a>,
    distortion: Option<&'a Distortion>,
    rotation: Option<&'a Rotation>,
    noise: Option<Noise>,
    map: Option<MapReader<'a>>,
    splines: Splines,
    /// The height of strip to try first, from how the last one went.
    rows: usize,
    /// Tiles to go before splines are tried again.
    rest: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(on_grid: GridSubframe<'a>, picture: &Picture) -> Self {
        let (mut distortion, mut rotation, mut noise, mut map) = (None, None, None, None);
        for stage in on_grid
            .subframe
            .stages
            .iter()
            .filter(|stage| !stage.is_idle())
        {
            match stage {
                Stage::Distortion(found) => distortion = Some(found),
                Stage::Rotation(found) => rotation = Some(found),
                Stage::Noise(waves) => noise = Some(Noise::new(waves, &on_grid)),
                Stage::Map(stage) => map = Some(MapReader::new(stage, &on_grid, picture)),
                Stage::Zoom(_) => {}
            }
        }
        Self {
            on_grid,
            distortion,
            rotation,
            noise,
            map,
            splines: Splines::default(),
            rows: 4 * HEIGHT,
            rest: 0,
        }
    }

    /// For the tile whose first sample has the indices `corner`. Tiles should come in strips that
    /// run down to the row `end`. Returns whether the positions have no jump and no undefined offset.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        simd: S,
        (corner, end): ([usize; 2], usize),
        purpose: Purpose,
        interpreter: &mut Interpreter,
        positions: &mut Positions,
    ) -> bool {
        let mut is_unbroken = true;
        if let Some(distortion) = self.distortion {
            let stages = (distortion, self.rotation);
            is_unbroken = distortion::trace(
                simd,
                stages,
                &self.on_grid,
                corner,
                purpose,
                interpreter,
                positions,
            ) && !distortion.program.jumps;
        } else {
            let is_needed = self.has_offsets() || purpose != Purpose::Locating;
            self.follow_rotation(simd, (corner, end), is_needed, positions);
        }
        if let Some(noise) = &self.noise {
            noise.add_offset(simd, corner, positions);
        }
        if let Some(map) = &self.map {
            map.add_offset(simd, corner, positions);
        }
        is_unbroken
    }

    /// Whether a stage after the rotation moves anything.
    #[inline(always)]
    fn has_offsets(&self) -> bool {
        self.noise.is_some() || self.map.is_some()
    }

    /// The path of the tile at `corner`, which has just been traced into `positions`.
    #[inline(always)]
    pub fn path<'b>(&'b self, corner: [usize; 2], positions: &'b Positions) -> Path<'b> {
        match self.splines.row_of(corner) {
            Some(row) if !self.has_offsets() => Path::OnSplines(&self.splines, row),
            _ => Path::Traced(positions),
        }
    }

    /// Where splines cover the tile, it sets `positions` only if they are needed.
    #[inline(always)]
    fn follow_rotation<S: Simd>(
        &mut self,
        simd: S,
        (corner, end): ([usize; 2], usize),
        is_needed: bool,
        positions: &mut Positions,
    ) {
        let Some(rotation) = self.rotation else {
            return tile::lay_out(simd, self.on_grid.unmoved, corner, positions);
        };
        if self.rest > 0 {
            self.rest -= 1;
        } else if self.splines.row_of(corner).is_none() {
            self.fit(simd, rotation, corner, end, positions);
        }
        match self.splines.row_of(corner) {
            None => self.every_row(simd, rotation, corner, positions),
            Some(row) if is_needed => self.splines.evaluate(simd, row, positions),
            Some(_) => {}
        }
    }

    /// Makes the splines cover the tile, if it is smooth enough.
    #[simd]
    fn fit<S: Simd>(
        &mut self,
        simd: S,
        rotation: &Rotation,
        corner: [usize; 2],
        end: usize,
        scratch: &mut Positions,
    ) {
        let left = (end - corner[1]).next_multiple_of(HEIGHT);
        loop {
            let rows = self.rows.min(left);
            let span = |axis: usize, samples: usize| {
                let line = self.on_grid.point[axis];
                line.at(corner[axis])..line.at(corner[axis] + samples)
            };
            if rotation.is_smooth_within([span(0, WIDTH), span(1, rows)]) {
                let knots = (
                    splines::KNOTS,
                    #[inline(always)]
                    |at| splines::knots(simd, rows, at),
                );
                rotation::offsets(simd, (rotation, &self.on_grid), corner, knots, scratch);
                let roughness = self
                    .splines
                    .fit(simd, self.on_grid.unmoved, corner, rows, scratch);
                if roughness < SMOOTH && rows == self.rows {
                    self.rows *= 2;
                }
                if roughness > HOPELESS && rows == HEIGHT {
                    self.rest = 3;
                }
                if roughness <= 1.0 {
                    return;
                }
            }
            self.rows = (rows / 2).next_multiple_of(HEIGHT);
            if rows == HEIGHT {
                return;
            }
        }
    }

    /// Positions are the sample's own plus an offset, so that no rotation gives exactly its own.
    #[simd]
    fn every_row<S: Simd>(
        &self,
        simd: S,
        rotation: &Rotation,
        corner: [usize; 2],
        positions: &mut Positions,
    ) {
        let samples = (
            AREA,
            #[inline(always)]
            |at: usize| {
                [
                    counting_from(simd, at % WIDTH),
                    f32x16::splat(simd, (at / WIDTH) as u32 as f32),
                ]
            },
        );
        rotation::offsets(simd, (rotation, &self.on_grid), corner, samples, positions);
        let ([xs, ys], [across, down]) = (positions, self.on_grid.unmoved);
        for column in vectors(WIDTH) {
            let x = along(simd, across, corner[0] + column);
            for row in 0..HEIGHT {
                let at = row * WIDTH + column;
                xs.store(at, xs.load(simd, at) + x);
                ys.store(at, ys.load(simd, at) + down.at(corner[1] + row) as f32);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::choices::InstructionSet;
    use crate::params::choices::{Mode, Shape};
    use crate::params::table::Params;
    use crate::picture::format::Format;
    use crate::picture::layout::Layout;
    use crate::render::cpu::sample::address::ONE;
    use crate::render::cpu::simd::isa::{Isa, with_simd};
    use crate::warp::assets::Assets;
    use crate::warp::plan::Plan;

    /// The greatest error in a strip, in samples, and how many of its tiles were on splines.
    fn spline_error<S: Simd>(simd: S, mut tracer: Tracer, start: [usize; 2]) -> (f32, usize) {
        let (rotation, end) = (tracer.rotation.unwrap(), start[1] + 4 * HEIGHT);
        let [mut exact, mut stored]: [Positions; 2] = Default::default();
        let (mut worst, mut covered) = (0.0_f32, 0);
        for corner in (start[1]..end).step_by(HEIGHT).map(|top| [start[0], top]) {
            tracer.follow_rotation(simd, (corner, end), true, &mut stored);
            let Some(row) = tracer.splines.row_of(corner) else {
                continue;
            };
            covered += 1;
            tracer.every_row(simd, rotation, corner, &mut exact);
            (tracer.splines).walk(simd, row, [0.0; 2], |first, walked| {
                for axis in 0..2 {
                    for (at, &walked) in (first..).zip(walked[axis].as_slice()) {
                        for found in [walked as f32 / ONE, stored[axis].0[at]] {
                            worst = worst.max((found - exact[axis].0[at]).abs());
                        }
                    }
                }
            });
        }
        (worst, covered)
    }

    #[test]
    fn splines_stay_close_to_the_rotation_that_they_stand_in_for() {
        use Mode::*;
        let (mut random, mut covered) = (fastrand::Rng::with_seed(5), 0);
        let cases = if cfg!(emulated) { 500 } else { 20_000 };
        for _ in 0..cases {
            let size = [(); 2].map(|()| 2000_f64.powf(random.f64()) as usize);
            let picture = Picture::plain(Format::by_name("GRAY8").unwrap(), size);
            let modes = [Spiral, Twist, Twirl, Swirl, Smooth, Exponential, Rotate];
            let params = Params {
                mode: random.choice(modes).unwrap(),
                shape: random.choice([Shape::Frame, Shape::Circle]).unwrap(),
                rotation: 30.0 * 0.001_f64.powf(random.f64()),
                x_center: random.f64(),
                y_center: random.f64(),
                radius: 0.01_f64.powf(random.f64()),
                ..Params::default()
            };
            let (plan, layout) = (
                Plan::still(picture, params, &Assets::default()),
                Layout::whole(picture),
            );
            let grid = &layout.grids[0];
            let on_grid = GridSubframe::new(plan.subframes().next().unwrap(), grid, grid);
            let tracer = Tracer::new(on_grid, &picture);
            let start = size.map(|side| random.usize(..side) / WIDTH * WIDTH);
            let isa = Isa::detect(InstructionSet::Auto);
            let (error, tiles) = with_simd!(isa, simd => spline_error(simd, tracer, start));
            // The kernels take up to as much again.
            assert!(
                error <= 1.0 / 128.0,
                "{error}: {size:?} {start:?} {params:?}"
            );
            covered += tiles;
        }
        assert!(covered > 2 * cases, "{covered}");
    }
}
