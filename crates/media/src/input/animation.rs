//! Animated GIF, PNG and WebP. The `image` crate reads them, as FFmpeg does not know the last.

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::metadata::LoopCount;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat};

use super::picture::{DAMAGED, PictureFile, buffered};
use crate::interrupt;
use crate::log::Log;
use crate::time::{MILLISECOND, Nanos};
use crate::video::{VideoFormat, VideoFrame};

pub type Frames = Box<dyn Iterator<Item = Result<VideoFrame>>>;

#[derive(Default)]
pub struct AnimatedPicture {
    /// 0 for a PNG of 16 bits, which `image` cannot play.
    pub frame_count: i64,
    pub duration: Nanos,
    /// How often it plays again. With `None` it loops for ever.
    pub repeats: Option<u16>,
    has_alpha: bool,
}

/// The frames, and how often they play.
pub type Decoder = (image::Frames<'static>, LoopCount);

impl AnimatedPicture {
    /// `None` for a still.
    pub fn decoder(path: &Path, format: ImageFormat) -> Result<Option<Decoder>> {
        fn parts(
            size: (u32, u32),
            decoder: impl AnimationDecoder<'static>,
        ) -> Result<Option<Decoder>> {
            VideoFormat::check_size(size.into())?;
            let loops = decoder.loop_count();
            Ok(Some((decoder.into_frames(), loops)))
        }
        Ok(match format {
            ImageFormat::Gif => {
                let mut gif = GifDecoder::new(buffered(path)?)?;
                gif.set_limits(image::Limits::default())?;
                parts(gif.dimensions(), gif)?
            }
            ImageFormat::Png => match PngDecoder::new(buffered(path)?)? {
                png if png.is_apng()? => parts(png.dimensions(), png.apng()?)?,
                _ => None,
            },
            ImageFormat::WebP => match WebPDecoder::new(buffered(path)?)? {
                webp if webp.has_animation() => parts(webp.dimensions(), webp)?,
                _ => None,
            },
            _ => None,
        })
    }

    /// These formats state no length, so it is read through. `None` for a still.
    pub fn scan(path: &Path, format: ImageFormat, log: &Log) -> Result<Option<Self>> {
        let Some((frames, loops)) = Self::decoder(path, format).context(DAMAGED)? else {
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
            let frame = match (frame, animation.frame_count) {
                (Ok(frame), _) => frame,
                (Err(image::ImageError::Unsupported(_)), 0) => return Ok(Some(animation)),
                (Err(error), 0) => bail!("{DAMAGED}: {error}"),
                (Err(_), count) => {
                    log.warn(format!(
                        "it is damaged or cut short: only {count} of its frames could be decoded"
                    ));
                    break;
                }
            };
            animation.frame_count += 1;
            animation.duration += delay(&frame);
            animation.has_alpha |= frame.buffer().pixels().any(|pixel| pixel[3] < u8::MAX);
        }
        anyhow::ensure!(animation.frame_count > 0, "{DAMAGED}: it has no frames");
        Ok(Some(animation))
    }

    pub fn frames(
        &self,
        path: &Path,
        format: ImageFormat,
        file: PictureFile,
        log: &Log,
    ) -> Result<Frames> {
        let (frames, _) = Self::decoder(path, format)?.context("it has changed")?;
        let (has_alpha, log, mut end) = (self.has_alpha, log.clone(), 0);
        Ok(Box::new(frames.take(self.frame_count as usize).map(
            move |frame| {
                let frame = frame?;
                let span = end..end + delay(&frame);
                end = span.end;
                let mut image = DynamicImage::from(frame.into_buffer());
                if !has_alpha {
                    image = image.into_rgb8().into();
                }
                Ok(file.frame(image, &log)?.at(span))
            },
        )))
    }
}

/// Browsers show a frame of 10 ms or less for a tenth of a second.
fn delay(frame: &image::Frame) -> Nanos {
    match std::time::Duration::from(frame.delay()).as_nanos() as Nanos {
        delay if delay <= 10 * MILLISECOND => 100 * MILLISECOND,
        delay => delay,
    }
}
