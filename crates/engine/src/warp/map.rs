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
    /// Tight rows of red and green, each 16 bits, little-endian.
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
        let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
        let mut decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > MAX_SIDE {
            return Err(Cause::TooLarge(width, height));
        }
        if is_jpeg {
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

        let image = image.into_rgb16();
        let red_and_green = image.pixels().flat_map(|pixel| [pixel[0], pixel[1]]);
        Ok(Self {
            size: [image.width() as usize, image.height() as usize],
            texels: red_and_green.flat_map(u16::to_le_bytes).collect(),
        })
    }
}
