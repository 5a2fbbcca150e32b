//! A decoded picture at a time. Clones share their samples.

use std::slice;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ffmpeg::format::Pixel;
use ffmpeg::{Rational, ffi};
use screenwarp_engine::picture::frame::{Plane, PlaneMut, Planes, PlanesMut};

use super::format::{VideoFormat, range};
use crate::ffmpeg_log::check;
use crate::picture_metadata::PictureMetadata;
use crate::time::Nanos;

pub struct VideoFrame {
    /// Its rows lie within its buffers. Only this file can change it.
    inner: ffmpeg::frame::Video,
    pub time: Nanos,
    pub duration: Nanos,
    /// That of the picture file which it comes from.
    pub(crate) metadata: Option<Arc<PictureMetadata>>,
}

/// Where a frame was in its input, before any trim or change of rate.
#[derive(Clone, Copy)]
pub struct InputPosition {
    /// From 0. It is right only if no frame has been skipped.
    pub number: u64,
    pub time: Nanos,
}

impl Clone for VideoFrame {
    fn clone(&self) -> Self {
        let mut inner = ffmpeg::frame::Video::empty();
        // SAFETY: both are frames.
        let code = unsafe { ffi::av_frame_ref(inner.as_mut_ptr(), self.inner.as_ptr()) };
        assert!(code >= 0, "out of memory");
        Self {
            inner,
            metadata: self.metadata.clone(),
            ..*self
        }
    }
}

impl VideoFrame {
    /// The bindings let anyone change a frame's size or format without its buffers, so that is checked.
    pub(crate) fn new(mut inner: ffmpeg::frame::Video) -> Result<Self> {
        VideoFormat::check_size([inner.width(), inner.height()])?;
        let name = inner
            .format()
            .descriptor()
            .context("a frame has no format")?
            .name();
        // These are old names for full-range YUV.
        if let Some(rest) = name.strip_prefix("yuvj") {
            inner.set_format(format!("yuv{rest}").parse()?);
            inner.set_color_range(ffmpeg::color::Range::JPEG);
        }
        let frame = Self {
            inner,
            time: 0,
            duration: 0,
            metadata: None,
        };
        let is_whole = frame
            .extents()
            .all(|(start, length, ..)| frame.owns(start, length));
        // SAFETY: it takes any format.
        let count = unsafe { ffi::av_pix_fmt_count_planes(frame.inner.format().into()) };
        ensure!(
            is_whole && frame.extents().count() == count as usize,
            "a frame lacks some of its samples"
        );
        Ok(frame)
    }

    /// A frame with every byte at zero.
    pub(crate) fn blank(format: &VideoFormat) -> Result<Self> {
        let mut inner = ffmpeg::frame::Video::empty();
        inner.set_format(format.pixel);
        inner.set_width(format.size[0]);
        inner.set_height(format.size[1]);
        // SAFETY: FFmpeg gives all planes one buffer.
        unsafe {
            let raw = &mut *inner.as_mut_ptr();
            check(ffi::av_frame_get_buffer(raw, 0))?;
            (*raw.buf[0]).data.write_bytes(0, (*raw.buf[0]).size);
        }
        let mut frame = Self::new(inner)?;
        frame.label(format);
        Ok(frame)
    }

    pub(crate) fn inner(&self) -> &ffmpeg::frame::Video {
        &self.inner
    }

    /// For a filter or an encoder, which count the time as `timestamp`.
    pub(crate) fn into_inner(mut self, timestamp: i64) -> ffmpeg::frame::Video {
        self.inner.set_pts(Some(timestamp));
        // Or an encoder would copy the input's choice of key frames, and its quality.
        self.inner.set_kind(ffmpeg::picture::Type::None);
        self.raw_mut().quality = 0;
        self.inner
    }

    fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: it is ours.
        unsafe { &*self.inner.as_ptr() }
    }

    fn raw_mut(&mut self) -> &mut ffi::AVFrame {
        // SAFETY: it is ours.
        unsafe { &mut *self.inner.as_mut_ptr() }
    }

    /// Whether these bytes lie within one of its buffers.
    fn owns(&self, start: *mut u8, length: usize) -> bool {
        // SAFETY: each is null, or a buffer of its own.
        let mut buffers = (self.raw().buf.iter()).filter_map(|buffer| unsafe { buffer.as_ref() });
        buffers.any(|buffer| {
            buffer.data <= start && start.addr() + length <= buffer.data.addr() + buffer.size
        })
    }

    /// Its colours as ARGB, if its samples are indices.
    pub(crate) fn palette(&self) -> Option<[u32; 256]> {
        let start = self.raw().data[1];
        let has_one = self.inner.format() == Pixel::PAL8 && self.owns(start, 4 * 256);
        // SAFETY: the bytes are its own.
        has_one.then(|| unsafe { start.cast::<[u32; 256]>().read_unaligned() })
    }

    /// It is kept in fields that FFmpeg's filters pass on.
    pub(crate) fn set_input_position(&mut self, position: InputPosition) {
        let raw = self.raw_mut();
        raw.opaque = std::ptr::without_provenance_mut(position.number as usize);
        raw.best_effort_timestamp = position.time;
    }

    /// For a frame that comes from a clip.
    pub(crate) fn input_position(&self) -> InputPosition {
        InputPosition {
            number: self.raw().opaque.addr() as u64,
            time: self.raw().best_effort_timestamp,
        }
    }

    pub fn end(&self) -> Nanos {
        self.time.saturating_add(self.duration)
    }

    pub fn at(self, span: std::ops::Range<Nanos>) -> Self {
        Self {
            time: span.start,
            duration: span.end - span.start,
            ..self
        }
    }

    pub fn format(&self) -> VideoFormat {
        let (frame, aspect) = (&self.inner, self.inner.aspect_ratio());
        VideoFormat {
            size: [frame.width(), frame.height()],
            aspect: match aspect.0 > 0 && aspect.1 > 0 {
                true => aspect.reduce(),
                false => Rational(1, 1),
            },
            top_field_first: frame.is_interlaced().then(|| frame.is_top_first()),
            pixel: frame.format(),
            space: frame.color_space(),
            range: frame.color_range(),
            primaries: frame.color_primaries(),
            transfer: frame.color_transfer_characteristic(),
        }
    }

    /// Takes on the colours and the pixel aspect of `format`, without converting to them.
    pub(crate) fn label(&mut self, format: &VideoFormat) {
        self.inner.set_color_space(format.space);
        self.inner.set_color_range(format.range);
        self.inner.set_color_primaries(format.primaries);
        self.inner
            .set_color_transfer_characteristic(format.transfer);
        self.raw_mut().sample_aspect_ratio = format.aspect.into();
    }

    /// Takes on the time, the labels and the metadata of `model`.
    pub(crate) fn with_props_of(mut self, model: &Self) -> Result<Self> {
        // SAFETY: both are frames.
        check(unsafe { ffi::av_frame_copy_props(self.raw_mut(), model.raw()) })?;
        self.metadata.clone_from(&model.metadata);
        Ok(self.at(model.time..model.end()))
    }

    /// Whether no other frame shares its samples.
    pub(crate) fn is_writable(&mut self) -> bool {
        // SAFETY: it is a frame.
        unsafe { ffi::av_frame_is_writable(self.raw_mut()) != 0 }
    }

    /// Paints black what lies within these margins: left, right, top and bottom.
    pub(crate) fn blacken(&mut self, margins: [u32; 4]) -> Result<()> {
        // SAFETY: it is a frame.
        check(unsafe { ffi::av_frame_make_writable(self.raw_mut()) })?;
        let mut part = self.clone();
        let range = range(self.format().is_full_range());
        let (pixel, raw) = (self.inner.format().into(), part.raw_mut());
        [raw.crop_left, raw.crop_right, raw.crop_top, raw.crop_bottom] =
            margins.map(|side| side as usize);
        let strides = raw.linesize.map(|stride| stride as isize);
        // SAFETY: FFmpeg checks the margins, and only `self` shares the samples.
        check(unsafe {
            check(ffi::av_frame_apply_cropping(
                raw,
                ffi::AV_FRAME_CROP_UNALIGNED as i32,
            ))?;
            let planes = raw.data.as_mut_ptr();
            ffi::av_image_fill_black(
                planes,
                strides.as_ptr(),
                pixel,
                range.into(),
                raw.width,
                raw.height,
            )
        })?;
        Ok(())
    }

    /// For each plane: its lowest address, its length, where its top row starts, and its stride.
    fn extents(&self) -> impl Iterator<Item = (*mut u8, usize, usize, isize)> {
        let (raw, pixel) = (self.raw(), self.inner.format().into());
        (0..self.inner.planes()).map_while(move |index| {
            // SAFETY: it takes any format, and any of its planes.
            let row_bytes = unsafe { ffi::av_image_get_linesize(pixel, raw.width, index as i32) };
            let stride = raw.linesize[index] as isize;
            let span =
                (self.inner.plane_height(index) as usize).checked_sub(1)? * stride.unsigned_abs();
            let (top, length) = (if stride < 0 { span } else { 0 }, span + row_bytes as usize);
            (row_bytes > 0).then(|| (raw.data[index].wrapping_sub(top), length, top, stride))
        })
    }

    pub fn planes(&self) -> Planes<'_> {
        let mut planes = Planes::default();
        for (plane, (start, length, top, stride)) in planes.iter_mut().zip(self.extents()) {
            // SAFETY: `new` has found them within its buffers, and nobody writes to a frame that is shared.
            let data = unsafe { slice::from_raw_parts(start, length) };
            *plane = Plane { data, top, stride };
        }
        planes
    }

    /// It panics if the samples are shared, or unless each plane lies after the one before.
    pub(crate) fn planes_mut(&mut self) -> PlanesMut<'_> {
        let spans = Vec::from_iter(
            self.extents()
                .map(|extent| extent.0..extent.0.wrapping_add(extent.1)),
        );
        assert!(self.is_writable() && spans.is_sorted_by(|one, next| one.end <= next.start));
        let mut planes = PlanesMut::default();
        for (plane, (start, length, _, stride)) in planes.iter_mut().zip(self.extents()) {
            // SAFETY: they lie apart and within its buffers, and no other frame has them.
            let data = unsafe { slice::from_raw_parts_mut(start, length) };
            *plane = PlaneMut {
                data,
                stride: stride.unsigned_abs(),
            };
        }
        planes
    }
}
