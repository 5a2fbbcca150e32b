//! Reads a video once through: its frames decoded and upright, and other tracks as they are stored.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result};
use ffmpeg::codec::Id;
use ffmpeg::codec::packet::side_data::Type;
use ffmpeg::{decoder, ffi};

use super::damage::{self, DamageCheck};
use super::demuxer::Demuxer;
use crate::ffmpeg_log::received;
use crate::log::Log;
use crate::metadata::Metadata;
use crate::stream::{Event, Packet, StreamInfo, Track, TrackKind};
use crate::time::{FALLBACK_RATE, MILLISECOND, Nanos, Rate, SECOND, frame_time};
use crate::video::{Autorotate, VideoFrame, hdr};

pub struct Reader {
    demuxer: Demuxer,
    video: Track,
    /// The streams that there were at the start.
    stream_count: usize,
    /// `None` once no more frames are wanted or to be had.
    decoder: Option<decoder::Opened>,
    autorotate: Autorotate,
    rate: Rate,
    /// On the file's clock, as is `ahead`.
    ready: VecDeque<Event>,
    /// The last frame so far. The one after it gives its duration.
    ahead: Option<VideoFrame>,
    /// The time of the first frame.
    origin: Nanos,
    has_ended: bool,
    damage: DamageCheck,
    log: Log,
}

impl Reader {
    pub fn open(path: Option<&Path>, log: &Log) -> Result<(Self, StreamInfo)> {
        let demuxer = Demuxer::open(path)?;
        let mut tracks = demuxer.tracks();
        let video = tracks
            .iter()
            .position(|track| track.kind == TrackKind::Video);
        let video = tracks.remove(video.context("it has no video")?);
        let matrix = hdr::of_stream(&demuxer.stream(video.index), Type::DisplayMatrix);
        let mut reader = Self {
            decoder: Some(video_decoder(&video)?),
            autorotate: Autorotate::new(matrix.unwrap_or_default()),
            rate: demuxer.rate(video.index).unwrap_or(FALLBACK_RATE),
            stream_count: demuxer.input.nb_streams() as usize,
            ready: VecDeque::new(),
            ahead: None,
            origin: 0,
            has_ended: false,
            damage: DamageCheck::default(),
            log: log.clone(),
            demuxer,
            video,
        };
        reader.damage.is_partial = path.is_none();
        let first = reader.first_frame()?;
        reader.origin = first.time;

        let (demuxer, video, origin, rate) =
            (&reader.demuxer, &reader.video, first.time, reader.rate);
        for track in &mut tracks {
            track.start = track.start.max(origin.min(0)) - origin;
        }
        let info = StreamInfo {
            length: damage::length(demuxer, path, video, origin, rate),
            side_data: hdr::gather(&demuxer.stream(video.index), &first, log),
            video: Some(video.clone()),
            tracks,
            metadata: Metadata::of(&demuxer.input, origin),
            ..StreamInfo::new(first.at(0..frame_time(1, rate)), rate)
        };
        Ok((reader, info))
    }

    fn first_frame(&mut self) -> Result<VideoFrame> {
        let mut states_rate = true;
        while self.damage.frames == 0 && !self.has_ended {
            self.step()?;
            states_rate = self
                .decoder
                .as_ref()
                .map_or(states_rate, |decoder| decoder.frame_rate().is_some());
        }
        if !states_rate && !self.demuxer.is_timed() && !self.demuxer.is_of_pictures() {
            self.log.warn(format!(
                "it has no frame rate, so {} fps is assumed",
                self.rate.0
            ));
        }
        let mut frames = self.ready.iter().filter_map(|event| match event {
            Event::Frame(frame) => Some(frame),
            _ => None,
        });
        let first = frames.next().or(self.ahead.as_ref());
        let is_piped_movie = self.demuxer.is("mov") && self.demuxer.input.io_size().is_none();
        first.cloned().context(match is_piped_movie {
            true => {
                "an MP4 or MOV with its index at the end cannot be read from a pipe; name the file"
            }
            false => "none of its frames can be decoded",
        })
    }

    pub fn is_still(&mut self) -> Result<bool> {
        while self.demuxer.is_of_pictures() && self.damage.frames == 1 && !self.has_ended {
            self.step()?;
        }
        Ok(self.demuxer.is_of_pictures() && self.damage.frames == 1)
    }

    pub fn is_decoding(&self) -> bool {
        self.decoder.is_some()
    }

    /// Goes to the key frame before `time`, and returns whether it could. Where the clock can
    /// jump, only a glance may do so.
    pub fn skip_to(&mut self, time: Nanos, may_be_inexact: bool) -> bool {
        let is_sure = may_be_inexact || !self.demuxer.has_flag(ffi::AVFMT_TS_DISCONT);
        let can_seek = is_sure && self.demuxer.is_timed() && self.demuxer.input.io_size().is_some();
        let Some(decoder) = self.decoder.as_mut().filter(|_| can_seek) else {
            return false;
        };
        let has_moved = self.demuxer.seek(self.origin + time);
        if has_moved {
            decoder.flush();
            (self.ahead, self.damage.is_partial) = (None, true);
            self.ready.clear();
        }
        has_moved
    }

    /// Only the other tracks are read from now on.
    pub fn stop_decoding(&mut self) {
        self.damage.is_partial = true;
        self.end_video();
    }

    fn end_video(&mut self) {
        if self.decoder.take().is_some() {
            self.ready.extend(self.ahead.take().map(Event::Frame));
            if let Some(warning) = self.damage.warning(&self.demuxer, &self.video, self.rate) {
                self.log.warn(warning);
            }
        }
    }

    fn step(&mut self) -> Result<()> {
        let Some(packet) = self.demuxer.read()? else {
            self.decode(None)?;
            self.has_ended = true;
            self.end_video();
            return Ok(());
        };
        self.damage.count(&packet, self.video.index);
        if packet.track() == self.video.index {
            return self.decode(Some(&packet));
        }
        if packet.track() >= self.stream_count {
            self.log.warn("a track that begins midway is lost");
        }
        self.ready.push_back(Event::Packet(packet));
        Ok(())
    }

    fn decode(&mut self, packet: Option<&Packet>) -> Result<()> {
        let Some(decoder) = &mut self.decoder else {
            return Ok(());
        };
        let sent = match packet {
            // It repeats the frame before, and would end the decoder's input.
            Some(packet) if packet.0.size() == 0 => {
                let lengthen = |frame: &mut VideoFrame| {
                    frame.duration = frame.duration.max(packet.end() - frame.time)
                };
                self.ahead.iter_mut().for_each(lengthen);
                Ok(())
            }
            Some(packet) => {
                if self.damage.frames == 0 {
                    hdr::check_first_packet(packet.0.data().unwrap_or_default(), &self.log);
                }
                decoder.send_packet(&packet.0)
            }
            None => decoder.send_eof(),
        };
        self.damage.has_bad_frames |= sent.is_err();
        // A decoder with threads reports each bad packet later, in place of its frame.
        let mut failures = 0..64;
        while let Some(decoder) = &mut self.decoder {
            let mut frame = ffmpeg::frame::Video::empty();
            match received(decoder.receive_frame(&mut frame)) {
                Ok(true) => self.accept(VideoFrame::new(frame))?,
                Err(_) if failures.next().is_some() => self.damage.has_bad_frames = true,
                _ => break,
            }
        }
        Ok(())
    }

    fn accept(&mut self, mut frame: VideoFrame) -> Result<()> {
        self.damage.has_bad_frames |= frame.inner.is_corrupt() || frame.inner.has_decode_errors();
        let period = frame_time(1, self.rate);
        let stated = frame.inner.timestamp().filter(|_| self.demuxer.is_timed());
        frame.time = match (stated, &self.ahead) {
            (_, None) => stated.unwrap_or(0),
            (Some(time), Some(last)) if time > last.time - SECOND => {
                time.max(last.time + MILLISECOND.min(period / 2))
            }
            (None, Some(_)) if !self.demuxer.is_timed() => {
                frame_time(self.damage.frames, self.rate)
            }
            (_, Some(last)) => last.time + period,
        };
        let duration = frame.inner.packet().duration;
        frame.duration = if duration > 0 && stated.is_some() {
            duration
        } else {
            period
        };
        self.damage.frames += 1;

        let (input, stream) = (&self.demuxer.input, self.demuxer.stream(self.video.index));
        // SAFETY: it only reads them. The container's word counts for more than the codec's.
        frame.raw_mut().sample_aspect_ratio = unsafe {
            ffi::av_guess_sample_aspect_ratio(
                input.as_ptr().cast_mut(),
                stream.as_ptr().cast_mut(),
                frame.raw_mut(),
            )
        };
        let frame = self.autorotate.apply(frame, &self.log)?;
        let end = frame.time;
        if let Some(last) = self.ahead.replace(frame) {
            self.ready.push_back(Event::Frame(VideoFrame {
                duration: end - last.time,
                ..last
            }));
        }
        Ok(())
    }

    pub fn next_event(&mut self) -> Result<Option<Event>> {
        while self.ready.is_empty() && !self.has_ended {
            self.step()?;
        }
        let mut event = self.ready.pop_front();
        event.iter_mut().for_each(|event| event.shift(-self.origin));
        Ok(event)
    }
}

fn video_decoder(track: &Track) -> Result<decoder::Opened> {
    // FFmpeg's own decoders for these drop the alpha.
    let with_alpha = match (track.parameters.id(), track.tags.get("alpha_mode")) {
        (Id::VP8, Some("1")) => decoder::find_by_name("libvpx"),
        (Id::VP9, Some("1")) => decoder::find_by_name("libvpx-vp9"),
        _ => None,
    };
    track.decoder(with_alpha, "auto")
}
