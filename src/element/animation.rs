//! Follows a stream's time, and works out each frame's parameters from it.

use std::sync::Arc;

use gst_video::VideoInfo;

use super::settings::{Settings, TimeBase};
use crate::warp::keyframes::{Keyframes, KeyframesError};
use crate::warp::params::Params;
use crate::warp::schedule::Schedule;
use crate::warp::timeline::{Moment, Nanos, SECOND, Speed, Timeline};

/// For buffers with no timestamp and no duration, in a stream with no frame rate.
const FALLBACK_PERIOD: Nanos = SECOND / 30;

#[derive(Default)]
pub struct Animation {
    timeline: Timeline,
    /// Whether a frame has passed.
    pub is_running: bool,
    /// The keyframes in force, which `schedule` lays out on `duration`.
    pub keyframes: Option<Arc<Keyframes>>,
    duration: Option<Nanos>,
    schedule: Schedule,
    /// How long the last frame lasted, if it said.
    last_duration: Option<Nanos>,
}

impl Animation {
    /// Forgets restarts and changes of speed, so that a position shows its usual picture again.
    pub fn flush(&mut self) {
        self.timeline = Timeline::default();
    }

    /// Follows `keyframes` from now on; after an error the old ones stay.
    ///
    /// The duration is asked for anew for each frame, as demuxers refine it while they read.
    pub fn follow(
        &mut self,
        keyframes: &Arc<Keyframes>,
        query_duration: impl FnOnce() -> Option<gst::ClockTime>,
    ) -> Result<(), KeyframesError> {
        let is_relative = keyframes.first_relative_key.is_some();
        let queried = is_relative.then(query_duration).flatten();
        let duration = queried
            .filter(|duration| !duration.is_zero())
            .map(nanos)
            .or(self.duration);
        if !keyframes.is(&self.keyframes) || duration != self.duration {
            self.schedule = Schedule::new(keyframes, duration)?;
            self.keyframes = Some(keyframes.clone());
            self.duration = duration;
        }
        Ok(())
    }

    /// The frame's place on the clock `base`.
    pub fn position(
        &mut self,
        buffer: &gst::BufferRef,
        segment: &gst::Segment,
        info: &VideoInfo,
        base: TimeBase,
    ) -> Nanos {
        let last_duration =
            std::mem::replace(&mut self.last_duration, buffer.duration().map(nanos));
        timestamp(buffer, segment, base).unwrap_or_else(|| {
            let period = match (info.fps().numer(), info.fps().denom()) {
                (0, _) => last_duration.unwrap_or(FALLBACK_PERIOD),
                (frames, seconds) => SECOND * Nanos::from(seconds) / Nanos::from(frames),
            };
            let backward = base == TimeBase::Stream && segment.rate() < 0.0;
            self.timeline
                .next_position(if backward { -period } else { period })
        })
    }

    pub fn restart_at(&mut self, position: Nanos) {
        self.timeline.restart_at(position);
    }

    pub fn advance(
        &mut self,
        position: Nanos,
        settings: &Settings,
        speed: Speed,
    ) -> (Params, Moment) {
        self.is_running = true;
        let mut params = settings.params;
        let moment = self.timeline.advance(position, speed, params.noise_speed);
        let Settings { easing, repeat, .. } = *settings;
        self.schedule.apply(&mut params, moment.t, easing, repeat);
        (params, moment)
    }
}

pub fn stream_time(buffer: &gst::BufferRef, segment: &gst::Segment) -> Option<gst::ClockTime> {
    segment
        .downcast_ref::<gst::ClockTime>()?
        .to_stream_time(buffer.pts())
}

fn timestamp(buffer: &gst::BufferRef, segment: &gst::Segment, base: TimeBase) -> Option<Nanos> {
    let segment = segment.downcast_ref::<gst::ClockTime>()?;
    let time = match base {
        TimeBase::Stream => segment.to_stream_time_full(buffer.pts())?,
        TimeBase::Running => segment.to_running_time_full(buffer.pts())?,
    };
    Some(match time {
        gst::Signed::Positive(time) => nanos(time),
        gst::Signed::Negative(time) => -nanos(time),
    })
}

fn nanos(time: gst::ClockTime) -> Nanos {
    time.nseconds().try_into().unwrap_or(Nanos::MAX)
}
