//! A decoded picture at a time. Clones share their samples.

use anyhow::Result;
use ffmpeg::ffi;

use super::messages::check;
use super::shape::Shape;
use crate::time::Nanos;

pub struct Frame {
    pub(super) inner: ffmpeg::frame::Video,
    pub time: Nanos,
    pub duration: Nanos,
}

impl Clone for Frame {
    fn clone(&self) -> Self {
        let mut inner = ffmpeg::frame::Video::empty();
        // SAFETY: both are frames.
        let code = unsafe { ffi::av_frame_ref(inner.as_mut_ptr(), self.inner.as_ptr()) };
        assert!(code >= 0, "out of memory");
        Self { inner, ..*self }
    }
}

/// Where a plane's samples are.
pub(super) struct Plane {
    pub start: *mut u8,
    pub stride: isize,
    pub row_bytes: usize,
    pub rows: usize,
}

impl Frame {
    pub(super) fn new(inner: ffmpeg::frame::Video) -> Self {
        Self {
            inner,
            time: 0,
            duration: 0,
        }
    }

    /// It has no samples yet.
    pub(super) fn bare(shape: &Shape) -> Self {
        let mut frame = Self::new(ffmpeg::frame::Video::empty());
        frame.inner.set_format(shape.pixel);
        frame.inner.set_width(shape.size[0]);
        frame.inner.set_height(shape.size[1]);
        frame.label(shape);
        frame
    }

    pub(super) fn black(shape: &Shape) -> Result<Self> {
        let mut frame = Self::bare(shape);
        let range = match shape.is_full_range() {
            true => ffi::AVColorRange::AVCOL_RANGE_JPEG,
            false => ffi::AVColorRange::AVCOL_RANGE_MPEG,
        };
        let raw = frame.raw_mut();
        // SAFETY: the planes are filled once they have been allocated for this format and size.
        unsafe {
            check(ffi::av_frame_get_buffer(raw, 0))?;
            let strides = raw.linesize.map(|stride| stride as isize);
            let (planes, pixel) = (raw.data.as_mut_ptr(), shape.pixel.into());
            check(ffi::av_image_fill_black(
                planes,
                strides.as_ptr(),
                pixel,
                range,
                raw.width,
                raw.height,
            ))?;
        }
        Ok(frame)
    }

    pub(super) fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: it is ours.
        unsafe { &*self.inner.as_ptr() }
    }

    pub(super) fn raw_mut(&mut self) -> &mut ffi::AVFrame {
        // SAFETY: it is ours.
        unsafe { &mut *self.inner.as_mut_ptr() }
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

    pub fn shape(&self) -> Shape {
        let (frame, aspect) = (&self.inner, self.inner.aspect_ratio());
        Shape {
            size: [frame.width(), frame.height()],
            aspect: match aspect.0 > 0 && aspect.1 > 0 {
                true => (aspect.0, aspect.1).into(),
                false => 1.into(),
            },
            top_field_first: frame.is_interlaced().then(|| frame.is_top_first()),
            pixel: frame.format(),
            space: frame.color_space(),
            range: frame.color_range(),
            primaries: frame.color_primaries(),
            transfer: frame.color_transfer_characteristic(),
        }
    }

    /// Takes on the colours and the pixel aspect of `shape`, without converting to them.
    pub(super) fn label(&mut self, shape: &Shape) {
        self.inner.set_color_space(shape.space);
        self.inner.set_color_range(shape.range);
        self.inner.set_color_primaries(shape.primaries);
        self.inner.set_color_transfer_characteristic(shape.transfer);
        self.raw_mut().sample_aspect_ratio =
            ffmpeg::Rational(shape.aspect.numer(), shape.aspect.denom()).into();
    }

    /// Takes on the time, the labels and the side data of `model`.
    pub(super) fn like(mut self, model: &Self) -> Result<Self> {
        // SAFETY: both are frames.
        check(unsafe { ffi::av_frame_copy_props(self.raw_mut(), model.raw()) })?;
        Ok(self.at(model.time..model.end()))
    }

    /// In memory of its own, as FFmpeg lays it out.
    pub(super) fn copied(&self) -> Result<Self> {
        let mut copy = Self::bare(&self.shape());
        // SAFETY: the copy is allocated for the same format and size.
        unsafe {
            check(ffi::av_frame_get_buffer(copy.raw_mut(), 0))?;
            check(ffi::av_frame_copy(copy.raw_mut(), self.raw()))?;
        }
        copy.like(self)
    }

    pub(super) fn plane_count(&self) -> usize {
        // SAFETY: it takes any format.
        unsafe { ffi::av_pix_fmt_count_planes(self.inner.format().into()).max(0) as usize }
    }

    /// Bytes that `width` pixels take in a row of a plane.
    pub(super) fn bytes_for(&self, width: u32, plane: usize) -> usize {
        // SAFETY: it takes any format, and a plane that some format can have.
        let bytes = unsafe {
            ffi::av_image_get_linesize(
                self.inner.format().into(),
                width as i32,
                plane.min(3) as i32,
            )
        };
        bytes.max(0) as usize
    }

    pub(super) fn plane(&self, index: usize) -> Plane {
        assert!(index < self.plane_count());
        Plane {
            start: self.raw().data[index],
            stride: self.raw().linesize[index] as isize,
            row_bytes: self.bytes_for(self.inner.width(), index),
            rows: self.inner.plane_height(index) as usize,
        }
    }

    pub(super) fn row(&self, plane: usize, row: usize) -> &[u8] {
        let Plane {
            start,
            stride,
            row_bytes,
            rows,
        } = self.plane(plane);
        assert!(row < rows);
        // SAFETY: the frame keeps its rows alive, and nobody writes to a frame that is shared.
        unsafe { std::slice::from_raw_parts(start.offset(row as isize * stride), row_bytes) }
    }

    /// For a frame that has just been made or copied.
    pub(super) fn row_mut(&mut self, plane: usize, row: usize) -> &mut [u8] {
        let Plane {
            start,
            stride,
            row_bytes,
            rows,
        } = self.plane(plane);
        // SAFETY: the row exists, and no other frame has it.
        unsafe {
            assert!(row < rows && ffi::av_frame_is_writable(self.raw_mut()) != 0);
            std::slice::from_raw_parts_mut(start.offset(row as isize * stride), row_bytes)
        }
    }
}
