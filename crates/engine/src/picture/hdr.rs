//! Places an sRGB colour in PQ or HLG video, as ITU-R BT.2408 recommends.

use super::luma::BT709_LUMA;

/// The cd/m² of sRGB's white.
pub const WHITE: f64 = 203.0;
/// The cd/m² at the top of PQ's range, and on HLG's reference display.
pub const PQ_PEAK: f64 = 10_000.0;
pub const HLG_PEAK: f64 = 1000.0;
pub const HLG_SYSTEM_GAMMA: f64 = 1.2;

/// These take linear sRGB to other primaries.
const TO_BT709: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
const TO_P3: Matrix = [
    [0.822462, 0.177538, 0.0],
    [0.033194, 0.966806, 0.0],
    [0.017083, 0.072397, 0.910520],
];
const TO_BT2020: Matrix = [
    [0.627404, 0.329283, 0.043313],
    [0.069097, 0.919541, 0.011362],
    [0.016391, 0.088013, 0.895596],
];

type Matrix = [[f64; 3]; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hdr {
    pub transfer: Transfer,
    from_srgb: &'static Matrix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Pq,
    Hlg,
}

impl Hdr {
    /// From the code points of ITU-T H.273, which GStreamer and FFmpeg both know. `None` for SDR.
    pub fn from_h273(transfer: u32, primaries: u32) -> Option<Self> {
        Some(Self {
            transfer: match transfer {
                16 => Transfer::Pq,
                18 => Transfer::Hlg,
                _ => return None,
            },
            from_srgb: match primaries {
                // Those of SD television are close to BT.709's.
                1 | 5..=7 => &TO_BT709,
                11 | 12 => &TO_P3,
                _ => &TO_BT2020,
            },
        })
    }

    /// Red, green and blue go from 0 to 1, before and after.
    pub(super) fn encode(self, srgb: [f64; 3]) -> [f64; 3] {
        let light = srgb.map(|value| WHITE * srgb_to_linear(value));
        let weighted = |weights: [f64; 3]| (0..3).map(|at| weights[at] * light[at]).sum::<f64>();
        let converted = self.from_srgb.map(weighted);
        match self.transfer {
            Transfer::Pq => converted.map(|light| pq(light / PQ_PEAK)),
            Transfer::Hlg => {
                // The display applies its system gamma to the luminance, so that is undone here.
                let luminance = (weighted(BT709_LUMA) / HLG_PEAK).max(f64::MIN_POSITIVE);
                let gain = luminance.powf(HLG_SYSTEM_GAMMA.recip() - 1.0) / HLG_PEAK;
                converted.map(|light| hlg(gain * light))
            }
        }
    }
}

fn srgb_to_linear(value: f64) -> f64 {
    match value <= 0.04045 {
        true => value / 12.92,
        false => ((value + 0.055) / 1.055).powf(2.4),
    }
}

/// BT.2100's inverse EOTF, for display light from 0 to 1.
fn pq(light: f64) -> f64 {
    let power = light.powf(2610.0 / 16384.0);
    ((107.0 + 2413.0 * power) / (128.0 + 2392.0 * power)).powf(2523.0 / 32.0)
}

/// BT.2100's OETF, for scene light from 0 to 1.
fn hlg(light: f64) -> f64 {
    match light <= 1.0 / 12.0 {
        true => (3.0 * light).sqrt(),
        false => 0.17883277 * (12.0 * light - 0.28466892).ln() + 0.55991073,
    }
}
