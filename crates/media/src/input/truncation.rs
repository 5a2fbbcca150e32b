//! Finds files that are shorter than their headers say. Demuxers play what there is.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Result, ensure};

use crate::log::Log;

const NO_END: &str = "it is damaged or cut short: its end is missing";
const TS_PACKET: u64 = 188;
const TS_SYNC: u8 = 0x47;

/// Bytes beyond the file's end read as zeros.
fn bytes<const N: usize>(mut file: &File, at: u64) -> Result<[u8; N]> {
    let mut found = Vec::new();
    file.seek(SeekFrom::Start(at))?;
    file.take(N as u64).read_to_end(&mut found)?;
    Ok(std::array::from_fn(|index| {
        found.get(index).copied().unwrap_or(0)
    }))
}

fn refuse(length: u64, declared: u64) -> Result<()> {
    ensure!(
        length >= declared,
        "the file is truncated: it has {length} bytes, and should have {declared}"
    );
    Ok(())
}

pub fn check(file: &File, log: &Log) -> Result<()> {
    let length = file.metadata()?.len();
    let start = bytes::<8>(file, 0)?;
    let declared = match start.as_chunks::<4>().0 {
        [[0x1a, 0x45, 0xdf, 0xa3], _] => matroska_length(file)?,
        [[b'R', b'I', b'F', b'F'], size] if *size != [0xff; 4] => {
            8 + u64::from(u32::from_le_bytes(*size))
        }
        [[b'D', b'K', b'I', b'F'], _] => ivf_length(file, length)?,
        [[b'O', b'g', b'g', b'S'], _] if !has_last_ogg_page(file, length)? => {
            log.warn(NO_END);
            0
        }
        [_, kind] if is_movie_atom(kind) => mp4_length(file, length)?,
        _ => 0,
    };
    refuse(length, declared)
}

/// A transport stream states no length, but ends with a whole packet. Other videos pass.
pub fn check_transport_stream(file: &File, log: &Log) -> Result<()> {
    let length = file.metadata()?.len();
    let has_packets = |first: u64, size: u64| {
        (0..3).all(|index| bytes(file, first + index * size).is_ok_and(|byte| byte == [TS_SYNC]))
    };
    let is_plain = has_packets(0, TS_PACKET);
    if is_plain && bytes(file, length - length % TS_PACKET)? == [TS_SYNC] {
        refuse(length, length.next_multiple_of(TS_PACKET))?;
    }
    // M2TS puts a timestamp before each packet.
    let is_regular = is_plain || has_packets(4, TS_PACKET + 4);
    let is_whole = is_plain || length % (TS_PACKET + 4) == 0;
    if is_regular && !(is_whole && bytes(file, length - TS_PACKET)? == [TS_SYNC]) {
        log.warn(NO_END);
    }
    Ok(())
}

/// Where the segment ends, which is the element after the header; 0 if that is not stated.
fn matroska_length(file: &File) -> Result<u64> {
    const ID_BYTES: u64 = 4;
    let mut end = 0;
    for id in [0x1a45_dfa3, 0x1853_8067] {
        // The size's leading zeros tell its own length. All ones mean that it is unknown.
        let word = u64::from_be_bytes(bytes(file, end + ID_BYTES)?);
        let width = (word.leading_zeros() + 1).min(8);
        let unknown = (1 << (7 * width)) - 1;
        let size = (word >> (64 - 8 * width)) & unknown;
        if size == unknown || u32::from_be_bytes(bytes(file, end)?) != id {
            return Ok(0);
        }
        end += ID_BYTES + u64::from(width) + size;
    }
    Ok(end)
}

/// Where the last frame that starts within `length` ends.
fn ivf_length(file: &File, length: u64) -> Result<u64> {
    const FILE_HEADER: u64 = 32;
    const FRAME_HEADER: u64 = 12;
    let mut end = FILE_HEADER;
    while end < length {
        match u32::from_le_bytes(bytes(file, end)?) {
            0 => break,
            size => end += FRAME_HEADER + u64::from(size),
        }
    }
    Ok(end)
}

/// Whether it ends with a whole page that is marked as the last.
fn has_last_ogg_page(file: &File, length: u64) -> Result<bool> {
    const MAX_PAGE: usize = 65307;
    const HEADER: usize = 27;
    const IS_LAST: u8 = 4;
    let tail = bytes::<MAX_PAGE>(file, length.saturating_sub(MAX_PAGE as u64))?;
    let tail = &tail[..length.min(MAX_PAGE as u64) as usize];
    Ok((0..tail.len().saturating_sub(HEADER))
        .map(|at| &tail[at..])
        .any(|page| {
            let sizes = page[HEADER..].iter().take(page[HEADER - 1].into());
            let end = || HEADER + sizes.map(|&size| 1 + usize::from(size)).sum::<usize>();
            page.starts_with(b"OggS") && page[5] & IS_LAST != 0 && end() == page.len()
        }))
}

fn is_movie_atom(kind: &[u8; 4]) -> bool {
    matches!(kind, b"ftyp" | b"moov" | b"moof" | b"mdat" | b"wide")
}

/// Where the last atom of the movie ends. Phones append data of their own after it.
fn mp4_length(file: &File, length: u64) -> Result<u64> {
    let (mut at, mut end) = (0, 0);
    while at + 8 <= length {
        let size = match u32::from_be_bytes(bytes(file, at)?) {
            1 => u64::from_be_bytes(bytes(file, at + 8)?),
            size => size.into(),
        };
        if size < 8 {
            break;
        }
        let kind = bytes(file, at + 4)?;
        at = at.saturating_add(size).min(u64::MAX / 2);
        end = if is_movie_atom(&kind) { at } else { end };
    }
    Ok(end)
}
