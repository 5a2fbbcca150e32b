//! The displacement map's part in stage one.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::sample::Sampler;
use super::source::Source;
use super::tile::{self, AREA, Positions, Values, vectors};
use crate::picture::line::Line;
use crate::warp::look::{Edge, Interpolation};
use crate::warp::map::DisplacementMap;
use crate::warp::pass::Pass;

/// Reads the displacement map, which is a picture like any other.
#[derive(Default)]
pub struct MapReader {
    positions: Positions,
    values: Values,
}

impl MapReader {
    /// `lines` lead from the indices of a tile, which start at `corner`, to those of the map.
    #[simd]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        sampler: &mut Sampler,
        map: &DisplacementMap,
        lines: [Line; 2],
        corner: [usize; 2],
    ) {
        tile::lay_out(simd, lines, corner, &mut self.positions);
        let filter = (Interpolation::Bilinear, Edge::Clamp);
        sampler.sample(
            simd,
            &Source::of_map(map),
            filter,
            &self.positions,
            &mut self.values,
        );
    }

    /// Adds what was read to `positions`, as a push of at most `strength` units.
    #[simd]
    pub fn push<S: Simd>(&self, simd: S, strength: f64, pass: &Pass, positions: &mut Positions) {
        // Green pushes up, and y runs down.
        for (axis, sign) in [(0, 1.0), (1, -1.0)] {
            let reach = (sign * strength * pass.samples_per_unit[axis]) as f32;
            for at in vectors(AREA) {
                let signed = self.values[axis].load(simd, at).mul_sub(2.0 / 65535.0, 1.0);
                let pushed = signed.mul_add(reach, positions[axis].load(simd, at));
                positions[axis].store(at, pushed);
            }
        }
    }
}
