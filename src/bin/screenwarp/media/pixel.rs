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
pub enum Model {
    Gray,
    Rgb,
    Yuv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub model: Model,
    /// Bits in a sample.
    pub depth: u8,
    /// How often chroma is halved, across and down.
    pub halvings: [u8; 2],
    pub has_alpha: bool,
}

impl Traits {
    pub(super) fn of(pixel: Pixel) -> Self {
        let descriptor = pixel.descriptor().expect("a frame has a format");
        // SAFETY: descriptors are constants.
        let facts = unsafe { &*descriptor.as_ptr() };
        let has = |flags: i32| facts.flags & flags as u64 != 0;
        Self {
            model: match facts.nb_components {
                _ if has(ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL) => Model::Rgb,
                ..=2 => Model::Gray,
                _ => Model::Yuv,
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

    pub(super) fn losses_in(self, other: Self) -> Vec<String> {
        let is_coarser = (0..2).any(|axis| other.halvings[axis] > self.halvings[axis]);
        let loses_chroma = self.model != Model::Gray && (is_coarser || other.model == Model::Gray);
        let losses = [
            (
                self.has_alpha && !other.has_alpha,
                "the alpha channel".into(),
            ),
            (
                self.depth > other.depth,
                format!("the bit depth of {}", self.depth),
            ),
            (loses_chroma, "the chroma resolution".into()),
        ];
        losses
            .into_iter()
            .filter_map(|(is_lost, what)| is_lost.then_some(what))
            .collect()
    }

    /// The first of those that lose least, and then change least.
    pub(super) fn closest(self, pixels: impl IntoIterator<Item = Pixel>) -> Option<Pixel> {
        let coarseness = |traits: Self| match traits.model {
            Model::Gray => 3,
            _ => traits.halvings[0] + traits.halvings[1],
        };
        pixels.into_iter().min_by_key(|&pixel| {
            let other = Self::of(pixel);
            (
                self.model != Model::Gray && other.model == Model::Gray,
                self.losses_in(other).len(),
                self.model != other.model,
                self.has_alpha != other.has_alpha,
                self.depth.abs_diff(other.depth),
                coarseness(self).abs_diff(coarseness(other)),
            )
        })
    }
}
