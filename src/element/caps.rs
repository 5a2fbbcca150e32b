//! The caps that the element takes, and what they mean for the warp.

use gst_video::{VideoChromaSite, VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoInfo};

use crate::warp::color::Colorimetry;
use crate::warp::format::{FORMATS, Format};
use crate::warp::layout::{Layout, MAX_PIXELS, MAX_SIDE, Picture};

/// Above this, video that does not say otherwise follows the conventions of HD.
const SD_LINES: u32 = 576;

/// Far beyond any real pixel, and small enough that positions stay finite in f32.
const MAX_ASPECT: f64 = 1000.0;

pub fn template() -> gst::Caps {
    let formats = FORMATS.iter().map(|format| format.name);
    gst_video::VideoCapsBuilder::new()
        .format_list(formats.map(gst_video::VideoFormat::from_string))
        .width_range(1..=MAX_SIDE as i32)
        .height_range(1..=MAX_SIDE as i32)
        .build()
}

/// Caps cannot express a limit on width times height, so it is checked once both are fixed.
pub fn has_too_many_pixels(structure: &gst::StructureRef) -> bool {
    let side = |name| structure.get::<i32>(name).map_or(1, i64::from);
    side("width") * side("height") > MAX_PIXELS as i64
}

/// `None` for caps that the element does not take.
pub fn layout(caps: &gst::CapsRef, info: &VideoInfo) -> Option<Layout> {
    let fields = caps
        .structure(0)
        .filter(|fields| !has_too_many_pixels(fields))?;
    let is_hd = info.height() > SD_LINES;
    // `VideoInfo` cannot tell an absent site from a given one.
    let cosited = match fields.get("chroma-site").map(VideoChromaSite::from_string) {
        Ok(site) if !site.is_empty() => {
            [VideoChromaSite::H_COSITED, VideoChromaSite::V_COSITED].map(|flag| site.contains(flag))
        }
        _ => [is_hd, false],
    };

    // `VideoInfo` replaces a colorimetry that has only its range tagged with the defaults.
    let tagged = fields.get::<&str>("colorimetry").ok();
    let tagged = tagged.and_then(|text| text.parse::<VideoColorimetry>().ok());
    let full_range = match tagged.map(|tagged| tagged.range()) {
        Some(VideoColorRange::Range0_255) => true,
        Some(VideoColorRange::Range16_235) => false,
        _ => !info.is_yuv(),
    };
    let usual_matrix = match is_hd {
        true => VideoColorMatrix::Bt709,
        false => VideoColorMatrix::Bt601,
    };
    let matrices = [info.colorimetry().matrix(), usual_matrix];
    let kr_kb = matrices.iter().find_map(|matrix| matrix.kr_kb().ok())?;

    let aspect = f64::from(info.par().numer()) / f64::from(info.par().denom());
    Some(Layout::new(Picture {
        format: Format::by_name(info.name())?,
        size: [info.width() as usize, info.height() as usize],
        pixel_aspect: if aspect > 0.0 {
            aspect.clamp(1.0 / MAX_ASPECT, MAX_ASPECT)
        } else {
            1.0
        },
        cosited,
        colorimetry: Colorimetry { kr_kb, full_range },
    }))
}
