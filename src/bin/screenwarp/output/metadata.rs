//! Titles, dates and chapters on their way into a file.

use std::path::Path;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::tags::{Attachment, DateTime, Image, Tag, Title};
use gst_video::{ValidVideoTimeCode, VideoTimeCodeFlags, VideoTimeCodeMeta};

use super::container::Container;
use crate::input::Metadata;
use crate::mp4::Timecode;
use crate::packet::{Nanos, Packets, nanos};
use crate::report::Log;

/// These describe the old file, or are written another way.
const STALE_TAGS: [&str; 8] = [
    "container-format",
    "encoder",
    "bitrate",
    "duration",
    "image-orientation",
    "private-qt-tag",
    "attachment",
    DateTime::TAG_NAME.as_str(),
];

pub fn warn_of_losses(metadata: &Metadata, container: Container, log: &Log) {
    let is_bare = !container.is_quicktime() && !container.is_matroska();
    let tags = &metadata.tags;
    for (is_lost, what) in [
        (is_bare && tags.get::<Title>().is_some(), "the title"),
        (
            is_bare && tags.get::<DateTime>().is_some(),
            "the recording date",
        ),
        (is_bare && !metadata.chapters.is_empty(), "the chapters"),
        (
            !container.is_quicktime() && tags.get::<Image>().is_some(),
            "the cover picture",
        ),
        (
            !container.is_quicktime() && tags.generic("geo-location-latitude").is_some(),
            "the location",
        ),
        (
            !container.is_quicktime() && metadata.timecode.is_some(),
            "the timecode",
        ),
        (tags.get::<Attachment>().is_some(), "the attachments"),
    ] {
        if is_lost {
            log.warn(format!("{what} cannot be written to {container}"));
        }
    }
}

pub fn recording_date(metadata: &Metadata) -> Option<glib::DateTime> {
    metadata.tags.get::<DateTime>()?.get().to_g_date_time().ok()
}

/// Gives the muxer all that it can write. `end` is where the last chapter stops.
pub fn hand_over(metadata: &Metadata, muxer: &gst::Element, container: Container, end: Nanos) {
    let mut tags = metadata.tags.copy();
    STALE_TAGS
        .into_iter()
        .for_each(|name| tags.make_mut().remove_generic(name));
    if let Some(setter) = muxer.dynamic_cast_ref::<gst::TagSetter>() {
        setter.merge_tags(&tags, gst::TagMergeMode::Replace);
    }
    if container.is_quicktime() {
        muxer.set_property("force-create-timecode-trak", metadata.timecode.is_some());
    }
    if let Some(date) = recording_date(metadata).filter(|_| container.is_matroska()) {
        muxer.set_property("creation-time", date);
    }
    if let Some(setter) = muxer.dynamic_cast_ref::<gst::TocSetter>()
        && !metadata.chapters.is_empty()
    {
        setter.set_toc(Some(&table_of_contents(metadata, end)));
    }
}

/// Puts the timecode on the first frame, where the muxer looks for it.
pub fn with_timecode(
    frames: Packets,
    timecode: Option<Timecode>,
    rate: gst::Fraction,
    log: &Log,
) -> Packets {
    let mut start = timecode.and_then(|timecode| {
        let mut flags = VideoTimeCodeFlags::empty();
        flags.set(VideoTimeCodeFlags::DROP_FRAME, timecode.drops_frames);
        let midnight = ValidVideoTimeCode::new(rate, None, flags, 0, 0, 0, 0, 0);
        let mut start = midnight
            .map_err(|_| {
                log.warn(format!(
                    "the timecode cannot be written at {rate} frames a second"
                ))
            })
            .ok()?;
        start.add_frames(timecode.frames.into());
        Some(start)
    });
    Box::new(frames.map(move |frame| {
        let mut frame = frame?;
        if let Some(start) = start.take() {
            VideoTimeCodeMeta::add(frame.buffer.make_mut(), &start);
        }
        Ok(frame)
    }))
}

fn table_of_contents(metadata: &Metadata, end: Nanos) -> gst::Toc {
    let mut edition = gst::TocEntry::new(gst::TocEntryType::Edition, "1");
    for (index, (start, title)) in metadata.chapters.iter().enumerate() {
        let next = metadata
            .chapters
            .get(index + 1)
            .map_or(end, |next| nanos(next.0));
        let mut tags = gst::TagList::new();
        if !title.is_empty() {
            tags.make_mut()
                .add::<Title>(&title.as_str(), gst::TagMergeMode::Replace);
        }
        let mut chapter = gst::TocEntry::new(gst::TocEntryType::Chapter, &(index + 2).to_string());
        chapter
            .make_mut()
            .set_start_stop_times(nanos(*start), next.max(nanos(*start)));
        chapter.make_mut().set_tags(tags);
        edition.make_mut().append_sub_entry(chapter);
    }
    let mut toc = gst::Toc::new(gst::TocScope::Global);
    toc.make_mut().append_entry(edition);
    toc
}

/// GStreamer's muxers write no chapters to MP4 or MOV.
pub fn add_quicktime_chapters(metadata: &Metadata, path: &Path) -> Result<()> {
    if metadata.chapters.is_empty() {
        return Ok(());
    }
    let mut tag = mp4ameta::Tag::default();
    let chapters = metadata.chapters.iter();
    let chapters: Vec<_> = chapters
        .map(|(start, title)| mp4ameta::Chapter::new((*start).into(), title))
        .collect();
    *tag.chapter_list_mut() = chapters;
    let config = mp4ameta::WriteConfig {
        write_chapter_list: true,
        ..mp4ameta::WriteConfig::NONE
    };
    tag.write_with_path(path, &config)
        .context("cannot write the chapters")
}
