//! Tags, chapters and the timecode, and what each container can keep of them.

use std::ffi::{CStr, CString};
use std::ops::Range;

use ffmpeg::format::context::Input;
use ffmpeg::{Dictionary, DictionaryRef, Rescale, ffi};

use crate::container::Container;
use crate::log::Log;
use crate::time::{Nanos, Rate, SECOND, frame_count, frame_time};

/// These describe the old file, or are written another way.
const STALE: [&str; 7] = [
    "major_brand",
    "minor_version",
    "compatible_brands",
    "encoder",
    "duration",
    "timecode",
    "itunsmpb",
];

/// The tags that have a place of their own in MP4 and MOV alike.
const COMMON: [&str; 10] = [
    "title",
    "artist",
    "album",
    "date",
    "comment",
    "genre",
    "copyright",
    "keywords",
    "creation_time",
    "location",
];
const IN_MOV: [&str; 3] = ["author", "make", "model"];
const IN_MP4: [&str; 17] = [
    "album_artist",
    "composer",
    "grouping",
    "lyrics",
    "description",
    "synopsis",
    "show",
    "episode_id",
    "network",
    "episode_sort",
    "season_number",
    "media_type",
    "hd_video",
    "gapless_playback",
    "compilation",
    "track",
    "disc",
];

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
        let found = self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(key));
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

    pub fn dictionary(&self) -> Dictionary<'static> {
        self.0.iter().collect()
    }
}

#[derive(Clone, Default)]
pub struct Metadata {
    tags: Tags,
    /// Each with its title.
    pub chapters: Vec<(Range<Nanos>, String)>,
    pub(crate) timecode: Option<String>,
}

impl Metadata {
    /// `origin` is the time of the first frame.
    pub(crate) fn of(input: &Input, origin: Nanos) -> Self {
        let all = Tags::of(&input.metadata());
        // Other containers fill their tags with facts about their own streams.
        let format = input.format();
        let is_descriptive = ["mov", "matroska", "nut"]
            .iter()
            .any(|name| format.name().starts_with(name));
        let tags = all.only(|key| {
            let is_translation = key
                .rsplit_once('-')
                .is_some_and(|(base, _)| all.get(base).is_some());
            COMMON.contains(&key) || is_descriptive && !STALE.contains(&key) && !is_translation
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
        let mut places = input
            .streams()
            .map(|stream| Tags::of(&stream.metadata()))
            .chain([all.clone()]);
        Self {
            tags,
            chapters: chapters.collect(),
            timecode: places.find_map(|tags| tags.get("timecode").map(String::from)),
        }
    }

    pub(crate) fn cut(&mut self, span: Range<Nanos>, rate: Rate) {
        self.chapters
            .retain(|(own, _)| own.start < span.end && own.end > span.start);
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
        let is_of_camera = |key: &str| key.starts_with("com.") || matches!(key, "make" | "model");
        let homeless = self
            .tags
            .only(|key| is_of_camera(key) && !has_place(key, container));
        container.is_quicktime() && !has_cover && !homeless.0.is_empty()
    }

    /// Warns of what `container` cannot keep, and drops that.
    pub fn fit(&mut self, container: Container, has_cover: bool, rate: Rate, log: &Log) {
        let has_free_keys = self.needs_free_keys(container, has_cover);
        let is_kept = |key: &str| has_free_keys || has_place(key, container);
        let mut lost = Vec::from_iter(self.tags.only(|key| !is_kept(key)).0.into_iter().map(
            |(key, _)| match key.to_lowercase().as_str() {
                "title" => "the title".into(),
                "creation_time" => "the recording date".into(),
                "location" => "the location".into(),
                _ => format!("the tag {key}"),
            },
        ));
        self.tags = self.tags.only(is_kept);
        for (key, _) in self.tags.0.iter_mut().filter(|_| container.is_quicktime()) {
            // Matroska has made it upper case.
            if !key.contains(char::is_lowercase) {
                *key = key.to_lowercase().replace("iso6709", "ISO6709");
            }
        }
        if !container.has_tags() && !std::mem::take(&mut self.chapters).is_empty() {
            lost.push("the chapters".into());
        }
        if self.timecode.take_if(|_| !container.has_tags()).is_some() {
            lost.push("the timecode".into());
        }
        if !lost.is_empty() {
            log.warn(format!(
                "{} cannot be written to {container}",
                lost.join(", ")
            ));
        }
        let is_unfit =
            |text: &mut String| container.is_quicktime() && later_timecode(text, rate, 0).is_none();
        if let Some(text) = self.timecode.take_if(is_unfit) {
            log.warn(format!(
                "the timecode {text} cannot be written at {} frames a second",
                (f64::from(rate) * 100.0).round() / 100.0
            ));
        }
    }

    pub(crate) fn tags(&self) -> &Tags {
        &self.tags
    }
}

fn has_place(key: &str, container: Container) -> bool {
    match container {
        Container::Mp4 => COMMON.contains(&key) || IN_MP4.contains(&key),
        Container::Mov => COMMON.contains(&key) || IN_MOV.contains(&key),
        _ => container.has_tags(),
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
