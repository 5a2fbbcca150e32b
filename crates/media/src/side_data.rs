//! FFmpeg's side data. It goes by name, so that kinds which the bindings lack are seen too.

use std::ffi::{CStr, c_char, c_int};

use anyhow::{Result, ensure};
use ffmpeg::format::stream::Stream;
use ffmpeg::packet::Ref;
use ffmpeg::{Frame, ffi};

use crate::features::feature::{Feature, Place};

/// Where two have the same name, the first counts.
#[derive(Clone, Default)]
pub struct SideData(pub Vec<(&'static str, Vec<u8>)>);

/// # Safety
/// `start` is null, or has `count` items.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    match start.is_null() {
        true => &[],
        false => unsafe { std::slice::from_raw_parts(start, count) },
    }
}

/// # Safety
/// `name` is null, or a constant of FFmpeg's.
unsafe fn text(name: *const c_char) -> &'static str {
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    name.and_then(|name| name.to_str().ok())
        .unwrap_or("unnamed")
}

/// The kind that a track can have under this name.
fn track_kind(name: &str) -> Option<ffi::AVPacketSideDataType> {
    // SAFETY: the kinds are numbered without gaps.
    unsafe {
        (0..ffi::AVPacketSideDataType::AV_PKT_DATA_NB as u32)
            .map(|number| std::mem::transmute::<u32, ffi::AVPacketSideDataType>(number))
            .find(|&kind| text(ffi::av_packet_side_data_name(kind)).eq_ignore_ascii_case(name))
    }
}

impl SideData {
    /// # Safety
    /// `start` is null, or has `count` entries.
    unsafe fn of_entries(start: *const ffi::AVPacketSideData, count: c_int) -> Self {
        let entries = unsafe { items(start, count as usize) }.iter();
        Self(Vec::from_iter(entries.map(|entry| unsafe {
            let name = text(ffi::av_packet_side_data_name(entry.type_));
            (name, items(entry.data, entry.size).to_vec())
        })))
    }

    pub fn of_stream(stream: &Stream) -> Self {
        // SAFETY: the stream owns the entries, and has parameters.
        unsafe {
            let raw = &*stream.as_ptr();
            #[cfg(ffmpeg_6_1)]
            let (start, count) = (
                (*raw.codecpar).coded_side_data,
                (*raw.codecpar).nb_coded_side_data,
            );
            #[cfg(not(ffmpeg_6_1))]
            let (start, count) = (raw.side_data, raw.nb_side_data);
            Self::of_entries(start, count)
        }
    }

    pub fn of_packet(packet: &ffmpeg::Packet) -> Self {
        // SAFETY: the packet owns the entries.
        unsafe {
            let raw = &*packet.as_ptr();
            Self::of_entries(raw.side_data, raw.side_data_elems)
        }
    }

    /// Leaves the frame with none, so that no encoder writes what has become untrue.
    pub fn take_from(frame: &mut Frame) -> Self {
        // SAFETY: the frame owns the entries, which are copied before any is removed.
        unsafe {
            let raw = frame.as_mut_ptr();
            let entries = items((*raw).side_data, (*raw).nb_side_data as usize).iter();
            let taken = Vec::from_iter(entries.map(|&entry| {
                let name = text(ffi::av_frame_side_data_name((*entry).type_));
                (name, items((*entry).data, (*entry).size).to_vec())
            }));
            while let [first, ..] = *items((*raw).side_data, (*raw).nb_side_data as usize) {
                ffi::av_frame_remove_side_data(raw, (*first).type_);
            }
            Self(taken)
        }
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.0
            .iter()
            .filter_map(|(name, bytes)| match bytes.split_first_chunk::<16>() {
                _ if !name.contains("Unregistered SEI") => Some(Place::SideData.with(*name)),
                // Encoders state their version and settings in plain text.
                Some((uuid, rest))
                    if !rest
                        .iter()
                        .all(|byte| matches!(byte, 0 | b'\n' | b' '..=b'~')) =>
                {
                    Some(Place::Sei.with(format!("{:08x}", u128::from_be_bytes(*uuid) >> 96)))
                }
                _ => None,
            })
    }

    /// Without the kinds that only frames can have.
    pub fn for_track(mut self) -> Self {
        self.0.retain(|(name, _)| track_kind(name).is_some());
        self
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        let found = self
            .0
            .iter()
            .find(|entry| entry.0.eq_ignore_ascii_case(name));
        found.map(|(_, bytes)| &bytes[..])
    }

    pub fn first_word(&self, name: &str) -> Option<i32> {
        Some(i32::from_ne_bytes(*self.get(name)?.first_chunk()?))
    }

    pub fn add_to_stream(&self, stream: &mut ffmpeg::StreamMut) -> Result<()> {
        // A later one replaces an earlier one of its kind.
        for (name, bytes) in self.0.iter().rev() {
            let Some(kind) = track_kind(name) else {
                continue;
            };
            // SAFETY: the stream has parameters, and the bytes are copied into room of their size.
            unsafe {
                let raw = &mut *stream.as_mut_ptr();
                #[cfg(ffmpeg_6_1)]
                let room = {
                    let raw = &mut *raw.codecpar;
                    let (start, count) = (&mut raw.coded_side_data, &mut raw.nb_coded_side_data);
                    let new = ffi::av_packet_side_data_new(start, count, kind, bytes.len(), 0);
                    new.as_ref().map_or(std::ptr::null_mut(), |new| new.data)
                };
                #[cfg(not(ffmpeg_6_1))]
                let room = ffi::av_stream_new_side_data(raw, kind, bytes.len());
                ensure!(!room.is_null(), "out of memory");
                room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        Ok(())
    }
}

pub fn add_to_frame(
    frame: &mut Frame,
    kind: ffmpeg::frame::side_data::Type,
    bytes: &[u8],
) -> Result<()> {
    let room = frame.new_side_data(kind, bytes.len());
    let mut room = room.ok_or(ffmpeg::Error::BufferTooSmall)?;
    // SAFETY: the room has the size of the bytes.
    unsafe { ((*room.as_mut_ptr()).data).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(())
}
