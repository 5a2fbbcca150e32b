//! Small pictures of one frame in many looks.

use anyhow::Result;
use image::RgbaImage;
use screenwarp_engine::animation::Animator;
use screenwarp_engine::params::settings::CUES;

use crate::log::Log;
use crate::look::Look;
use crate::renderer::FrameRenderer;
use crate::stream::StreamInfo;
use crate::time::{FALLBACK_RATE, Length, SECOND};
use crate::video::{Conformer, InputPosition, VideoFrame};

/// What `end` means to a look.
const LENGTH: i64 = 4 * SECOND;

/// The frame is warped at this many times a thumbnail's size, so that squeezed parts stay smooth.
const OVERSAMPLING: u32 = 2;

pub struct Thumbnailer {
    frame: VideoFrame,
    bounds: [u32; 2],
    conformer: Conformer,
}

impl Thumbnailer {
    /// No thumbnail is larger than `bounds`.
    pub fn new(frame: VideoFrame, bounds: [u32; 2]) -> Result<Self> {
        let small =
            Conformer::default().for_display(frame, bounds.map(|side| OVERSAMPLING * side))?;
        Ok(Self {
            frame: VideoFrame::from_image(small.into())?,
            bounds,
            conformer: Conformer::default(),
        })
    }

    /// A look that plays once is shown on its way up. One that cannot be drawn, or none, gives the plain frame.
    pub fn draw(&mut self, look: Option<Look>) -> Result<RgbaImage> {
        let warped = look.and_then(|look| self.warp(look).ok());
        (self.conformer).for_display(warped.unwrap_or_else(|| self.frame.clone()), self.bounds)
    }

    fn warp(&self, mut look: Look) -> Result<VideoFrame> {
        look.settings.set_text(CUES.name, "0")?;
        look.settings.set_text("backend", "cpu")?;
        let spans = Animator::cue_spans(&look.settings, LENGTH);
        let time = spans
            .first()
            .filter(|span| span.end <= LENGTH)
            .map_or(SECOND * 3 / 5, |span| span.end * 2 / 5);
        let mut frame = self.frame.clone().at(time..time + 1);
        frame.set_input_position(InputPosition { number: 0, time: 0 });
        let mut info = StreamInfo::new(frame.clone(), FALLBACK_RATE);
        info.length = Length::known(Some(LENGTH));
        FrameRenderer::new(&look, &info, &Log::default())?.warp(frame)
    }
}
