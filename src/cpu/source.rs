//! Reads texels at scattered places. This is the only `unsafe` code of the CPU back end.
//!
//! A bounds check for each tap would cost more than the filter. Instead, [`Source::new`] checks
//! the whole rectangle once, and indices are clamped into it a vector at a time.

use fearless_simd::prelude::*;

use super::tile::{AREA, Tile};
use crate::warp::format::{self, ALPHA, COMPONENTS, Sample};
use crate::warp::frame::{Frame, Plane};
use crate::warp::layout::Layer;
use crate::warp::map::DisplacementMap;
use crate::warp::plan::{Pass, Plan};

/// Words in the longest row of a window: four texels of four 16-bit channels.
const MAX_WORDS: usize = 8;

/// One field of one layer.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub texels: Texels<'a>,
    pub sample: Sample,
    pub layer: Layer,
    pub weighting: Weighting<'a>,
    /// What lies outside with `edge=color`, by component.
    pub fill: [f32; COMPONENTS],
}

/// Where the alpha that weights a layer's colour is found.
#[derive(Clone, Copy)]
pub enum Weighting<'a> {
    None,
    Channel(usize),
    Plane(Texels<'a>),
}

impl<'a> Source<'a> {
    pub fn new(plan: &Plan, pass: &Pass, input: &Frame<'a>, layer: &Layer) -> Self {
        let format = plan.layout.picture.format;
        let texels = |layer: &Layer| {
            let plane = input[layer.plane];
            let field = Plane {
                data: plane.data,
                top: plane.row_start(pass.field),
                stride: plane.stride * plan.fields as isize,
            };
            Texels::new(field, pass.size, layer.channels * format.sample.bytes)
        };
        let mut layers = pass.grid.layers.iter();
        let alpha = layers.find_map(|layer| Some((layer, layer.channel_of(ALPHA)?)));
        Self {
            texels: texels(layer),
            sample: format.sample,
            layer: *layer,
            weighting: match alpha.filter(|_| format.is_alpha_weighted()) {
                None => Weighting::None,
                Some((holder, channel)) if holder == layer => Weighting::Channel(channel),
                Some((holder, _)) => Weighting::Plane(texels(holder)),
            },
            fill: plan.fill,
        }
    }

    pub fn of_map(map: &'a DisplacementMap) -> Self {
        let plane = Plane {
            data: &map.texels,
            top: 0,
            stride: (map.size[0] * DisplacementMap::TEXEL_BYTES) as isize,
        };
        Self {
            texels: Texels::new(plane, map.size, DisplacementMap::TEXEL_BYTES),
            sample: format::U16,
            layer: Layer {
                plane: 0,
                channels: 2,
                components: [Some(0), Some(1), None, None],
            },
            weighting: Weighting::None,
            fill: [0.0; COMPONENTS],
        }
    }
}

/// A rectangle of texels that is known to lie within `data`, at offsets that fit 32 bits.
#[derive(Clone, Copy)]
pub struct Texels<'a> {
    data: &'a [u8],
    top: u32,
    /// Two's complement, so that wrapping sums give the true offset.
    stride: u32,
    size: [u32; 2],
    texel_bytes: u32,
}

impl<'a> Texels<'a> {
    fn new(plane: Plane<'a>, [width, height]: [usize; 2], texel_bytes: usize) -> Self {
        assert!(width > 0 && height > 0 && u32::try_from(plane.data.len()).is_ok());
        assert!(plane.stride.checked_mul(height as isize).is_some());
        // These panic unless the first and last rows, and so all between, are in bounds.
        plane.row(0, width * texel_bytes);
        plane.row(height - 1, width * texel_bytes);
        Self {
            data: plane.data,
            top: plane.top as u32,
            stride: plane.stride as u32,
            size: [width as u32, height as u32],
            texel_bytes: texel_bytes as u32,
        }
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }
}

/// For each sample of a tile, a square of `TAPS` by `TAPS` texels of `BYTES` bytes.
///
/// Invariant: every one of `offsets` is the start of a square that lies within `texels`.
pub struct Windows<'a, const BYTES: usize, const TAPS: usize> {
    texels: Texels<'a>,
    offsets: &'a Tile<u32>,
}

impl<'a, const BYTES: usize, const TAPS: usize> Windows<'a, BYTES, TAPS> {
    const ROW_BYTES: usize = BYTES * TAPS;

    /// `corner` gives the top left indices of the vector of windows that starts at its argument.
    /// Windows that would stick out are moved inside.
    #[inline(always)]
    pub fn place<S: Simd>(
        texels: Texels<'a>,
        offsets: &'a mut Tile<u32>,
        mut corner: impl FnMut(usize) -> [S::i32s; 2],
    ) -> Self {
        let last = texels.last_corner::<BYTES, TAPS>();
        for at in super::tile::vectors::<S>(AREA) {
            let offset = texels.offset::<S, BYTES>(corner(at), last);
            offset.store_slice(&mut offsets.0[at..at + S::u32s::LEN]);
        }
        Self { texels, offsets }
    }

    /// The vector of windows that starts at sample `at`, row by row.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, at: usize) -> [Row<S>; TAPS] {
        let offsets = &self.offsets.0[at..at + S::u32s::LEN];
        let mut rows = [Row::empty(simd); TAPS];
        for (index, row) in rows.iter_mut().enumerate() {
            let below = self.texels.stride.wrapping_mul(index as u32);
            // SAFETY: each offset starts a window within the data, and this is one of its rows.
            *row = unsafe { Row::gather(simd, self.texels.data, offsets, below, Self::ROW_BYTES) };
        }
        rows
    }
}

impl Texels<'_> {
    /// The texel at the given indices in each lane, or some other texel if they are out of range.
    #[inline(always)]
    pub fn read<S: Simd, const BYTES: usize>(&self, simd: S, indices: [S::i32s; 2]) -> Row<S> {
        let offsets = self.offset::<S, BYTES>(indices, self.last_corner::<BYTES, 1>());
        // SAFETY: each offset starts a texel of `BYTES` bytes within the data.
        unsafe { Row::gather(simd, self.data, offsets.as_slice(), 0, BYTES) }
    }

    /// The greatest indices at which a square of `TAPS` texels fits.
    #[inline(always)]
    fn last_corner<const BYTES: usize, const TAPS: usize>(&self) -> [u32; 2] {
        let [width, height] = self.size;
        assert!(self.texel_bytes as usize == BYTES && width.min(height) as usize >= TAPS);
        [width - TAPS as u32, height - TAPS as u32]
    }

    #[inline(always)]
    fn offset<S: Simd, const BYTES: usize>(&self, [x, y]: [S::i32s; 2], last: [u32; 2]) -> S::u32s {
        // As unsigned numbers, negative indices are too large as well.
        let x = x.cast_unsigned().min(last[0]);
        let y = y.cast_unsigned().min(last[1]);
        y * self.stride + x * BYTES as u32 + self.top
    }
}

/// A short run of bytes for each lane, as little-endian words.
#[derive(Clone, Copy)]
pub struct Row<S: Simd> {
    words: [S::u32s; MAX_WORDS],
    /// The length of the run. The last word ends where it does, and may overlap the one before.
    bytes: usize,
}

impl<S: Simd> Row<S> {
    #[inline(always)]
    fn empty(simd: S) -> Self {
        Self {
            words: [S::u32s::splat(simd, 0); MAX_WORDS],
            bytes: 0,
        }
    }

    /// Plain loads, which beat the processors' own gather instructions.
    ///
    /// # Safety
    ///
    /// For each of `offsets`, plus `below` with wrapping, `data` must have `bytes` bytes from there.
    #[inline(always)]
    unsafe fn gather(simd: S, data: &[u8], offsets: &[u32], below: u32, bytes: usize) -> Self {
        let mut row = Self::empty(simd);
        row.bytes = bytes;
        let length = bytes.min(4);
        for word in 0..bytes.div_ceil(4) {
            let skip = (4 * word).min(bytes - length);
            row.words[word] = S::u32s::from_fn(
                simd,
                #[inline(always)]
                |lane| {
                    let start = offsets[lane].wrapping_add(below) as usize + skip;
                    let mut word = [0; 4];
                    // SAFETY: `skip + length <= bytes`, which the caller vouches for.
                    word[..length]
                        .copy_from_slice(unsafe { data.get_unchecked(start..start + length) });
                    u32::from_le_bytes(word)
                },
            );
        }
        row
    }

    /// The `index`th sample of the run, where samples have `SAMPLE` bytes.
    #[inline(always)]
    pub fn sample<const SAMPLE: usize>(&self, index: usize) -> S::i32s {
        let byte = index * SAMPLE;
        let word_start = (byte / 4 * 4).min(self.bytes.saturating_sub(4));
        let shifted = self.words[byte / 4] >> (8 * (byte - word_start) as u32);
        (shifted & ((1 << (8 * SAMPLE)) - 1)).cast_signed()
    }
}
