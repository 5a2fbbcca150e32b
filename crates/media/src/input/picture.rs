//! Stills, and the metadata of any picture file. The `image` crate reads most, as FFmpeg does not
//! hand on their profiles and EXIF data.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::description::{self, tiff, xmp};
use super::{heif, profile};
use crate::features::{Inventory, Place};
use crate::log::Log;
use crate::picture_metadata::{MAX_SEGMENT_BYTES, PictureMetadata};
use crate::video::{VideoFormat, VideoFrame};

pub const DAMAGED: &str = "the picture is truncated, damaged or too large";

/// By the file's first bytes. `None` for any other kind.
pub fn format(path: &Path) -> Option<ImageFormat> {
    use ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};
    let mut start = Vec::new();
    path.is_file()
        .then(|| File::open(path)?.take(16).read_to_end(&mut start))?
        .ok()?;
    // A raw stream of Motion JPEG starts as a photo does.
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_stream = extension == "mjpeg" || extension == "mjpg";
    image::guess_format(&start)
        .ok()
        .filter(|format| matches!(format, Gif | Jpeg | Png | Tiff | WebP) && !is_stream)
}

/// FFmpeg knows more kinds of TIFF.
pub fn is_supported(path: &Path, format: ImageFormat) -> bool {
    let is_refused = |file| {
        matches!(
            ImageReader::with_format(file, format).decode(),
            Err(image::ImageError::Unsupported(_))
        )
    };
    format != ImageFormat::Tiff || !buffered(path).is_ok_and(is_refused)
}

pub fn buffered(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path)?))
}

fn decoder(path: &Path, format: ImageFormat) -> Result<impl ImageDecoder + use<>> {
    let mut reader = ImageReader::with_format(buffered(path)?, format);
    reader.no_limits();
    let decoder = reader.into_decoder().context(DAMAGED)?;
    VideoFormat::check_size(decoder.dimensions().into())?;
    Ok(decoder)
}

/// What turns the pictures of a file into frames.
pub struct PictureFile {
    pub metadata: PictureMetadata,
    orientation: Orientation,
    /// Whether the colour profile can go into the output. If not, the frames are in sRGB.
    keeps_profile: bool,
}

impl PictureFile {
    pub fn open(
        path: &Path,
        format: ImageFormat,
        keeps_profile: bool,
        inventory: &Inventory,
    ) -> Result<Self> {
        let mut decoder = decoder(path, format)?;
        let mut metadata = PictureMetadata {
            is_gray: !decoder.color_type().has_color(),
            icc_profile: decoder.icc_profile()?,
            exif: decoder.exif_metadata()?,
            xmp: decoder.xmp_metadata().ok().flatten(),
            ..PictureMetadata::default()
        };
        let bytes = std::fs::read(path)?.into();
        inventory.add(description::picture::describe(bytes, format, &mut metadata));
        let stated = (metadata.exif.as_deref()).and_then(Orientation::from_exif_chunk);
        let orientation = stated.or(decoder.orientation().ok());
        Ok(Self::new(metadata, orientation, keeps_profile, inventory))
    }

    /// Takes out of `metadata` what will not hold for the warped picture.
    fn new(
        mut metadata: PictureMetadata,
        orientation: Option<Orientation>,
        keeps_profile: bool,
        inventory: &Inventory,
    ) -> Self {
        use Orientation::{NoTransforms, Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        if let Some(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH) = orientation {
            metadata.density = metadata.density.map(|[across, down]| [down, across]);
        }
        if let Some(exif) = &mut metadata.exif {
            let _ = Orientation::remove_from_exif_chunk(exif);
            tiff::erase_thumbnail(exif);
        }
        let xmp = (metadata.xmp.take()).map(|packet| xmp::filter(&packet, inventory));
        inventory.add(matches!(xmp, Some(Err(_))).then(|| Place::Content.with("malformed XMP")));
        metadata.xmp = xmp.and_then(Result::ok);
        for (name, data) in [("EXIF", &metadata.exif), ("XMP", &metadata.xmp)] {
            let id = |data: &Vec<u8>| {
                if data.len() > MAX_SEGMENT_BYTES {
                    "large metadata"
                } else {
                    name
                }
            };
            inventory.add(data.as_ref().map(|data| Place::Content.with(id(data))));
        }
        let orientation = orientation.unwrap_or(NoTransforms);
        Self {
            metadata,
            orientation,
            keeps_profile,
        }
    }

    pub fn still(mut self, path: &Path, format: ImageFormat, log: &Log) -> Result<VideoFrame> {
        let mut image = DynamicImage::from_decoder(decoder(path, format)?).context(DAMAGED)?;
        if format == ImageFormat::Jpeg {
            ensure!(
                !is_cut_jpeg(path)?,
                "the file is truncated: the picture has no end"
            );
            if let Some(own) =
                (self.metadata.icc_profile).take_if(|own| !profile::suits(own, &image))
            {
                let size = [image.width(), image.height()];
                image = or_unconverted(
                    profile::cmyk_jpeg_to_srgb(buffered(path)?, size, &own),
                    image,
                    log,
                );
            }
        }
        self.frame(image, log)
    }

    pub fn heif_still(
        path: &Path,
        keeps_profile: bool,
        inventory: &Inventory,
        log: &Log,
    ) -> Result<VideoFrame> {
        let (image, metadata) =
            heif::read(path, inventory).context("cannot read this AVIF or HEIC picture")?;
        Self::new(metadata, None, keeps_profile, inventory).frame(image, log)
    }

    /// It is upright.
    pub fn frame(&self, mut image: DynamicImage, log: &Log) -> Result<VideoFrame> {
        let mut metadata = self.metadata.clone();
        let code_points = metadata
            .code_points
            .filter(|_| metadata.icc_profile.is_none());
        if let Some(own) = (metadata.icc_profile)
            .take_if(|own| !self.keeps_profile || !profile::suits(own, &image))
        {
            image = or_unconverted(profile::to_srgb(&image, &own), image, log);
        }
        image.apply_orientation(self.orientation);
        let mut frame = VideoFrame::from_image(image)?;
        let format = code_points.map(|[primaries, transfer]| {
            frame
                .format()
                .with_code_points([primaries.into(), transfer.into(), 0], true)
        });
        format
            .iter()
            .filter(|description| description.unusual_colour().is_some())
            .for_each(|description| frame.label(description));
        frame.metadata = Some(Arc::new(metadata));
        Ok(frame)
    }
}

fn or_unconverted(converted: Result<DynamicImage>, image: DynamicImage, log: &Log) -> DynamicImage {
    converted.unwrap_or_else(|error| {
        log.warn(format!(
            "its colour profile cannot be applied, and is lost: {error}"
        ));
        image
    })
}

/// `image` would fill it up with grey.
fn is_cut_jpeg(path: &Path) -> Result<bool> {
    let strict = DecoderOptions::default().set_strict_mode(true);
    let result = JpegDecoder::new_with_options(buffered(path)?, strict).decode();
    Ok(result.is_err_and(|error| error.is_recoverable_eof()))
}
