//! Brings an input's frame to the output's size, format and colours, and crops it to fill the output.

use gst_video::prelude::*;
use gst_video::{
    VideoColorPrimaries, VideoColorRange, VideoColorimetry, VideoConverter, VideoConverterConfig,
    VideoCropMeta, VideoFrameRef, VideoInfo, VideoOverlayComposition, VideoOverlayCompositionMeta,
};

use screenwarp_engine::picture::layout::Layout;

use super::pad::InputFrame;
use super::range;
use crate::video::caps::VideoCaps;
use crate::video::frames::{FrameError, Storage};
use crate::video::metas;

/// In pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

/// The input's side of a conversion, and then the output's.
type Sides = [(VideoInfo, Rect); 2];

/// The passes of the last frame: one for a whole frame, one for each field, or all three.
#[derive(Default)]
pub struct Converter(Vec<(Sides, VideoConverter)>);

impl Converter {
    /// Fills the rectangle `to` of a new frame with the middle of the rectangle `from` of `input`. If
    /// the input `has_fields`, it must have no video meta.
    pub fn convert(
        &mut self,
        (input, from): (&InputFrame, Rect),
        (output, to): (&VideoCaps, Rect),
        has_fields: bool,
    ) -> Result<gst::Buffer, FrameError> {
        let aspect = to.size[0] as f64 * output.picture.pixel_aspect / to.size[1] as f64;
        let from = middle(from, aspect / input.video.picture.pixel_aspect);
        let mut converted = gst::Buffer::from_mut_slice(vec![0; output.info.size()]);
        let buffer = converted.make_mut();

        // GStreamer's own scaling of fields gives junk. Where a frame does not split evenly into
        // fields, a pass over all of it fills the last lines.
        let has_fields = has_fields && from.size[1].min(to.size[1]) >= 8;
        let is_even =
            output.picture.size[1].is_multiple_of(2 * output.picture.format.subsampling[1]);
        let whole = (!has_fields || !is_even).then_some(None);
        let [is_full, wants_full] =
            [&*input.video, output].map(|video| video.picture.colorimetry.full_range);
        let keeps_range = !input.video.info.is_rgb() && !output.info.is_rgb();
        let mut old = std::mem::take(&mut self.0);
        for field in whole
            .into_iter()
            .chain([Some(0), Some(1)].into_iter().filter(|_| has_fields))
        {
            let sides = [
                side(&input.video, from, field, is_full)?,
                side(
                    output,
                    to,
                    field,
                    if keeps_range { is_full } else { wants_full },
                )?,
            ];
            let converter = match old.extract_if(.., |(known, _)| *known == sides).next() {
                Some((_, converter)) => converter,
                None => VideoConverter::new(&sides[0].0, &sides[1].0, Some(config(&sides)))
                    .map_err(|_| FrameError::Inconvertible)?,
            };
            let source = VideoFrameRef::from_buffer_ref_readable(&input.buffer, &sides[0].0);
            let target = VideoFrameRef::from_buffer_ref_writable(buffer, &sides[1].0);
            let (source, mut target) =
                source.ok().zip(target.ok()).ok_or(FrameError::Unmappable)?;
            converter.frame_ref(&source, &mut target);
            self.0.push((sides, converter));
        }
        if keeps_range && is_full != wants_full {
            let storage = Storage {
                id: 0,
                layout: Layout::whole(output.picture),
            };
            storage.write(buffer, &output.info, |planes| {
                range::correct(&storage.layout, planes)
            })?;
        }

        buffer.set_video_flags(input.buffer.video_flags());
        metas::copy(&input.buffer, buffer);
        move_overlays(buffer, from, to);
        if to.size != output.picture.size {
            let [[x, y], [width, height]] =
                [to.corner, to.size].map(|pair| pair.map(|side| side as u32));
            VideoCropMeta::add(buffer, (x, y, width, height));
        }
        Ok(converted)
    }
}

/// The largest part of `rect` that is `aspect` times as wide as it is high.
fn middle(rect: Rect, aspect: f64) -> Rect {
    let [width, height] = rect.size.map(|side| side as f64);
    let size = [width.min(height * aspect), height.min(width / aspect)]
        .map(|side| (side.round() as usize).max(1));
    Rect {
        corner: [0, 1].map(|axis| rect.corner[axis] + (rect.size[axis] - size[axis]) / 2),
        size,
    }
}

/// Describes a frame, or one `field` of it, as a progressive picture. The converter takes only
/// rectangles of whole chroma samples, so `rect` may grow.
fn side(
    video: &VideoCaps,
    rect: Rect,
    field: Option<usize>,
    is_full_range: bool,
) -> Result<(VideoInfo, Rect), FrameError> {
    let (info, own, subsampling) = (
        &video.info,
        video.info.colorimetry(),
        video.picture.format.subsampling,
    );
    let (mut whole, fields) = (video.picture.size, [1, 1 + usize::from(field.is_some())]);
    if field.is_some() {
        whole[1] = whole[1] / (2 * subsampling[1]) * subsampling[1];
    }
    let corner = [0, 1]
        .map(|axis| rect.corner[axis] / (fields[axis] * subsampling[axis]) * subsampling[axis]);
    let end = |axis: usize| {
        (rect.corner[axis] + rect.size[axis])
            .div_ceil(fields[axis])
            .next_multiple_of(subsampling[axis])
    };
    let size = [0, 1].map(|axis| end(axis).min(whole[axis]) - corner[axis]);
    let strides = Vec::from_iter(info.stride().iter().map(|stride| stride * fields[1] as i32));
    let places = info.offset().iter().zip(info.stride());
    let offsets = Vec::from_iter(
        places.map(|(offset, &stride)| offset + field.unwrap_or(0) * stride as usize),
    );
    let range = match is_full_range {
        true => VideoColorRange::Range0_255,
        false => VideoColorRange::Range16_235,
    };
    let info = VideoInfo::builder(info.format(), whole[0] as u32, whole[1] as u32)
        .colorimetry(&VideoColorimetry::new(
            range,
            own.matrix(),
            own.transfer(),
            own.primaries(),
        ))
        .chroma_site(info.chroma_site())
        .stride(&strides)
        .offset(&offsets)
        .size(info.size())
        .build();
    Ok((
        info.map_err(|_| FrameError::Inconvertible)?,
        Rect { corner, size },
    ))
}

fn config([(input, from), (output, to)]: &Sides) -> VideoConverterConfig {
    let mut config = VideoConverterConfig::new();
    config.set_src_x(from.corner[0] as i32);
    config.set_src_y(from.corner[1] as i32);
    config.set_src_width(Some(from.size[0] as i32));
    config.set_src_height(Some(from.size[1] as i32));
    config.set_dest_x(to.corner[0] as i32);
    config.set_dest_y(to.corner[1] as i32);
    config.set_dest_width(Some(to.size[0] as i32));
    config.set_dest_height(Some(to.size[1] as i32));
    // Bilinear, as in `videoscale`. Longer filters draw brighter lines at some ratios. For formats
    // such as YUY2, a filter must also be shorter than the rows.
    let (method, taps) = match from.size[0].min(to.size[0]) {
        ..16 => (gst_video::VideoResamplerMethod::Nearest, 1),
        _ => (gst_video::VideoResamplerMethod::Linear, 2),
    };
    config.set_resampler_method(method);
    config.set_resampler_taps(taps);
    // The primaries of SD and HD are so close that players ignore the difference, and converting them is slow.
    let primaries = [input, output].map(|info| info.colorimetry().primaries());
    let is_wide = |primaries: &VideoColorPrimaries| {
        matches!(
            primaries,
            VideoColorPrimaries::Bt2020
                | VideoColorPrimaries::Smpteeg432
                | VideoColorPrimaries::Smpterp431
        )
    };
    if primaries[0] != primaries[1]
        && primaries.iter().any(is_wide)
        && !primaries.contains(&VideoColorPrimaries::Unknown)
    {
        config.set_gamma_mode(gst_video::VideoGammaMode::Remap);
        config.set_primaries_mode(gst_video::VideoPrimariesMode::Fast);
    }
    config
}

/// Keeps overlays at their place on a picture that has gone from one rectangle to another.
fn move_overlays(buffer: &mut gst::BufferRef, from: Rect, to: Rect) {
    let scaled = |axis: usize, length: f64| length * to.size[axis] as f64 / from.size[axis] as f64;
    let moved = |axis: usize, place: i32| {
        (scaled(axis, f64::from(place) - from.corner[axis] as f64) + to.corner[axis] as f64).round()
            as i32
    };
    for mut meta in buffer.iter_meta_mut::<VideoOverlayCompositionMeta>() {
        let mut rectangles = Vec::from_iter(meta.overlay().iter());
        for rectangle in &mut rectangles {
            let (x, y, width, height) = rectangle.render_rectangle();
            let [width, height] = [(0, width), (1, height)]
                .map(|(axis, side)| scaled(axis, side.into()).ceil() as u32);
            rectangle
                .make_mut()
                .set_render_rectangle(moved(0, x), moved(1, y), width, height);
        }
        if let Ok(overlay) = VideoOverlayComposition::new(&rectangles) {
            meta.set_overlay(&overlay);
        }
    }
}
