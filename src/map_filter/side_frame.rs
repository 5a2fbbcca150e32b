//! A frame of a moving mask or map. It is converted only once a warped frame needs it.

use std::sync::Arc;

use screenwarp_engine::params::choices::{MapType, MaskChannel};
use screenwarp_engine::picture::frame::Frame;
use screenwarp_engine::picture::layout::Scan;
use screenwarp_engine::raster::{Map, Mask, Pixels, RasterCache};

use crate::video::caps::VideoCaps;
use crate::video::frames::FrameError;
use crate::video::geometry::BufferGeometry;

#[derive(Clone)]
pub struct SideFrame {
    pub buffer: gst::Buffer,
    video: Arc<VideoCaps>,
    pub cache: RasterCache,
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
            cache: RasterCache::default(),
        };
        // Reading also shows that the buffer is whole.
        frame.cache.has_transparency =
            frame.read(|pixels| has_transparency.unwrap_or_else(|| pixels.has_transparency()))?;
        Ok(frame)
    }

    pub fn mask(&self, channel: MaskChannel) -> Result<Arc<Mask>, FrameError> {
        self.cache.mask(channel, |make| self.read(make))
    }

    pub fn map(&self, kind: MapType) -> Result<Arc<Map>, FrameError> {
        self.cache.map(kind, |make| self.read(make))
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
