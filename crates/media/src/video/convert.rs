//! Brings frames into another format.

use anyhow::Result;
use ffmpeg::color::Space;
use ffmpeg::format::Pixel;
use screenwarp_engine::picture::axis_map::AxisMap;
use screenwarp_engine::warp::assets::Inset;

use super::crop::Crop;
use super::format::VideoFormat;
use super::frame::VideoFrame;
use super::pixel::ColorModel;
use crate::filter_graph::FilterGraph;

/// Pixels. The picture is stretched rather than given thinner borders than this.
const LEAST_BORDERS: u32 = 4;

#[derive(Default)]
pub struct Converter {
    scaler: FilterGraph,
    cropper: FilterGraph,
    /// Whether it gives neighbouring RGB pixels the same chroma, which takes half the time.
    pub(crate) is_quick: bool,
}

impl Converter {
    /// As [`Self::fit`], but it cuts off what sticks out.
    pub fn crop(&mut self, frame: VideoFrame, format: &VideoFormat) -> Result<VideoFrame> {
        let input = frame.format();
        let size = inner_size(format, &input);
        let corner = [0, 1].map(|axis| (input.size[axis] - size[axis]) / 2);
        let frame = match Crop::new(corner, size, input.size) {
            Some(crop) => crop.apply(frame, &mut self.cropper)?,
            None => frame,
        };
        self.fill(frame, format, format.size)
    }

    /// Gives a frame that has a palette its colours. Others stay as they are.
    pub fn expand_palette(&mut self, frame: VideoFrame) -> Result<VideoFrame> {
        let (Some(palette), format) = (frame.palette(), frame.format()) else {
            return Ok(frame);
        };
        let (plane, [width, height]) = (frame.planes()[0], format.size.map(|side| side as usize));
        let mut indices = (0..height).flat_map(|row| plane.row(row, width));
        let is_opaque = indices.all(|&index| palette[usize::from(index)] >> 24 == 0xff);
        let pixel = if is_opaque { Pixel::RGB24 } else { Pixel::RGBA };
        self.fit(frame, &format.with_pixel(pixel))
    }

    /// Adds black borders if the outlines differ. Primaries and gamma are only relabelled.
    pub fn fit(&mut self, frame: VideoFrame, format: &VideoFormat) -> Result<VideoFrame> {
        let size = inner_size(&frame.format(), format);
        self.fill(frame, format, size)
    }

    /// Where [`Self::fit`] puts the picture.
    pub fn inset(from: &VideoFormat, to: &VideoFormat) -> Inset {
        let size = inner_size(from, to);
        let corner = inner_corner(from, to, size);
        Inset([0, 1].map(|axis| {
            let [origin, step] =
                [corner, size].map(|pixels| f64::from(pixels[axis]) / f64::from(to.size[axis]));
            AxisMap { origin, step }
        }))
    }

    /// The picture takes up `size` in the middle.
    fn fill(
        &mut self,
        frame: VideoFrame,
        format: &VideoFormat,
        size: [u32; 2],
    ) -> Result<VideoFrame> {
        VideoFormat::check_size(format.size)?;
        let input = frame.format();
        let mut frame = match (
            size == format.size,
            scaling(&input, format, size, self.is_quick),
        ) {
            (true, None) => frame,
            (true, Some(chain)) => self.scaler.apply(&chain, frame)?,
            (false, _) => self.with_borders(frame, format, size)?,
        };
        frame.label(format);
        Ok(frame)
    }

    fn with_borders(
        &mut self,
        frame: VideoFrame,
        format: &VideoFormat,
        size: [u32; 2],
    ) -> Result<VideoFrame> {
        let (own, [width, height]) = (frame.format(), format.size);
        // `pad` needs whole chroma samples.
        let [across, down] = format.traits().halvings.map(|halvings| 1 << halvings);
        let [left, top] = inner_corner(&own, format, size);
        let whole = |[x, y]: [u32; 2]| [x.next_multiple_of(across), y.next_multiple_of(down)];
        let (size, [outer_width, outer_height]) = (whole(size), whole(format.size));
        let chain = format!(
            "{},pad={outer_width}:{outer_height}:{left}:{top},crop={width}:{height}:0:0:exact=1,format={}",
            scaling(&own, format, size, self.is_quick).unwrap_or("null".into()),
            format.pixel_name(),
        );
        let mut frame = self.scaler.apply(&chain, frame)?;
        frame.label(format);
        // In FFmpeg 5, the black of `pad` is right only for 8 bits in limited range.
        let borders = [
            [0, width - left, 0, 0],
            [left + size[0], 0, 0, 0],
            [0, 0, 0, height - top],
            [0, 0, top + size[1], 0],
        ];
        for margins in borders
            .into_iter()
            .filter(|[l, r, t, b]| l + r < width && t + b < height)
        {
            frame.blacken(margins)?;
        }
        Ok(frame)
    }
}

/// Of a picture of `size` between borders. Chroma stays with its luma, and a row with its field.
fn inner_corner(from: &VideoFormat, to: &VideoFormat, size: [u32; 2]) -> [u32; 2] {
    let [across, down] = to.traits().halvings.map(|halvings| 1 << halvings);
    let steps = [across, down << u8::from(from.top_field_first.is_some())];
    [0, 1].map(|axis| (to.size[axis] - size[axis]) / 2 / steps[axis] * steps[axis])
}

fn inner_size(from: &VideoFormat, to: &VideoFormat) -> [u32; 2] {
    let outline = |format: &VideoFormat| {
        f64::from(format.size[0]) * f64::from(format.aspect) / f64::from(format.size[1])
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
fn scaling(from: &VideoFormat, to: &VideoFormat, size: [u32; 2], is_quick: bool) -> Option<String> {
    let colours = |side: &str, format: &VideoFormat| {
        let range = if format.is_full_range() { "pc" } else { "tv" };
        let matrix = match format.matrix() {
            Space::BT709 => "bt709",
            Space::BT2020NCL | Space::BT2020CL => "bt2020",
            Space::SMPTE240M => "smpte240m",
            Space::FCC => "fcc",
            _ => "bt601",
        };
        match format.traits().model {
            ColorModel::Rgb => String::new(),
            ColorModel::Gray => format!(":{side}_range={range}"),
            ColorModel::Yuv => format!(":{side}_range={range}:{side}_color_matrix={matrix}"),
        }
    };
    if (from.size, from.pixel, colours("", from)) == (size, to.pixel, colours("", to)) {
        return None;
    }
    // With a field of an odd height, the scaler writes beyond the frame.
    let has_even_fields = [from.size[1], size[1]]
        .iter()
        .all(|rows| rows % 4 == 0 && *rows >= 8);
    let by_field = u8::from(from.top_field_first.is_some() && has_even_fields);
    let chroma = if is_quick {
        ""
    } else {
        "+full_chroma_int+full_chroma_inp"
    };
    Some(format!(
        "scale={}:{}:flags=bicubic+accurate_rnd{chroma}:interl={by_field}{}{},format={}",
        size[0],
        size[1],
        colours("in", from),
        colours("out", to),
        to.pixel_name(),
    ))
}
