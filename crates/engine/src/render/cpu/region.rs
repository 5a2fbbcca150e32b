//! Finds each sample's share of the effect, and gives the rest of the sample to the untouched sources.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::raster::RasterReader;
use super::simd::tile::{AREA, HEIGHT, Tile, Values, WIDTH, along, vectors};
use super::source::texel_format::TexelFormat;
use crate::picture::component::Component;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::frame::Frame;
use crate::raster::{Coverage, Mask};
use crate::warp::plan::{MIN_ALPHA, Plan};
use crate::warp::region::{RIM, Region};

/// For one tile.
#[derive(Default)]
pub struct Shares {
    /// They are set only where the tile's coverage is partial.
    shares: Tile,
    /// Of a source: one component, and its alpha.
    untouched: Tile,
    alphas: Tile,
}

/// Of the tile at `corner` and so many samples round it. `region` is on the indices of the tile's grid.
pub fn coverage(region: &Region, [left, top]: [usize; 2], margin: f64) -> Coverage {
    let side =
        |first: usize, count: usize| first as f64 - margin..(first + count - 1) as f64 + margin;
    region.coverage([side(left, WIDTH), side(top, HEIGHT)])
}

impl Shares {
    /// Returns the exact coverage of the tile at `corner`. `region` is on the indices of its grid.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, region: &Region, corner: [usize; 2]) -> Coverage {
        match coverage(region, corner, 0.0) {
            Coverage::Partial => {}
            plain => return plain,
        }
        let (shares, one) = (&mut self.shares, f32x16::splat(simd, 1.0));
        match &region.mask {
            Some(mask) => {
                let reader = RasterReader {
                    raster: &mask.raster,
                    height: mask.size[1],
                    lines: region.mask_lines,
                };
                reader.read::<S, 1, false>(
                    simd,
                    corner,
                    #[inline(always)]
                    |column, row, [value]| {
                        shares.store(row * WIDTH + column, value * Mask::WHITE.recip())
                    },
                );
            }
            None => shares.0.fill(1.0),
        }
        if let Some([across, down]) = region.disc {
            let ys = along(simd, down, corner[1]);
            for column in vectors(WIDTH) {
                let x = along(simd, across, corner[0] + column);
                for (row, square) in (ys * ys).to_array().into_iter().enumerate() {
                    let way = ((one - x.mul_add(x, square).sqrt()) * RIM.recip())
                        .max(0.0)
                        .min(1.0);
                    let at = row * WIDTH + column;
                    shares.store(
                        at,
                        shares.load(simd, at) * way * way * way.mul_add(-2.0, 3.0),
                    );
                }
            }
        }
        if region.is_inverted {
            vectors(AREA).for_each(
                #[inline(always)]
                |at| shares.store(at, one - shares.load(simd, at)),
            );
        }
        let (mut least, mut greatest) = (one, f32x16::splat(simd, 0.0));
        for at in vectors(AREA) {
            (least, greatest) = (
                least.min(shares.load(simd, at)),
                greatest.max(shares.load(simd, at)),
            );
        }
        match (least.reduce_min(), greatest.reduce_max()) {
            (_, 0.0) => Coverage::Empty,
            (1.0, _) => Coverage::Whole,
            _ => Coverage::Partial,
        }
    }

    /// Mixes the untouched sources into the `values` of the tile that was last measured.
    #[simd]
    pub fn restore<S: Simd>(
        &mut self,
        simd: S,
        coverage: Coverage,
        tile: &UntouchedTile,
        values: &mut Values,
    ) {
        if coverage == Coverage::Empty {
            self.shares.0.fill(0.0);
        }
        for (source, (layer, frame)) in tile.plan.layers.iter().zip(tile.frames).enumerate() {
            if tile.format.is_weighted {
                tile.read(frame, ALPHA, &mut self.alphas);
            }
            for &component in tile.format.components() {
                if !tile.read(frame, component, &mut self.untouched) {
                    continue;
                }
                if tile.format.is_weighted {
                    for at in vectors(AREA) {
                        let alpha = self.alphas.load(simd, at).max(MIN_ALPHA);
                        let weighted = if component == ALPHA {
                            alpha
                        } else {
                            alpha * self.untouched.load(simd, at)
                        };
                        self.untouched.store(at, weighted);
                    }
                }
                let (values, weight) = (&mut values[component % COMPONENTS], layer.weight);
                for at in vectors(AREA) {
                    let (share, value) = (self.shares.load(simd, at), values.load(simd, at));
                    let kept = if source == 0 { value * share } else { value };
                    let rest = share.mul_add(-weight, weight);
                    values.store(at, self.untouched.load(simd, at).mul_add(rest, kept));
                }
            }
        }
    }
}

/// A tile of the sources, which are laid out as the output is.
pub struct UntouchedTile<'a> {
    pub plan: &'a Plan,
    pub frames: &'a [Frame<'a>],
    /// The index of the grid.
    pub grid: usize,
    pub format: TexelFormat,
    pub corner: [usize; 2],
    /// Samples across and down, which is less than a tile at the frame's edges.
    pub size: [usize; 2],
}

impl UntouchedTile<'_> {
    /// Returns whether the grid has that component.
    #[inline(always)]
    fn read(&self, frame: &Frame, component: usize, tile: &mut Tile) -> bool {
        let Some(samples) = Component::of(frame, &frame.layout.grids[self.grid], component) else {
            return false;
        };
        let [left, top] = self.corner;
        for row in top..top + self.size[1] {
            samples.prefetch([left + WIDTH, row], WIDTH);
        }
        let rows = tile
            .0
            .as_chunks_mut::<WIDTH>()
            .0
            .iter_mut()
            .take(self.size[1]);
        match self.size[0] {
            // With a constant length, a row needs no loop.
            WIDTH => samples.read(self.corner, rows.map(|row| &mut row[..])),
            width => samples.read(self.corner, rows.map(|row| &mut row[..width])),
        }
        true
    }
}
