//! A picture file that serves as a mask or a map.

use std::convert::Infallible;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use image::codecs::{gif::GifDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::cache::RasterCache;
use super::map::Map;
use super::mask::Mask;
use super::open_exr;
use super::pixels::Pixels;
use super::still_error::{StillError, check_size};
use crate::params::choices::{MapType, MaskChannel};

#[derive(Debug)]
pub struct Still {
    image: DynamicImage,
    /// `None` for floats.
    bits: Option<u32>,
    cache: RasterCache,
}

impl Still {
    pub fn load(path: &Path) -> Result<Self, StillError> {
        use ImageFormat::{Gif, Jpeg, OpenExr, Png, Tiff, WebP};
        // Opening a pipe or a terminal could block for ever.
        if !path.metadata()?.is_file() {
            return Err(StillError::NotAFile);
        }
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let (image, bits) = match reader.format() {
            Some(OpenExr) => (open_exr::decode(path)?.into(), None),
            Some(format @ (Gif | Jpeg | Png | Tiff | WebP)) => decode(reader, path, format)?,
            _ => return Err(StillError::UnknownFormat),
        };
        Ok(Self {
            cache: RasterCache::new(Pixels::of_image(&image, bits).has_transparency()),
            image,
            bits,
        })
    }

    pub fn pixels(&self) -> Pixels<'_> {
        Pixels::of_image(&self.image, self.bits)
    }

    pub fn mask(&self, channel: MaskChannel) -> Arc<Mask> {
        let Ok(mask) = (self.cache).mask::<Infallible>(channel, |make| Ok(make(&self.pixels())));
        mask
    }

    pub fn map(&self, kind: MapType) -> Arc<Map> {
        let Ok(map) = (self.cache).map::<Infallible>(kind, |make| Ok(make(&self.pixels())));
        map
    }
}

/// The upright picture, and its depth unless it has floats.
fn decode(
    reader: ImageReader<BufReader<File>>,
    path: &Path,
    format: ImageFormat,
) -> Result<(DynamicImage, Option<u32>), StillError> {
    let mut decoder = reader.into_decoder()?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    check_size((width as usize, height as usize))?;
    let mut bits = u32::from(color.bits_per_pixel()) / u32::from(color.channel_count());
    let file = BufReader::new(File::open(path)?);
    let is_animated = match format {
        ImageFormat::Gif => GifDecoder::new(file)?.into_frames().nth(1).is_some(),
        ImageFormat::WebP => WebPDecoder::new(file)?.has_animation(),
        ImageFormat::Png => {
            let reader = png::Decoder::new(file)
                .read_info()
                .map_err(std::io::Error::other)?;
            let info = reader.info();
            // `image` widens grey to 8 bits without saying so.
            if info.color_type == png::ColorType::Grayscale {
                bits = info.bit_depth as u32;
            }
            (info.animation_control).is_some_and(|control| control.num_frames > 1)
        }
        ImageFormat::Jpeg => {
            // `image` fills a truncated JPEG up with grey.
            let strict = DecoderOptions::default().set_strict_mode(true);
            match JpegDecoder::new_with_options(file, strict).decode() {
                Err(error) if error.is_recoverable_eof() => return Err(StillError::Truncated),
                _ => false,
            }
        }
        _ => false,
    };
    if is_animated {
        return Err(StillError::Animated);
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok((image, Some(bits).filter(|&bits| bits <= 16)))
}
