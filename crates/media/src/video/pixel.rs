//! What a pixel format can hold, and which other one loses least of it.

use ffmpeg::ffi;
use ffmpeg::format::Pixel::{self, *};

/// Each sample is a byte or a little-endian word, and each component has a plane.
pub const PLANAR: [Pixel; 23] = [
    GRAY8,
    GRAY16LE,
    YUV420P,
    YUV422P,
    YUV444P,
    YUV420P10LE,
    YUV422P10LE,
    YUV444P10LE,
    YUV420P12LE,
    YUV422P12LE,
    YUV444P12LE,
    YUV420P16LE,
    YUV422P16LE,
    YUV444P16LE,
    YUVA420P,
    YUVA444P,
    YUVA444P10LE,
    YUVA444P16LE,
    GBRP,
    GBRAP,
    GBRP10LE,
    GBRP16LE,
    GBRAP16LE,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorModel {
    Gray,
    Rgb,
    Yuv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelTraits {
    pub model: ColorModel,
    /// Bits in a sample.
    pub depth: u8,
    /// How often chroma is halved, across and down.
    pub halvings: [u8; 2],
    pub has_alpha: bool,
}

impl PixelTraits {
    pub(crate) fn of(pixel: Pixel) -> Self {
        let descriptor = pixel.descriptor().expect("a frame has a format");
        // SAFETY: descriptors are constants.
        let facts = unsafe { &*descriptor.as_ptr() };
        let has = |flags: i32| facts.flags & flags as u64 != 0;
        Self {
            model: match facts.nb_components {
                _ if has(ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL) => ColorModel::Rgb,
                ..=2 => ColorModel::Gray,
                _ => ColorModel::Yuv,
            },
            depth: facts.comp[0].depth.max(8) as u8,
            halvings: [facts.log2_chroma_w, facts.log2_chroma_h],
            has_alpha: has(ffi::AV_PIX_FMT_FLAG_ALPHA),
        }
    }

    /// 8-bit 4:2:0, which is all that many players show.
    pub fn for_any_player(self) -> Self {
        Self::of(if self.has_alpha { YUVA420P } else { YUV420P })
    }

    pub(crate) fn losses_in(self, other: Self) -> Vec<String> {
        let is_coarser = (0..2).any(|axis| other.halvings[axis] > self.halvings[axis]);
        let has_colour = self.model != ColorModel::Gray;
        let depth = format!("the bit depth of {}", self.depth);
        let losses = [
            (self.has_alpha && !other.has_alpha, "the alpha channel"),
            (self.depth > other.depth, &depth),
            (has_colour && other.model == ColorModel::Gray, "the colour"),
            (has_colour && is_coarser, "the chroma resolution"),
        ];
        Vec::from_iter(
            losses
                .iter()
                .filter(|loss| loss.0)
                .map(|loss| loss.1.into()),
        )
    }

    /// The first of those that lose least, and then change least.
    pub(crate) fn closest(self, pixels: impl IntoIterator<Item = Pixel>) -> Option<Pixel> {
        let coarseness = |traits: Self| match traits.model {
            ColorModel::Gray => 3,
            _ => traits.halvings[0] + traits.halvings[1],
        };
        pixels.into_iter().min_by_key(|&pixel| {
            let other = Self::of(pixel);
            (
                self.model != ColorModel::Gray && other.model == ColorModel::Gray,
                self.losses_in(other).len(),
                self.model != other.model,
                self.has_alpha != other.has_alpha,
                self.depth.abs_diff(other.depth),
                coarseness(self).abs_diff(coarseness(other)),
            )
        })
    }
}
