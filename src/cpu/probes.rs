//! Reads an atlas at a line of bilinear probes for each sample, on any level of the pyramid.

use arrayvec::ArrayVec;
use fearless_simd::{f32x8, f32x16, i32x8, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::gather;
use super::kernels::{Kernel, with_kernel};
use super::locate::{ONE, on_level};
use super::tile::{AREA, LANES, Tile, Values, WIDTH};
use super::windows::Windows;
use crate::picture::format::COMPONENTS;

/// A line for each lane. Its probes are weighted by the bell of [`crate::warp::footprint`].
pub struct Line<S: Simd> {
    /// The size of the level over that of level 0.
    pub scale: f32x16<S>,
    /// In samples of level 0, from the picture's corner.
    pub middle: [f32x16<S>; 2],
    /// Of the middle probe.
    pub weight: f32x16<S>,
    /// From one probe to the next, in samples of the level.
    pub step: [f32x16<S>; 2],
    /// A step over the reach.
    pub pace: f32x16<S>,
    /// The height of the bell.
    pub share: f32x16<S>,
    /// Probes in each of the two arms that lie beside the middle one.
    pub count: usize,
}

/// What [`Probes`] keep of a line until it is read.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Waiting {
    /// Fixed-point.
    middle: [[i32; LANES]; 2],
    step: [[i32; LANES]; 2],
    weight: [f32; LANES],
    pace: [f32; LANES],
    share: [f32; LANES],
}

/// Lines that wait to be read, for as long as there is room for their windows.
#[derive(Default)]
pub struct Probes {
    /// The first sample of each, and the probes on each side.
    places: ArrayVec<(usize, usize), { AREA / LANES }>,
    lines: [Waiting; AREA / LANES],
    /// Reading adds the weights of the arms to this.
    pub arm_weights: Tile,
}

impl Probes {
    /// For the vector at `at`. By the next [`Self::flush`], its probes are added to `sums`.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        windows: &mut Windows,
        at: usize,
        line: Line<S>,
        sums: &mut Values,
    ) {
        let (simd, sheet) = (line.scale.simd, windows.sheet);
        let count = line.count;
        if windows.room() < (2 * count + 1) * LANES {
            self.flush(simd, windows, sums);
        }
        let waiting = &mut self.lines[self.places.len()];
        self.places.push((at, count));
        line.weight.store_slice(&mut waiting.weight);

        let (origin, middle) = on_level(
            sheet,
            line.scale,
            line.middle,
            with_kernel!(sheet.form, 2, K => K::BIAS),
        );
        middle[0].store_slice(&mut waiting.middle[0]);
        middle[1].store_slice(&mut waiting.middle[1]);
        windows.push(origin, middle);

        line.pace.store_slice(&mut waiting.pace);
        line.share.store_slice(&mut waiting.share);
        let step: [i32x16<S>; 2] = [(line.step[0] * ONE).to_int(), (line.step[1] * ONE).to_int()];
        step[0].store_slice(&mut waiting.step[0]);
        step[1].store_slice(&mut waiting.step[1]);
        let mut away = step;
        for _ in 0..count {
            windows.push(origin, [middle[0] + away[0], middle[1] + away[1]]);
            windows.push(origin, [middle[0] - away[0], middle[1] - away[1]]);
            away = [away[0] + step[0], away[1] + step[1]];
        }
    }

    /// Adds the weighted probes to `sums`.
    #[inline(always)]
    pub fn flush<S: Simd>(&mut self, simd: S, windows: &mut Windows, sums: &mut Values) {
        let copy = windows.lend();
        with_kernel!(copy.sheet.form, 2, K => self.read::<S, K>(simd, &copy, sums));
        self.places.clear();
        windows.clear();
    }

    #[simd]
    fn read<S: Simd, K: Kernel>(&mut self, simd: S, windows: &Windows, sums: &mut Values) {
        const HALVES: usize = LANES / gather::LANES;
        let components = windows.sheet.form.components;
        let mut all = windows.taps(K::TEXEL);
        for (&(at, count), waiting) in self.places.iter().zip(&self.lines) {
            // The same `at`, in a form that needs no bounds checks.
            let (at, row) = (at % AREA / LANES * LANES, at / WIDTH);
            let (middles, arms) = (all.take(HALVES), all.take(2 * count * HALVES));
            for half in 0..HALVES {
                let at = at + half * gather::LANES;
                let middle = [
                    part::<S, i32x8<S>>(simd, &waiting.middle[0], half),
                    part(simd, &waiting.middle[1], half),
                ];
                middles.prefetch(half, row);
                let mut line = K::filter(&middles, half, middle);
                for value in &mut line[..K::CHANNELS] {
                    *value *= part::<S, f32x8<S>>(simd, &waiting.weight, half);
                }
                let (mut ahead, mut behind, mut arms) = (middle, middle, arms);
                let (mut distance, mut total) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
                for _ in 0..count {
                    let taps = arms.take(2 * HALVES);
                    for axis in 0..2 {
                        let step: i32x8<S> = part(simd, &waiting.step[axis], half);
                        (ahead[axis], behind[axis]) = (ahead[axis] + step, behind[axis] - step);
                    }
                    distance += part::<S, f32x8<S>>(simd, &waiting.pace, half);
                    // Short of 1, so that rounding gives no weight to a probe at the very end.
                    let bell = (-distance).mul_add(distance, 0.999_999).max(0.0);
                    let weight = bell * bell * part::<S, f32x8<S>>(simd, &waiting.share, half);
                    total += weight;
                    taps.prefetch(half, row);
                    taps.prefetch(HALVES + half, row);
                    let first = K::filter(&taps, half, ahead);
                    let second = K::filter(&taps, HALVES + half, behind);
                    for channel in 0..K::CHANNELS {
                        line[channel] =
                            (first[channel] + second[channel]).mul_add(weight, line[channel]);
                    }
                }
                let before: f32x8<S> = self.arm_weights.get(simd, at);
                self.arm_weights.store(at, total.mul_add(2.0, before));
                for channel in 0..K::CHANNELS {
                    let tile = &mut sums[components[channel] % COMPONENTS];
                    tile.store(
                        at,
                        line[channel].mul_add(K::GAIN, tile.get::<S, f32x8<S>>(simd, at)),
                    );
                }
            }
        }
    }
}

/// One of the shorter vectors that make up `lanes`.
#[inline(always)]
fn part<S: Simd, V: SimdBase<S>>(simd: S, lanes: &[V::Element; LANES], index: usize) -> V {
    V::from_slice(simd, &lanes[index * V::LEN..][..V::LEN])
}
