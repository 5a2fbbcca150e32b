//! Brings frames to a steady rate, by leaving out and repeating them.

use crate::media::Frame;
use crate::report::Log;
use crate::time::{Rate, frame_time};

pub struct Pace {
    rate: Rate,
    next: i64,
    /// With how often it has been shown.
    held: Option<(Frame, usize)>,
    /// For a rate that nobody asked for, so that a change is a loss.
    log: Option<Log>,
}

impl Pace {
    pub fn new(rate: Rate, log: Option<Log>) -> Self {
        Self {
            rate,
            next: 0,
            held: None,
            log,
        }
    }

    /// Takes the next frame, once [`Self::pull`] gives no more.
    pub fn push(&mut self, frame: Frame) {
        if let (Some((_, 0 | 2..)), Some(log)) = (self.held.replace((frame, 0)), &self.log) {
            log.warn(
                "its frame rate varies, which Y4M cannot hold, so frames are repeated or left out",
            );
        }
    }

    pub fn pull(&mut self) -> Option<Frame> {
        let (frame, uses) = self.held.as_mut()?;
        let span = frame_time(self.next, self.rate)..frame_time(self.next + 1, self.rate);
        // Not quite the middle, so that equal rates never hang on a rounding. The first is kept,
        // so that there always is one.
        (self.next == 0 || span.start + frame_time(1, self.rate) / 3 < frame.end()).then(|| {
            (self.next, *uses) = (self.next + 1, *uses + 1);
            frame.clone().at(span)
        })
    }
}
