//! Stage one: where each sample is read from. It knows no pixel format.
//!
//! Positions are the sample's own index plus an offset, so that no turn gives exactly that index.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::math::{decay, half_sin_cos};
use super::sample::Sampler;
use super::source::Source;
use super::tile::{AREA, HEIGHT, Positions, Values, WIDTH, counting_from, vectors};
use crate::warp::params::{Edge, Interpolation, Mode};
use crate::warp::plan::{Pass, Plan};

/// Sets `positions` to the turned tile whose first sample has the indices `corner`.
#[simd]
pub fn turn<S: Simd>(
    simd: S,
    plan: &Plan,
    pass: &Pass,
    corner: [usize; 2],
    positions: &mut Positions,
) {
    let start = [0, 1].map(|axis| pass.units[axis].at(corner[axis]));
    let step = pass.units.map(|line| line.step as f32);
    let anchor = Anchor::new(plan, start);
    let start = start.map(|units| units as f32);

    // First the angles, then their sines: two short loops keep more work in flight than one long.
    let [turns, _] = positions;
    for row in 0..HEIGHT {
        let dy = row as f32 * step[1];
        for column in vectors::<S>(WIDTH) {
            let dx = counting_from(simd, column) * step[0];
            let x = dx + start[0];
            let y = dy + start[1];
            let growth = dx * (x + start[0]) + dy * (y + start[1]);
            let distance = x.mul_add(x, y * y).sqrt();
            let angle = turns_at(simd, plan, &anchor, distance, growth);
            turns.store::<S>(row * WIDTH + column, angle);
        }
    }

    let [xs, ys] = positions;
    let scale = [2.0 / step[0], -2.0 / step[1]];
    for column in vectors::<S>(WIDTH) {
        let x = counting_from(simd, column).mul_add(step[0], start[0]);
        let own_x = counting_from(simd, corner[0] + column);
        let mut y = S::f32s::splat(simd, start[1]);
        let mut down = S::f32s::splat(simd, 0.0);
        for row in 0..HEIGHT {
            let at = row * WIDTH + column;
            let (sin, cos) = half_sin_cos(simd, xs.load(simd, at));
            xs.store::<S>(at, y.mul_sub(cos, x * sin).mul_add(sin * scale[0], own_x));
            let own_y = down + corner[1] as f32;
            ys.store::<S>(at, x.mul_add(cos, y * sin).mul_add(sin * scale[1], own_y));
            down += 1.0;
            y = down.mul_add(step[1], start[1]);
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
    fn new(plan: &Plan, [x, y]: [f64; 2]) -> Self {
        let distance = (x * x + y * y).sqrt();
        Self {
            distance: distance.max(1e-20) as f32,
            turns: (plan.turns * distance).fract() as f32,
        }
    }
}

/// The angle in turns at `distance`, whose square exceeds the anchor's by `growth`.
#[inline(always)]
fn turns_at<S: Simd>(
    simd: S,
    plan: &Plan,
    anchor: &Anchor,
    distance: S::f32s,
    growth: S::f32s,
) -> S::f32s {
    let turns = S::f32s::splat(simd, plan.turns as f32);
    let k = distance.mul_add(-plan.falloff, 1.0).max(0.0);
    match plan.mode {
        Mode::Spiral => turns.mul_add(growth / (distance + anchor.distance), anchor.turns),
        Mode::Twist => turns * 0.1745 / (distance + 0.1),
        Mode::Twirl => turns * k,
        Mode::Swirl => turns * k * k,
        Mode::Smooth => turns * k * k * k.mul_add(-2.0, 3.0),
        Mode::Exponential => turns * decay(simd, distance * plan.falloff),
        Mode::Rotate => turns,
    }
}

/// Reads the displacement map, which is a picture like any other.
#[derive(Default)]
pub struct MapReader {
    positions: Positions,
    values: Values,
}

impl MapReader {
    /// Adds the map's push to `positions`.
    #[simd]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        sampler: &mut Sampler,
        (map, strength): (&Source, f32),
        pass: &Pass,
        corner: [usize; 2],
        positions: &mut Positions,
    ) {
        let start = [0, 1].map(|axis| pass.map[axis].at(corner[axis]) as f32);
        let step = pass.map.map(|line| line.step as f32);
        let [xs, ys] = &mut self.positions;
        for at in vectors::<S>(AREA) {
            xs.store::<S>(
                at,
                counting_from(simd, at % WIDTH).mul_add(step[0], start[0]),
            );
            let y = (at / WIDTH) as f32 * step[1] + start[1];
            ys.store::<S>(at, S::f32s::splat(simd, y));
        }
        let filter = (Interpolation::Bilinear, Edge::Clamp);
        sampler.sample(simd, map, filter, &self.positions, &mut self.values);

        // Green pushes up, and y runs down.
        for (axis, sign) in [(0, 1.0), (1, -1.0)] {
            let reach = sign * strength / pass.units[axis].step as f32;
            for at in vectors::<S>(AREA) {
                let signed = self.values[axis].load(simd, at).mul_sub(2.0 / 65535.0, 1.0);
                let pushed = signed.mul_add(reach, positions[axis].load(simd, at));
                positions[axis].store::<S>(at, pushed);
            }
        }
    }
}
