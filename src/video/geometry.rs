//! Reads from a buffer's metas and flags where its picture lies: its crop, and its fields.

use arrayvec::ArrayVec;
use gst::BufferRef;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoCropMeta, VideoFieldOrder, VideoInterlaceMode, VideoMeta};
use screenwarp_engine::picture::layout::{Layout, Picture, Placement, Scan};

use super::caps::VideoCaps;
use super::frames::{FrameError, Storage};

/// Sizes and corners are in pixels, of both fields together.
#[derive(Debug)]
pub struct BufferGeometry {
    /// As the caps have it.
    whole: Picture,
    /// The part that is warped.
    pub crop: Picture,
    /// That part's corner in the input, and in the output.
    pub origin: [usize; 2],
    pub corner: [usize; 2],
    /// Where the output's top left corner lies in the input. A crop is moved only as far as it
    /// takes to fit the caps.
    shift: [usize; 2],
    /// As much of the input as is read.
    stored: [usize; 2],
    fields: Fields,
    is_top_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fields {
    None,
    Woven,
    /// The buffer has just this one.
    One(usize),
    /// Each has a video meta, whose id is its number.
    Apart,
}

/// What one video meta describes: a frame, or a field that is stored on its own.
pub struct Part {
    pub input: Storage,
    pub output: Storage,
    /// The input's fields, or its whole frame. The output's bottom field is first, as in a tiny frame it
    /// has no chroma of its own, and writes that of the top one.
    pub scans: ArrayVec<Scan, 2>,
}

/// The same samples in the input and in the output.
pub struct LayoutPair {
    pub source: Layout,
    pub target: Layout,
}

impl BufferGeometry {
    /// Fails unless the buffer has all of its picture.
    pub fn new(buffer: &BufferRef, video: &VideoCaps) -> Result<Self, FrameError> {
        let geometry = Self::stated(buffer, video)?;
        geometry
            .parts()
            .try_for_each(|part| part.input.verify(buffer, &video.info))?;
        Ok(geometry)
    }

    fn stated(buffer: &BufferRef, video: &VideoCaps) -> Result<Self, FrameError> {
        let (flags, info, mut whole) = (buffer.video_flags(), &video.info, video.picture);
        let fields = match info.interlace_mode() {
            VideoInterlaceMode::Mixed if flags.contains(VideoBufferFlags::INTERLACED) => {
                Fields::Woven
            }
            VideoInterlaceMode::Fields
                if buffer.iter_meta::<VideoMeta>().any(|meta| meta.id() == 1) =>
            {
                Fields::Apart
            }
            VideoInterlaceMode::Interleaved | VideoInterlaceMode::Fields => Fields::Woven,
            VideoInterlaceMode::Alternate => {
                Fields::One(usize::from(!flags.contains(VideoBufferFlags::TFF)))
            }
            _ => Fields::None,
        };
        if let Fields::One(_) = fields {
            // GStreamer gives both fields as many lines.
            whole.size[1] = whole.size[1].next_multiple_of(2);
        }
        let crop = buffer.meta::<VideoCropMeta>().map(|crop| crop.rect());
        let crop = crop.filter(|&(_, _, width, height)| width > 0 && height > 0);
        let (x, y, width, height) = crop.unwrap_or((0, 0, u32::MAX, u32::MAX));
        let (offset, size) = ([x, y], [width, height]);

        let size = [0, 1].map(|axis| whole.size[axis].min(size[axis] as usize));
        let corner = [0, 1].map(|axis| (whole.size[axis] - size[axis]).min(offset[axis] as usize));
        let shift = [0, 1].map(|axis| offset[axis] as usize - corner[axis]);
        let [width, height] = [0, 1].map(|axis| whole.size[axis].saturating_add(shift[axis]));
        let stored_height = match (buffer.meta::<VideoMeta>(), fields) {
            _ if shift == [0, 0] => height,
            (None, _) | (_, Fields::Apart) => return Err(FrameError::WrongMeta),
            // The last line of a field can have its chroma further down.
            (Some(meta), Fields::Woven) => {
                (meta.height() as usize).clamp(height, height.saturating_add(3))
            }
            _ => height,
        };
        if width.max(stored_height) > i32::MAX as usize {
            return Err(FrameError::WrongMeta);
        }
        let (crop, stored) = (whole.sized(size), [width, stored_height]);
        Ok(Self {
            whole,
            crop,
            origin: offset.map(|side| side as usize),
            corner,
            shift,
            stored,
            fields,
            is_top_first: flags.contains(VideoBufferFlags::TFF)
                || (fields == Fields::Woven
                    && info.field_order() == VideoFieldOrder::TopFieldFirst),
        })
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let ids = if self.has_fields_apart() { 0..2 } else { 0..1 };
        ids.map(|id| {
            let scans: ArrayVec<_, 2> = match self.fields {
                Fields::None => [Scan::Progressive].into_iter().collect(),
                Fields::Woven => [1, 0]
                    .map(|field| self.in_output(Scan::Woven(field)))
                    .into(),
                Fields::One(field) => [Scan::Alone(field)].into_iter().collect(),
                Fields::Apart => [Scan::Alone(id)].into_iter().collect(),
            };
            let storage = |[width, height]: [usize; 2], scan: Scan| {
                let height = match scan {
                    Scan::Alone(field) => (height - field).div_ceil(2).max(1),
                    _ => height,
                };
                Storage {
                    id,
                    layout: Layout::whole(self.whole.sized([width, height])),
                }
            };
            let input = storage(self.stored, scans[0]);
            let output = storage(self.whole.size, self.in_output(scans[0]));
            Part {
                input,
                output,
                scans,
            }
        })
    }

    /// `None` if the crop has no line of this field.
    pub fn crop_layouts(&self, scan: Scan) -> Option<LayoutPair> {
        self.layouts(self.crop, [self.origin, self.corner], scan)
    }

    /// The whole frame, if there is more to it than the crop.
    pub fn surround_layouts(&self, scan: Scan) -> Option<LayoutPair> {
        self.output_crop()?;
        self.layouts(self.whole, [self.shift, [0, 0]], scan)
    }

    /// As a crop meta has it.
    pub fn output_crop(&self) -> Option<(u32, u32, u32, u32)> {
        let [[x, y], [width, height]] =
            [self.corner, self.crop.size].map(|pair| pair.map(|side| side as u32));
        (self.crop.size != self.whole.size).then_some((x, y, width, height))
    }

    pub fn is_moved(&self) -> bool {
        self.origin != self.corner
    }

    pub fn has_fields(&self) -> bool {
        self.fields != Fields::None
    }

    pub fn has_fields_apart(&self) -> bool {
        self.fields == Fields::Apart
    }

    /// Whether the output's top field is its first, if that is not as in the input.
    pub fn new_order(&self) -> Option<bool> {
        self.swaps_fields().then_some(!self.is_top_first)
    }

    /// A move by an odd number of lines makes the top field the bottom one.
    fn swaps_fields(&self) -> bool {
        self.has_fields() && self.origin[1] % 2 != self.corner[1] % 2
    }

    fn in_output(&self, scan: Scan) -> Scan {
        match scan {
            Scan::Woven(field) if self.swaps_fields() => Scan::Woven(1 - field),
            Scan::Alone(field) if self.swaps_fields() => Scan::Alone(1 - field),
            _ => scan,
        }
    }

    fn layouts(
        &self,
        picture: Picture,
        [origin, corner]: [[usize; 2]; 2],
        scan: Scan,
    ) -> Option<LayoutPair> {
        let source = Placement {
            stored: self.stored,
            corner: origin,
            scan,
        };
        let target = Placement {
            stored: self.whole.size,
            corner,
            scan: self.in_output(scan),
        };
        Some(LayoutPair {
            source: Layout::new(picture, source)?,
            target: Layout::new(picture, target)?,
        })
    }
}
