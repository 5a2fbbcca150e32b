//! Writes a video with all its other tracks, and names whatever the container cannot hold.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::{Result, ensure};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::ffi;
use ffmpeg::format::stream::Disposition;

use super::codec::{Codec, EncodeOptions};
use super::encoder::VideoEncoder;
use super::muxer::Muxer;
use super::track_writer::TrackWriter;
use crate::container::Container;
use crate::log::Log;
use crate::metadata::Tags;
use crate::stream::{Event, NANOSECOND, Packet, StreamInfo, Track, TrackKind, Writer};
use crate::time::Nanos;

const VIDEO: usize = 0;

const ROLES: [(Disposition, &str); 8] = [
    (Disposition::FORCED, "forced"),
    (Disposition::COMMENT, "commentary"),
    (Disposition::DUB, "a dub"),
    (Disposition::ORIGINAL, "the original"),
    (Disposition::LYRICS, "lyrics"),
    (Disposition::KARAOKE, "karaoke"),
    (Disposition::HEARING_IMPAIRED, "for the hard of hearing"),
    (Disposition::VISUAL_IMPAIRED, "for the visually impaired"),
];

pub struct Movie {
    muxer: Muxer,
    video: VideoEncoder,
    /// By track, each with its stream.
    writers: BTreeMap<usize, (usize, TrackWriter)>,
    /// How long before the first frame the file starts, for audio that comes first.
    lead: Nanos,
}

impl Movie {
    pub fn new(
        info: &StreamInfo,
        encoding: &EncodeOptions,
        file: Option<File>,
        log: &Log,
    ) -> Result<Self> {
        let container = encoding.container;
        let has_cover = container == Container::Mp4
            && info
                .tracks
                .iter()
                .any(|track| track.kind == TrackKind::Cover);
        let mut metadata = info.metadata.clone();
        metadata.fit(container, has_cover, info.rate, log);
        let mut movie = Self {
            video: VideoEncoder::new(info, encoding, log)?,
            muxer: Muxer::new(container, file)?,
            writers: BTreeMap::new(),
            lead: 0,
        };
        movie.add_video(info, container, metadata.timecode.as_deref())?;

        let is_file =
            |track: &&Track| matches!(track.kind, TrackKind::Cover | TrackKind::Attachment);
        let (files, timed): (Vec<_>, Vec<_>) = info.tracks.iter().partition(is_file);
        for track in timed {
            match TrackWriter::new(track, container, info.cut_length, log) {
                Ok(Some(writer)) => movie.add_track(track, writer, container, log)?,
                Ok(None) => track.warn_of_loss(container, log),
                Err(error) => log.warn(format!("{} is lost: {error:#}", track.name)),
            }
        }
        let mut covers = Vec::new();
        for track in files {
            covers.extend(movie.add_file(track, container, log)?);
        }
        for (span, title) in &metadata.chapters {
            let [start, end] = [span.start, span.end].map(|time| time.saturating_add(movie.lead));
            movie.muxer.add_chapter(start..end, title)?;
        }

        let options = options(encoding, metadata.needs_free_keys(container, has_cover));
        movie.muxer.start(metadata.tags(), &options)?;
        for (stream, packet) in covers {
            movie.muxer.write(stream, packet)?;
        }
        Ok(movie)
    }

    fn add_video(
        &mut self,
        info: &StreamInfo,
        container: Container,
        timecode: Option<&str>,
    ) -> Result<()> {
        let mut parameters = self.video.encoder.parameters();
        if self.video.codec == Codec::Hevc && container.is_quicktime() {
            // SAFETY: they are ours. Apple's players open no other form.
            unsafe { (*parameters.as_mut_ptr()).codec_tag = u32::from_le_bytes(*b"hvc1") };
        }
        let tags = info
            .video
            .as_ref()
            .map(|track| lasting_tags(track, container));
        let tags = tags.unwrap_or_default().with("timecode", timecode);
        self.muxer.add(
            parameters,
            self.video.encoder.time_base,
            &tags,
            Disposition::DEFAULT,
        )?;
        self.muxer.describe_video(VIDEO, info.rate, &info.side_data)
    }

    fn add_track(
        &mut self,
        track: &Track,
        writer: TrackWriter,
        container: Container,
        log: &Log,
    ) -> Result<()> {
        for (_, role) in ROLES
            .iter()
            .filter(|(role, _)| (track.roles - container.roles()).contains(*role))
        {
            log.warn(format!(
                "{} is no longer marked as {role} in {container}",
                track.name
            ));
        }
        if track.kind == TrackKind::Audio {
            self.lead = self.lead.max(-track.start);
        }
        let parameters = writer.parameters();
        // SAFETY: they are ours. Subtitles have no rate, and count in milliseconds.
        let ticks = unsafe { (*parameters.as_ptr()).sample_rate }.max(1000);
        let stream = self.muxer.add(
            parameters,
            (1, ticks).into(),
            &lasting_tags(track, container),
            track.roles,
        )?;
        self.writers.insert(track.index, (stream, writer));
        Ok(())
    }

    /// Returns the stream and the packet of a cover picture that must be written as one.
    fn add_file(
        &mut self,
        track: &Track,
        container: Container,
        log: &Log,
    ) -> Result<Option<(usize, ffmpeg::Packet)>> {
        let (ending, mime) = match track.parameters.id() {
            Id::MJPEG => ("jpg", "image/jpeg"),
            Id::PNG => ("png", "image/png"),
            Id::BMP => ("bmp", "image/bmp"),
            _ => ("bin", "application/octet-stream"),
        };
        match container {
            Container::Mkv if !track.file.is_empty() => {
                let name = track
                    .tags
                    .get("filename")
                    .map_or(format!("cover.{ending}"), String::from);
                let tags = track
                    .tags
                    .only(|key| key == "title")
                    .with("filename", Some(&name));
                let tags = tags.with("mimetype", track.tags.get("mimetype").or(Some(mime)));
                self.muxer.add(
                    attachment(&track.file)?,
                    NANOSECOND,
                    &tags,
                    Disposition::empty(),
                )?;
            }
            Container::Mp4
                if track.kind == TrackKind::Cover && ending != "bin" && track.raw().width > 0 =>
            {
                let stream = self.muxer.add(
                    track.for_copy(),
                    (1, 1000).into(),
                    &Tags::default(),
                    Disposition::ATTACHED_PIC,
                )?;
                let mut packet = ffmpeg::Packet::copy(&track.file);
                packet.set_pts(Some(0));
                return Ok(Some((stream, packet)));
            }
            _ => track.warn_of_loss(container, log),
        }
        Ok(None)
    }

    fn mux(&mut self, stream: usize, packets: Vec<ffmpeg::Packet>) -> Result<()> {
        packets.into_iter().map(Packet).try_for_each(|mut packet| {
            packet.shift(self.lead);
            self.muxer.write(stream, packet.0)
        })
    }
}

impl Writer for Movie {
    fn write(&mut self, event: Event) -> Result<()> {
        let (stream, packets) = match event {
            Event::Frame(frame) => (VIDEO, self.video.encode(frame)?),
            Event::Packet(packet) => match self.writers.get_mut(&packet.track()) {
                Some((stream, writer)) => (*stream, writer.carry(Some(packet))?),
                None => return Ok(()),
            },
            Event::Audio(samples) => match self.writers.get_mut(&Track::MIXED) {
                Some((stream, writer)) => (*stream, writer.carry_samples(&samples)?),
                None => return Ok(()),
            },
        };
        self.mux(stream, packets)
    }

    fn finish(&mut self) -> Result<()> {
        let packets = self.video.encoder.encode(None)?;
        self.mux(VIDEO, packets)?;
        for (stream, mut writer) in std::mem::take(&mut self.writers).into_values() {
            self.mux(stream, writer.carry(None)?)?;
        }
        self.muxer.finish()
    }
}

impl Track {
    pub fn warn_of_loss(&self, container: Container, log: &Log) {
        log.warn(match self.kind {
            TrackKind::Video => "only the first of its video tracks is kept".into(),
            TrackKind::Data => format!("{} is lost", self.name),
            _ => format!("{container} cannot hold {}, so it is lost", self.name),
        });
    }
}

/// The tags that do not describe the old encoding.
fn lasting_tags(track: &Track, container: Container) -> Tags {
    track.tags.only(|key| {
        matches!(key, "language" | "title") || key == "handler_name" && container.is_quicktime()
    })
}

fn attachment(bytes: &[u8]) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    parameters.set_medium(ffmpeg::media::Type::Attachment);
    let padded = [bytes, &[0; ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize]].concat();
    // SAFETY: the parameters are ours, and free the copy.
    let raw = unsafe {
        let raw = &mut *parameters.as_mut_ptr();
        raw.extradata = ffi::av_memdup(padded.as_ptr().cast(), padded.len()).cast();
        raw
    };
    ensure!(!raw.extradata.is_null(), "out of memory");
    raw.extradata_size = bytes.len().try_into()?;
    Ok(parameters)
}

/// A muxer passes over those that it does not know.
fn options(encoding: &EncodeOptions, has_free_keys: bool) -> String {
    // Edit lists count in these ticks.
    let mut options = String::from("movie_timescale=10000 movflags=0");
    if has_free_keys {
        options += "+use_metadata_tags";
    }
    if encoding.is_live {
        // At most a second waits in memory.
        options += "+empty_moov+delay_moov+default_base_moof frag_duration=1000000 \
                    cluster_time_limit=1000 max_interleave_delta=1000000 flush_packets=1";
    }
    if !encoding.container.is_matroska() {
        // For FLAC and 360° in MP4, and for Y4M of more than 8 bits.
        options += " strict=experimental";
    }
    if encoding.container == Container::Ts {
        // Microseconds that a receiver has to buffer.
        options += " max_delay=700000";
    }
    options
}
