//! The caps that the elements take, and what they mean for the warp.

use gst_video::{VideoChromaSite, VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoInfo};
use screenwarp_engine::picture::color::Colorimetry;
use screenwarp_engine::picture::format::{FORMATS, Format};
use screenwarp_engine::picture::hdr::Hdr;
use screenwarp_engine::picture::layout::{MAX_PIXELS, MAX_SIDE, Picture, SD_LINES, pixel_aspect};

use crate::log::CAT;

/// Fixed caps, and what they mean for the warp.
#[derive(Debug)]
pub struct VideoCaps {
    pub caps: gst::Caps,
    pub info: VideoInfo,
    pub picture: Picture,
}

impl VideoCaps {
    pub fn new(caps: &gst::Caps) -> Result<Self, gst::LoggableError> {
        let info = VideoInfo::from_caps(caps)?;
        let picture =
            picture(caps, &info).ok_or_else(|| gst::loggable_error!(CAT, "Cannot warp {caps}"))?;
        Ok(Self {
            caps: caps.clone(),
            info,
            picture,
        })
    }
}

/// Frames in system memory.
pub fn frames() -> gst::Caps {
    let formats = FORMATS.iter().map(|format| format.name);
    gst_video::VideoCapsBuilder::new()
        .format_list(formats.map(gst_video::VideoFormat::from_string))
        .width_range(1..=MAX_SIDE as i32)
        .height_range(1..=MAX_SIDE as i32)
        .build()
}

/// Frames, or fields that come one at a time.
pub fn frames_or_fields() -> gst::Caps {
    let mut caps = frames();
    let mut fields = caps.structure(0).expect("just built").to_owned();
    fields.set("interlace-mode", "alternate");
    let features = gst::CapsFeatures::new([gst_video::CAPS_FEATURE_FORMAT_INTERLACED]);
    caps.make_mut()
        .append_structure_full(fields, Some(features));
    caps
}

/// Adds the caps of the same video with overlays as metas.
pub fn with_overlays(caps: gst::Caps) -> gst::Caps {
    let mut all = caps.clone();
    for (fields, features) in caps.iter_with_features() {
        let mut features = features.to_owned();
        features.add(gst_video::CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
        all.make_mut()
            .append_structure_full(fields.to_owned(), Some(features));
    }
    all
}

pub fn filter_templates(caps: gst::Caps) -> [gst::PadTemplate; 2] {
    let caps = with_overlays(caps);
    [
        ("sink", gst::PadDirection::Sink),
        ("src", gst::PadDirection::Src),
    ]
    .map(|(name, direction)| {
        gst::PadTemplate::new(name, direction, gst::PadPresence::Always, &caps)
            .expect("the names are constants")
    })
}

/// Caps cannot express a limit on width times height, so it is checked once both are fixed.
fn has_too_many_pixels(structure: &gst::StructureRef) -> bool {
    let side = |name| structure.get::<i32>(name).map_or(1, i64::from);
    side("width") * side("height") > MAX_PIXELS as i64
}

/// Whether there are caps, and all of them are over that limit.
pub fn are_too_large(caps: &gst::CapsRef) -> bool {
    caps.size() > 0 && caps.iter().all(has_too_many_pixels)
}

pub fn remove_too_large(caps: &mut gst::Caps) {
    for index in (0..caps.size()).rev() {
        if caps.structure(index).is_some_and(has_too_many_pixels) {
            caps.make_mut().remove_structure(index);
        }
    }
}

/// `None` for caps that the element does not take.
fn picture(caps: &gst::CapsRef, info: &VideoInfo) -> Option<Picture> {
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

    let named = tagged.unwrap_or(info.colorimetry());
    let hdr = Hdr::from_h273(named.transfer().to_iso(), named.primaries().to_iso());

    Some(Picture {
        format: Format::by_name(info.name())?,
        size: [info.width() as usize, info.height() as usize],
        pixel_aspect: pixel_aspect(info.par().numer(), info.par().denom()),
        cosited,
        colorimetry: Colorimetry {
            kr_kb,
            full_range,
            hdr,
        },
    })
}
