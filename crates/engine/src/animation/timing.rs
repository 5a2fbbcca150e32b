//! The tracks and cues in force, with their times as they were written.

use std::fmt;
use std::sync::Arc;

use super::cues::Cues;
use super::key_time::Time;
use super::keyframes::KeyframeTrack;

#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// The preset's tracks. No group is empty.
    pub inherited: Vec<TrackGroup>,
    pub user: TrackGroup,
    pub cues: Option<Arc<Cues>>,
}

/// Tracks that repeat together and are stretched together.
#[derive(Clone, Debug, Default)]
pub struct TrackGroup {
    pub tracks: Vec<Arc<KeyframeTrack>>,
    /// The tracks that the user has replaced. They still count for the span, so the others keep their timing.
    pub replaced: Vec<Arc<KeyframeTrack>>,
}

impl Timing {
    pub fn groups(&self) -> impl Iterator<Item = &TrackGroup> {
        (self.inherited.iter().chain([&self.user])).filter(|group| !group.tracks.is_empty())
    }

    /// Whether `other` has these very tracks and cues. Comparing their keys could take longer than a frame.
    pub fn is_identical(&self, other: &Self) -> bool {
        fn tracks(timing: &Timing) -> impl Iterator<Item = (usize, *const KeyframeTrack)> {
            timing.groups().flat_map(|group| {
                group
                    .all()
                    .map(|track| (group.tracks.len(), Arc::as_ptr(track)))
            })
        }
        let cues = |timing: &Self| timing.cues.as_ref().map(Arc::as_ptr);
        cues(self) == cues(other) && tracks(self).eq(tracks(other))
    }

    /// Whether any time needs the stream's duration.
    pub fn is_relative(&self) -> bool {
        let mut tracks = self.groups().flat_map(TrackGroup::all);
        tracks.any(|track| track.first_relative_key.is_some())
            || (self.cues.as_ref()).is_some_and(|cues| cues.first_relative.is_some())
    }
}

impl TrackGroup {
    pub fn all(&self) -> impl Iterator<Item = &Arc<KeyframeTrack>> {
        self.tracks.iter().chain(&self.replaced)
    }
}

/// As keyframes. The first track holds its values out to the ends of those that were replaced.
impl fmt::Display for TrackGroup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let precedes = |one: Time, other: Time| {
            one.is_before(other) || !one.is_relative() && other.is_relative()
        };
        let mut texts = Vec::new();
        for (index, track) in self.tracks.iter().enumerate() {
            let mut keys = track.keys.clone();
            for other in self.replaced.iter().filter(|_| index == 0) {
                let (start, end) = (other.keys[0].0, other.keys[other.keys.len() - 1].0);
                let (first, last) = (keys[0], keys[keys.len() - 1]);
                keys.splice(..0, precedes(start, first.0).then_some((start, first.1)));
                keys.extend(precedes(last.0, end).then_some((end, last.1)));
            }
            let keys = Vec::from_iter(keys.iter().map(|(time, value)| format!("{time}={value}")));
            texts.push(format!("{}:{}", track.param.name, keys.join(",")));
        }
        formatter.write_str(&texts.join(";"))
    }
}
