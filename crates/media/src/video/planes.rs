//! Shows a frame to the engine as its own kind of picture.

use std::slice::Chunks;

use anyhow::{Context, Result};
use ffmpeg::chroma::Location;
use ffmpeg::color::Space;
use ffmpeg::format::Pixel;
use screenwarp_engine::picture::color::Colorimetry;
use screenwarp_engine::picture::format::Format;
use screenwarp_engine::picture::hdr::Hdr;
use screenwarp_engine::picture::layout::{Picture, SD_LINES, pixel_aspect};
use screenwarp_engine::picture::luma::BT709_KR_KB;

use super::format::VideoFormat;
use super::frame::VideoFrame;
use crate::time::Rate;

/// FFmpeg's formats, with the engine's names. Where two would do alike, the first is chosen.
const FORMATS: [(Pixel, &str); 28] = [
    (Pixel::YUV420P, "I420"),
    (Pixel::YUV422P, "Y42B"),
    (Pixel::YUV444P, "Y444"),
    (Pixel::YUVA420P, "A420"),
    (Pixel::NV12, "NV12"),
    (Pixel::NV21, "NV21"),
    (Pixel::YUYV422, "YUY2"),
    (Pixel::UYVY422, "UYVY"),
    (Pixel::GRAY8, "GRAY8"),
    (Pixel::GRAY16LE, "GRAY16_LE"),
    (Pixel::RGB24, "RGB"),
    (Pixel::BGR24, "BGR"),
    (Pixel::GBRP, "GBR"),
    (Pixel::RGBZ, "RGBx"),
    (Pixel::BGRZ, "BGRx"),
    (Pixel::RGBA, "RGBA"),
    (Pixel::BGRA, "BGRA"),
    (Pixel::ARGB, "ARGB"),
    (Pixel::RGBA64LE, "RGBA64_LE"),
    (Pixel::YUV420P10LE, "I420_10LE"),
    (Pixel::YUV422P10LE, "I422_10LE"),
    (Pixel::YUV444P10LE, "Y444_10LE"),
    (Pixel::YUVA444P10LE, "A444_10LE"),
    (Pixel::YUV420P12LE, "I420_12LE"),
    (Pixel::YUV422P12LE, "I422_12LE"),
    (Pixel::YUV444P12LE, "Y444_12LE"),
    (Pixel::P016LE, "P016_LE"),
    (Pixel::AYUV64LE, "AYUV64"),
];

/// Each matrix, with the shares of red and of blue in luma. The first stands in for any other.
const MATRICES: [(Space, (f64, f64)); 5] = [
    (Space::BT2020NCL, (0.2627, 0.0593)),
    (Space::BT470BG, (0.299, 0.114)),
    (Space::BT709, BT709_KR_KB),
    (Space::SMPTE240M, (0.212, 0.087)),
    (Space::FCC, (0.3, 0.11)),
];

impl VideoFormat {
    /// In a pixel format that the engine takes.
    pub(crate) fn warpable(self) -> Self {
        let pixels = FORMATS.map(|(pixel, _)| pixel);
        match pixels.contains(&self.pixel) {
            true => self,
            false => self.with_pixel(self.traits().closest(pixels).unwrap_or(self.pixel)),
        }
    }
}

impl VideoFrame {
    /// Its format must be one that the engine takes.
    pub fn picture(&self) -> Result<Picture> {
        let described = self.format();
        let name = FORMATS.iter().find(|(pixel, _)| *pixel == described.pixel);
        let matrix = MATRICES
            .iter()
            .find(|(space, _)| *space == described.matrix());
        let [primaries, transfer] = described.code_points();
        Ok(Picture {
            format: name
                .and_then(|(_, name)| Format::by_name(name))
                .context("an unknown format")?,
            size: described.size.map(|side| side as usize),
            pixel_aspect: pixel_aspect(described.aspect.0, described.aspect.1),
            cosited: match self.inner().chroma_location() {
                Location::Left => [true, false],
                Location::Center => [false, false],
                Location::TopLeft => [true, true],
                _ => [described.size[1] > SD_LINES, false],
            },
            colorimetry: Colorimetry {
                kr_kb: matrix.unwrap_or(&MATRICES[0]).1,
                full_range: described.is_full_range(),
                hdr: Hdr::from_h273(transfer.into(), primaries.into()),
            },
        })
    }

    /// A copy of the rows of another host's frame. Its colours are described by ITU-T H.273's code points.
    pub fn from_yuv420(
        size: [u32; 2],
        aspect: Rate,
        is_10_bit: bool,
        [primaries, transfer, matrix]: [u32; 3],
        is_full_range: bool,
        planes: [Chunks<u8>; 3],
    ) -> Result<Self> {
        let mut format = VideoFormat::plain(
            if is_10_bit {
                Pixel::YUV420P10LE
            } else {
                Pixel::YUV420P
            },
            size,
        );
        format.aspect = aspect;
        // A camera's SDR tags are seldom true, and players do better without them.
        let codes = [
            if matches!(primaries, 9 | 12) {
                primaries
            } else {
                2
            },
            if matches!(transfer, 16 | 18) {
                transfer
            } else {
                2
            },
            matrix,
        ];
        let format = format.with_code_points(codes, is_full_range);
        let mut frame = Self::blank(&format)?;
        for (index, (rows, mut plane)) in planes.into_iter().zip(frame.planes_mut()).enumerate() {
            let [width, height] = size.map(|side| side.div_ceil(1 + u32::from(index > 0)) as usize);
            let width = width << u8::from(is_10_bit);
            (rows.take(height).enumerate())
                .for_each(|(y, row)| plane.row(y, width).copy_from_slice(&row[..width]));
        }
        Ok(frame)
    }
}
