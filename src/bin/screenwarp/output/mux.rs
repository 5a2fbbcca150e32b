//! Encodes the picture, and muxes it with the other tracks on one timeline.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoFormat, VideoFormatInfo, VideoInfo, VideoInterlaceMode};

use super::container::Container;
use super::encoder::{self, Subject};
use super::track::{self, Track};
use super::{Film, metadata, subtitles};
use crate::cli::Encoding;
use crate::input::Video;
use crate::input::picture::Picture;
use crate::matroska::{Flags, Head};
use crate::mp4::Movie;
use crate::packet::{MILLISECOND, Nanos, Packet, Packets, clock_time, peek};
use crate::pipeline::{self, Pipeline};
use crate::report::Log;

/// How much sound from before the start is kept to prime a decoder, where it cannot be hidden.
const PRIMING: Nanos = 45 * MILLISECOND;

/// Ticks a second: a whole number of them for each usual frame rate, and fine enough for others.
const VIDEO_TIMESCALE: u32 = 120_000;

pub fn write(
    mut film: Film,
    warp: gst::Element,
    container: Container,
    encoding: Encoding,
    path: &Path,
    log: &Log,
) -> Result<()> {
    let pipeline = Pipeline::new();
    let muxer = open(&pipeline, container, path)?;

    let (tracks, origin) = line_up(std::mem::take(&mut film.tracks), film.start, container)?;
    for (start, _) in &mut film.metadata.chapters {
        *start = start.saturating_sub(clock_time(origin));
    }
    metadata::hand_over(&film.metadata, &muxer, container, film.duration);
    let (duration, metadata) = (film.duration, film.metadata.clone());

    // The effect's time starts at the first frame, even if sound comes before it.
    let delay = film.start - origin;
    film.frames = metadata::with_timecode(
        delayed(film.frames, delay),
        metadata.timecode,
        film.model.rate,
        log,
    );
    warp.emit_by_name::<()>("restart", &[]);
    let (video, tags) = video_chain(film, warp, container, encoding, log)?;
    let exit = join(&pipeline, &video, &muxer, "video_%u", tags)?;
    let encoded = count_buffers(&exit);
    if container.is_quicktime() {
        exit.set_property("trak-timescale", VIDEO_TIMESCALE);
    }

    let mut hidden = vec![(0, Some(duration))];
    let mut flags = vec![Flags::default()];
    for (first, mut track) in tracks {
        flags.push(track.flags);
        if container.is_quicktime() && !track.is_audio && first > origin {
            track.packets = subtitles::with_blank_start(track.packets, origin..first);
        }
        let early = (origin - first).max(0);
        hidden.push((early, None));
        let mut chain = vec![pipeline::feeder(
            delayed(track.packets, early - origin),
            None,
        )];
        chain.extend(track.chain);
        join(
            &pipeline,
            &chain,
            &muxer,
            if track.is_audio {
                "audio_%u"
            } else {
                "subtitle_%u"
            },
            track.tags,
        )?;
    }

    pipeline.play_to_end(&mut log.warner())?;
    drop(pipeline);
    let (encoded, sent) = (encoded.load(Ordering::Relaxed), log.progress.position());
    ensure!(
        encoded >= sent,
        "the encoder returned only {encoded} of {sent} frames; try another --codec"
    );

    let file = File::options().read(true).write(true).open(path)?;
    if container.is_quicktime() {
        let movie = Movie::open(file)?;
        // The muxer's own length for the video leaves out frames if their rate varies.
        for (track, (hidden, shown)) in movie.tracks.iter().zip(hidden) {
            if hidden > 0 || shown.is_some() {
                movie.trim(track, hidden, shown)?;
            }
        }
        // Where Matroska marks no sound as the default, players take the first.
        let tracks = || movie.tracks.iter().zip(&flags);
        let sounds = tracks().filter(|(track, _)| track.handler == *b"soun");
        let heard = sounds
            .min_by_key(|(_, flags)| !flags.default)
            .map(|(track, _)| track.id);
        for (track, _) in
            tracks().filter(|(track, flags)| !flags.default && Some(track.id) != heard)
        {
            movie.disable(track)?;
        }
        movie.finish(metadata::recording_date(&metadata).map(|date| date.to_unix()))?;
        metadata::add_quicktime_chapters(&metadata, path)?;
    } else if container.is_matroska() {
        let head = Head::read(&file)?;
        if metadata::recording_date(&metadata).is_none() {
            head.remove_date(&file)?;
        }
        if let Err(error) = head.set_flags(&file, &flags) {
            log.warn(format!(
                "the tracks' default and forced flags are lost: {error}"
            ));
        }
    }
    Ok(())
}

fn count_buffers(pad: &gst::Pad) -> Arc<AtomicU64> {
    let count = Arc::new(AtomicU64::new(0));
    let shared = count.clone();
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
        shared.fetch_add(1, Ordering::Relaxed);
        gst::PadProbeReturn::Ok
    });
    count
}

fn delayed(packets: Packets, delay: Nanos) -> Packets {
    let shift = move |packet: Packet| Packet {
        time: packet.time.map(|time| time + delay),
        ..packet
    };
    Box::new(packets.map(move |packet| packet.map(shift)))
}

/// Adds a muxer that writes to `path`, and returns it.
pub fn open(pipeline: &Pipeline, container: Container, path: &Path) -> Result<gst::Element> {
    let muxer = pipeline::element(
        container
            .muxer()
            .with_context(|| format!("{container} holds no video"))?,
    )?;
    if container.is_quicktime() {
        muxer.set_property("movie-timescale", 10_000u32);
    }
    let sink = pipeline::element("filesink name=file async=false")?;
    sink.set_property("location", path);
    pipeline.add(&[muxer.clone(), sink])?;
    Ok(muxer)
}

/// Adds `chain` in front of a new pad of the muxer, and returns that pad.
pub fn join(
    pipeline: &Pipeline,
    chain: &[gst::Element],
    muxer: &gst::Element,
    template: &str,
    tags: gst::TagList,
) -> Result<gst::Pad> {
    pipeline.add(chain)?;
    // By name only: looking a template of `webmmux` up frees it, in GStreamer 1.22.0.
    let entry = muxer
        .request_pad_simple(template)
        .or_else(|| muxer.request_pad_simple("sink_%d"))
        .context("the muxer takes no more tracks")?;
    let exit = chain
        .last()
        .and_then(|last| last.static_pad("src"))
        .context("no source pad")?;
    exit.link(&entry).context("the muxer refuses a track")?;
    pipeline.watcher()(&exit);
    exit.add_probe(gst::PadProbeType::BUFFER, move |pad, _| {
        if tags.n_tags() > 0 {
            pad.push_event(gst::event::Tag::new(tags.clone()));
        }
        gst::PadProbeReturn::Remove
    });
    Ok(entry)
}

/// The tracks that have packets, each with its first time, and the time at which the file starts.
///
/// MP4 and MOV can hide sound that lies before that. Elsewhere the file starts with it.
fn line_up(
    tracks: Vec<Track>,
    video_start: Nanos,
    container: Container,
) -> Result<(Vec<(Nanos, Track)>, Nanos)> {
    let can_hide = container.is_quicktime();
    let (mut started, mut origin) = (Vec::new(), video_start);
    for mut track in tracks {
        let is_spare =
            move |packet: &Packet| !can_hide && packet.time.is_some_and(|time| time < -PRIMING);
        let packets = track
            .packets
            .skip_while(move |packet| packet.as_ref().is_ok_and(is_spare));
        if let Some((first, packets)) = peek(Box::new(packets))? {
            let first = first.time.unwrap_or(0);
            origin = origin.min(if can_hide { first.max(0) } else { first });
            track.packets = packets;
            started.push((first, track));
        }
    }
    Ok((started, origin))
}

fn video_chain(
    film: Film,
    warp: gst::Element,
    container: Container,
    encoding: Encoding,
    log: &Log,
) -> Result<(Vec<gst::Element>, gst::TagList)> {
    let stream = match &film.model.video {
        Video::Stream { stream, .. } => Some(stream),
        Video::Picture(_) => None,
    };
    let field_order = field_order(&film.first)?;
    let subject = Subject {
        caps: &with_field_order(film.first.caps.clone(), field_order),
        format: match film.picture() {
            Some(picture) => format_for_picture(picture, film.native_format, log),
            None => film.native_format,
        },
        stored: stream.map(|stream| &stream.caps),
        is_live: false,
    };
    let encoder = encoder::chain(&subject, container, encoding, &mut log.warner())?;

    let (first_size, log) = (size(&film.first), log.clone());
    let frames: Packets = Box::new(film.frames.map(move |frame| {
        let frame = frame?;
        if container != Container::Ts && size(&frame) != first_size {
            log.warn(format!("the frame size changes, which {container} cannot follow, so all frames are scaled to the first size"));
        }
        Ok(Packet { caps: with_field_order(frame.caps, field_order), ..frame })
    }));
    let mut chain = vec![
        pipeline::feeder(frames, Some(clock_time(film.duration))),
        warp,
    ];
    chain.push(pipeline::element(
        "queue max-size-buffers=2 max-size-bytes=0 max-size-time=0",
    )?);
    chain.extend(encoder);
    Ok((
        chain,
        stream
            .map(|stream| track::lasting_tags(&stream.tags))
            .unwrap_or_default(),
    ))
}

/// Many players show nothing but 8-bit 4:2:0, so that is what a picture becomes.
fn format_for_picture(picture: &Picture, native: VideoFormat, log: &Log) -> VideoFormat {
    let bits = if VideoFormatInfo::from_format(native).depth()[0] > 8 {
        "bit depth and "
    } else {
        ""
    };
    log.warn(format!(
        "it loses {bits}chroma resolution to 8-bit 4:2:0, which every player opens"
    ));
    if picture.has_alpha() {
        VideoFormat::A420
    } else {
        VideoFormat::I420
    }
}

fn size(frame: &Packet) -> Option<[i32; 2]> {
    let fields = frame.caps.structure(0)?;
    Some([fields.get("width").ok()?, fields.get("height").ok()?])
}

/// For streams that flag each frame, where encoders want it in the caps. The first frame decides.
fn field_order(first: &Packet) -> Result<Option<&'static str>> {
    let flags = first.buffer.video_flags();
    let is_mixed = VideoInfo::from_caps(&first.caps)?.interlace_mode() == VideoInterlaceMode::Mixed;
    let order = if flags.contains(VideoBufferFlags::TFF) {
        "top-field-first"
    } else {
        "bottom-field-first"
    };
    Ok((is_mixed && flags.contains(VideoBufferFlags::INTERLACED)).then_some(order))
}

fn with_field_order(mut caps: gst::Caps, order: Option<&str>) -> gst::Caps {
    if let Some(order) = order {
        caps.make_mut().set("interlace-mode", "interleaved");
        caps.make_mut().set("field-order", order);
    }
    caps
}
