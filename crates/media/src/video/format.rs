//! All that describes a frame but its time and its samples.

use std::mem::transmute;

use ffmpeg::color::{Primaries, Range, Space, TransferCharacteristic as Transfer};
use ffmpeg::format::Pixel;
use ffmpeg::{Rational, ffi};
use screenwarp_engine::picture::layout::{MAX_PIXELS, MAX_SIDE, SD_LINES};

use super::pixel::{ColorModel, PixelTraits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VideoFormat {
    pub size: [u32; 2],
    /// The pixel aspect ratio.
    pub aspect: Rational,
    /// `None` unless interlaced.
    pub top_field_first: Option<bool>,
    pub(crate) pixel: Pixel,
    /// These four are as the file has them, so they can be unspecified.
    pub(crate) space: Space,
    pub(crate) range: Range,
    pub(crate) primaries: Primaries,
    pub(crate) transfer: Transfer,
}

impl VideoFormat {
    pub(crate) fn plain(pixel: Pixel, size: [u32; 2]) -> Self {
        Self {
            size,
            aspect: Rational(1, 1),
            top_field_first: None,
            pixel,
            space: Space::Unspecified,
            range: Range::Unspecified,
            primaries: Primaries::Unspecified,
            transfer: Transfer::Unspecified,
        }
    }

    /// With the colours that ITU-T H.273's numbers for primaries, transfer and matrix give, where they give any.
    pub(crate) fn with_code_points(
        mut self,
        [primaries, transfer, matrix]: [u32; 3],
        is_full: bool,
    ) -> Self {
        // SAFETY: FFmpeg's numbers are H.273's, and every version has these.
        unsafe {
            if matches!(primaries, 1 | 4..=12) {
                self.primaries = transmute::<u32, ffi::AVColorPrimaries>(primaries).into();
            }
            if matches!(transfer, 1 | 4..=18) {
                self.transfer =
                    transmute::<u32, ffi::AVColorTransferCharacteristic>(transfer).into();
            }
            if matches!(matrix, 1 | 4..=10) {
                self.space = transmute::<u32, ffi::AVColorSpace>(matrix).into();
            }
        }
        Self {
            range: range(is_full),
            ..self
        }
    }

    /// H.273's numbers for its primaries and its transfer.
    pub(crate) fn code_points(&self) -> [u8; 2] {
        [
            ffi::AVColorPrimaries::from(self.primaries) as u8,
            ffi::AVColorTransferCharacteristic::from(self.transfer) as u8,
        ]
    }

    pub fn check_size([width, height]: [u32; 2]) -> anyhow::Result<()> {
        anyhow::ensure!(
            width.max(height) <= MAX_SIDE as u32 && width * height <= MAX_PIXELS as u32,
            "{width}x{height} is too large: the limits are {MAX_SIDE} a side and {MAX_PIXELS} pixels"
        );
        Ok(())
    }

    pub fn traits(&self) -> PixelTraits {
        PixelTraits::of(self.pixel)
    }

    pub(crate) fn pixel_name(&self) -> &'static str {
        self.pixel.descriptor().map_or("", |found| found.name())
    }

    /// The one that a player would use, if this is YUV.
    pub(crate) fn matrix(&self) -> Space {
        match self.space {
            Space::Unspecified | Space::Reserved | Space::RGB if self.size[1] > SD_LINES => {
                Space::BT709
            }
            Space::Unspecified | Space::Reserved | Space::RGB | Space::SMPTE170M => Space::BT470BG,
            space => space,
        }
    }

    pub(crate) fn is_full_range(&self) -> bool {
        match self.traits().model {
            ColorModel::Rgb => true,
            ColorModel::Gray => self.range != Range::MPEG,
            ColorModel::Yuv => self.range == Range::JPEG,
        }
    }

    /// The size with square pixels.
    pub fn display_size(&self) -> [u32; 2] {
        let width = f64::from(self.size[0]) * f64::from(self.aspect);
        [
            (width.round() as u32).clamp(1, MAX_SIDE as u32),
            self.size[1],
        ]
    }

    pub fn with_square_pixels(self, size: [u32; 2]) -> Self {
        Self {
            aspect: Rational(1, 1),
            ..self.with_size(size)
        }
    }

    /// With square pixels and the same outline, and no larger than `bounds`.
    pub(crate) fn shrunk_to(self, bounds: [u32; 2]) -> Self {
        let size = self.display_size().map(f64::from);
        let scale = (0..2).fold(1.0, |least, axis| {
            (f64::from(bounds[axis]) / size[axis]).min(least)
        });
        self.with_square_pixels(size.map(|side| (side * scale).round().max(1.0) as u32))
    }

    /// Names the matrix, if players would guess another one now.
    pub(crate) fn with_size(self, size: [u32; 2]) -> Self {
        let new = Self { size, ..self };
        match self.traits().model == ColorModel::Yuv && new.matrix() != self.matrix() {
            true => Self {
                space: self.matrix(),
                ..new
            },
            false => new,
        }
    }

    pub(crate) fn with_pixel(self, pixel: Pixel) -> Self {
        let (space, range) = match PixelTraits::of(pixel).model {
            model if model == self.traits().model => (self.space, self.range),
            ColorModel::Gray => (Space::Unspecified, Range::JPEG),
            ColorModel::Rgb => (Space::RGB, Range::JPEG),
            ColorModel::Yuv if self.primaries == Primaries::BT2020 => {
                (Space::BT2020NCL, Range::MPEG)
            }
            ColorModel::Yuv => (Space::BT709, Range::MPEG),
        };
        Self {
            pixel,
            space,
            range,
            ..self
        }
    }

    /// Names all that a picture loses in `other`. `native` is what is worth keeping of its samples.
    pub(crate) fn losses_in(&self, native: PixelTraits, other: &Self) -> Vec<String> {
        let mut losses = native.losses_in(other.traits());
        if self.top_field_first.is_some() && other.top_field_first.is_none() {
            losses.push("the interlacing".into());
        }
        if self.unusual_colour() != other.unusual_colour() {
            losses.extend(self.unusual_colour());
        }
        losses
    }

    /// What a viewer that takes it for sRGB would get wrong.
    pub fn unusual_colour(&self) -> Option<String> {
        use Primaries::{BT470BG, BT709, Reserved, Reserved0, SMPTE170M, SMPTE240M};
        use Transfer::{ARIB_STD_B67, Linear, Log, LogSqrt, SMPTE428, SMPTE2084};
        let is_wide = !matches!(
            self.primaries,
            Reserved0 | Reserved | BT709 | BT470BG | SMPTE170M | SMPTE240M
        );
        let is_bent = matches!(
            self.transfer,
            SMPTE2084 | ARIB_STD_B67 | Linear | Log | LogSqrt | SMPTE428
        );
        let primaries = self.primaries.name().filter(|_| is_wide);
        let primaries = primaries.map(|name| format!("colour profile ({name})"));
        let transfer = self.transfer.name().filter(|_| is_bent);
        let transfer = transfer.map(|name| format!("gamma ({name})"));
        let names: Vec<_> = primaries.into_iter().chain(transfer).collect();
        (!names.is_empty()).then(|| format!("the {}", names.join(" and ")))
    }
}

pub fn range(is_full: bool) -> Range {
    if is_full { Range::JPEG } else { Range::MPEG }
}
