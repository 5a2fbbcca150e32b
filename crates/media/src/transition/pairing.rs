//! Pairs the tracks of clips with those of the joined video.

use std::collections::BTreeMap;

use crate::features::Losses;
use crate::log::Log;
use crate::output::subtitles::is_text;
use crate::track::{Track, TrackKind};

/// Why the output lacks what only a later clip has.
pub const FIRST_CLIP_COUNTS: &str = "since an earlier clip describes the joined video";

/// Each of `tracks` goes to the first free one of `joined` that can take it, or else to a new one.
/// Returns the indices in `joined`, by those of `tracks`.
pub fn pair(joined: &mut Vec<Track>, tracks: &[Track], log: &Log) -> BTreeMap<usize, usize> {
    let (mut places, mut losses) = (BTreeMap::new(), Losses::default());
    for track in tracks {
        let is_audio = track.kind == TrackKind::Audio;
        if is_audio && (track.channels() == 0 || track.decoder(None, "1").is_err()) {
            losses.add(track.name.clone(), "which cannot be decoded");
            continue;
        }
        let is_free = |track: &Track| places.values().all(|&place| place != track.index);
        let place = joined
            .iter()
            .position(|candidate| is_free(candidate) && can_take(candidate, track));
        let index = place.unwrap_or(joined.len());
        places.insert(track.index, index);
        joined.extend(place.is_none().then(|| Track {
            index,
            start: 0,
            has_cuts: false,
            ..track.clone()
        }));
        let paired = &mut joined[index];
        for feature in track
            .features
            .iter()
            .filter(|new| !paired.features.contains(new))
        {
            losses.add_feature(feature, Some(&track.name), FIRST_CLIP_COUNTS);
        }
        let [old, new] = [&paired.tags, &track.tags]
            .map(|tags| tags.get("language").filter(|&language| language != "und"));
        if let Some(language) = new.filter(|_| old.is_some() && old != new) {
            losses.add(
                format!("the mark of {} as {language}", track.name),
                FIRST_CLIP_COUNTS,
            );
        }
        if is_audio {
            let format = track.audio_format();
            paired.mix = Some(paired.mix.map_or(format, |mix| mix.joined(format)));
            // A lossy codec keeps more than one of 8 bits.
            if track.lossless_depth().unwrap_or(15) > paired.lossless_depth().unwrap_or(15) {
                paired.parameters = track.parameters.clone();
            }
            if track.channels() > format.channels() {
                let name = format!("all but two channels of {}", track.name);
                losses.add(name, "as they have no layout");
            }
        } else if paired.file != track.file && track.kind == TrackKind::Cover {
            losses.add(track.name.clone(), FIRST_CLIP_COUNTS);
        } else if paired.file != track.file && has_styles(track) {
            losses.add(format!("the styles of {}", track.name), FIRST_CLIP_COUNTS);
        }
    }
    losses.warn(log);
    places
}

/// Whether its cues refer to styles or colours in its header.
fn has_styles(track: &Track) -> bool {
    use ffmpeg::codec::Id::{ASS, DVD_SUBTITLE, SSA};
    matches!(track.parameters.id(), ASS | SSA | DVD_SUBTITLE)
}

fn can_take(own: &Track, track: &Track) -> bool {
    let [to, from] = [own, track].map(|track| track.parameters.id());
    own.kind == track.kind
        && match own.kind {
            TrackKind::Audio | TrackKind::Video | TrackKind::Cover => true,
            TrackKind::Subtitles => {
                to == from || is_text(from) && is_text(to) && ffmpeg::encoder::find(to).is_some()
            }
            TrackKind::Data => to == from && own.raw().codec_tag == track.raw().codec_tag,
            TrackKind::Attachment => own.file == track.file,
        }
}
