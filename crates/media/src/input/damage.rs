//! Finds out how long a picture lasts, and whether all of it was there. Demuxers and decoders pass
//! over damage, and report success.

use std::path::Path;

use screenwarp_engine::animation::key_time::Time;

use super::clock;
use super::demuxer::Demuxer;
use crate::packet::Packet;
use crate::time::{
    Deferred, Length, MILLISECOND, Nanos, Rate, deferred, frame_count, frame_time, seconds,
};
use crate::track::Track;

/// Headers are vague by this much: some count from the first frame, and some from 0.
const VAGUENESS: Nanos = 300 * MILLISECOND;

#[derive(Default)]
pub struct DamageCheck {
    pub frames: i64,
    pub has_bad_frames: bool,
    /// Whether only a part was read, or the headers were written before the rest was known.
    pub is_partial: bool,
    /// The video's packets, shown or not.
    packets: i64,
    shown_packets: i64,
    /// When the video's last packet starts, and when it ends.
    video_end: Option<[Nanos; 2]>,
    /// Of any track.
    end: Nanos,
}

impl DamageCheck {
    pub fn count(&mut self, packet: &Packet, video: usize) {
        self.end = self.end.max(packet.end());
        if packet.track() == video {
            self.packets += 1;
            if !packet.is_hidden() {
                self.shown_packets += 1;
                self.video_end = self.video_end.max(Some([packet.time(), packet.end()]));
            }
        }
    }

    /// A warning, if one is due.
    pub fn warning(&self, demuxer: &Demuxer, video: &Track, rate: Rate) -> Option<String> {
        let is_hurt = self.has_bad_frames || demuxer.is_damaged;
        if self.is_partial {
            return is_hurt.then(|| "it is damaged, so parts may be missing or wrong".into());
        }
        let unread = (demuxer.index_entries(video.index).count() as i64 - self.packets).max(0);
        // MP4 lists every packet, which is surer than a length.
        let length = demuxer.stated_length().filter(|_| !demuxer.is("mov"));
        let missing = length.map(|length| length - self.end);
        let is_short = missing > Some(VAGUENESS.max(frame_time(2, rate)));
        if !is_hurt && !is_short && unread == 0 {
            return None;
        }
        let by_length = stated_length(demuxer, video)
            .or(length)
            .filter(|_| !demuxer.is("mov"));
        let expected = by_length.map_or(0, |length| frame_count(length, rate));
        let is_exact = demuxer.is("mov") || stated_length(demuxer, video).is_some();
        let (found, expected) = (self.frames, expected.max(self.shown_packets + unread));
        let missing = seconds(frame_time(expected - found, rate));
        let amount = match (found < expected, is_exact, length) {
            (true, true, _) => format!(
                ": only {found} of its {expected} frames could be decoded, so {missing:.2} s are missing"
            ),
            (true, _, Some(_)) if found + 1 < expected => format!(
                ": only {found} of about {expected} frames could be decoded, so {missing:.1} s are missing"
            ),
            _ => ", so parts may be missing or wrong".into(),
        };
        Some(format!("it is damaged or cut short{amount}"))
    }
}

/// The length that the file states for its picture alone.
fn stated_length(demuxer: &Demuxer, video: &Track) -> Option<Nanos> {
    let (whole, stream) = (demuxer.stated_length()?, demuxer.stream(video.index));
    if video.start.abs() > VAGUENESS {
        return None;
    }
    if demuxer.is("matroska") {
        let end = (video.tags.get("duration")).and_then(|text| text.parse::<Time>().ok());
        let end = (end.map(|end| end.within(0))).filter(|&end| end <= whole + MILLISECOND);
        let end = end.or((demuxer.input.nb_streams() == 1).then_some(whole))?;
        return Some(end - video.start).filter(|&length| length > 0);
    }
    // MP4 states how long its frames take to decode. If they are reordered and uneven, that differs.
    let length = clock::nanos(&stream, stream.duration())?;
    let is_uneven = |rate| (frame_time(stream.frames(), rate) - length).abs() > MILLISECOND;
    let is_reordered = demuxer.is("mov") && video.raw().video_delay > 0;
    if is_reordered && demuxer.rate(video.index).is_none_or(is_uneven) {
        return None;
    }
    // In others, FFmpeg gives each track the length of the longest.
    let has_own = ["mov", "avi", "ogg", "mxf", "dv"]
        .iter()
        .any(|format| demuxer.is(format));
    (has_own && length > 0).then_some(length)
}

/// `origin` is the time of the first frame. A file that states no length is read through for it.
pub fn length(
    demuxer: &Demuxer,
    path: Option<&Path>,
    video: &Track,
    origin: Nanos,
    rate: Rate,
) -> Length {
    let (path, index) = (path.map(Path::to_owned), video.index);
    let measure = move || {
        let (mut demuxer, mut damage) =
            (Demuxer::open(path.as_deref()).ok()?, DamageCheck::default());
        while let Some(packet) = demuxer.read().ok()? {
            damage.count(&packet, index);
        }
        let [start, end] = damage.video_end?;
        Some(match !demuxer.is_timed() || start < origin {
            true => frame_time(damage.packets, rate),
            false if end > start => end - origin,
            false => start + frame_time(1, rate) - origin,
        })
    };
    match (stated_length(demuxer, video), demuxer.input.io_size()) {
        (Some(length), _) => Length::known(Some(length)),
        (None, None) => Length::known(demuxer.stated_length()),
        (None, Some(_)) => Length::lazy(demuxer.likely_length(), measure),
    }
}

/// When the last audio ends. The file is read through only if it lasts longer than its `picture`.
pub fn audio_end(
    demuxer: &Demuxer,
    path: Option<&Path>,
    origin: Nanos,
    picture: Length,
) -> Deferred<Option<Nanos>> {
    let (path, whole) = (path.map(Path::to_owned), demuxer.stated_length());
    deferred(move || {
        let path = path.filter(|_| whole.is_none() || whole > picture.get())?;
        let (mut demuxer, mut end) = (Demuxer::open(Some(&path)).ok()?, None);
        while let Some(packet) = demuxer.read().ok()? {
            let medium = demuxer.stream(packet.track()).parameters().medium();
            if medium == ffmpeg::media::Type::Audio && !packet.is_hidden() {
                end = end.max(Some(packet.end() - origin));
            }
        }
        end
    })
}
