//! The animated noise: a few plane waves that cross each other, as ripples do on water.
//!
//! Time only moves each wave's phase, which is reduced to one turn in f64, so the noise is as
//! smooth after a month as at the start.

use std::f64::consts::TAU;

/// Each axis has an RMS of at least 1 / sqrt(2 * WAVES) times its greatest offset.
pub const WAVES: usize = 8;

/// Moves the point p by `amplitude * sin(TAU * (frequency . p + phase))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wave {
    /// Turns per unit.
    pub frequency: [f64; 2],
    /// Units.
    pub amplitude: [f64; 2],
    /// Turns.
    pub phase: f64,
}

/// Waves that move a point by at most `greatest` units, with `scale` features a unit, after `changes`
/// changes. A feature, and a change, are about half a turn.
pub fn waves(seed: u32, greatest: f64, scale: f64, changes: f64) -> [Wave; WAVES] {
    let mut random = SplitMix(seed.into());
    let mut waves: [Wave; WAVES] = std::array::from_fn(|index| {
        // One heading from each sector, and rates from separate bands, so that no seed gives
        // parallel stripes or waves that move as one.
        let heading = TAU * (index as f64 + random.next()) / WAVES as f64;
        let band = (index * 3 % WAVES) as f64 + random.next();
        let pitch = 0.6 + 0.8 * band / WAVES as f64;
        let direction = heading + TAU * 0.25 * (random.next() - 0.5);
        let frequency = 0.5 * scale * pitch;
        Wave {
            frequency: [frequency * heading.cos(), frequency * heading.sin()],
            amplitude: [direction.cos(), direction.sin()],
            phase: (random.next() + 0.5 * pitch.sqrt() * changes).fract(),
        }
    });
    for axis in 0..2 {
        let reach: f64 = waves.iter().map(|wave| wave.amplitude[axis].abs()).sum();
        for wave in &mut waves {
            wave.amplitude[axis] *= greatest / reach;
        }
    }
    waves
}

/// SplitMix64. It is ours rather than a crate's because a seed must look the same in every release.
struct SplitMix(u64);

impl SplitMix {
    /// Uniform in 0..1.
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }
}
