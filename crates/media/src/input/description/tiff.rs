//! TIFF's directories. EXIF data has them too, as does the index of a JPEG with several pictures.

use crate::features::{Feature, Place};
use crate::picture_metadata::{INCHES_PER_METRE, PictureMetadata};

/// Of `size` bytes, in the byte order that the header states.
fn number(tiff: &[u8], at: usize, size: usize) -> Option<usize> {
    let bytes = tiff.get(at..)?.get(..size)?.iter();
    let append = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
    match tiff.first_chunk()? {
        b"MM\0*" => Some(bytes.fold(0, append)),
        b"II*\0" => Some(bytes.rfold(0, append)),
        _ => None,
    }
}

struct Directory {
    /// Each has a tag, a count, and a value of four bytes or the place of a longer one.
    entries: Vec<[usize; 3]>,
    /// Where the place of the next directory is stored.
    link: usize,
}

impl Directory {
    const FIRST_LINK: usize = 4;

    fn read(tiff: &[u8], link: usize) -> Option<Self> {
        let start = number(tiff, link, 4).filter(|&start| start > 0)?;
        let link = start + 2 + 12 * number(tiff, start, 2)?;
        let entry = |at| {
            Some([
                number(tiff, at, 2)?,
                number(tiff, at + 4, 4)?,
                number(tiff, at + 8, 4)?,
            ])
        };
        let entries = (start + 2..link).step_by(12).map_while(entry).collect();
        Some(Self { entries, link })
    }

    fn get(&self, tag: usize) -> Option<[usize; 3]> {
        self.entries.iter().copied().find(|entry| entry[0] == tag)
    }
}

/// As [`super::picture::describe`].
pub fn describe(tiff: &[u8], metadata: &mut PictureMetadata) -> Option<Vec<Feature>> {
    let first = Directory::read(tiff, Directory::FIRST_LINK)?;
    let xmp = first
        .get(700)
        .and_then(|[_, length, start]| tiff.get(start..start + length));
    metadata.xmp = xmp.map(Vec::from);
    let density = |tag: usize| {
        let ([.., at], [.., unit]) = (first.get(tag)?, first.get(296)?);
        // The unit is a short number, in either half of its four bytes.
        let per_metre = [INCHES_PER_METRE, 100.0]
            .get((unit | unit >> 16).wrapping_sub(2) & 0xffff)
            .copied()?;
        Some(
            (number(tiff, at, 4)? as f64 / number(tiff, at + 4, 4)? as f64 * per_metre).round()
                as u32,
        )
    };
    metadata.density = density(282).zip(density(283)).map(Into::into);
    let pages = Directory::read(tiff, first.link).map(|_| Place::Content.with("pages"));
    let tags = (first.entries.iter()).map(|[tag, ..]| Place::TiffTag.with(tag.to_string()));
    Some(tags.chain(pages).collect())
}

/// The thumbnail would show the picture as it was. Nothing moves, as makers' notes point into the data.
pub fn erase_thumbnail(exif: &mut [u8]) -> Option<()> {
    let link = Directory::read(exif, Directory::FIRST_LINK)?.link;
    let second = Directory::read(exif, link)?;
    exif[link..link + 4].fill(0);
    let ([.., start], [.., length]) = (second.get(0x201)?, second.get(0x202)?);
    exif.get_mut(start..start + length)
        .map(|bytes| bytes.fill(0))
}

/// Whether the further pictures that a JPEG's MPF index lists are a camera's copies of the first.
pub fn lists_only_previews(index: &[u8]) -> bool {
    let list =
        Directory::read(index, Directory::FIRST_LINK).and_then(|directory| directory.get(0xb002));
    list.is_some_and(|[_, length, start]| {
        let mut entries = (start..start + length).step_by(16).skip(1);
        entries.all(|at| number(index, at, 4).is_some_and(|kind| kind >> 16 & 0xff == 1))
    })
}
