//! Writes a video with all its other tracks, and names whatever the container cannot hold.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use ffmpeg::codec::{Id, Parameters};
use ffmpeg::ffi;
use ffmpeg::format::stream::Disposition;

use super::codec::{Codec, Recipe};
use super::container::Container;
use super::encoder::VideoEncoder;
use super::lane::Lane;
use super::metadata::Tags;
use super::muxer::{Muxer, Sink};
use super::reel::{Event, Kind, NANOSECOND, Packet, Reel, Track, Writer};
use crate::report::Log;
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
    lanes: BTreeMap<usize, (usize, Lane)>,
    /// How long before the first frame the file starts, for sound that comes first.
    lead: Nanos,
}

impl Movie {
    pub fn new(reel: &Reel, recipe: &Recipe, sink: Sink, log: &Log) -> Result<Self> {
        let container = recipe.container;
        let has_cover = container == Container::Mp4
            && reel.tracks.iter().any(|track| track.kind == Kind::Cover);
        let mut metadata = reel.metadata.clone();
        metadata.fit(container, has_cover, reel.rate, log);
        let mut movie = Self {
            video: VideoEncoder::new(reel, recipe, log)?,
            muxer: Muxer::new(container, sink)?,
            lanes: BTreeMap::new(),
            lead: 0,
        };
        movie.add_video(reel, container, metadata.timecode.as_deref())?;

        let is_file = |track: &&Track| matches!(track.kind, Kind::Cover | Kind::Attachment);
        let (files, timed): (Vec<_>, Vec<_>) = reel.tracks.iter().partition(is_file);
        for track in timed {
            match Lane::new(track, container, reel.cut_length, log) {
                Ok(Some(lane)) => movie.add_lane(track, lane, container, log)?,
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

        let flags = quicktime_flags(
            metadata.needs_free_keys(container, has_cover),
            recipe.is_live,
        );
        movie
            .muxer
            .start(metadata.tags(), &options(recipe, &flags))?;
        for (stream, packet) in covers {
            movie.muxer.write(stream, packet)?;
        }
        Ok(movie)
    }

    fn add_video(
        &mut self,
        reel: &Reel,
        container: Container,
        timecode: Option<&str>,
    ) -> Result<()> {
        let mut parameters = self.video.encoder.parameters();
        if self.video.codec == Codec::Hevc && container.is_quicktime() {
            // SAFETY: they are ours. Apple's players open no other form.
            unsafe { (*parameters.as_mut_ptr()).codec_tag = u32::from_le_bytes(*b"hvc1") };
        }
        let tags = reel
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
        self.muxer.describe_video(VIDEO, reel.rate, &reel.side_data)
    }

    fn add_lane(
        &mut self,
        track: &Track,
        lane: Lane,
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
        if track.kind == Kind::Sound {
            self.lead = self.lead.max(-track.start);
        }
        let parameters = lane.parameters();
        // SAFETY: they are ours. Subtitles have no rate, and count in milliseconds.
        let ticks = unsafe { (*parameters.as_ptr()).sample_rate }.max(1000);
        let stream = self.muxer.add(
            parameters,
            (1, ticks).into(),
            &lasting_tags(track, container),
            track.roles,
        )?;
        self.lanes.insert(track.index, (stream, lane));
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
                if track.kind == Kind::Cover && ending != "bin" && track.raw().width > 0 =>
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
            Event::Packet(packet) => match self.lanes.get_mut(&packet.track()) {
                Some((stream, lane)) => (*stream, lane.carry(Some(packet))?),
                None => return Ok(()),
            },
            Event::Sound(samples) => match self.lanes.get_mut(&Track::MIXED) {
                Some((stream, lane)) => (*stream, lane.carry_samples(&samples)?),
                None => return Ok(()),
            },
        };
        self.mux(stream, packets)
    }

    fn finish(&mut self) -> Result<()> {
        let packets = self.video.encoder.encode(None)?;
        self.mux(VIDEO, packets)?;
        for (stream, mut lane) in std::mem::take(&mut self.lanes).into_values() {
            self.mux(stream, lane.carry(None)?)?;
        }
        self.muxer.finish()
    }
}

impl Track {
    pub fn warn_of_loss(&self, container: Container, log: &Log) {
        log.warn(match self.kind {
            Kind::Video => "only the first of its video tracks is kept".into(),
            Kind::Data => format!("{} is lost", self.name),
            _ => format!("{container} cannot hold {}, so it is lost", self.name),
        });
    }
}

/// Those that do not describe the old encoding.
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

fn quicktime_flags(has_free_keys: bool, is_live: bool) -> String {
    let keys = if has_free_keys {
        "+use_metadata_tags"
    } else {
        ""
    };
    let fragments = if is_live {
        "+empty_moov+delay_moov+default_base_moof"
    } else {
        ""
    };
    format!("0{keys}{fragments}")
}

/// A muxer passes over those that it does not know.
fn options<'a>(recipe: &Recipe, quicktime_flags: &'a str) -> Vec<(&'a str, &'a str)> {
    let mut options = vec![
        ("movflags", quicktime_flags),
        // Edit lists count in these ticks.
        ("movie_timescale", "10000"),
        // For FLAC and 360° in MP4, and for Y4M of more than 8 bits.
        (
            "strict",
            if recipe.container.is_matroska() {
                "normal"
            } else {
                "experimental"
            },
        ),
    ];
    if recipe.container == Container::Ts {
        // Microseconds that a receiver has to buffer.
        options.push(("max_delay", "700000"));
    }
    if recipe.is_live {
        // At most a second waits in memory.
        options.extend([
            ("frag_duration", "1000000"),
            ("cluster_time_limit", "1000"),
            ("max_interleave_delta", "1000000"),
            ("flush_packets", "1"),
        ]);
    }
    options
}
