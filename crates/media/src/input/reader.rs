//! Reads a video once through: its frames decoded, cropped and upright, and other tracks as they are stored.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result};
use ffmpeg::codec::Id;
use ffmpeg::{decoder, ffi};

use super::damage::{self, DamageCheck};
use super::demuxer::Demuxer;
use crate::captions::Captions;
use crate::features::{CAPTIONS, Inventory};
use crate::ffmpeg_log::received;
use crate::filter_graph::FilterGraph;
use crate::log::Log;
use crate::metadata::Metadata;
use crate::packet::Packet;
use crate::side_data::SideData;
use crate::stream::{Event, StreamInfo};
use crate::time::{FALLBACK_RATE, MILLISECOND, Nanos, Rate, SECOND, frame_time};
use crate::track::{Track, TrackKind};
use crate::video::{Autorotate, Converter, Crop, PixelTraits, VideoFrame, hdr};

pub struct Reader {
    demuxer: Demuxer,
    video: Track,
    /// The streams that there were at the start.
    stream_count: usize,
    /// `None` once no more frames are wanted or to be had.
    decoder: Option<decoder::Opened>,
    converter: Converter,
    crop: Option<(Crop, FilterGraph)>,
    autorotate: Autorotate,
    /// What the first frame had before it was turned.
    stored: Option<(PixelTraits, SideData)>,
    inventory: Inventory,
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
    pub fn open(
        path: Option<&Path>,
        inventory: &Inventory,
        log: &Log,
    ) -> Result<(Self, StreamInfo)> {
        let mut demuxer = Demuxer::open(path)?;
        let description = demuxer.describe(path)?;
        let mut tracks = demuxer.tracks(&description, path);
        let video = tracks
            .iter()
            .position(|track| track.kind == TrackKind::Video);
        let video = tracks.remove(video.context("it has no video")?);
        let video_description = demuxer.description_of(video.index, &description);
        let side_data = SideData::of_stream(&demuxer.stream(video.index));
        inventory.add([&description.features[..], &video.features].concat());
        let mut autorotate = Autorotate::default();
        autorotate.matrix = side_data.get("Display Matrix").unwrap_or_default().into();
        let mut reader = Self {
            decoder: Some(video_decoder(&video)?),
            converter: Converter::default(),
            crop: video_description
                .crop
                .map(|crop| (crop, FilterGraph::default())),
            autorotate,
            stored: None,
            inventory: inventory.clone(),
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
        // FFmpeg only guesses the start of a track that begins long after the others.
        reader.video.start = reader.video.start.max(first.time);

        let (native, mut all) = reader.stored.clone().context("it has no frames")?;
        all.0.extend(side_data.0);
        let (demuxer, video, origin, rate) =
            (&reader.demuxer, &reader.video, first.time, reader.rate);
        for track in &mut tracks {
            track.start = track.start.max(origin.min(0)) - origin;
        }
        let length = damage::length(demuxer, path, video, origin, rate);
        let info = StreamInfo {
            audio_end: damage::audio_end(demuxer, path, origin, length.clone()),
            side_data: all.for_track(),
            gamma: video_description.gamma,
            video: Some(video.clone()),
            metadata: Metadata::of(&demuxer.input, origin, demuxer.has_own_tags()),
            native,
            length,
            tracks,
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
        let can_seek = is_sure
            && !self.demuxer.clock.is_stuck()
            && self.demuxer.is_timed()
            && self.demuxer.input.io_size().is_some();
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
        (self.inventory).add(SideData::of_packet(&packet.0).features());
        if packet.track() == self.video.index {
            if self.demuxer.clock.is_stuck() {
                (self.log).warn(format!(
                    "its frames all have one time, so {} fps is assumed",
                    FALLBACK_RATE.0
                ));
            }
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
                    (self.inventory).add(hdr::find_hdr10_plus(packet.0.data().unwrap_or_default()));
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
                Ok(true) => self.accept(frame)?,
                Err(_) if failures.next().is_some() => self.damage.has_bad_frames = true,
                _ => break,
            }
        }
        Ok(())
    }

    fn accept(&mut self, mut frame: ffmpeg::frame::Video) -> Result<()> {
        self.damage.has_bad_frames |= frame.is_corrupt() || frame.has_decode_errors();
        let (input, stream) = (&self.demuxer.input, self.demuxer.stream(self.video.index));
        // SAFETY: it only reads them. The container's word counts for more than the codec's.
        unsafe {
            let (input, stream, raw) = (input.as_ptr(), stream.as_ptr(), frame.as_mut_ptr());
            (*raw).sample_aspect_ratio =
                ffi::av_guess_sample_aspect_ratio(input.cast_mut(), stream.cast_mut(), raw);
        }
        let side_data = SideData::take_from(&mut frame);
        let mut frame = VideoFrame::new(frame)?;
        let period = frame_time(1, self.rate);
        let stated = frame
            .inner()
            .timestamp()
            .filter(|_| self.demuxer.is_timed());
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
        let duration = frame.inner().packet().duration;
        frame.duration = if duration > 0 && stated.is_some() {
            duration
        } else {
            period
        };
        self.damage.frames += 1;

        if let Some(bytes) = side_data.get(CAPTIONS) {
            (self.ready).push_back(Event::Captions(Captions::new(frame.time, bytes)));
        }
        // A codec can state it too, and then does so only on key frames.
        if let Some(matrix) = side_data.get("3x3 displaymatrix") {
            self.autorotate.matrix = matrix.into();
        }
        self.inventory.add(side_data.features());
        frame = self.converter.expand_palette(frame)?;
        self.stored
            .get_or_insert((frame.format().traits(), side_data));
        if let Some((crop, filter)) = &mut self.crop {
            frame = crop.apply(frame, filter)?;
        }
        let frame = self.autorotate.apply(frame, &self.log)?;
        let end = frame.time;
        if let Some(last) = self.ahead.replace(frame) {
            let span = last.time..end;
            self.ready.push_back(Event::Frame(last.at(span)));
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
