//! Draws any frame of a render on demand, for a preview.

use anyhow::{Context, Result};

use crate::input::{Input, InputOptions, SeekableClip};
use crate::log::Log;
use crate::look::Look;
use crate::renderer::FrameRenderer;
use crate::stream::StreamInfo;
use crate::time::{MILLISECOND, Nanos, frame_count, frame_time};
use crate::transition::EditList;
use crate::video::{Conformer, FrameRateConverter, VideoFrame};

pub struct Scrubber {
    pub info: StreamInfo,
    clips: Clips,
    renderer: FrameRenderer,
}

enum Clips {
    One {
        clip: Box<SeekableClip>,
        has_new_rate: bool,
    },
    /// Two clips and their transition.
    Joined(Box<EditList>, Vec<Side>),
}

struct Side {
    clip: SeekableClip,
    conformer: Conformer,
    /// The last frame in the output's format, with its time in the clip.
    conformed: Option<VideoFrame>,
}

impl Scrubber {
    pub fn of_clip(input: &Input, options: &InputOptions, look: &Look) -> Result<Self> {
        let clip = Box::new(SeekableClip::open(input, options, &Log::default())?);
        let (info, has_new_rate) = (clip.info().clone(), options.rate.is_some());
        Self::new(info, Clips::One { clip, has_new_rate }, look)
    }

    /// The `list` has two parts.
    pub fn of_edit_list(list: EditList, look: &Look) -> Result<Self> {
        let sides = list.parts.iter().map(|part| {
            Ok(Side {
                clip: SeekableClip::open(&part.input, &InputOptions::default(), &Log::default())?,
                conformer: Conformer::default(),
                conformed: None,
            })
        });
        let sides = sides.collect::<Result<_>>()?;
        Self::new(list.info.clone(), Clips::Joined(list.into(), sides), look)
    }

    fn new(info: StreamInfo, clips: Clips, look: &Look) -> Result<Self> {
        let renderer = FrameRenderer::new(look, &info, &Log::default())?;
        Ok(Self {
            info,
            clips,
            renderer,
        })
    }

    /// The frame that is shown at `time`. With no `look`, it has no effect, and a transition is a cut.
    pub fn frame(&mut self, time: Nanos, look: Option<&Look>) -> Result<VideoFrame> {
        let rate = self.info.rate;
        let index = frame_count(time, rate);
        let span = frame_time(index, rate)..frame_time(index + 1, rate);
        let source_time = FrameRateConverter::source_time(span.start, rate);
        look.map(|look| self.renderer.start_over(look))
            .transpose()?;
        let (list, sides) = match &mut self.clips {
            Clips::Joined(list, sides) => (list, sides),
            Clips::One { clip, has_new_rate } => {
                // A seek drops the clip's frame rate converter, so the frame is picked as that would pick it.
                clip.go_to(if *has_new_rate {
                    source_time
                } else {
                    time + MILLISECOND
                })?;
                let frame = match has_new_rate {
                    true => clip.shown.clone().at(span),
                    false => clip.shown.clone(),
                };
                return match look {
                    Some(_) => self.renderer.warp(frame),
                    None => Ok(frame),
                };
            }
        };
        let mut frame = |side: usize| {
            let start = frame_time(list.parts[side].picture.start, rate);
            sides[side].frame((source_time - start).max(0), list)
        };
        let (elapsed, overlap) = (index - list.parts[1].span.start, list.parts[1].overlaps[0]);
        if look.is_none() || !(0..overlap).contains(&elapsed) {
            return frame(usize::from(2 * elapsed >= overlap));
        }
        let [now, end] = [elapsed, overlap].map(|frame| frame_time(frame, rate));
        self.renderer.begin_transition(end)?;
        (self.renderer).mix(&[frame(0)?, frame(1)?].map(|frame| frame.at(now..end)))
    }
}

impl Side {
    fn frame(&mut self, time: Nanos, list: &EditList) -> Result<VideoFrame> {
        self.clip.go_to(time)?;
        let shown = &self.clip.shown;
        if self
            .conformed
            .as_ref()
            .is_none_or(|last| last.time != shown.time)
        {
            let frame = list.conform(shown.clone(), &mut self.conformer)?;
            self.conformed = Some(frame.at(shown.time..shown.end()));
        }
        self.conformed.clone().context("it has no frames")
    }
}
