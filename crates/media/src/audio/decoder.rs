//! Decodes audio to plain numbers, and notices where it is damaged.

use std::ffi::CStr;

use anyhow::Result;
use ffmpeg::{decoder, ffi};

use super::samples::{AudioFormat, Samples};
use crate::ffmpeg_log::received;
use crate::filter_graph::FilterGraph;
use crate::log::Log;
use crate::stream::{Packet, Track};
use crate::time::{MILLISECOND, Nanos, SECOND, frame_count, rate, seconds};

/// Timestamps wobble by less than this. A greater step is a gap or an overlap.
const WOBBLE: Nanos = 30 * MILLISECOND;

/// Its name, or that of the usual one for as many channels. Some counts have none.
pub(crate) fn layout_name(layout: &ffi::AVChannelLayout) -> Option<String> {
    let is_unknown = |layout: &ffi::AVChannelLayout| {
        layout.order == ffi::AVChannelOrder::AV_CHANNEL_ORDER_UNSPEC
    };
    let mut name = [0; 256];
    // SAFETY: a usual layout owns no memory, and the name is given the size of its room.
    unsafe {
        let mut usual = std::mem::zeroed();
        ffi::av_channel_layout_default(&mut usual, layout.nb_channels);
        let layout = [layout, &usual]
            .into_iter()
            .find(|layout| !is_unknown(layout))?;
        ffi::av_channel_layout_describe(layout, name.as_mut_ptr(), name.len());
        // A custom layout has names from the file in it, which a filter's description must not.
        let is_native = layout.order == ffi::AVChannelOrder::AV_CHANNEL_ORDER_NATIVE;
        is_native.then(|| CStr::from_ptr(name.as_ptr()).to_string_lossy().into())
    }
}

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
    /// Whether the container states its channels and rate once and for all.
    pub must_keep_format: bool,
    first_format: Option<(i32, u32)>,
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
            must_keep_format: false,
            first_format: None,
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
                    // SAFETY: it is a frame.
                    let channels = unsafe { (*frame.as_ptr()).ch_layout.nb_channels };
                    let format = (channels, frame.rate());
                    if *self.first_format.get_or_insert(format) != format && self.must_keep_format {
                        self.log.warn(format!("{} changes its channels or rate midway, and may not play from there on; a .ts output keeps it", self.name));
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
        let Some(format) = &self.format else {
            return Ok(());
        };
        if let Some(frame) = &mut frame {
            self.filter
                .prepare(conversion(frame, format, &self.effects))?;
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
            self.next = Some(position + (values.len() / format.channels) as i64);
            samples.push(Samples { position, values });
        }
        Ok(())
    }
}

fn conversion(frame: &ffmpeg::frame::Audio, format: &AudioFormat, effects: &str) -> String {
    // SAFETY: it is a frame.
    let own = unsafe { &(*frame.as_ptr()).ch_layout };
    let (layout, rate, wanted) = (layout_name(own), format.rate, &format.layout);
    let routing = match &layout {
        // FFmpeg would lower it by 3 dB.
        _ if own.nb_channels == 1 && format.channels == 2 => "pan=stereo|c0=c0|c1=c0,",
        None => "pan=stereo|c0=c0|c1=c1,",
        Some(_) => "",
    };
    let layout = layout.map_or(format!("channels={}", own.nb_channels), |name| {
        format!("channel_layout={name}")
    });
    format!(
        "abuffer@in=time_base=1/{SECOND}:sample_rate={}:sample_fmt={}:{layout},{routing}aresample={rate},\
         aformat=sample_fmts=flt:channel_layouts={wanted},asettb=1/{rate},{effects},abuffersink@out",
        frame.rate(),
        frame.format().name(),
    )
}
