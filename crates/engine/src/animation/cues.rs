//! When an effect plays: the `cues` property, and what follows from cues and triggers.

use std::str::FromStr;

use super::key_time::Time;
use super::keyframes_error::{KeyframesError, Problem};
use super::time::Nanos;

#[derive(Debug, Default)]
pub struct Cues {
    times: Vec<Time>,
    /// The first that needs the stream's duration, as the user wrote it.
    pub first_relative: Option<String>,
}

impl FromStr for Cues {
    type Err = KeyframesError;

    fn from_str(text: &str) -> Result<Self, KeyframesError> {
        if let Some(timecode) = text.split([',', '\n']).find(|part| has_timecode(part)) {
            return Err(Problem::Timecode.at(timecode).in_cues());
        }
        let mut cues = Self::default();
        for part in Self::split(text) {
            let time: Time = part
                .parse()
                .map_err(|problem: Problem| problem.at(part).in_cues())?;
            if time.is_relative() {
                cues.first_relative.get_or_insert_with(|| part.into());
            }
            cues.times.push(time);
        }
        Ok(cues)
    }
}

/// Drop-frame timecode, as in 00;00;04;12 or 00:00:04;12, would pass for a list of cues.
fn has_timecode(text: &str) -> bool {
    let is_field = |part: &str| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = text.split(';').map(str::trim);
    parts.clone().zip(parts.skip(1)).any(|(first, second)| {
        let is_padded = is_field(first) && (first.starts_with('0') || second.starts_with('0'));
        is_field(second) && (is_padded || first.matches(':').count() == 2)
    })
}

impl Cues {
    /// The text of each time.
    pub fn split(text: &str) -> impl Iterator<Item = &str> {
        let parts = text.split([',', ';', '\n']).map(str::trim);
        parts.filter(|part| !part.is_empty() && !part.eq_ignore_ascii_case("manual"))
    }

    /// In order.
    pub fn positions(&self, duration: Option<Nanos>) -> Result<Vec<Nanos>, KeyframesError> {
        if let (Some(part), None) = (&self.first_relative, duration) {
            return Err(Problem::UnknownDuration.at(part).in_cues());
        }
        let mut positions = Vec::from_iter(
            self.times
                .iter()
                .map(|time| time.within(duration.unwrap_or(0))),
        );
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }
}

/// How an effect answers a cue.
#[derive(Clone, Copy, Debug)]
pub struct CueMode {
    /// `None` for a steady effect.
    pub one_shot: Option<OneShot>,
    /// The properties `cue-length` and `cue-ramp`.
    pub length: Nanos,
    pub ramp: Nanos,
}

/// How long a one-shot's groups of tracks last, each from its first key to its last.
#[derive(Clone, Copy, Debug)]
pub struct OneShot {
    /// The first group whose length is not 0. Speeds are stretched along with it.
    pub first: Nanos,
    pub longest: Nanos,
}

#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub start: Nanos,
    /// `Nanos::MAX` until something switches it off.
    pub length: Nanos,
    /// The effect's time that passes in each second.
    pub time_scale: f64,
}

impl CueMode {
    /// For a steady effect that is switched on and off, `off` is the cue after the one at `start`.
    pub fn cue(&self, start: Nanos, off: Option<Nanos>) -> Cue {
        let (length, time_scale) = match (self.one_shot, self.length) {
            (Some(shot), 0) => (shot.longest, 1.0),
            (Some(shot), length) if shot.first > 0 => (length, shot.first as f64 / length as f64),
            (None, 0) => (
                off.map_or(Nanos::MAX, |off| match off.saturating_sub(start) {
                    0 => 0,
                    on => on.saturating_add(self.ramp),
                }),
                1.0,
            ),
            (_, length) => (length, 1.0),
        };
        Cue {
            start,
            length,
            time_scale,
        }
    }

    pub fn is_switched(&self) -> bool {
        self.one_shot.is_none() && self.length == 0
    }
}

/// The way from one source to the other.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// From 0 to 1.
    pub value: f64,
    /// Per nanosecond.
    pub rate: f64,
}

impl Progress {
    pub fn after(self, time: Nanos) -> f64 {
        (self.value + self.rate * time as f64).clamp(0.0, 1.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct CueList {
    listed: Vec<Nanos>,
    /// The listed cues and the triggers, in order.
    all: Vec<Nanos>,
}

impl CueList {
    /// Triggers stay.
    pub fn list(&mut self, listed: Vec<Nanos>) {
        self.all
            .retain(|position| self.listed.binary_search(position).is_err());
        self.all.extend(&listed);
        self.all.sort_unstable();
        self.listed = listed;
    }

    pub fn listed(&self) -> &[Nanos] {
        &self.listed
    }

    /// Each of several triggers at one position counts, so two switch an effect on and off again.
    pub fn trigger(&mut self, position: Nanos, count: usize) {
        let index = self.up_to(position).len();
        (self.all).splice(index..index, std::iter::repeat_n(position, count));
    }

    pub fn forget_triggers(&mut self) {
        self.all.clone_from(&self.listed);
    }

    pub fn forget_triggers_after(&mut self, position: Nanos) {
        self.all
            .retain(|cue| *cue <= position || self.listed.binary_search(cue).is_ok());
    }

    fn up_to(&self, position: Nanos) -> &[Nanos] {
        &self.all[..self.all.partition_point(|&cue| cue <= position)]
    }

    /// The cue that `position` lies in.
    pub fn cue_at(&self, position: Nanos, mode: &CueMode) -> Option<Cue> {
        let cue = match self.up_to(position) {
            past @ [.., on, off] if mode.is_switched() && past.len() % 2 == 0 => {
                mode.cue(*on, Some(*off))
            }
            past => mode.cue(*past.last()?, self.all.get(past.len()).copied()),
        };
        // A one-shot shows its last key.
        let elapsed = position.saturating_sub(cue.start);
        (elapsed < cue.length || mode.one_shot.is_some() && elapsed == cue.length).then_some(cue)
    }

    /// The last cue before `position`, and where the cues have driven a progress that began at `first`.
    pub fn progress_at(
        &self,
        position: Nanos,
        first: f64,
        length: Nanos,
    ) -> Option<(Nanos, Progress)> {
        let rate = if first < 0.5 { -1.0 } else { 1.0 } / length as f64;
        let (mut progress, mut last) = (
            Progress { value: first, rate },
            *self.up_to(position).first()?,
        );
        for &cue in self.up_to(position) {
            progress = Progress {
                value: progress.after(cue.saturating_sub(last)),
                rate: -progress.rate,
            };
            last = cue;
        }
        Some((last, progress))
    }
}
