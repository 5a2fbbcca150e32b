//! Decodes sound to plain numbers, and notices where it is damaged.

use std::ffi::CStr;

use anyhow::Result;
use ffmpeg::{decoder, ffi};

use super::filter::Filter;
use super::messages::received;
use super::reel::{MIX_RATE, Packet, Samples, Track};
use crate::report::Log;
use crate::time::{MILLISECOND, Nanos, Rate, SECOND, frame_count, seconds};

/// Timestamps wobble by less than this. A greater step is a gap or an overlap.
const WOBBLE: Nanos = 30 * MILLISECOND;

/// The form of decoded sound.
#[derive(Clone)]
pub struct Form {
    pub(super) rate: i32,
    /// As FFmpeg names it.
    pub(super) layout: String,
    pub(super) channels: usize,
}

impl Form {
    pub fn mixed() -> Self {
        Self {
            rate: MIX_RATE.numer(),
            layout: "stereo".into(),
            channels: 2,
        }
    }
}

/// Its name, or that of the usual one for as many channels. Some counts have none.
pub(super) fn layout_name(layout: &ffi::AVChannelLayout) -> Option<String> {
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

pub struct SoundDecoder {
    decoder: decoder::Opened,
    /// With `None`, the sound is only checked.
    form: Option<Form>,
    filter: Filter,
    name: String,
    wobble: Nanos,
    /// The position after the last samples.
    next: Option<i64>,
    /// How much has failed to decode since the first sound. A stream can start in mid-packet.
    lost: Option<Nanos>,
    /// The channels and rates that it has had.
    forms: Vec<(i32, u32)>,
    log: Log,
}

impl SoundDecoder {
    pub fn new(track: &Track, form: Option<Form>, log: &Log) -> Result<Self> {
        Ok(Self {
            decoder: track.decoder(None, "1")?,
            form,
            filter: Filter::default(),
            name: track.name.clone(),
            wobble: if track.has_cuts { MILLISECOND } else { WOBBLE },
            next: None,
            lost: None,
            forms: Vec::new(),
            log: log.clone(),
        })
    }

    pub(super) fn has_changed_form(&self) -> bool {
        self.forms.len() > 1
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
                    let form = (
                        unsafe { (*frame.as_ptr()).ch_layout.nb_channels },
                        frame.rate(),
                    );
                    if !self.forms.contains(&form) {
                        self.forms.push(form);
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
        let Some(form) = &self.form else {
            return Ok(());
        };
        if let Some(frame) = &mut frame {
            self.filter.prepare(conversion(frame, form))?;
            let time = frame.timestamp();
            frame.set_pts(time);
        }
        self.filter.push("in", frame.map(|frame| &mut **frame))?;

        let (rate, mut frame) = (Rate::from(form.rate), ffmpeg::frame::Audio::empty());
        while self.filter.pull(&mut frame)? {
            let position = match (frame.pts(), self.next) {
                (Some(stated), Some(next))
                    if (stated - next).abs() <= frame_count(self.wobble, rate) =>
                {
                    next
                }
                (stated, next) => stated.or(next).unwrap_or(0),
            };
            self.next = Some(position + frame.samples() as i64);
            let bytes = &frame.data(0)[..frame.samples() * form.channels * size_of::<f32>()];
            samples.push(Samples {
                position,
                values: bytemuck::pod_collect_to_vec(bytes),
            });
        }
        Ok(())
    }
}

fn conversion(frame: &ffmpeg::frame::Audio, form: &Form) -> String {
    // SAFETY: it is a frame.
    let own = unsafe { &(*frame.as_ptr()).ch_layout };
    let (
        layout,
        Form {
            rate,
            layout: wanted,
            ..
        },
    ) = (layout_name(own), form);
    let routing = match &layout {
        // FFmpeg would lower it by 3 dB.
        _ if own.nb_channels == 1 && form.channels == 2 => "pan=stereo|c0=c0|c1=c0,",
        None => "pan=stereo|c0=c0|c1=c1,",
        Some(_) => "",
    };
    let layout = layout.map_or(format!("channels={}", own.nb_channels), |name| {
        format!("channel_layout={name}")
    });
    format!(
        "abuffer@in=time_base=1/{SECOND}:sample_rate={}:sample_fmt={}:{layout},{routing}aresample={rate},\
         aformat=sample_fmts=flt:channel_layouts={wanted},asettb=1/{rate},abuffersink@out",
        frame.rate(),
        frame.format().name(),
    )
}
