//! Fades a tile of each layer, and adds the layers up.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::simd::tile::{AREA, Tile, Values, WIDTH, along, vectors};
use crate::picture::format::COMPONENTS;
use crate::picture::layout::Grid;
use crate::warp::plan::Plan;

/// Adds the `values` of a source's layer to the `sum`, which the first source starts. The tile lies at
/// `corner` of `grid`.
#[simd]
pub fn add<S: Simd>(
    simd: S,
    (plan, source): (&Plan, usize),
    (grid, corner): (&Grid, [usize; 2]),
    components: &[usize],
    values: &Values,
    sum: &mut Values,
) {
    let layer = &plan.layers[source];
    let mut shares = Tile([layer.fade.amount; AREA]);
    if let Some(gradient) = layer.fade.gradient(grid) {
        let ys = along(simd, gradient.lines[1], corner[1]);
        for column in vectors(WIDTH) {
            let x = along(simd, gradient.lines[0], corner[0] + column);
            for (row, square) in (ys * ys).to_array().into_iter().enumerate() {
                let way = x
                    .mul_add(x, square)
                    .sqrt()
                    .mul_add(gradient.slope, gradient.base);
                let way = way.max(0.0).min(1.0);
                shares.store(row * WIDTH + column, way * way * way.mul_add(-2.0, 3.0));
            }
        }
    }
    for &component in components {
        let component = component % COMPONENTS;
        let (values, sum, fill) = (
            &values[component],
            &mut sum[component],
            plan.fill[component],
        );
        for at in vectors(AREA) {
            let faded = shares.load(simd, at) * layer.weight;
            let earlier = if source > 0 {
                sum.load(simd, at)
            } else {
                f32x16::splat(simd, 0.0)
            };
            let kept = -faded + layer.weight;
            sum.store(
                at,
                values
                    .load(simd, at)
                    .mul_add(kept, faded.mul_add(fill, earlier)),
            );
        }
    }
}
