//! Where in a padded source a position in the picture lies.

use fearless_simd::{f32x8, prelude::*};

use crate::params::choices::Edge;
use crate::render::cpu::source::padded::{MAX_EXTENT, SourceLayout};

/// The fraction bits of a fixed-point position. Its whole part has room for the longest side and its borders.
pub const FRACTION_BITS: u32 = 15;
pub const ONE: f32 = (1 << FRACTION_BITS) as f32;

/// Where a vector of windows lie.
#[derive(Clone, Copy)]
pub struct TapAddress<V> {
    /// Texels to the first of each window.
    pub offset: V,
    /// How far the position is past the window's second texel: across in the low half, and down in
    /// the high one. The top bit of each half is junk.
    pub fractions: V,
}

/// The whole parts of the fixed-point position count texels to each window's first.
#[inline(always)]
pub fn address<S: Simd, V: SimdInt<S, Element = i32>>(
    [x, y]: [V; 2],
    stride: usize,
) -> TapAddress<V::Unsigned> {
    TapAddress {
        offset: ((y >> FRACTION_BITS) * stride as i32 + (x >> FRACTION_BITS)).cast_unsigned(),
        fractions: ((x & 0xffff) | (y << 16)).cast_unsigned(),
    }
}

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

/// By axis, the position and the direction of each of `COUNT` vectors of lines.
pub type Rays<S, const COUNT: usize> = [[[f32x8<S>; 2]; COUNT]; 2];

/// As [`fold`]. A direction turns round where the picture is mirrored.
#[inline(always)]
pub fn fold_rays<S: Simd, const COUNT: usize>(
    source_layout: &SourceLayout,
    axes: &mut Rays<S, COUNT>,
) {
    // Each edge gets a loop with no branch.
    macro_rules! fold_at {
        ($edge:expr) => {
            for (rays, size) in axes.iter_mut().zip(source_layout.size) {
                for [position, direction] in rays {
                    let [folded, sense] = fold(*position, size as u32 as f32, $edge);
                    *position = folded;
                    *direction = (direction.to_bits() ^ (sense.to_bits() & (1 << 31))).bitcast();
                }
            }
        };
    }
    match source_layout.edge {
        Edge::Mirror => fold_at!(Edge::Mirror),
        Edge::Wrap => fold_at!(Edge::Wrap),
        Edge::Clamp | Edge::Color => fold_at!(Edge::Clamp),
    }
}

/// For each lane a level of the pyramid, with room round it for a line of probes.
#[derive(Clone, Copy)]
pub struct Levels<F, I> {
    /// From samples of level 0 to fixed-point positions.
    gain: F,
    /// Of those positions. Farther out, a line of probes would leave the border.
    first: F,
    last: [F; 2],
    origin: I,
    stride: usize,
}

impl<F: Copy, I: Copy> Levels<F, I> {
    /// The levels whose sizes are `scale` times that of level 0.
    #[inline(always)]
    pub fn new<S: Simd>(source_layout: &SourceLayout, scale: F) -> Self
    where
        F: SimdFloat<S, Element = f32>,
        I: SimdInt<S, Element = i32, ByteVector = F::ByteVector> + SimdCvtTruncate<F>,
    {
        let (gain, [width, height]) = (scale * ONE, source_layout.size);
        // `SourceLayout::top`, for each lane.
        let level = I::splat(scale.token(), 127) - (scale.bitcast::<I>() >> 23);
        let rest: I = (scale * (2 * height as u32) as f32).to_int();
        let top =
            level * source_layout.level_gap() as i32 - rest + 2 * source_layout.size[1] as i32;
        let far = (source_layout.border as u32 as f32 - (MAX_EXTENT + 2.0)) * ONE;
        Self {
            gain,
            first: F::splat(scale.token(), -far),
            last: [
                gain.mul_add(width as u32 as f32, far - ONE),
                gain.mul_add(height as u32 as f32, far - ONE),
            ],
            origin: top * source_layout.stride as i32
                + ((source_layout.border - 1) * (source_layout.stride + 1)) as i32,
            stride: source_layout.stride,
        }
    }

    /// `from_corner` is in samples of level 0.
    #[inline(always)]
    pub fn address<S: Simd>(&self, from_corner: [F; 2]) -> TapAddress<I::Unsigned>
    where
        F: SimdFloat<S, Element = f32>,
        I: SimdInt<S, Element = i32> + SimdCvtTruncate<F>,
    {
        let mut position = [self.origin; 2];
        for axis in 0..2 {
            let exact = from_corner[axis].mul_add(self.gain, -0.5 * ONE);
            position[axis] = exact.max(self.first).min(self.last[axis]).to_int();
        }
        self.at(position)
    }

    /// For `indices` of level 0 that lie within the picture.
    #[inline(always)]
    pub fn address_inside<S: Simd>(&self, [x, y]: [F; 2]) -> TapAddress<I::Unsigned>
    where
        F: SimdFloat<S, Element = f32>,
        I: SimdInt<S, Element = i32> + SimdCvtTruncate<F>,
    {
        let shift = self.gain.mul_add(0.5, -0.5 * ONE);
        self.at([
            x.mul_add(self.gain, shift).to_int(),
            y.mul_add(self.gain, shift).to_int(),
        ])
    }

    #[inline(always)]
    fn at<S: Simd>(&self, position: [I; 2]) -> TapAddress<I::Unsigned>
    where
        I: SimdInt<S, Element = i32>,
    {
        let mut address = address(position, self.stride);
        address.offset += self.origin.cast_unsigned();
        address
    }
}
