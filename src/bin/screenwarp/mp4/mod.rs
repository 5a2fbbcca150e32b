//! The few fields of MP4 and MOV headers that GStreamer 1.22 reads or writes wrongly.
//!
//! They are changed where they lie, so every other byte of the file stays as it is.

mod atom;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::packet::{Nanos, SECOND};
use atom::{Atom, Field, root};

/// From 1904, where MP4 counts from, to 1970.
const EPOCH_SECONDS: i64 = 2_082_844_800;
/// The media time of an edit that shows nothing, in either width.
const EMPTY_EDITS: [u64; 2] = [u32::MAX as u64, u64::MAX];

/// Among the flags of `tkhd`.
const ENABLED: u64 = 1;

/// How long the file would be if its media were all there; `None` if it is not an MP4 or MOV.
pub fn declared_length(file: &File) -> Result<Option<u64>> {
    let atoms = root(file)?.children(file)?;
    let is_movie = |atom: &Atom| matches!(&atom.kind, b"ftyp" | b"moov" | b"mdat" | b"wide");
    let atoms = atoms.iter().filter(|_| atoms.first().is_some_and(is_movie));
    Ok(atoms
        .filter(|atom| is_movie(atom) || atom.kind == *b"moof")
        .map(|atom| atom.body.end)
        .max())
}

/// The part of a track's media that is shown, and how long after the movie's start.
#[derive(Clone, Debug)]
pub struct Edit {
    pub delay: Nanos,
    pub media: Range<Nanos>,
    /// Bytes to put at these offsets so that a reader sees all of the media, and no edit.
    pub disguise: [(u64, Vec<u8>); 2],
}

#[derive(Clone, Copy)]
pub struct Timecode {
    /// Since midnight.
    pub frames: u32,
    pub drops_frames: bool,
}

pub struct Track {
    pub id: u64,
    pub handler: [u8; 4],
    pub is_enabled: bool,
    atom: Atom,
    timescale: u64,
    /// The duration and the media time of each edit.
    edits: Vec<[Field; 2]>,
}

pub struct Movie {
    file: File,
    atom: Atom,
    header: [Field; 3],
    timescale: u64,
    pub tracks: Vec<Track>,
}

impl Movie {
    pub fn open(file: File) -> Result<Self> {
        let moov = root(&file)?.child(&file, b"moov")?;
        let header = moov.child(&file, b"mvhd")?.header(&file)?;
        let atoms = moov
            .children(&file)?
            .into_iter()
            .filter(|atom| atom.kind == *b"trak");
        Ok(Self {
            timescale: header[1].read(&file)?.max(1),
            tracks: atoms
                .map(|atom| Track::new(&file, atom))
                .collect::<Result<_>>()?,
            atom: moov,
            header,
            file,
        })
    }

    /// `None` unless the track shows one stretch of its media.
    pub fn edit(&self, track: &Track) -> Option<Edit> {
        let read = |[duration, media]: [Field; 2]| {
            Some((
                to_nanos(duration.read(&self.file).ok()?, self.timescale),
                media.read(&self.file).ok()?,
            ))
        };
        let edits: Vec<_> = track
            .edits
            .iter()
            .copied()
            .map(read)
            .collect::<Option<_>>()?;
        let (delay, (duration, start)) = match edits[..] {
            [shown] => (0, shown),
            [(delay, empty), shown] if EMPTY_EDITS.contains(&empty) => (delay, shown),
            _ => return None,
        };
        if duration == 0 || EMPTY_EDITS.contains(&start) {
            return None;
        }
        let start = to_nanos(start, track.timescale);
        let list = track.atom.child(&self.file, b"edts").ok()?;
        // `qtdemux` stops at the movie's length, but skips tracks that are a lot shorter than that.
        let [.., length] = self.header;
        let ticks = to_ticks(start + duration, self.timescale).saturating_mul(2);
        Some(Edit {
            delay,
            media: start..start + duration,
            disguise: [
                (list.start + 4, b"free".into()),
                (length.at, length.encode(ticks)),
            ],
        })
    }

    /// Android's location, or Apple's list of location, make and model.
    pub fn has_camera_tags(&self) -> bool {
        [[b"udta", b"\xa9xyz"], [b"meta", b"keys"]]
            .iter()
            .any(|path| self.atom.descendant(&self.file, path).is_ok())
    }

    /// The boxes that say how the track is coded.
    pub fn description(&self, track: &Track) -> Result<Vec<u8>> {
        let mut file = &self.file;
        let (body, mut bytes) = (
            track.sample_table(file)?.child(file, b"stsd")?.body,
            Vec::new(),
        );
        file.seek(SeekFrom::Start(body.start))?;
        file.take((body.end - body.start).min(1 << 16))
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Whether a style box follows the text of any cue.
    pub fn has_styled_text(&self, track: &Track) -> Result<bool> {
        let file = &self.file;
        for cue in track.samples(file)? {
            let length = Field {
                at: cue.start,
                bytes: 2,
            };
            let kind = length.then(length.read(file)?).then(4).then(4);
            if kind.at < cue.end && (kind.read(file)? as u32).to_be_bytes() == *b"styl" {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a `tmcd` track says of the first frame.
    pub fn timecode(&self, track: &Track) -> Result<Timecode> {
        let file = &self.file;
        let table = track.sample_table(file)?;
        let flags = Field {
            at: table.child(file, b"stsd")?.body.start + 28,
            bytes: 4,
        };
        let at = *track.chunks(file)?.first().context("it is empty")?;
        Ok(Timecode {
            frames: Field { at, bytes: 4 }.read(file)? as u32,
            drops_frames: flags.read(file)? & 1 == 1,
        })
    }

    /// Hides the first `hidden` of a track, and shows `shown` of it, or else all the rest.
    pub fn trim(&self, track: &Track, hidden: Nanos, shown: Option<Nanos>) -> Result<()> {
        let file = &self.file;
        let [duration, media] = *track.edits.last().context("a track has no edit list")?;
        media.write(file, media.read(file)? + to_ticks(hidden, track.timescale))?;
        let rest = duration
            .read(file)?
            .saturating_sub(to_ticks(hidden, self.timescale));
        duration.write(
            file,
            shown.map_or(rest, |shown| to_ticks(shown, self.timescale)),
        )
    }

    /// Players then offer the track as an alternative to the others of its kind.
    pub fn disable(&self, track: &Track) -> Result<()> {
        let file = &self.file;
        let (flags, _) = track.atom.child(file, b"tkhd")?.versioned(file)?;
        flags.write(file, flags.read(file)? & !ENABLED)?;
        for other in self
            .tracks
            .iter()
            .filter(|other| other.handler == track.handler)
        {
            let [.., duration] = other.atom.child(file, b"tkhd")?.header(file)?;
            let alternate_group = duration.then(8).then(2).then(2);
            alternate_group.write(file, if track.handler == *b"soun" { 1 } else { 2 })?;
        }
        Ok(())
    }

    /// Makes the headers' durations agree with the edit lists, and sets the date, if it is known.
    pub fn finish(&self, unix_time: Option<i64>) -> Result<()> {
        let file = &self.file;
        let created = unix_time.map_or(0, |time| (time + EPOCH_SECONDS).max(0) as u64);
        let mut longest = 0;
        for track in &self.tracks {
            let [track_created, _, duration] = track.atom.child(file, b"tkhd")?.header(file)?;
            let [media_created, ..] = track
                .atom
                .child(file, b"mdia")?
                .child(file, b"mdhd")?
                .header(file)?;
            if !track.edits.is_empty() {
                let edits = track.edits.iter().map(|[duration, _]| duration.read(file));
                duration.write(file, edits.sum::<Result<_>>()?)?;
            }
            longest = longest.max(duration.read(file)?);
            track_created.write(file, created)?;
            media_created.write(file, created)?;
        }
        self.header[0].write(file, created)?;
        self.header[2].write(file, longest)
    }
}

impl Track {
    fn new(file: &File, atom: Atom) -> Result<Self> {
        let media = atom.child(file, b"mdia")?;
        let (handler, _) = media.child(file, b"hdlr")?.versioned(file)?;
        let mut edits = Vec::new();
        if let Ok(list) = atom
            .child(file, b"edts")
            .and_then(|edits| edits.child(file, b"elst"))
        {
            let (head, width) = list.versioned(file)?;
            let mut last = head.then(4);
            for _ in 0..last.read(file)? {
                let duration = last.then(width);
                edits.push([duration, duration.then(width)]);
                last = duration.then(width).then(4);
                ensure!(
                    last.at < list.body.end && last.read(file).is_ok(),
                    "an edit list is cut short"
                );
            }
        }
        let header = atom.child(file, b"tkhd")?;
        Ok(Self {
            id: header.header(file)?[1].read(file)?,
            is_enabled: header.versioned(file)?.0.read(file)? & ENABLED != 0,
            handler: (handler.then(4).then(4).read(file)? as u32).to_be_bytes(),
            timescale: media.child(file, b"mdhd")?.header(file)?[1]
                .read(file)?
                .max(1),
            edits,
            atom,
        })
    }

    fn sample_table(&self, file: &File) -> Result<Atom> {
        self.atom.descendant(file, &[b"mdia", b"minf", b"stbl"])
    }

    /// The file offset of each run of samples.
    fn chunks(&self, file: &File) -> Result<Vec<u64>> {
        let table = self.sample_table(file)?;
        match table.child(file, b"co64") {
            Ok(list) => list.numbers(file, 8, 8),
            Err(_) => table.child(file, b"stco")?.numbers(file, 8, 4),
        }
    }

    /// Where each sample lies; none if they all have one size.
    fn samples(&self, file: &File) -> Result<Vec<Range<u64>>> {
        let table = self.sample_table(file)?;
        let mut sizes = table
            .child(file, b"stsz")?
            .numbers(file, 12, 4)?
            .into_iter();
        let runs = table.child(file, b"stsc")?.numbers(file, 8, 4)?;
        let mut runs = runs.as_chunks::<3>().0.iter().peekable();
        let (mut samples, mut per_chunk) = (Vec::new(), 0);
        for (number, mut at) in (1..).zip(self.chunks(file)?) {
            if let Some([_, count, _]) = runs.next_if(|[first, ..]| *first <= number) {
                per_chunk = *count as usize;
            }
            for size in sizes.by_ref().take(per_chunk) {
                samples.push(at..at.saturating_add(size));
                at = at.saturating_add(size);
            }
        }
        Ok(samples)
    }
}

/// Limited, so that two of them can be added.
fn to_nanos(ticks: u64, timescale: u64) -> Nanos {
    (u128::from(ticks) * SECOND as u128 / u128::from(timescale)).min(1 << 61) as Nanos
}

fn to_ticks(time: Nanos, timescale: u64) -> u64 {
    (time as f64 * timescale as f64 / SECOND as f64).round() as u64
}
