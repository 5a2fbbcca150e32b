//! The map's stage.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::picture::axis_map::AxisMap;
use crate::picture::layout::Picture;
use crate::raster::Map;
use crate::render::cpu::raster::RasterReader;
use crate::render::cpu::simd::tile::{LANES, Positions, WIDTH, along};
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::map_stage::{MapOffset, MapStage};

pub struct MapReader<'a> {
    map: &'a Map,
    lines: [AxisMap; 2],
    /// In samples of the source.
    offset: MapOffset,
}

impl<'a> MapReader<'a> {
    pub fn new(stage: &'a MapStage, on_grid: &GridSubframe, picture: &Picture) -> Self {
        let mut offset = stage.offset(on_grid.subframe.unit, picture);
        for (axis, samples) in on_grid.samples_per_unit.into_iter().enumerate() {
            offset.gain[axis] *= samples;
            offset.drift[axis] = offset.drift[axis].then(samples, 0.0);
        }
        Self {
            map: &stage.map,
            lines: stage.lines(on_grid.pixels, picture),
            offset,
        }
    }

    /// For the tile whose first sample has the indices `corner`.
    #[inline(always)]
    pub fn add_offset<S: Simd>(&self, simd: S, corner: [usize; 2], positions: &mut Positions) {
        match self.map.has_floats {
            true => self.add::<S, true>(simd, corner, positions),
            false => self.add::<S, false>(simd, corner, positions),
        }
    }

    #[simd]
    fn add<S: Simd, const FLOATS: bool>(
        &self,
        simd: S,
        corner: [usize; 2],
        [xs, ys]: &mut Positions,
    ) {
        let reader = RasterReader {
            raster: &self.map.raster,
            height: self.map.size[1],
            lines: self.lines,
        };
        let across = [
            self.drift(simd, 0, corner[0]),
            self.drift(simd, 0, corner[0] + LANES),
        ];
        let (down, gain) = (
            self.drift(simd, 1, corner[1]).to_array(),
            self.offset.gain.map(|gain| gain as f32),
        );
        reader.read::<S, 2, FLOATS>(
            simd,
            corner,
            #[inline(always)]
            |column, row, [red, green]| {
                let at = row * WIDTH + column;
                xs.store(
                    at,
                    (red - Map::NEUTRAL)
                        .mul_add(gain[0], xs.load(simd, at) + across[column / LANES]),
                );
                ys.store(
                    at,
                    (green - Map::NEUTRAL).mul_add(gain[1], ys.load(simd, at) + down[row]),
                );
            },
        );
    }

    /// Along `axis`, from the sample `first` on.
    #[inline(always)]
    fn drift<S: Simd>(&self, simd: S, axis: usize, first: usize) -> f32x16<S> {
        let (drift, edge) = (self.offset.drift[axis], self.map.size[axis] as f32 - 0.5);
        let indices = along(simd, self.lines[axis], first).max(-0.5).min(edge);
        indices.mul_add(drift.step as f32, drift.origin as f32)
    }
}
