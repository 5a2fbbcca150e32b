//! Adds up the audio of clips with FFmpeg's `amix`. At most two clips overlap, so they take turns
//! on its two inputs.

use std::ops::Range;

use anyhow::Result;

use super::samples::{AudioFormat, AudioInput, PIECE, Samples};
use crate::filter_graph::FilterGraph;

/// A filter that fades `way`, which is `in` or `out`, in the middle half of `overlap`. It keeps the
/// power equal, as two clips' audio has nothing in common.
pub fn fade(way: &str, overlap: Range<i64>) -> String {
    match (overlap.end - overlap.start) / 4 {
        0 => "anull".into(),
        quarter => format!(
            "afade=t={way}:curve=qsin:ss={}:ns={}",
            overlap.start + quarter,
            2 * quarter
        ),
    }
}

pub struct Mixer {
    graph: FilterGraph,
    inputs: [AudioInput; 2],
    /// The position before which nothing can be added any more.
    closed: i64,
}

impl Mixer {
    pub fn new(format: AudioFormat) -> Result<Self> {
        let inputs = ["even", "odd"].map(|name| AudioInput {
            name,
            format,
            next: 0,
        });
        let [even, odd] = (inputs.each_ref()).map(|input| input.format.source(input.name));
        // The sum of two loud clips could clip. The limiter leaves all else as it is.
        let mix =
            "amix=normalize=0,alimiter=level=0:latency=1,aformat=sample_fmts=flt,abuffersink@out";
        Ok(Self {
            graph: FilterGraph::new(format!("{even}[a];{odd}[b];[a][b]{mix}"))?,
            inputs,
            closed: 0,
        })
    }

    pub fn format(&self) -> AudioFormat {
        self.inputs[0].format
    }

    /// `samples` are those of the clip with the index `clip`, and count from the start of its `span`.
    /// Returns whether they came in time.
    pub fn add(&mut self, clip: usize, span: &Range<i64>, samples: &Samples) -> Result<bool> {
        let (input, position) = (&mut self.inputs[clip % 2], span.start + samples.position);
        let start = position.clamp(span.start, span.end);
        while input.push_silence(&mut self.graph, start)? {}
        input.push(&mut self.graph, position, &samples.values, span.end)?;
        let end = position + (samples.values.len() / input.format.channels()) as i64;
        Ok(start >= self.closed.min(end).min(span.end))
    }

    /// The next piece of the mix, now that nothing more comes before `end`, or at all if it `is_last`.
    pub fn take(&mut self, end: i64, is_last: bool) -> Result<Option<Samples>> {
        loop {
            if let Some((position, values)) = self.inputs[0].format.pull(&mut self.graph)? {
                let position = position.unwrap_or(0);
                return Ok(Some(Samples { position, values }));
            }
            if self.closed >= end {
                return Ok(None);
            }
            self.closed = end.min(self.closed + PIECE);
            for input in &mut self.inputs {
                input.push_silence(&mut self.graph, self.closed)?;
                // That frees the samples which the limiter holds back.
                if is_last && self.closed == end {
                    self.graph.push(input.name, None)?;
                }
            }
        }
    }
}
