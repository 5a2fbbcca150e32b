//! Keeps an input that has an offset at its place in the joined video through a seek.
//!
//! The base class sends each input to the same position, and the pad then delays it by the whole
//! offset again.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst::{ClockTime, GenericFormattedValue};

/// How long one input waits for the decoder of the other to be linked.
const LINK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Offset {
    /// Nanoseconds of running time that the last seek has taken off the pad's offset.
    passed: AtomicI64,
    /// The offset of a pad which was released unused. A launch line sets it on a pad that it only tries, and
    /// asks for another once a decoder is ready.
    unused: AtomicI64,
    /// Whether that other pad is still to come.
    is_awaited: AtomicBool,
    was_used: AtomicBool,
}

fn offset(pad: &gst::Pad) -> ClockTime {
    ClockTime::from_nseconds(pad.offset().try_into().unwrap_or(0))
}

/// When the input of `pad` ends in the joined video.
pub fn end(pad: &gst::Pad) -> Option<ClockTime> {
    Some(
        pad.peer_query_duration::<ClockTime>()?
            .saturating_add(offset(pad)),
    )
}

impl Offset {
    pub fn remember(&self, released: &gst::Pad, is_before_start: bool) {
        let was_used = self.was_used.swap(false, Ordering::Relaxed);
        (self.is_awaited).store(is_before_start && !was_used, Ordering::Relaxed);
        let offset = if was_used { 0 } else { released.offset() };
        self.unused.store(offset, Ordering::Relaxed);
    }

    pub fn adopt(&self, new: &gst::Pad) {
        new.set_offset(self.unused.swap(0, Ordering::Relaxed));
        self.is_awaited.store(false, Ordering::Relaxed);
    }

    /// Holds up the input of `other`, or the base class would begin with that one alone.
    pub fn wait_for_pad(&self, other: &gst::Pad) {
        let start = Instant::now();
        while self.is_awaited.load(Ordering::Relaxed)
            && !other.pad_flags().contains(gst::PadFlags::FLUSHING)
        {
            self.is_awaited
                .fetch_and(start.elapsed() < LINK_TIMEOUT, Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn reset(&self) {
        self.passed.store(0, Ordering::Relaxed);
    }

    /// Moves `seek` on its way up from `pad`, until the probe is removed from the pad that is returned.
    pub fn redirect(
        &self,
        pad: &gst::Pad,
        seek: &gst::event::Seek,
    ) -> Option<(gst::Pad, gst::PadProbeId)> {
        let (rate, flags, start_type, start, stop_type, stop) = seek.get();
        let (GenericFormattedValue::Time(Some(start)), GenericFormattedValue::Time(stop)) =
            (start, stop)
        else {
            return None;
        };
        let offset = offset(pad);
        if offset.is_zero() || start_type != gst::SeekType::Set {
            return None;
        }
        let wait = offset.saturating_sub(start).nseconds() as f64 / rate;
        self.passed
            .store(pad.offset() - wait as i64, Ordering::Relaxed);

        let input_time = |time: ClockTime| time.saturating_sub(offset);
        let moved = gst::event::Seek::builder(
            rate,
            flags,
            start_type,
            Some(input_time(start)),
            stop_type,
            stop.map(input_time),
        );
        let (moved, peer) = (moved.seqnum(seek.seqnum()).build(), pad.peer()?);
        let probe = peer.add_probe(gst::PadProbeType::EVENT_UPSTREAM, move |_, info| {
            if info
                .event()
                .is_some_and(|event| event.type_() == gst::EventType::Seek)
            {
                info.data = Some(gst::PadProbeData::Event(moved.clone()));
            }
            gst::PadProbeReturn::Ok
        });
        Some((peer, probe?))
    }

    /// For an event that comes down to the pad.
    pub fn correct(&self, event: gst::Event) -> gst::Event {
        self.was_used.store(true, Ordering::Relaxed);
        let passed = self.passed.load(Ordering::Relaxed);
        let gst::EventView::Segment(own) = event.view() else {
            return event;
        };
        let mut segment = own
            .segment()
            .clone()
            .downcast::<ClockTime>()
            .ok()
            .filter(|_| passed != 0);
        match segment
            .as_mut()
            .map(|segment| segment.offset_running_time(-passed).map(|()| segment))
        {
            Some(Ok(segment)) => gst::event::Segment::builder(segment)
                .seqnum(event.seqnum())
                .build(),
            _ => event,
        }
    }
}
