//! Reads a padded source at one point for each sample of a tile.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::kernels::{Kernel, with_kernel};
use super::windows::{TapAddresses, VECTORS, Windows};
use crate::params::choices::Interpolation;
use crate::picture::format::COMPONENTS;
use crate::render::cpu::coords::path::Path;
use crate::render::cpu::simd::gather::LANES;
use crate::render::cpu::simd::tile::{HEIGHT, Positions, Values, WIDTH};
use crate::render::cpu::source::padded::{BORDER, PaddedSource};

#[derive(Default)]
pub struct Sampler {
    addresses: TapAddresses,
    positions: Positions,
}

impl Sampler {
    #[inline(always)]
    pub fn sample<S: Simd>(
        &mut self,
        simd: S,
        padded: &PaddedSource,
        interpolation: Interpolation,
        path: Path,
        values: &mut Values,
    ) {
        let (texel_format, windows) = (
            padded.source_layout.texel_format,
            &self.locate(simd, padded, interpolation, path),
        );
        match interpolation {
            Interpolation::Bicubic => {
                with_kernel!(texel_format, 4, K => filter::<S, K>(simd, windows, values))
            }
            _ => with_kernel!(texel_format, 2, K => filter::<S, K>(simd, windows, values)),
        }
    }

    /// The windows for `interpolation`. Those for `nearest` are to be filtered bilinearly.
    #[simd]
    pub fn locate<'a, S: Simd>(
        &'a mut self,
        simd: S,
        padded: &'a PaddedSource,
        interpolation: Interpolation,
        path: Path,
    ) -> Windows<'a> {
        let is_nearest = interpolation == Interpolation::Nearest;
        let shift = if is_nearest { 0.5 } else { 0.0 };
        // Positions count from the same place whatever the border, so that they round alike.
        let source_layout = &padded.source_layout;
        let origin = (source_layout.border - BORDER) * (source_layout.stride + 1);
        let mut windows = Windows::new(padded, origin, &mut self.addresses);
        path.set(
            simd,
            (BORDER - 1) as f32 + shift,
            &mut self.positions,
            &mut windows,
        );
        windows.expect_tile_below();
        if is_nearest {
            windows.round_down();
        }
        windows
    }
}

#[simd]
fn filter<S: Simd, K: Kernel>(simd: S, windows: &Windows, values: &mut Values) {
    let components = windows.source_layout.texel_format.components;
    for (row, taps) in windows.rows(K::TEXEL, HEIGHT).enumerate() {
        for vector in 0..VECTORS {
            taps.prefetch(vector);
            let (at, filtered) = (row * WIDTH + vector * LANES, K::filter(simd, &taps, vector));
            for channel in 0..K::CHANNELS {
                values[components[channel] % COMPONENTS].store(at, filtered[channel] * K::GAIN);
            }
        }
    }
}
