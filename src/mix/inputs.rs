//! The two sink pads, and what their frames must have in common.

use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoAggregatorPad, VideoInfo};
use screenwarp_engine::picture::layout::Picture;

use crate::video::caps;

pub const PAD_NAMES: [&str; 2] = ["sink_0", "sink_1"];

pub struct Input {
    pub pad: VideoAggregatorPad,
    pub caps: gst::Caps,
    pub info: VideoInfo,
    pub picture: Picture,
}

/// The base class has no way to pair fields that come apart.
pub fn template() -> gst::Caps {
    let mut template = caps::template();
    template.truncate();
    let modes = gst::List::new(["progressive", "interleaved", "mixed"]);
    template.make_mut().set("interlace-mode", modes);
    template
}

pub fn at_any_rate(mut caps: gst::Caps) -> gst::Caps {
    let rates = gst::FractionRange::new((0, 1), (i32::MAX, 1));
    caps.make_mut().set("framerate", rates);
    caps
}

/// Returns the inputs that have caps, or an error if their caps differ.
pub fn of(element: &gst::Element) -> Result<[Option<Input>; 2], gst::ErrorMessage> {
    let inputs = PAD_NAMES.map(|name| Input::new(element.static_pad(name)?.downcast().ok()?));
    let [Some(first), Some(second)] = &inputs else {
        return Ok(inputs);
    };
    let facts = first.facts().into_iter().zip(second.facts());
    let differences = facts.filter(|(ours, theirs)| ours != theirs);
    let differences = Vec::from_iter(
        differences.map(|((what, ours), (_, theirs))| format!("{what} ({ours} and {theirs})")),
    );
    match differences.is_empty() {
        true => Ok(inputs),
        false => Err(gst::error_msg!(
            gst::StreamError::Format,
            (
                "The two inputs differ in {}. Put videoconvertscale and the same caps before each",
                differences.join(", ")
            )
        )),
    }
}

impl Input {
    fn new(pad: VideoAggregatorPad) -> Option<Self> {
        let info = pad.video_info()?;
        // The pad's caps say more than the info, but can be those of frames that are yet to come.
        let caps = pad.current_caps();
        let caps = caps.filter(|caps| VideoInfo::from_caps(caps).is_ok_and(|own| own == info));
        let caps = caps.or_else(|| info.to_caps().ok())?;
        Some(Self {
            picture: caps::picture(&caps, &info)?,
            pad,
            caps,
            info,
        })
    }

    fn facts(&self) -> [(&'static str, String); 5] {
        let (info, colorimetry) = (&self.info, self.picture.colorimetry);
        let matrix = info
            .is_yuv()
            .then(|| format!("{:?}", info.colorimetry().matrix()));
        [
            ("size", format!("{}x{}", info.width(), info.height())),
            ("format", info.name().into()),
            (
                "range",
                if colorimetry.full_range {
                    "full"
                } else {
                    "limited"
                }
                .into(),
            ),
            ("matrix", matrix.unwrap_or("none".into()).to_lowercase()),
            ("pixel aspect", info.par().to_string()),
        ]
    }
}
