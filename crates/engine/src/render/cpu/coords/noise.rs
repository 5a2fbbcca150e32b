//! The noise's stage.

use std::f32::consts::TAU;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::render::cpu::fast_path::FastPath;
use crate::render::cpu::simd::math::sin_cos;
use crate::render::cpu::simd::tile::{
    AREA, HEIGHT, LANES, Positions, WIDTH, counting_from, vectors,
};
use crate::warp::grid_subframe::GridSubframe;
use crate::warp::noise::{WAVES, Wave};

/// From a tile's middle to its first and last rows.
const HALF: f32 = 0.5 * (HEIGHT - 1) as f32;

/// Samples by which cubics may miss the offset.
const MAX_ERROR: f32 = 1.0 / 512.0;

/// A wave over the samples of a grid.
#[derive(Clone, Copy)]
struct GridWave {
    /// Turns at the first sample, and from one sample to the next across and down.
    start: f64,
    steps: [f64; 2],
    /// Samples, by axis.
    reach: [f32; 2],
}

pub struct Noise {
    waves: [GridWave; WAVES],
    /// Whether a cubic down each column of a tile follows the offset.
    is_smooth: bool,
}

impl Noise {
    pub fn new(waves: &[Wave; WAVES], on_grid: &GridSubframe) -> Self {
        let [x, y] = on_grid.output;
        let waves = waves.map(|wave| GridWave {
            start: wave.phase + wave.frequency[0] * x.origin + wave.frequency[1] * y.origin,
            steps: [wave.frequency[0] * x.step, wave.frequency[1] * y.step],
            reach: [0, 1]
                .map(|axis| (wave.amplitude[axis] * on_grid.samples_per_unit[axis]) as f32),
        });
        let errors = waves.iter().map(|wave| {
            let radians = (TAU * HALF * wave.steps[1] as f32).abs();
            wave.reach[0].abs().max(wave.reach[1].abs())
                * (radians.powi(4) / 192.0 + radians.powi(5) / 120.0)
        });
        Self {
            waves,
            is_smooth: errors.sum::<f32>() <= MAX_ERROR,
        }
    }

    /// Adds the offset to the tile whose first sample has the indices `corner`.
    #[inline(always)]
    pub fn add_offset<S: Simd>(&self, simd: S, corner: [usize; 2], positions: &mut Positions) {
        match self.is_smooth {
            true => add_cubics(simd, &self.waves, corner, positions),
            false => add_sines(simd, &self.waves, corner, positions),
        }
    }
}

impl GridWave {
    /// Within half a turn of 0.
    #[inline(always)]
    fn turns_at(&self, corner: [usize; 2]) -> f32 {
        let [x, y] = corner.map(|index| f64::from(index as u32));
        let turns = self.start + self.steps[0] * x + self.steps[1] * y;
        (turns - turns.round_ties_even()) as f32
    }
}

/// Taylor's series about the middle row. As in Chebyshev's, the lower terms stand in for the fourth power.
#[simd]
fn add_cubics<S: Simd>(
    simd: S,
    waves: &[GridWave; WAVES],
    corner: [usize; 2],
    positions: &mut Positions,
) {
    FastPath::SmoothNoise.note();
    // By vector of columns, axis and power.
    let mut cubics = [[[f32x16::splat(simd, 0.0); 4]; 2]; WIDTH / LANES];
    for wave in waves {
        let [across, down] = wave.steps.map(|step| step as f32);
        let (middle, radians) = (down.mul_add(HALF, wave.turns_at(corner)), TAU * HALF * down);
        let (square, fourth) = (radians * radians, radians.powi(4) * (1.0 / 24.0));
        let terms = [
            1.0 - 0.125 * fourth,
            radians,
            fourth - 0.5 * square,
            radians * square * (-1.0 / 6.0),
        ];
        for (column, cubics) in vectors(WIDTH).zip(&mut cubics) {
            let (sin, cos) = sin_cos(simd, counting_from(simd, column).mul_add(across, middle));
            for (power, term) in terms.into_iter().enumerate() {
                let height = if power % 2 == 0 { sin } else { cos } * term;
                for (cubic, reach) in cubics.iter_mut().zip(wave.reach) {
                    cubic[power] = height.mul_add(reach, cubic[power]);
                }
            }
        }
    }
    for (column, cubics) in vectors(WIDTH).zip(cubics) {
        for (tile, [a, b, c, d]) in positions.iter_mut().zip(cubics) {
            for row in 0..HEIGHT {
                let (at, way) = (row * WIDTH + column, row as f32 / HALF - 1.0);
                tile.store(
                    at,
                    d.mul_add(way, c).mul_add(way, b).mul_add(way, a) + tile.load(simd, at),
                );
            }
        }
    }
}

/// A wave's phase is a sum of a column's part and a row's part, so sines are needed only for
/// each column and each row: sin(a + b) = sin a cos b + cos a sin b.
#[simd]
fn add_sines<S: Simd>(
    simd: S,
    waves: &[GridWave; WAVES],
    corner: [usize; 2],
    [xs, ys]: &mut Positions,
) {
    let mut columns = [[[0.0; WIDTH]; 2]; WAVES];
    let mut rows = [[[0.0; HEIGHT]; 2]; WAVES];
    for (index, wave) in waves.iter().enumerate() {
        tabulate(
            simd,
            wave.turns_at(corner),
            wave.steps[0],
            &mut columns[index],
        );
        tabulate(simd, 0.0, wave.steps[1], &mut rows[index]);
    }

    for at in vectors(AREA) {
        let (row, column) = (at / WIDTH, at % WIDTH);
        let lanes = column..column + LANES;
        let (mut x, mut y) = (xs.load(simd, at), ys.load(simd, at));
        for index in 0..WAVES {
            let sin = f32x16::from_slice(simd, &columns[index][0][lanes.clone()]);
            let cos = f32x16::from_slice(simd, &columns[index][1][lanes.clone()]);
            let height = sin.mul_add(rows[index][1][row], cos * rows[index][0][row]);
            x = height.mul_add(waves[index].reach[0], x);
            y = height.mul_add(waves[index].reach[1], y);
        }
        xs.store(at, x);
        ys.store(at, y);
    }
}

/// The sines and cosines of `start`, `start + step` and so on, in turns.
#[inline(always)]
fn tabulate<S: Simd, const N: usize>(simd: S, start: f32, step: f64, table: &mut [[f32; N]; 2]) {
    for at in vectors(N) {
        let turns = counting_from(simd, at).mul_add(step as f32, start);
        let (sin, cos) = sin_cos(simd, turns);
        sin.store_slice(&mut table[0][at..at + LANES]);
        cos.store_slice(&mut table[1][at..at + LANES]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::table::Params;
    use crate::picture::format::Format;
    use crate::picture::layout::{Layout, Picture};
    use crate::warp::assets::Assets;
    use crate::warp::plan::Plan;

    #[test]
    fn cubics_stay_close_to_the_waves_that_they_stand_in_for() {
        let (mut random, simd) = (fastrand::Rng::with_seed(2), fearless_simd::Fallback::new());
        let picture = Picture::plain(Format::by_name("GRAY8").unwrap(), [1920, 1080]);
        let (plan, layout) = (
            Plan::still(picture, Params::default(), &Assets::default()),
            Layout::whole(picture),
        );
        let on_grid = GridSubframe::new(
            &plan.layers[0].subframes[0],
            &layout.grids[0],
            &layout.grids[0],
        );
        let mut smooth = 0;
        for seed in 0..200 {
            let waves = crate::warp::noise::waves(
                seed,
                0.01_f64.powf(random.f64()),
                20.0 * random.f64(),
                3.3,
            );
            let (noise, corner) = (
                Noise::new(&waves, &on_grid),
                picture.size.map(|side| random.usize(..side)),
            );
            let [mut found, mut exact]: [Positions; 2] = Default::default();
            noise.add_offset(simd, corner, &mut found);
            add_sines(simd, &noise.waves, corner, &mut exact);
            smooth += usize::from(FastPath::SmoothNoise.was_taken());
            let errors = found
                .iter()
                .zip(&exact)
                .flat_map(|(a, b)| a.0.iter().zip(&b.0));
            let worst = errors.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            assert!(worst <= 2.0 * MAX_ERROR, "{seed}: {worst}");
        }
        assert!((40..160).contains(&smooth), "{smooth}");
    }
}
