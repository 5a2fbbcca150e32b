//! A frame of a moving mask or map. It is converted only once a warped frame needs it.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use screenwarp_engine::params::choices::{Enumeration, MapType, MaskChannel};
use screenwarp_engine::picture::frame::Frame;
use screenwarp_engine::picture::layout::Scan;
use screenwarp_engine::raster::{Map, Mask, Pixels};

use crate::video::caps::VideoCaps;
use crate::video::frames::FrameError;
use crate::video::geometry::BufferGeometry;

#[derive(Clone)]
pub struct SideFrame {
    pub buffer: gst::Buffer,
    video: Arc<VideoCaps>,
    /// That of its input's first frame.
    pub has_transparency: bool,
    /// What has been made of it: of its luma and its alpha, and by [`MapType`].
    masks: [OnceCell<Arc<Mask>>; 2],
    maps: [OnceCell<Arc<Map>>; 2],
}

impl SideFrame {
    /// `has_transparency` is `None` for an input's first frame.
    pub fn new(
        buffer: gst::Buffer,
        video: Arc<VideoCaps>,
        has_transparency: Option<bool>,
    ) -> Result<Self, FrameError> {
        let mut frame = Self {
            buffer,
            video,
            has_transparency: false,
            masks: Default::default(),
            maps: Default::default(),
        };
        // Reading also shows that the buffer is whole.
        frame.has_transparency =
            frame.read(|pixels| has_transparency.unwrap_or_else(|| pixels.has_transparency()))?;
        Ok(frame)
    }

    pub fn mask(&self, channel: MaskChannel) -> Result<Arc<Mask>, FrameError> {
        let takes_alpha = channel.takes_alpha(self.has_transparency);
        let make = || self.read(|pixels| Mask::new(pixels, takes_alpha).into());
        self.masks[usize::from(takes_alpha)]
            .get_or_try_init(make)
            .cloned()
    }

    pub fn map(&self, kind: MapType) -> Result<Arc<Map>, FrameError> {
        let make = || self.read(|pixels| Map::new(pixels, kind).into());
        self.maps[kind.index()].get_or_try_init(make).cloned()
    }

    /// Reads its crop. Fields that are woven count as one picture, and of others the first is read.
    fn read<T>(&self, read: impl FnOnce(&Pixels) -> T) -> Result<T, FrameError> {
        let geometry = BufferGeometry::new(&self.buffer, &self.video)?;
        let part = geometry.parts().next().expect("a buffer has a part");
        let scan = match part.scans[0] {
            Scan::Woven(_) => Scan::Progressive,
            scan => scan,
        };
        let layout = geometry
            .crop_layouts(scan)
            .ok_or(FrameError::WrongMeta)?
            .source;
        (part.input).read(&self.buffer, &self.video.info, |planes| {
            read(&Pixels::of_frame(&Frame::within(planes, &layout)))
        })
    }
}
