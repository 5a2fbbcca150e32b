//! Gives the engine's animator each buffer's time, and the settings of that moment.

use std::sync::Arc;

use gst_video::VideoInfo;
use screenwarp_engine::animation::follow::{FrameNumber, Scene};
use screenwarp_engine::animation::keyframes_error::KeyframesError;
use screenwarp_engine::animation::time::{Nanos, SECOND};
use screenwarp_engine::animation::{AnimationEvent, Animator, FrameParams, FrameTime};
use screenwarp_engine::params::choices::TimeBase;
use screenwarp_engine::params::{Role, Settings};

use super::state::Controls;
use crate::video::error::ProcessError;
use crate::video::geometry::BufferGeometry;
use crate::video::metas;

#[derive(Clone, Default)]
pub struct BufferAnimator {
    animator: Animator,
    /// The settings of the last frame.
    settings: Option<Arc<Settings>>,
    /// Whether the last frame had to refuse a change.
    has_refused: bool,
}

impl BufferAnimator {
    pub fn flush(&mut self) {
        self.animator.send(AnimationEvent::Flush);
    }

    /// Moves on to the frame in `buffer`. Times that need an unknown duration are an error on the
    /// first frame. Later they are refused with a warning.
    pub fn advance(
        &mut self,
        controls: Controls,
        query_duration: impl Fn() -> Option<gst::ClockTime>,
        buffer: &gst::BufferRef,
        segment: &gst::Segment,
        info: &VideoInfo,
    ) -> Result<(&Settings, FrameParams), KeyframesError> {
        if self.settings.is_none() {
            // The first frame waits for a file, however late it was set.
            controls.read_files();
        }
        // Events first, so that a trigger never comes before a setting that was made ahead of it.
        for event in controls.lock().events.drain(..) {
            self.animator.send(event);
        }
        let mut advance = |settings: &Settings| {
            let time = frame_time(buffer, segment, info.fps(), settings.params().time_base);
            (self.animator).advance(settings, time, || query_duration().map(nanos))
        };
        let (wanted, had_refused) = (controls.settings(), std::mem::take(&mut self.has_refused));
        // A change that follows a request for a crossfade waits for the frame that begins it.
        let waits = controls.lock().crossfade.is_some();
        let wanted = self.settings.clone().filter(|_| waits).unwrap_or(wanted);
        let (settings, frame) = match (advance(&wanted), self.settings.clone()) {
            (Err(error), Some(last)) => {
                let state = controls.lock();
                self.has_refused = Arc::ptr_eq(&state.settings, &wanted);
                if self.has_refused {
                    // Other changes stay, unless one of them proves to be the cause.
                    controls.commit(state, None, |settings| match had_refused {
                        true => settings.clone_from(&last),
                        false => settings.restore_timing(&last),
                    });
                    controls.warn_of_refusal(error);
                } else {
                    drop(state);
                }
                let frame = advance(&last)?;
                (last, frame)
            }
            (frame, _) => (wanted, frame?),
        };
        if settings.role() == Role::Mix {
            let is_driven = frame.is_progress_driven() || settings.has_cues();
            controls.lock().driven_progress = is_driven.then(|| frame.progress());
        }
        Ok((self.settings.insert(settings), frame))
    }

    /// Like [`Self::advance`], but with the settings of the last frame, if there was one.
    pub fn advance_unchanged(
        &mut self,
        buffer: &gst::BufferRef,
        segment: &gst::Segment,
        info: &VideoInfo,
    ) -> Option<(&Settings, FrameParams)> {
        let settings = self.settings.as_ref()?;
        let time = frame_time(buffer, segment, info.fps(), settings.params().time_base);
        Some((
            settings,
            self.animator.advance(settings, time, || None).ok()?,
        ))
    }

    /// Moves the effect of the `frame` that was last advanced to with the subject that `buffer` shows.
    pub fn follow(
        &mut self,
        frame: &mut FrameParams,
        (buffer, geometry): (&gst::BufferRef, &BufferGeometry),
        segment: &gst::Segment,
        info: &VideoInfo,
    ) -> Result<(), ProcessError> {
        let Some(settings) = &self.settings else {
            return Ok(());
        };
        let regions =
            (settings.followed_label()).map(|label| metas::regions(buffer, label, geometry.origin));
        let scene = Scene {
            picture: geometry.crop,
            input_size: geometry.crop.size,
            time: frame_time(buffer, segment, info.fps(), TimeBase::Stream).position,
            number: match info.fps().numer() {
                0 => FrameNumber::Unknown,
                frames => FrameNumber::AtRate(f64::from(frames) / f64::from(info.fps().denom())),
            },
            regions: &regions.unwrap_or_default(),
        };
        self.animator
            .follow(settings, frame, &scene)
            .map_err(ProcessError::Follow)
    }
}

pub fn frame_time(
    buffer: &gst::BufferRef,
    segment: &gst::Segment,
    rate: gst::Fraction,
    base: TimeBase,
) -> FrameTime {
    let position = segment
        .downcast_ref::<gst::ClockTime>()
        .and_then(|segment| match base {
            TimeBase::Stream => segment.to_stream_time_full(buffer.pts()),
            TimeBase::Running => segment.to_running_time_full(buffer.pts()),
        });
    FrameTime {
        position: position.map(|position| match position {
            gst::Signed::Positive(time) => nanos(time),
            gst::Signed::Negative(time) => -nanos(time),
        }),
        duration: buffer.duration().map(nanos),
        period: (SECOND * Nanos::from(rate.denom())).checked_div(rate.numer().into()),
        is_reversed: base == TimeBase::Stream && segment.rate() < 0.0,
    }
}

fn nanos(time: gst::ClockTime) -> Nanos {
    time.nseconds().try_into().unwrap_or(Nanos::MAX)
}
