//! Reads an atlas at one point for each sample of a tile.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::atlas::Atlas;
use super::kernels;
use super::tile::{AREA, Positions, Values, vectors};
use super::windows::{Slots, Windows, fold};
use crate::warp::look::{Edge, Interpolation};

#[simd]
pub fn sample<S: Simd>(
    simd: S,
    atlas: &Atlas,
    interpolation: Interpolation,
    positions: &Positions,
    slots: &mut Slots,
    values: &mut Values,
) {
    let sheet = &atlas.sheet;
    let mut windows = Windows::new(atlas, slots);
    windows.expect_tile_below(simd, positions, 1.0);
    match (interpolation, sheet.edge) {
        (Interpolation::Nearest, edge) => locate(simd, &mut windows, positions, edge, true),
        (_, Edge::Clamp | Edge::Color) => locate(simd, &mut windows, positions, Edge::Clamp, false),
        (_, edge) => locate(simd, &mut windows, positions, edge, false),
    }
    kernels::best(sheet.form, interpolation.taps().max(2))(simd, &windows, values);
}

/// Inlined, so that the usual settings get a loop with no branch.
#[inline(always)]
fn locate<S: Simd>(
    simd: S,
    windows: &mut Windows,
    positions: &Positions,
    edge: Edge,
    is_whole: bool,
) {
    let size = windows.sheet.size.map(|side| side as f32);
    for at in vectors(AREA) {
        let mut position = [positions[0].load(simd, at), positions[1].load(simd, at)];
        for axis in 0..2 {
            // At a whole position, bilinear is nearest.
            if is_whole {
                position[axis] = (position[axis] + 0.5).floor();
            }
            position[axis] = fold(position[axis], size[axis], edge)[0];
        }
        windows.push(position);
    }
}
