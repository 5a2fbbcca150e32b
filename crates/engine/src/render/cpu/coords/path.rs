//! Where the samples of a tile are read from, and from that their windows on level 0.

use fearless_simd::{f32x4, prelude::*};

use super::splines::Splines;
use crate::params::choices::Edge;
use crate::render::cpu::sample::address::{ONE, address, fold};
use crate::render::cpu::sample::windows::Windows;
use crate::render::cpu::simd::tile::{AREA, Positions, WIDTH, native_vectors};

/// How far outside the picture a position can matter. From there on, every tap is in the border.
const OUTSIDE: f32 = 2.0;

/// Samples from the origin within which a position, and the step to the next, fit fixed point.
const FIXED_RANGE: f32 = 30000.0;

#[derive(Clone, Copy)]
pub enum Path<'a> {
    Traced(&'a Positions),
    /// From this row of their strip on. The positions seldom need to be stored.
    OnSplines(&'a Splines, usize),
}

impl Path<'_> {
    /// Sets the `windows`. That of the position 0 begins `first` texels from their origin, each way.
    #[inline(always)]
    pub fn set<S: Simd>(self, simd: S, first: f32, scratch: &mut Positions, windows: &mut Windows) {
        let positions = match self {
            Self::Traced(positions) => positions,
            Self::OnSplines(splines, row)
                if set_on_splines(simd, (splines, row), first, windows) =>
            {
                return;
            }
            Self::OnSplines(splines, row) => {
                splines.evaluate(simd, row, scratch);
                scratch
            }
        };
        if !(seem_inside(simd, positions, windows.source_layout.size)
            && set_traced(simd, positions, None, first, windows))
        {
            // Each edge gets a loop with no branch.
            match windows.source_layout.edge {
                Edge::Mirror => set_traced(simd, positions, Some(Edge::Mirror), first, windows),
                Edge::Wrap => set_traced(simd, positions, Some(Edge::Wrap), first, windows),
                _ => set_traced(simd, positions, Some(Edge::Clamp), first, windows),
            };
        }
    }
}

/// Applies the edge rule in integers. Returns whether the splines are near enough to one edge for that.
#[inline(always)]
fn set_on_splines<S: Simd>(
    simd: S,
    (splines, row): (&Splines, usize),
    first: f32,
    windows: &mut Windows,
) -> bool {
    let (source_layout, stride) = (windows.source_layout, windows.stride());
    let size = source_layout.size.map(|side| side as u32 as f32);
    let lie_within = |axis: usize, start: f32, end: f32| {
        splines.bounds[axis].start >= start && splines.bounds[axis].end < end
    };
    let fixed = |samples: f32| (samples * ONE) as i32;
    macro_rules! walk {
        ($origin:expr, |$position:ident, $axis:ident| $rule:expr) => {
            splines.walk::<S>(
                simd,
                row,
                $origin,
                #[inline(always)]
                |at, walked| {
                    let mut positions = walked;
                    for $axis in 0..2 {
                        let $position = walked[$axis];
                        positions[$axis] = $rule;
                    }
                    windows.set(at, address(positions, stride));
                },
            )
        };
    }

    if (0..2).all(|axis| lie_within(axis, -0.5, size[axis])) {
        walk!([-first; 2], |position, axis| position);
    } else if let Edge::Clamp | Edge::Color = source_layout.edge {
        if !(0..2).all(|axis| lie_within(axis, -FIXED_RANGE, FIXED_RANGE)) {
            return false;
        }
        let least = fixed(first - OUTSIDE);
        let most = size.map(|size| fixed(first + size + (OUTSIDE - 1.0)));
        walk!([-first; 2], |position, axis| position
            .max(least)
            .min(most[axis]));
    } else {
        // From the nearest place where two copies of the picture meet.
        let copies = [0, 1].map(|axis| (splines.bounds[axis].start / size[axis]).round_ties_even());
        let seams = [0, 1].map(|axis| copies[axis] * size[axis] - 0.5);
        if !(0..2).all(|axis| lie_within(axis, seams[axis] - size[axis], seams[axis] + size[axis]))
        {
            return false;
        }
        let (corner, size) = (fixed(first - 0.5), size.map(fixed));
        if source_layout.edge == Edge::Wrap {
            walk!(seams, |position, axis| position
                + ((position >> 31) & size[axis])
                + corner);
        } else {
            // At every other seam, the far sides meet. Flipping the bits then negates a distance.
            let flips = copies.map(|copies| -(copies as i32 & 1));
            let starts = [0, 1].map(|axis| corner + (flips[axis] & (size[axis] + 1)));
            walk!(seams, |position, axis| (position.abs() ^ flips[axis])
                + starts[axis]);
        }
    }
    true
}

/// With no `edge` it takes the positions to lie inside the picture, and returns whether they did.
#[inline(always)]
fn set_traced<S: Simd>(
    simd: S,
    positions: &Positions,
    edge: Option<Edge>,
    first: f32,
    windows: &mut Windows,
) -> bool {
    let (size, first) = (
        windows.source_layout.size.map(|side| side as u32 as f32),
        first * ONE,
    );
    let mut farthest = [S::u32s::splat(simd, 0); 2];
    for at in native_vectors::<S>(AREA) {
        let mut position = [S::i32s::splat(simd, 0); 2];
        for axis in 0..2 {
            let (exact, size): (S::f32s, _) = (positions[axis].get(simd, at), size[axis]);
            let scaled = match edge {
                None => exact.mul_add(ONE, first),
                Some(Edge::Clamp | Edge::Color) => exact
                    .max(-OUTSIDE)
                    .min(size + (OUTSIDE - 1.0))
                    .mul_add(ONE, first),
                // Rounding can leave a huge position outside.
                Some(edge) => {
                    (fold(exact, size, edge)[0].max(0.0).min(size)).mul_add(ONE, first - 0.5 * ONE)
                }
            };
            position[axis] = scaled.to_int();
            // As unsigned numbers, negative positions are too far as well.
            farthest[axis] = farthest[axis].max(position[axis].cast_unsigned());
        }
        windows.set(at, address(position, windows.stride()));
    }
    let last = size.map(|size| size.mul_add(ONE, first) as u32);
    (farthest[0].simd_le(last[0]) & farthest[1].simd_le(last[1])).all_true()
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
