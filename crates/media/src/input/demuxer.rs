//! Takes a file apart into packets.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use ffmpeg::ffi;
use ffmpeg::format::context::{Input, StreamIo};
use ffmpeg::format::stream::Stream;

use super::clock::{Clock, MAX_TIME};
use super::description::mp4::BoxReader;
use super::description::{Description, matroska};
use super::stdin::Stdin;
use crate::ffmpeg_log::{self, explained};
use crate::interrupt;
use crate::metadata;
use crate::packet::Packet;
use crate::time::{Nanos, Rate};

/// The formats that hold their media themselves. A playlist under a video's name would open other files.
/// The last few hold only audio, and are here so that the error can say so.
const FORMATS: &str = "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,nut,ivf,yuv4mpegpipe,\
    dv,rm,wtv,gxf,nsv,nuv,swf,bink,smk,flic,dhav,cine,ser,h261,h263,h264,hevc,vvc,mpegvideo,m4v,\
    obu,av1,vc1,dirac,dnxhd,mjpeg,mpjpeg,gif,apng,jpeg_pipe,png_pipe,bmp_pipe,ppm_pipe,pgm_pipe,\
    pam_pipe,dpx_pipe,j2k_pipe,sgi_pipe,qoi_pipe,tiff_pipe,webp_pipe,wav,aiff,mp3,flac,aac,ac3";

/// A file that fails this often in a row has ended.
const MAX_FAILURES: usize = 1000;

pub struct Demuxer {
    pub input: Input,
    /// Whether the container has shown damage.
    pub is_damaged: bool,
    /// What has been read of a pipe to open it.
    head: Vec<u8>,
    /// Whether a transport stream's count of packets has jumped, as it also does where two were joined.
    has_jumped: bool,
    pub clock: Clock,
}

impl Demuxer {
    /// With no `path`, it reads standard input. FFmpeg never sees a name, which it would take for a URL
    /// or a pattern.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let head = Arc::<Mutex<Vec<u8>>>::default();
        let bytes = match path {
            Some(path) => StreamIo::from_read_seek(File::open(path).context("cannot read it")?),
            None => {
                let mut stdin = Stdin::new();
                stdin.head = Arc::downgrade(&head);
                StreamIo::from_read(stdin)
            }
        }?;
        let options = format!("format_whitelist={FORMATS} protocol_whitelist=none scan_all_pmts=1");
        let options = Some(metadata::options(&options));
        let input = explained(|| {
            ffmpeg::format::input_from_stream_with_interrupt(
                bytes,
                None,
                options,
                interrupt::happened,
            )
        });
        interrupt::check()?;
        let input = input.map_err(|error| match error.to_string().contains("whitelist") {
            true => anyhow::anyhow!("it is a playlist, a text or another kind of file"),
            false => error,
        });
        let input = input.context("it is not a video or picture that can be read")?;
        let mut demuxer = Self {
            // Opening reads ahead. In MP4 the errors that it logs are about harmless faults of headers.
            is_damaged: ffmpeg_log::take().are_of_container
                && !input.format().name().starts_with("mov"),
            input,
            head: std::mem::take(&mut head.lock().unwrap()),
            has_jumped: false,
            clock: Clock::default(),
        };
        demuxer.clock.can_jump = demuxer.has_flag(ffi::AVFMT_TS_DISCONT);
        Ok(demuxer)
    }

    pub fn is(&self, format: &str) -> bool {
        self.input
            .format()
            .name()
            .split(',')
            .any(|name| name == format)
    }

    /// Whether its tags are its maker's, and its tracks are described once at the start.
    pub fn has_own_tags(&self) -> bool {
        ["mov", "matroska", "nut"].iter().any(|name| self.is(name))
    }

    /// Whether it is in a format for stills. It can be several of them, end to end.
    pub fn is_of_pictures(&self) -> bool {
        self.input.format().name().ends_with("_pipe")
    }

    /// FFmpeg 5 does not say so of raw streams.
    pub fn is_timed(&self) -> bool {
        !self.has_flag(ffi::AVFMT_NOTIMESTAMPS) && !self.is("h264") && !self.is("hevc")
    }

    pub fn has_flag(&self, flag: i32) -> bool {
        // SAFETY: formats are constants.
        unsafe { (*self.input.format().as_ptr()).flags & flag != 0 }
    }

    /// `path` is the one that it was opened with.
    pub fn describe(&mut self, path: Option<&Path>) -> Result<Description> {
        let (head, is_mp4) = (std::mem::take(&mut self.head), self.is("mov"));
        Ok(match path {
            _ if !is_mp4 && !self.is("matroska") => Description::default(),
            Some(path) => describe(BufReader::new(File::open(path)?), is_mp4),
            None => describe(Cursor::new(head), is_mp4).of_start(),
        })
    }

    pub fn stream(&self, index: usize) -> Stream<'_> {
        self.input
            .stream(index)
            .expect("it is the index of a track")
    }

    pub fn rate(&self, index: usize) -> Option<Rate> {
        let (input, stream) = (&self.input, self.stream(index));
        // SAFETY: it only reads them.
        let rate = unsafe {
            ffi::av_guess_frame_rate(
                input.as_ptr().cast_mut(),
                stream.as_ptr().cast_mut(),
                std::ptr::null_mut(),
            )
        };
        // A higher one is a time base.
        let is_plausible =
            |rate: &ffmpeg::Rational| rate.0 > 0 && rate.1 > 0 && rate.0 / rate.1 < 1000;
        let rate = [rate.into(), stream.avg_frame_rate()]
            .into_iter()
            .find(is_plausible)?;
        Some(rate.reduce())
    }

    /// The length that the headers give for the whole file, rather than one that FFmpeg guesses.
    pub fn stated_length(&self) -> Option<Nanos> {
        // SAFETY: it is ours.
        let method = unsafe { (*self.input.as_ptr()).duration_estimation_method };
        let is_stated = method == ffi::AVDurationEstimationMethod::AVFMT_DURATION_FROM_STREAM;
        // An AVI that was written to a pipe claims this many frames.
        let is_blank = self
            .input
            .streams()
            .any(|stream| stream.frames() >= 1 << 30)
            && self.is("avi");
        self.likely_length().filter(|_| is_stated && !is_blank)
    }

    pub fn likely_length(&self) -> Option<Nanos> {
        let microseconds = self.input.duration();
        (microseconds > 0).then(|| microseconds.saturating_mul(1000).min(MAX_TIME))
    }

    /// The entries of a track's index, where the format has one that lists every packet.
    pub fn index_entries(&self, index: usize) -> impl Iterator<Item = ffi::AVIndexEntry> {
        let stream = self.stream(index);
        let is_complete = self.is("mov") || self.is("avi");
        // SAFETY: it returns null after the last entry, and only reads the stream.
        let entry = move |at| unsafe {
            ffi::avformat_index_get_entry(stream.as_ptr().cast_mut(), at)
                .as_ref()
                .copied()
        };
        (0..).map_while(entry).take_while(move |_| is_complete)
    }

    /// Passes over what is damaged.
    pub fn read(&mut self) -> Result<Option<Packet>> {
        for _ in 0..MAX_FAILURES {
            let mut packet = ffmpeg::Packet::empty();
            ffmpeg_log::take();
            let result = packet.read(&mut self.input);
            interrupt::check()?;
            self.has_jumped |= packet.is_corrupt();
            self.is_damaged |= ffmpeg_log::take().are_of_container
                || self.has_jumped && (self.clock.has_gap || !self.is("mpegts"));
            match result {
                Ok(()) => {
                    let stream = self
                        .input
                        .stream(packet.stream())
                        .context("a packet has no track")?;
                    return Ok(Some(self.clock.timed(packet, &stream)));
                }
                Err(ffmpeg::Error::Eof) => break,
                Err(_) => self.is_damaged = true,
            }
        }
        Ok(None)
    }

    /// Goes to the key frame before `time`, and returns whether it could.
    pub fn seek(&mut self, time: Nanos) -> bool {
        self.clock.tracks.clear();
        self.input.seek(time / 1000, ..time / 1000).is_ok()
    }
}

fn describe(file: impl Read + Seek, is_mp4: bool) -> Description {
    match is_mp4 {
        true => BoxReader(file).describe(),
        false => matroska::describe(file).unwrap_or_default(),
    }
}
