//! Follows a stream from frame to frame, and works out what is in force for each.

use std::ops::Range;
use std::sync::Arc;

use super::cues::{CueList, CueMode, Progress};
use super::curves::Curves;
use super::evaluator::{Envelope, KeyClock};
use super::follow::{Focus, Follower, FrameNumber, NoFrameRate, Scene};
use super::frame_params::FrameParams;
use super::keyframes_error::KeyframesError;
use super::time::{Nanos, SECOND, SpeedIntegrator, from_seconds, seconds};
use super::timing::Timing;
use crate::params::Role;
use crate::params::settings::Settings;
use crate::params::table::Param;

/// For frames with no duration, in a stream with no frame rate.
const FALLBACK_PERIOD: Nanos = SECOND / 30;

/// How long a mix's cue lasts while `cue-length` is 0.
const TRANSITION_LENGTH: Nanos = 3 * SECOND / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnimationEvent {
    /// Begins a cue at the next frame.
    Trigger,
    /// Makes the next frame t = 0.
    Restart,
    /// The user has set a mix's progress, which ends what triggers have begun.
    ProgressSet,
    /// Forgets restarts, triggers and changes of speed, so that a position shows its usual picture again.
    Flush,
}

/// When a frame is shown, as far as its host knows.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameTime {
    /// On the clock that `time-base` names. A frame with none follows the one before.
    pub position: Option<Nanos>,
    pub duration: Option<Nanos>,
    /// From the stream's frame rate.
    pub period: Option<Nanos>,
    /// Whether positions fall, as in reverse play.
    pub is_reversed: bool,
}

impl FrameTime {
    /// How long the frame is taken to last.
    pub fn period(&self) -> Nanos {
        self.period.or(self.duration).unwrap_or(FALLBACK_PERIOD)
    }
}

#[derive(Clone, Default)]
pub struct Animator {
    /// What the next frame is to act on.
    pending: Vec<AnimationEvent>,
    timeline: SpeedIntegrator,
    last_position: Option<Nanos>,
    /// How long the last frame lasted, if it said.
    last_duration: Option<Nanos>,
    /// The position at which t is zero, unless a cue says otherwise.
    origin: Nanos,
    /// Where the last frame's t counted from.
    last_start: Nanos,
    /// What `curves` and `cues` lay out on `durations`.
    timing: Timing,
    /// What `end` means to the cues, and to the keyframes.
    durations: [Option<Nanos>; 2],
    curves: Arc<Curves>,
    cues: CueList,
    follower: Follower,
}

/// Where the cues put a frame.
struct CuePosition {
    /// The position at which t is 0.
    start: Nanos,
    time_scale: f64,
    key_clock: KeyClock,
    envelope: Envelope,
    progress: Progress,
}

impl Animator {
    pub fn send(&mut self, event: AnimationEvent) {
        if event == AnimationEvent::Flush {
            (
                self.timeline,
                self.last_position,
                self.origin,
                self.follower,
            ) = Default::default();
            self.cues.forget_triggers();
        } else {
            self.pending.push(event);
        }
    }

    /// Moves on to the next frame. `duration` is the stream's, and is asked for only if a time needs
    /// it. If it is needed and unknown, that is an error, and nothing has changed.
    pub fn advance(
        &mut self,
        settings: &Settings,
        time: FrameTime,
        duration: impl FnOnce() -> Option<Nanos>,
    ) -> Result<FrameParams, KeyframesError> {
        self.prepare(settings, duration)?;
        let (params, last_position) = (settings.params(), self.last_position);
        let position = self.position(time);
        // Time starts again with each input of a `concat`, and each round of a loop.
        if last_position > Some(position) && !time.is_reversed {
            self.cues.forget_triggers_after(position);
        }
        self.handle_events(settings, position);

        let cue = self.cue_position(settings, position);
        if std::mem::replace(&mut self.last_start, cue.start) != cue.start {
            self.timeline = SpeedIntegrator::default();
        }
        let t = match position.saturating_sub(cue.start) {
            elapsed if cue.time_scale == 1.0 => elapsed,
            elapsed => (elapsed as f64 * cue.time_scale).round() as Nanos,
        };
        (self.timeline).advance(t, settings.speed(), params.noise_speed, params.phase_speed);
        Ok(FrameParams {
            params: *params,
            assets: settings.assets().clone(),
            curves: self.curves.clone(),
            ramps: self.timeline.ramps,
            key_clock: cue.key_clock,
            envelope: cue.envelope,
            t,
            period: time.period() as f64 * cue.time_scale,
            progress: cue.progress,
            focus: None,
        })
    }

    /// Moves the effect of the `frame` that was last advanced to with its subject, if the settings follow one.
    pub fn follow(
        &mut self,
        settings: &Settings,
        frame: &mut FrameParams,
        scene: &Scene,
    ) -> Result<(), NoFrameRate> {
        let position = self.last_position.unwrap_or(0);
        let mut subject = None;
        if let Some(trajectory) = settings.trajectory() {
            let time = seconds(scene.time.unwrap_or(position));
            subject = Some(trajectory.at(match scene.number {
                _ if !trajectory.counts_frames => time,
                FrameNumber::Counted(number) => number as f64,
                FrameNumber::AtRate(rate) => time * rate,
                FrameNumber::Unknown => return Err(NoFrameRate),
            }));
        }
        if settings.followed_label().is_some() {
            let presence;
            (subject, presence) = self
                .follower
                .advance(position, scene.regions, &frame.params);
            frame.params.strength *= presence;
        } else {
            self.follower = Follower::default();
        }
        frame.focus = subject
            .map(|subject| Focus::on(subject, scene, frame.assets.inset, frame.params.shape));
        Ok(())
    }

    /// When a filter's listed cues play, in a stream that lasts `duration`.
    pub fn cue_spans(settings: &Settings, duration: Nanos) -> Vec<Range<Nanos>> {
        let mut animator = Self::default();
        // It cannot fail, as the duration is known.
        let _ = animator.prepare(settings, || Some(duration));
        let mode = animator.cue_mode(settings);
        let listed = animator
            .cues
            .listed()
            .chunks(1 + usize::from(mode.is_switched()));
        let cues = listed.map(|cues| mode.cue(cues[0], cues.get(1).copied()));
        cues.map(|cue| cue.start..cue.start.saturating_add(cue.length))
            .collect()
    }

    /// The user's tracks that lie beyond a stream's `duration`, each with its first key there.
    pub fn late_tracks(settings: &Settings, duration: Nanos) -> Vec<(&'static Param, Nanos)> {
        let mut animator = Self::default();
        let _ = animator.prepare(settings, || Some(duration));
        // A cue plays the keys from the first on, wherever they lie.
        let late = animator
            .curves
            .late(duration)
            .filter(|_| !settings.has_cues());
        late.filter(|(param, _)| settings.has_own_track(param))
            .collect()
    }

    /// Lays out the times. The duration is asked for anew each time, as demuxers refine it while they read.
    fn prepare(
        &mut self,
        settings: &Settings,
        duration: impl FnOnce() -> Option<Nanos>,
    ) -> Result<(), KeyframesError> {
        let (timing, params) = (settings.timing(), settings.params());
        let queried = timing.is_relative().then(duration).flatten();
        let duration = queried
            .filter(|&duration| duration > 0)
            .or(self.durations[0]);
        let cue_length = Some(from_seconds(params.cue_length)).filter(|&length| length > 0);
        let end_of_keys = match settings.role() {
            Role::Mix if !params.repeat => cue_length.or(Some(TRANSITION_LENGTH)),
            _ => duration.or(cue_length.filter(|_| settings.has_cues())),
        };
        let durations = [duration, end_of_keys];
        if !timing.is_identical(&self.timing) || durations != self.durations {
            let listed = timing
                .cues
                .as_ref()
                .map(|cues| cues.positions(duration))
                .transpose()?;
            self.curves = Curves::new(timing.groups(), end_of_keys)?.into();
            self.cues.list(listed.unwrap_or_default());
            (self.timing, self.durations) = (timing.clone(), durations);
        }
        Ok(())
    }

    fn position(&mut self, time: FrameTime) -> Nanos {
        let last_duration = std::mem::replace(&mut self.last_duration, time.duration);
        let position = time.position.unwrap_or_else(|| {
            let period = time.period.or(last_duration).unwrap_or(FALLBACK_PERIOD);
            let step = if time.is_reversed { -period } else { period };
            self.last_position
                .map_or(0, |last| last.saturating_add(step))
        });
        *self.last_position.insert(position)
    }

    fn handle_events(&mut self, settings: &Settings, position: Nanos) {
        let has = |event| self.pending.contains(&event);
        let takes_cues = settings.role() == Role::Mix || settings.has_cues();
        if has(AnimationEvent::Restart) || has(AnimationEvent::Trigger) && !takes_cues {
            (self.origin, self.timeline) = (position, SpeedIntegrator::default());
            self.cues.forget_triggers();
        }
        if has(AnimationEvent::ProgressSet) && !settings.has_cues() {
            self.cues.forget_triggers();
        }
        if has(AnimationEvent::Trigger) && takes_cues {
            let triggers = self
                .pending
                .iter()
                .filter(|event| **event == AnimationEvent::Trigger);
            self.cues.trigger(position, triggers.count());
        }
        self.pending.clear();
    }

    fn cue_mode(&self, settings: &Settings) -> CueMode {
        let params = settings.params();
        CueMode {
            one_shot: self.curves.one_shot().filter(|_| !params.repeat),
            length: from_seconds(params.cue_length),
            ramp: from_seconds(params.cue_ramp),
        }
    }

    fn cue_position(&self, settings: &Settings, position: Nanos) -> CuePosition {
        let (has_cues, mode) = (settings.has_cues(), self.cue_mode(settings));
        let mut found = CuePosition {
            start: self.origin,
            time_scale: 1.0,
            key_clock: KeyClock::Time,
            envelope: Envelope::Full,
            progress: Progress {
                value: if has_cues {
                    0.0
                } else {
                    settings.params().progress
                },
                rate: 0.0,
            },
        };
        if settings.role() == Role::Mix {
            let length = if mode.length == 0 {
                TRANSITION_LENGTH
            } else {
                mode.length
            };
            if let Some(driven) = self
                .cues
                .progress_at(position, found.progress.value, length)
            {
                (found.start, found.progress) = driven;
            }
            if mode.one_shot.is_some() {
                found.key_clock = KeyClock::Progress(found.progress);
            }
        } else if has_cues {
            match (self.cues.cue_at(position, &mode), mode.one_shot) {
                (None, _) => found.envelope = Envelope::Off,
                (Some(cue), Some(one_shot)) => {
                    let length = Some(one_shot.first).filter(|&span| span > 0 && mode.length > 0);
                    (found.start, found.time_scale) = (cue.start, cue.time_scale);
                    found.key_clock = KeyClock::Cue { length };
                }
                (Some(cue), None) => {
                    let (length, ramp) = (cue.length, mode.ramp);
                    (found.start, found.envelope) = (cue.start, Envelope::Eased { length, ramp });
                }
            }
        }
        found
    }
}
