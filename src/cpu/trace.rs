//! Runs a term's stages: where each sample of a tile is read from. It knows no pixel format.
//!
//! A turn is smooth nearly everywhere, so it is worked out for five rows of a strip, and [`Curves`]
//! give the others. Where those would not be exact enough, the strip is made shorter, and in the
//! end every row is worked out.

use fearless_simd::prelude::*;

use super::curves::{self, Curves};
use super::distortion::{self, Purpose};
use super::machine::Machine;
use super::tile::{self, HEIGHT, Positions, WIDTH, along, vectors};
use super::{map, noise, turn};
use crate::picture::layout::Picture;
use crate::warp::distortion::Distortion;
use crate::warp::pass::Pass;
use crate::warp::stage::{Stage, Turn};

/// The roughness below which a strip of twice the height should do as well.
const SMOOTH: f32 = 1.0 / 20.0;

pub struct Tracer<'a> {
    pub pass: Pass<'a>,
    picture: &'a Picture,
    distortion: Option<&'a Distortion>,
    turn: Option<&'a Turn>,
    curves: Curves,
    /// The height of strip to try first, from how the last one went.
    rows: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(pass: Pass<'a>, picture: &'a Picture) -> Self {
        let (mut distortion, mut turn) = (None, None);
        for stage in pass.term.stages.iter().filter(|stage| !stage.is_idle()) {
            match stage {
                Stage::Distortion(found) => distortion = Some(found),
                Stage::Turn(found) => turn = Some(found),
                _ => {}
            }
        }
        Self {
            pass,
            picture,
            distortion,
            turn,
            curves: Curves::default(),
            rows: 4 * HEIGHT,
        }
    }

    /// For the tile whose first sample has the indices `corner`. Tiles should come in strips that
    /// run down to the row `end`. Returns whether the positions would do for any purpose.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        simd: S,
        (corner, end): ([usize; 2], usize),
        purpose: Purpose,
        machine: &mut Machine,
        positions: &mut Positions,
    ) -> bool {
        let mut is_unbroken = true;
        if let Some(distortion) = self.distortion {
            let stages = (distortion, self.turn);
            is_unbroken = distortion::trace(
                simd, stages, &self.pass, corner, purpose, machine, positions,
            ) && !distortion.program.jumps;
        } else {
            self.follow_turn(simd, corner, end, positions);
        }
        for stage in &self.pass.term.stages {
            match stage {
                Stage::Zoom(_) | Stage::Distortion(_) | Stage::Turn(_) => {}
                _ if stage.is_idle() => {}
                Stage::Noise(waves) => noise::push(simd, waves, &self.pass, corner, positions),
                Stage::Map(map, strength) => map::push(
                    simd,
                    (map, *strength),
                    self.picture,
                    &self.pass,
                    corner,
                    positions,
                ),
            }
        }
        is_unbroken
    }

    #[inline(always)]
    fn follow_turn<S: Simd>(
        &mut self,
        simd: S,
        corner: [usize; 2],
        end: usize,
        positions: &mut Positions,
    ) {
        let turn = self.turn;
        match turn {
            None => tile::lay_out(simd, self.pass.unmoved, corner, positions),
            Some(turn)
                if self.curves.cover(corner) || self.fit(simd, turn, corner, end, positions) =>
            {
                self.curves.evaluate(simd, corner, positions);
            }
            Some(turn) => self.every_row(simd, turn, corner, positions),
        }
    }

    /// Returns whether the curves now cover the tile.
    #[inline(always)]
    fn fit<S: Simd>(
        &mut self,
        simd: S,
        turn: &Turn,
        corner: [usize; 2],
        end: usize,
        scratch: &mut Positions,
    ) -> bool {
        let left = (end - corner[1]).next_multiple_of(HEIGHT);
        loop {
            let rows = self.rows.min(left);
            // With a margin, as the turn bends hardest next to the centre.
            let span = |axis: usize, samples: usize| {
                let line = self.pass.point[axis];
                line.at(corner[axis]) - 4.0 * line.step..line.at(corner[axis] + samples + 3)
            };
            if turn.is_smooth_within([span(0, WIDTH), span(1, rows)]) {
                turn::offsets(
                    simd,
                    turn,
                    &self.pass,
                    corner,
                    &curves::knots(rows),
                    scratch,
                );
                let roughness = self
                    .curves
                    .fit(simd, self.pass.unmoved, corner, rows, scratch);
                if roughness < SMOOTH && rows == self.rows {
                    self.rows *= 2;
                }
                if roughness <= 1.0 {
                    return true;
                }
            }
            self.rows = (rows / 2).next_multiple_of(HEIGHT);
            if rows == HEIGHT {
                return false;
            }
        }
    }

    /// Positions are the sample's own plus an offset, so that no turn gives exactly its own.
    #[inline(always)]
    fn every_row<S: Simd>(
        &self,
        simd: S,
        turn: &Turn,
        corner: [usize; 2],
        positions: &mut Positions,
    ) {
        let rows: [f32; HEIGHT] = std::array::from_fn(|row| row as f32);
        turn::offsets(simd, turn, &self.pass, corner, &rows, positions);
        let ([xs, ys], [across, down]) = (positions, self.pass.unmoved);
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
