//! The boxes that MP4 and MOV files are made of, and the numbers in them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};

/// A big-endian number in the file.
#[derive(Clone, Copy)]
pub struct Field {
    pub at: u64,
    pub bytes: u64,
}

impl Field {
    pub fn read(self, mut file: &File) -> Result<u64> {
        let mut bytes = [0; 8];
        file.seek(SeekFrom::Start(self.at))?;
        file.read_exact(&mut bytes[8 - self.bytes as usize..])?;
        Ok(u64::from_be_bytes(bytes))
    }

    /// Too large a value becomes the largest that fits.
    pub fn encode(self, value: u64) -> Vec<u8> {
        let value = value.min(u64::MAX >> (64 - 8 * self.bytes));
        value.to_be_bytes()[8 - self.bytes as usize..].into()
    }

    pub fn write(self, mut file: &File, value: u64) -> Result<()> {
        file.seek(SeekFrom::Start(self.at))?;
        Ok(file.write_all(&self.encode(value))?)
    }

    /// The field of `bytes` bytes that follows this one.
    pub fn then(self, bytes: u64) -> Self {
        Self {
            at: self.at.saturating_add(self.bytes),
            bytes,
        }
    }
}

#[derive(Clone)]
pub struct Atom {
    pub kind: [u8; 4],
    pub start: u64,
    pub body: Range<u64>,
}

impl Atom {
    pub fn children(&self, file: &File) -> Result<Vec<Self>> {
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

    pub fn child(&self, file: &File, kind: &[u8; 4]) -> Result<Self> {
        let child = self
            .children(file)?
            .into_iter()
            .find(|atom| atom.kind == *kind);
        child.with_context(|| format!("it has no {} box", kind.escape_ascii()))
    }

    pub fn descendant(&self, file: &File, path: &[&[u8; 4]]) -> Result<Self> {
        path.iter()
            .try_fold(self.clone(), |atom, kind| atom.child(file, kind))
    }

    /// The numbers of `bytes` bytes that fill the body, after its first `skip` bytes.
    pub fn numbers(&self, file: &File, skip: u64, bytes: u64) -> Result<Vec<u64>> {
        let places = (self.body.start + skip..self.body.end).step_by(bytes as usize);
        places.map(|at| Field { at, bytes }.read(file)).collect()
    }

    /// The version and flags that start the body, and the width of times in that version.
    pub fn versioned(&self, file: &File) -> Result<(Field, u64)> {
        let head = Field {
            at: self.body.start,
            bytes: 4,
        };
        Ok((head, if head.read(file)? >> 24 == 0 { 4 } else { 8 }))
    }

    /// Of `mvhd`, `mdhd` or `tkhd`: the creation time, the time scale or track id, and the duration.
    pub fn header(&self, file: &File) -> Result<[Field; 3]> {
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

pub fn root(file: &File) -> Result<Atom> {
    Ok(Atom {
        kind: [0; 4],
        start: 0,
        body: 0..file.metadata()?.len(),
    })
}
