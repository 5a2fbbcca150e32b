//! Anti-aliasing: reads an atlas at several probes over each sample's ellipse.
//! [`crate::warp::footprint`] describes the filter.

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::atlas::{Atlas, Sheet};
use super::ellipses::Ellipses;
use super::locate::fold;
use super::probes::{Line, Probes};
use super::tile::{AREA, Positions, Tile, Values, WIDTH, vectors};
use super::windows::Windows;
use crate::picture::format::COMPONENTS;
use crate::warp::footprint::{
    FINEST_REACH, HANDOVER, LEVELS, LONG_REACH, MAX_PROBES, MAX_REACH, SHORT_REACH, SPACING,
};

#[derive(Default)]
pub struct Footprints {
    pub ellipses: Ellipses,
    /// The size of each sample's coarser level over that of level 0, and that level's share.
    scales: Tile,
    shares: Tile,
    offsets: Tile<u32>,
    probes: Probes,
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
        has_middles: bool,
        values: &mut Values,
    ) {
        let (sheet, ellipses, probes) = (&atlas.sheet, &self.ellipses, &mut self.probes);
        let components = sheet.form.components();
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        for at in vectors(AREA) {
            let (scale, share) = choose_level(simd, ellipses, at);
            self.scales.store(at, scale);
            self.shares.store(at, share);
            probes.arm_weights.store(at, zero);
        }
        for &component in components {
            let tile = &mut values[component % COMPONENTS];
            for at in vectors(AREA) {
                let mut given = zero;
                if has_middles {
                    let (scale, share) = (self.scales.load(simd, at), self.shares.load(simd, at));
                    let as_finer = scale.simd_eq(0.5).select(one - share, zero);
                    given = tile.load(simd, at) * scale.simd_eq(1.0).select(share, as_finer);
                }
                tile.store(at, given);
            }
        }

        let mut windows = Windows::new(atlas, &mut self.offsets);
        windows.expect_tile_below(simd, positions, self.scales.0[(AREA + WIDTH) / 2]);
        if need_only_the_source(ellipses) {
            // With these constants, much of the work falls away.
            for at in vectors(AREA) {
                let line = lay(ellipses, at, (positions, sheet), [one, one], has_middles);
                probes.push(&mut windows, at, line, values);
            }
        } else {
            for (is_finer, at) in [false, true]
                .into_iter()
                .flat_map(|is_finer| vectors(AREA).map(move |at| (is_finer, at)))
            {
                let (scale, share) = (self.scales.load(simd, at), self.shares.load(simd, at));
                let level = match is_finer {
                    false => [scale, share],
                    true if share.simd_eq(1.0).all_true() => continue,
                    true => [(scale * 2.0).min(1.0), one - share],
                };
                let line = lay(ellipses, at, (positions, sheet), level, has_middles);
                probes.push(&mut windows, at, line, values);
            }
        }
        probes.flush(simd, &mut windows, values);

        for &component in components {
            let tile = &mut values[component % COMPONENTS];
            for at in vectors(AREA) {
                // The middle probes of the two levels weigh 1 together.
                let total = probes.arm_weights.load(simd, at) + 1.0;
                tile.store(at, tile.load(simd, at) / total);
            }
        }
    }
}

/// The probes for the vector at `at` on one of its levels.
#[inline(always)]
fn lay<S: Simd>(
    ellipses: &Ellipses,
    at: usize,
    (positions, sheet): (&Positions, &Sheet),
    [scale, share]: [f32x16<S>; 2],
    has_middles: bool,
) -> Line<S> {
    let simd = scale.simd;
    let least = f32x16::splat(simd, SPACING[0]);
    let reach = ellipses.long.load(simd, at) * scale;
    // A lane with no share must not call for more probes.
    let reach = share
        .simd_gt(0.0)
        .select(reach.max(least).min(MAX_REACH), least);
    let few = (reach * SPACING[0].recip()).min(2.0);
    let steps = (reach * SPACING[1].recip())
        .min((MAX_PROBES + 1) as f32)
        .max(few);
    let count = (steps - 1e-4)
        .to_int::<i32x16<S>>()
        .reduce_max()
        .clamp(0, MAX_PROBES as i32) as usize;

    let direction = [
        ellipses.direction[0].load(simd, at),
        ellipses.direction[1].load(simd, at),
    ];
    let length = direction[0]
        .mul_add(direction[0], direction[1] * direction[1])
        .sqrt();
    let both = (steps * length).recip();
    let pace = both * length;
    let (mut middle, mut step) = ([scale; 2], [scale; 2]);
    for axis in 0..2 {
        let position = positions[axis].load(simd, at);
        let [position, sense] = fold(position, sheet.size[axis] as f32, sheet.edge);
        middle[axis] = position;
        step[axis] = direction[axis] * (reach * both).copysign(sense);
    }
    let weight = match has_middles {
        true => scale.simd_eq(1.0).select(f32x16::splat(simd, 0.0), share),
        false => share,
    };
    Line {
        scale,
        middle,
        weight,
        step,
        pace,
        share,
        count,
    }
}

fn need_only_the_source(ellipses: &Ellipses) -> bool {
    ellipses.greatest[0] <= FINEST_REACH && ellipses.greatest[1] <= SHORT_REACH.powi(2)
}

/// The scale of the coarser of a sample's two levels, and its share.
#[inline(always)]
fn choose_level<S: Simd>(simd: S, ellipses: &Ellipses, at: usize) -> (f32x16<S>, f32x16<S>) {
    let one = f32x16::splat(simd, 1.0);
    if need_only_the_source(ellipses) {
        return (one, one);
    }
    let long = ellipses.long.load(simd, at);
    let early = long * long * FINEST_REACH.powi(-2);
    let mut coarseness = (long * LONG_REACH.recip()).min(early * early);
    if ellipses.greatest[1] > SHORT_REACH.powi(2) {
        let short = ellipses.short_squares.load(simd, at).max(0.0).sqrt();
        coarseness = coarseness.max(short * SHORT_REACH.recip());
    }
    level_for(coarseness)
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
