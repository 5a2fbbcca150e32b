//! Adds up what a padded source holds at the taps of a blur.

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::lines::TapLines;
use crate::params::choices::{Edge, Interpolation};
use crate::picture::format::COMPONENTS;
use crate::render::cpu::sample::address::{Levels, fold};
use crate::render::cpu::sample::kernels::{Kernel, with_kernel};
use crate::render::cpu::sample::windows::{TapAddresses, Windows};
use crate::render::cpu::simd::gather;
use crate::render::cpu::simd::tile::{AREA, HEIGHT, LANES, Values, WIDTH};
use crate::render::cpu::source::padded::PaddedSource;

/// Pairs of taps that wait to be filtered, one in each row of the windows. Vectors need any number
/// of pairs, and the queue lets the filter take a whole tile of them at a time.
#[derive(Default)]
pub struct TapQueue {
    addresses: TapAddresses,
    pairs: QueuedPairs,
}

#[derive(Default)]
#[repr(align(64))]
struct QueuedPairs {
    weights: [[f32; LANES]; HEIGHT],
    /// The vector of the tile that each is for.
    places: [usize; HEIGHT],
}

impl TapQueue {
    /// Adds to `sums` the weighted taps of `lines`, which are read from a `level` of `padded`.
    #[simd]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        (padded, level): (&PaddedSource, usize),
        interpolation: Interpolation,
        lines: &TapLines,
        sums: &mut Values,
    ) {
        let source_layout = &padded.source_layout;
        let filter: Filter<S> = match interpolation {
            Interpolation::Bicubic => {
                with_kernel!(source_layout.texel_format, 4, K => filter::<S, K>)
            }
            _ => with_kernel!(source_layout.texel_format, 2, K => filter::<S, K>),
        };
        let size = source_layout.size.map(|side| side as u32 as f32);
        let is_nearest = interpolation == Interpolation::Nearest;
        let is_inside = !is_nearest
            && (lines.bounds.iter().zip(size))
                .all(|(bounds, size)| bounds[0] >= -0.5 && bounds[1] < size - 0.5);
        let scale = f32x16::splat(simd, ((1 << level) as f32).recip());
        let levels = Levels::<_, i32x16<S>>::new(source_layout, scale);
        let mut windows = Windows::new(padded, 0, &mut self.addresses);
        let (pairs, mut queued) = (&mut self.pairs, 0);
        macro_rules! queue_with {
            (|$tap:ident| $address:expr) => {
                for index in 0..lines.count() {
                    let mut wanted = 0_u32;
                    for (vector, &count) in lines.counts.iter().enumerate() {
                        wanted |= u32::from(count > index) << vector;
                    }
                    while wanted != 0 {
                        while wanted != 0 && queued < HEIGHT {
                            let at = wanted.trailing_zeros() as usize * LANES;
                            wanted &= wanted - 1;
                            let (weight, taps) = lines.pair(simd, at, index.into());
                            for side in 0..2 {
                                let $tap = taps[side];
                                windows.set(queued * WIDTH + side * LANES, $address);
                            }
                            weight.store_slice(&mut pairs.weights[queued]);
                            pairs.places[queued] = at;
                            queued += 1;
                        }
                        if queued == HEIGHT {
                            filter(
                                simd,
                                &windows.lend(),
                                pairs,
                                std::mem::take(&mut queued),
                                sums,
                            );
                        }
                    }
                }
            };
        }
        macro_rules! folded {
            ($tap:expr, $edge:expr) => {
                levels.address([
                    fold($tap[0], size[0], $edge)[0],
                    fold($tap[1], size[1], $edge)[0],
                ])
            };
        }
        // Each edge rule gets a loop with no branch, and most tiles need none.
        match source_layout.edge {
            _ if is_inside => queue_with!(|tap| levels.address_inside(tap)),
            edge if is_nearest => {
                queue_with!(|tap| folded!([(tap[0] + 0.5).floor(), (tap[1] + 0.5).floor()], edge))
            }
            Edge::Mirror => queue_with!(|tap| folded!(tap, Edge::Mirror)),
            Edge::Wrap => queue_with!(|tap| folded!(tap, Edge::Wrap)),
            Edge::Clamp | Edge::Color => queue_with!(|tap| folded!(tap, Edge::Clamp)),
        }
        filter(simd, &windows.lend(), pairs, queued, sums);
    }
}

type Filter<S> = fn(S, &Windows, &QueuedPairs, usize, &mut Values);

/// For the first `count` pairs.
#[simd]
fn filter<S: Simd, K: Kernel>(
    simd: S,
    windows: &Windows,
    pairs: &QueuedPairs,
    count: usize,
    sums: &mut Values,
) {
    const HALVES: usize = LANES / gather::LANES;
    let components = windows.source_layout.texel_format.components;
    let rows = windows.rows(K::TEXEL, count);
    for ((taps, weights), &at) in rows.zip(&pairs.weights).zip(&pairs.places) {
        for (half, weights) in weights.as_chunks().0.iter().enumerate() {
            let weights = f32x8::simd_from(simd, *weights) * K::GAIN;
            let (back, on) = (
                K::filter(simd, &taps, half),
                K::filter(simd, &taps, half + HALVES),
            );
            let at = at / LANES % (AREA / LANES) * LANES + half * gather::LANES;
            for channel in 0..K::CHANNELS {
                let sums = &mut sums[components[channel] % COMPONENTS];
                let sum: f32x8<S> = sums.get(simd, at);
                sums.store(at, (back[channel] + on[channel]).mul_add(weights, sum));
            }
        }
    }
}
