//! Stills and animations. The `image` crate reads them, as FFmpeg knows neither animated WebP nor
//! how to hand on their profiles and EXIF data.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::{LoopCount, Orientation};
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::profile;
use crate::interrupt;
use crate::log::Log;
use crate::stream::Still;
use crate::time::{MILLISECOND, Nanos};
use crate::video::{VideoFormat, VideoFrame};

const DAMAGED: &str = "the picture is truncated, damaged or too large";

pub type Frames = Box<dyn Iterator<Item = Result<VideoFrame>>>;

/// By the file's first bytes. `None` for any other kind.
pub fn format(path: &Path) -> Option<ImageFormat> {
    use ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};
    let mut start = Vec::new();
    path.is_file()
        .then(|| File::open(path)?.take(16).read_to_end(&mut start))?
        .ok()?;
    // A raw stream of Motion JPEG starts as a photo does.
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_stream = ending == "mjpeg" || ending == "mjpg";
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

fn buffered(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path)?))
}

impl Still {
    /// The frame is upright. Unless its profile is kept, it is in sRGB.
    pub fn open(
        path: &Path,
        format: ImageFormat,
        keeps_profile: bool,
        log: &Log,
    ) -> Result<(Self, VideoFrame)> {
        let mut reader = ImageReader::with_format(buffered(path)?, format);
        reader.no_limits();
        let mut decoder = reader.into_decoder().context(DAMAGED)?;
        let size = decoder.dimensions().into();
        VideoFormat::check_size(size)?;
        let (mut icc_profile, mut exif) = (decoder.icc_profile()?, decoder.exif_metadata()?);
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let _ = exif.as_deref_mut().map(Orientation::remove_from_exif_chunk);
        let mut image = DynamicImage::from_decoder(decoder).context(DAMAGED)?;
        match format {
            ImageFormat::Jpeg => ensure!(
                !is_cut_jpeg(path)?,
                "the file is truncated: the picture has no end"
            ),
            ImageFormat::Png => profile::warn_of_png_chunks(buffered(path)?, log)?,
            _ => {}
        }

        if let Some(own) = icc_profile.take_if(|own| !keeps_profile || !profile::suits(own, &image))
        {
            let converted = match format == ImageFormat::Jpeg && !profile::suits(&own, &image) {
                true => profile::cmyk_jpeg_to_srgb(buffered(path)?, size, &own),
                false => profile::to_srgb(&image, &own),
            };
            image = or_unconverted(converted, image, log);
        }
        image.apply_orientation(orientation);
        let still = Self {
            is_gray: !image.color().has_color(),
            icc_profile,
            exif,
        };
        Ok((still, VideoFrame::from_image(image)?))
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

#[derive(Default)]
pub struct AnimatedPicture {
    pub frame_count: i64,
    pub duration: Nanos,
    /// How often it plays again. With `None` it loops for ever.
    pub repeats: Option<u16>,
    has_alpha: bool,
}

/// The frames, how often they play, and their profile.
pub type Decoder = (image::Frames<'static>, LoopCount, Option<Vec<u8>>);

impl AnimatedPicture {
    /// `None` for a still.
    pub fn decoder(path: &Path, format: ImageFormat) -> Result<Option<Decoder>> {
        fn profile(decoder: &mut impl ImageDecoder) -> Result<Option<Vec<u8>>> {
            VideoFormat::check_size(decoder.dimensions().into())?;
            Ok(decoder.icc_profile()?)
        }
        fn parts(
            profile: Option<Vec<u8>>,
            decoder: impl AnimationDecoder<'static>,
        ) -> Option<Decoder> {
            let loops = decoder.loop_count();
            Some((decoder.into_frames(), loops, profile))
        }
        Ok(match format {
            ImageFormat::Gif => {
                let mut gif = GifDecoder::new(buffered(path)?)?;
                gif.set_limits(image::Limits::default())?;
                parts(profile(&mut gif)?, gif)
            }
            ImageFormat::Png => match PngDecoder::new(buffered(path)?)? {
                mut png if png.is_apng()? => parts(profile(&mut png)?, png.apng()?),
                _ => None,
            },
            ImageFormat::WebP => match WebPDecoder::new(buffered(path)?)? {
                mut webp if webp.has_animation() => parts(profile(&mut webp)?, webp),
                _ => None,
            },
            _ => None,
        })
    }

    /// These formats state no length, so it is read through. `None` for a still.
    pub fn scan(path: &Path, format: ImageFormat) -> Result<Option<Self>> {
        let Some((frames, loops, _)) = Self::decoder(path, format).context(DAMAGED)? else {
            return Ok(None);
        };
        let repeats = match loops {
            // `image` takes a GIF that plays once for one that never ends.
            _ if format == ImageFormat::Gif => match gif::Decoder::new(buffered(path)?)?.repeat() {
                gif::Repeat::Finite(count) => Some(count),
                gif::Repeat::Infinite => None,
            },
            LoopCount::Finite(plays) => Some((plays.get() - 1).try_into().unwrap_or(u16::MAX)),
            LoopCount::Infinite => None,
        };
        let mut animation = Self {
            repeats,
            ..Self::default()
        };
        for frame in frames {
            interrupt::check()?;
            let frame = frame.map_err(|error| anyhow::anyhow!("{DAMAGED}: {error}"))?;
            animation.frame_count += 1;
            animation.duration += delay(&frame);
            animation.has_alpha |= frame.buffer().pixels().any(|pixel| pixel[3] < u8::MAX);
        }
        ensure!(animation.frame_count > 0, "{DAMAGED}: it has no frames");
        Ok(Some(animation))
    }

    /// In sRGB.
    pub fn frames(&self, path: &Path, format: ImageFormat, log: &Log) -> Result<Frames> {
        let (frames, _, own_profile) = Self::decoder(path, format)?.context("it has changed")?;
        let (has_alpha, log, mut end) = (self.has_alpha, log.clone(), 0);
        Ok(Box::new(frames.map(move |frame| {
            let frame = frame?;
            let span = end..end + delay(&frame);
            end = span.end;
            let mut image = DynamicImage::from(frame.into_buffer());
            if let Some(own) = &own_profile {
                image = or_unconverted(profile::to_srgb(&image, own), image, &log);
            }
            if !has_alpha {
                image = image.into_rgb8().into();
            }
            Ok(VideoFrame::from_image(image)?.at(span))
        })))
    }
}

/// Browsers show a frame of 10 ms or less for a tenth of a second.
fn delay(frame: &image::Frame) -> Nanos {
    match std::time::Duration::from(frame.delay()).as_nanos() as Nanos {
        delay if delay <= 10 * MILLISECOND => 100 * MILLISECOND,
        delay => delay,
    }
}
