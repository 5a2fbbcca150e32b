//! Writes PNG, JPEG and GIF.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gst_video::prelude::*;
use gst_video::{VideoFormatInfo, VideoFrame, VideoInfo};
use image::codecs::gif::{GifEncoder, Repeat};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::metadata::LoopCount;
use image::{ColorType, DynamicImage, ImageEncoder};

use super::Film;
use super::container::Container;
use crate::cli::Encoding;
use crate::input::picture::{Picture, Still, convert, video_format};
use crate::packet::{MILLISECOND, Nanos, Packet, Packets, clock_time};
use crate::pipeline::{self, Pipeline, Reader};
use crate::report::Log;

/// The unit of a GIF's delays.
const TICK: Nanos = 10 * MILLISECOND;

pub fn write(
    film: Film,
    warp: gst::Element,
    container: Container,
    encoding: Encoding,
    path: &Path,
    log: &Log,
) -> Result<()> {
    let info = VideoInfo::from_caps(&film.first.caps)?;
    let source = VideoFormatInfo::from_format(film.native_format);
    let picture = film.picture();
    let color = match (picture, container) {
        (Some(Picture::Still(still)), Container::Png) => still.image.color(),
        (_, Container::Jpeg) if source.is_gray() => ColorType::L8,
        (_, Container::Jpeg) => ColorType::Rgb8,
        _ => ColorType::Rgba8,
    };
    let has_alpha = picture.map_or(source.has_alpha(), Picture::has_alpha);
    let was_gif = matches!(picture, Some(Picture::Animation(_)));
    for (is_lost, what) in [
        (has_alpha && !color.has_alpha(), "the alpha channel"),
        (
            has_alpha && container == Container::Gif && !was_gif,
            "partial transparency in the alpha channel",
        ),
        (
            source.depth()[0] > 8 && color.bytes_per_pixel() == color.channel_count(),
            "the bit depth",
        ),
        (
            container == Container::Gif && !was_gif,
            "more than 256 colours a frame",
        ),
    ] {
        if is_lost {
            log.warn(format!("{container} cannot keep {what}"));
        }
    }
    ensure!(
        container == Container::Gif || film.model.frame_count == 1,
        "{container} holds one frame, and this has {}; `screenwarp preview` makes a sheet of them",
        film.model.frame_count
    );

    let mut frames = pictures(
        film.frames,
        film.duration,
        (warp, None),
        display_size(&info),
        color,
        log,
    )?;
    let mut file = BufWriter::new(File::create(path)?);
    if container == Container::Gif {
        write_gif(frames, picture, &mut file, log)?;
    } else {
        let frame = frames.next().context("there is no frame")??;
        if frame.buffer.map_readable()?.as_slice() == film.first.buffer.map_readable()?.as_slice() {
            log.warn(
                "nothing has changed: a still shows the effect at time 0, so try --rotation 3",
            );
        }
        let still = match picture {
            Some(Picture::Still(still)) => Some(still),
            _ => None,
        };
        write_still(
            &to_image(&frame, color)?,
            still,
            container,
            encoding.quality,
            &mut file,
        )?;
    }
    Ok(file.flush()?)
}

/// With square pixels.
pub fn display_size(info: &VideoInfo) -> [u32; 2] {
    let aspect = f64::from(info.par().numer()) / f64::from(info.par().denom());
    [
        (f64::from(info.width()) * aspect)
            .round()
            .clamp(1.0, 32767.0) as u32,
        info.height(),
    ]
}

/// `frames` after `warp`, scaled, and with `label` drawn on them, ready for [`to_image`].
pub fn pictures(
    frames: Packets,
    duration: Nanos,
    (warp, label): (gst::Element, Option<gst::Element>),
    size: [u32; 2],
    color: ColorType,
    log: &Log,
) -> Result<Reader> {
    let caps = gst_video::VideoCapsBuilder::new()
        .format(video_format(color).0)
        .width(size[0] as i32)
        .height(size[1] as i32)
        .pixel_aspect_ratio((1, 1).into())
        .build();
    let mut chain = vec![pipeline::feeder(frames, Some(clock_time(duration))), warp];
    chain.push(pipeline::element("videoconvertscale method=lanczos")?);
    chain.push(pipeline::caps_filter(&caps)?);
    chain.extend(label);
    let pipeline = Pipeline::new();
    pipeline.add(&chain)?;
    Reader::new(pipeline, &chain[chain.len() - 1], log.warner())
}

pub fn to_image(frame: &Packet, color: ColorType) -> Result<DynamicImage> {
    let info = VideoInfo::from_caps(&frame.caps)?;
    let mapped = VideoFrame::from_buffer_readable(frame.buffer.clone(), &info)
        .ok()
        .context("cannot map a frame")?;
    let stored = video_format(color).1;
    let row_bytes = info.width() as usize * usize::from(stored.bytes_per_pixel());
    let rows = mapped
        .plane_data(0)?
        .chunks(mapped.plane_stride()[0] as usize);
    let bytes: Vec<u8> = rows.flat_map(|row| &row[..row_bytes]).copied().collect();

    let (width, height) = (info.width(), info.height());
    let words = || bytemuck::pod_collect_to_vec(&bytes);
    let image = match stored {
        ColorType::L16 => {
            image::ImageBuffer::from_vec(width, height, words()).map(DynamicImage::ImageLuma16)
        }
        ColorType::Rgba16 => {
            image::ImageBuffer::from_vec(width, height, words()).map(DynamicImage::ImageRgba16)
        }
        ColorType::L8 => image::GrayImage::from_vec(width, height, bytes).map(Into::into),
        ColorType::Rgb8 => image::RgbImage::from_vec(width, height, bytes).map(Into::into),
        _ => image::RgbaImage::from_vec(width, height, bytes).map(Into::into),
    };
    Ok(convert(&image.context("a frame is too small")?, color))
}

/// With the colour profile and EXIF data of `source`.
pub fn write_still(
    image: &DynamicImage,
    source: Option<&Still>,
    container: Container,
    quality: u8,
    file: impl Write,
) -> Result<()> {
    fn encode(
        image: &DynamicImage,
        source: Option<&Still>,
        mut encoder: impl ImageEncoder,
    ) -> Result<()> {
        if let Some(profile) = source.and_then(|still| still.icc_profile.clone()) {
            encoder.set_icc_profile(profile)?;
        }
        if let Some(exif) = source.and_then(|still| still.exif.clone()) {
            encoder.set_exif_metadata(exif)?;
        }
        Ok(image.write_with_encoder(encoder)?)
    }
    match container {
        Container::Jpeg => encode(
            image,
            source,
            JpegEncoder::new_with_quality(file, 60 + quality * 2 / 5),
        ),
        _ => encode(image, source, PngEncoder::new(file)),
    }
}

fn write_gif(frames: Reader, source: Option<&Picture>, file: impl Write, log: &Log) -> Result<()> {
    let mut encoder = GifEncoder::new_with_speed(file, 10);
    encoder.set_repeat(match source {
        Some(Picture::Animation(animation)) => match animation.loop_count {
            LoopCount::Finite(count) => Repeat::Finite(count.get().try_into().unwrap_or(u16::MAX)),
            LoopCount::Infinite => Repeat::Infinite,
        },
        _ => Repeat::Infinite,
    })?;
    let mut ticks_so_far = 0;
    for frame in frames {
        let frame = frame?;
        // Rounding each end, rather than each length, keeps the total right.
        let ticks = (frame.end().unwrap_or(0) + TICK / 2) / TICK - ticks_so_far;
        ticks_so_far += ticks;
        if ticks < 2 {
            log.warn("GIF cannot keep more than 50 frames a second: viewers will play it slowly");
        }
        let delay = image::Delay::from_saturating_duration(clock_time(ticks * TICK).into());
        let image = to_image(&frame, ColorType::Rgba8)?.into_rgba8();
        encoder.encode_frame(image::Frame::from_parts(image, 0, 0, delay))?;
    }
    Ok(())
}
