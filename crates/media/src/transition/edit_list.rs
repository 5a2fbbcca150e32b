//! Lays clips end to end with overlaps.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::pairing::pair;
use crate::features::{CAPTIONS, Place};
use crate::input::{Clip, Input, InputOptions};
use crate::log::Log;
use crate::stream::{Origin, StreamInfo};
use crate::time::{Length, MILLISECOND, Nanos, frame_count, frame_time, seconds};
use crate::track::TrackKind;
use crate::video::{Conformer, VideoFrame};

/// Encoders pad audio, and cameras stop it a moment after the picture. More than this is kept.
const MAX_CUT_AUDIO: Nanos = 100 * MILLISECOND;

#[derive(Clone)]
pub struct Part {
    pub name: PathBuf,
    pub input: Input,
    /// The frames of the output that it is seen or heard in. At most two parts overlap.
    pub span: Range<i64>,
    /// Those in which its picture moves. The first or last frame stands still for audio outside them.
    pub picture: Range<i64>,
    /// How many of them it shares with the part before, and with the part after.
    pub overlaps: [i64; 2],
    /// The time in the clip at which its picture begins.
    pub start: Nanos,
    /// The indices of the output's tracks, by those of its own.
    pub tracks: BTreeMap<usize, usize>,
}

#[derive(Clone)]
pub struct EditList {
    pub parts: Vec<Part>,
    /// Describes the output, which takes after the first clip.
    pub info: StreamInfo,
    /// Whether a clip of another shape is cropped, rather than given borders.
    pub crops: bool,
    /// Whether the list is one cut for a contact sheet, so that the clips go on after their parts.
    pub is_excerpt: bool,
}

impl EditList {
    /// `overlaps` has one length for all cuts, or one for each.
    pub fn new(names: &[PathBuf], overlaps: &[Nanos], crops: bool, log: &Log) -> Result<Self> {
        let mut list = None;
        for (index, path) in names.iter().enumerate() {
            let overlap = |cut: usize| {
                (1..names.len())
                    .contains(&cut)
                    .then(|| overlaps[(cut - 1) % overlaps.len()])
            };
            let mut add = || {
                let (input, log) = (Input::named(path, false)?.rereadable()?, log.about(path));
                let own = Clip::open(&input, &InputOptions::default(), &log)?.info;
                let list = list.get_or_insert_with(|| {
                    let mut info = own.clone();
                    (info.tracks, info.metadata.chapters) = Default::default();
                    Self {
                        parts: Vec::new(),
                        info,
                        crops,
                        is_excerpt: false,
                    }
                });
                list.add(path, input, own, [overlap(index), overlap(index + 1)], &log)
            };
            add().with_context(|| path.display().to_string())?;
        }
        let mut list = list.context("there are no clips")?;
        list.info.length = Length::known(Some(frame_time(list.frames(), list.info.rate)));
        // A chapter ends where one of the next clip begins.
        let chapters = &mut list.info.metadata.chapters;
        chapters.sort_by_key(|(span, _)| span.start);
        for next in 1..chapters.len() {
            chapters[next - 1].0.end = chapters[next - 1].0.end.min(chapters[next].0.start);
        }
        Ok(list)
    }

    fn add(
        &mut self,
        name: &Path,
        input: Input,
        own: StreamInfo,
        overlaps: [Option<Nanos>; 2],
        log: &Log,
    ) -> Result<()> {
        ensure!(
            !matches!(own.origin, Origin::Still),
            "it is a still; make a clip of it first, with `render --duration`"
        );
        let (rate, duration) = (
            self.info.rate,
            own.length.get().context("its length is unknown")?,
        );
        let audio = Vec::from_iter(
            own.tracks
                .iter()
                .filter(|track| track.kind == TrackKind::Audio),
        );
        let early = audio.iter().map(|track| -track.start).max();
        let late = audio
            .first()
            .and_then(|_| Some((**own.audio_end)? - duration));
        let [lead, tail] = [early, late].map(|time| {
            let time = time.filter(|&time| time > MAX_CUT_AUDIO);
            time.map_or(0, |time| frame_count(time + frame_time(1, rate) / 2, rate))
        });
        let [before, after] =
            overlaps.map(|time| time.map_or(0, |time| frame_count(time, rate).max(1)));
        let first = self.parts.last().map_or(0, |last| last.span.end - before);
        let picture = first + lead..first + lead + frame_count(duration, rate).max(1);
        let span = first..picture.end + tail;

        let length = if after > 0 { span.end } else { picture.end } - first;
        let has = seconds(frame_time(length, rate));
        // Rounding to frames can make overlaps too long that fit as they were asked for.
        let asked = Some(seconds(overlaps.iter().flatten().sum())).filter(|&asked| asked > has);
        let needs = asked.unwrap_or(seconds(frame_time(before + after, rate)));
        ensure!(
            length > 1 || before == 0 || after == 0,
            "it has one frame, and needs one for each of its two cuts"
        );
        ensure!(
            length >= before + after,
            "it lasts {has:.2} s, which is shorter than the {needs:.2} s that it must overlap ({length} and {} frames); lower --duration",
            before + after,
        );
        let [start, offset, end] =
            [first, picture.start, span.end].map(|index| frame_time(index, rate));
        let chapters = own.metadata.chapters.iter().map(|(own, title)| {
            let [start, end] =
                [own.start, own.end].map(|time| time.saturating_add(offset).clamp(start, end));
            (start..end, title.clone())
        });
        self.info.metadata.chapters.extend(chapters);
        // The encoder must be one that holds them.
        (self.info.inventory).add(own.features().take(&Place::SideData.with(CAPTIONS)));
        self.parts.push(Part {
            name: name.into(),
            overlaps: [before, after],
            start: 0,
            tracks: pair(&mut self.info.tracks, &own.tracks, log),
            input,
            span,
            picture,
        });
        Ok(())
    }

    /// Brings a clip's frame to the output's size, format and colours.
    pub(crate) fn conform(
        &self,
        frame: VideoFrame,
        conformer: &mut Conformer,
    ) -> Result<VideoFrame> {
        conformer.fit(frame, &self.info.first.format().warpable(), self.crops)
    }

    /// The last clip's audio can go on after them.
    pub fn frames(&self) -> i64 {
        self.parts
            .last()
            .map_or(0, |last| last.picture.end.min(last.span.end))
    }

    /// When the part `index` overlaps the next.
    pub fn overlap(&self, index: usize) -> Range<Nanos> {
        let time = |frame| frame_time(frame, self.info.rate);
        time(self.parts[index + 1].span.start)..time(self.parts[index].span.end)
    }

    /// Just the picture of the overlap after the part `index`.
    pub fn cut(&self, index: usize) -> Self {
        let mut parts = self.parts[index..index + 2].to_vec();
        let (start, frames) = (parts[1].span.start, parts[1].overlaps[0]);
        for part in &mut parts {
            let first = start.clamp(part.picture.start, part.picture.end - 1);
            part.start = frame_time(first - part.picture.start, self.info.rate);
            (part.span, part.picture) = (0..frames, first - start..part.picture.end - start);
            part.tracks.clear();
        }
        let mut list = self.clone();
        (list.parts, list.is_excerpt) = (parts, true);
        list.info.tracks.clear();
        list
    }
}
