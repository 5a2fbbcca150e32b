//! The colour descriptions of pictures, for outputs that cannot hold them.

use std::io::{BufRead, Seek};

use anyhow::{Context, Result};
use image::{DynamicImage, ImageBuffer};
use moxcms::{ColorProfile, DataColorSpace, Layout};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::video::with_color;

/// Whether a profile describes the samples that `image` has, rather than inks that they came from.
pub fn suits(profile: &[u8], image: &DynamicImage) -> bool {
    let space: &[u8] = if image.color().has_color() {
        b"RGB "
    } else {
        b"GRAY"
    };
    profile.get(16..20) == Some(space)
}

pub fn to_srgb(image: &DynamicImage, profile: &[u8]) -> Result<DynamicImage> {
    let (from, color) = (ColorProfile::new_from_slice(profile)?, image.color());
    let (layout, samples) = match from.color_space {
        DataColorSpace::Rgb => (Layout::Rgba, image.to_rgba16().into_raw()),
        DataColorSpace::Gray => (Layout::GrayAlpha, image.to_luma_alpha16().into_raw()),
        _ => anyhow::bail!("it is for another kind of picture"),
    };
    let mut converted = ImageBuffer::new(image.width(), image.height());
    let transform = from.create_transform_16bit(
        layout,
        &ColorProfile::new_srgb(),
        Layout::Rgba,
        Default::default(),
    )?;
    transform.transform(&samples, &mut converted)?;
    Ok(with_color(DynamicImage::ImageRgba16(converted), color))
}

/// `image` turns inks into RGB by a rule of thumb, so they are decoded again for the profile.
pub fn cmyk_jpeg_to_srgb(
    file: impl BufRead + Seek,
    [width, height]: [u32; 2],
    profile: &[u8],
) -> Result<DynamicImage> {
    let options = DecoderOptions::default()
        .set_max_width(width as usize)
        .set_max_height(height as usize);
    let mut inks =
        JpegDecoder::new_with_options(file, options.jpeg_set_out_colorspace(ColorSpace::CMYK))
            .decode()?;
    // JPEG stores no ink as 255.
    inks.iter_mut().for_each(|ink| *ink = !*ink);
    let mut converted = image::RgbImage::new(width, height);
    let from = ColorProfile::new_from_slice(profile)?;
    let transform = from.create_transform_8bit(
        Layout::Rgba,
        &ColorProfile::new_srgb(),
        Layout::Rgb,
        Default::default(),
    )?;
    transform
        .transform(&inks, &mut converted)
        .context("it has other inks")?;
    Ok(converted.into())
}
