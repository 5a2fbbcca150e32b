//! The displacement map's stage.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use crate::picture::layout::Picture;
use crate::render::cpu::simd::gather;
use crate::render::cpu::simd::tile::{HEIGHT, Positions, WIDTH, along, vectors};
use crate::warp::map::DisplacementMap;
use crate::warp::pass::Pass;

/// Adds an offset of at most `strength` units to the tile whose first sample has the indices `corner`.
///
/// The map is stretched along the axes, so a row of it serves every sample that lies next to it.
#[simd]
pub fn add_offset<S: Simd>(
    simd: S,
    (map, strength): (&DisplacementMap, f64),
    picture: &Picture,
    pass: &Pass,
    corner: [usize; 2],
    positions: &mut Positions,
) {
    let ([across, down], [width, height]) = (pass.on_map(map, picture), map.size);
    let texels = map.texels.as_chunks().0;
    // Green moves up, and y runs down.
    let reach = [(0, 1.0), (1, -1.0)].map(|(axis, sign)| {
        (sign * strength * pass.samples_per_unit[axis]) as f32 / DisplacementMap::SWING
    });
    for column in vectors(WIDTH) {
        let x = along(simd, across, corner[0] + column).max(0.0);
        let (left, right_share) = (
            x.floor().to_int::<i32x16<S>>().cast_unsigned(),
            x - x.floor(),
        );
        let (mut rows, mut held) = ([[x; 2]; 2], [usize::MAX; 2]);
        for row in 0..HEIGHT {
            let y = down.at(corner[1] + row).max(0.0);
            for (side, wanted) in [y as usize, y as usize + 1].into_iter().enumerate() {
                if held[side] != wanted {
                    rows[side] = match held[1] == wanted {
                        true => rows[1],
                        false => read(
                            &texels[wanted.min(height - 1) * width..][..width],
                            left,
                            right_share,
                        ),
                    };
                    held[side] = wanted;
                }
            }
            let at = row * WIDTH + column;
            for (axis, tile) in positions.iter_mut().enumerate() {
                let code = (rows[1][axis] - rows[0][axis]).mul_add(y.fract() as f32, rows[0][axis]);
                tile.store(
                    at,
                    (code - DisplacementMap::NEUTRAL).mul_add(reach[axis], tile.load(simd, at)),
                );
            }
        }
    }
}

/// Red and green, between the texels at `left` and the next.
#[inline(always)]
fn read<S: Simd>(row: &[[u8; 4]], left: u32x16<S>, right_share: f32x16<S>) -> [f32x16<S>; 2] {
    let (left, right) = (gather::clamped(row, left), gather::clamped(row, left + 1));
    let mut codes = [right_share; 2];
    for (code, shift) in codes.iter_mut().zip([0, 16]) {
        let left: f32x16<S> = ((left >> shift) & 0xffff).cast_signed().to_float();
        let right: f32x16<S> = ((right >> shift) & 0xffff).cast_signed().to_float();
        *code = (right - left).mul_add(right_share, left);
    }
    codes
}
