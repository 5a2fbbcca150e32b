//! Anti-aliasing: reads an atlas at several probes over each sample's ellipse.
//! [`crate::warp::footprint`] describes the filter.

use arrayvec::ArrayVec;
use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::atlas::{Atlas, Sheet};
use super::ellipses::Ellipses;
use super::kernels;
use super::tile::{AREA, LANES, Positions, Tile, Values, WIDTH, vectors};
use super::windows::{Slots, Windows, fold};
use crate::picture::format::COMPONENTS;
use crate::warp::footprint::{
    FINEST_REACH, HANDOVER, LEVELS, LONG_REACH, MAX_PROBES, MAX_REACH, SHORT_REACH, SPACING,
};

const VECTORS: usize = AREA / LANES;

#[derive(Default)]
pub struct Footprints {
    pub ellipses: Ellipses,
    /// On the level that is being read.
    lines: Lines,
    total_weights: Tile,
    batch: Batch,
}

/// A line of probes for each sample.
#[derive(Default)]
struct Lines {
    /// The size of the level over that of level 0.
    scale: Tile,
    /// Of the level.
    share: Tile,
    /// In samples of the level, over the length of the ellipse's direction.
    spacing: Tile,
    /// The spacing over the reach.
    pace: Tile,
    /// Pairs of probes round the middle one, for each vector that has a share.
    pairs: [Option<u8>; VECTORS],
    /// Whether the level is the finer of the two.
    is_finer: bool,
}

/// What is known of the probes in some [`Windows`].
#[derive(Default)]
struct Batch {
    /// A pair has only the first.
    weights: Tile,
    values: Values,
    /// The first sample of each line, and its pairs.
    lines: ArrayVec<(usize, usize), VECTORS>,
}

impl Footprints {
    /// Averages `atlas` over the measured ellipses. With `has_middles`, `values` come as the
    /// middle probes of level 0, from some filter other than bilinear.
    #[simd]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        atlas: &Atlas,
        positions: &Positions,
        slots: &mut Slots,
        has_middles: bool,
        values: &mut Values,
    ) {
        let mut windows = Windows::new(atlas, slots);
        let components = atlas.sheet.form.components();
        let zero = f32x16::splat(simd, 0.0);
        for at in vectors(AREA) {
            let mut given = zero;
            if has_middles {
                let (scale, share) = choose_level(simd, &self.ellipses, at);
                given = scale
                    .simd_eq(1.0)
                    .select(share, scale.simd_eq(0.5).select(-share + 1.0, zero));
            }
            self.total_weights.store(at, given);
            for &component in components {
                let tile = &mut values[component % COMPONENTS];
                tile.store(at, tile.load(simd, at) * given);
            }
        }

        self.lines.choose_levels(simd, &self.ellipses);
        windows.expect_tile_below(simd, positions, self.lines.scale.0[(AREA + WIDTH) / 2]);
        loop {
            self.lines.space(simd, &self.ellipses);
            for (at, pairs) in vectors(AREA).zip(self.lines.pairs) {
                let Some(pairs) = pairs.map(usize::from) else {
                    continue;
                };
                if windows.room() < (2 * pairs + 1) * LANES {
                    self.batch.flush(simd, &mut windows, values);
                }
                self.weigh(simd, at, pairs, has_middles, windows.len());
                let (middle, step) = self.aim(simd, at, positions, &atlas.sheet);
                windows.push_line(self.lines.scale.load(simd, at), middle, step, pairs);
            }
            if !self.lines.hand_over(simd) {
                break;
            }
        }
        self.batch.flush(simd, &mut windows, values);

        for at in vectors(AREA) {
            let scale = self.total_weights.load(simd, at).recip();
            for &component in components {
                let tile = &mut values[component % COMPONENTS];
                tile.store(at, tile.load(simd, at) * scale);
            }
        }
    }

    /// Enters the line at `at` into the batch, from the probe `first` on.
    #[inline(always)]
    fn weigh<S: Simd>(
        &mut self,
        simd: S,
        at: usize,
        pairs: usize,
        has_middles: bool,
        first: usize,
    ) {
        let (share, pace) = (
            self.lines.share.load(simd, at),
            self.lines.pace.load(simd, at),
        );
        let mut total = share;
        if has_middles {
            total = self
                .lines
                .scale
                .load(simd, at)
                .simd_eq(1.0)
                .select(f32x16::splat(simd, 0.0), share);
        }
        self.batch.weights.store(first, total);
        let mut distance = pace;
        for pair in 0..pairs {
            // Short of 1, so that rounding gives no weight to a probe at the very end.
            let bell = (-distance).mul_add(distance, 0.999_999).max(0.0);
            let weight = bell * bell * share;
            self.batch
                .weights
                .store(first + (2 * pair + 1) * LANES, weight);
            total = weight.mul_add(2.0, total);
            distance += pace;
        }
        self.total_weights
            .store(at, self.total_weights.load(simd, at) + total);
        self.batch.lines.push((at, pairs));
    }

    /// The middle of the line at `at` and the step along it, in samples of its level.
    #[inline(always)]
    fn aim<S: Simd>(
        &self,
        simd: S,
        at: usize,
        positions: &Positions,
        sheet: &Sheet,
    ) -> ([f32x16<S>; 2], [f32x16<S>; 2]) {
        let (scale, spacing) = (
            self.lines.scale.load(simd, at),
            self.lines.spacing.load(simd, at),
        );
        let (mut middle, mut step) = ([scale; 2], [scale; 2]);
        for axis in 0..2 {
            let [position, sense] = fold(
                positions[axis].load(simd, at),
                sheet.size[axis] as f32,
                sheet.edge,
            );
            middle[axis] = (position + 0.5).mul_sub(scale, 0.5);
            step[axis] = self.ellipses.direction[axis].load(simd, at) * spacing.copysign(sense);
        }
        (middle, step)
    }
}

/// The scale of the coarser of a sample's two levels, and its share.
#[inline(always)]
fn choose_level<S: Simd>(simd: S, ellipses: &Ellipses, at: usize) -> (f32x16<S>, f32x16<S>) {
    let one = f32x16::splat(simd, 1.0);
    if ellipses.greatest[0] <= FINEST_REACH.powi(2) && ellipses.greatest[1] <= SHORT_REACH.powi(2) {
        return (one, one);
    }
    let long = ellipses.squares[0].load(simd, at).max(0.0);
    let short = ellipses.squares[1].load(simd, at);
    let early = long * FINEST_REACH.powi(-2);
    let either = (long * LONG_REACH.powi(-2)).min(early * early * early * early);
    level_for(either.max(short * SHORT_REACH.powi(-2)).sqrt())
}

/// Likewise.
#[inline(always)]
pub fn level_for<S: Simd>(coarseness: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    const EXPONENT: i32 = 0xff << 23;
    let coarseness = coarseness.max(0.75).min(0.75 * (1 << (LEVELS - 1)) as f32);
    // Negates the exponent, and takes 1 off it.
    let scale: f32x16<S> =
        (-(coarseness.bitcast::<i32x16<S>>() & EXPONENT) + (253 << 23)).bitcast();
    (
        scale,
        (coarseness * scale)
            .mul_sub(2.0 / HANDOVER, HANDOVER.recip())
            .min(1.0),
    )
}

impl Lines {
    #[inline(always)]
    fn choose_levels<S: Simd>(&mut self, simd: S, ellipses: &Ellipses) {
        for at in vectors(AREA) {
            let (scale, share) = choose_level(simd, ellipses, at);
            self.scale.store(at, scale);
            self.share.store(at, share);
        }
        (self.pairs, self.is_finer) = ([Some(0); VECTORS], false);
    }

    /// Goes on to the finer level. Returns whether that has any share.
    #[inline(always)]
    fn hand_over<S: Simd>(&mut self, simd: S) -> bool {
        if std::mem::replace(&mut self.is_finer, true) {
            return false;
        }
        for (at, pairs) in vectors(AREA).zip(&mut self.pairs) {
            let share = self.share.load(simd, at);
            if pairs.take_if(|_| share.simd_eq(1.0).all_true()).is_none() {
                self.share.store(at, -share + 1.0);
                self.scale
                    .store(at, (self.scale.load(simd, at) * 2.0).min(1.0));
            }
        }
        self.pairs.iter().any(Option::is_some)
    }

    #[inline(always)]
    fn space<S: Simd>(&mut self, simd: S, ellipses: &Ellipses) {
        let least = f32x16::splat(simd, SPACING[0]);
        for (at, pairs) in vectors(AREA).zip(&mut self.pairs) {
            let Some(pairs) = pairs else { continue };
            let reach =
                ellipses.squares[0].load(simd, at).max(0.0).sqrt() * self.scale.load(simd, at);
            // A lane with no share must not call for more probes.
            let reach = self
                .share
                .load(simd, at)
                .simd_gt(0.0)
                .select(reach.max(least).min(MAX_REACH), least);
            let few = (reach * SPACING[0].recip()).min(2.0);
            let steps = (reach * SPACING[1].recip())
                .min((MAX_PROBES + 1) as f32)
                .max(few);
            *pairs = (steps - 1e-4)
                .to_int::<i32x16<S>>()
                .reduce_max()
                .min(MAX_PROBES as i32) as u8;

            let [x, y] = [
                ellipses.direction[0].load(simd, at),
                ellipses.direction[1].load(simd, at),
            ];
            let length = x.mul_add(x, y * y).sqrt();
            let both = (steps * length).recip();
            self.pace.store(at, both * length);
            self.spacing.store(at, both * reach);
        }
    }
}

impl Batch {
    /// Adds the probes to their samples' `sums`.
    #[inline(always)]
    fn flush<S: Simd>(&mut self, simd: S, windows: &mut Windows, sums: &mut Values) {
        let form = &windows.sheet.form;
        kernels::best(*form, 2)(simd, windows, &mut self.values);
        for &component in form.components() {
            let (values, sums) = (
                &self.values[component % COMPONENTS],
                &mut sums[component % COMPONENTS],
            );
            let mut probe = 0;
            for &(at, pairs) in &self.lines {
                let mut sum = values
                    .load(simd, probe)
                    .mul_add(self.weights.load(simd, probe), sums.load(simd, at));
                probe += LANES;
                for _ in 0..pairs {
                    let both = values.load(simd, probe) + values.load(simd, probe + LANES);
                    sum = both.mul_add(self.weights.load(simd, probe), sum);
                    probe += 2 * LANES;
                }
                sums.store(at, sum);
            }
        }
        self.lines.clear();
        windows.clear();
    }
}
