//! Decoded audio, and its way into and out of a filter graph.

use anyhow::Result;
use ffmpeg::format::Sample;
use ffmpeg::format::sample::Type::Packed;
use ffmpeg::{Rational, ffi};

use crate::ffmpeg_log::check;
use crate::filter_graph::FilterGraph;
use crate::time::Rate;

/// Of audio that is recorded, which is stereo.
pub const MIX_RATE: Rate = Rational(48_000, 1);

/// Samples. Silence is added piece by piece, so that a long gap takes little memory.
pub const PIECE: i64 = 4800;

pub const FLOATS: Sample = Sample::F32(Packed);

/// Interleaved.
pub struct Samples {
    /// The first sample's position, in samples from time 0.
    pub position: i64,
    pub values: Vec<f32>,
}

const STEREO: u64 = 0x3;
const MONO: u64 = 0x4;
/// The surround pair of channels, which layouts call either back or side.
const BACK: u64 = 0x30;
const SIDE: u64 = 0x600;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct AudioFormat {
    pub rate: i32,
    /// FFmpeg's bit for each channel.
    pub layout: u64,
}

/// That of the usual layout for as many channels, if it is not stated or has at most two. Some counts have none.
pub(crate) fn layout_bits(layout: &ffi::AVChannelLayout) -> Option<u64> {
    use ffi::AVChannelOrder::{AV_CHANNEL_ORDER_NATIVE, AV_CHANNEL_ORDER_UNSPEC};
    // SAFETY: a usual layout owns no memory, and a native one has a mask.
    unsafe {
        let mut usual = std::mem::zeroed();
        ffi::av_channel_layout_default(&mut usual, layout.nb_channels);
        let layout = if layout.order == AV_CHANNEL_ORDER_UNSPEC || layout.nb_channels <= 2 {
            &usual
        } else {
            layout
        };
        (layout.order == AV_CHANNEL_ORDER_NATIVE).then_some(layout.u.mask)
    }
}

impl AudioFormat {
    pub const RECORDED: Self = Self {
        rate: MIX_RATE.0,
        layout: STEREO,
    };

    /// Channels that have no places count as stereo.
    pub fn of(layout: &ffi::AVChannelLayout, rate: i32) -> Self {
        let layout = layout_bits(layout).unwrap_or(STEREO);
        Self { rate, layout }
    }

    pub fn channels(self) -> usize {
        self.layout.count_ones() as usize
    }

    /// Its layout, with a lone surround pair at the back.
    pub fn plain_layout(self) -> u64 {
        match self.layout & (BACK | SIDE) {
            SIDE => self.layout ^ SIDE ^ BACK,
            _ => self.layout,
        }
    }

    /// The least that holds both.
    pub fn joined(self, other: Self) -> Self {
        let layout = match (self.layout, other.layout) {
            (own, other) if own == other => own,
            (MONO, layout) | (layout, MONO) => layout,
            _ => self.plain_layout() | other.plain_layout(),
        };
        let rate = self.rate.max(other.rate);
        Self { rate, layout }
    }

    /// The description of a graph's input called `name`.
    pub fn source(self, name: &str) -> String {
        let Self { rate, layout } = self;
        format!(
            "abuffer@{name}=time_base=1/{rate}:sample_rate={rate}:sample_fmt=flt:channel_layout={layout:#x}"
        )
    }

    /// The filters that bring audio into it. A mix of channels is scaled so that it cannot clip.
    pub fn conversion(self, sample: Sample) -> String {
        let (Self { rate, layout }, sample) = (self, sample.name());
        format!(
            "aresample={rate}:rematrix_maxval=1,aformat=sample_fmts={sample}:channel_layouts={layout:#x},asettb=1/{rate}"
        )
    }

    pub fn set_layout(self, layout: &mut ffi::AVChannelLayout) -> Result<(), ffmpeg::Error> {
        // SAFETY: the old layout is freed, and the new one can have any bits.
        unsafe {
            ffi::av_channel_layout_uninit(layout);
            check(ffi::av_channel_layout_from_mask(layout, self.layout)).map(drop)
        }
    }

    /// The next that `graph` has in this format, with the position that it states.
    pub fn pull(self, graph: &mut FilterGraph) -> Result<Option<(Option<i64>, Vec<f32>)>> {
        let mut frame = ffmpeg::frame::Audio::empty();
        Ok(graph.pull(&mut frame)?.then(|| {
            let bytes = &frame.data(0)[..frame.samples() * self.channels() * size_of::<f32>()];
            (frame.pts(), bytemuck::pod_collect_to_vec(bytes))
        }))
    }
}

/// An input of a graph, whose samples have neither gaps nor overlaps.
pub(crate) struct AudioInput {
    pub name: &'static str,
    pub format: AudioFormat,
    /// The position after its last samples.
    pub next: i64,
}

impl AudioInput {
    /// Adds at most [`PIECE`] samples of silence on the way to `end`, and returns whether it has added any.
    pub fn push_silence(&mut self, graph: &mut FilterGraph, end: i64) -> Result<bool> {
        let count = (end - self.next).clamp(0, PIECE) as usize;
        self.push(
            graph,
            self.next,
            &vec![0.0; count * self.format.channels()],
            end,
        )?;
        Ok(count > 0)
    }

    /// Of `values` that begin at `position`, adds those that are new and lie before `end`.
    pub fn push(
        &mut self,
        graph: &mut FilterGraph,
        position: i64,
        values: &[f32],
        end: i64,
    ) -> Result<()> {
        let channels = self.format.channels();
        let [from, to] =
            [self.next, end].map(|at| (at - position).clamp(0, (values.len() / channels) as i64));
        if from >= to {
            return Ok(());
        }
        let mut frame = ffmpeg::frame::Audio::empty();
        frame.set_format(FLOATS);
        frame.set_samples((to - from) as usize);
        frame.set_rate(self.format.rate as u32);
        frame.set_pts(Some(self.next));
        self.next += to - from;
        // SAFETY: it is ours.
        unsafe {
            (self.format).set_layout(&mut (*frame.as_mut_ptr()).ch_layout)?;
            check(ffi::av_frame_get_buffer(frame.as_mut_ptr(), 0))?;
        }
        let bytes = bytemuck::cast_slice(&values[from as usize * channels..to as usize * channels]);
        frame.data_mut(0)[..bytes.len()].copy_from_slice(bytes);
        graph.push(self.name, Some(&mut frame))
    }
}
