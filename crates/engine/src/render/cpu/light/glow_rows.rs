//! The glow's last step: mixes its colours into rows of a source's plain texels.

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::glow::GlowImage;
use crate::picture::axis_map::AxisMap;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::frame::Frame;
use crate::picture::layout::Grid;
use crate::render::cpu::simd::tile::LANES;
use crate::render::cpu::source::texel_format::TexelFormat;
use crate::render::cpu::source::unpack::RUN_BYTES;
use crate::warp::glow;

/// Adding this to a code leaves the nearest whole one in the low bits.
const ROUNDER: f32 = (1 << 23) as f32;

#[repr(align(64))]
pub struct GlowRows<'a> {
    /// The glow's share of each sample of a run, on a row of nodes with an even index and on one with an odd.
    rows: [[f32; RUN_BYTES + LANES]; 2],
    /// The share of its own code that each sample of a vector keeps.
    kept: [f32; LANES],
    /// For each of the `rows`, the column at which it starts and its row of nodes.
    held: [[usize; 2]; 2],
    image: &'a GlowImage,
    lines: [AxisMap; 2],
    format: TexelFormat,
}

impl<'a> GlowRows<'a> {
    pub fn new(image: &'a GlowImage, frame: &Frame, grid: &Grid, format: TexelFormat) -> Self {
        Self {
            rows: [[0.0; RUN_BYTES + LANES]; 2],
            kept: std::array::from_fn(|lane| match format.components[lane % format.channels] {
                ALPHA => 1.0,
                _ => 1.0 - image.share,
            }),
            held: [[usize::MAX; 2]; 2],
            image,
            lines: glow::lines(&image.lattice, &frame.layout.grids[0], grid),
            format,
        }
    }

    /// Adds the glow to `count` texels, from the indices `first` on. It also overwrites the rest of the last vector.
    #[simd]
    pub fn add<S: Simd>(&mut self, simd: S, first: [usize; 2], count: usize, texels: &mut [u8]) {
        let (format, last) = (self.format, self.image.lattice[1].count - 1);
        let samples = (count * format.channels).next_multiple_of(LANES);
        let y = self.lines[1].at(first[1]).clamp(0.0, last as f64);
        let above = (y as usize).min(last - 1);
        for row in [above, above + 1] {
            if std::mem::replace(&mut self.held[row % 2], [first[0], row]) != [first[0], row] {
                match format.channels {
                    1 => self.stretch::<S, 1>(simd, [first[0], row], samples),
                    2 => self.stretch::<S, 2>(simd, [first[0], row], samples),
                    _ => self.stretch::<S, 4>(simd, [first[0], row], samples),
                }
            }
        }
        let odd_share = (y - above as f64 - (above % 2) as f64).abs() as f32;
        let texels = &mut texels[..samples * format.sample_bytes];
        match format.sample_bytes {
            1 => self.mix::<S, 1>(simd, odd_share, texels),
            _ => self.mix::<S, 2>(simd, odd_share, texels),
        }
    }

    /// Reads a row of nodes at each of so many `samples`.
    #[inline(always)]
    fn stretch<S: Simd, const CHANNELS: usize>(
        &mut self,
        simd: S,
        [left, row]: [usize; 2],
        samples: usize,
    ) {
        let (count, components) = (self.image.lattice[0].count, self.format.components);
        let nodes = &self.image.nodes[row * count..][..count];
        let line = AxisMap {
            origin: self.lines[0].at(left),
            ..self.lines[0]
        };
        let (spacing, output) = (line.step.recip(), &mut self.rows[row % 2]);
        let ways = f32x16::from_fn(simd, |lane| (lane / CHANNELS) as f32) * line.step as f32;
        let (mut texel, texels) = (0, (samples / CHANNELS) as i32);
        // The vectors of each gap between nodes run on into the next gap, which overwrites them.
        for node in (line.origin as usize).min(count - 2)..count - 1 {
            let mut ends = [ways; 2];
            for (end, node) in ends.iter_mut().zip(&nodes[node..]) {
                let own: [f32; CHANNELS] =
                    std::array::from_fn(|channel| node[components[channel] % COMPONENTS]);
                *end = f32x16::from_fn(simd, |lane| own[lane % CHANNELS]) * self.image.share;
            }
            let first = line.origin - f64::from(node as i32);
            let end = match node == count - 2 {
                true => texels,
                false => texels.min(((1.0 - first) * spacing + 1.0) as i32),
            };
            while texel < end {
                let way = (ways + line.step.mul_add(texel.into(), first) as f32)
                    .max(0.0)
                    .min(1.0);
                let place = &mut output[texel as usize * CHANNELS..][..LANES];
                (ends[1] - ends[0]).mul_add(way, ends[0]).store_slice(place);
                texel += (LANES / CHANNELS) as i32;
            }
            texel = end;
            if end == texels {
                break;
            }
        }
    }

    /// For samples of `SAMPLE` bytes.
    #[inline(always)]
    fn mix<S: Simd, const SAMPLE: usize>(&self, simd: S, odd_share: f32, texels: &mut [u8]) {
        let kept = f32x16::simd_from(simd, self.kept);
        let [evens, odds] = self.rows.each_ref().map(|row| row.as_chunks::<LANES>().0);
        let vectors = texels
            .as_chunks_mut::<SAMPLE>()
            .0
            .as_chunks_mut::<LANES>()
            .0;
        for ((samples, even), odd) in vectors.iter_mut().zip(evens).zip(odds) {
            let mut codes = [0; LANES];
            for (code, sample) in codes.iter_mut().zip(&*samples) {
                let mut word = [0; 4];
                word[..SAMPLE].copy_from_slice(sample);
                *code = i32::from_le_bytes(word);
            }
            let codes: f32x16<S> = i32x16::simd_from(simd, codes).to_float();
            let (even, odd) = (
                f32x16::from_slice(simd, even),
                f32x16::from_slice(simd, odd),
            );
            let mixed = codes.mul_add(kept, (odd - even).mul_add(odd_share, even)) + ROUNDER;
            for (sample, word) in samples.iter_mut().zip(mixed.to_bits().to_array()) {
                sample.copy_from_slice(&word.to_le_bytes()[..SAMPLE]);
            }
        }
    }
}
