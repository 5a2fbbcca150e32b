//! All that describes a frame but its time and its samples.

use ffmpeg::color::{Primaries, Range, Space, TransferCharacteristic as Transfer};
use ffmpeg::format::Pixel;

use super::pixel::{Model, Traits};

/// The element's limits.
const MAX_SIDE: u32 = 32767;
const MAX_PIXELS: u32 = 1 << 28;

/// Players take a taller picture that names no matrix for BT.709, and others for BT.601.
const SD_LINES: u32 = 576;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub size: [u32; 2],
    /// Of a pixel.
    pub aspect: gst::Fraction,
    /// `None` unless interlaced.
    pub top_field_first: Option<bool>,
    pub(super) pixel: Pixel,
    /// These four are as the file has them, so they can be unspecified.
    pub(super) space: Space,
    pub(super) range: Range,
    pub(super) primaries: Primaries,
    pub(super) transfer: Transfer,
}

impl Shape {
    pub(super) fn plain(pixel: Pixel, size: [u32; 2]) -> Self {
        Self {
            size,
            aspect: 1.into(),
            top_field_first: None,
            pixel,
            space: Space::Unspecified,
            range: Range::Unspecified,
            primaries: Primaries::Unspecified,
            transfer: Transfer::Unspecified,
        }
    }

    pub fn check_size([width, height]: [u32; 2]) -> anyhow::Result<()> {
        anyhow::ensure!(
            width.max(height) <= MAX_SIDE && width * height <= MAX_PIXELS,
            "{width}x{height} is too large: the limits are {MAX_SIDE} a side and {MAX_PIXELS} pixels"
        );
        Ok(())
    }

    pub fn traits(&self) -> Traits {
        Traits::of(self.pixel)
    }

    /// The one that a player would use, if this is YUV.
    pub(super) fn matrix(&self) -> Space {
        match self.space {
            Space::Unspecified | Space::Reserved | Space::RGB if self.size[1] > SD_LINES => {
                Space::BT709
            }
            Space::Unspecified | Space::Reserved | Space::RGB | Space::SMPTE170M => Space::BT470BG,
            space => space,
        }
    }

    pub(super) fn is_full_range(&self) -> bool {
        match self.traits().model {
            Model::Rgb => true,
            Model::Gray => self.range != Range::MPEG,
            Model::Yuv => self.range == Range::JPEG,
        }
    }

    /// The size with square pixels.
    pub fn display_size(&self) -> [u32; 2] {
        let width = f64::from(self.size[0]) * f64::from(self.aspect.numer())
            / f64::from(self.aspect.denom());
        [(width.round() as u32).clamp(1, MAX_SIDE), self.size[1]]
    }

    pub fn with_square_pixels(self, size: [u32; 2]) -> Self {
        Self {
            aspect: 1.into(),
            ..self.with_size(size)
        }
    }

    /// Names the matrix, if players would guess another one now.
    pub(super) fn with_size(self, size: [u32; 2]) -> Self {
        let new = Self { size, ..self };
        match self.traits().model == Model::Yuv && new.matrix() != self.matrix() {
            true => Self {
                space: self.matrix(),
                ..new
            },
            false => new,
        }
    }

    pub(super) fn with_pixel(self, pixel: Pixel) -> Self {
        let (space, range) = match Traits::of(pixel).model {
            model if model == self.traits().model => (self.space, self.range),
            Model::Gray => (Space::Unspecified, Range::JPEG),
            Model::Rgb => (Space::RGB, Range::JPEG),
            Model::Yuv if self.primaries == Primaries::BT2020 => (Space::BT2020NCL, Range::MPEG),
            Model::Yuv => (Space::BT709, Range::MPEG),
        };
        Self {
            pixel,
            space,
            range,
            ..self
        }
    }

    /// What a viewer that takes it for sRGB would get wrong.
    pub fn unusual_colour(&self) -> Option<String> {
        use Primaries::{BT470BG, BT709, Reserved, Reserved0, SMPTE170M, SMPTE240M};
        let is_wide = !matches!(
            self.primaries,
            Reserved0 | Reserved | BT709 | BT470BG | SMPTE170M | SMPTE240M
        );
        let is_bent = self.hdr_curve().is_some()
            || matches!(
                self.transfer,
                Transfer::Linear | Transfer::Log | Transfer::LogSqrt | Transfer::SMPTE428
            );
        let primaries = self
            .primaries
            .name()
            .filter(|_| is_wide)
            .map(|name| format!("colour profile ({name})"));
        let transfer = self
            .transfer
            .name()
            .filter(|_| is_bent)
            .map(|name| format!("gamma ({name})"));
        let names: Vec<_> = primaries.into_iter().chain(transfer).collect();
        (!names.is_empty()).then(|| format!("the {}", names.join(" and ")))
    }

    pub fn hdr_curve(&self) -> Option<&'static str> {
        let is_hdr = matches!(self.transfer, Transfer::SMPTE2084 | Transfer::ARIB_STD_B67);
        self.transfer.name().filter(|_| is_hdr)
    }
}
