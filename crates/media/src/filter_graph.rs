//! Filter graphs. Their descriptions hold only numbers and FFmpeg's own names.

use anyhow::{Context, Result};
use ffmpeg::filter::Graph;

use crate::ffmpeg_log::{explained, received};
use crate::time::{Nanos, SECOND};
use crate::video::format::VideoFormat;
use crate::video::frame::VideoFrame;

/// It is built again whenever its description changes.
#[derive(Default)]
pub struct FilterGraph {
    graph: Option<Graph>,
    description: String,
}

/// The description of an input called `name`.
pub fn video_source(name: &str, format: &VideoFormat) -> String {
    let [width, height] = format.size;
    let pixel = ffmpeg::ffi::AVPixelFormat::from(format.pixel) as i32;
    format!(
        "buffer@{name}=video_size={width}x{height}:pix_fmt={pixel}:time_base=1/{SECOND}:pixel_aspect=1/1"
    )
}

impl FilterGraph {
    pub fn new(description: String) -> Result<Self> {
        let mut graph = Self::default();
        graph.prepare(description)?;
        Ok(graph)
    }

    /// `description` has its own inputs, and one output called `out`.
    pub fn prepare(&mut self, description: String) -> Result<()> {
        if self.description != description {
            let mut graph = Graph::new();
            // A file can have many audio tracks, and threads gain nothing there.
            // SAFETY: the graph is ours.
            unsafe { (*graph.as_mut_ptr()).nb_threads = description.starts_with("abuffer").into() };
            explained(|| graph.parse(&description).and_then(|()| graph.validate()))
                .context("cannot convert it")?;
            *self = Self {
                graph: Some(graph),
                description,
            };
        }
        Ok(())
    }

    /// An input or the output.
    fn end(&mut self, name: &str) -> Option<ffmpeg::filter::Context> {
        let graph = self.graph.as_mut()?;
        let mut kinds = ["buffer", "buffersink", "abuffer", "abuffersink"].iter();
        kinds.find_map(|kind| graph.get(&format!("{kind}@{name}")))
    }

    /// Empties `frame` into the input `name`, or ends that input.
    pub fn push(&mut self, name: &str, frame: Option<&mut ffmpeg::Frame>) -> Result<()> {
        let Some(mut input) = self.end(name) else {
            return Ok(());
        };
        explained(|| match frame {
            Some(frame) => input.source().add(frame),
            None => input.source().flush(),
        })
    }

    /// Ends the video input `name` at `time`.
    pub fn close(&mut self, name: &str, time: Nanos) -> Result<()> {
        let mut input = self.end(name).context("no such input")?;
        explained(|| input.source().close(time))
    }

    pub fn pull_video(&mut self) -> Result<Option<VideoFrame>> {
        let mut frame = ffmpeg::frame::Video::empty();
        self.pull(&mut frame)?
            .then(|| VideoFrame::new(frame))
            .transpose()
    }

    /// Returns whether there was a frame.
    pub fn pull(&mut self, frame: &mut ffmpeg::Frame) -> Result<bool> {
        match self.end("out") {
            Some(mut output) => explained(|| received(output.sink().frame(frame))),
            None => Ok(false),
        }
    }

    /// For a `chain` of filters that give one frame for each.
    pub fn apply(&mut self, chain: &str, mut frame: VideoFrame) -> Result<VideoFrame> {
        self.prepare(format!(
            "{},{chain},buffersink@out",
            video_source("in", &frame.format())
        ))?;
        let (span, metadata) = (frame.time..frame.end(), frame.metadata.take());
        self.push("in", Some(&mut frame.into_inner(span.start)))?;
        let mut frame = self.pull_video()?.context("a filter has kept a frame")?;
        frame.metadata = metadata;
        Ok(frame.at(span))
    }
}
