//! The pad of a moving mask or map: its buffers, events and queries.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_video::VideoInfo;
use screenwarp_engine::animation::time::Nanos;
use screenwarp_engine::params::choices::TimeBase;

use super::side_frame::SideFrame;
use super::side_queue::{SideQueue, State};
use crate::controls::frame_time;
use crate::video::caps::VideoCaps;
use crate::video::error::ProcessError;
use crate::video::frames;

/// The frame that is shown, the next, and one that waits.
const HELD_BUFFERS: u32 = 3;

#[derive(Clone)]
pub struct SideInput {
    pub pad: gst::Pad,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    queue: SideQueue,
    stream: Mutex<Stream>,
}

#[derive(Default)]
struct Stream {
    video: Option<Arc<VideoCaps>>,
    segment: gst::FormattedSegment<gst::ClockTime>,
    /// Added to its running times, which begin at 0 when it follows a seek that did not flush the picture.
    base: Nanos,
    last_end: Nanos,
    /// That of the first frame.
    has_transparency: Option<bool>,
    /// Whether this input has been flushed since the picture's last seek began.
    was_flushed: bool,
}

/// The running times that `buffer` lasts. One with no timestamp begins at `last_end`.
pub fn running_span(
    buffer: &gst::BufferRef,
    segment: &gst::Segment,
    rate: gst::Fraction,
    last_end: Nanos,
) -> Range<Nanos> {
    let time = frame_time(buffer, segment, rate, TimeBase::Running);
    let length =
        (time.duration.or(time.period).unwrap_or(0) as f64 / segment.rate().abs()) as Nanos;
    let start = match time.position {
        Some(end) if segment.rate() < 0.0 => end.saturating_sub(length),
        position => position.unwrap_or(last_end),
    };
    start..start.saturating_add(length)
}

/// The least and the greatest latency of what is upstream of `pad`, if that is live.
pub fn live_latency(pad: &gst::Pad) -> Option<(gst::ClockTime, Option<gst::ClockTime>)> {
    let mut query = gst::query::Latency::new();
    let (is_live, least, greatest) = pad.peer_query(&mut query).then(|| query.result())?;
    is_live.then_some((least, greatest))
}

impl SideInput {
    pub fn new(template: &gst::PadTemplate) -> Self {
        let shared = Arc::<Shared>::default();
        let [for_buffers, for_events, for_queries, for_activation] =
            [(); 4].map(|()| shared.clone());
        let pad = gst::Pad::builder_from_template(template)
            .flags(gst::PadFlags::ACCEPT_INTERSECT | gst::PadFlags::ACCEPT_TEMPLATE)
            .chain_function(move |pad, _, buffer| for_buffers.receive(pad, buffer))
            .event_function(move |pad, _, event| for_events.handle(pad, &event))
            .query_function(move |pad, parent, query| for_queries.answer(pad, parent, query))
            .activatemode_function(move |_, _, _, is_active| {
                for_activation.reset(is_active);
                Ok(())
            });
        Self {
            pad: pad.build(),
            shared,
        }
    }

    pub fn queue(&self) -> &SideQueue {
        &self.shared.queue
    }

    /// To be called before a seek goes upstream from the picture's pad.
    pub fn expect_seek(&self) {
        self.shared.stream.lock().unwrap().was_flushed = false;
    }

    /// Seeks to the `segment` that a seek with these `flags` has given the `picture`. Passing that seek on would
    /// not do, as each input would go to a key frame of its own.
    pub fn follow_seek(
        &self,
        picture: &gst::Pad,
        flags: gst::SeekFlags,
        segment: &gst::FormattedSegment<gst::ClockTime>,
    ) {
        let group = |pad: &gst::Pad| pad.sticky_event::<gst::event::StreamStart>(0)?.group_id();
        let mut stream = self.shared.stream.lock().unwrap();
        let has_same_source = match flags.contains(gst::SeekFlags::FLUSH) {
            true => stream.was_flushed,
            false => group(&self.pad).is_some() && group(&self.pad) == group(picture),
        };
        if has_same_source {
            return;
        }
        stream.base = segment.base().map_or(0, |base| base.nseconds() as Nanos);
        drop(stream);
        if live_latency(&self.pad).is_some() {
            return;
        }
        // Beyond its end, its last frame holds.
        let last = (self.pad.peer_query_duration::<gst::ClockTime>())
            .map_or(gst::ClockTime::MAX, |length| {
                length.saturating_sub(gst::ClockTime::MSECOND)
            });
        let start = segment.time().unwrap_or_default().min(last);
        let stop = segment
            .to_stream_time(segment.stop())
            .filter(|_| segment.rate() < 0.0);
        let (flags, set) = (
            gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
            gst::SeekType::Set,
        );
        // An input that cannot seek plays on.
        self.pad.push_event(gst::event::Seek::new(
            segment.rate(),
            flags,
            set,
            Some(start),
            set,
            stop,
        ));
    }
}

impl Shared {
    fn reset(&self, is_active: bool) {
        *self.stream.lock().unwrap() = Stream::default();
        self.queue.update(|state| {
            let picture = state.picture;
            *state = State::default();
            (state.picture, state.is_flushing, state.has_ended) = (picture, !is_active, !is_active);
        });
    }

    fn receive(
        &self,
        pad: &gst::Pad,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let mut stream = self.stream.lock().unwrap();
        let rate = (stream.video.as_ref()).map_or(0.into(), |video| video.info.fps());
        let span = running_span(&buffer, stream.segment.upcast_ref(), rate, stream.last_end);
        stream.last_end = span.end;
        let span = span.start.saturating_add(stream.base)..span.end.saturating_add(stream.base);
        let video = stream.video.clone().filter(|_| !frames::is_gap(&buffer));
        let frame = video.map(|video| SideFrame::new(buffer, video, stream.has_transparency));
        if let Some(Ok(frame)) = &frame {
            stream.has_transparency = Some(frame.cache.has_transparency);
        }
        drop(stream);
        match (frame.transpose(), pad.parent_element()) {
            (Err(error), Some(element)) => {
                ProcessError::Input(error).report(&element)?;
                self.queue.push(span, None)
            }
            (frame, _) => self.queue.push(span, frame.unwrap_or(None)),
        }
    }

    /// No event goes further, as the output is the picture's stream.
    fn handle(&self, pad: &gst::Pad, event: &gst::Event) -> bool {
        let stream = || self.stream.lock().unwrap();
        match event.view() {
            gst::EventView::Caps(caps) => match VideoCaps::new(&caps.caps_owned()) {
                Ok(video) => stream().video = Some(video.into()),
                Err(_) => return false,
            },
            gst::EventView::Segment(segment) => {
                stream().segment = segment.segment().clone().downcast().unwrap_or_default();
                self.queue.update(|state| state.has_ended = false);
            }
            gst::EventView::Gap(gap) => {
                let ((start, duration), mut buffer) = (gap.get(), gst::Buffer::new());
                buffer.make_mut().set_pts(start);
                buffer.make_mut().set_duration(duration);
                buffer.make_mut().set_flags(gst::BufferFlags::GAP);
                return self.receive(pad, buffer).is_ok();
            }
            // This is no end, as the next segment of a loop may reach the picture's pad first.
            gst::EventView::SegmentDone(done) => {
                let position = Option::<gst::ClockTime>::try_from(done.get())
                    .ok()
                    .flatten();
                let end = stream().segment.to_running_time(position);
                let base = stream().base;
                self.queue.update(|state| match end {
                    Some(end) => {
                        state.known_until = state
                            .known_until
                            .max(Some(base.saturating_add(end.nseconds() as Nanos)))
                    }
                    None => state.has_ended = true,
                })
            }
            gst::EventView::Eos(_) => self.queue.update(|state| state.has_ended = true),
            gst::EventView::FlushStart(_) => {
                stream().was_flushed = true;
                self.queue.update(|state| state.is_flushing = true);
            }
            gst::EventView::FlushStop(_) => {
                stream().last_end = 0;
                self.queue.update(|state| {
                    (state.next, state.known_until) = (None, None);
                    (state.is_flushing, state.has_ended) = (false, false);
                });
            }
            _ => {}
        }
        true
    }

    fn answer(
        &self,
        pad: &gst::Pad,
        parent: Option<&gst::Object>,
        query: &mut gst::QueryRef,
    ) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Caps(_) | gst::QueryViewMut::AcceptCaps(_) => {
                gst::Pad::query_default(pad, parent, query)
            }
            gst::QueryViewMut::Allocation(query) => {
                self.release_buffers();
                let info = (query.get().0).and_then(|caps| VideoInfo::from_caps(caps).ok());
                query.add_allocation_pool(
                    gst::BufferPool::NONE,
                    info.map_or(0, |info| info.size() as u32),
                    HELD_BUFFERS,
                    0,
                );
                query.add_allocation_meta::<gst_video::VideoMeta>(None);
                true
            }
            gst::QueryViewMut::Drain(_) => {
                self.release_buffers();
                true
            }
            _ => false,
        }
    }

    /// Keeps copies, so that a decoder gets all its buffers back.
    fn release_buffers(&self) {
        self.queue.update(|state| {
            for frame in state
                .current
                .iter_mut()
                .chain(state.next.as_mut().map(|next| &mut next.1))
            {
                if let Ok(copy) = frame.buffer.copy_deep() {
                    Arc::make_mut(frame).buffer = copy;
                }
            }
        });
    }
}
