//! Turns frames as a player would show them, so that positions mean what is seen.

use anyhow::Result;
use ffmpeg::color::Range;
use ffmpeg::format::Pixel;
use ffmpeg::frame::side_data::Type;

use super::convert::Converter;
use super::filter::Filter;
use super::frame::Frame;
use super::pixel::{PLANAR, Traits};
use super::shape::Shape;
use crate::report::Log;

/// Old names for full-range YUV.
const JPEG_PIXELS: [(Pixel, Pixel); 5] = [
    (Pixel::YUVJ420P, Pixel::YUV420P),
    (Pixel::YUVJ422P, Pixel::YUV422P),
    (Pixel::YUVJ444P, Pixel::YUV444P),
    (Pixel::YUVJ440P, Pixel::YUV440P),
    (Pixel::YUVJ411P, Pixel::YUV411P),
];

#[derive(Default)]
pub struct Upright {
    /// FFmpeg's display matrix: nine numbers of 32 bits.
    matrix: Vec<u8>,
    converter: Converter,
    filter: Filter,
}

impl Upright {
    pub fn new(matrix: Vec<u8>) -> Self {
        Self {
            matrix,
            ..Self::default()
        }
    }

    pub fn apply(&mut self, frame: Frame, log: &Log) -> Result<Frame> {
        let mut frame = self.in_usual_format(frame)?;
        // A codec can state it too, and then does so only on key frames.
        if let Some(own) = frame.inner.side_data(Type::DisplayMatrix) {
            self.matrix = own.data().into();
            frame.inner.remove_side_data(Type::DisplayMatrix);
        }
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
        let (swaps, shape) = (crossed > straight, frame.shape());
        let (across, down) = if swaps { (c, b) } else { (a, d) };
        if swaps && shape.top_field_first.is_some() {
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
            |&pixel: &Pixel| matches!(Traits::of(pixel).halvings, [0, 0] | [1, 1]) || !swaps;
        let pixel = shape.traits().closest(PLANAR.into_iter().filter(is_even));
        let shape = shape.with_pixel(pixel.unwrap_or(shape.pixel));
        let mut frame = self
            .filter
            .apply(&chain.join(","), self.converter.fit(frame, &shape)?)?;
        frame.label(&Shape {
            aspect: if swaps {
                shape.aspect.0.recip().into()
            } else {
                shape.aspect
            },
            ..shape.with_size(frame.shape().size)
        });
        Ok(frame)
    }

    fn in_usual_format(&mut self, mut frame: Frame) -> Result<Frame> {
        let shape = frame.shape();
        Shape::check_size(shape.size)?;
        if let Some((_, pixel)) = JPEG_PIXELS.iter().find(|(old, _)| *old == shape.pixel) {
            frame.inner.set_format(*pixel);
            frame.inner.set_color_range(Range::JPEG);
        }
        if shape.pixel != Pixel::PAL8 {
            return Ok(frame);
        }
        // SAFETY: in this format, the second plane is 256 words of ARGB.
        let palette = unsafe { frame.raw().data[1].cast::<[u32; 256]>().read_unaligned() };
        let mut indices = (0..frame.plane(0).rows).flat_map(|row| frame.row(0, row));
        let is_opaque = indices.all(|&index| palette[usize::from(index)] >> 24 == 0xff);
        let pixel = if is_opaque { Pixel::RGB24 } else { Pixel::RGBA };
        self.converter.fit(frame, &shape.with_pixel(pixel))
    }
}
