//! Brings an input's frame to the output's size, format and colours, and crops it to fill the output.

use gst_video::prelude::*;
use gst_video::{
    VideoColorPrimaries, VideoColorRange, VideoColorimetry, VideoConverter, VideoConverterConfig,
    VideoCropMeta, VideoFrameRef, VideoInfo, VideoInterlaceMode, VideoOverlayComposition,
    VideoOverlayCompositionMeta,
};

use super::pad::InputFrame;
use crate::video::caps::VideoCaps;
use crate::video::frames::FrameError;
use crate::video::metas;

/// In pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

/// The input's side of a conversion, and then the output's.
type Sides = [(VideoInfo, Rect); 2];

#[derive(Default)]
pub struct Converter(Option<(Sides, VideoConverter)>);

impl Converter {
    /// Fills the rectangle `to` of a new frame with the middle of the rectangle `from` of `input`.
    pub fn convert(
        &mut self,
        input: &InputFrame,
        from: Rect,
        output: &VideoCaps,
        to: Rect,
    ) -> Result<gst::Buffer, FrameError> {
        let aspect = to.size[0] as f64 * output.picture.pixel_aspect / to.size[1] as f64;
        let from = middle(from, aspect / input.video.picture.pixel_aspect);
        // GStreamer's scaler needs some lines in each field.
        let has_fields = output.info.is_interlaced() && from.size[1].min(to.size[1]) >= 8;
        let sides = [
            side(&input.video, from, has_fields)?,
            side(output, to, has_fields)?,
        ];
        let converter = match self.0.take().filter(|(old, _)| *old == sides) {
            Some((_, converter)) => converter,
            None => VideoConverter::new(&sides[0].0, &sides[1].0, Some(config(&sides)))
                .map_err(|_| FrameError::Inconvertible)?,
        };
        let ([(input_info, from), (output_info, filled)], converter) =
            self.0.insert((sides, converter));

        let mut converted = gst::Buffer::from_mut_slice(vec![0; output.info.size()]);
        let buffer = converted.make_mut();
        buffer.set_video_flags(input.buffer.video_flags());
        metas::copy(&input.buffer, buffer);
        move_overlays(buffer, *from, *filled);
        if to.size != output.picture.size {
            let [[x, y], [width, height]] =
                [to.corner, to.size].map(|pair| pair.map(|side| side as u32));
            VideoCropMeta::add(buffer, (x, y, width, height));
        }
        let source = VideoFrameRef::from_buffer_ref_readable(&input.buffer, input_info);
        let target = VideoFrameRef::from_buffer_ref_writable(buffer, output_info);
        let (source, mut target) = source.ok().zip(target.ok()).ok_or(FrameError::Unmappable)?;
        converter.frame_ref(&source, &mut target);
        drop(target);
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

/// The converter takes only rectangles of whole chroma samples and pairs of fields, so `rect` may grow.
fn side(video: &VideoCaps, rect: Rect, has_fields: bool) -> Result<(VideoInfo, Rect), FrameError> {
    let (picture, info, own) = (video.picture, &video.info, video.info.colorimetry());
    let step =
        [0, 1].map(|axis| picture.format.subsampling[axis] << u8::from(axis == 1 && has_fields));
    let corner = [0, 1].map(|axis| rect.corner[axis] / step[axis] * step[axis]);
    let end = |axis: usize| (rect.corner[axis] + rect.size[axis]).next_multiple_of(step[axis]);
    let size = [0, 1].map(|axis| end(axis).min(picture.size[axis]) - corner[axis]);
    let range = match picture.colorimetry.full_range {
        true => VideoColorRange::Range0_255,
        false => VideoColorRange::Range16_235,
    };
    let info = VideoInfo::builder(info.format(), info.width(), info.height())
        .colorimetry(&VideoColorimetry::new(
            range,
            own.matrix(),
            own.transfer(),
            own.primaries(),
        ))
        .chroma_site(info.chroma_site())
        .interlace_mode(if has_fields {
            info.interlace_mode()
        } else {
            VideoInterlaceMode::Progressive
        })
        .stride(info.stride())
        .offset(info.offset())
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
