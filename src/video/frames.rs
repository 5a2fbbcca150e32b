//! Maps buffers, and checks that every row that their metas promise is really there.
//!
//! The bindings' own `plane_data` trusts the meta and assumes a positive stride, so the slices are
//! made here. That is what the `unsafe` code is for.

use std::ops::Range;
use std::slice;

use gst::BufferRef;
use gst_video::prelude::*;
use gst_video::{VideoFrameRef, VideoInfo, VideoMeta};
use screenwarp_engine::picture::frame::{Plane, PlaneMut, Planes, PlanesMut};
use screenwarp_engine::picture::layout::{Layout, PlaneShape};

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
    #[error("it cannot be converted to the output's format")]
    Inconvertible,
}

/// What is to be mapped of a buffer.
pub struct Storage {
    /// Of its video meta.
    pub id: usize,
    /// From the top left corner, with every row.
    pub layout: Layout,
}

impl Storage {
    /// Checks that `buffer` has every row. A whole one is not mapped, which could download it from a GPU.
    pub fn verify(&self, buffer: &BufferRef, info: &VideoInfo) -> Result<(), FrameError> {
        let (id, _) = self.check(buffer, info)?;
        let fits = |meta: gst::MetaRef<VideoMeta>| {
            let places = meta.offset().iter().zip(meta.stride());
            places
                .zip(&self.layout.planes)
                .all(|((&top, &stride), shape)| {
                    Span::bounds(top, stride, shape).is_some_and(|bytes| bytes.end <= buffer.size())
                })
        };
        // A meta with its own way of mapping need not describe the buffer's bytes.
        match buffer
            .iter_meta::<VideoMeta>()
            .find(|meta| meta.id() == id)
            .is_none_or(fits)
        {
            true => Ok(()),
            false => self.read(buffer, info, |_| ()),
        }
    }

    /// Calls `read` with the planes in `buffer`.
    pub fn read<T>(
        &self,
        buffer: &BufferRef,
        info: &VideoInfo,
        read: impl FnOnce(Planes) -> T,
    ) -> Result<T, FrameError> {
        let (id, info) = self.check(buffer, info)?;
        let mapped = VideoFrameRef::from_buffer_ref_id_readable(buffer, id, &info);
        let mapped = mapped.map_err(|_| FrameError::Unmappable)?;

        let mut planes = Planes::default();
        for (index, shape) in self.layout.planes.iter().enumerate() {
            let span = Span::new(&mapped, index, shape)?;
            planes[index] = Plane {
                // SAFETY: the span lies in memory that stays mapped until `read` has returned.
                data: unsafe { slice::from_raw_parts(span.start, span.len) },
                top: span.top,
                stride: span.stride,
            };
        }
        Ok(read(planes))
    }

    /// Calls `write` with the planes in `buffer`.
    pub fn write<T>(
        &self,
        buffer: &mut BufferRef,
        info: &VideoInfo,
        write: impl FnOnce(&mut PlanesMut) -> T,
    ) -> Result<T, FrameError> {
        let (id, info) = self.check(buffer, info)?;
        let mapped = VideoFrameRef::from_buffer_ref_id_writable(buffer, id, &info);
        let mapped = mapped.map_err(|_| FrameError::Unmappable)?;

        let mut planes = PlanesMut::default();
        for (index, shape) in self.layout.planes.iter().enumerate() {
            let span = Span::new(&mapped, index, shape)?;
            let overlaps = |other: &PlaneMut| span.overlaps(other.data.as_ptr_range());
            if span.stride < 0 || planes[..index].iter().any(overlaps) {
                return Err(FrameError::NotWritable);
            }
            planes[index] = PlaneMut {
                // SAFETY: the span lies in memory that stays mapped for writing until `write` has
                // returned, and no other slice covers it.
                data: unsafe { slice::from_raw_parts_mut(span.start, span.len) },
                stride: span.stride as usize,
            };
        }
        Ok(write(&mut planes))
    }

    /// Catches what GStreamer would answer with a critical warning. Returns the id and the info
    /// to map with.
    fn check(&self, buffer: &BufferRef, info: &VideoInfo) -> Result<(i32, VideoInfo), FrameError> {
        let mut metas = buffer.iter_meta::<VideoMeta>();
        let Some(meta) = metas
            .find(|meta| meta.id() == self.id as i32)
            .or(buffer.meta())
        else {
            return match (buffer.size(), info.size()) {
                (actual, needed) if actual < needed => Err(FrameError::TooSmall { actual, needed }),
                _ => Ok((-1, info.clone())),
            };
        };
        let [width, height] = self.layout.picture.size;
        let fits = meta.format() == info.format()
            && meta.n_planes() == info.n_planes()
            && meta.width() as usize >= width
            && meta.height() as usize >= height;
        // The meta overrides all of it but must be no smaller, which a field's is than the caps.
        let least = VideoInfo::builder(info.format(), 1, 1)
            .build()
            .ok()
            .filter(|_| fits);
        Ok((meta.id(), least.ok_or(FrameError::WrongMeta)?))
    }
}

/// Whether a buffer only says that there is no frame.
pub fn is_gap(buffer: &BufferRef) -> bool {
    buffer.flags().contains(gst::BufferFlags::GAP) && buffer.size() == 0
}

/// Whether an element that reads `buffer` by its caps, and by its video meta if `reads_meta`,
/// sees the right picture.
pub fn has_usual_layout(buffer: &BufferRef, info: &VideoInfo, reads_meta: bool) -> bool {
    buffer.meta::<VideoMeta>().is_none_or(|meta| {
        meta.width() == info.width()
            && [info.height(), info.field_height()].contains(&meta.height())
            && (reads_meta || (meta.stride() == info.stride() && meta.offset() == info.offset()))
    })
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
    /// The addresses of a plane whose top row is at `top`. `None` if its rows overlap, or it is absurdly large.
    fn bounds(top: usize, stride: i32, shape: &PlaneShape) -> Option<Range<usize>> {
        let bottom =
            top.checked_add_signed((shape.rows as isize - 1).checked_mul(stride as isize)?)?;
        let bytes = top.min(bottom)..top.max(bottom).checked_add(shape.row_bytes)?;
        (stride.unsigned_abs() as usize >= shape.row_bytes && u32::try_from(bytes.len()).is_ok())
            .then_some(bytes)
    }

    fn new<T>(
        frame: &VideoFrameRef<T>,
        index: usize,
        shape: &PlaneShape,
    ) -> Result<Self, FrameError> {
        // SAFETY: the pointer is to the struct that `frame` owns.
        let raw = unsafe { &*frame.as_ptr() };
        let (top, stride) = (raw.data[index].addr(), raw.info.stride[index]);

        // A meta with its own way of mapping fills in no map, and answers for its planes itself.
        let map = &raw.map[if raw.meta.is_null() { 0 } else { index }];
        let first = map.data.addr();
        let is_inside = |bytes: &Range<usize>| {
            map.data.is_null() || (bytes.start >= first && bytes.end <= first + map.size)
        };
        let bytes = Self::bounds(top, stride, shape)
            .filter(is_inside)
            .ok_or(FrameError::PlaneOutside(index))?;
        Ok(Self {
            start: raw.data[index].cast::<u8>().with_addr(bytes.start),
            len: bytes.len(),
            top: top - bytes.start,
            stride: stride as isize,
        })
    }

    fn overlaps(&self, other: Range<*const u8>) -> bool {
        self.start.addr() < other.end.addr() && other.start.addr() < self.start.addr() + self.len
    }
}
