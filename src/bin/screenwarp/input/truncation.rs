//! Finds files that were cut short. Demuxers play what there is, and report success.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use anyhow::{Result, ensure};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::{matroska, mp4};

const TS_PACKET: usize = 188;
const TS_SYNC: u8 = 0x47;

pub fn check(mut file: &File) -> Result<()> {
    let length = file.metadata()?.len();
    let mut start = Vec::new();
    file.rewind()?;
    file.take(512).read_to_end(&mut start)?;
    let declared = match start.as_chunks::<4>().0 {
        [matroska::MAGIC, ..] => matroska::Head::read(file)?.declared_length(),
        [[b'R', b'I', b'F', b'F'], size, ..] if *size != [0xff; 4] => {
            Some(8 + u64::from(u32::from_le_bytes(*size)))
        }
        [[b'D', b'K', b'I', b'F'], ..] => Some(ivf_length(file, length)?),
        [[0xff, 0xd8, 0xff, _], ..] => {
            ensure!(
                !is_cut_jpeg(file)?,
                "the file is truncated: the picture has no end"
            );
            None
        }
        _ if [0, TS_PACKET, 2 * TS_PACKET]
            .iter()
            .all(|&at| start.get(at) == Some(&TS_SYNC)) =>
        {
            Some(length.next_multiple_of(TS_PACKET as u64))
        }
        _ => mp4::declared_length(file)?,
    };
    let declared = declared.unwrap_or(length);
    ensure!(
        length >= declared,
        "the file is truncated: it has {length} bytes, and should have {declared}"
    );
    Ok(())
}

/// Where the last frame that starts within `length` ends.
fn ivf_length(mut file: &File, length: u64) -> Result<u64> {
    const FILE_HEADER: u64 = 32;
    const FRAME_HEADER: u64 = 12;
    let mut end = FILE_HEADER;
    while end < length {
        let mut size = [0; 4];
        if end + FRAME_HEADER <= length {
            file.seek(SeekFrom::Start(end))?;
            file.read_exact(&mut size)?;
        }
        end += FRAME_HEADER + u64::from(u32::from_le_bytes(size));
    }
    Ok(end)
}

/// `image` would fill it up with grey.
fn is_cut_jpeg(mut file: &File) -> Result<bool> {
    file.rewind()?;
    let strict = DecoderOptions::default().set_strict_mode(true);
    let result = JpegDecoder::new_with_options(BufReader::new(file), strict).decode();
    Ok(result.is_err_and(|error| error.is_recoverable_eof()))
}
