//! Brings frames to a steady rate with FFmpeg's `fps` filter, which leaves out and repeats them.

use anyhow::Result;

use super::frame::VideoFrame;
use crate::filter_graph::{FilterGraph, video_source};
use crate::log::Log;
use crate::time::{Nanos, Rate, frame_count, frame_time};

pub struct FrameRateConverter {
    rate: Rate,
    graph: FilterGraph,
    pushed: i64,
    /// When the last frame ends, until the input has been closed.
    end: Option<Nanos>,
    /// For a rate that nobody asked for, so that a change is a loss.
    log: Option<Log>,
}

impl FrameRateConverter {
    pub fn new(first: &VideoFrame, rate: Rate, log: Option<Log>) -> Result<Self> {
        let source = video_source("in", &first.format());
        Ok(Self {
            rate,
            graph: FilterGraph::new(format!("{source},fps={rate}:start_time=0,buffersink@out"))?,
            pushed: 0,
            end: None,
            log,
        })
    }

    /// The filter takes the frame that is shown in the middle of each period. With this delay it takes
    /// that of a third of the way, so that halving a rate never hangs on a container's rounding.
    fn delayed(&self, time: Nanos) -> Nanos {
        time + frame_time(1, self.rate) / 6
    }

    /// The frame that starts at `time` shows the input's last that begins by the result.
    pub fn source_time(time: Nanos, rate: Rate) -> Nanos {
        time + frame_time(1, rate) / 3 - 1
    }

    pub fn push(&mut self, frame: VideoFrame) -> Result<()> {
        let time = self.delayed(frame.time);
        if let (Some(log), false) = (&self.log, frame_count(time, self.rate) == self.pushed) {
            log.warn(
                "its frame rate varies, which Y4M cannot hold, so frames are repeated or left out",
            );
        }
        (self.pushed, self.end) = (self.pushed + 1, Some(frame.end()));
        self.graph.push("in", Some(&mut frame.into_inner(time)))
    }

    /// Returns whether that may have freed more frames. There is always at least one.
    pub fn finish(&mut self) -> Result<bool> {
        let Some(end) = self.end.take() else {
            return Ok(false);
        };
        self.graph
            .close("in", self.delayed(end).max(frame_time(1, self.rate)))?;
        Ok(true)
    }

    pub fn pull(&mut self) -> Result<Option<VideoFrame>> {
        Ok(self.graph.pull_video()?.map(|frame| {
            let index = frame.inner().pts().unwrap_or(0);
            frame.at(frame_time(index, self.rate)..frame_time(index + 1, self.rate))
        }))
    }
}
