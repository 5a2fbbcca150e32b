//! Anti-aliasing: runs the sampler at several probes over each sample's footprint in the source.

use fearless_simd::{f32x16, prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::sample::{Filter, Sampler};
use super::source::Source;
use super::tile::{AREA, Positions, Tile, Values, WIDTH, counting_from, vectors};
use crate::warp::footprint::{MAX_PROBES, MAX_SLOPE, REACH, SPACING};

/// One axis of the footprints of a tile.
#[derive(Default)]
struct Axis {
    /// From one probe to the next, in sample indices.
    step: Positions,
    /// (spacing / reach)^2, at most 1.
    falloff: Tile,
    /// Probes on each side of the middle that have weight anywhere in the tile.
    probes: i32,
}

#[derive(Default)]
pub struct Footprints {
    /// The long axis, then the short one.
    axes: [Axis; 2],
    probe_positions: Positions,
    probe_weights: Tile,
    probe_values: Values,
    total_weights: Tile,
}

impl Footprints {
    /// Finds the footprints of the tile whose first sample has the indices `corner`.
    #[simd]
    pub fn measure<S: Simd>(&mut self, simd: S, corner: [usize; 2], [xs, ys]: &Positions) {
        let zero = f32x16::splat(simd, 0.0);
        let swap_pairs = u8x64::from_fn(simd, |byte| (byte % 16) as u8 ^ 4);
        let mut longest = [zero; 2];
        for at in vectors(AREA) {
            // The Jacobian, from the neighbours in a 2x2 block. Signs cancel in the products.
            let (x, y) = (xs.load(simd, at), ys.load(simd, at));
            let x_across = x - x.swizzle_dyn_within_blocks(swap_pairs);
            let y_across = y - y.swizzle_dyn_within_blocks(swap_pairs);
            let x_down = x - xs.load(simd, at ^ WIDTH);
            let y_down = y - ys.load(simd, at ^ WIDTH);
            let mut slopes = [x_across, y_across, x_down, y_down];
            for slope in &mut slopes {
                *slope = slope.max(-MAX_SLOPE).min(MAX_SLOPE);
            }
            let [x_across, y_across, x_down, y_down] = slopes;

            // The ellipse's axes are the eigenvectors of J times its transpose.
            let xx = x_across.mul_add(x_across, x_down * x_down);
            let yy = y_across.mul_add(y_across, y_down * y_down);
            let xy = x_across.mul_add(y_across, x_down * y_down);
            let (mean, lean) = ((xx + yy) * 0.5, (xx - yy) * 0.5);
            let spread = lean.mul_add(lean, xy * xy).sqrt();
            let larger = lean.abs() + spread + 1e-9;
            let wide = lean.simd_ge(0.0);
            let long = [wide.select(larger, xy), wide.select(xy, larger)];
            let length_squared = larger.mul_add(larger, xy * xy);

            let stays = x.simd_eq(counting_from(simd, corner[0] + at % WIDTH))
                & y.simd_eq((corner[1] + at / WIDTH) as f32);
            let axes = [(long, mean + spread), ([-long[1], long[0]], mean - spread)];
            // Lengths stay squared, as roots are slow.
            for (index, (direction, stretch)) in axes.into_iter().enumerate() {
                let axis = &mut self.axes[index];
                let reach = stays.select(zero, stretch - 1.0) * REACH.powi(2);
                if reach.simd_le(SPACING.powi(2)).all_true() {
                    axis.falloff.store(at, zero + 1.0);
                    continue;
                }
                let reach = reach.max(SPACING.powi(2));
                let spacing =
                    (reach * ((MAX_PROBES[index] + 1) as f32).powi(-2)).max(SPACING.powi(2));
                let scale = (spacing / length_squared).sqrt();
                axis.step[0].store(at, direction[0] * scale);
                axis.step[1].store(at, direction[1] * scale);
                axis.falloff.store(at, spacing / reach);
                longest[index] = longest[index].max(reach);
            }
        }
        for (index, axis) in self.axes.iter_mut().enumerate() {
            let spacings = (longest[index].reduce_max().sqrt() / SPACING).ceil() as i32;
            axis.probes = spacings.clamp(1, MAX_PROBES[index] + 1) - 1;
        }
    }

    /// As [`Sampler::sample`], but averaged over the measured footprints.
    #[simd]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        sampler: &mut Sampler,
        source: &Source,
        filter: Filter,
        positions: &Positions,
        values: &mut Values,
    ) {
        sampler.sample(simd, source, filter, positions, values);
        let [long, short] = [self.axes[0].probes, self.axes[1].probes];
        if long == 0 {
            return;
        }
        let components = source.layer.components.into_iter().flatten();
        self.total_weights.0.fill(1.0);
        for across in -short..=short {
            for along in (-long..=long).filter(|&along| (along, across) != (0, 0)) {
                self.place_probe(simd, [along as f32, across as f32], positions);
                let probed = &mut self.probe_values;
                sampler.sample(simd, source, filter, &self.probe_positions, probed);
                for component in components.clone() {
                    let (sum, probed) = (&mut values[component], &probed[component]);
                    for at in vectors(AREA) {
                        let weight = self.probe_weights.load(simd, at);
                        sum.store(
                            at,
                            weight.mul_add(probed.load(simd, at), sum.load(simd, at)),
                        );
                    }
                }
            }
        }
        for component in components {
            let sum = &mut values[component];
            for at in vectors(AREA) {
                sum.store(at, sum.load(simd, at) / self.total_weights.load(simd, at));
            }
        }
    }

    /// `probe` counts steps from the middle along each axis.
    #[inline(always)]
    fn place_probe<S: Simd>(&mut self, simd: S, probe: [f32; 2], [xs, ys]: &Positions) {
        for at in vectors(AREA) {
            let (mut x, mut y) = (xs.load(simd, at), ys.load(simd, at));
            let mut weight = f32x16::splat(simd, 1.0);
            for (axis, steps) in self.axes.iter().zip(probe) {
                if steps != 0.0 {
                    x = axis.step[0].load(simd, at).mul_add(steps, x);
                    y = axis.step[1].load(simd, at).mul_add(steps, y);
                    let bell = axis
                        .falloff
                        .load(simd, at)
                        .mul_add(-steps * steps, 1.0)
                        .max(0.0);
                    weight *= bell * bell;
                }
            }
            self.probe_positions[0].store(at, x);
            self.probe_positions[1].store(at, y);
            self.probe_weights.store(at, weight);
            let total = self.total_weights.load(simd, at) + weight;
            self.total_weights.store(at, total);
        }
    }
}
