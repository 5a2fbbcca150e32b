//! Samples that are read from their own place. They keep every bit, though they share a block, and so an
//! ellipse, with squeezed ones.

use fearless_simd::{mask32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::render::cpu::simd::tile::{HEIGHT, Positions, Values, WIDTH, counting_from, vectors};

/// In the tile whose first sample has its own place at `corner`.
#[simd]
pub fn any<S: Simd>(simd: S, positions: &Positions, corner: [f32; 2]) -> bool {
    let mut found = mask32x16::splat(simd, false);
    for row in 0..HEIGHT {
        for column in vectors(WIDTH) {
            found |= find(simd, positions, corner, [column, row]);
        }
    }
    found.any_true()
}

/// Puts back their `unfiltered` values.
#[simd]
pub fn restore<S: Simd>(
    simd: S,
    (positions, corner): (&Positions, [f32; 2]),
    unfiltered: &Values,
    values: &mut Values,
) {
    for row in 0..HEIGHT {
        for column in vectors(WIDTH) {
            let (at, found) = (
                row * WIDTH + column,
                find(simd, positions, corner, [column, row]),
            );
            for (tile, unfiltered) in values.iter_mut().zip(unfiltered) {
                tile.store(
                    at,
                    found.select(unfiltered.load(simd, at), tile.load(simd, at)),
                );
            }
        }
    }
}

#[inline(always)]
fn find<S: Simd>(
    simd: S,
    [xs, ys]: &Positions,
    corner: [f32; 2],
    [column, row]: [usize; 2],
) -> mask32x16<S> {
    let at = row * WIDTH + column;
    xs.load(simd, at)
        .simd_eq(counting_from(simd, column) + corner[0])
        & ys.load(simd, at).simd_eq(corner[1] + row as f32)
}
