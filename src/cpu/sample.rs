//! Stage two: filters a layer at given positions. It knows no effect.
//!
//! Most samples take the fast kernel, which reads each row of taps with one load. The general
//! kernel reads tap by tap, so it can follow any edge rule, and does the rest.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::source::{Source, Weighting, Windows, with_texel};
use super::tile::{AREA, Positions, Tile, Values, vectors};
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::warp::look::{Edge, Interpolation};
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
        let kernels = with_texel!(source.sample, source.layer, S, Self::kernels);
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
        let is_plain = source.texels.has_windows(interpolation.taps())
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
                let mut corner = [i32x16::splat(simd, 0); 2];
                let mut inside = mask32x16::splat(simd, true);
                for axis in 0..2 {
                    let position = positions[axis].load(simd, at);
                    let clamped = position.max(before).min(size[axis] - 1.0 - before);
                    let first = first_tap(clamped, TAPS).min(size[axis] - TAPS as f32);
                    self.fractions[axis].store(at, clamped - before - first);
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
        let components = source.layer.components;
        for at in vectors(AREA) {
            if !whole && self.left_over.0[at] {
                continue;
            }
            let fractions = [
                self.fractions[0].load(simd, at),
                self.fractions[1].load(simd, at),
            ];
            let sums = match source.weighting {
                Weighting::Channel(0) if channels == COMPONENTS => {
                    filter_weighted::<S, SAMPLE, BYTES, TAPS>(&windows, at, fractions, 0)
                }
                Weighting::Channel(_) if channels == COMPONENTS => {
                    filter_weighted::<S, SAMPLE, BYTES, TAPS>(&windows, at, fractions, 3)
                }
                _ => filter::<S, SAMPLE, BYTES, TAPS>(&windows, at, fractions),
            };
            for (sum, component) in sums.into_iter().zip(components).take(channels) {
                if let Some(component) = component {
                    values[component % COMPONENTS].store(at, sum);
                }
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
        let zero = f32x16::splat(simd, 0.0);
        for at in vectors(AREA) {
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
                            share *= alpha.to_float::<f32x16<S>>().max(MIN_ALPHA);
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
                    values[component].store(at, outside.mul_add(source.fill[component], sum));
                }
            }
        }
    }
}

/// The value of each channel at `fractions` past the window's middle sample.
#[inline(always)]
fn filter<S: Simd, const SAMPLE: usize, const BYTES: usize, const TAPS: usize>(
    windows: &Windows<BYTES, TAPS>,
    at: usize,
    fractions: [f32x16<S>; 2],
) -> [f32x16<S>; COMPONENTS] {
    let [across, down] = [weights(fractions[0], TAPS), weights(fractions[1], TAPS)];
    let channels = BYTES / SAMPLE;
    let mut sums = [down[0]; COMPONENTS];
    let rows = windows.rows(down[0].simd, at);
    for (y, row) in rows.iter().enumerate() {
        for (channel, sum) in sums.iter_mut().enumerate().take(channels) {
            let mut taps = [down[0]; TAPS];
            for (x, tap) in taps.iter_mut().enumerate() {
                *tap = row.sample::<SAMPLE>(x * channels + channel).to_float();
            }
            let line = blend(taps, across);
            *sum = match (TAPS, y) {
                (1 | 2, 0) => line,
                (2, _) => down[1].mul_add(line - *sum, *sum),
                (_, 0) => down[0] * line,
                _ => down[y].mul_add(line, *sum),
            };
        }
    }
    sums
}

#[inline(always)]
fn blend<S: Simd, const TAPS: usize>(
    taps: [f32x16<S>; TAPS],
    weights: [f32x16<S>; MAX_TAPS],
) -> f32x16<S> {
    match taps[..] {
        [left, right] => weights[1].mul_add(right - left, left),
        [a, b, c, d] => {
            a.mul_add(weights[0], b * weights[1]) + c.mul_add(weights[2], d * weights[3])
        }
        _ => taps[0],
    }
}

/// As [`filter`] for four channels, each weighted by the one numbered `alpha`.
#[inline(always)]
fn filter_weighted<S: Simd, const SAMPLE: usize, const BYTES: usize, const TAPS: usize>(
    windows: &Windows<BYTES, TAPS>,
    at: usize,
    fractions: [f32x16<S>; 2],
    alpha: usize,
) -> [f32x16<S>; COMPONENTS] {
    let [across, down] = [weights(fractions[0], TAPS), weights(fractions[1], TAPS)];
    let mut sums = [f32x16::splat(down[0].simd, -0.0); COMPONENTS];
    let rows = windows.rows(down[0].simd, at);
    for (row, down) in rows.iter().zip(down) {
        for (x, across) in across.into_iter().enumerate().take(TAPS) {
            let opacity: f32x16<S> = row.sample::<SAMPLE>(x * COMPONENTS + alpha).to_float();
            let share = across * down * opacity.max(MIN_ALPHA);
            for (channel, sum) in sums.iter_mut().enumerate() {
                let tap: f32x16<S> = row.sample::<SAMPLE>(x * COMPONENTS + channel).to_float();
                *sum = if channel == alpha {
                    share + *sum
                } else {
                    share.mul_add(tap, *sum)
                };
            }
        }
    }
    sums
}

/// The taps along one axis, with the edge rule applied to each.
struct Taps<S: Simd> {
    indices: [i32x16<S>; MAX_TAPS],
    weights: [f32x16<S>; MAX_TAPS],
    /// The weight that `color` takes in place of taps outside the frame.
    outside: f32x16<S>,
}

impl<S: Simd> Taps<S> {
    #[inline(always)]
    fn new(simd: S, position: f32x16<S>, size: u32, count: usize, edge: Edge) -> Self {
        let size = size as f32;
        let zero = f32x16::splat(simd, 0.0);
        let first = first_tap(position, count);
        let mut taps = Self {
            indices: [i32x16::splat(simd, 0); MAX_TAPS],
            weights: weights(position - position.floor(), count),
            outside: zero,
        };
        for tap in 0..count {
            let index = first + tap as f32;
            let folded = match edge {
                Edge::Clamp | Edge::Color => index,
                Edge::Wrap => modulo(index, size),
                Edge::Mirror => {
                    let rest = modulo(index, 2.0 * size);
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
fn modulo<S: Simd>(index: f32x16<S>, period: f32) -> f32x16<S> {
    ((index + 0.5) * period.recip())
        .floor()
        .mul_add(-period, index)
}

#[inline(always)]
fn first_tap<S: Simd>(position: f32x16<S>, taps: usize) -> f32x16<S> {
    match taps {
        1 => (position + 0.5).floor(),
        2 => position.floor(),
        _ => position.floor() - 1.0,
    }
}

/// The filter's weights for a position that is the fraction `t` past a sample.
#[inline(always)]
fn weights<S: Simd>(t: f32x16<S>, taps: usize) -> [f32x16<S>; MAX_TAPS] {
    let one = f32x16::splat(t.simd, 1.0);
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
