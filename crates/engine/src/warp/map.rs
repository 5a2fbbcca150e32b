//! Displacement maps.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The largest texture that every desktop GPU takes.
const MAX_SIDE: u32 = 8192;

#[derive(Debug, PartialEq, Eq)]
pub struct DisplacementMap {
    /// Width and height.
    pub size: [usize; 2],
    /// Tight rows of the offsets of red and green. Each is 16 bits, little-endian, and lies within
    /// [`Self::SWING`] of [`Self::NEUTRAL`].
    pub texels: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error("Cannot use the displacement map \"{path}\": {cause}")]
pub struct MapError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not a whole PNG or JPEG picture ({0})")]
    Decode(#[from] image::ImageError),
    #[error("it is truncated")]
    Truncated,
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is {0}x{1}, and the limit is {MAX_SIDE} pixels a side")]
    TooLarge(u32, u32),
}

impl DisplacementMap {
    pub const TEXEL_BYTES: usize = 4;
    pub const NEUTRAL: f32 = 32768.0;
    pub const SWING: f32 = 32767.0;

    pub fn load(path: &Path) -> Result<Self, MapError> {
        Self::decode(path).map_err(|cause| MapError {
            path: path.into(),
            cause,
        })
    }

    fn decode(path: &Path) -> Result<Self, Cause> {
        // Opening a pipe or a terminal could block for ever.
        if !path.metadata()?.is_file() {
            return Err(Cause::NotAFile);
        }
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let format = reader.format();
        let mut decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > MAX_SIDE {
            return Err(Cause::TooLarge(width, height));
        }
        if format == Some(ImageFormat::Jpeg) {
            // `image` fills a truncated JPEG up with grey.
            let strict = DecoderOptions::default().set_strict_mode(true);
            let result =
                JpegDecoder::new_with_options(BufReader::new(File::open(path)?), strict).decode();
            if result.is_err_and(|error| error.is_recoverable_eof()) {
                return Err(Cause::Truncated);
            }
        }
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let color = image.color();
        let bits = (format == Some(ImageFormat::Png))
            .then(|| png_bits(path))
            .flatten();
        let bits = bits
            .unwrap_or(color.bits_per_pixel() / u16::from(color.channel_count()))
            .min(16);
        let image = image.into_rgba16();
        let red_and_green = (image.pixels())
            .flat_map(|pixel| [0, 1].map(|channel| Self::texel(pixel[channel], pixel[3], bits)));
        Ok(Self {
            size: [image.width() as usize, image.height() as usize],
            texels: red_and_green.flat_map(u16::to_le_bytes).collect(),
        })
    }

    /// `value` has been widened from `bits` to 16. As in paint programs, the code 2^(bits - 1) is neutral.
    fn texel(value: u16, alpha: u16, bits: u16) -> u16 {
        let (code, neutral) = (
            f32::from(value >> (16 - bits)),
            f32::from(1_u16 << (bits - 1)),
        );
        let offset = ((code - neutral) / (neutral - 1.0).max(1.0)).max(-1.0);
        (Self::NEUTRAL + Self::SWING * offset * (f32::from(alpha) / 65535.0) + 0.5) as u16
    }
}

/// The depth of a grey PNG, which `image` widens to 8 bits without saying so.
fn png_bits(path: &Path) -> Option<u16> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path).ok()?));
    let header = decoder.read_header_info().ok()?;
    (header.color_type == png::ColorType::Grayscale).then_some(header.bit_depth as u16)
}
