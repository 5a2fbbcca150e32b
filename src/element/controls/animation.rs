//! Follows a stream's time, and works out each frame's settings from it.

use std::sync::Arc;

use gst::prelude::*;
use gst_video::VideoInfo;

use super::files::File;
use super::panel::Panel;
use super::settings::{Settings, TimeBase};
use crate::picture::layout::Picture;
use crate::time::keyframes::{Keyframes, KeyframesError};
use crate::time::schedule::Schedule;
use crate::time::script::Script;
use crate::time::timeline::{Nanos, SECOND, Timeline};
use crate::warp::plan::{Plan, Term};

/// For buffers with no timestamp and no duration, in a stream with no frame rate.
const FALLBACK_PERIOD: Nanos = SECOND / 30;

#[derive(Default)]
pub struct Animation {
    timeline: Timeline,
    /// Whether a frame has passed.
    is_running: bool,
    /// The keyframes in force, which `schedule` lays out on `duration`.
    keyframes: Option<Arc<Keyframes>>,
    duration: Option<Nanos>,
    schedule: Schedule,
    /// How long the last frame lasted, if it said.
    last_duration: Option<Nanos>,
}

/// What is in force for one frame.
pub struct Shot<'a> {
    pub settings: Settings,
    script: Script<'a>,
    t: Nanos,
}

impl Shot<'_> {
    pub fn plan(&self, picture: Picture) -> Plan {
        let look = &self.settings.look;
        Plan::new(
            picture,
            look,
            [Term::new(&picture, look, &self.script, self.t)],
        )
    }
}

impl Animation {
    /// Forgets restarts and changes of speed, so that a position shows its usual picture again.
    pub fn flush(&mut self) {
        self.timeline = Timeline::default();
    }

    /// Follows `keyframes` from now on; after an error the old ones stay.
    ///
    /// The duration is asked for anew for each frame, as demuxers refine it while they read.
    fn follow(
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
    fn position(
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

    /// Moves on to the frame in `buffer`, which arrived at `pad`.
    pub fn advance(
        &mut self,
        panel: Panel,
        pad: &gst::Pad,
        buffer: &gst::BufferRef,
        segment: &gst::Segment,
        info: &VideoInfo,
    ) -> Result<Shot<'_>, KeyframesError> {
        if !self.is_running {
            // The first frame waits for a file, however late it was set.
            File::ALL.into_iter().for_each(|file| panel.read(file));
        }
        let (mut settings, restart) = {
            let mut shared = panel.lock();
            (shared.settings.clone(), std::mem::take(&mut shared.restart))
        };
        self.follow_or_keep(panel, pad, &mut settings)?;
        let position = self.position(buffer, segment, info, settings.time_base);
        if restart {
            self.timeline.restart_at(position);
        }
        self.is_running = true;
        let speed = settings.speed(panel.has_bound_warp());
        let t = self
            .timeline
            .advance(position, speed, settings.noise_speed, settings.phase_speed);
        let script = Script {
            dials: settings.dials,
            schedule: &self.schedule,
            easing: settings.easing,
            repeat: settings.repeat,
            ramps: self.timeline.ramps,
        };
        Ok(Shot {
            settings,
            script,
            t,
        })
    }

    /// Keyframes that need an unknown duration are an error, unless frames have passed already.
    fn follow_or_keep(
        &mut self,
        panel: Panel,
        pad: &gst::Pad,
        settings: &mut Settings,
    ) -> Result<(), KeyframesError> {
        let Some(keyframes) = &settings.keyframes else {
            return Ok(());
        };
        match self.follow(keyframes, || pad.peer_query_duration()) {
            Err(error) if self.is_running => {
                let mut shared = panel.lock();
                if keyframes.is(&shared.settings.keyframes) {
                    shared.settings.keyframes.clone_from(&self.keyframes);
                }
                drop(shared);
                settings.keyframes.clone_from(&self.keyframes);
                panel.warn_kept(error);
                Ok(())
            }
            result => result,
        }
    }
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
