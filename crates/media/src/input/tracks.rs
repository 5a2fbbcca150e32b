//! The tracks of a file, each with all that FFmpeg and its description say about it.

use std::collections::HashMap;
use std::ffi::CStr;
use std::path::{Path, PathBuf};

use ffmpeg::codec::Id;
use ffmpeg::ffi;
use ffmpeg::format::stream::{Disposition, Stream};
use ffmpeg::media::Type;

use super::clock::nanos;
use super::demuxer::Demuxer;
use super::description::{Description, TrackDescription};
use crate::audio::decoder::AudioDecoder;
use crate::audio::samples::AudioFormat;
use crate::container::Container;
use crate::features::{Feature, Place};
use crate::log::Log;
use crate::metadata::Tags;
use crate::side_data::SideData;
use crate::time::deferred;
use crate::track::{Track, TrackKind};

impl Demuxer {
    /// Without those that hold a timecode, hints, chapters or the poster of an animated AVIF.
    pub fn tracks(&self, description: &Description, path: Option<&Path>) -> Vec<Track> {
        let brand = Tags::of(&self.input.metadata())
            .get("major_brand")
            .map(String::from);
        let has_poster = matches!(brand.as_deref(), Some("avis" | "msf1"))
            && self.input.streams().any(|stream| stream.frames() > 1);
        let origin = match brand.as_deref() {
            None | Some("qt  ") => Container::Mov,
            _ => Container::Mp4,
        };
        let (mut counts, mut tracks) = (HashMap::new(), Vec::new());
        for stream in self.input.streams() {
            let (parameters, roles) = (stream.parameters().clone(), stream.disposition());
            // SAFETY: they are ours.
            let tag = unsafe { (*parameters.as_ptr()).codec_tag }.to_le_bytes();
            if stream.discard() == ffmpeg::Discard::All
                || matches!(&tag, b"tmcd" | b"rtp ")
                || has_poster && stream.frames() == 1
            {
                continue;
            }
            let (kind, word) = match parameters.medium() {
                _ if roles.contains(Disposition::ATTACHED_PIC) => {
                    (TrackKind::Cover, "cover picture")
                }
                Type::Video if has_poster && !tracks.is_empty() => {
                    (TrackKind::Video, "alpha or depth track")
                }
                Type::Video => (TrackKind::Video, "video track"),
                Type::Audio => (TrackKind::Audio, "audio track"),
                Type::Subtitle => (TrackKind::Subtitles, "subtitle track"),
                Type::Attachment => (TrackKind::Attachment, "attachment"),
                _ => (TrackKind::Data, "data track"),
            };
            let number = counts
                .entry(word)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            let track_description = self.description_of(stream.index(), description);
            let tags = Tags::of(&stream.metadata());
            let title = track_description
                .title
                .as_deref()
                .filter(|_| tags.get("title").is_none());
            let tags = tags.with("title", title);
            let what = match (tags.get("filename"), parameters.id()) {
                (Some(name), _) => name.into(),
                (_, Id::None | Id::BIN_DATA) if tag[3] != 0 => tag.escape_ascii().to_string(),
                (_, id) => id.name().into(),
            };
            let side_data = SideData::of_stream(&stream);
            let features = (track_description
                .features
                .into_iter()
                .chain(role_features(roles)))
            .chain(side_data.features())
            // Other containers fill their tags with facts about their own streams.
            .chain(
                tags.features(Place::TrackTag)
                    .filter(|_| self.has_own_tags()),
            );
            let (index, path) = (stream.index(), path.map(PathBuf::from));
            let may_change = track_description.has_changes
                || !self.has_own_tags()
                || matches!(parameters.id(), Id::AC3 | Id::EAC3);
            tracks.push(Track {
                index,
                start: nanos(&stream, stream.start_time()).unwrap_or(0),
                tick: nanos(&stream, 1).unwrap_or(0),
                has_cuts: kind == TrackKind::Audio && self.has_cuts(index),
                origin: self.is("mov").then_some(origin),
                formats: deferred(move || {
                    audio_formats(path.filter(|_| may_change), index).unwrap_or_default()
                }),
                file: file(&stream, kind),
                features: features.collect(),
                tags: tags.only(|key| self.has_own_tags() || matches!(key, "language" | "title")),
                parameters,
                roles,
                ..Track::new(kind, format!("{word} {number} ({what})"))
            });
        }
        tracks
    }

    pub fn description_of(&self, index: usize, description: &Description) -> TrackDescription {
        let key = if self.is("mov") {
            self.stream(index).id() as usize
        } else {
            index
        };
        description.tracks.get(&key).cloned().unwrap_or_default()
    }

    /// Whether hidden packets lie between shown ones.
    fn has_cuts(&self, index: usize) -> bool {
        let mut entries = self
            .index_entries(index)
            .map(|entry| entry.flags() & ffi::AVINDEX_DISCARD_FRAME != 0);
        let mut passes = |is_hidden: bool| entries.any(|found| found == is_hidden);
        passes(false) && passes(true) && passes(false)
    }
}

fn role_features(roles: Disposition) -> impl Iterator<Item = Feature> {
    let bits = (0..31)
        .map(|bit| 1 << bit)
        .filter(move |bit| roles.bits() & bit != 0);
    // SAFETY: it returns a constant, or null.
    let names = bits.filter_map(|bit| unsafe {
        Some(CStr::from_ptr(ffi::av_disposition_to_string(bit).as_ref()?))
    });
    names.map(|name| Place::Role.with(name.to_string_lossy()))
}

/// Decodes the whole track.
fn audio_formats(path: Option<PathBuf>, index: usize) -> Option<Vec<AudioFormat>> {
    let mut demuxer = Demuxer::open(Some(&path?)).ok()?;
    let mut track = Track::new(TrackKind::Audio, String::new());
    track.parameters = demuxer.input.stream(index)?.parameters().clone();
    let mut decoder = AudioDecoder::new(&track, None, &Log::default()).ok()?;
    while let Some(packet) = demuxer.read().ok()? {
        if packet.track() == index {
            decoder.decode(Some(&packet)).ok()?;
        }
    }
    Some(decoder.formats)
}

fn file(stream: &Stream, kind: TrackKind) -> Vec<u8> {
    // SAFETY: the stream owns these bytes.
    unsafe {
        let raw = stream.as_ptr();
        let (cover, codec) = (&(*raw).attached_pic, &*(*raw).codecpar);
        let (start, size) = match kind {
            TrackKind::Cover => (cover.data, cover.size),
            TrackKind::Attachment | TrackKind::Subtitles => (codec.extradata, codec.extradata_size),
            _ => return Vec::new(),
        };
        match size {
            1.. => std::slice::from_raw_parts(start, size as usize).into(),
            _ => Vec::new(),
        }
    }
}
