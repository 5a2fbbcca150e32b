//! Encodes a PNG or a JPEG with its metadata.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use image::codecs::jpeg::{JpegEncoder, PixelDensity, PixelDensityUnit};
use image::{ColorType, DynamicImage, ImageEncoder};
use img_parts::jpeg::{Jpeg, JpegSegment, markers};

use super::destination::Destination;
use super::target::Output;
use crate::container::Container;
use crate::picture_metadata::{
    INCHES_PER_METRE, MAX_SEGMENT_BYTES, PictureMetadata, XMP_IN_JPEG, XMP_IN_PNG,
};
use crate::stream::StreamInfo;
use crate::video::{ColorModel, VideoFrame};

/// The kind of picture that keeps most of the frames.
pub fn color(info: &StreamInfo, container: Container) -> ColorType {
    use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let (native, is_png) = (info.native, container == Container::Png);
    let kinds = match native.model == ColorModel::Gray || metadata(&info.first).is_gray {
        true => [[L8, La8], [L16, La16]],
        false => [[Rgb8, Rgba8], [Rgb16, Rgba16]],
    };
    kinds[usize::from(is_png && native.depth > 8)][usize::from(is_png && native.has_alpha)]
}

/// That of its file, and the code points of colours that are not sRGB.
pub fn metadata(frame: &VideoFrame) -> PictureMetadata {
    let mut metadata = frame.metadata.as_deref().cloned().unwrap_or_default();
    if frame.format().unusual_colour().is_some() {
        // PNG's own code for "unspecified" would leave a viewer guessing. The rest says full-range RGB.
        let [primaries, transfer] = frame
            .format()
            .code_points()
            .map(|code| if code == 2 { 1 } else { code });
        metadata
            .chunks
            .push((*b"cICP", vec![primaries, transfer, 0, 1]));
    }
    metadata
}

/// The result is yet to be committed.
pub fn write(
    image: &DynamicImage,
    metadata: &PictureMetadata,
    name: &Path,
    output: &Output,
) -> Result<Destination> {
    let (destination, file) = Destination::create(name, output.force)?;
    let mut file = BufWriter::new(file);
    let mut encode = || {
        if output.encoding.container == Container::Jpeg {
            jpeg(image, metadata, output.encoding.quality)?
                .encoder()
                .write_to(&mut file)?;
        } else {
            let mut writer = png_writer(&mut file, image, metadata, None)?;
            writer.write_image_data(&png_samples(image))?;
            writer.finish()?;
        }
        anyhow::Ok(file.flush()?)
    };
    encode().with_context(|| format!("cannot write {}", name.display()))?;
    Ok(destination)
}

fn jpeg(image: &DynamicImage, metadata: &PictureMetadata, quality: u8) -> Result<Jpeg> {
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 60 + quality * 2 / 5);
    let fitting =
        |data: &Option<Vec<u8>>| data.clone().filter(|data| data.len() <= MAX_SEGMENT_BYTES);
    if let Some(profile) = metadata.icc_profile.clone() {
        encoder.set_icc_profile(profile)?;
    }
    if let Some(exif) = fitting(&metadata.exif) {
        encoder.set_exif_metadata(exif)?;
    }
    if let Some(density) = metadata.density {
        let density = density
            .map(|dots| (f64::from(dots) / INCHES_PER_METRE).round() as u16)
            .into();
        encoder.set_pixel_density(PixelDensity {
            density,
            unit: PixelDensityUnit::Inches,
        });
    }
    image.write_with_encoder(encoder)?;
    let mut jpeg = Jpeg::from_bytes(bytes.into())?;
    let xmp = fitting(&metadata.xmp).map(|xmp| (markers::APP1, [XMP_IN_JPEG, &xmp].concat()));
    let others = xmp.into_iter().chain(metadata.segments.clone());
    let at = jpeg
        .segments()
        .partition_point(|segment| segment.marker() >= markers::APP0);
    let others = others.map(|(marker, body)| JpegSegment::new_with_contents(marker, body.into()));
    jpeg.segments_mut().splice(at..at, others);
    Ok(jpeg)
}

/// For pictures like `model`. An `animation` has a count of frames, and one of plays.
pub fn png_writer<W: Write>(
    file: W,
    model: &DynamicImage,
    metadata: &PictureMetadata,
    animation: Option<[u32; 2]>,
) -> Result<png::Writer<W>> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let mut info = png::Info::with_size(model.width(), model.height());
    info.color_type =
        [Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(model.color().channel_count()) - 1];
    info.bit_depth = if is_deep(model) {
        png::BitDepth::Sixteen
    } else {
        png::BitDepth::Eight
    };
    info.icc_profile = metadata.icc_profile.as_ref().map(Into::into);
    info.exif_metadata = metadata.exif.as_ref().map(Into::into);
    let unit = png::Unit::Meter;
    info.pixel_dims =
        (metadata.density).map(|[xppu, yppu]| png::PixelDimensions { xppu, yppu, unit });
    let mut encoder = png::Encoder::with_info(file, info)?;
    encoder.set_compression(png::Compression::Fast);
    if let Some([frames, plays]) = animation {
        encoder.set_animated(frames, plays)?;
    }
    let mut writer = encoder.write_header()?;
    let xmp = (metadata.xmp.as_ref()).map(|xmp| (*b"iTXt", [XMP_IN_PNG, xmp].concat()));
    for (kind, body) in metadata.chunks.iter().chain(&xmp) {
        writer.write_chunk(png::chunk::ChunkType(*kind), body)?;
    }
    Ok(writer)
}

fn is_deep(image: &DynamicImage) -> bool {
    image.color().bytes_per_pixel() > image.color().channel_count()
}

/// PNG has the high byte of a sample first.
pub fn png_samples(image: &DynamicImage) -> Vec<u8> {
    let mut bytes = image.as_bytes().to_vec();
    for word in bytes
        .as_chunks_mut()
        .0
        .iter_mut()
        .filter(|_| is_deep(image))
    {
        *word = u16::from_ne_bytes(*word).to_be_bytes();
    }
    bytes
}
