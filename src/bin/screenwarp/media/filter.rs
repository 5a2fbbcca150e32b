//! Filter graphs. Their descriptions hold only numbers and FFmpeg's own names.

use anyhow::{Context, Result};
use ffmpeg::filter::Graph;

use super::frame::Frame;
use super::messages::{explained, received};
use super::shape::Shape;
use crate::time::SECOND;

/// It is built again whenever its description changes.
#[derive(Default)]
pub struct Filter {
    graph: Option<Graph>,
    description: String,
}

/// The description of an input called `name`.
pub fn video_source(name: &str, shape: &Shape) -> String {
    let [width, height] = shape.size;
    let pixel = ffmpeg::ffi::AVPixelFormat::from(shape.pixel) as i32;
    format!(
        "buffer@{name}=video_size={width}x{height}:pix_fmt={pixel}:time_base=1/{SECOND}:pixel_aspect=1/1"
    )
}

impl Filter {
    /// `description` has its own inputs, and one output called `out`.
    pub fn prepare(&mut self, description: String) -> Result<()> {
        if self.description != description {
            let mut graph = Graph::new();
            // A file can have many tracks of sound, and threads gain nothing there.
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

    fn end(&mut self, kinds: [&str; 2], name: &str) -> Option<ffmpeg::filter::Context> {
        let graph = self.graph.as_mut()?;
        kinds
            .iter()
            .find_map(|kind| graph.get(&format!("{kind}@{name}")))
    }

    /// Empties `frame` into the input `name`, or ends that input.
    pub fn push(&mut self, name: &str, frame: Option<&mut ffmpeg::Frame>) -> Result<()> {
        let Some(mut input) = self.end(["buffer", "abuffer"], name) else {
            return Ok(());
        };
        explained(|| match frame {
            Some(frame) => input.source().add(frame),
            None => input.source().flush(),
        })
    }

    /// Returns whether there was a frame.
    pub fn pull(&mut self, frame: &mut ffmpeg::Frame) -> Result<bool> {
        match self.end(["buffersink", "abuffersink"], "out") {
            Some(mut output) => explained(|| received(output.sink().frame(frame))),
            None => Ok(false),
        }
    }

    /// For a `chain` of filters that give one frame for each.
    pub fn apply(&mut self, chain: &str, mut frame: Frame) -> Result<Frame> {
        self.prepare(format!(
            "{},{chain},buffersink@out",
            video_source("in", &frame.shape())
        ))?;
        frame.inner.set_pts(Some(frame.time));
        self.push("in", Some(&mut frame.inner))?;
        anyhow::ensure!(self.pull(&mut frame.inner)?, "a filter has kept a frame");
        Ok(frame)
    }
}
