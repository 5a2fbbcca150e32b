//! Brings frames into another shape.

use std::fmt::Write;

use anyhow::Result;
use ffmpeg::color::Space;

use super::filter::Filter;
use super::frame::Frame;
use super::pixel::Model;
use super::shape::Shape;

/// Pixels. The picture is stretched rather than given thinner borders than this.
const LEAST_BORDERS: u32 = 4;

#[derive(Default)]
pub struct Converter {
    scaler: Filter,
    cropper: Filter,
}

impl Converter {
    /// Cuts off what sticks out, if the outlines differ.
    pub fn cover(&mut self, frame: Frame, shape: &Shape) -> Result<Frame> {
        let own = frame.shape();
        let [width, height] = inner_size(shape, &own);
        // A row stays in its field.
        let top = (own.size[1] - height) / 8 * 4;
        let mut frame = match [width, height] == own.size {
            true => frame,
            false => self
                .cropper
                .apply(&format!("crop={width}:{height}:y={top}"), frame)?,
        };
        frame.label(&own);
        self.fill(frame, shape, shape.size)
    }

    /// With black borders, if the outlines differ. Primaries and gamma are only relabelled.
    pub fn fit(&mut self, frame: Frame, shape: &Shape) -> Result<Frame> {
        let size = inner_size(&frame.shape(), shape);
        self.fill(frame, shape, size)
    }

    /// The picture takes up `size` in the middle.
    fn fill(&mut self, frame: Frame, shape: &Shape, size: [u32; 2]) -> Result<Frame> {
        Shape::check_size(shape.size)?;
        let mut frame = match scaling(&frame.shape(), shape, size) {
            Some(chain) => self.scaler.apply(&chain, frame)?,
            None => frame,
        };
        frame.label(shape);
        match size == shape.size {
            true => Ok(frame),
            false => with_borders(&frame, shape),
        }
    }
}

fn inner_size(from: &Shape, to: &Shape) -> [u32; 2] {
    let outline = |shape: &Shape| {
        f64::from(shape.size[0]) * f64::from(shape.aspect.numer())
            / (f64::from(shape.size[1]) * f64::from(shape.aspect.denom()))
    };
    let ratio = outline(from) / outline(to);
    [(0, ratio), (1, ratio.recip())].map(|(axis, share)| {
        let whole = to.size[axis];
        let side = 2 * ((f64::from(whole) * share.min(1.0) / 2.0).round() as u32).max(1);
        if side + LEAST_BORDERS > whole {
            whole
        } else {
            side
        }
    })
}

/// The scaler assumes BT.601 and limited range unless it is told.
fn scaling(from: &Shape, to: &Shape, size: [u32; 2]) -> Option<String> {
    let colours = |side: &str, shape: &Shape| {
        let mut options = String::new();
        let range = if shape.is_full_range() { "pc" } else { "tv" };
        if shape.traits().model != Model::Rgb {
            let _ = write!(options, ":{side}_range={range}");
        }
        let matrix = match shape.matrix() {
            Space::BT709 => "bt709",
            Space::BT2020NCL | Space::BT2020CL => "bt2020",
            Space::SMPTE240M => "smpte240m",
            Space::FCC => "fcc",
            _ => "bt601",
        };
        if shape.traits().model == Model::Yuv {
            let _ = write!(options, ":{side}_color_matrix={matrix}");
        }
        options
    };
    if (from.size, from.pixel, colours("", from)) == (size, to.pixel, colours("", to)) {
        return None;
    }
    // With a field of an odd height, the scaler writes beyond the frame.
    let has_even_fields = [from.size[1], size[1]]
        .iter()
        .all(|rows| rows % 4 == 0 && *rows >= 8);
    let by_field = u8::from(from.top_field_first.is_some() && has_even_fields);
    Some(format!(
        "scale={}:{}:flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp:interl={by_field}{}{},format={}",
        size[0],
        size[1],
        colours("in", from),
        colours("out", to),
        to.pixel.descriptor()?.name(),
    ))
}

fn with_borders(picture: &Frame, shape: &Shape) -> Result<Frame> {
    let mut frame = Frame::black(shape)?.like(picture)?;
    let halvings = shape.traits().halvings;
    let [left, top] = [0, 1].map(|axis| {
        // Chroma stays with its luma, and a row with its field.
        let step = 1 << (halvings[axis] + u8::from(axis == 1 && picture.inner.is_interlaced()));
        (shape.size[axis] - picture.shape().size[axis]) / 2 / step * step
    });
    for plane in 0..frame.plane_count() {
        let start = if left > 0 {
            frame.bytes_for(left, plane)
        } else {
            0
        };
        let top = top as usize
            >> if matches!(plane, 1 | 2) {
                halvings[1]
            } else {
                0
            };
        for row in 0..picture.plane(plane).rows {
            let samples = picture.row(plane, row);
            frame.row_mut(plane, top + row)[start..][..samples.len()].copy_from_slice(samples);
        }
    }
    Ok(frame)
}
