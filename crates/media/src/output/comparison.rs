//! The one comparison of what an input has with what its output holds.

use super::codec::Codec;
use crate::features::{Capabilities, Feature, Losses};
use crate::log::Log;
use crate::stream::StreamInfo;
use crate::track::TrackKind;

impl Capabilities {
    /// Whether it lacks `feature`, and would keep it with another codec.
    pub(crate) fn blames_codec(&self, feature: &Feature) -> bool {
        let with = |encoder: &str| Self {
            encoder: encoder.into(),
            ..self.clone()
        };
        let is_kept = |encoder| Codec::H264.fits(self.container) && feature.is_kept(&with(encoder));
        !feature.is_kept(self) && ["libx264", "libx265"].into_iter().any(is_kept)
    }

    /// Features can appear in any frame, so this is complete only once all have been read.
    pub fn warn_of_losses(&self, info: &StreamInfo, log: &Log) {
        let mut losses = Losses::default();
        let (names, codec) = &self.picture_losses;
        let of_codec = format!("which {codec} cannot keep");
        for name in names {
            losses.add(name.clone(), &of_codec);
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
        for (feature, track) in features.iter().filter(|(found, _)| !found.is_kept(self)) {
            let cause = if self.blames_codec(feature) {
                &of_codec
            } else {
                &cause
            };
            losses.add_feature(feature, *track, cause);
        }
        losses.warn(log);
    }
}
