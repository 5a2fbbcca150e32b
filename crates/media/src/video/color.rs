//! Converts frames to other primaries and another transfer function, between SDR and HDR too.

use anyhow::{Context, Result};
use ffmpeg::color::TransferCharacteristic as Transfer;
use ffmpeg::format::Pixel;
use moxcms::{CicpColorPrimaries, ColorProfile};
use screenwarp_engine::picture::hdr::{HLG_PEAK, HLG_SYSTEM_GAMMA, PQ_PEAK, WHITE};

use super::format::VideoFormat;
use super::frame::VideoFrame;

/// Light rolls off above this share of the most that the output can show.
const KNEE: f32 = 0.75;

const TOP: f32 = u16::MAX as f32;

/// The light that a display gives for a signal from 0 to 1, where SDR's white is 1.
fn light(transfer: Transfer, signal: f32) -> f32 {
    match transfer {
        Transfer::SMPTE2084 => {
            let power = signal.powf(32.0 / 2523.0);
            let share = (128.0 * power - 107.0).max(0.0) / (2413.0 - 2392.0 * power);
            share.powf(16384.0 / 2610.0) * PQ_PEAK as f32 / WHITE as f32
        }
        // On a display of 1000 cd/m², with its gamma on each channel as in FFmpeg's zscale.
        Transfer::ARIB_STD_B67 => {
            let scene = match signal <= 0.5 {
                true => signal * signal / 3.0,
                false => (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
            };
            scene.powf(HLG_SYSTEM_GAMMA as f32) * HLG_PEAK as f32 / WHITE as f32
        }
        Transfer::Linear => signal,
        Transfer::Log => 10f32.powf(2.0 * (signal - 1.0)),
        Transfer::LogSqrt => 10f32.powf(2.5 * (signal - 1.0)),
        Transfer::SMPTE428 => signal.powf(2.6),
        _ => signal.powf(2.4),
    }
}

fn profile(format: &VideoFormat) -> ColorProfile {
    let mut own = ColorProfile::new_srgb().cicp.expect("sRGB has code points");
    own.color_primaries = match format.code_points() {
        [0 | 2 | 3, 16 | 18] => CicpColorPrimaries::Bt2020,
        [0 | 2 | 3, _] => CicpColorPrimaries::Bt709,
        [code, _] => code.try_into().unwrap_or(own.color_primaries),
    };
    ColorProfile::new_from_cicp(own)
}

pub struct ColorConverter {
    /// For each code, the light as a share of the most that the output can show.
    to_light: Vec<f32>,
    matrix: [[f32; 3]; 3],
    /// For the fourth root of such a share, the output's code.
    to_code: Vec<u16>,
    /// `None` if the input is never brighter than the output can be.
    knee: Option<f32>,
    to: VideoFormat,
}

impl ColorConverter {
    /// The format of the frames that it takes and gives.
    pub const PIXEL: Pixel = Pixel::RGBA64LE;

    pub fn new(from: &VideoFormat, to: &VideoFormat) -> Self {
        let peak = light(to.transfer, 1.0);
        let [to_light, shown] = [from, to].map(|format| {
            Vec::from_iter(
                (0..=u16::MAX).map(|code| light(format.transfer, f32::from(code) / TOP) / peak),
            )
        });
        let code = |root: u16| {
            let share = (f32::from(root) / TOP).powi(4);
            shown
                .partition_point(|&level| level < share)
                .min(u16::MAX.into()) as u16
        };
        Self {
            knee: (light(from.transfer, 1.0) > peak).then_some(KNEE),
            matrix: (profile(from).transform_matrix(&profile(to)).v)
                .map(|row| row.map(|weight| weight as f32)),
            to_code: (0..=u16::MAX).map(code).collect(),
            to: *to,
            to_light,
        }
    }

    pub fn convert(&self, frame: &VideoFrame) -> Result<VideoFrame> {
        let format = Some(frame.format()).filter(|format| format.pixel == Self::PIXEL);
        let format = format.context("colours are converted only in RGB")?;
        let mut output = VideoFrame::blank(&format)?.with_props_of(frame)?;
        output.label(&VideoFormat {
            primaries: self.to.primaries,
            transfer: self.to.transfer,
            ..format
        });
        let ([old, ..], [mut new, ..]) = (frame.planes(), output.planes_mut());
        let [width, height] = format.size.map(|side| side as usize);
        for row in 0..height {
            let pixels = new.row(row, 8 * width).as_chunks_mut::<8>().0.iter_mut();
            for (new, old) in pixels.zip(old.row(row, 8 * width).as_chunks::<8>().0) {
                *new = bytemuck::cast(self.pixel(bytemuck::cast(*old)));
            }
        }
        Ok(output)
    }

    fn pixel(&self, [red, green, blue, alpha]: [u16; 4]) -> [u16; 4] {
        let [r, g, b] = [red, green, blue].map(|code| self.to_light[usize::from(code)]);
        let light = self.matrix.map(|row| row[0] * r + row[1] * g + row[2] * b);
        // One gain for all three keeps the hue. The curve leaves the knee smoothly, and never reaches 1.
        let most = light[0].max(light[1]).max(light[2]);
        let gain = match self.knee {
            Some(knee) if most > knee => {
                (1.0 - (1.0 - knee).powi(2) / (most + 1.0 - 2.0 * knee)) / most
            }
            _ => 1.0,
        };
        // The cast clips what lies outside the output's gamut.
        let [red, green, blue] = light.map(|channel| {
            self.to_code[usize::from(((channel * gain).sqrt().sqrt() * TOP + 0.5) as u16)]
        });
        [red, green, blue, alpha]
    }
}
