//! Maps buffers, and checks that every row that their metas promise is really there.
//!
//! The bindings' own `plane_data` trusts the meta and assumes a positive stride, so the slices are
//! made here. That is what the `unsafe` code is for.

use std::ops::Range;
use std::slice;

use gst::BufferRef;
use gst_video::prelude::*;
use gst_video::{VideoCropMeta, VideoFrameRef, VideoInfo, VideoMeta};

use crate::warp::frame::{Frame, FrameMut, Plane, PlaneMut};
use crate::warp::layout::Layout;

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("it has {actual} bytes, and its caps need {needed}")]
    TooSmall { actual: usize, needed: usize },
    #[error("its video meta or crop describes another format or a smaller picture than its caps")]
    WrongMeta,
    #[error("plane {0} does not fit its memory, by the offset and stride in its video meta")]
    PlaneOutside(usize),
    #[error("its planes overlap or run bottom up")]
    NotWritable,
    #[error("its memory cannot be mapped")]
    Unmappable,
}

/// Calls `read` with the picture in `buffer`, cropped if it says so.
pub fn with_input<T>(
    buffer: &BufferRef,
    info: &VideoInfo,
    layout: &Layout,
    read: impl FnOnce(&Frame) -> T,
) -> Result<T, FrameError> {
    let crop = buffer.meta::<VideoCropMeta>().map(|crop| crop.rect());
    let corner = crop.map_or([0, 0], |(x, y, ..)| [x as usize, y as usize]);
    check_size(buffer, info, corner)?;
    let mapped = VideoFrameRef::from_buffer_ref_readable(buffer, info);
    let mapped = mapped.map_err(|_| FrameError::Unmappable)?;

    let mut frame = Frame::default();
    for (index, plane) in frame.iter_mut().enumerate().take(layout.planes.len()) {
        let span = Span::new(&mapped, layout, index, corner)?;
        *plane = Plane {
            // SAFETY: the span lies in memory that stays mapped until `read` has returned.
            data: unsafe { slice::from_raw_parts(span.start, span.len) },
            top: span.top,
            stride: span.stride,
        };
    }
    Ok(read(&frame))
}

/// Calls `write` with the planes of `buffer`.
pub fn with_output<T>(
    buffer: &mut BufferRef,
    info: &VideoInfo,
    layout: &Layout,
    write: impl FnOnce(&mut FrameMut) -> T,
) -> Result<T, FrameError> {
    check_size(buffer, info, [0, 0])?;
    let mapped = VideoFrameRef::from_buffer_ref_writable(buffer, info);
    let mapped = mapped.map_err(|_| FrameError::Unmappable)?;

    let mut frame = FrameMut::default();
    for index in 0..layout.planes.len() {
        let span = Span::new(&mapped, layout, index, [0, 0])?;
        let overlaps = |other: &PlaneMut| span.overlaps(other.data.as_ptr_range());
        if span.stride < 0 || frame[..index].iter().any(overlaps) {
            return Err(FrameError::NotWritable);
        }
        frame[index] = PlaneMut {
            // SAFETY: the span lies in memory that stays mapped for writing until `write` has
            // returned, and no other slice covers it.
            data: unsafe { slice::from_raw_parts_mut(span.start, span.len) },
            stride: span.stride as usize,
        };
    }
    Ok(write(&mut frame))
}

/// Whether an element that reads `buffer` by its caps, and by its video meta if `reads_meta`,
/// sees the right picture.
pub fn is_legible(buffer: &BufferRef, info: &VideoInfo, reads_meta: bool) -> bool {
    let is_usual =
        |meta: &VideoMeta| meta.stride() == info.stride() && meta.offset() == info.offset();
    buffer.meta::<VideoCropMeta>().is_none()
        && buffer.meta::<VideoMeta>().is_none_or(|meta| {
            (meta.width(), meta.height()) == (info.width(), info.height())
                && (reads_meta || is_usual(&meta))
        })
}

/// Catches what GStreamer would answer with a critical warning.
fn check_size(buffer: &BufferRef, info: &VideoInfo, [x, y]: [usize; 2]) -> Result<(), FrameError> {
    let (actual, needed) = (buffer.size(), info.size());
    let fits = match buffer.meta::<VideoMeta>() {
        None if actual < needed => return Err(FrameError::TooSmall { actual, needed }),
        None => [x, y] == [0, 0],
        Some(meta) => {
            meta.format() == info.format()
                && meta.n_planes() == info.n_planes()
                && meta.width() as usize >= x + info.width() as usize
                && meta.height() as usize >= y + info.height() as usize
        }
    };
    fits.then_some(()).ok_or(FrameError::WrongMeta)
}

/// The bytes from the first to the last sample of a plane's picture.
struct Span {
    start: *mut u8,
    len: usize,
    /// Offset of the top row.
    top: usize,
    stride: isize,
}

impl Span {
    /// `corner` is the picture's first pixel within the mapped frame.
    fn new<T>(
        frame: &VideoFrameRef<T>,
        layout: &Layout,
        index: usize,
        corner: [usize; 2],
    ) -> Result<Self, FrameError> {
        // SAFETY: the pointer is to the struct that `frame` owns.
        let raw = unsafe { &*frame.as_ptr() };
        let shape = &layout.planes[index];
        let stride = i128::from(raw.info.stride[index]);
        let [x, y] = [0, 1].map(|axis| (corner[axis] / shape.spacing[axis]) as i128);
        let top = raw.data[index].addr() as i128 + y * stride + x * shape.run_bytes as i128;
        let bottom = top + (shape.rows as i128 - 1) * stride;
        let (start, end) = (top.min(bottom), top.max(bottom) + shape.row_bytes as i128);

        // A meta with its own way of mapping fills in no map, and answers for its planes itself.
        let map = &raw.map[if raw.meta.is_null() { 0 } else { index }];
        let first = map.data.addr() as i128;
        let inside = map.data.is_null() || (start >= first && end <= first + map.size as i128);
        let len = u32::try_from(end - start).ok();
        let len = len.filter(|_| inside && stride.abs() >= shape.row_bytes as i128);
        Ok(Self {
            start: raw.data[index].cast::<u8>().with_addr(start as usize),
            len: len.ok_or(FrameError::PlaneOutside(index))? as usize,
            top: (top - start) as usize,
            stride: stride as isize,
        })
    }

    fn overlaps(&self, other: Range<*const u8>) -> bool {
        self.start.addr() < other.end.addr() && other.start.addr() < self.start.addr() + self.len
    }
}
