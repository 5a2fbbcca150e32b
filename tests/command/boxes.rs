//! Adds boxes to an MP4 whose index comes last, as phones and cameras have them.

/// The way to the first track's description of its H.264 video.
pub const VIDEO_ENTRY: &str = "moov trak mdia minf stbl stsd avc1";

pub fn new_box(kind: &str, body: &[u8]) -> Vec<u8> {
    [
        &(8 + body.len() as u32).to_be_bytes(),
        kind.as_bytes(),
        body,
    ]
    .concat()
}

pub fn words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// `path` names the boxes, with spaces between them, at the end of whose last `new` goes.
pub fn with_box(bytes: &[u8], path: &str, new: &[u8]) -> Vec<u8> {
    let (kind, rest) = path.split_once(' ').unwrap_or((path, ""));
    if kind.is_empty() {
        return [bytes, new].concat();
    }
    let (first, others) =
        bytes.split_at(u32::from_be_bytes(*bytes.first_chunk().unwrap()) as usize);
    if &first[4..8] != kind.as_bytes() {
        return [first, &with_box(others, path, new)].concat();
    }
    let (fields, children) = first[8..].split_at(if kind == "stsd" { 8 } else { 0 });
    [
        &new_box(kind, &[fields, &with_box(children, rest, new)].concat()),
        others,
    ]
    .concat()
}
