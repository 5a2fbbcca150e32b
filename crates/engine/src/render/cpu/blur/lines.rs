//! Lays the taps of a tile along a segment, as [`most_pairs`] describes them.

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::smear::at_most;
use crate::render::cpu::simd::tile::{AREA, LANES, Positions, Tile, vectors};
use crate::warp::blur::{most_pairs, tap_gap};

/// A segment of the paths of a tile's samples.
#[derive(Clone, Copy)]
pub struct Parabolas<'a> {
    /// At the start, the middle and the end.
    pub knots: [&'a Positions; 3],
    /// The segment's share of its path.
    pub weight: f32,
    pub level: usize,
    /// A vector in which all of these are 0 needs no taps.
    pub shares: &'a Tile,
}

#[derive(Default)]
pub struct TapLines {
    /// A position is a + b * way + c * way^2, where the way goes from -1/2 at the start to 1/2 at the end.
    coefficients: [Positions; 3],
    pairs: Tile,
    /// The way from one pair to the next, and the weight of a whole tap.
    steps: Tile,
    gains: Tile,
    /// By vector, the pairs that any of its samples needs.
    pub counts: [u8; AREA / LANES],
    /// By axis. No tap lies outside them, unless it is undefined.
    pub bounds: [[f32; 2]; 2],
}

impl TapLines {
    #[simd]
    pub fn lay<S: Simd>(&mut self, simd: S, segment: &Parabolas) {
        // Short loops with no branch, as each step waits long for the one before.
        let zero = f32x16::splat(simd, 0.0);
        let (per_gap, most) = (tap_gap(segment.level).recip(), most_pairs(segment.level));
        let mut bounds = [[zero + f32::MAX, zero - f32::MAX]; 2];
        for at in vectors(AREA) {
            let mut squares = [zero; 2];
            for (axis, [least, greatest]) in bounds.iter_mut().enumerate() {
                let middle = segment.knots[1][axis].load(simd, at);
                let to_start = segment.knots[0][axis].load(simd, at) - middle;
                let to_end = segment.knots[2][axis].load(simd, at) - middle;
                self.coefficients[0][axis].store(at, middle);
                self.coefficients[1][axis].store(at, to_end - to_start);
                self.coefficients[2][axis].store(at, (to_end + to_start) * 2.0);
                squares = [
                    to_start.mul_add(to_start, squares[0]),
                    to_end.mul_add(to_end, squares[1]),
                ];
                let reach = to_start.abs().max(to_end.abs());
                (*least, *greatest) = (least.min(middle - reach), greatest.max(middle + reach));
            }
            // The longer half sets the count, as its taps lie furthest apart.
            let half = squares[0].max(squares[1]).sqrt();
            self.pairs.store(at, at_most(half * per_gap, most).max(1.0));
        }
        for (kept, [least, greatest]) in self.bounds.iter_mut().zip(bounds) {
            *kept = [least.reduce_min(), greatest.reduce_max()];
        }
        for at in vectors(AREA) {
            let pairs = self.pairs.load(simd, at);
            let root = (pairs * pairs).mul_sub(4.0, 1.0).sqrt();
            let inverse = (root * pairs).recip();
            self.steps.store(at, inverse * pairs);
            self.gains
                .store(at, inverse * root * (0.5 * segment.weight));
        }
        for (count, at) in self.counts.iter_mut().zip(vectors(AREA)) {
            let pairs = (segment.shares.load(simd, at).simd_gt(0.0))
                .select(self.pairs.load(simd, at), zero);
            *count = pairs.ceil().to_int::<i32x16<S>>().reduce_max() as u8;
        }
    }

    /// The pairs that any sample needs.
    pub fn count(&self) -> u8 {
        self.counts.into_iter().fold(0, u8::max)
    }

    /// For the vector at `at`, the weight of each tap of the pair with that `index`, and the positions of both.
    #[inline(always)]
    pub fn pair<S: Simd>(
        &self,
        simd: S,
        at: usize,
        index: f32,
    ) -> (f32x16<S>, [[f32x16<S>; 2]; 2]) {
        let share = (self.pairs.load(simd, at) - index).max(0.0).min(1.0);
        let way = (share.mul_add(0.5, index) * self.steps.load(simd, at)).min(0.5);
        let ([a, b, c], mut taps) = (&self.coefficients, [[way; 2]; 2]);
        for (axis, ((a, b), c)) in a.iter().zip(b).zip(c).enumerate() {
            let (slope, even) = (
                b.load(simd, at),
                c.load(simd, at).mul_add(way * way, a.load(simd, at)),
            );
            (taps[0][axis], taps[1][axis]) = (slope.mul_add(-way, even), slope.mul_add(way, even));
        }
        (share * self.gains.load(simd, at), taps)
    }
}
