//! A picture that owns its memory.

use super::format::MAX_PLANES;
use super::frame::{Frame, FrameMut, Planes, PlanesMut};
use super::layout::Layout;

#[derive(Debug)]
pub struct Image {
    layout: Layout,
    /// Tight rows of what the layout covers.
    planes: [Vec<u8>; MAX_PLANES],
}

impl Image {
    /// `code` takes a plane's number, a sample's place in its row, and the row.
    pub fn from_fn(layout: Layout, code: impl Fn(usize, usize, usize) -> u32) -> Self {
        let mut image = Self::zeroed(layout);
        let sample = image.layout.picture.format.sample;
        for (plane, shape) in image.layout.planes.iter().enumerate() {
            for (y, row) in image.planes[plane].chunks_mut(shape.row_bytes).enumerate() {
                for (x, bytes) in row.chunks_mut(sample.bytes).enumerate() {
                    sample.write(code(plane, x, y), bytes);
                }
            }
        }
        image
    }

    pub fn zeroed(layout: Layout) -> Self {
        let mut sizes = layout
            .planes
            .iter()
            .map(|shape| shape.rows * shape.row_bytes);
        let planes = std::array::from_fn(|_| vec![0; sizes.next().unwrap_or(0)]);
        Self { layout, planes }
    }

    /// Every sample, plane after plane.
    pub fn codes(&self) -> impl Iterator<Item = u32> {
        let sample = self.layout.picture.format.sample;
        let planes = self.planes.iter();
        planes.flat_map(move |plane| plane.chunks(sample.bytes).map(move |at| sample.read(at)))
    }

    pub fn frame(&self) -> Frame<'_> {
        let mut planes = Planes::default();
        for ((plane, data), shape) in planes.iter_mut().zip(&self.planes).zip(&self.layout.planes) {
            (plane.data, plane.stride) = (data, shape.row_bytes as isize);
        }
        let layout = &self.layout;
        Frame { layout, planes }
    }

    pub fn frame_mut(&mut self) -> FrameMut<'_> {
        let mut planes = PlanesMut::default();
        let layout = &self.layout;
        for ((plane, data), shape) in planes.iter_mut().zip(&mut self.planes).zip(&layout.planes) {
            (plane.data, plane.stride) = (data, shape.row_bytes);
        }
        FrameMut { layout, planes }
    }
}
