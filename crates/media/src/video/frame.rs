//! A decoded picture at a time. Clones share their samples.

use anyhow::Result;
use ffmpeg::{Rational, ffi};

use super::format::{VideoFormat, range};
use crate::ffmpeg_log::check;
use crate::time::Nanos;

pub struct VideoFrame {
    pub(crate) inner: ffmpeg::frame::Video,
    pub time: Nanos,
    pub duration: Nanos,
}

impl Clone for VideoFrame {
    fn clone(&self) -> Self {
        let mut inner = ffmpeg::frame::Video::empty();
        // SAFETY: both are frames.
        let code = unsafe { ffi::av_frame_ref(inner.as_mut_ptr(), self.inner.as_ptr()) };
        assert!(code >= 0, "out of memory");
        Self { inner, ..*self }
    }
}

impl VideoFrame {
    pub(crate) fn new(inner: ffmpeg::frame::Video) -> Self {
        Self {
            inner,
            time: 0,
            duration: 0,
        }
    }

    /// A frame with every byte at zero.
    pub(crate) fn blank(format: &VideoFormat) -> Result<Self> {
        let mut frame = Self::new(ffmpeg::frame::Video::empty());
        frame.inner.set_format(format.pixel);
        frame.inner.set_width(format.size[0]);
        frame.inner.set_height(format.size[1]);
        frame.label(format);
        let raw = frame.raw_mut();
        // SAFETY: FFmpeg gives all planes one buffer.
        unsafe {
            check(ffi::av_frame_get_buffer(raw, 0))?;
            (*raw.buf[0]).data.write_bytes(0, (*raw.buf[0]).size);
        }
        Ok(frame)
    }

    pub(crate) fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: it is ours.
        unsafe { &*self.inner.as_ptr() }
    }

    pub(crate) fn raw_mut(&mut self) -> &mut ffi::AVFrame {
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

    /// Takes on the time, the labels and the side data of `model`.
    pub(crate) fn with_props_of(mut self, model: &Self) -> Result<Self> {
        // SAFETY: both are frames.
        check(unsafe { ffi::av_frame_copy_props(self.raw_mut(), model.raw()) })?;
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
}
