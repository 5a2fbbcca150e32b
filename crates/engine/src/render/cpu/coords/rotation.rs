//! The rotation's stage.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::params::choices::Mode;
use crate::render::cpu::simd::math::{decay, half_sin_cos};
use crate::render::cpu::simd::tile::{HEIGHT, Positions, WIDTH, counting_from, vectors};
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::stage::Rotation;

/// Writes how many samples the rotation moves each of `count` points by. For a vector's first index,
/// `points` gives columns and rows from `corner`, which need not be whole numbers.
#[inline(always)]
pub fn offsets<S: Simd>(
    simd: S,
    (rotation, on_grid): (&Rotation, &GridSubframe),
    corner: [usize; 2],
    (count, points): (usize, impl Fn(usize) -> [f32x16<S>; 2]),
    [xs, ys]: &mut Positions,
) {
    let (anchor, start, step) = anchored(rotation, on_grid, corner);

    // First the angles, then their sines: two short loops keep more work in flight than a long one.
    for at in vectors(count) {
        let [columns, rows] = points(at);
        let (dx, dy) = (columns * step[0], rows * step[1]);
        let (x, y) = (dx + start[0], dy + start[1]);
        let growth = dx.mul_add(x + start[0], dy * (y + start[1]));
        let distance = x.mul_add(x, y * y).sqrt();
        xs.store(at, turns_at(simd, rotation, &anchor, distance, growth));
    }
    let [across, down] = on_grid.samples_per_unit;
    let scale = [2.0 * across as f32, -2.0 * down as f32];
    for at in vectors(count) {
        let [columns, rows] = points(at);
        let (x, y) = (
            columns.mul_add(step[0], start[0]),
            rows.mul_add(step[1], start[1]),
        );
        let (sin, cos) = half_sin_cos(simd, xs.load(simd, at));
        xs.store(at, cos.mul_sub(y, x * sin) * (sin * scale[0]));
        ys.store(at, cos.mul_add(x, sin * y) * (sin * scale[1]));
    }
}

/// Adds the rotation to the offsets, in units, that have moved a tile's points already.
#[simd]
pub fn add_offset<S: Simd>(
    simd: S,
    rotation: &Rotation,
    on_grid: &GridSubframe,
    corner: [usize; 2],
    [xs, ys]: &mut Positions,
) {
    let (anchor, start, step) = anchored(rotation, on_grid, corner);
    for row in 0..HEIGHT {
        for column in vectors(WIDTH) {
            let at = row * WIDTH + column;
            let (offset_x, offset_y) = (xs.load(simd, at), ys.load(simd, at));
            let dx = counting_from(simd, column).mul_add(step[0], offset_x);
            let dy = offset_y + row as f32 * step[1];
            let (x, y) = (dx + start[0], dy + start[1]);
            let growth = dx.mul_add(x + start[0], dy * (y + start[1]));
            let turns = turns_at(simd, rotation, &anchor, x.mul_add(x, y * y).sqrt(), growth);
            let (sin, cos) = half_sin_cos(simd, turns);
            xs.store(at, cos.mul_sub(y, x * sin).mul_add(sin * 2.0, offset_x));
            ys.store(at, cos.mul_add(x, sin * y).mul_add(sin * -2.0, offset_y));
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
    fn new(rotation: &Rotation, [x, y]: [f64; 2]) -> Self {
        let distance = (x * x + y * y).sqrt();
        Self {
            distance: distance as f32 + 1e-20,
            turns: (rotation.turns * distance).fract() as f32,
        }
    }
}

/// The angle in turns at `distance`, whose square exceeds the anchor's by `growth`.
#[inline(always)]
fn turns_at<S: Simd>(
    simd: S,
    rotation: &Rotation,
    anchor: &Anchor,
    distance: f32x16<S>,
    growth: f32x16<S>,
) -> f32x16<S> {
    let turns = f32x16::splat(simd, rotation.turns as f32);
    let k = distance.mul_add(-rotation.falloff, 1.0).max(0.0);
    match rotation.mode {
        Mode::Spiral => turns.mul_add(growth / (distance + anchor.distance), anchor.turns),
        Mode::Twist => turns * 0.1745 / (distance + 0.1),
        Mode::Twirl => turns * k,
        Mode::Swirl => turns * k * k,
        Mode::Smooth => turns * k * k * k.mul_add(-2.0, 3.0),
        Mode::Exponential => turns * decay(simd, distance * rotation.falloff),
        Mode::Rotate => turns,
    }
}

/// The anchor of the tile at `corner`, the point of its first sample, and the step to the next along each axis.
#[inline(always)]
fn anchored(
    rotation: &Rotation,
    on_grid: &GridSubframe,
    corner: [usize; 2],
) -> (Anchor, [f32; 2], [f32; 2]) {
    let [across, down] = on_grid.point;
    let start = [across.at(corner[0]), down.at(corner[1])];
    (
        Anchor::new(rotation, start),
        start.map(|units| units as f32),
        [across.step as f32, down.step as f32],
    )
}
