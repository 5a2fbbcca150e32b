//! Lends frames to GStreamer and takes them back, without copying their samples.

use std::ffi::c_void;

use anyhow::{Context, Result};
use ffmpeg::chroma::Location;
use ffmpeg::color::{Range, Space};
use ffmpeg::ffi;
use ffmpeg::format::Pixel;
use gst_video::prelude::*;
use gst_video::video_frame::Readable;
use gst_video::{VideoChromaSite, VideoColorMatrix, VideoColorPrimaries, VideoColorRange};
use gst_video::{VideoColorimetry, VideoFieldOrder, VideoFormat, VideoFrame, VideoFrameFlags};
use gst_video::{VideoInfo, VideoInterlaceMode, VideoMeta, VideoTransferFunction};

use super::frame::Frame;
use super::pixel::Model;
use super::shape::Shape;
use crate::time::{Rate, clock_time};

/// The element takes them all. Of those that would do alike, the first is chosen.
const FORMATS: [(Pixel, VideoFormat); 28] = [
    (Pixel::YUV420P, VideoFormat::I420),
    (Pixel::YUV422P, VideoFormat::Y42b),
    (Pixel::YUV444P, VideoFormat::Y444),
    (Pixel::YUVA420P, VideoFormat::A420),
    (Pixel::NV12, VideoFormat::Nv12),
    (Pixel::NV21, VideoFormat::Nv21),
    (Pixel::YUYV422, VideoFormat::Yuy2),
    (Pixel::UYVY422, VideoFormat::Uyvy),
    (Pixel::GRAY8, VideoFormat::Gray8),
    (Pixel::GRAY16LE, VideoFormat::Gray16Le),
    (Pixel::RGB24, VideoFormat::Rgb),
    (Pixel::BGR24, VideoFormat::Bgr),
    (Pixel::GBRP, VideoFormat::Gbr),
    (Pixel::RGBZ, VideoFormat::Rgbx),
    (Pixel::BGRZ, VideoFormat::Bgrx),
    (Pixel::RGBA, VideoFormat::Rgba),
    (Pixel::BGRA, VideoFormat::Bgra),
    (Pixel::ARGB, VideoFormat::Argb),
    (Pixel::RGBA64LE, VideoFormat::Rgba64Le),
    (Pixel::YUV420P10LE, VideoFormat::I42010le),
    (Pixel::YUV422P10LE, VideoFormat::I42210le),
    (Pixel::YUV444P10LE, VideoFormat::Y44410le),
    (Pixel::YUVA444P10LE, VideoFormat::A44410le),
    (Pixel::YUV420P12LE, VideoFormat::I42012le),
    (Pixel::YUV422P12LE, VideoFormat::I42212le),
    (Pixel::YUV444P12LE, VideoFormat::Y44412le),
    (Pixel::P016LE, VideoFormat::P016Le),
    (Pixel::AYUV64LE, VideoFormat::Ayuv64),
];

const MATRICES: [(Space, VideoColorMatrix); 5] = [
    (Space::BT470BG, VideoColorMatrix::Bt601),
    (Space::BT709, VideoColorMatrix::Bt709),
    (Space::BT2020NCL, VideoColorMatrix::Bt2020),
    (Space::SMPTE240M, VideoColorMatrix::Smpte240m),
    (Space::FCC, VideoColorMatrix::Fcc),
];

impl Shape {
    /// In a format that can be lent.
    pub fn lendable(self) -> Self {
        let pixels = FORMATS.map(|(pixel, _)| pixel);
        match pixels.contains(&self.pixel) {
            true => self,
            false => self.with_pixel(self.traits().closest(pixels).unwrap_or(self.pixel)),
        }
    }

    /// The element works on code values, and needs neither primaries nor gamma.
    fn colorimetry(&self) -> VideoColorimetry {
        let matrix = MATRICES.iter().find(|(space, _)| *space == self.matrix());
        VideoColorimetry::new(
            match self.is_full_range() {
                true => VideoColorRange::Range0_255,
                false => VideoColorRange::Range16_235,
            },
            match self.traits().model {
                Model::Rgb => VideoColorMatrix::Rgb,
                _ => matrix.map_or(VideoColorMatrix::Bt2020, |(_, matrix)| *matrix),
            },
            VideoTransferFunction::Bt709,
            VideoColorPrimaries::Bt709,
        )
    }
}

/// One plane of a frame whose rows run top down.
struct Loan(Frame, usize);

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        let plane = self.0.plane(self.1);
        let length = (plane.rows - 1) * plane.stride as usize + plane.row_bytes;
        // SAFETY: from the first row to the last, a plane is one piece of memory.
        unsafe { std::slice::from_raw_parts(plane.start, length) }
    }
}

impl Frame {
    /// Its shape must be [`Shape::lendable`].
    pub fn lend(&self, rate: Rate) -> Result<(VideoInfo, gst::Buffer)> {
        let (shape, planes) = (self.shape(), 0..self.plane_count());
        if planes.clone().any(|plane| self.plane(plane).stride < 0) {
            return self.copied()?.lend(rate);
        }
        let format = FORMATS.iter().find(|(pixel, _)| *pixel == shape.pixel);
        let (format, [width, height]) = (format.context("an unknown format")?.1, shape.size);
        let colorimetry = shape.colorimetry();
        let site = match self.inner.chroma_location() {
            Location::Left => Some(VideoChromaSite::MPEG2),
            Location::Center => Some(VideoChromaSite::JPEG),
            Location::TopLeft => Some(VideoChromaSite::COSITED),
            _ => None,
        };
        let order = shape.top_field_first.map(|is_top| match is_top {
            true => VideoFieldOrder::TopFieldFirst,
            false => VideoFieldOrder::BottomFieldFirst,
        });
        let info = VideoInfo::builder(format, width, height)
            .par(shape.aspect)
            .fps(rate)
            .colorimetry(&colorimetry)
            .chroma_site_if_some(site)
            .interlace_mode_if(VideoInterlaceMode::Interleaved, order.is_some())
            .field_order_if_some(order)
            .build()?;

        let mut buffer = gst::Buffer::new();
        let (lent, mut offsets, mut strides) = (buffer.make_mut(), Vec::new(), Vec::new());
        for plane in planes {
            offsets.push(lent.size());
            strides.push(self.raw().linesize[plane]);
            lent.append_memory(gst::Memory::from_slice(Loan(self.clone(), plane)));
        }
        VideoMeta::add_full(
            lent,
            VideoFrameFlags::empty(),
            format,
            width,
            height,
            &offsets,
            &strides,
        )?;
        lent.set_pts(clock_time(self.time));
        lent.set_duration(clock_time(self.duration));
        Ok((info, buffer))
    }

    /// This frame with the samples of `buffer`, which has the format that it was lent in.
    pub fn with_samples(&self, buffer: gst::Buffer, info: &VideoInfo) -> Result<Self> {
        Self::borrow(buffer, info, &self.shape())?.like(self)
    }

    /// A copy of a frame that GStreamer has made.
    pub fn from_buffer(buffer: gst::Buffer, info: &VideoInfo) -> Result<Self> {
        let pixel = FORMATS.iter().find(|(_, format)| *format == info.format());
        let matrix = MATRICES
            .iter()
            .find(|(_, matrix)| *matrix == info.colorimetry().matrix());
        let shape = Shape {
            aspect: info.par(),
            space: matrix.map_or(Space::Unspecified, |(space, _)| *space),
            range: match info.colorimetry().range() {
                VideoColorRange::Range0_255 => Range::JPEG,
                _ => Range::MPEG,
            },
            ..Shape::plain(
                pixel.context("an unknown format")?.0,
                [info.width(), info.height()],
            )
        };
        Self::borrow(buffer, info, &shape)?.copied()
    }

    fn borrow(buffer: gst::Buffer, info: &VideoInfo, shape: &Shape) -> Result<Self> {
        unsafe extern "C" fn release(mapped: *mut c_void, _: *mut u8) {
            // SAFETY: it is the box from below, and FFmpeg calls this once.
            drop(unsafe { Box::from_raw(mapped.cast::<VideoFrame<Readable>>()) });
        }
        let mapped = VideoFrame::from_buffer_readable(buffer, info)
            .ok()
            .context("cannot map a frame")?;
        let mut frame = Self::bare(shape);
        let raw = frame.raw_mut();
        for (plane, &stride) in mapped.plane_stride().iter().enumerate() {
            raw.data[plane] = mapped
                .as_video_frame_ref()
                .plane_data(plane as u32)?
                .as_ptr()
                .cast_mut();
            raw.linesize[plane] = stride;
        }
        let (mapped, flags) = (
            Box::into_raw(Box::new(mapped)),
            ffi::AV_BUFFER_FLAG_READONLY,
        );
        // SAFETY: the planes stay mapped until the last frame that shares them is dropped.
        raw.buf[0] =
            unsafe { ffi::av_buffer_create(raw.data[0], 0, Some(release), mapped.cast(), flags) };
        anyhow::ensure!(!raw.buf[0].is_null(), "out of memory");
        Ok(frame)
    }
}
