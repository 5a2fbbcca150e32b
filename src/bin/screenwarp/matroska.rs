//! The few fields of Matroska and WebM headers that GStreamer 1.22 does not read or write.
//!
//! They are changed where they lie, so every other byte of the file stays as it is.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};

pub const MAGIC: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];

const SEGMENT: u64 = 0x1853_8067;
const INFO: u64 = 0x1549_a966;
const DATE: u64 = 0x4461;
const TRACKS: u64 = 0x1654_ae6b;
const TRACK: u8 = 0xae;
const TRACK_NUMBER: u64 = 0xd7;
const FLAG_DEFAULT: u8 = 0x88;
const FLAG_FORCED: u16 = 0x55aa;
const VOID: u8 = 0xec;

/// Headers lie at the start, and are far shorter than this.
const HEAD_BYTES: u64 = 1 << 20;

/// Whether a player picks a track unasked. Forced subtitles show even if subtitles are off.
#[derive(Clone, Copy, PartialEq)]
pub struct Flags {
    pub default: bool,
    pub forced: bool,
}

impl Default for Flags {
    fn default() -> Self {
        Self {
            default: true,
            forced: false,
        }
    }
}

pub struct Track<'a> {
    pub number: u64,
    pub flags: Flags,
    pub entry: &'a [u8],
}

struct Element {
    id: u64,
    start: usize,
    /// It may reach beyond the head, and has no end if the file was written live.
    body: Range<usize>,
}

/// The start of a file.
pub struct Head(Vec<u8>);

impl Head {
    pub fn read(mut file: &File) -> Result<Self> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(HEAD_BYTES).read_to_end(&mut bytes)?;
        Ok(Self(bytes))
    }

    /// How long the file would be if it were all there, if it says so.
    pub fn declared_length(&self) -> Option<u64> {
        let end = self.find(&[SEGMENT])?.body.end;
        (end != usize::MAX).then_some(end as u64)
    }

    /// There are none if this is another kind of file.
    pub fn tracks(&self) -> impl Iterator<Item = Track<'_>> {
        let list = self.find(&[SEGMENT, TRACKS]).map_or(0..0, |list| list.body);
        self.children(list).filter_map(|entry| {
            let value = |id| {
                let field = self
                    .children(entry.body.clone())
                    .find(|field| field.id == id)?;
                self.0.get(field.body).map(big_endian)
            };
            Some(Track {
                number: value(TRACK_NUMBER).filter(|_| entry.id == u64::from(TRACK))?,
                flags: Flags {
                    default: value(FLAG_DEFAULT.into()) != Some(0),
                    forced: value(FLAG_FORCED.into()) == Some(1),
                },
                entry: self.0.get(entry.body)?,
            })
        })
    }

    /// The muxer writes today's date if it is given none, which would pass for the recording date.
    pub fn remove_date(&self, file: &File) -> Result<()> {
        match self.find(&[SEGMENT, INFO, DATE]) {
            Some(date) => overwrite(file, date.start..date.body.end, Vec::new()),
            None => Ok(()),
        }
    }

    /// The muxer writes no flags. It gives sizes eight bytes each, so shorter ones make room.
    pub fn set_flags(&self, file: &File, flags: &[Flags]) -> Result<()> {
        if flags.iter().all(|flags| *flags == Flags::default()) {
            return Ok(());
        }
        let list = self.find(&[SEGMENT, TRACKS]).context("it has no tracks")?;
        ensure!(self.tracks().count() == flags.len(), "a track is missing");
        let mut bytes = Vec::new();
        for (track, flags) in self.tracks().zip(flags) {
            let mut entry = track.entry.to_vec();
            if !flags.default {
                entry.extend([FLAG_DEFAULT, 0x81, 0]);
            }
            if flags.forced {
                entry.extend(FLAG_FORCED.to_be_bytes());
                entry.extend([0x81, 1]);
            }
            let width = (entry.len() + 1).ilog2() as usize / 7 + 1;
            bytes.push(TRACK);
            bytes.extend(size(entry.len(), width));
            bytes.extend(entry);
        }
        overwrite(file, list.body, bytes)
    }

    fn find(&self, path: &[u64]) -> Option<Element> {
        let root = Element {
            id: 0,
            start: 0,
            body: 0..usize::MAX,
        };
        let root = self.0.starts_with(&MAGIC).then_some(root)?;
        path.iter().try_fold(root, |parent, &id| {
            self.children(parent.body).find(|child| child.id == id)
        })
    }

    fn children(&self, within: Range<usize>) -> impl Iterator<Item = Element> {
        let at = move |start| (start < within.end).then(|| self.element(start))?;
        std::iter::successors(at(within.start), move |last| at(last.body.end))
    }

    fn element(&self, start: usize) -> Option<Element> {
        // A number's leading zeros give its width.
        let number = |at: usize| {
            let zeros = self.0.get(at).filter(|first| **first != 0)?.leading_zeros();
            self.0.get(at..=at + zeros as usize)
        };
        let id = number(start)?;
        let size = number(start + id.len())?;
        let (body, unknown) = (start + id.len() + size.len(), (1 << (7 * size.len())) - 1);
        let size = Some(big_endian(size) & unknown).filter(|size| *size != unknown);
        let end = size.and_then(|size| body.checked_add(size.try_into().ok()?));
        Some(Element {
            id: big_endian(id),
            start,
            body: body..end.unwrap_or(usize::MAX),
        })
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |high, &low| high << 8 | u64::from(low))
}

fn size(value: usize, width: usize) -> Vec<u8> {
    (value as u64 | 1 << (7 * width)).to_be_bytes()[8 - width..].into()
}

/// Fills what `bytes` leave of `place` with an element that readers skip.
fn overwrite(mut file: &File, place: Range<usize>, mut bytes: Vec<u8>) -> Result<()> {
    let spare = place.len().saturating_sub(bytes.len() + 1);
    ensure!(spare > 0, "the header has no room");
    let width = spare.min(8);
    bytes.push(VOID);
    bytes.extend(size(spare - width, width));
    bytes.resize(place.len(), 0);
    file.seek(SeekFrom::Start(place.start as u64))?;
    Ok(file.write_all(&bytes)?)
}
