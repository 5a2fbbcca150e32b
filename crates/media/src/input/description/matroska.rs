//! The elements that describe the tracks of Matroska and WebM.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use webm_iterable::WebmIterator;
use webm_iterable::iterator::AllowableErrors;
use webm_iterable::matroska_spec::{Master, MatroskaSpec as Element};

use super::parts::{Description, TrackDescription};
use crate::features::Place;
use crate::time::rate;
use crate::video::Crop;

const TRACKS: u64 = 0x1654_ae6b;
const MAX_BYTES: usize = 64 << 20;

/// The id of the element at `at`, and where its content lies. An unknown size gives it none.
fn header(file: &mut (impl Read + Seek), at: u64) -> Option<(u64, Range<u64>)> {
    let mut bytes = [0; 12];
    file.seek(SeekFrom::Start(at)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    // The leading zeros of each number tell its length.
    let number = |at: usize| {
        let word = u64::from_be_bytes(*bytes.get(at..)?.first_chunk()?);
        let length = word.leading_zeros() as usize + 1;
        (length <= 8).then(|| (word >> (64 - 8 * length), length))
    };
    let (id, id_length) = number(0)?;
    let (size, size_length) = number(id_length)?;
    let (start, unknown) = (
        at + (id_length + size_length) as u64,
        (1 << (7 * size_length)) - 1,
    );
    Some((id, start..start + (size & unknown) % unknown))
}

/// Where the content of the segment lies, which is the element after the file's header.
pub fn segment(file: &mut (impl Read + Seek)) -> Option<Range<u64>> {
    let (_, first) = header(file, 0)?;
    let (id, content) = header(file, first.end)?;
    (id == 0x1853_8067).then_some(content)
}

pub fn describe(mut file: impl Read + Seek) -> Option<Description> {
    // An editor that makes the list of tracks longer moves it to the end.
    let mut at = segment(&mut file)?.start;
    let end = loop {
        match header(&mut file, at)? {
            (TRACKS, content) => break content.end,
            (_, content) => at = content.end,
        }
    };
    file.seek(SeekFrom::Start(at)).ok()?;
    let mut elements =
        WebmIterator::new(file.take(end - at), &[Element::TrackEntry(Master::Start)]);
    elements.allow_errors(&[AllowableErrors::InvalidTagIds]);
    elements.set_max_allowable_tag_size(Some(MAX_BYTES));
    let tracks = elements
        .map_while(Result::ok)
        .filter_map(|element| match element {
            Element::TrackEntry(Master::Full(children)) => Some(track(children)),
            _ => None,
        });
    Some(Description {
        tracks: tracks.enumerate().collect(),
        ..Description::default()
    })
}

fn track(elements: Vec<Element>) -> TrackDescription {
    let elements = elements.into_iter().flat_map(|element| match element {
        Element::Video(Master::Full(children)) | Element::Audio(Master::Full(children)) => children,
        Element::BlockAdditionMapping(Master::Full(mut children)) => {
            children.retain(|child| matches!(child, Element::BlockAddIDType(_)));
            children
        }
        other => vec![other],
    });
    let mut track = TrackDescription::default();
    // Each is across, and then down.
    let [mut whole, mut shown, mut corner, mut rest] = [[0; 2]; 4];
    for element in elements {
        let id = match element {
            Element::RawTag(id, _) => format!("{id:#x}"),
            Element::FlagEnabled(0) => "disabled".into(),
            Element::LanguageIETF(ref tag) if tag.contains('-') => "regional language".into(),
            Element::BlockAddIDType(kind @ ..256) => format!("BlockAddID {kind}"),
            Element::BlockAddIDType(kind) => {
                format!("BlockAddID {}", (kind as u32).to_be_bytes().escape_ascii())
            }
            _ => String::from_iter(format!("{element:?}").chars().take_while(|&c| c != '(')),
        };
        track.features.push(Place::Element.with(id));
        let (field, value) = match element {
            Element::PixelWidth(value) => (&mut whole[0], value),
            Element::PixelHeight(value) => (&mut whole[1], value),
            Element::DisplayWidth(value) => (&mut shown[0], value),
            Element::DisplayHeight(value) => (&mut shown[1], value),
            Element::PixelCropLeft(value) => (&mut corner[0], value),
            Element::PixelCropTop(value) => (&mut corner[1], value),
            Element::PixelCropRight(value) => (&mut rest[0], value),
            Element::PixelCropBottom(value) => (&mut rest[1], value),
            _ => continue,
        };
        *field = value.min(i16::MAX as u64) as u32;
    }
    let size = [0, 1].map(|axis| whole[axis].saturating_sub(corner[axis] + rest[axis]));
    // The displayed size is that of the cropped picture, which FFmpeg 5 does not know.
    let [across, down] = [shown[0] * size[1], shown[1] * size[0]].map(|side| side as i32);
    let aspect = (across > 0 && down > 0).then(|| rate(across, down));
    track.crop = Crop::new(corner, size, whole).map(|crop| Crop { aspect, ..crop });
    track
}
