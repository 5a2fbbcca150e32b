//! The one comparison of what an input has with what its output holds.

use crate::features::{Capacity, Losses};
use crate::log::Log;
use crate::stream::{StreamInfo, TrackKind};

impl Capacity {
    /// Features can appear in any frame, so this is complete only once all have been read.
    pub fn warn_of_losses(&self, info: &StreamInfo, log: &Log) {
        let mut losses = Losses::default();
        let (names, codec) = &self.picture_losses;
        for name in names {
            losses.add(name.clone(), &format!("which {codec} cannot keep"));
        }
        let cause = format!("which cannot be written to {}", self.container);
        let mut features =
            Vec::from_iter(info.features().into_iter().map(|feature| (feature, None)));
        for track in &info.tracks {
            match (self.tracks.contains(&track.index), track.kind) {
                (true, _) => features.extend(
                    (track.features.iter()).map(|feature| (feature.clone(), Some(&*track.name))),
                ),
                (false, TrackKind::Video) => losses.add(
                    track.name.clone(),
                    "since only the first video track is warped",
                ),
                (false, _) => losses.add(track.name.clone(), &cause),
            }
        }
        for (feature, track) in features.iter().filter(|(own, _)| !own.is_kept(self)) {
            losses.add_feature(feature, *track, &cause);
        }
        losses.warn(log);
    }
}
