//! A mask, which says how much of the effect each place takes.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::pixels::Pixels;
use super::word_rows::{Raster, clamp, pack};
use crate::picture::format::ALPHA;

/// Pixels along each side of a block, whose coverage is kept.
const BLOCK: usize = 16;

/// How much of an area takes the effect. The values are bits: 1 for any of the effect, and 2 for any of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole = 1,
    Empty = 2,
    Partial = 3,
}

impl Coverage {
    fn from_bits(bits: u8) -> Self {
        match bits {
            1 => Self::Whole,
            2 => Self::Empty,
            _ => Self::Partial,
        }
    }
}

#[derive(Debug)]
pub struct Mask {
    /// Pixels across and down.
    pub size: [usize; 2],
    /// A word has a pixel of an even row in its low half, and the pixel below in its high half.
    pub raster: Arc<Raster>,
    /// The bits of each block's [`Coverage`], row after row.
    blocks: Vec<u8>,
}

impl Mask {
    /// The value of white. Times its own reciprocal it rounds to exactly 1.
    pub const WHITE: f32 = 65535.0;

    /// Of the pixels' alpha, or else of their luma.
    pub fn new(pixels: &Pixels, takes_alpha: bool) -> Self {
        dispatch!(Level::new(), _simd => Self::convert(pixels, takes_alpha))
    }

    #[inline(always)]
    fn convert(pixels: &Pixels, takes_alpha: bool) -> Self {
        let [width, height] = pixels.size;
        let mut rows = pixels.rows(match takes_alpha {
            true => [false, false, false, true],
            false => Pixels::needs(&[pixels.luma]),
        });
        let (mut words, mut blocks) = (Vec::with_capacity(width * height.div_ceil(2)), Vec::new());
        let mut pair = [(); 2].map(|()| vec![0.0; width]);
        // By column, the bits in which the rows of a block differ from black and from white.
        let mut differences = [(); 2].map(|()| vec![0_u32; width]);
        let (white, luma, per_opaque) = (
            pack(Self::WHITE, Self::WHITE),
            pixels.luma,
            pixels.opaque.recip(),
        );
        for y in (0..height).step_by(2) {
            for (y, values) in (y..).zip(&mut pair) {
                let row = rows.read(y.min(height - 1));
                for (x, value) in values[..width].iter_mut().enumerate() {
                    let share = match takes_alpha {
                        true => row[ALPHA][x] * per_opaque,
                        false => luma.apply([row[0][x], row[1][x], row[2][x]]),
                    };
                    *value = Self::WHITE * clamp(share, 0.0, 1.0);
                }
            }
            let start = words.len();
            words.extend(
                pair[0]
                    .iter()
                    .zip(&pair[1])
                    .map(|(&low, &high)| pack(low, high)),
            );
            let [from_black, from_white] = &mut differences;
            for ((word, not_black), not_white) in words[start..]
                .iter()
                .zip(&mut *from_black)
                .zip(&mut *from_white)
            {
                *not_black |= word;
                *not_white |= word ^ white;
            }
            if (y + 2) % BLOCK == 0 || y + 2 >= height {
                let any =
                    |bits: &[u32]| u8::from(bits.iter().fold(0, |all, column| all | column) != 0);
                let columns = from_black.chunks(BLOCK).zip(from_white.chunks(BLOCK));
                blocks.extend(
                    columns.map(|(not_black, not_white)| any(not_black) | any(not_white) << 1),
                );
                differences.iter_mut().for_each(|bits| bits.fill(0));
            }
        }
        Self {
            size: pixels.size,
            raster: Raster { width, words }.into(),
            blocks,
        }
    }

    /// Of all that is read bilinearly between these indices of its pixels. It can err towards `Partial`.
    pub fn coverage(&self, indices: [Range<f64>; 2]) -> Coverage {
        let [columns, rows] = [0, 1].map(|axis| {
            let block = |index: f64| (index as usize).min(self.size[axis] - 1) / BLOCK;
            block(indices[axis].start)..=block(indices[axis].end.ceil())
        });
        let (across, mut bits) = (self.size[0].div_ceil(BLOCK), 0);
        for row in rows {
            bits = (self.blocks[row * across..][columns.clone()].iter())
                .fold(bits, |all, block| all | block);
            if bits == Coverage::Partial as u8 {
                break;
            }
        }
        Coverage::from_bits(bits)
    }
}
