//! Text subtitles, put into the form that muxers take.

use std::ops::Range;

use anyhow::Result;

use super::container::Container;
use crate::packet::{Nanos, Packet, Packets};
use crate::report::Log;

pub fn caps() -> gst::Caps {
    gst::Caps::builder("text/x-raw")
        .field("format", "utf8")
        .build()
}

/// Demuxers escape subtitles for Pango, and muxers take them only as they were.
pub fn to_text(cues: Packets, container: Container, log: &Log) -> Packets {
    let log = log.clone();
    Box::new(cues.map(move |cue| -> Result<_> {
        let mut cue = cue?;
        if !cue.caps.can_intersect(&caps()) {
            let mut text = unescape(&String::from_utf8_lossy(&cue.buffer.map_readable()?));
            let bare = without_styles(&text);
            if container.is_quicktime() && bare != text {
                log.warn(format!("the subtitles lose their styles in {container}"));
                text = bare;
            }
            cue.buffer
                .make_mut()
                .replace_all_memory(gst::Memory::from_slice(text));
            cue.caps = caps();
        }
        Ok(cue)
    }))
}

/// Fills the time before the first cue, as players misplace subtitles that an edit delays.
pub fn with_blank_start(cues: Packets, blank: Range<Nanos>) -> Packets {
    let blank = Packet::new(&caps(), gst::Buffer::from_slice([0]), blank);
    Box::new(std::iter::once(Ok(blank)).chain(cues))
}

fn unescape(text: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&#39;", "'"),
        ("&amp;", "&"),
    ];
    entities
        .into_iter()
        .fold(text.into(), |text, (escaped, plain)| {
            text.replace(escaped, plain)
        })
}

/// SubRip's tags would show as text in MP4.
fn without_styles(text: &str) -> String {
    let is_style = |tag: &str| {
        let name = tag
            .trim_start_matches('/')
            .split(' ')
            .next()
            .unwrap_or_default();
        ["b", "i", "u", "s", "font"]
            .iter()
            .any(|style| name.eq_ignore_ascii_case(style))
    };
    let mut parts = text.split('<');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |bare, part| match part.split_once('>') {
        Some((tag, rest)) if is_style(tag) => bare + rest,
        _ => bare + "<" + part,
    })
}
