//! PNG, JPEG and GIF. The `image` crate reads them, as GStreamer's elements lose 16-bit alpha and
//! orientation, and never end an animation.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use gst_video::prelude::*;
use gst_video::{VideoFormat, VideoFrame, VideoInfo};
use image::codecs::{gif::GifDecoder, png::PngDecoder};
use image::metadata::{LoopCount, Orientation};
use image::{AnimationDecoder, ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{Clip, FALLBACK_RATE};
use crate::packet::{MILLISECOND, Nanos, Packet, Packets, SECOND, frame_count, frame_time};
use crate::report::Log;

pub enum Picture {
    Still(Still),
    Animation(Animation),
}

pub struct Still {
    /// Upright.
    pub image: DynamicImage,
    pub icc_profile: Option<Vec<u8>>,
    /// Without its orientation.
    pub exif: Option<Vec<u8>>,
}

pub struct Animation {
    frame_count: u64,
    duration: Nanos,
    has_alpha: bool,
    pub loop_count: LoopCount,
}

impl Picture {
    /// `None` for a file of any other kind.
    pub fn open(path: &Path, log: &Log) -> Result<Option<Self>> {
        let reader = ImageReader::new(buffered(path)?).with_guessed_format()?;
        let picture = match reader.format() {
            Some(ImageFormat::Gif) => Animation::scan(path).map(Self::Animation),
            Some(ImageFormat::Png | ImageFormat::Jpeg) => Still::decode(reader).map(Self::Still),
            _ => return Ok(None),
        };
        if PngDecoder::new(buffered(path)?).is_ok_and(|png| png.is_apng().unwrap_or(false)) {
            log.warn("only the first frame of an animated PNG is read");
        }
        picture
            .context("the picture is truncated, damaged or too large")
            .map(Some)
    }

    pub fn has_alpha(&self) -> bool {
        match self {
            Self::Still(still) => still.image.color().has_alpha(),
            Self::Animation(animation) => animation.has_alpha,
        }
    }

    /// The number of frames, their duration and their rate.
    pub fn timing(&self, still_duration: Nanos) -> (u64, Nanos, gst::Fraction) {
        match self {
            Self::Still(_) => {
                let count = frame_count(still_duration, FALLBACK_RATE).max(1);
                (count, frame_time(count, FALLBACK_RATE), FALLBACK_RATE)
            }
            Self::Animation(Animation {
                frame_count,
                duration,
                ..
            }) => {
                let rate = gst::Fraction::approximate_f64(
                    *frame_count as f64 * SECOND as f64 / *duration as f64,
                );
                (*frame_count, *duration, rate.unwrap_or(FALLBACK_RATE))
            }
        }
    }

    pub fn frames(&self, clip: &Clip) -> Packets {
        match self {
            Self::Still(still) => {
                let frame = to_frame(&still.image).map_err(|error| error.to_string());
                Box::new((0..clip.frame_count).map(move |index| {
                    let (caps, buffer) = frame.clone().map_err(anyhow::Error::msg)?;
                    let [start, end] =
                        [index, index + 1].map(|index| frame_time(index, FALLBACK_RATE));
                    Ok(Packet::new(&caps, buffer, start..end))
                }))
            }
            Self::Animation(animation) => animation.frames(&clip.path),
        }
    }
}

fn buffered(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path)?))
}

impl Still {
    fn decode(reader: ImageReader<BufReader<File>>) -> Result<Self> {
        let mut decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        anyhow::ensure!(
            width.max(height) <= 32767 && width * height <= 1 << 28,
            "{width}x{height} is too large"
        );
        let (icc_profile, mut exif) = (decoder.icc_profile()?, decoder.exif_metadata()?);
        let orientation = exif
            .as_mut()
            .and_then(|exif| Orientation::remove_from_exif_chunk(exif));
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        Ok(Self {
            image,
            icc_profile,
            exif,
        })
    }
}

impl Animation {
    fn scan(path: &Path) -> Result<Self> {
        let decoder = gif(path)?;
        let mut animation = Self {
            frame_count: 0,
            duration: 0,
            has_alpha: false,
            loop_count: decoder.loop_count(),
        };
        for frame in decoder.into_frames() {
            crate::interrupt::check()?;
            let frame = frame?;
            animation.frame_count += 1;
            animation.duration += delay(&frame);
            animation.has_alpha |= frame.buffer().pixels().any(|pixel| pixel[3] < u8::MAX);
        }
        anyhow::ensure!(animation.frame_count > 0, "it has no frames");
        Ok(animation)
    }

    /// From a thread of its own, as the decoder cannot move between threads.
    fn frames(&self, path: &Path) -> Packets {
        let (path, has_alpha) = (path.to_owned(), self.has_alpha);
        let (sender, receiver) = std::sync::mpsc::sync_channel(1);
        std::thread::spawn(move || {
            let decode = || -> Result<()> {
                let mut time = 0;
                for frame in gif(&path)?.into_frames() {
                    let frame = frame?;
                    let span = time..time + delay(&frame);
                    time = span.end;
                    let image = DynamicImage::from(frame.into_buffer());
                    let (caps, buffer) = to_frame(&if has_alpha {
                        image
                    } else {
                        image.into_rgb8().into()
                    })?;
                    if sender.send(Ok(Packet::new(&caps, buffer, span))).is_err() {
                        break;
                    }
                }
                Ok(())
            };
            decode().or_else(|error| sender.send(Err(error))).ok();
        });
        Box::new(receiver.into_iter())
    }
}

fn gif(path: &Path) -> Result<GifDecoder<BufReader<File>>> {
    let mut decoder = GifDecoder::new(buffered(path)?)?;
    decoder.set_limits(image::Limits::default())?;
    Ok(decoder)
}

/// Browsers show a frame with no delay for a tenth of a second.
fn delay(frame: &image::Frame) -> Nanos {
    match std::time::Duration::from(frame.delay()).as_millis() as Nanos {
        0 => 100 * MILLISECOND,
        milliseconds => milliseconds * MILLISECOND,
    }
}

/// The video format that holds all of a picture of this kind, and the kind with the same bytes.
pub fn video_format(color: ColorType) -> (VideoFormat, ColorType) {
    match color {
        ColorType::L8 => (VideoFormat::Gray8, color),
        ColorType::L16 => (VideoFormat::Gray16Le, color),
        ColorType::Rgb8 => (VideoFormat::Rgb, color),
        ColorType::La8 | ColorType::Rgba8 => (VideoFormat::Rgba, ColorType::Rgba8),
        _ => (VideoFormat::Rgba64Le, ColorType::Rgba16),
    }
}

pub fn convert(image: &DynamicImage, color: ColorType) -> DynamicImage {
    match color {
        ColorType::L8 => image.to_luma8().into(),
        ColorType::La8 => image.to_luma_alpha8().into(),
        ColorType::Rgb8 => image.to_rgb8().into(),
        ColorType::Rgba8 => image.to_rgba8().into(),
        ColorType::L16 => image.to_luma16().into(),
        ColorType::La16 => image.to_luma_alpha16().into(),
        ColorType::Rgb16 => image.to_rgb16().into(),
        _ => image.to_rgba16().into(),
    }
}

fn to_frame(image: &DynamicImage) -> Result<(gst::Caps, gst::Buffer)> {
    let (format, color) = video_format(image.color());
    let image = convert(image, color);
    let info = VideoInfo::builder(format, image.width(), image.height())
        .fps(FALLBACK_RATE)
        .build()?;
    let frame = VideoFrame::from_buffer_writable(gst::Buffer::with_size(info.size())?, &info);
    let mut frame = frame.ok().context("cannot map a new frame")?;
    let stride = frame.plane_stride()[0] as usize;
    let rows = image
        .as_bytes()
        .chunks(image.width() as usize * usize::from(color.bytes_per_pixel()));
    for (to, from) in frame.plane_data_mut(0)?.chunks_mut(stride).zip(rows) {
        to[..from.len()].copy_from_slice(from);
    }
    Ok((info.to_caps()?, frame.into_buffer()))
}
