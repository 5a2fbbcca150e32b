//! What travels from inputs to outputs.

use anyhow::Result;
use gst::ClockTime;

/// Nanoseconds. Signed, as audio that primes a decoder lies before the start.
pub type Nanos = i64;

pub const MILLISECOND: Nanos = 1_000_000;
pub const SECOND: Nanos = 1000 * MILLISECOND;

pub fn nanos(time: ClockTime) -> Nanos {
    time.nseconds().try_into().unwrap_or(Nanos::MAX)
}

/// Negative times become zero.
pub fn clock_time(time: Nanos) -> ClockTime {
    ClockTime::from_nseconds(time.try_into().unwrap_or(0))
}

/// When frame `index` starts.
pub fn frame_time(index: u64, rate: gst::Fraction) -> Nanos {
    (i128::from(index) * i128::from(SECOND) * i128::from(rate.denom()) / i128::from(rate.numer()))
        as Nanos
}

/// The number of frames that comes closest to `duration`.
pub fn frame_count(duration: Nanos, rate: gst::Fraction) -> u64 {
    (duration as f64 / frame_time(1, rate) as f64).round() as u64
}

pub fn stream_time(segment: &gst::Segment, pts: Option<ClockTime>) -> Option<Nanos> {
    Some(
        match segment
            .downcast_ref::<ClockTime>()?
            .to_stream_time_full(pts)?
        {
            gst::Signed::Positive(time) => nanos(time),
            gst::Signed::Negative(time) => -nanos(time),
        },
    )
}

/// A frame, or a piece of a sound or subtitle track.
#[derive(Clone)]
pub struct Packet {
    pub caps: gst::Caps,
    pub buffer: gst::Buffer,
    /// It replaces the buffer's own timestamps.
    pub time: Option<Nanos>,
}

impl Packet {
    pub fn new(caps: &gst::Caps, mut buffer: gst::Buffer, span: std::ops::Range<Nanos>) -> Self {
        buffer
            .make_mut()
            .set_duration(clock_time(span.end - span.start));
        Self {
            caps: caps.clone(),
            buffer,
            time: Some(span.start),
        }
    }

    pub fn end(&self) -> Option<Nanos> {
        Some(self.time? + self.buffer.duration().map_or(0, nanos))
    }
}

pub type Packets = Box<dyn Iterator<Item = Result<Packet>> + Send>;

/// The first packet, and all of them again.
pub fn peek(mut packets: Packets) -> Result<Option<(Packet, Packets)>> {
    Ok(packets.next().transpose()?.map(|first| {
        let again = std::iter::once(Ok(first.clone())).chain(packets);
        (first, Box::new(again) as Packets)
    }))
}
