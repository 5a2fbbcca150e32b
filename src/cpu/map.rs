//! The displacement map's part in stage one.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::sample::Sampler;
use super::source::Source;
use super::tile::{AREA, Positions, Values, WIDTH, counting_from, vectors};
use crate::warp::params::{Edge, Interpolation};
use crate::warp::plan::Pass;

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
        for at in vectors(AREA) {
            xs.store(
                at,
                counting_from(simd, at % WIDTH).mul_add(step[0], start[0]),
            );
            let y = (at / WIDTH) as f32 * step[1] + start[1];
            ys.store(at, f32x16::splat(simd, y));
        }
        let filter = (Interpolation::Bilinear, Edge::Clamp);
        sampler.sample(simd, map, filter, &self.positions, &mut self.values);

        // Green pushes up, and y runs down.
        for (axis, sign) in [(0, 1.0), (1, -1.0)] {
            let reach = sign * strength / pass.units[axis].step as f32;
            for at in vectors(AREA) {
                let signed = self.values[axis].load(simd, at).mul_sub(2.0 / 65535.0, 1.0);
                let pushed = signed.mul_add(reach, positions[axis].load(simd, at));
                positions[axis].store(at, pushed);
            }
        }
    }
}
