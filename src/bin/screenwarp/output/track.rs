//! Sound and subtitles: copied if the container holds them, else converted or named as lost.

use anyhow::Result;
use gst::tags::{LanguageCode, LanguageName, Title};

use super::container::Container;
use super::subtitles;
use crate::input::{Clip, Stream, sound};
use crate::matroska::Flags;
use crate::packet::{Packet, Packets, clock_time, frame_time};
use crate::pipeline;
use crate::report::Log;

const AAC_FRAME_SAMPLES: u64 = 1024;

pub struct Track {
    pub packets: Packets,
    /// Between the packets and the muxer.
    pub chain: Vec<gst::Element>,
    pub is_audio: bool,
    pub tags: gst::TagList,
    pub flags: Flags,
}

impl Track {
    pub fn encoded_audio(packets: Packets, container: Container) -> Result<Self> {
        // The AAC encoder starts with a frame of silence, which must lie before the sound's start.
        let lead = move |packet: &Packet| {
            let rate = packet.caps.structure(0)?.get::<i32>("rate").ok()?;
            (container != Container::WebM).then(|| frame_time(AAC_FRAME_SAMPLES, rate.into()))
        };
        let early = move |packet: Packet| Packet {
            time: packet.time.map(|time| time - lead(&packet).unwrap_or(0)),
            ..packet
        };
        Ok(Self {
            packets: Box::new(packets.map(move |packet| packet.map(early))),
            chain: audio_encoder(container)?,
            is_audio: true,
            tags: gst::TagList::new(),
            flags: Flags::default(),
        })
    }

    /// `None`, after a warning, if `container` has no place for the stream.
    pub fn keep(
        clip: &Clip,
        index: usize,
        container: Container,
        log: &Log,
    ) -> Result<Option<Self>> {
        let stream = &clip.streams[index];
        let is_audio = stream.is_audio();
        let name = describe(clip, index);
        let loses_styles = stream.is_styled_text() && !container.holds(&stream.caps);
        let is_text = stream.media_type() == "text/x-raw" || loses_styles;
        let (caps, chain) = match is_text {
            true => (subtitles::caps(), Vec::new()),
            false => repackaging(stream)?,
        };
        let track = if container.holds(&caps) {
            let mut parser = Vec::new();
            if loses_styles {
                log.warn(format!(
                    "{container} cannot hold {name}, so it loses its styles"
                ));
                parser.push(pipeline::element("ssaparse")?);
            }
            if stream.flags.forced && !container.is_matroska() {
                log.warn(format!(
                    "{name} is no longer marked as forced in {container}"
                ));
            }
            let mut packets = clip.read(stream, parser, log)?;
            if is_text {
                packets = subtitles::to_text(packets, container, log);
            } else if is_audio {
                packets = with_durations(packets);
            }
            Self {
                packets,
                chain,
                is_audio,
                tags: gst::TagList::new(),
                flags: stream.flags,
            }
        } else if is_audio && container.muxer().is_some() {
            let codec = if container == Container::WebM {
                "Opus"
            } else {
                "AAC"
            };
            log.warn(format!(
                "{container} cannot hold {name}, so it is re-encoded as {codec}"
            ));
            Self::encoded_audio(
                clip.decode_audio(stream, &sound::float_caps(), log)?,
                container,
            )?
        } else {
            log.warn(format!("{container} cannot hold {name}, so it is lost"));
            return Ok(None);
        };
        Ok(Some(Self {
            tags: lasting_tags(&stream.tags),
            flags: stream.flags,
            ..track
        }))
    }
}

pub fn audio_encoder(container: Container) -> Result<Vec<gst::Element>> {
    let mut chain =
        pipeline::elements(&["audioconvert", "audioresample", container.audio_encoder()])?;
    if container != Container::WebM {
        chain.push(pipeline::element("aacparse")?);
    }
    Ok(chain)
}

/// Such as "audio track 2 (audio/x-ac3)".
pub fn describe(clip: &Clip, index: usize) -> String {
    let kind = |stream: &Stream| match stream.media_type().split('/').next() {
        Some("audio") => "audio",
        Some("text" | "subpicture" | "subtitle" | "closedcaption" | "application") => "subtitle",
        _ => "data",
    };
    let stream = &clip.streams[index];
    let number = clip.streams[..=index]
        .iter()
        .filter(|other| kind(other) == kind(stream))
        .count();
    format!("{} track {number} ({})", kind(stream), stream.media_type())
}

/// The caps that the stream can be given without touching its content, and what does that.
fn repackaging(stream: &Stream) -> Result<(gst::Caps, Vec<gst::Element>)> {
    let mut caps = stream.caps.clone();
    let framing = caps
        .structure(0)
        .and_then(|fields| fields.get::<&str>("stream-format").ok());
    if stream.media_type() == "audio/mpeg" && matches!(framing, Some("adts")) {
        caps.make_mut()
            .iter_mut()
            .for_each(|fields| fields.remove_field("stream-format"));
        return Ok((caps, pipeline::elements(&["aacparse"])?));
    }
    Ok((caps, Vec::new()))
}

/// Those that do not describe the old encoding.
pub fn lasting_tags(all: &gst::TagList) -> gst::TagList {
    use gst::tags::Tag;
    let mut tags = gst::TagList::new();
    // Matroska takes a track that names no language for English.
    tags.make_mut()
        .add::<LanguageCode>(&"und", gst::TagMergeMode::Replace);
    for name in [
        Title::TAG_NAME,
        LanguageCode::TAG_NAME,
        LanguageName::TAG_NAME,
    ] {
        if let Some(value) = all.generic(name) {
            let _ = tags
                .make_mut()
                .add_value(name, &value, gst::TagMergeMode::Replace);
        }
    }
    tags
}

/// Matroska leaves them out, and MP4 loses a last packet that has none.
fn with_durations(packets: Packets) -> Packets {
    let mut previous = None;
    Box::new(packets.map(move |packet| {
        let mut packet = packet?;
        let step = packet
            .time
            .zip(std::mem::replace(&mut previous, packet.time))
            .map(|(now, before)| clock_time(now - before));
        if packet.buffer.duration().is_none() {
            packet.buffer.make_mut().set_duration(step);
        }
        Ok(packet)
    }))
}
