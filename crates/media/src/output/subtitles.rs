//! Rewrites text subtitles in another codec.

use anyhow::{Context, Result};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::{decoder, encoder, ffi};

use crate::ffmpeg_log::{check, explained};
use crate::log::Log;
use crate::packet::{NANOSECOND, Packet};
use crate::time::MILLISECOND;
use crate::track::Track;

const MAX_CUE_BYTES: usize = 1 << 16;

pub struct SubtitleConverter {
    decoder: decoder::Subtitle,
    encoder: encoder::subtitle::Encoder,
    name: String,
    log: Log,
}

pub fn is_text(codec: Id) -> bool {
    // SAFETY: it returns a constant, or null.
    let facts = unsafe { ffi::avcodec_descriptor_get(codec.into()).as_ref() };
    facts.is_some_and(|facts| facts.props & ffi::AV_CODEC_PROP_TEXT_SUB != 0)
}

impl SubtitleConverter {
    pub fn new(track: &Track, codec: Id, log: &Log) -> Result<Self> {
        let decoder = track.decoder(None, "1")?.subtitle()?;
        let codec = encoder::find(codec).context("FFmpeg has no encoder for them")?;
        let encoder = explained(|| {
            let mut text = ffmpeg::codec::Context::new_with_codec(codec)
                .encoder()
                .subtitle()?;
            text.set_time_base(NANOSECOND);
            // SAFETY: a zero follows the decoder's header of styles, and the encoder frees its copy.
            unsafe {
                let (from, to) = (&*decoder.as_ptr(), &mut *text.as_mut_ptr());
                let size = from.subtitle_header_size;
                to.subtitle_header =
                    ffi::av_memdup(from.subtitle_header.cast(), size as usize + 1).cast();
                to.subtitle_header_size = if to.subtitle_header.is_null() {
                    0
                } else {
                    size
                };
            }
            text.open()
        })?;
        let (name, log) = (track.name.clone(), log.clone());
        Ok(Self {
            decoder,
            encoder,
            name,
            log,
        })
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.encoder)
    }

    /// `None` ends the track. It returns none for a cue with no text, or one that is lost.
    pub fn convert(&mut self, old: Option<&Packet>) -> Option<Packet> {
        let end = ffmpeg::Packet::empty();
        let old = old.map_or(&end, |packet| &packet.0);
        let (mut cue, mut bytes) = (ffmpeg::Subtitle::new(), vec![0; MAX_CUE_BYTES]);
        let size = explained(|| {
            if !self.decoder.decode(old, &mut cue)? || cue.rects().len() == 0 {
                return Ok(0);
            }
            cue.set_start(0);
            // SAFETY: it is given the size of its room. The bindings drop the size that it returns.
            check(unsafe {
                ffi::avcodec_encode_subtitle(
                    self.encoder.as_mut_ptr(),
                    bytes.as_mut_ptr(),
                    MAX_CUE_BYTES as i32,
                    cue.as_ptr(),
                )
            })
        });
        let shown = (
            cue.pts().map(|micros| micros.saturating_mul(1000)),
            i64::from(cue.end()) * MILLISECOND,
        );
        // SAFETY: the cue is not used again.
        unsafe { ffi::avsubtitle_free(cue.as_mut_ptr()) };
        let warn = |error: &_| (self.log).warn(format!("a cue of {} is lost: {error}", self.name));
        let size = size.inspect_err(warn).ok().filter(|&size| size > 0)?;
        let mut new = ffmpeg::Packet::copy(&bytes[..size as usize]);
        // A closed caption is decoded only once it has ended.
        let (time, duration) = match self.decoder.id() {
            Id::EIA_608 => shown,
            _ => (old.pts(), old.duration()),
        };
        new.set_pts(time);
        new.set_duration(duration);
        new.set_flags(ffmpeg::packet::Flags::KEY);
        Some(Packet(new))
    }
}
