//! Reads texels at scattered places. This is the checked interface to [`gather`].
//!
//! A bounds check for each tap would cost more than the filter. Instead, [`Source::new`] checks
//! the whole rectangle once, and indices are clamped into it a vector at a time.

use fearless_simd::{i32x16, prelude::*, u32x16};

use super::tile::{AREA, LANES, Tile, vectors};
use super::{cache, gather};
use crate::picture::format::{self, ALPHA, COMPONENTS, Sample};
use crate::picture::frame::{Frame, Plane};
use crate::picture::layout::{Grid, Layer};
use crate::warp::map::DisplacementMap;
use crate::warp::plan::Plan;

/// Words in the longest row of a window: four texels of four 16-bit channels.
const MAX_WORDS: usize = 8;

/// The instance of a function that is generic over the bytes of a sample, then of a texel.
macro_rules! with_texel {
    ($sample:expr, $layer:expr, $simd:ty, $($path:ident)::+) => {
        match ($sample.bytes, $layer.channels) {
            (1, 1) => $($path)::+::<$simd, 1, 1>,
            (1, 2) => $($path)::+::<$simd, 1, 2>,
            (1, 3) => $($path)::+::<$simd, 1, 3>,
            (1, 4) => $($path)::+::<$simd, 1, 4>,
            (2, 1) => $($path)::+::<$simd, 2, 2>,
            (2, 2) => $($path)::+::<$simd, 2, 4>,
            (2, 4) => $($path)::+::<$simd, 2, 8>,
            texel => unreachable!("no format has texels of {texel:?}"),
        }
    };
}
pub(super) use with_texel;

/// The visible samples of one layer.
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
    pub fn new(plan: &Plan, frame: &Frame<'a>, grid: &Grid, layer: &Layer) -> Self {
        let format = plan.picture.format;
        let texels = |layer: &Layer| {
            let texel_bytes = layer.channels * format.sample.bytes;
            let mut plane = frame.planes[layer.plane];
            plane.top += grid.lead * texel_bytes;
            Texels::new(plane, grid.visible_size(), texel_bytes)
        };
        let mut layers = grid.layers.iter();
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
    stride: isize,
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
            stride: plane.stride,
            size: [width as u32, height as u32],
            texel_bytes: texel_bytes as u32,
        }
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Whether [`Windows`] can be placed here.
    pub fn has_windows(&self, taps: usize) -> bool {
        let [width, height] = self.size;
        width.min(height) as usize >= taps && self.stride >= (width * self.texel_bytes) as isize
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
    /// `corner` gives the top left indices of the vector of windows that starts at its argument.
    /// Windows that would stick out are moved inside.
    #[inline(always)]
    pub fn place<S: Simd>(
        texels: Texels<'a>,
        offsets: &'a mut Tile<u32>,
        mut corner: impl FnMut(usize) -> [i32x16<S>; 2],
    ) -> Self {
        assert!(texels.has_windows(TAPS));
        let last = texels.last_corner::<BYTES, TAPS>();
        for at in vectors(AREA) {
            let offset = texels.offset::<S, BYTES>(corner(at), last);
            offset.store_slice(&mut offsets.0[at..at + LANES]);
            // For an earlier vector, as reading back the one just stored would stall.
            let earlier = at.saturating_sub(4 * LANES);
            for lane in [0, 5, 10, 15] {
                cache::prefetch(texels.data, offsets.0[earlier + lane] as usize);
            }
        }
        Self { texels, offsets }
    }

    /// The rows of the vector of windows that starts at sample `at`.
    #[inline(always)]
    pub fn rows<S: Simd>(&self, simd: S, at: usize) -> [Row<S>; TAPS] {
        let offsets = &self.offsets.0.as_chunks().0[at / LANES];
        // Whole words load faster than the two bytes of a row of 8-bit bilinear taps. Take the
        // spare bytes from between the two rows: after the first and before the second.
        let (lead, bytes) = match (BYTES, TAPS) {
            (1, 2) => (2, 4),
            _ => (0, BYTES * TAPS),
        };
        let (top, step) = (
            self.texels.data.as_ptr(),
            self.texels.stride as usize - lead,
        );
        let bases = std::array::from_fn(|index| top.wrapping_add(index * step));
        // SAFETY: each offset starts a window within the data, and rows run down in memory.
        // These bytes lie between the window's first and last.
        let mut rows = unsafe { Row::gather(simd, bases, offsets, bytes) };
        rows[TAPS - 1].lead = lead;
        rows
    }
}

impl Texels<'_> {
    /// The texel at the given indices in each lane, or some other texel if they are out of range.
    #[inline(always)]
    pub fn read<S: Simd, const BYTES: usize>(&self, simd: S, indices: [i32x16<S>; 2]) -> Row<S> {
        let offsets = self.offset::<S, BYTES>(indices, self.last_corner::<BYTES, 1>());
        // SAFETY: each offset starts a texel of `BYTES` bytes within the data.
        unsafe { Row::gather(simd, [self.data.as_ptr()], offsets.as_array(), BYTES)[0] }
    }

    /// The greatest indices at which a square of `TAPS` texels fits.
    #[inline(always)]
    fn last_corner<const BYTES: usize, const TAPS: usize>(&self) -> [u32; 2] {
        let [width, height] = self.size;
        assert!(self.texel_bytes as usize == BYTES);
        [width - TAPS as u32, height - TAPS as u32]
    }

    #[inline(always)]
    fn offset<S: Simd, const BYTES: usize>(
        &self,
        [x, y]: [i32x16<S>; 2],
        last: [u32; 2],
    ) -> u32x16<S> {
        // As unsigned numbers, negative indices are too large as well.
        let x = x.cast_unsigned().min(last[0]);
        let y = y.cast_unsigned().min(last[1]);
        // Sums wrap, so a negative stride works too.
        y * self.stride as u32 + x * BYTES as u32 + self.top
    }
}

/// A short run of bytes for each lane, as little-endian words.
#[derive(Clone, Copy)]
pub struct Row<S: Simd> {
    words: [u32x16<S>; MAX_WORDS],
    /// The length of the run. The last word ends where it does, and may overlap the one before.
    bytes: usize,
    /// Bytes of the run before its first sample.
    lead: usize,
}

impl<S: Simd> Row<S> {
    /// # Safety
    ///
    /// From each of `offsets` past each of `bases`, `bytes` bytes must be readable.
    #[inline(always)]
    unsafe fn gather<const ROWS: usize>(
        simd: S,
        bases: [*const u8; ROWS],
        offsets: &[u32; LANES],
        bytes: usize,
    ) -> [Self; ROWS] {
        let mut words = [[u32x16::splat(simd, 0); ROWS]; MAX_WORDS];
        // SAFETY: no load reaches past the `bytes` bytes that the caller vouches for.
        unsafe {
            match bytes {
                1 => words[0] = gather::bytes::<S, 1, ROWS>(simd, bases, offsets),
                2 => words[0] = gather::bytes::<S, 2, ROWS>(simd, bases, offsets),
                3 => words[0] = gather::bytes::<S, 3, ROWS>(simd, bases, offsets),
                _ => {
                    for pair in 0..bytes / 8 {
                        let starts = gather::advanced(bases, 8 * pair);
                        [words[2 * pair], words[2 * pair + 1]] =
                            gather::pairs(simd, starts, offsets);
                    }
                    let rest = words[..bytes.div_ceil(4)].iter_mut().enumerate();
                    for (index, word) in rest.skip(bytes / 8 * 2) {
                        let starts = gather::advanced(bases, (4 * index).min(bytes - 4));
                        *word = gather::bytes::<S, 4, ROWS>(simd, starts, offsets);
                    }
                }
            }
        }
        let mut rows = [Self {
            words: [u32x16::splat(simd, 0); MAX_WORDS],
            bytes,
            lead: 0,
        }; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            for (word, of_rows) in row.words.iter_mut().zip(&words) {
                *word = of_rows[index];
            }
        }
        rows
    }

    /// The `index`th sample of the run, where samples have `SAMPLE` bytes.
    #[inline(always)]
    pub fn sample<const SAMPLE: usize>(&self, index: usize) -> i32x16<S> {
        let byte = self.lead + index * SAMPLE;
        let word_start = (byte / 4 * 4).min(self.bytes.saturating_sub(4));
        let shifted = self.words[byte / 4] >> (8 * (byte - word_start) as u32);
        (shifted & ((1 << (8 * SAMPLE)) - 1)).cast_signed()
    }
}
