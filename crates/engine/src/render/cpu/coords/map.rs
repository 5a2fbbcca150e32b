//! The displacement map's stage.

use fearless_simd::{f32x16, i32x16, prelude::*, u8x32, u32x16};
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
    let y = along(simd, down, corner[1]).max(0.0);
    let aboves: [u32; HEIGHT] = y.floor().to_int::<i32x16<S>>().cast_unsigned().to_array();
    let lower_shares = (y - y.floor()).to_array();
    for column in vectors(WIDTH) {
        let x = along(simd, across, corner[0] + column).max(0.0);
        let (left, right_share) = (
            x.floor().to_int::<i32x16<S>>().cast_unsigned(),
            x - x.floor(),
        );
        let (mut rows, mut held) = ([[x; 2]; 2], [u32::MAX; 2]);
        let is_narrow = across.step < 0.99 && left[gather::LANES] as usize + gather::LANES < width;
        for (row, (above, lower_share)) in aboves.into_iter().zip(lower_shares).enumerate() {
            for side in 0..2 {
                let wanted = above + side as u32;
                if held[side] != wanted {
                    let texels = &texels[(wanted as usize).min(height - 1) * width..][..width];
                    rows[side] = match held[1] == wanted {
                        true => rows[1],
                        false if is_narrow => blend(neighbours(texels, left), right_share),
                        false => blend(
                            [
                                gather::clamped(texels, left),
                                gather::clamped(texels, left + 1),
                            ],
                            right_share,
                        ),
                    };
                    held[side] = wanted;
                }
            }
            let at = row * WIDTH + column;
            for (axis, tile) in positions.iter_mut().enumerate() {
                let code = (rows[1][axis] - rows[0][axis]).mul_add(lower_share, rows[0][axis]);
                tile.store(
                    at,
                    (code - DisplacementMap::NEUTRAL).mul_add(reach[axis], tile.load(simd, at)),
                );
            }
        }
    }
}

/// The texels at `left` and the next. A map that is no finer than the picture has those of eight samples
/// side by side, so a shuffle does for a gather.
#[inline(always)]
fn neighbours<S: Simd>(row: &[[u8; 4]], left: u32x16<S>) -> [u32x16<S>; 2] {
    let (low, high) = left.split();
    let mut halves = [[low; 2]; 2];
    for (half, left) in [low, high].into_iter().enumerate() {
        let table = ((left - left[0]).min(7) * 0x0404_0404 + 0x0302_0100).to_bytes();
        for (next, halves) in halves.iter_mut().enumerate() {
            let run = row[left[0] as usize + next..][..gather::LANES].as_flattened();
            halves[half] = u8x32::from_slice(left.simd, run)
                .swizzle_dyn(table)
                .bitcast();
        }
    }
    [
        halves[0][0].combine(halves[0][1]),
        halves[1][0].combine(halves[1][1]),
    ]
}

/// Red and green, between two texels.
#[inline(always)]
fn blend<S: Simd>([left, right]: [u32x16<S>; 2], right_share: f32x16<S>) -> [f32x16<S>; 2] {
    let mut codes = [right_share; 2];
    for (code, shift) in codes.iter_mut().zip([0, 16]) {
        let left: f32x16<S> = ((left >> shift) & 0xffff).cast_signed().to_float();
        let right: f32x16<S> = ((right >> shift) & 0xffff).cast_signed().to_float();
        *code = (right - left).mul_add(right_share, left);
    }
    codes
}
