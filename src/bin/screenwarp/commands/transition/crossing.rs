//! Takes the picture from one clip to the next, through `screenwarpmix`.

use std::ops::Range;

use anyhow::Result;
use gst::prelude::*;

use super::mixer::fade_progress;
use crate::effect::Effect;
use crate::media::Frame;
use crate::pipeline;
use crate::report::Log;
use crate::stage::Stage;
use crate::time::{Length, Rate, frame_time, seconds};

pub struct Crossing {
    stage: Stage,
    /// The mix, if it only cross-fades and is told how far for each frame.
    plain: Option<gst::Element>,
    /// The frames of the film that it takes.
    span: Range<i64>,
    rate: Rate,
}

impl Crossing {
    /// With no `look` it is a plain cross-fade.
    pub fn new(look: Option<&Effect>, span: Range<i64>, rate: Rate, log: &Log) -> Result<Self> {
        let length = frame_time(span.end - span.start, rate);
        let mix = match look {
            Some(look) => {
                let mix = pipeline::element("screenwarpmix cues=0")?;
                look.apply(&mix)?;
                mix.set_property("cue-length", seconds(length).min(86_400.0));
                mix
            }
            None => pipeline::element("screenwarpmix backend=cpu strength=0 streak=0")?,
        };
        Ok(Self {
            plain: look.is_none().then(|| mix.clone()),
            stage: Stage::new(mix, rate, Length::known(Some(length)), log)?,
            span,
            rate,
        })
    }

    /// For each frame of the span in turn.
    pub fn pass(&mut self, index: i64, frames: [Frame; 2]) -> Result<Frame> {
        if let Some(mix) = &self.plain {
            // The element fades in the middle fifth of its progress.
            mix.set_property(
                "progress",
                0.4 + 0.2 * f64::from(fade_progress(index, &self.span)),
            );
        }
        let time = |index| frame_time(index - self.span.start, self.rate);
        self.stage
            .pass_together(frames.map(|frame| frame.at(time(index)..time(index + 1))))
    }
}
