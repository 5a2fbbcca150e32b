//! Hands the frames of a mask or a map from their streaming thread to that of the picture.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use screenwarp_engine::animation::time::{Nanos, SECOND};

use super::side_frame::SideFrame;

/// Containers round timestamps to milliseconds, so a frame that begins less than this after a picture is meant for it.
const TOLERANCE: Nanos = SECOND / 1000;

/// How often a picture that waits asks whether it is overdue.
const POLL: Duration = Duration::from_millis(4);

/// Times are running times.
#[derive(Default)]
pub struct SideQueue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub struct State {
    pub current: Option<Arc<SideFrame>>,
    /// With the time at which it begins.
    pub next: Option<(Nanos, Arc<SideFrame>)>,
    /// No frame that is still to come begins before this.
    pub known_until: Option<Nanos>,
    pub has_ended: bool,
    pub is_flushing: bool,
    /// Whether it has missed a live deadline, and sent nothing since.
    is_stalled: bool,
    pub picture: PictureState,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum PictureState {
    #[default]
    Playing,
    Flushing,
    Ended,
}

impl State {
    /// Whether `current` is the last frame that begins by `time`, or as near to that as there will be.
    fn is_settled(&self, time: Nanos) -> bool {
        self.next.is_some() || self.known_until >= Some(time) || self.has_ended || self.is_stalled
    }
}

impl SideQueue {
    /// Wakes both threads after the `change`.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Waits until the picture has reached the frame before. With no `frame`, the `span` is a gap.
    pub fn push(
        &self,
        span: Range<Nanos>,
        frame: Option<SideFrame>,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let is_full = |state: &mut State| {
            frame.is_some()
                && state.next.is_some()
                && !state.is_flushing
                && state.picture != PictureState::Ended
        };
        let mut state = self.changed.wait_while(self.lock(), is_full).unwrap();
        if state.is_flushing {
            return Err(gst::FlowError::Flushing);
        } else if state.picture == PictureState::Ended {
            return Err(gst::FlowError::Eos);
        }
        if let Some(frame) = frame {
            state.next = Some((span.start, frame.into()));
        }
        state.known_until = Some(span.end.max(span.start.saturating_add(TOLERANCE)));
        state.is_stalled = false;
        self.changed.notify_all();
        Ok(gst::FlowSuccess::Ok)
    }

    /// The last frame that begins by `time`. It waits for that until the picture `is_overdue`.
    pub fn frame_at(
        &self,
        time: Nanos,
        is_overdue: impl Fn() -> bool,
    ) -> Result<Option<Arc<SideFrame>>, gst::FlowError> {
        let (time, mut state) = (time.saturating_add(TOLERANCE), self.lock());
        loop {
            if state.picture == PictureState::Flushing {
                return Err(gst::FlowError::Flushing);
            }
            if let Some((_, frame)) = state.next.take_if(|(start, _)| *start < time) {
                state.current = Some(frame);
                self.changed.notify_all();
            }
            if state.is_settled(time) {
                return Ok(state.current.clone());
            }
            // It sends queries upstream, so no lock is held.
            drop(state);
            let is_overdue = is_overdue();
            state = self.lock();
            state.is_stalled |= is_overdue && state.next.is_none();
            let must_wait = |state: &mut State| {
                !state.is_settled(time) && state.picture != PictureState::Flushing
            };
            state = self
                .changed
                .wait_timeout_while(state, POLL, must_wait)
                .unwrap()
                .0;
        }
    }
}
