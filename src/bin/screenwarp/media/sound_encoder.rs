//! Encodes sound, with silence in its gaps.

use std::ffi::CString;
use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::Parameters;
use ffmpeg::format::Sample;
use ffmpeg::format::sample::Type::Packed;
use ffmpeg::{Rational, encoder, ffi};

use super::filter::Filter;
use super::messages::{check, explained, received};
use super::reel::{NANOSECOND, Samples};
use super::sound_decoder::Form;
use crate::time::{Nanos, frame_count};

/// Seconds. A longer gap comes from a wrong timestamp.
const MAX_GAP: i64 = 600;

pub struct SoundEncoder {
    encoder: encoder::audio::Encoder,
    form: Form,
    /// To the encoder's sample format and frame size.
    filter: Filter,
    /// The positions that are wanted.
    window: Range<i64>,
    /// The position after the last samples.
    next: Option<i64>,
}

impl SoundEncoder {
    /// It takes `preferred` if the codec does. Only what lies in `window` is kept.
    pub fn new(
        codec: ffmpeg::Codec,
        form: Form,
        preferred: Sample,
        window: Range<Nanos>,
    ) -> Result<Self> {
        let offered = Vec::from_iter(codec.audio()?.formats().into_iter().flatten());
        let format = offered
            .iter()
            .find(|&&format| format == preferred)
            .or(offered.first());
        let (format, layout) = (
            *format.context("the encoder takes no samples")?,
            CString::new(&*form.layout)?,
        );
        let encoder = explained(|| {
            let mut audio = ffmpeg::codec::Context::new_with_codec(codec)
                .encoder()
                .audio()?;
            // SAFETY: the context is ours, and has no layout yet.
            check(unsafe {
                ffi::av_channel_layout_from_string(
                    &mut (*audio.as_mut_ptr()).ch_layout,
                    layout.as_ptr(),
                )
            })?;
            audio.set_rate(form.rate);
            audio.set_format(format);
            audio.set_time_base((1, form.rate));
            audio.set_flags(ffmpeg::codec::Flags::GLOBAL_HEADER);
            audio.set_bit_rate(
                form.channels.max(2)
                    * if codec.name() == "aac" {
                        128_000
                    } else {
                        96_000
                    },
            );
            audio.open()
        });
        let encoder =
            encoder.with_context(|| format!("{} cannot encode the sound", codec.name()))?;
        let (Form { rate, layout, .. }, mut filter) = (&form, Filter::default());
        filter.prepare(format!(
            "abuffer@in=time_base=1/{rate}:sample_rate={rate}:sample_fmt=flt:channel_layout={layout},\
             aformat=sample_fmts={},asetnsamples=n={}:p=0,abuffersink@out",
            format.name(),
            Some(encoder.frame_size()).filter(|&size| size > 0).unwrap_or(1024),
        ))?;
        let window =
            frame_count(window.start, (*rate).into())..frame_count(window.end, (*rate).into());
        Ok(Self {
            encoder,
            form,
            filter,
            window,
            next: None,
        })
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.encoder)
    }

    pub fn encode(&mut self, samples: &Samples) -> Result<Vec<ffmpeg::Packet>> {
        let (channels, second) = (self.form.channels, i64::from(self.form.rate));
        let start = *self
            .next
            .get_or_insert(samples.position.max(self.window.start));
        let gap =
            Some(samples.position - start).filter(|gap| (2..MAX_GAP * second).contains(&gap.abs()));
        let mut packets = Vec::new();
        let mut silence = gap.unwrap_or(0);
        while silence > 0 {
            self.append(
                &vec![0.0; silence.min(second) as usize * channels],
                &mut packets,
            )?;
            silence -= second;
        }
        let overlap = (-gap.unwrap_or(0)).max(0) as usize * channels;
        self.append(
            samples.values.get(overlap..).unwrap_or_default(),
            &mut packets,
        )?;
        Ok(packets)
    }

    fn append(&mut self, values: &[f32], packets: &mut Vec<ffmpeg::Packet>) -> Result<()> {
        let position = self.next.unwrap_or(0);
        let count =
            (values.len() / self.form.channels).min((self.window.end - position).max(0) as usize);
        if count == 0 {
            return Ok(());
        }
        self.next = Some(position + count as i64);
        let mut frame = ffmpeg::frame::Audio::empty();
        frame.set_format(Sample::F32(Packed));
        frame.set_samples(count);
        frame.set_rate(self.form.rate as u32);
        frame.set_pts(Some(position));
        // SAFETY: both are ours.
        unsafe {
            let raw = frame.as_mut_ptr();
            check(ffi::av_channel_layout_copy(
                &mut (*raw).ch_layout,
                &(*self.encoder.as_ptr()).ch_layout,
            ))?;
            check(ffi::av_frame_get_buffer(raw, 0))?;
        }
        let bytes: &[u8] = bytemuck::cast_slice(&values[..count * self.form.channels]);
        frame.data_mut(0)[..bytes.len()].copy_from_slice(bytes);
        self.filter.push("in", Some(&mut frame))?;
        self.drain(packets)
    }

    pub fn finish(&mut self) -> Result<Vec<ffmpeg::Packet>> {
        let mut packets = Vec::new();
        self.filter.push("in", None)?;
        self.drain(&mut packets)?;
        self.send(None, &mut packets)?;
        Ok(packets)
    }

    fn drain(&mut self, packets: &mut Vec<ffmpeg::Packet>) -> Result<()> {
        let mut frame = ffmpeg::frame::Audio::empty();
        while self.filter.pull(&mut frame)? {
            self.send(Some(&frame), packets)?;
        }
        Ok(())
    }

    fn send(
        &mut self,
        frame: Option<&ffmpeg::Frame>,
        packets: &mut Vec<ffmpeg::Packet>,
    ) -> Result<()> {
        let sent = explained(|| {
            match frame {
                Some(frame) => self.encoder.send_frame(frame)?,
                None => self.encoder.send_eof()?,
            }
            let mut packet = ffmpeg::Packet::empty();
            while received(self.encoder.receive_packet(&mut packet))? {
                packet.rescale_ts(Rational(1, self.form.rate), NANOSECOND);
                packets.push(std::mem::replace(&mut packet, ffmpeg::Packet::empty()));
            }
            Ok(())
        });
        sent.context("the sound's encoder has failed")
    }
}
