//! The boxes of MP4, MOV, AVIF and HEIC.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use mp4_atom::{Atom, Clap, Header, ReadFrom};

use super::parts::{Description, TrackDescription};
use crate::features::{Feature, Place};
use crate::video::Crop;

/// A box, as its header describes it.
#[derive(Clone)]
pub struct Mp4Box {
    pub kind: String,
    /// Where in the file its content lies. It can reach beyond its parent.
    pub body: Range<u64>,
}

pub struct BoxReader<F>(pub F);

impl<F: Read + Seek> BoxReader<F> {
    /// The boxes that begin in `range`, up to the first that is malformed.
    pub fn boxes(&mut self, range: Range<u64>) -> Vec<Mp4Box> {
        let mut at = range.start;
        let next = || {
            (at < range.end.saturating_sub(7)).then_some(())?;
            self.0.seek(SeekFrom::Start(at)).ok()?;
            let header = Header::read_from(&mut self.0).ok()?;
            let start = self.0.stream_position().ok()?;
            at = (header.size).map_or(range.end, |size| start.saturating_add(size as u64));
            // The names are in Latin-1.
            let kind = String::from_iter(<[u8; 4]>::from(header.kind).map(char::from));
            let body = start..at;
            (!kind.contains(char::is_control)).then_some(Mp4Box { kind, body })
        };
        std::iter::from_fn(next).collect()
    }

    pub fn top(&mut self) -> Vec<Mp4Box> {
        let length = self.0.seek(SeekFrom::End(0)).unwrap_or(0);
        self.boxes(0..length)
    }

    /// Those that follow the first `skipped` bytes of `parent`.
    pub fn children(&mut self, parent: &Mp4Box, skipped: u64) -> Vec<Mp4Box> {
        let mut boxes = self.boxes(parent.body.start + skipped..parent.body.end);
        boxes.retain(|child| child.body.end <= parent.body.end);
        boxes
    }

    /// Fewer than were asked for, if the file ends.
    pub fn bytes(&mut self, range: Range<u64>) -> Vec<u8> {
        let (mut bytes, count) = (Vec::new(), range.end.saturating_sub(range.start));
        let _ = (self.0.seek(SeekFrom::Start(range.start)))
            .and_then(|_| self.0.by_ref().take(count).read_to_end(&mut bytes));
        bytes
    }

    /// The first of its kind among `boxes`.
    pub fn decode<T: Atom>(&mut self, boxes: &[Mp4Box]) -> Option<T> {
        let found = find(boxes, &T::KIND.to_string())?;
        T::decode_body(&mut &self.bytes(found.body.clone())[..]).ok()
    }

    fn word(&mut self, at: u64) -> u32 {
        u32::from_be_bytes(self.bytes(at..at + 4).try_into().unwrap_or_default())
    }

    pub fn feature(&mut self, own: &Mp4Box) -> Feature {
        Place::Box.with(match &*own.kind {
            "uuid" => format!("uuid {:08x}", self.word(own.body.start)),
            kind => kind.into(),
        })
    }

    /// The children of `parent`, with their own children in place of those that only group others.
    fn leaves(&mut self, parent: &Mp4Box, skipped: u64) -> Vec<Mp4Box> {
        let children = self.children(parent, skipped);
        let open = |child: Mp4Box| match &*child.kind {
            "udta" | "vexu" => self.children(&child, 0),
            _ => vec![child],
        };
        children.into_iter().flat_map(open).collect()
    }

    pub fn describe(&mut self) -> Description {
        let (mut description, mut top) = (Description::default(), self.top());
        let length = self.0.seek(SeekFrom::End(0)).unwrap_or(0);
        top.retain(|child| child.body.end <= length || is_of_movie(&child.kind));
        let end = top.last().map_or(0, |last| last.body.end.min(length));
        let rest = self.bytes(end..end + 4096);
        if rest.iter().skip(8).any(|&byte| byte != 0) {
            description.features.push(Place::Content.with("trailer"));
        }
        for child in top {
            let boxes = match &*child.kind {
                "moov" => self.leaves(&child, 0),
                "meta" => self.children(&child, 4),
                _ => vec![child],
            };
            for child in boxes {
                match &*child.kind {
                    "trak" => description.tracks.extend(self.track(&child)),
                    _ => description.features.push(self.feature(&child)),
                }
            }
        }
        description
    }

    /// With its id.
    fn track(&mut self, track: &Mp4Box) -> Option<(usize, TrackDescription)> {
        let mut boxes = self.leaves(track, 0);
        let header = find(&boxes, "tkhd")?.body.start;
        let has_long_times = self.word(header) >> 24 == 1;
        let id = self.word(header + if has_long_times { 20 } else { 12 });
        let media = self.children(find(&boxes, "mdia")?, 0);
        let handler = self.word(find(&media, "hdlr")?.body.start + 8);
        let information = self.children(find(&media, "minf")?, 0);
        let tables = self.children(find(&information, "stbl")?, 0);
        let entries = self.children(find(&tables, "stsd")?, 8);
        boxes.retain(|child| child.kind != "mdia");
        for entry in &entries {
            // The fields before an entry's boxes. QuickTime's later versions of audio have more.
            let skipped = match (
                &handler.to_be_bytes(),
                self.word(entry.body.start + 8) >> 16,
            ) {
                (b"vide" | b"pict", _) => 78,
                (b"soun", 1) => 44,
                (b"soun", 2) => 64,
                (b"soun", _) => 28,
                _ => continue,
            };
            boxes.extend(self.leaves(entry, skipped));
        }
        let size = self.word(entries.first()?.body.start + 24);
        let title = find(&boxes, "name").map(|name| self.bytes(name.body.clone()));
        let title = title.map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', ""));
        let description = TrackDescription {
            features: boxes.iter().map(|child| self.feature(child)).collect(),
            crop: (self.decode(&boxes)).and_then(|clap| crop(&clap, [size >> 16, size & 0xffff])),
            title: title.filter(|title| !title.is_empty()),
            gamma: find(&boxes, "gama")
                .map(|child| f64::from(self.word(child.body.start)) / 65536.0),
            has_changes: entries.len() > 1,
        };
        Some((id as usize, description))
    }
}

pub fn find<'a>(boxes: &'a [Mp4Box], kind: &str) -> Option<&'a Mp4Box> {
    boxes.iter().find(|child| child.kind == kind)
}

/// Whether a movie cannot do without such a box. Phones append data of their own.
pub fn is_of_movie(kind: &str) -> bool {
    matches!(kind, "ftyp" | "moov" | "moof" | "mdat" | "wide")
}

/// A clean aperture gives its size, and how far its middle lies from that of a picture of size `whole`.
pub fn crop(clap: &Clap, whole: [u32; 2]) -> Option<Crop> {
    let over = |numerator: f64, denominator: u32| numerator / f64::from(denominator.max(1));
    let size = [
        over(
            clap.clean_aperture_width_n.into(),
            clap.clean_aperture_width_d,
        ),
        over(
            clap.clean_aperture_height_n.into(),
            clap.clean_aperture_height_d,
        ),
    ];
    let offset = [
        over(clap.horiz_off_n.into(), clap.horiz_off_d),
        over(clap.vert_off_n.into(), clap.vert_off_d),
    ];
    let corner = [0, 1].map(|axis| (f64::from(whole[axis]) - size[axis]) / 2.0 + offset[axis]);
    Crop::new(
        corner.map(|at| at as u32),
        size.map(|side| side.round() as u32),
        whole,
    )
}
