//! A clip whose frames can be asked for in any order.

use anyhow::{Context, Result};

use super::clip::Clip;
use super::name::Input;
use super::source::InputOptions;
use crate::log::Log;
use crate::stream::StreamInfo;
use crate::time::{Nanos, SECOND};
use crate::video::VideoFrame;

/// It seeks, rather than decodes, its way to a time that is further ahead than this.
const FAR: Nanos = 2 * SECOND;

pub struct SeekableClip {
    input: Input,
    options: InputOptions,
    clip: Clip,
    pub shown: VideoFrame,
    next: Option<VideoFrame>,
    /// Whether seeks have so far come to a frame before their time, which some containers do not.
    may_seek: bool,
    log: Log,
}

impl SeekableClip {
    pub fn open(input: &Input, options: &InputOptions, log: &Log) -> Result<Self> {
        let mut clip = Clip::open(input, options, log)?;
        Ok(Self {
            input: input.clone(),
            options: *options,
            shown: clip.next_frame()?.context("it has no frames")?,
            next: clip.next_frame()?,
            clip,
            may_seek: true,
            log: log.clone(),
        })
    }

    pub fn info(&self) -> &StreamInfo {
        &self.clip.info
    }

    pub fn is_at_last_frame(&self) -> bool {
        self.next.is_none()
    }

    /// Shows the last frame that begins by `time`.
    pub fn go_to(&mut self, time: Nanos) -> Result<()> {
        if time < self.shown.time {
            self.reopen(self.may_seek)?;
        }
        // A seek beyond the end could miss the last frame.
        let target = (self.info().length.guess).map_or(0, |length| time.min(length - SECOND));
        let is_far = (self.next.as_ref()).is_some_and(|next| target - next.time > FAR);
        if is_far && self.may_seek && self.clip.skip_to(target) {
            self.next = self.clip.next_frame()?;
            if self.next.as_ref().is_none_or(|next| next.time > time) {
                self.reopen(false)?;
            }
        }
        while let Some(frame) = self.next.take_if(|next| next.time <= time) {
            (self.shown, self.next) = (frame, self.clip.next_frame()?);
        }
        Ok(())
    }

    fn reopen(&mut self, may_seek: bool) -> Result<()> {
        *self = Self::open(&self.input, &self.options, &self.log)?;
        self.may_seek = may_seek;
        Ok(())
    }
}
