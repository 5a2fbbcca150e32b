//! Tags, chapters and the timecode.

use std::ffi::{CStr, CString};
use std::ops::Range;

use ffmpeg::format::context::Input;
use ffmpeg::{Dictionary, DictionaryRef, Rescale, ffi};

use crate::container::Container;
use crate::features::{Capabilities, Feature, Place};
use crate::log::Log;
use crate::time::{Nanos, Rate, SECOND, frame_count, frame_time};

/// FFmpeg's options from `name=value` with spaces between them.
pub fn options(text: &str) -> Dictionary<'static> {
    Dictionary::from_iter(
        text.split_whitespace()
            .filter_map(|option| option.split_once('=')),
    )
}

/// Keys are in any letter case.
#[derive(Clone, Default)]
pub struct Tags(Vec<(String, String)>);

impl Tags {
    pub fn of(dictionary: &DictionaryRef) -> Self {
        // The bindings take any bytes for UTF-8.
        let text = |text: &str| String::from_utf8_lossy(text.as_bytes()).into_owned();
        Self(
            dictionary
                .iter()
                .map(|(key, value)| (text(key), text(value)))
                .collect(),
        )
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let found = self
            .0
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key));
        found.map(|(_, value)| value.as_str())
    }

    pub fn with(mut self, key: &str, value: Option<&str>) -> Self {
        self.0.extend(value.map(|value| (key.into(), value.into())));
        self
    }

    /// `keeps` is given each key in lower case.
    pub fn only(&self, keeps: impl Fn(&str) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(key, _)| keeps(&key.to_lowercase()))
                .cloned()
                .collect(),
        )
    }

    /// `place` tells those of a file from those of a track.
    pub(crate) fn features(&self, place: Place) -> impl Iterator<Item = Feature> {
        self.0
            .iter()
            .map(move |(key, _)| place.with(key.to_lowercase()))
    }

    pub fn dictionary(&self) -> Dictionary<'static> {
        self.0.iter().collect()
    }
}

#[derive(Clone, Default)]
pub struct Metadata {
    tags: Tags,
    /// Each with its title.
    pub chapters: Vec<(Range<Nanos>, String)>,
    timecode: Option<String>,
    /// The name of the tape or card that the timecode counts on.
    pub(crate) reel: Option<String>,
}

impl Metadata {
    /// `origin` is the time of the first frame. Unless it `is_descriptive`, a container fills its
    /// tags with facts about its own streams, and only the usual ones are taken.
    pub(crate) fn of(input: &Input, origin: Nanos, is_descriptive: bool) -> Self {
        let all = Tags::of(&input.metadata());
        let tags = all.only(|key| {
            let is_translation = key
                .rsplit_once('-')
                .is_some_and(|(base, _)| all.get(base).is_some());
            let is_usual = [Container::Mp4, Container::Mov]
                .map(|container| Place::Tag.with(key).is_kept(&Capabilities::of(container)));
            is_usual.contains(&true) || is_descriptive && !is_translation
        });
        let chapters = input.chapters().map(|chapter| {
            let time = |ticks: i64| {
                ticks
                    .rescale(chapter.time_base(), (1, SECOND as i32))
                    .saturating_sub(origin)
            };
            let title = Tags::of(&chapter.metadata()).get("title").map(String::from);
            (
                time(chapter.start())..time(chapter.end()),
                title.unwrap_or_default(),
            )
        });
        let anywhere = |key| {
            let places = input.streams().map(|stream| Tags::of(&stream.metadata()));
            (places.chain([all.clone()])).find_map(|tags| tags.get(key).map(String::from))
        };
        Self {
            tags,
            chapters: chapters.collect(),
            timecode: anywhere("timecode"),
            reel: anywhere("reel_name"),
        }
    }

    pub(crate) fn features(&self) -> impl Iterator<Item = Feature> {
        let others = [
            (!self.chapters.is_empty()).then(|| Place::Content.with("chapters")),
            self.timecode
                .as_ref()
                .map(|_| Place::Content.with("timecode")),
        ];
        (self.tags.features(Place::Tag)).chain(others.into_iter().flatten())
    }

    pub(crate) fn cut(&mut self, span: Range<Nanos>, rate: Rate) {
        self.chapters
            .retain(|(chapter, _)| chapter.start < span.end && chapter.end > span.start);
        for (own, _) in &mut self.chapters {
            *own = own.start.max(span.start) - span.start..own.end.min(span.end) - span.start;
        }
        let advance = |text: String| later_timecode(&text, rate, span.start).unwrap_or(text);
        self.timecode = self.timecode.take().map(advance);
    }

    /// The timecode's last field counts frames.
    pub(crate) fn set_rate(&mut self, old: Rate, new: Rate) {
        let recount = |text: &String| {
            let (clock, frames) = text.rsplit_once([':', ';'])?;
            let frames = frame_count(frame_time(frames.parse().ok()?, old), new);
            let last = (frame_count(SECOND, new) - 1).max(0);
            Some(format!("{clock}:{:02}", frames.min(last))).filter(|_| old != new)
        };
        self.timecode = self
            .timecode
            .as_ref()
            .and_then(recount)
            .or(self.timecode.take());
    }

    /// Whether QuickTime's list of free keys must take the place of the usual tags. Cameras write
    /// such keys, but fewer players read them, and a cover picture has no place among them.
    pub(crate) fn needs_free_keys(&self, container: Container, has_cover: bool) -> bool {
        let is_homeless = |tag: Feature| {
            (tag.id.starts_with("com.") || matches!(&*tag.id, "make" | "model"))
                && !tag.is_kept(&Capabilities::of(container))
        };
        container.is_quicktime() && !has_cover && self.tags.features(Place::Tag).any(is_homeless)
    }

    /// The tags that an output keeps.
    pub(crate) fn tags(&self, capabilities: &Capabilities) -> Tags {
        let mut tags = self
            .tags
            .only(|key| Place::Tag.with(key).is_kept(capabilities));
        for (key, _) in tags
            .0
            .iter_mut()
            .filter(|_| capabilities.container.is_quicktime())
        {
            // Matroska has made it upper case.
            if !key.contains(char::is_lowercase) {
                *key = key.to_lowercase().replace("iso6709", "ISO6709");
            }
        }
        tags
    }

    /// QuickTime stores a count of frames, so there it must suit the rate.
    pub(crate) fn timecode(&self, container: Container, rate: Rate, log: &Log) -> Option<&str> {
        let text = self.timecode.as_deref()?;
        if container.is_quicktime() && later_timecode(text, rate, 0).is_none() {
            let rate = (f64::from(rate) * 100.0).round() / 100.0;
            log.warn(format!(
                "the timecode {text} cannot be written at {rate} frames a second"
            ));
            return None;
        }
        Some(text)
    }
}

/// `None` if it is no timecode at this rate.
fn later_timecode(text: &str, rate: Rate, by: Nanos) -> Option<String> {
    let text = CString::new(text).ok()?;
    let mut result = [0; ffi::AV_TIMECODE_STR_SIZE as usize];
    // SAFETY: a timecode is plain numbers, and the result has the size that FFmpeg asks for.
    unsafe {
        let mut timecode = std::mem::zeroed();
        let code = ffi::av_timecode_init_from_string(
            &mut timecode,
            rate.into(),
            text.as_ptr(),
            std::ptr::null_mut(),
        );
        let frames = i32::try_from(frame_count(by, rate))
            .ok()
            .filter(|_| code >= 0)?;
        let text = ffi::av_timecode_make_string(&timecode, result.as_mut_ptr(), frames);
        Some(CStr::from_ptr(text).to_string_lossy().into())
    }
}
