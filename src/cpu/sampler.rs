//! Reads an atlas at one point for each sample of a tile.

use fearless_simd::{f32x4, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use super::atlas::{Atlas, BORDER};
use super::form::Form;
use super::gather::LANES;
use super::kernels::{Kernel, with_kernel};
use super::locate::{ONE, fold, on_level};
use super::tile::{AREA, Positions, Tile, Values, WIDTH, vectors};
use super::windows::Windows;
use crate::picture::format::COMPONENTS;
use crate::warp::look::{Edge, Interpolation};

/// How far outside the picture a position can matter. From there on, every tap is in the border.
const OUTSIDE: f32 = 2.0;

#[derive(Default)]
pub struct Sampler {
    offsets: Tile<u32>,
    /// Fixed-point.
    positions: [Tile<i32>; 2],
    /// For `nearest`.
    whole: Positions,
}

impl Sampler {
    #[simd]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        atlas: &Atlas,
        interpolation: Interpolation,
        positions: &Positions,
        values: &mut Values,
    ) {
        let mut positions = positions;
        // At a whole position, bilinear is nearest.
        if interpolation == Interpolation::Nearest {
            for (whole, exact) in self.whole.iter_mut().zip(positions) {
                for at in vectors(AREA) {
                    whole.store(at, (exact.load(simd, at) + 0.5).floor());
                }
            }
            positions = &self.whole;
        }
        let (bias, filter) = kernel_for(atlas.sheet.form, interpolation);
        let mut windows = Windows::new(atlas, &mut self.offsets);
        windows.expect_tile_below(simd, positions, 1.0);
        let (tile, fixed) = ((positions, bias), &mut self.positions);
        if !(seem_inside(simd, positions, atlas.sheet.size)
            && locate(simd, tile, None, &mut windows, fixed))
        {
            // Each edge gets a loop with no branch.
            match atlas.sheet.edge {
                Edge::Mirror => locate(simd, tile, Some(Edge::Mirror), &mut windows, fixed),
                Edge::Wrap => locate(simd, tile, Some(Edge::Wrap), &mut windows, fixed),
                _ => locate(simd, tile, Some(Edge::Clamp), &mut windows, fixed),
            };
        }
        filter(simd, &windows.lend(), fixed, values);
    }

    /// Reads the vectors at `places`, each sample bilinearly on the level of its scale. Their
    /// values lie end to end.
    #[simd]
    pub fn sample_levels<S: Simd>(
        &mut self,
        simd: S,
        atlas: &Atlas,
        (positions, scales): (&Positions, &Tile),
        places: &[usize],
        values: &mut Values,
    ) {
        let sheet = &atlas.sheet;
        let (bias, filter) = kernel_for(sheet.form, Interpolation::Bilinear);
        let mut windows = Windows::new(atlas, &mut self.offsets);
        for (to, &at) in vectors(AREA).zip(places) {
            let mut from_corner = [positions[0].load(simd, at), positions[1].load(simd, at)];
            for (position, size) in from_corner.iter_mut().zip(sheet.size) {
                *position = fold(*position, size as u32 as f32, sheet.edge)[0];
            }
            let (origin, position) = on_level(sheet, scales.load(simd, at), from_corner, bias);
            windows.push(origin, position);
            self.positions[0].store(to, position[0]);
            self.positions[1].store(to, position[1]);
        }
        filter(simd, &windows.lend(), &self.positions, values);
    }
}

/// Whether a tile's corners lie in the picture. Most do, and need no edge rule.
#[inline(always)]
fn seem_inside<S: Simd>(simd: S, positions: &Positions, size: [usize; 2]) -> bool {
    let mut are_inside = true;
    for (tile, size) in positions.iter().zip(size) {
        let corners = [0, WIDTH - 1, AREA - WIDTH, AREA - 1].map(|at| tile.0[at]);
        let corners = f32x4::simd_from(simd, corners);
        are_inside &= (corners.simd_ge(-0.5) & corners.simd_lt(size as u32 as f32)).all_true();
    }
    are_inside
}

/// Makes `windows` those round `positions`, and sets `fixed`. With no `edge` it takes them to lie
/// inside the picture, and returns whether they did.
#[inline(always)]
fn locate<S: Simd>(
    simd: S,
    (positions, bias): (&Positions, [i32; 2]),
    edge: Option<Edge>,
    windows: &mut Windows,
    fixed: &mut [Tile<i32>; 2],
) -> bool {
    // Positions count from the same place whatever the border, so that they round alike.
    let (sheet, skipped) = (windows.sheet, windows.sheet.border - BORDER);
    let origin = i32x16::splat(simd, (skipped * (sheet.stride + 1)) as i32);
    let size = sheet.size.map(|side| side as u32 as f32);
    let first = bias.map(|bias| (BORDER - 1) as f32 * ONE + bias as f32);
    let mut farthest = [u32x16::splat(simd, 0); 2];
    windows.clear();
    for at in vectors(AREA) {
        let mut position = [origin; 2];
        for axis in 0..2 {
            let (exact, size, first) = (positions[axis].load(simd, at), size[axis], first[axis]);
            let scaled = match edge {
                None => exact.mul_add(ONE, first),
                Some(Edge::Clamp | Edge::Color) => exact
                    .max(-OUTSIDE)
                    .min(size + (OUTSIDE - 1.0))
                    .mul_add(ONE, first),
                Some(edge) => fold(exact, size, edge)[0].mul_add(ONE, first - 0.5 * ONE),
            };
            position[axis] = scaled.to_int();
            fixed[axis].store(at, position[axis]);
            // As unsigned numbers, negative positions are too far as well.
            farthest[axis] = farthest[axis].max(position[axis].cast_unsigned());
        }
        windows.push(origin, position);
    }
    let last = [0, 1].map(|axis| size[axis].mul_add(ONE, first[axis]) as u32);
    (farthest[0].simd_le(last[0]) & farthest[1].simd_le(last[1])).all_true()
}

type Filter<S> = fn(S, &Windows, &[Tile<i32>; 2], &mut Values);

/// Its bias, and its loop.
#[inline(always)]
fn kernel_for<S: Simd>(form: Form, interpolation: Interpolation) -> ([i32; 2], Filter<S>) {
    match interpolation {
        Interpolation::Bicubic => with_kernel!(form, 4, K => (K::BIAS, filter::<S, K>)),
        _ => with_kernel!(form, 2, K => (K::BIAS, filter::<S, K>)),
    }
}

#[simd]
fn filter<S: Simd, K: Kernel>(
    simd: S,
    windows: &Windows,
    [xs, ys]: &[Tile<i32>; 2],
    values: &mut Values,
) {
    let components = windows.sheet.form.components;
    let mut all = windows.taps(K::TEXEL);
    for first in vectors(AREA.min(all.len() * LANES)) {
        let taps = all.take(2);
        for vector in 0..2 {
            let at = first + vector * LANES;
            taps.prefetch(vector, first / WIDTH);
            let filtered = K::filter(&taps, vector, [xs.get(simd, at), ys.get(simd, at)]);
            for channel in 0..K::CHANNELS {
                values[components[channel] % COMPONENTS].store(at, filtered[channel] * K::GAIN);
            }
        }
    }
}
