//! The few ways in which the texels of every pixel format are stored in a padded source.

use crate::picture::format::{ALPHA, COMPONENTS, Format};
use crate::picture::layout::Grid;

/// A texel has all the components of a grid, in order, as little-endian samples.
#[derive(Clone, Copy, Debug, Default)]
pub struct TexelFormat {
    pub sample_bytes: usize,
    /// 1, 2 or 4.
    pub channels: usize,
    /// By channel.
    pub components: [usize; COMPONENTS],
    /// Whether the last channel is an alpha that weights the others.
    pub is_weighted: bool,
}

/// Whether each sample is followed by the one below it, so that one load brings two rows of taps.
/// With four channels a row of taps fills a load already.
pub const fn is_paired(channels: usize) -> bool {
    channels < COMPONENTS
}

/// Rows that a texel holds.
pub const fn rows_held(channels: usize) -> usize {
    if is_paired(channels) { 2 } else { 1 }
}

impl TexelFormat {
    /// With `has_guide`, a grid of chroma gets luma too.
    pub fn new(format: &Format, grid: &Grid, has_guide: bool) -> Self {
        let has = |&component: &usize| grid.has(component) || has_guide && component == 0;
        let mut present = (0..COMPONENTS).filter(has);
        Self {
            sample_bytes: format.sample.bytes,
            channels: present.clone().count().next_power_of_two(),
            components: std::array::from_fn(|_| present.next().unwrap_or(ALPHA)),
            is_weighted: format.is_alpha_weighted(),
        }
    }

    pub fn components(&self) -> &[usize] {
        &self.components[..self.channels]
    }

    /// Before rows are paired.
    pub fn plain_bytes(self) -> usize {
        self.channels * self.sample_bytes
    }

    pub fn texel_bytes(self) -> usize {
        self.plain_bytes() * rows_held(self.channels)
    }
}
