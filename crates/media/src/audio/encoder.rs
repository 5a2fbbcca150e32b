//! Encodes audio, with silence in its gaps.

use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::Parameters;
use ffmpeg::encoder;
use ffmpeg::format::Sample;

use super::samples::{AudioFormat, AudioInput, Samples};
use crate::ffmpeg_log::explained;
use crate::filter_graph::FilterGraph;
use crate::packet::encode;
use crate::time::{Nanos, frame_count, rate};

/// Seconds. A longer gap comes from a wrong timestamp.
const MAX_GAP: i64 = 600;

pub struct AudioEncoder {
    encoder: encoder::audio::Encoder,
    input: AudioInput,
    /// To the encoder's format and frame size.
    filter: FilterGraph,
    /// The positions that are wanted.
    window: Range<i64>,
    has_begun: bool,
}

impl AudioEncoder {
    /// It is given samples in the format `from`, and encodes those in `window`. It takes `preferred` if the codec does.
    pub fn new(
        codec: ffmpeg::Codec,
        [from, format]: [AudioFormat; 2],
        preferred: Option<Sample>,
        window: Range<Nanos>,
    ) -> Result<Self> {
        let offered = Vec::from_iter(codec.audio()?.formats().into_iter().flatten());
        let is_preferred =
            |sample: &&Sample| Some(sample.packed()) == preferred.map(|sample| sample.packed());
        let sample = (offered.iter().find(is_preferred))
            .or(offered.last())
            .copied();
        let sample = sample.context("the encoder takes no samples")?;
        let encoder = explained(|| {
            let mut audio = ffmpeg::codec::Context::new_with_codec(codec)
                .encoder()
                .audio()?;
            // SAFETY: the context is ours.
            format.set_layout(unsafe { &mut (*audio.as_mut_ptr()).ch_layout })?;
            audio.set_rate(format.rate);
            audio.set_format(sample);
            audio.set_time_base((1, format.rate));
            audio.set_flags(ffmpeg::codec::Flags::GLOBAL_HEADER);
            let per_channel = 1000 * if codec.name() == "aac" { 128 } else { 96 };
            audio.set_bit_rate(format.channels().max(2) * per_channel);
            audio.open()
        });
        let encoder =
            encoder.with_context(|| format!("{} cannot encode the audio", codec.name()))?;
        let filter = FilterGraph::new(format!(
            "{},{},asetnsamples=n={}:p=0,abuffersink@out",
            from.source("in"),
            format.conversion(sample),
            Some(encoder.frame_size())
                .filter(|&size| size > 0)
                .unwrap_or(1024),
        ))?;
        let position = |time| frame_count(time, rate(from.rate, 1));
        let window = position(window.start)..position(window.end);
        Ok(Self {
            encoder,
            input: AudioInput {
                name: "in",
                format: from,
                next: window.start,
            },
            filter,
            window,
            has_begun: false,
        })
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.encoder)
    }

    pub fn encode(&mut self, samples: &Samples) -> Result<Vec<ffmpeg::Packet>> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.input.next = self.input.next.max(samples.position);
        }
        let steps = 2..MAX_GAP * i64::from(self.input.format.rate);
        let is_step = steps.contains(&(samples.position - self.input.next).abs());
        let position = if is_step {
            samples.position
        } else {
            self.input.next
        };
        let (end, mut packets) = (self.window.end, Vec::new());
        while (self.input).push_silence(&mut self.filter, position.min(end))? {
            packets.extend(self.drain()?);
        }
        (self.input).push(&mut self.filter, position, &samples.values, end)?;
        packets.extend(self.drain()?);
        Ok(packets)
    }

    pub fn finish(&mut self) -> Result<Vec<ffmpeg::Packet>> {
        self.filter.push("in", None)?;
        Ok([self.drain()?, encode(&mut self.encoder, None)?].concat())
    }

    fn drain(&mut self) -> Result<Vec<ffmpeg::Packet>> {
        let (mut frame, mut packets) = (ffmpeg::frame::Audio::empty(), Vec::new());
        while self.filter.pull(&mut frame)? {
            packets.extend(encode(&mut self.encoder, Some(&frame))?);
        }
        Ok(packets)
    }
}
