//! Compressed packets, whose times are in nanoseconds.

use anyhow::{Context, Result};
use ffmpeg::encoder::Encoder;
use ffmpeg::{Rational, ffi};

use crate::ffmpeg_log::{explained, received};
use crate::time::{Nanos, SECOND};

pub const NANOSECOND: Rational = Rational(1, SECOND as i32);

/// A piece of a track, as it is stored.
pub struct Packet(pub(crate) ffmpeg::Packet);

impl Packet {
    pub fn track(&self) -> usize {
        self.0.stream()
    }

    pub fn time(&self) -> Nanos {
        self.0.pts().or(self.0.dts()).unwrap_or(0)
    }

    pub fn end(&self) -> Nanos {
        self.time().saturating_add(self.0.duration())
    }

    pub fn shift(&mut self, by: Nanos) {
        self.0
            .set_pts(self.0.pts().map(|time| time.saturating_add(by)));
        self.0
            .set_dts(self.0.dts().map(|time| time.saturating_add(by)));
    }

    /// Whether an edit list hides it.
    pub(crate) fn is_hidden(&self) -> bool {
        use ffmpeg::packet::Ref;
        // SAFETY: it is ours.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }
}

/// Gives `encoder` a frame or its end, and returns the packets that it has ready, with times in nanoseconds.
pub(crate) fn encode(
    encoder: &mut Encoder,
    frame: Option<&ffmpeg::Frame>,
) -> Result<Vec<ffmpeg::Packet>> {
    let packets = explained(|| {
        match frame {
            Some(frame) => encoder.send_frame(frame)?,
            None => encoder.send_eof()?,
        }
        let (mut packets, mut packet) = (Vec::new(), ffmpeg::Packet::empty());
        while received(encoder.receive_packet(&mut packet))? {
            packet.rescale_ts(encoder.time_base(), NANOSECOND);
            packets.push(std::mem::replace(&mut packet, ffmpeg::Packet::empty()));
        }
        Ok(packets)
    });
    packets.context("an encoder has failed")
}
