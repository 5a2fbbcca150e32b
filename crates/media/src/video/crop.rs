//! The part of the frames that a container says to show.

use anyhow::Result;
use ffmpeg::Rational;

use super::format::VideoFormat;
use super::frame::VideoFrame;
use crate::filter_graph::FilterGraph;

#[derive(Clone, Copy)]
pub struct Crop {
    /// The top left one.
    pub corner: [u32; 2],
    pub size: [u32; 2],
    /// The pixel aspect ratio, if the crop has a bearing on it.
    pub aspect: Option<Rational>,
}

impl Crop {
    /// `None` unless it is a smaller part of a picture of size `whole`.
    pub fn new(corner: [u32; 2], size: [u32; 2], whole: [u32; 2]) -> Option<Self> {
        let fits =
            |axis: usize| size[axis] > 0 && corner[axis].saturating_add(size[axis]) <= whole[axis];
        (fits(0) && fits(1) && size != whole).then_some(Self {
            corner,
            size,
            aspect: None,
        })
    }

    /// A frame stays as it is if its codec has cropped it already.
    pub fn apply(&self, frame: VideoFrame, filter: &mut FilterGraph) -> Result<VideoFrame> {
        let input = frame.format();
        if Self::new(self.corner, self.size, input.size).is_none() {
            return Ok(frame);
        }
        // Chroma stays with its luma, and a row with its field.
        let [across, mut down] = input.traits().halvings;
        down += u8::from(input.top_field_first.is_some());
        let (left, top) = (
            self.corner[0] >> across << across,
            self.corner[1] >> down << down,
        );
        let [width, height] = self.size;
        let mut frame = filter.apply(
            &format!("crop={width}:{height}:{left}:{top}:exact=1"),
            frame,
        )?;
        let aspect = self.aspect.unwrap_or(input.aspect);
        frame.label(&VideoFormat {
            aspect,
            ..input.with_size(self.size)
        });
        Ok(frame)
    }
}
