//! Between frames and the `image` crate's pictures.

use anyhow::{Context, Result};
use ffmpeg::format::Pixel;
use image::DynamicImage::{
    self, ImageLuma8, ImageLuma16, ImageRgb8, ImageRgb16, ImageRgba8, ImageRgba16,
};
use image::{ColorType, ImageBuffer};

use super::convert::Converter;
use super::format::VideoFormat;
use super::frame::VideoFrame;

/// The format that holds all of a picture of this kind, and the kind with the same bytes.
fn pixel_for(color: ColorType) -> (Pixel, ColorType) {
    match color {
        ColorType::L8 => (Pixel::GRAY8, color),
        ColorType::L16 => (Pixel::GRAY16LE, color),
        ColorType::Rgb8 => (Pixel::RGB24, color),
        ColorType::Rgb16 | ColorType::Rgb32F => (Pixel::RGB48LE, ColorType::Rgb16),
        ColorType::La8 | ColorType::Rgba8 => (Pixel::RGBA, ColorType::Rgba8),
        _ => (Pixel::RGBA64LE, ColorType::Rgba16),
    }
}

pub fn with_color(image: DynamicImage, color: ColorType) -> DynamicImage {
    match color {
        ColorType::L8 => image.into_luma8().into(),
        ColorType::La8 => image.into_luma_alpha8().into(),
        ColorType::Rgb8 => image.into_rgb8().into(),
        ColorType::Rgba8 => image.into_rgba8().into(),
        ColorType::L16 => image.into_luma16().into(),
        ColorType::La16 => image.into_luma_alpha16().into(),
        ColorType::Rgb16 => image.into_rgb16().into(),
        _ => image.into_rgba16().into(),
    }
}

impl VideoFormat {
    /// As a picture of the kind `color` has its samples.
    pub fn for_image(self, color: ColorType) -> Self {
        Self {
            range: ffmpeg::color::Range::JPEG,
            ..self.with_pixel(pixel_for(color).0)
        }
    }
}

impl VideoFrame {
    pub fn from_image(image: DynamicImage) -> Result<Self> {
        let (pixel, color) = pixel_for(image.color());
        let image = with_color(image, color);
        let format = VideoFormat::plain(pixel, [image.width(), image.height()]);
        let mut frame = Self::blank(&format.for_image(color))?;
        let [mut plane, ..] = frame.planes_mut();
        let row_bytes = image.width() as usize * usize::from(color.bytes_per_pixel());
        for (row, bytes) in image.as_bytes().chunks(row_bytes).enumerate() {
            plane.row(row, row_bytes).copy_from_slice(bytes);
        }
        Ok(frame)
    }

    /// The image has square pixels.
    pub fn into_image(self, color: ColorType, converter: &mut Converter) -> Result<DynamicImage> {
        let size @ [width, height] = self.format().display_size();
        let format = self.format().with_square_pixels(size).for_image(color);
        let frame = converter.fit(self, &format)?;
        let (stored, plane) = (pixel_for(color).1, frame.planes()[0]);
        let row_bytes = width as usize * usize::from(stored.bytes_per_pixel());
        let bytes =
            Vec::from_iter((0..height as usize).map(|row| plane.row(row, row_bytes))).concat();
        let words = || bytemuck::pod_collect_to_vec(&bytes);
        let image = match stored {
            ColorType::L16 => ImageBuffer::from_vec(width, height, words()).map(ImageLuma16),
            ColorType::Rgb16 => ImageBuffer::from_vec(width, height, words()).map(ImageRgb16),
            ColorType::Rgba16 => ImageBuffer::from_vec(width, height, words()).map(ImageRgba16),
            ColorType::L8 => ImageBuffer::from_vec(width, height, bytes).map(ImageLuma8),
            ColorType::Rgb8 => ImageBuffer::from_vec(width, height, bytes).map(ImageRgb8),
            _ => ImageBuffer::from_vec(width, height, bytes).map(ImageRgba8),
        };
        Ok(with_color(image.context("a frame is too small")?, color))
    }
}
