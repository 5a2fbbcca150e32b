//! Decodes audio to plain numbers, and notices where it is damaged.

use anyhow::Result;
use ffmpeg::{decoder, ffi};

use super::samples::{AudioFormat, FLOATS, Samples, layout_bits};
use crate::ffmpeg_log::received;
use crate::filter_graph::FilterGraph;
use crate::log::Log;
use crate::packet::Packet;
use crate::time::{MILLISECOND, Nanos, SECOND, frame_count, rate, seconds};
use crate::track::Track;

/// Timestamps wobble by less than this. A greater step is a gap or an overlap.
const WOBBLE: Nanos = 30 * MILLISECOND;

pub struct AudioDecoder {
    decoder: decoder::Opened,
    /// With `None`, the audio is only checked.
    format: Option<AudioFormat>,
    /// Filters that the audio goes through once it has that format.
    pub effects: String,
    filter: FilterGraph,
    name: String,
    wobble: Nanos,
    /// The position after the last samples.
    next: Option<i64>,
    /// How much has failed to decode since the first audio. A stream can start in mid-packet.
    lost: Option<Nanos>,
    /// Those that it has had so far.
    pub formats: Vec<AudioFormat>,
    log: Log,
}

impl AudioDecoder {
    pub fn new(track: &Track, format: Option<AudioFormat>, log: &Log) -> Result<Self> {
        Ok(Self {
            decoder: track.decoder(None, "1")?,
            format,
            effects: "anull".into(),
            filter: FilterGraph::default(),
            name: track.name.clone(),
            wobble: if track.has_cuts { MILLISECOND } else { WOBBLE },
            next: None,
            lost: None,
            formats: Vec::new(),
            log: log.clone(),
        })
    }

    /// `None` ends the track.
    pub fn decode(&mut self, packet: Option<&Packet>) -> Result<Vec<Samples>> {
        let sent = match packet {
            Some(packet) if packet.0.size() == 0 => Ok(()),
            Some(packet) => self.decoder.send_packet(&packet.0),
            None => self.decoder.send_eof(),
        };
        let (mut samples, mut frame) = (Vec::new(), ffmpeg::frame::Audio::empty());
        let outcome = loop {
            match received(self.decoder.receive_frame(&mut frame)) {
                Ok(true) => {
                    let format = AudioFormat::of(layout(&frame), frame.rate() as i32);
                    if !self.formats.contains(&format) {
                        self.formats.push(format);
                    }
                    self.convert(Some(&mut frame), &mut samples)?;
                }
                outcome => break sent.and(outcome),
            }
            self.lost.get_or_insert(0);
        };
        if let (Err(_), Some(lost), Some(packet)) = (outcome, &mut self.lost, packet) {
            *lost += packet.0.duration().max(1);
        }
        if packet.is_none() {
            self.convert(None, &mut samples)?;
            // Only from a pipe, which cannot be read through beforehand.
            let is_wider =
                |own: &AudioFormat| self.format.is_some_and(|to| own.channels() > to.channels());
            if self.formats.iter().any(is_wider) {
                (self.log).warn(format!(
                    "{} gains channels midway, which are mixed down",
                    self.name
                ));
            }
            if let Some(lost @ 1..) = self.lost {
                self.log.warn(format!(
                    "{} is damaged: {:.2} s of it cannot be decoded",
                    self.name,
                    seconds(lost)
                ));
            }
        }
        Ok(samples)
    }

    fn convert(
        &mut self,
        mut frame: Option<&mut ffmpeg::frame::Audio>,
        samples: &mut Vec<Samples>,
    ) -> Result<()> {
        let Some(format) = self.format else {
            return Ok(());
        };
        if let Some(frame) = &mut frame {
            self.filter
                .prepare(conversion(frame, format, &self.effects))?;
            if let Some(layout @ ..8) = layout_bits(layout(frame)) {
                // SAFETY: it is a frame. The filter has been told the usual name of its one or two channels.
                let decoded_layout = unsafe { &mut (*frame.as_mut_ptr()).ch_layout };
                AudioFormat { layout, ..format }.set_layout(decoded_layout)?;
            }
            let time = frame.timestamp();
            frame.set_pts(time);
        }
        self.filter.push("in", frame.map(|frame| &mut **frame))?;

        let wobble = frame_count(self.wobble, rate(format.rate, 1));
        while let Some((stated, values)) = format.pull(&mut self.filter)? {
            let position = match (stated, self.next) {
                (Some(stated), Some(next)) if (stated - next).abs() <= wobble => next,
                (stated, next) => stated.or(next).unwrap_or(0),
            };
            self.next = Some(position + (values.len() / format.channels()) as i64);
            samples.push(Samples { position, values });
        }
        Ok(())
    }
}

fn layout(frame: &ffmpeg::frame::Audio) -> &ffi::AVChannelLayout {
    // SAFETY: it is a frame.
    unsafe { &(*frame.as_ptr()).ch_layout }
}

fn conversion(frame: &ffmpeg::frame::Audio, format: AudioFormat, effects: &str) -> String {
    let (channels, bits) = (layout(frame).nb_channels, layout_bits(layout(frame)));
    let routing = match bits {
        // FFmpeg would lower it by 3 dB.
        _ if channels == 1 && format.channels() == 2 => "pan=stereo|c0=c0|c1=c0,",
        None => "pan=stereo|c0=c0|c1=c1,",
        Some(_) => "",
    };
    let layout = bits.map_or(format!("channels={channels}"), |bits| {
        format!("channel_layout={bits:#x}")
    });
    format!(
        "abuffer@in=time_base=1/{SECOND}:sample_rate={}:sample_fmt={}:{layout},{routing}{},{effects},abuffersink@out",
        frame.rate(),
        frame.format().name(),
        format.conversion(FLOATS),
    )
}
