//! Lays clips end to end with overlaps, and names what fitting them to the first one loses.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::input::{Clip, Input, InputOptions};
use crate::log::Log;
use crate::stream::{Origin, StreamInfo, Track};
use crate::time::{Length, Nanos, frame_count, frame_time, seconds};

#[derive(Clone)]
pub struct Part {
    pub name: PathBuf,
    pub input: Input,
    /// The frames of the output that it is seen in. At most two parts overlap.
    pub span: Range<i64>,
    /// How many of them it shares with the part before, and with the part after.
    pub overlaps: [i64; 2],
    /// The time in the clip at which that begins.
    pub start: Nanos,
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
        let (mut list, mut has_audio) = (None, false);
        for (index, path) in names.iter().enumerate() {
            let (name, input) = (path.display(), Input::named(path, false)?.rereadable()?);
            let clip = Clip::open(&input, &InputOptions::default(), &log.about(path))
                .with_context(|| name.to_string())?;
            ensure!(
                !matches!(clip.info.origin, Origin::Still(_)),
                "{name} is a still; make a clip of it first, with `render --duration`"
            );
            let Self { parts, info, .. } = list.get_or_insert_with(|| Self {
                parts: Vec::new(),
                info: clip.info.clone(),
                crops,
                is_excerpt: false,
            });
            let duration = (clip.info.length.get())
                .with_context(|| format!("the length of {name} is unknown"))?;
            let overlap = |cut: usize| {
                (1..names.len())
                    .contains(&cut)
                    .then(|| overlaps[(cut - 1) % overlaps.len()])
            };
            let times = [overlap(index), overlap(index + 1)];
            let [before, after] =
                times.map(|time| time.map_or(0, |time| frame_count(time, info.rate).max(1)));
            let length = frame_count(duration, info.rate);
            ensure!(
                length >= before + after,
                "{name} lasts {:.2} s, which is shorter than the {:.2} s that it must overlap ({length} and {} frames); lower --duration",
                seconds(duration),
                seconds(times.into_iter().flatten().sum()),
                before + after,
            );
            has_audio |= clip.info.audio().is_some();
            let first = parts.last().map_or(0, |last| last.span.end - before);
            parts.push(Part {
                name: path.clone(),
                input,
                span: first..first + length,
                overlaps: [before, after],
                start: 0,
            });
        }
        let mut list = list.context("there are no clips")?;
        list.info.tracks = Vec::from_iter(has_audio.then(Track::mixed_audio));
        list.info.length = Length::known(Some(frame_time(list.frames(), list.info.rate)));
        list.info.metadata.chapters.clear();
        Ok(list)
    }

    pub fn frames(&self) -> i64 {
        self.parts.last().map_or(0, |last| last.span.end)
    }

    /// Just the picture of the overlap after the part `index`.
    pub fn cut(&self, index: usize) -> Self {
        let mut parts = self.parts[index..index + 2].to_vec();
        let (start, frames) = (parts[1].span.start, parts[1].overlaps[0]);
        for part in &mut parts {
            part.start = frame_time(start - part.span.start, self.info.rate);
            part.span = 0..frames;
        }
        let mut list = self.clone();
        (list.parts, list.is_excerpt) = (parts, true);
        list.info.tracks.clear();
        list
    }
}

/// `model` describes the output.
pub(super) fn warn_of_losses(own: &StreamInfo, model: &StreamInfo, path: &Path, log: &Log) {
    let (name, audio) = (path.display(), own.audio());
    for track in own
        .tracks
        .iter()
        .filter(|track| Some(track.index) != audio.map(|audio| audio.index))
    {
        log.warn(format!("{} of {name} is left out", track.name));
    }
    if audio.is_some_and(|audio| audio.channels() > 2) {
        log.warn(format!("the audio of {name} is mixed down to stereo"));
    }
    if !own.metadata.chapters.is_empty() {
        log.warn(format!("the chapters of {name} are left out"));
    }
    for loss in (own.first.format()).losses_in(own.native, &model.first.format()) {
        log.warn(format!(
            "{name} is fitted to the first clip, and loses {loss}"
        ));
    }
}
