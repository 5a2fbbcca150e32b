//! The head of every reading pipeline: a file, its demuxer and one stream's decoder.

use std::path::Path;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::{PadProbeReturn, PadProbeType};

use super::Stream;
use crate::mp4::Edit;
use crate::packet::clock_time;
use crate::pipeline::{self, Pipeline};

/// A pipeline with the file's source, and the `parsebin` that its streams come out of.
pub fn parser(path: &Path) -> Result<(Pipeline, [gst::Element; 2])> {
    let pipeline = Pipeline::new();
    let chain = [
        pipeline::element("filesrc")?,
        pipeline::element("parsebin")?,
    ];
    chain[0].set_property("location", path);
    pipeline.add(&chain)?;
    pipeline.watcher()(&source_pad(&chain[0])?);
    chain[1].connect("autoplug-continue", false, |arguments| {
        // The parser for these would strip their styles.
        let caps = arguments[2].get::<gst::Caps>().ok();
        Some((!caps.is_some_and(|caps| is_styled_text(&caps))).into())
    });
    chain[1].connect_pad_added(|parser, pad| {
        // `matroskademux` guesses its first segment and corrects it after the first frame, which
        // would move that frame alone. Its timestamps need no segment.
        if parser.downcast_ref::<gst::Bin>().is_some_and(|bin| {
            bin.iterate_all_by_element_factory_name("matroskademux")
                .into_iter()
                .next()
                .is_some()
        }) {
            replace_segments(pad, gst::FormattedSegment::new());
        }
    });
    Ok((pipeline, chain))
}

/// SSA or ASS subtitles.
pub fn is_styled_text(caps: &gst::Caps) -> bool {
    caps.iter().any(|fields| {
        matches!(
            fields.name().as_str(),
            "application/x-ssa" | "application/x-ass"
        )
    })
}

fn replace_segments(pad: &gst::Pad, segment: gst::FormattedSegment<gst::ClockTime>) {
    pad.add_probe(PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
        if let Some(event) = info
            .event_mut()
            .filter(|event| event.type_() == gst::EventType::Segment)
        {
            *event = gst::event::Segment::builder(&segment)
                .seqnum(event.seqnum())
                .build();
        }
        PadProbeReturn::Ok
    });
}

/// A pipeline in which `stream` runs through `after`, and its last element.
pub fn open(
    path: &Path,
    stream: &Stream,
    after: Vec<gst::Element>,
) -> Result<(Pipeline, gst::Element)> {
    let (pipeline, [source, parser]) = parser(path)?;
    let mut chain = vec![pipeline::element("identity")?];
    chain.extend(after);
    pipeline.add(&chain)?;
    let entry = chain[0].static_pad("sink").context("no sink pad")?;
    if let Some(edit) = &stream.edit {
        apply_edit(&source_pad(&source)?, &entry, edit.clone());
    }
    let id = stream.id.clone();
    parser.connect_pad_added(move |_, pad| {
        if stream_id(pad) == id {
            // A failure ends in the demuxer's own error that nothing is linked.
            let _ = pad.link(&entry);
        }
    });
    Ok((pipeline, chain.swap_remove(chain.len() - 1)))
}

/// What tells a stream from the file's others. The part before the slash can be random.
pub fn stream_id(pad: &gst::Pad) -> String {
    let id = pad
        .stream_id()
        .or_else(|| pad.stream()?.stream_id())
        .unwrap_or_default();
    id.split_once('/').map_or("", |(_, own)| own).into()
}

/// A `decodebin` with a source pad that is always there.
pub fn decoder() -> Result<gst::Element> {
    let (bin, decoder) = (gst::Bin::new(), pipeline::element("decodebin")?);
    bin.add(&decoder)?;
    let entry = decoder.static_pad("sink").context("no sink pad")?;
    bin.add_pad(&gst::GhostPad::with_target(&entry)?)?;
    let exit = gst::GhostPad::builder(gst::PadDirection::Src)
        .name("src")
        .build();
    bin.add_pad(&exit)?;
    decoder.connect_pad_added(move |_, pad| drop(exit.set_target(Some(pad))));
    Ok(bin.upcast())
}

pub fn source_pad(element: &gst::Element) -> Result<gst::Pad> {
    element.static_pad("src").context("no source pad")
}

/// `qtdemux` drops as much from the end of a sound track as its edit hides at the start. So keep
/// the edit from it, and put it into the segment here.
fn apply_edit(file: &gst::Pad, stream: &gst::Pad, edit: Edit) {
    let mut segment = gst::FormattedSegment::<gst::ClockTime>::new();
    segment.set_start(clock_time(edit.media.start));
    segment.set_stop(clock_time(edit.media.end));
    segment.set_time(clock_time(edit.delay));
    let stop = segment.stop();
    replace_segments(stream, segment);
    stream.add_probe(PadProbeType::BUFFER, move |_, info| {
        if info.buffer().is_some_and(|buffer| buffer.pts() < stop) {
            return PadProbeReturn::Ok;
        }
        // `Drop` draws a critical warning from GStreamer 1.22.
        info.data = None;
        PadProbeReturn::Handled
    });

    file.add_probe(PadProbeType::BUFFER, move |_, info| {
        if let Some(buffer) = info.buffer_mut() {
            let span = buffer.offset()..buffer.offset().saturating_add(buffer.size() as u64);
            let bytes = edit
                .disguise
                .iter()
                .flat_map(|(start, bytes)| (*start..).zip(bytes));
            for (at, byte) in bytes.filter(|(at, _)| span.contains(at)) {
                let _ = buffer
                    .make_mut()
                    .copy_from_slice((at - span.start) as usize, &[*byte]);
            }
        }
        PadProbeReturn::Ok
    });
}
