//! Follows a stream's time, and works out each frame's settings from it.

use gst_video::VideoInfo;

use super::files::File;
use super::panel::Panel;
use super::settings::{Orders, Settings};
use super::shot::Shot;
use super::timing::Timing;
use screenwarp_engine::animation::cues::{CueList, Progress};
use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::animation::evaluator::{Envelope, Evaluator};
use screenwarp_engine::animation::keyframes::KeyframesError;
use screenwarp_engine::animation::time::{Nanos, SECOND, Timeline, from_seconds};
use screenwarp_engine::params::choices::TimeBase;

/// For buffers with no duration, in a stream with no frame rate.
const FALLBACK_PERIOD: Nanos = SECOND / 30;

#[derive(Default)]
pub struct Animation {
    /// Cues drive a mix's progress, and a filter's effect.
    is_mix: bool,
    timeline: Timeline,
    last_position: Option<Nanos>,
    /// The position at which t is zero, unless a cue says otherwise.
    origin: Nanos,
    /// Where the last frame's t counted from.
    last_start: Nanos,
    /// Whether a frame has passed.
    is_running: bool,
    /// What is in force, which `curves` and `sheet` lay out on `durations`.
    timing: Timing,
    /// Of the stream, and what `end` means to the keyframes.
    durations: [Option<Nanos>; 2],
    curves: Curves,
    sheet: CueList,
    /// How long the last frame lasted, if it said.
    last_duration: Option<Nanos>,
}

/// Where the cues put a frame.
struct Standing {
    /// The position at which t is 0.
    start: Nanos,
    pace: f64,
    first_key: Nanos,
    envelope: Envelope,
    progress: Progress,
}

impl Animation {
    pub fn of_mix() -> Self {
        Self {
            is_mix: true,
            ..Self::default()
        }
    }

    /// Forgets restarts, triggers and changes of speed, so that a position shows its usual picture again.
    pub fn flush(&mut self) {
        (self.timeline, self.last_position, self.origin) = Default::default();
        self.sheet.forget_triggers();
    }

    /// Moves on to the frame in `buffer`.
    pub fn advance(
        &mut self,
        panel: Panel,
        query_duration: impl FnOnce() -> Option<gst::ClockTime>,
        buffer: &gst::BufferRef,
        segment: &gst::Segment,
        info: &VideoInfo,
    ) -> Result<Shot<'_>, KeyframesError> {
        if !self.is_running {
            // The first frame waits for a file, however late it was set.
            File::ALL.into_iter().for_each(|file| panel.read(file));
        }
        let (mut settings, orders) = {
            let mut shared = panel.lock();
            let settings = shared.held.as_ref().unwrap_or(&shared.settings).clone();
            (settings, std::mem::take(&mut shared.orders))
        };
        self.follow_or_keep(panel, query_duration, &mut settings)?;
        self.is_running = true;
        let last_position = self.last_position;
        let position = self.position(buffer, segment, info, settings.time_base);
        // Time starts again with each input of a `concat`, and each round of a loop.
        if last_position > Some(position) && segment.rate() > 0.0 {
            self.sheet.forget_triggers_after(position);
        }
        self.obey(orders, position, &settings);

        let standing = self.standing(position, &settings);
        if std::mem::replace(&mut self.last_start, standing.start) != standing.start {
            self.timeline = Timeline::default();
        }
        let t = match position.saturating_sub(standing.start) {
            elapsed if standing.pace == 1.0 => elapsed,
            elapsed => (elapsed as f64 * standing.pace).round() as Nanos,
        };
        let speed = settings.speed(panel.has_bound_warp());
        self.timeline
            .advance(t, speed, settings.noise_speed, settings.phase_speed);
        if self.is_mix {
            let is_driven = standing.progress.rate != 0.0 || settings.timing.has_cues();
            panel.lock().driven_progress = is_driven.then(|| standing.progress.after(t));
        }
        let evaluator = Evaluator {
            params: settings.params,
            curves: &self.curves,
            easing: settings.easing,
            repeat: settings.repeat,
            ramps: self.timeline.ramps,
            first_key: standing.first_key,
            envelope: standing.envelope,
        };
        settings.look.filter.blurs = evaluator.ever_blurs();
        let period = period(info)
            .or(self.last_duration)
            .unwrap_or(FALLBACK_PERIOD);
        Ok(Shot {
            settings,
            evaluator,
            t,
            period: period as f64 * standing.pace,
            progress: standing.progress,
        })
    }

    fn obey(&mut self, orders: Orders, position: Nanos, settings: &Settings) {
        let takes_cues = self.is_mix || settings.timing.has_cues();
        if orders.restart || orders.trigger && !takes_cues {
            (self.origin, self.timeline) = (position, Timeline::default());
            self.sheet.forget_triggers();
        }
        if orders.set_progress && !settings.timing.has_cues() {
            self.sheet.forget_triggers();
        }
        if orders.trigger && takes_cues {
            self.sheet.trigger(position);
        }
    }

    fn standing(&self, position: Nanos, settings: &Settings) -> Standing {
        let (has_cues, mode) = (settings.timing.has_cues(), settings.mode(&self.curves));
        let resting = Progress {
            value: if has_cues { 0.0 } else { settings.progress },
            rate: 0.0,
        };
        let free = Standing {
            start: self.origin,
            pace: 1.0,
            first_key: 0,
            envelope: Envelope::Full,
            progress: resting,
        };
        if self.is_mix {
            return match self.sheet.progress_at(position, resting.value, mode.length) {
                Some((start, progress)) => Standing {
                    start,
                    progress,
                    ..free
                },
                None => free,
            };
        }
        match (
            has_cues.then(|| self.sheet.cue_at(position, &mode)),
            mode.keys,
        ) {
            (None, _) => free,
            (Some(None), _) => Standing {
                envelope: Envelope::Silent,
                ..free
            },
            (Some(Some(cue)), Some([first_key, _])) => Standing {
                start: cue.start,
                pace: cue.pace,
                first_key,
                ..free
            },
            (Some(Some(cue)), None) => Standing {
                start: cue.start,
                envelope: Envelope::Eased {
                    length: cue.length,
                    ramp: mode.ramp,
                },
                ..free
            },
        }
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
        let position = timestamp(buffer, segment, base).unwrap_or_else(|| {
            let period = period(info).or(last_duration).unwrap_or(FALLBACK_PERIOD);
            let backward = base == TimeBase::Stream && segment.rate() < 0.0;
            let step = if backward { -period } else { period };
            self.last_position
                .map_or(0, |last| last.saturating_add(step))
        });
        *self.last_position.insert(position)
    }

    /// Times that need an unknown duration are an error, unless frames have passed already.
    fn follow_or_keep(
        &mut self,
        panel: Panel,
        query_duration: impl FnOnce() -> Option<gst::ClockTime>,
        settings: &mut Settings,
    ) -> Result<(), KeyframesError> {
        match self.follow(settings, query_duration) {
            Err(error) if self.is_running => {
                let mut shared = panel.lock();
                if shared.settings.timing.is(&settings.timing) {
                    shared.settings.timing.clone_from(&self.timing);
                }
                drop(shared);
                let refused = std::mem::replace(&mut settings.timing, self.timing.clone());
                if !refused.is(&self.timing) {
                    panel.warn_kept(error);
                }
                Ok(())
            }
            result => result,
        }
    }

    /// The duration is asked for anew for each frame, as demuxers refine it while they read.
    fn follow(
        &mut self,
        settings: &Settings,
        query_duration: impl FnOnce() -> Option<gst::ClockTime>,
    ) -> Result<(), KeyframesError> {
        let timing = &settings.timing;
        let queried = timing.is_relative().then(query_duration).flatten();
        let duration = queried
            .filter(|duration| !duration.is_zero())
            .map(nanos)
            .or(self.durations[0]);
        let cue_length = Some(from_seconds(settings.cue_length))
            .filter(|&length| length > 0 && timing.has_cues());
        let durations = [duration, duration.or(cue_length)];
        if !timing.is(&self.timing) || durations != self.durations {
            let listed = timing.listed(duration)?;
            self.curves = timing.curves(durations[1])?;
            self.sheet.list(listed);
            (self.timing, self.durations) = (timing.clone(), durations);
        }
        Ok(())
    }
}

fn period(info: &VideoInfo) -> Option<Nanos> {
    (SECOND * Nanos::from(info.fps().denom())).checked_div(info.fps().numer().into())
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
