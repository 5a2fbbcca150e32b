//! Stage two: filters a layer at given positions. It knows no effect.
//!
//! Most samples take the fast kernel, which reads each row of taps with one load. The general
//! kernel reads tap by tap, so it can follow any edge rule, and does the rest.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::source::{Source, Weighting, Windows};
use super::tile::{AREA, Positions, Tile, Values, vectors};
use crate::warp::format::{ALPHA, COMPONENTS};
use crate::warp::params::{Edge, Interpolation};
use crate::warp::plan::MIN_ALPHA;

const MAX_TAPS: usize = 4;

pub type Filter = (Interpolation, Edge);

/// Working memory for the kernels.
#[derive(Default)]
pub struct Sampler {
    offsets: Tile<u32>,
    fractions: Positions,
    /// At the start of each vector: whether it is left to the general kernel.
    left_over: Tile<bool>,
}

impl Sampler {
    /// Sets the `values` of the source's components. Weighted colour comes out times its alpha.
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        source: &Source,
        filter: Filter,
        positions: &Positions,
        values: &mut Values,
    ) {
        let kernels = match (source.sample.bytes, source.layer.channels) {
            (1, 1) => Self::kernels::<S, 1, 1>,
            (1, 2) => Self::kernels::<S, 1, 2>,
            (1, 3) => Self::kernels::<S, 1, 3>,
            (1, 4) => Self::kernels::<S, 1, 4>,
            (2, 1) => Self::kernels::<S, 2, 2>,
            (2, 2) => Self::kernels::<S, 2, 4>,
            (2, 4) => Self::kernels::<S, 2, 8>,
            texel => unreachable!("no format has texels of {texel:?}"),
        };
        kernels(self, simd, source, filter, positions, values);
    }

    /// For texels of `BYTES` bytes, made of samples of `SAMPLE` bytes.
    fn kernels<S: Simd, const SAMPLE: usize, const BYTES: usize>(
        &mut self,
        simd: S,
        source: &Source,
        (interpolation, edge): Filter,
        positions: &Positions,
        values: &mut Values,
    ) {
        let [width, height] = source.texels.size();
        let is_plain = width.min(height) as usize >= interpolation.taps()
            && !source.sample.big_endian
            && !matches!(source.weighting, Weighting::Plane(_));
        let fast = match interpolation {
            Interpolation::Nearest => Self::fast::<S, SAMPLE, BYTES, 1>,
            Interpolation::Bilinear => Self::fast::<S, SAMPLE, BYTES, 2>,
            Interpolation::Bicubic => Self::fast::<S, SAMPLE, BYTES, 4>,
        };
        if !is_plain {
            self.left_over.0.fill(true);
        } else if fast(self, simd, source, edge, positions, values) {
            return;
        }
        let filter = (interpolation, edge);
        self.general::<S, SAMPLE, BYTES>(simd, source, filter, positions, values);
    }

    /// Returns whether it did the whole tile.
    #[simd]
    fn fast<S: Simd, const SAMPLE: usize, const BYTES: usize, const TAPS: usize>(
        &mut self,
        simd: S,
        source: &Source,
        edge: Edge,
        positions: &Positions,
        values: &mut Values,
    ) -> bool {
        let size = source.texels.size().map(|side| side as f32);
        // With up to two taps, clamping the position is the same as clamping each tap.
        let clamps = edge == Edge::Clamp && TAPS <= 2;
        let before = (TAPS.saturating_sub(1) / 2) as f32;
        let mut whole = true;
        let windows = Windows::<BYTES, TAPS>::place::<S>(
            source.texels,
            &mut self.offsets,
            #[inline(always)]
            |at| {
                let mut corner = [S::i32s::splat(simd, 0); 2];
                let mut inside = S::mask32s::splat(simd, true);
                for axis in 0..2 {
                    let position = positions[axis].load(simd, at);
                    let clamped = position.max(before).min(size[axis] - 1.0 - before);
                    let first = first_tap::<S>(clamped, TAPS).min(size[axis] - TAPS as f32);
                    self.fractions[axis].store::<S>(at, clamped - before - first);
                    corner[axis] = first.to_int();
                    inside &= position.simd_eq(clamped);
                }
                if !clamps {
                    self.left_over.0[at] = inside.any_false();
                    whole &= inside.all_true();
                }
                corner
            },
        );

        let channels = BYTES / SAMPLE;
        let alpha_channel = match source.weighting {
            Weighting::Channel(channel) if channels == COMPONENTS => Some(channel),
            _ => None,
        };
        let components = source.layer.components;
        for at in vectors::<S>(AREA) {
            if !whole && self.left_over.0[at] {
                continue;
            }
            let rows = windows.read(simd, at);
            let across = weights(simd, self.fractions[0].load(simd, at), TAPS);
            let down = weights(simd, self.fractions[1].load(simd, at), TAPS);

            let mut shares = [[across[0]; TAPS]; TAPS];
            for y in 0..TAPS {
                for x in 0..TAPS {
                    shares[y][x] = across[x] * down[y];
                    if let Some(channel) = alpha_channel {
                        // Alpha comes first or last; fixed indices keep `rows` in registers.
                        let alpha = match channel {
                            0 => rows[y].sample::<SAMPLE>(x * channels),
                            _ => rows[y].sample::<SAMPLE>(x * channels + channels - 1),
                        };
                        shares[y][x] *= alpha.to_float::<S::f32s>().max(MIN_ALPHA);
                    }
                }
            }
            for (channel, component) in components.into_iter().enumerate().take(channels) {
                let Some(component) = component else { continue };
                let mut sum = S::f32s::splat(simd, -0.0);
                for y in 0..TAPS {
                    for x in 0..TAPS {
                        let tap = rows[y].sample::<SAMPLE>(x * channels + channel);
                        sum = match alpha_channel == Some(channel) {
                            true => shares[y][x] + sum,
                            false => shares[y][x].mul_add(tap.to_float::<S::f32s>(), sum),
                        };
                    }
                }
                values[component].store::<S>(at, sum);
            }
        }
        whole
    }

    #[simd]
    fn general<S: Simd, const SAMPLE: usize, const BYTES: usize>(
        &self,
        simd: S,
        source: &Source,
        (interpolation, edge): Filter,
        positions: &Positions,
        values: &mut Values,
    ) {
        let taps = interpolation.taps();
        let size = source.texels.size();
        let zero = S::f32s::splat(simd, 0.0);
        for at in vectors::<S>(AREA) {
            if !self.left_over.0[at] {
                continue;
            }
            let across = Taps::new(simd, positions[0].load(simd, at), size[0], taps, edge);
            let down = Taps::new(simd, positions[1].load(simd, at), size[1], taps, edge);

            let mut sums = [zero; COMPONENTS];
            for y in 0..taps {
                for x in 0..taps {
                    let indices = [across.indices[x], down.indices[y]];
                    let row = source.texels.read::<S, BYTES>(simd, indices);
                    let mut texel = [zero; COMPONENTS];
                    for (channel, value) in texel.iter_mut().enumerate().take(BYTES / SAMPLE) {
                        let mut code = row.sample::<SAMPLE>(channel);
                        if source.sample.big_endian {
                            code = (code >> 8) | ((code & 0xff) << 8);
                        }
                        *value = code.to_float();
                    }
                    let mut share = across.weights[x] * down.weights[y];
                    match source.weighting {
                        Weighting::None => {}
                        Weighting::Channel(channel) => {
                            share *= texel[channel].max(MIN_ALPHA);
                            texel[channel] = zero + 1.0;
                        }
                        Weighting::Plane(alpha) => {
                            let alpha = alpha.read::<S, SAMPLE>(simd, indices).sample::<SAMPLE>(0);
                            share *= alpha.to_float::<S::f32s>().max(MIN_ALPHA);
                        }
                    }
                    for channel in 0..BYTES / SAMPLE {
                        sums[channel] = share.mul_add(texel[channel], sums[channel]);
                    }
                }
            }

            let outside = across.outside + down.outside - across.outside * down.outside;
            for (sum, component) in sums.into_iter().zip(source.layer.components) {
                if let Some(component @ 0..=ALPHA) = component {
                    values[component].store::<S>(at, outside.mul_add(source.fill[component], sum));
                }
            }
        }
    }
}

/// The taps along one axis, with the edge rule applied to each.
struct Taps<S: Simd> {
    indices: [S::i32s; MAX_TAPS],
    weights: [S::f32s; MAX_TAPS],
    /// The weight that `color` takes in place of taps outside the frame.
    outside: S::f32s,
}

impl<S: Simd> Taps<S> {
    #[inline(always)]
    fn new(simd: S, position: S::f32s, size: u32, count: usize, edge: Edge) -> Self {
        let size = size as f32;
        let zero = S::f32s::splat(simd, 0.0);
        let first = first_tap::<S>(position, count);
        let mut taps = Self {
            indices: [S::i32s::splat(simd, 0); MAX_TAPS],
            weights: weights(simd, position - position.floor(), count),
            outside: zero,
        };
        for tap in 0..count {
            let index = first + tap as f32;
            let folded = match edge {
                Edge::Clamp | Edge::Color => index,
                Edge::Wrap => modulo::<S>(index, size),
                Edge::Mirror => {
                    let rest = modulo::<S>(index, 2.0 * size);
                    rest.min(-rest + (2.0 * size - 1.0))
                }
            };
            let clamped = folded.max(0.0).min(size - 1.0);
            taps.indices[tap] = clamped.to_int();
            if edge == Edge::Color {
                let inside = clamped.simd_eq(index);
                taps.outside += inside.select(zero, taps.weights[tap]);
                taps.weights[tap] = inside.select(taps.weights[tap], zero);
            }
        }
        taps
    }
}

/// For whole numbers. The added half keeps the quotient clear of rounding.
#[inline(always)]
fn modulo<S: Simd>(index: S::f32s, period: f32) -> S::f32s {
    ((index + 0.5) * period.recip())
        .floor()
        .mul_add(-period, index)
}

#[inline(always)]
fn first_tap<S: Simd>(position: S::f32s, taps: usize) -> S::f32s {
    match taps {
        1 => (position + 0.5).floor(),
        2 => position.floor(),
        _ => position.floor() - 1.0,
    }
}

/// The filter's weights for a position that is the fraction `t` past a sample.
#[inline(always)]
fn weights<S: Simd>(simd: S, t: S::f32s, taps: usize) -> [S::f32s; MAX_TAPS] {
    let one = S::f32s::splat(simd, 1.0);
    let u = one - t;
    match taps {
        1 => [one; MAX_TAPS],
        2 => [u, t, one, one],
        _ => {
            let lobe = t * u * -0.5;
            [
                lobe * u,
                t.mul_sub(1.5, 2.5).mul_add(t * t, one),
                u.mul_sub(1.5, 2.5).mul_add(u * u, one),
                lobe * t,
            ]
        }
    }
}
