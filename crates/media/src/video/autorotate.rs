//! Turns frames as a player would show them, so that positions mean what is seen.

use anyhow::Result;
use ffmpeg::format::Pixel;

use super::convert::Converter;
use super::format::VideoFormat;
use super::frame::VideoFrame;
use super::pixel::{PLANAR, PixelTraits};
use crate::filter_graph::FilterGraph;
use crate::log::Log;

#[derive(Default)]
pub struct Autorotate {
    /// FFmpeg's display matrix: nine numbers of 32 bits.
    pub matrix: Vec<u8>,
    converter: Converter,
    filter: FilterGraph,
}

impl Autorotate {
    pub fn apply(&mut self, frame: VideoFrame, log: &Log) -> Result<VideoFrame> {
        // It takes the point (x, y) to (a x + c y, b x + d y).
        let [a, b, _, c, d, ..] = bytemuck::pod_collect_to_vec::<_, i32>(&self.matrix)[..] else {
            return Ok(frame);
        };
        let [straight, crossed] = [a, b].map(i32::unsigned_abs);
        if straight.min(crossed) > straight.max(crossed) / 100 {
            log.warn(
                "it is meant to be shown at a slant, and is turned to the nearest right angle",
            );
        }
        let (swaps, format) = (crossed > straight, frame.format());
        let (across, down) = if swaps { (c, b) } else { (a, d) };
        if swaps && format.top_field_first.is_some() {
            log.warn("it is interlaced and is turned upright, so its fields become columns; deinterlace it first");
        }
        let steps = [
            (swaps, "transpose=cclock_flip"),
            (across < 0, "hflip"),
            (down < 0, "vflip"),
        ];
        let chain = Vec::from_iter(steps.iter().filter(|step| step.0).map(|step| step.1));
        if chain.is_empty() {
            return Ok(frame);
        }
        // Chroma that is halved along one axis alone cannot change axes.
        let is_even =
            |&pixel: &Pixel| matches!(PixelTraits::of(pixel).halvings, [0, 0] | [1, 1]) || !swaps;
        let pixel = format.traits().closest(PLANAR.into_iter().filter(is_even));
        let format = format.with_pixel(pixel.unwrap_or(format.pixel));
        let mut frame = self
            .filter
            .apply(&chain.join(","), self.converter.fit(frame, &format)?)?;
        frame.label(&VideoFormat {
            aspect: if swaps {
                format.aspect.invert()
            } else {
                format.aspect
            },
            ..format.with_size(frame.format().size)
        });
        Ok(frame)
    }
}
