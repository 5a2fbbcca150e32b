//! Reads through a file without decoding it, for what its headers leave out or get wrong.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, ensure};
use gst::prelude::*;
use gst::{EventView, TagMergeMode};

use super::{Clip, FALLBACK_RATE, Metadata, Stream, Video, demux, headers};
use crate::packet::{Nanos, SECOND, frame_count, frame_time, nanos, stream_time};
use crate::pipeline::{self, POLL};
use crate::report::Log;

/// Enough packets to have seen the first frame, whatever their order.
const GLANCE_PACKETS: u64 = 64;
/// Caps with a higher rate give a time base, as IVF's do.
const MAX_PLAUSIBLE_RATE: i32 = 999;
/// How its ITU-T T.35 message starts, in any codec.
const HDR10_PLUS: [u8; 6] = [0xb5, 0x00, 0x3c, 0x00, 0x01, 0x04];

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Whole,
    /// Takes the container's word for the duration, if it has one and the scan takes a while.
    Glance,
}

struct Tally {
    stream: Stream,
    segment: gst::Segment,
    packets: u64,
    timed_packets: u64,
    /// Of the packets that are shown.
    span: Option<Range<Nanos>>,
    last_start: Nanos,
    has_hdr10_plus: bool,
}

#[derive(Default)]
struct Findings {
    tallies: Vec<Tally>,
    metadata: Metadata,
}

pub fn scan(path: &Path, depth: Depth, log: &Log) -> Result<Clip> {
    let (mut findings, declared_duration) = read_through(path, depth)?;
    let mut streams = Vec::from_iter(findings.tallies.iter_mut().map(|tally| &mut tally.stream));
    headers::add(path, &mut streams, &mut findings.metadata, log)?;

    let is_video = |tally: &Tally| {
        ["video/", "image/"]
            .iter()
            .any(|kind| tally.stream.media_type().starts_with(kind))
    };
    let (videos, others): (Vec<_>, Vec<_>) = findings.tallies.into_iter().partition(is_video);
    if videos.len() > 1 {
        log.warn("only the first of its video tracks is kept");
    }
    let video = videos.into_iter().next().context("it has no video")?;
    ensure!(video.packets > 0, "its video has no frames");
    if video.has_hdr10_plus {
        log.warn("its HDR10+ data is lost: no encoder writes it");
    }

    let fields = video
        .stream
        .caps
        .structure(0)
        .context("its video has no caps")?;
    let stated_rate = fields.get::<gst::Fraction>("framerate").ok();
    let stated_rate = stated_rate
        .filter(|rate| rate.numer() > 0 && rate.numer() / rate.denom() <= MAX_PLAUSIBLE_RATE);
    let span = video
        .span
        .filter(|_| video.timed_packets > video.packets / 2);
    let rate = stated_rate.or_else(|| {
        let seconds = (video.last_start - span.as_ref()?.start) as f64 / SECOND as f64;
        let rate = ((video.packets - 1) as f64 / seconds * 1000.0).round();
        (1.0..1e6)
            .contains(&rate)
            .then(|| gst::Fraction::new(rate as i32, 1000))
    });
    if rate.is_none() && video.packets > 1 {
        log.warn(format!(
            "it has no frame rate, so {} fps is assumed",
            FALLBACK_RATE.numer()
        ));
    }
    let rate = rate.unwrap_or(FALLBACK_RATE);
    let measured = match &span {
        Some(span) if stated_rate.is_some() && span.end > video.last_start => span.end - span.start,
        Some(span) => video.last_start + frame_time(1, rate) - span.start,
        None => frame_time(video.packets, rate),
    };
    Ok(Clip {
        path: path.into(),
        video: Video::Stream {
            stream: video.stream,
            is_timed: span.is_some(),
        },
        duration: declared_duration.unwrap_or(measured),
        frame_count: declared_duration
            .map_or(video.packets, |duration| frame_count(duration, rate)),
        rate,
        streams: others
            .into_iter()
            .filter(|tally| tally.packets > 0)
            .map(|tally| tally.stream)
            .collect(),
        metadata: findings.metadata,
    })
}

/// Also returns the container's duration, if the scan stopped early.
fn read_through(path: &Path, depth: Depth) -> Result<(Findings, Option<Nanos>)> {
    let (pipeline, [_, parser]) = demux::parser(path)?;
    let findings = Arc::new(Mutex::new(Findings::default()));
    let (bin, shared) = (pipeline.inner.downgrade(), findings.clone());
    parser.connect_pad_added(move |_, pad| {
        // A stream that cannot be linked is left out, and has no packets.
        let _ = bin.upgrade().map(|bin| follow(&bin, pad, &shared));
    });

    let started = std::time::Instant::now();
    let declared = pipeline.start(gst::State::Playing).and_then(|()| {
        pipeline.until(|| {
            if pipeline.poll(POLL, &mut |_| {})? {
                return Ok(Some(None));
            }
            let has_seen_enough = depth == Depth::Glance
                && started.elapsed().as_millis() > 200
                && findings
                    .lock()
                    .unwrap()
                    .tallies
                    .iter()
                    .any(|tally| tally.packets > GLANCE_PACKETS);
            Ok(has_seen_enough
                .then(|| pipeline.inner.query_duration())
                .flatten()
                .map(|time| Some(nanos(time))))
        })
    });
    drop(pipeline);
    let findings = std::mem::take(&mut *findings.lock().unwrap());
    match declared {
        Err(error) if findings.tallies.is_empty() && !crate::interrupt::happened() => Err(anyhow!(
            "it is not a video or picture that can be read: {error}"
        )),
        declared => Ok((findings, declared?)),
    }
}

/// Tallies what comes out of `pad`.
fn follow(bin: &gst::Pipeline, pad: &gst::Pad, findings: &Arc<Mutex<Findings>>) -> Result<()> {
    let sink = pipeline::element("fakesink async=false")?;
    let entry = sink.static_pad("sink").context("no sink pad")?;
    let stream = Stream {
        id: demux::stream_id(pad),
        caps: gst::Caps::new_empty(),
        tags: gst::TagList::new(),
        flags: Default::default(),
        edit: None,
    };
    let tally = Tally {
        stream,
        segment: gst::Segment::new(),
        packets: 0,
        timed_packets: 0,
        span: None,
        last_start: 0,
        has_hdr10_plus: false,
    };
    let (index, shared) = {
        let tallies = &mut findings.lock().unwrap().tallies;
        tallies.push(tally);
        (tallies.len() - 1, findings.clone())
    };
    let kinds = gst::PadProbeType::BUFFER
        | gst::PadProbeType::BUFFER_LIST
        | gst::PadProbeType::EVENT_DOWNSTREAM;
    entry.add_probe(kinds, move |_, info| {
        let mut findings = shared.lock().unwrap();
        match &info.data {
            Some(gst::PadProbeData::Event(event)) => findings.add_event(index, event),
            Some(gst::PadProbeData::Buffer(buffer)) => findings.tallies[index].add(buffer),
            Some(gst::PadProbeData::BufferList(list)) => list
                .iter()
                .for_each(|buffer| findings.tallies[index].add(buffer)),
            _ => {}
        }
        gst::PadProbeReturn::Ok
    });
    bin.add(&sink)?;
    sink.set_state(gst::State::Playing)?;
    pad.link(&entry)?;
    Ok(())
}

impl Tally {
    fn add(&mut self, buffer: &gst::BufferRef) {
        if self.packets == 0
            && let Ok(bytes) = buffer.map_readable()
        {
            self.has_hdr10_plus = bytes
                .windows(HDR10_PLUS.len())
                .any(|bytes| bytes == HDR10_PLUS);
        }
        if let Some(start) = stream_time(&self.segment, buffer.pts()) {
            let end = start + buffer.duration().map_or(0, nanos);
            let stop = self
                .segment
                .downcast_ref::<gst::ClockTime>()
                .and_then(|segment| segment.stop());
            if (start < 0 && end <= 0) || stop.is_some_and(|stop| buffer.pts() > Some(stop)) {
                return;
            }

            let span = self.span.get_or_insert(start.max(0)..end);
            *span = span.start.min(start.max(0))..span.end.max(end);
            self.last_start = self.last_start.max(start);
            self.timed_packets += 1;
        }
        self.packets += 1;
    }
}

impl Findings {
    fn add_event(&mut self, index: usize, event: &gst::Event) {
        let tally = &mut self.tallies[index];
        match event.view() {
            EventView::Caps(event) if tally.packets == 0 => tally.stream.caps = event.caps_owned(),
            EventView::Segment(event) => tally.segment = event.segment().clone(),
            EventView::Tag(event) => {
                let tags = match event.tag().scope() {
                    gst::TagScope::Global => &mut self.metadata.tags,
                    _ => &mut tally.stream.tags,
                };
                tags.make_mut().insert(event.tag(), TagMergeMode::Keep);
            }
            EventView::Toc(event) => self.metadata.chapters = chapters(&event.toc().0.entries()),
            _ => {}
        }
    }
}

fn chapters(entries: &[gst::TocEntry]) -> Vec<(gst::ClockTime, String)> {
    let mut found = Vec::new();
    for entry in entries {
        if entry.entry_type() == gst::TocEntryType::Chapter {
            let start = entry.start_stop_times().map_or(0, |(start, _)| start);
            let title = entry
                .tags()
                .and_then(|tags| Some(tags.get::<gst::tags::Title>()?.get().into()));
            found.push((crate::packet::clock_time(start), title.unwrap_or_default()));
        }
        found.extend(chapters(&entry.sub_entries()));
    }
    found
}
