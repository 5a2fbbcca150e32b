//! Adds what the demuxers do not report, or names it as lost.

use std::fs::File;
use std::path::Path;

use anyhow::Result;

use super::{Metadata, Stream};
use crate::matroska::Head;
use crate::mp4::Movie;
use crate::report::Log;

pub fn add(
    path: &Path,
    streams: &mut [&mut Stream],
    metadata: &mut Metadata,
    log: &Log,
) -> Result<()> {
    let file = File::open(path)?;
    for track in Head::read(&file)?.tracks() {
        warn_of_dolby_vision(track.entry, log);
        if let Some(stream) = numbered(streams, track.number) {
            stream.flags = track.flags;
        }
    }
    if let Ok(movie) = Movie::open(file) {
        add_movie(&movie, path, streams, metadata, log);
    }
    Ok(())
}

fn add_movie(
    movie: &Movie,
    path: &Path,
    streams: &mut [&mut Stream],
    metadata: &mut Metadata,
    log: &Log,
) {
    let config = mp4ameta::ReadConfig {
        read_chapter_list: true,
        read_chapter_track: true,
        ..mp4ameta::ReadConfig::NONE
    };
    let tag = mp4ameta::Tag::read_with_path(path, &config).unwrap_or_default();
    let chapters = tag.chapters().iter();
    let chapters = chapters
        .filter_map(|chapter| Some((chapter.start.try_into().ok()?, chapter.title.clone())));
    metadata.chapters = chapters.collect();
    if movie.has_camera_tags() {
        log.warn("the camera's tags, such as the location, are lost: GStreamer cannot read them");
    }

    for track in &movie.tracks {
        match (numbered(streams, track.id), &track.handler) {
            (Some(stream), kind) => {
                stream.flags.default = track.is_enabled;
                match kind {
                    b"soun" => stream.edit = movie.edit(track),
                    b"vide" => {
                        warn_of_dolby_vision(&movie.description(track).unwrap_or_default(), log)
                    }
                    b"sbtl" | b"text" if movie.has_styled_text(track).unwrap_or(false) => {
                        log.warn("the subtitles lose their styles: GStreamer cannot read them");
                    }
                    _ => {}
                }
            }
            (None, b"text") if !tag.chapter_track().is_empty() => {}
            (None, b"tmcd") => match movie.timecode(track) {
                Ok(timecode) => metadata.timecode = Some(timecode),
                Err(error) => log.warn(format!("its timecode is lost: {error}")),
            },
            (None, kind) => log.warn(format!(
                "its \"{}\" track is lost: GStreamer cannot read it",
                kind.escape_ascii()
            )),
        }
    }
}

/// Both demuxers start a stream's id with its track's number.
fn numbered<'a>(streams: &'a mut [&mut Stream], number: u64) -> Option<&'a mut Stream> {
    let has_number = |stream: &Stream| {
        stream.id.split(':').next().and_then(|id| id.parse().ok()) == Some(number)
    };
    streams
        .iter_mut()
        .map(|stream| &mut **stream)
        .find(|stream| has_number(stream))
}

fn warn_of_dolby_vision(description: &[u8], log: &Log) {
    if description
        .windows(4)
        .any(|name| matches!(name, b"dvcC" | b"dvvC"))
    {
        log.warn("its Dolby Vision data is lost: no encoder writes it");
    }
}
