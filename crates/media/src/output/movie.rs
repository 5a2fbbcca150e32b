//! Writes a video with all its other tracks.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::Result;
use ffmpeg::codec::Id;
use ffmpeg::format::stream::Disposition;
use ffmpeg::media::Type;

use super::codec::{Codec, EncodeOptions};
use super::encoder::VideoEncoder;
use super::muxer::Muxer;
use super::track_writer::TrackWriter;
use crate::container::Container;
use crate::features::{Capabilities, Place};
use crate::log::Log;
use crate::metadata::Tags;
use crate::packet::{NANOSECOND, Packet};
use crate::stream::{Event, StreamInfo, Writer};
use crate::time::Nanos;
use crate::track::{Track, TrackKind, parameters};

const VIDEO: usize = 0;

pub struct Movie {
    pub capabilities: Capabilities,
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
        let (container, metadata) = (encoding.container, &info.metadata);
        let has_cover = container == Container::Mp4
            && (info.tracks.iter()).any(|track| track.kind == TrackKind::Cover);
        let video = VideoEncoder::new(info, encoding, log)?;
        let mut movie = Self {
            capabilities: Capabilities {
                has_free_keys: metadata.needs_free_keys(container, has_cover),
                ..video.capabilities.clone()
            },
            muxer: Muxer::new(container, file)?,
            writers: BTreeMap::new(),
            lead: 0,
            video,
        };
        movie.add_video(info, log)?;

        let is_file =
            |track: &&Track| matches!(track.kind, TrackKind::Cover | TrackKind::Attachment);
        let (files, timed): (Vec<_>, Vec<_>) = info.tracks.iter().partition(is_file);
        for track in timed {
            match TrackWriter::new(track, container, info.cut_length, log) {
                Ok(Some(writer)) => movie.add_track(track, writer)?,
                Ok(None) => continue,
                Err(error) => log.warn(format!("{} is lost: {error:#}", track.name)),
            }
            movie.capabilities.tracks.push(track.index);
        }
        let mut covers = Vec::new();
        for track in files {
            covers.extend(movie.add_file(track)?);
        }
        if Place::Content.with("chapters").is_kept(&movie.capabilities) {
            let shift = |time: Nanos| time.saturating_add(movie.lead);
            let first = metadata.chapters.first().map_or(0, |(span, _)| span.start);
            // QuickTime has no place for a time that belongs to no chapter.
            if container.is_quicktime() && first > 0 {
                movie.muxer.add_chapter(0..shift(first), "")?;
            }
            for (span, title) in &metadata.chapters {
                movie
                    .muxer
                    .add_chapter(shift(span.start)..shift(span.end), title)?;
            }
        }

        let options = options(encoding, movie.capabilities.has_free_keys, info.gamma);
        movie
            .muxer
            .start(&metadata.tags(&movie.capabilities), &options)?;
        for (stream, packet) in covers {
            movie.muxer.write(stream, packet)?;
        }
        Ok(movie)
    }

    /// The tags that do not describe the old encoding.
    fn lasting_tags(&self, track: &Track) -> Tags {
        track.tags.only(|key| {
            Place::TrackTag.with(key).is_kept(&self.capabilities)
                || key == "handler_name" && self.capabilities.container.is_quicktime()
        })
    }

    fn add_video(&mut self, info: &StreamInfo, log: &Log) -> Result<()> {
        let (mut parameters, container) =
            (self.video.encoder.parameters(), self.capabilities.container);
        if self.video.codec == Codec::Hevc && container.is_quicktime() {
            // SAFETY: they are ours. Apple's players open no other form.
            unsafe { (*parameters.as_mut_ptr()).codec_tag = u32::from_le_bytes(*b"hvc1") };
        }
        let tags = info.video.as_ref().map(|track| self.lasting_tags(track));
        let tags = (tags.unwrap_or_default())
            .with(
                "timecode",
                info.metadata.timecode(container, info.rate, log),
            )
            .with("reel_name", info.metadata.reel.as_deref());
        let roles = info
            .video
            .iter()
            .fold(Disposition::DEFAULT, |all, other| all | other.roles);
        self.muxer
            .add(parameters, self.video.encoder.time_base, &tags, roles)?;
        let mut side_data = info.side_data.clone();
        (side_data.0).retain(|(name, _)| Place::SideData.with(*name).is_kept(&self.capabilities));
        self.muxer.describe_video(VIDEO, info.rate, &side_data)
    }

    fn add_track(&mut self, track: &Track, writer: TrackWriter) -> Result<()> {
        if track.kind == TrackKind::Audio {
            self.lead = self.lead.max(-track.start);
        }
        let parameters = writer.parameters();
        // SAFETY: they are ours. Subtitles have no rate, and count in milliseconds.
        let ticks = unsafe { (*parameters.as_ptr()).sample_rate }.max(1000);
        let stream = self.muxer.add(
            parameters,
            (1, ticks).into(),
            &self.lasting_tags(track),
            track.roles,
        )?;
        self.writers.insert(track.index, (stream, writer));
        Ok(())
    }

    /// Returns the stream and the packet of a cover picture that must be written as one.
    fn add_file(&mut self, track: &Track) -> Result<Option<(usize, ffmpeg::Packet)>> {
        let (extension, mime) = match track.parameters.id() {
            Id::MJPEG => ("jpg", "image/jpeg"),
            Id::PNG => ("png", "image/png"),
            Id::BMP => ("bmp", "image/bmp"),
            _ => ("bin", "application/octet-stream"),
        };
        let mut cover = None;
        match self.capabilities.container {
            Container::Mkv if !track.file.is_empty() => {
                let name = track
                    .tags
                    .get("filename")
                    .map_or(format!("cover.{extension}"), String::from);
                let tags = track
                    .tags
                    .only(|key| key == "title")
                    .with("filename", Some(&name));
                let tags = tags.with("mimetype", track.tags.get("mimetype").or(Some(mime)));
                self.muxer.add(
                    parameters(Type::Attachment, Id::None, &track.file)?,
                    NANOSECOND,
                    &tags,
                    Disposition::empty(),
                )?;
            }
            Container::Mp4
                if track.kind == TrackKind::Cover
                    && extension != "bin"
                    && track.raw().width > 0 =>
            {
                let stream = self.muxer.add(
                    track.for_copy(),
                    (1, 1000).into(),
                    &Tags::default(),
                    Disposition::ATTACHED_PIC,
                )?;
                let mut packet = ffmpeg::Packet::copy(&track.file);
                packet.set_pts(Some(0));
                cover = Some((stream, packet));
            }
            _ => return Ok(None),
        }
        self.capabilities.tracks.push(track.index);
        Ok(cover)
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
            Event::Frame(frame) => (VIDEO, self.video.encode(Some(frame))?),
            Event::Captions(captions) => {
                self.video.add_captions(captions);
                return Ok(());
            }
            Event::Packet(packet) => match self.writers.get_mut(&packet.track()) {
                Some((stream, writer)) => (*stream, writer.carry(Some(packet))?),
                None => return Ok(()),
            },
            Event::Audio(track, samples) => match self.writers.get_mut(&track) {
                Some((stream, writer)) => (*stream, writer.carry_samples(&samples)?),
                None => return Ok(()),
            },
        };
        self.mux(stream, packets)
    }

    fn finish(&mut self) -> Result<()> {
        let packets = self.video.encode(None)?;
        self.mux(VIDEO, packets)?;
        for (stream, mut writer) in std::mem::take(&mut self.writers).into_values() {
            self.mux(stream, writer.carry(None)?)?;
        }
        self.muxer.finish()
    }
}

/// A muxer passes over those that it does not know.
fn options(encoding: &EncodeOptions, has_free_keys: bool, gamma: Option<f64>) -> String {
    // Edit lists count in these ticks.
    let mut options = String::from("movie_timescale=10000 movflags=0+prefer_icc");
    if has_free_keys {
        options += "+use_metadata_tags";
    }
    if let Some(gamma) = gamma.filter(|gamma| (1.0..10.0).contains(gamma)) {
        options = format!("mov_gamma={gamma} {options}+write_gama");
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
