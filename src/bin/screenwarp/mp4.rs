//! The few fields of MP4 and MOV headers that GStreamer 1.22 reads or writes wrongly.
//!
//! They are changed where they lie, so every other byte of the file stays as it is.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::packet::{Nanos, SECOND};

/// From 1904, where MP4 counts from, to 1970.
const EPOCH_SECONDS: i64 = 2_082_844_800;
/// The media time of an edit that shows nothing, in either width.
const EMPTY_EDITS: [u64; 2] = [u32::MAX as u64, u64::MAX];

/// A big-endian number in the file.
#[derive(Clone, Copy)]
struct Field {
    at: u64,
    bytes: u64,
}

impl Field {
    fn read(self, mut file: &File) -> Result<u64> {
        let mut bytes = [0; 8];
        file.seek(SeekFrom::Start(self.at))?;
        file.read_exact(&mut bytes[8 - self.bytes as usize..])?;
        Ok(u64::from_be_bytes(bytes))
    }

    /// Too large a value becomes the largest that fits.
    fn encode(self, value: u64) -> Vec<u8> {
        let value = value.min(u64::MAX >> (64 - 8 * self.bytes));
        value.to_be_bytes()[8 - self.bytes as usize..].into()
    }

    fn write(self, mut file: &File, value: u64) -> Result<()> {
        file.seek(SeekFrom::Start(self.at))?;
        Ok(file.write_all(&self.encode(value))?)
    }

    /// The field of `bytes` bytes that follows this one.
    fn then(self, bytes: u64) -> Self {
        Self {
            at: self.at + self.bytes,
            bytes,
        }
    }
}

#[derive(Clone)]
struct Atom {
    kind: [u8; 4],
    start: u64,
    body: Range<u64>,
}

impl Atom {
    fn children(&self, file: &File) -> Result<Vec<Self>> {
        let (mut atoms, mut start) = (Vec::new(), self.body.start);
        while start.saturating_add(8) <= self.body.end {
            let size = Field {
                at: start,
                bytes: 4,
            };
            let kind = size.then(4);
            let (header, size) = match size.read(file)? {
                0 => (8, self.body.end - start),
                1 => (16, kind.then(8).read(file)?),
                size => (8, size),
            };
            if size < header {
                break;
            }
            let end = start.saturating_add(size);
            let kind = (kind.read(file)? as u32).to_be_bytes();
            atoms.push(Self {
                kind,
                start,
                body: start + header..end,
            });
            start = end;
        }
        Ok(atoms)
    }

    fn child(&self, file: &File, kind: &[u8; 4]) -> Result<Self> {
        let child = self
            .children(file)?
            .into_iter()
            .find(|atom| atom.kind == *kind);
        child.with_context(|| format!("it has no {} box", kind.escape_ascii()))
    }

    /// The version and flags that start the body, and the width of times in that version.
    fn versioned(&self, file: &File) -> Result<(Field, u64)> {
        let head = Field {
            at: self.body.start,
            bytes: 4,
        };
        Ok((head, if head.read(file)? >> 24 == 0 { 4 } else { 8 }))
    }

    /// Of `mvhd`, `mdhd` or `tkhd`: the creation time, the time scale or track id, and the duration.
    fn header(&self, file: &File) -> Result<[Field; 3]> {
        let (head, width) = self.versioned(file)?;
        let created = head.then(width);
        let middle = created.then(width).then(4);
        let before_duration = if self.kind == *b"tkhd" {
            middle.then(4)
        } else {
            middle
        };
        Ok([created, middle, before_duration.then(width)])
    }
}

fn root(file: &File) -> Result<Atom> {
    Ok(Atom {
        kind: [0; 4],
        start: 0,
        body: 0..file.metadata()?.len(),
    })
}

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
    atom: Atom,
    timescale: u64,
    /// The duration and the media time of each edit.
    edits: Vec<[Field; 2]>,
}

pub struct Movie {
    file: File,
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

    /// What a `tmcd` track says of the first frame.
    pub fn timecode(&self, track: &Track) -> Result<Timecode> {
        let file = &self.file;
        let table = [b"mdia", b"minf", b"stbl"]
            .into_iter()
            .try_fold(track.atom.clone(), |atom, kind| atom.child(file, kind))?;
        let flags = Field {
            at: table.child(file, b"stsd")?.body.start + 28,
            bytes: 4,
        };
        let (chunks, width) = match table.child(file, b"co64") {
            Ok(chunks) => (chunks, 8),
            Err(_) => (table.child(file, b"stco")?, 4),
        };
        let at = chunks.versioned(file)?.0.then(4).then(width).read(file)?;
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
        Ok(Self {
            id: atom.child(file, b"tkhd")?.header(file)?[1].read(file)?,
            handler: (handler.then(4).then(4).read(file)? as u32).to_be_bytes(),
            timescale: media.child(file, b"mdhd")?.header(file)?[1]
                .read(file)?
                .max(1),
            edits,
            atom,
        })
    }
}

/// Limited, so that two of them can be added.
fn to_nanos(ticks: u64, timescale: u64) -> Nanos {
    (u128::from(ticks) * SECOND as u128 / u128::from(timescale)).min(1 << 61) as Nanos
}

fn to_ticks(time: Nanos, timescale: u64) -> u64 {
    (time as f64 * timescale as f64 / SECOND as f64).round() as u64
}
