//! Where in an atlas a position in the picture lies.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::atlas::Sheet;
use crate::warp::footprint::MAX_REACH;
use crate::warp::look::Edge;

/// Of a fixed-point position. Its whole part has room for the longest side and its borders.
pub const FRACTION_BITS: u32 = 15;
pub const ONE: f32 = (1 << FRACTION_BITS) as f32;

/// Brings a position within half a sample of level 0, if the picture repeats. The filters are
/// symmetric, so that does what folding each tap would. The first result counts from the picture's
/// corner, and the second is negative where the picture is mirrored.
#[inline(always)]
pub fn fold<S: Simd, V: SimdFloat<S, Element = f32>>(position: V, size: f32, edge: Edge) -> [V; 2] {
    let (from_corner, upright) = (position + 0.5, V::splat(position.token(), 1.0));
    match edge {
        Edge::Clamp | Edge::Color => [from_corner, upright],
        Edge::Wrap => {
            let periods = (from_corner * size.recip()).floor();
            [periods.mul_add(-size, from_corner), upright]
        }
        Edge::Mirror => {
            let periods = (from_corner * (0.5 / size)).round_ties_even();
            let signed = periods.mul_add(-2.0 * size, from_corner);
            [signed.abs(), signed]
        }
    }
}

/// Where the points `from_corner` lie on the levels whose sizes are `scale` times that of level 0:
/// the offset of each level, and fixed-point positions on it with room for a line of probes.
#[inline(always)]
pub fn on_level<S: Simd>(
    sheet: &Sheet,
    scale: f32x16<S>,
    from_corner: [f32x16<S>; 2],
    bias: [i32; 2],
) -> (i32x16<S>, [i32x16<S>; 2]) {
    /// From this far outside a level, every tap of a line is in the border.
    const FAR: f32 = (MAX_REACH + 2.0) * ONE;
    // `Sheet::top`, for each lane.
    let level = -(scale.bitcast::<i32x16<S>>() >> 23) + 127;
    let rest: i32x16<S> = (scale * (2 * sheet.size[1]) as f32).to_int();
    let top = level * sheet.level_gap() as i32 - rest + 2 * sheet.size[1] as i32;
    let origin = top * sheet.stride as i32 + ((sheet.border - 1) * (sheet.stride + 1)) as i32;
    let (mut position, scale) = ([origin; 2], scale * ONE);
    for axis in 0..2 {
        let exact = from_corner[axis].mul_add(scale, bias[axis] as f32 - 0.5 * ONE);
        let last = scale.mul_add(sheet.size[axis] as f32, FAR - ONE);
        position[axis] = exact.max(-FAR).min(last).to_int();
    }
    (origin, position)
}
