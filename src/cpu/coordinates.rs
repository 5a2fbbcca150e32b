//! Stage one: where each sample is read from. It knows no pixel format.
//!
//! A turn is smooth nearly everywhere, so it is worked out for five rows of a tile, and a cubic
//! down each column gives the others. Tiles where that would not be exact enough get every row.
//!
//! Positions are the sample's own index plus an offset, so that no turn gives exactly that index.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::math::{decay, half_sin_cos};
use super::tile::{self, HEIGHT, Positions, WIDTH, along, counting_from, vectors};
use crate::warp::look::Mode;
use crate::warp::pass::Pass;
use crate::warp::stage::Turn;

/// The cubic passes through the first four, and the last one checks it. They are uneven, so that no
/// fast oscillation can look smooth at them all.
const KNOTS: [usize; 5] = [0, 4, 11, 15, 8];

/// The largest third and fourth divided differences at which the cubic is trusted. The fourth
/// keeps its error below 1/512 of a sample, and the third keeps the terms after that smaller still.
const MAX_DIFFERENCES: [f32; 2] = [4e-4, 2.8e-6];

/// Sets `positions` to where the zoom alone leaves the tile whose first sample is `corner`.
#[simd]
pub fn unmoved<S: Simd>(simd: S, pass: &Pass, corner: [usize; 2], positions: &mut Positions) {
    tile::lay_out(simd, pass.unmoved, corner, positions);
}

/// Sets `positions` to the turned tile whose first sample has the indices `corner`.
#[simd]
pub fn turn<S: Simd>(
    simd: S,
    turn: &Turn,
    pass: &Pass,
    corner: [usize; 2],
    positions: &mut Positions,
) {
    let start = [pass.point[0].at(corner[0]), pass.point[1].at(corner[1])];
    // With a margin, as the turn bends hardest next to the centre.
    let span = |axis: usize, samples: usize| {
        let step = pass.point[axis].step;
        start[axis] - 4.0 * step..start[axis] + (samples + 3) as f64 * step
    };
    if turn.is_smooth_within([span(0, WIDTH), span(1, HEIGHT)]) {
        offsets(simd, turn, pass, start, KNOTS, positions);
        if interpolate(simd, pass, corner, positions) {
            return;
        }
    }
    let rows: [usize; HEIGHT] = std::array::from_fn(|row| row);
    offsets(simd, turn, pass, start, rows, positions);
    let [xs, ys] = positions;
    for row in rows {
        for column in vectors(WIDTH) {
            let at = row * WIDTH + column;
            xs.store(
                at,
                xs.load(simd, at) + along(simd, pass.unmoved[0], corner[0] + column),
            );
            ys.store(
                at,
                ys.load(simd, at) + pass.unmoved[1].at(corner[1] + row) as f32,
            );
        }
    }
}

/// Turns offsets at the knots into positions in every row, unless they are too rough for that.
#[inline(always)]
fn interpolate<S: Simd>(
    simd: S,
    pass: &Pass,
    corner: [usize; 2],
    positions: &mut Positions,
) -> bool {
    let knots = KNOTS.map(|row| row as f32);
    for (axis, tile) in positions.iter_mut().enumerate() {
        for column in vectors(WIDTH) {
            // Newton's divided differences.
            let mut terms = [f32x16::splat(simd, 0.0); KNOTS.len()];
            for (term, row) in terms.iter_mut().zip(KNOTS) {
                *term = tile.load(simd, row * WIDTH + column);
            }
            for order in 1..KNOTS.len() {
                for last in (order..KNOTS.len()).rev() {
                    let rows = knots[last] - knots[last - order];
                    terms[last] = (terms[last] - terms[last - 1]) * rows.recip();
                }
            }
            let [third, fourth] = MAX_DIFFERENCES;
            if (terms[3].abs().simd_le(third) & terms[4].abs().simd_le(fourth)).any_false() {
                return false;
            }

            if axis == 0 {
                terms[0] += along(simd, pass.unmoved[0], corner[0] + column);
            } else {
                terms[0] += pass.unmoved[1].at(corner[1]) as f32;
                terms[1] += pass.unmoved[1].step as f32;
            }
            for row in 0..HEIGHT {
                let mut sum = terms[3];
                for order in (0..3).rev() {
                    sum = sum.mul_add(row as f32 - knots[order], terms[order]);
                }
                tile.store(row * WIDTH + column, sum);
            }
        }
    }
    true
}

/// Writes to `rows` of the tile that starts at `start` how far the turn moves each sample.
#[inline(always)]
fn offsets<S: Simd, const N: usize>(
    simd: S,
    turn: &Turn,
    pass: &Pass,
    start: [f64; 2],
    rows: [usize; N],
    [xs, ys]: &mut Positions,
) {
    let anchor = Anchor::new(turn, start);
    let start = start.map(|units| units as f32);
    let step = pass.point.map(|line| line.step as f32);

    // First the angles, then their sines: two short loops keep more work in flight than a long one.
    for row in rows {
        let dy = row as f32 * step[1];
        for column in vectors(WIDTH) {
            let dx = counting_from(simd, column) * step[0];
            let (x, y) = (dx + start[0], dy + start[1]);
            let growth = dx.mul_add(x + start[0], dy * (y + start[1]));
            let distance = x.mul_add(x, y * y).sqrt();
            xs.store(
                row * WIDTH + column,
                turns_at(simd, turn, &anchor, distance, growth),
            );
        }
    }
    let [across, down] = pass.samples_per_unit;
    let scale = [2.0 * across as f32, -2.0 * down as f32];
    for row in rows {
        let y = row as f32 * step[1] + start[1];
        for column in vectors(WIDTH) {
            let at = row * WIDTH + column;
            let x = counting_from(simd, column).mul_add(step[0], start[0]);
            let (sin, cos) = half_sin_cos(simd, xs.load(simd, at));
            xs.store(at, cos.mul_sub(y, x * sin) * (sin * scale[0]));
            ys.store(at, cos.mul_add(x, sin * y) * (sin * scale[1]));
        }
    }
}

/// The spiral at the tile's first sample, from f64.
///
/// Far from the centre a spiral has made so many turns that f32 cannot hold the angle to a
/// fraction of a pixel. It can hold the change from here.
struct Anchor {
    distance: f32,
    turns: f32,
}

impl Anchor {
    #[inline(always)]
    fn new(turn: &Turn, [x, y]: [f64; 2]) -> Self {
        let distance = (x * x + y * y).sqrt();
        Self {
            distance: distance as f32 + 1e-20,
            turns: (turn.turns * distance).fract() as f32,
        }
    }
}

/// The angle in turns at `distance`, whose square exceeds the anchor's by `growth`.
#[inline(always)]
fn turns_at<S: Simd>(
    simd: S,
    turn: &Turn,
    anchor: &Anchor,
    distance: f32x16<S>,
    growth: f32x16<S>,
) -> f32x16<S> {
    let turns = f32x16::splat(simd, turn.turns as f32);
    let k = distance.mul_add(-turn.falloff, 1.0).max(0.0);
    match turn.mode {
        Mode::Spiral => turns.mul_add(growth / (distance + anchor.distance), anchor.turns),
        Mode::Twist => turns * 0.1745 / (distance + 0.1),
        Mode::Twirl => turns * k,
        Mode::Swirl => turns * k * k,
        Mode::Smooth => turns * k * k * k.mul_add(-2.0, 3.0),
        Mode::Exponential => turns * decay(simd, distance * turn.falloff),
        Mode::Rotate => turns,
    }
}
