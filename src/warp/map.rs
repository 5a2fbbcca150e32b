//! Displacement maps.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageReader};

/// The largest texture that every desktop GPU takes.
const MAX_SIDE: u32 = 8192;

#[derive(Debug)]
pub struct DisplacementMap {
    pub path: PathBuf,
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
        let mut decoder = ImageReader::open(path)?
            .with_guessed_format()?
            .into_decoder()?;
        let (width, height) = decoder.dimensions();
        if width.max(height) > MAX_SIDE {
            return Err(Cause::TooLarge(width, height));
        }
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let image = image.into_rgb16();
        let red_and_green = image.pixels().flat_map(|pixel| [pixel[0], pixel[1]]);
        Ok(Self {
            path: path.into(),
            size: [image.width() as usize, image.height() as usize],
            texels: red_and_green.flat_map(u16::to_le_bytes).collect(),
        })
    }
}
