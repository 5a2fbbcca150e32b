//! Finds files that are shorter than their headers say. Demuxers play what there is.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use anyhow::{Result, ensure};

use super::description::matroska;
use super::description::mp4::{self, BoxReader};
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
        [[0x1a, 0x45, 0xdf, 0xa3], _] => matroska::segment(&mut &*file)
            .filter(|range| !range.is_empty())
            .map_or(0, |range| range.end),
        [[b'R', b'I', b'F', b'F'], size] if *size != [0xff; 4] => {
            8 + u64::from(u32::from_le_bytes(*size))
        }
        [[b'D', b'K', b'I', b'F'], _] => ivf_length(file, length)?,
        [[b'O', b'g', b'g', b'S'], _] if !has_last_ogg_page(file, length)? => {
            log.warn(NO_END);
            0
        }
        [_, kind] if mp4::is_of_movie(&String::from_utf8_lossy(kind)) => {
            let boxes = BoxReader(BufReader::new(file)).top();
            let last = boxes.iter().rfind(|child| mp4::is_of_movie(&child.kind));
            last.map_or(0, |child| child.body.end)
        }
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
