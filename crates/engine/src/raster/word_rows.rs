//! The rows of words that masks and maps are kept in.

/// Rows of 32-bit words. [`Mask`](super::Mask) and [`Map`](super::Map) say what a word holds.
#[derive(Debug)]
pub struct Raster {
    pub width: usize,
    pub words: Vec<u32>,
}

impl Raster {
    /// Words across and down.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.words.len() / self.width]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.words[row * self.width..][..self.width]
    }
}

/// By identity, as comparing the words could take longer than a frame.
impl PartialEq for Raster {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Adding this to a number from 0 to 65535 leaves the nearest whole one in the low bits.
pub const ROUNDER: f32 = (1 << 23) as f32;

/// Packs two numbers from 0 to 65535 into a word.
#[inline(always)]
pub fn pack(low: f32, high: f32) -> u32 {
    (low + ROUNDER).to_bits() & 0xffff | (high + ROUNDER).to_bits() << 16
}

/// What is not a number gives `least`.
#[inline(always)]
pub fn clamp(value: f32, least: f32, most: f32) -> f32 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}
