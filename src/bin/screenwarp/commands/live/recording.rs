//! Writes what a live pipeline shows to a file, on a thread of its own.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use gst::prelude::*;
use gst_app::{AppSink, AppSinkCallbacks};
use gst_video::prelude::*;
use gst_video::{VideoColorRange, VideoFrameRef, VideoInfo};
use screenwarp_media::destination::Destination;
use screenwarp_media::time::{self, FALLBACK_RATE, Nanos, frame_count, frame_time};
use screenwarp_media::{
    EncodeOptions, Event, Log, MIX_RATE, Movie, Output, Samples, StreamInfo, Track, VideoFrame,
    Writer,
};

use super::keys::warn;
use super::pipeline::{self, Pipeline, nanos};

/// Rides out a slow moment of the encoder or the disk, and never holds up the window.
const BACKLOG: &str =
    "queue leaky=downstream max-size-buffers=0 max-size-bytes=0 max-size-time=3000000000";

/// How long a source that has been told to end can be silent before it counts as ended.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Recording {
    destination: Destination,
    /// Shared with the writer.
    file: File,
    is_ending: Arc<AtomicBool>,
    /// Returns how much of the file plays, and how the writing went.
    writer: JoinHandle<(u64, Result<()>)>,
}

impl Recording {
    pub fn start(
        pipeline: &Pipeline,
        tee: &gst::Element,
        microphone: Option<gst::Element>,
        path: &Path,
        output: &Output,
    ) -> Result<Self> {
        let (destination, file) = Destination::create(path, output.force)?;
        let (sender, samples) = mpsc::sync_channel(2);
        let mut video = pipeline::elements(&[BACKLOG, "videoconvert"])?;
        video.push(sink(
            "video/x-raw,format={I420,I420_10LE}".parse()?,
            sender.clone(),
        ));
        pipeline.add(&video)?;
        tee.link(&video[0])?;
        let has_audio = microphone.is_some();
        if let Some(microphone) = microphone {
            let caps = format!(
                "audio/x-raw,format=F32LE,layout=interleaved,channels=2,rate={}",
                MIX_RATE.0
            );
            microphone.set_property("name", pipeline::MICROPHONE);
            super::source::mend_timestamps(&microphone, false)?;
            let chain = pipeline::elements(&[
                BACKLOG,
                "audioconvert",
                "audioresample",
                "audiorate skip-to-first=true",
            ])?;
            pipeline.add(&[vec![microphone], chain, vec![sink(caps.parse()?, sender)]].concat())?;
        }

        let is_ending = Arc::<AtomicBool>::default();
        let mut recorder = RecordingWriter {
            file: file.try_clone()?,
            encoding: output.encoding,
            has_audio,
            playable_bytes: 0,
            movie: None,
            start: None,
        };
        let shared = is_ending.clone();
        let writer = std::thread::spawn(move || {
            let result = recorder.record(&samples, &shared);
            (recorder.playable_bytes, result)
        });
        Ok(Self {
            destination,
            file,
            is_ending,
            writer,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.writer.is_finished()
    }

    /// If the disk has failed, an old file stays, and what was recorded gets a name of its own.
    pub fn finish(self, pipeline: Pipeline) -> Result<()> {
        pipeline.inner.send_event(gst::event::Eos::new());
        self.is_ending.store(true, Ordering::Relaxed);
        let (playable_bytes, result) = self
            .writer
            .join()
            .map_err(|_| anyhow!("the recording has failed"))?;
        match result.and_then(|()| Ok(self.file.sync_all()?)) {
            Ok(()) => self.destination.commit(),
            Err(error) if playable_bytes == 0 => Err(error),
            Err(error) => {
                self.file.set_len(playable_bytes)?;
                let kept = self.destination.set_aside();
                Err(anyhow!(
                    "the recording cannot go on, as when a disk is full ({error:#}); what was recorded is in {}",
                    kept.display()
                ))
            }
        }
    }
}

/// The sink sends `None` at the end.
fn sink(caps: gst::Caps, sender: SyncSender<Option<gst::Sample>>) -> gst::Element {
    let at_end = sender.clone();
    // Sending fails once the writer has ended, and the recording then says why.
    let callbacks = AppSinkCallbacks::builder()
        .new_sample(move |sink| {
            let _ = sink.pull_sample().map(|sample| sender.send(Some(sample)));
            Ok(gst::FlowSuccess::Ok)
        })
        .eos(move |_| drop(at_end.send(None)));
    AppSink::builder()
        .caps(&caps)
        .sync(false)
        .async_(false)
        .callbacks(callbacks.build())
        .build()
        .upcast()
}

struct RecordingWriter {
    file: File,
    encoding: EncodeOptions,
    has_audio: bool,
    playable_bytes: u64,
    movie: Option<Movie>,
    /// The time of the first frame.
    start: Option<Nanos>,
}

impl RecordingWriter {
    fn record(
        &mut self,
        samples: &Receiver<Option<gst::Sample>>,
        is_ending: &AtomicBool,
    ) -> Result<()> {
        let mut sources = 1 + usize::from(self.has_audio);
        while sources > 0 {
            match samples.recv_timeout(PATIENCE) {
                Ok(Some(sample)) => self.write(&sample)?,
                Ok(None) => sources -= 1,
                Err(RecvTimeoutError::Timeout) if !is_ending.load(Ordering::Relaxed) => {}
                Err(_) => break,
            }
        }
        self.movie
            .as_mut()
            .context("nothing was recorded")?
            .finish()?;
        self.playable_bytes = self.file.metadata()?.len();
        Ok(())
    }

    fn write(&mut self, sample: &gst::Sample) -> Result<()> {
        let (buffer, caps) = sample
            .buffer_owned()
            .zip(sample.caps())
            .context("a sample is empty")?;
        let segment = sample
            .segment()
            .and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let time = segment
            .and_then(|segment| segment.to_running_time(buffer.pts()))
            .map_or(0, nanos);
        let is_video = caps.iter().any(|fields| fields.name() == "video/x-raw");
        self.start = self.start.or(is_video.then_some(time));
        let time = time - self.start.unwrap_or(0);
        let event = if is_video {
            let info = VideoInfo::from_caps(caps)?;
            let rate = Some(time::rate(info.fps().numer(), info.fps().denom()))
                .filter(|rate| rate.0 > 0)
                .unwrap_or(FALLBACK_RATE);
            let frame = copy(&buffer, &info)?.at(time..time + frame_time(1, rate));
            if self.movie.is_none() {
                let (mut info, log) = (StreamInfo::new(frame.clone(), rate), Log::new(|_, _| {}));
                info.tracks
                    .extend(self.has_audio.then(Track::recorded_audio));
                let file = Some(self.file.try_clone()?);
                let movie = Movie::new(&info, &self.encoding, file, &log)?;
                movie.capacity.warn_of_losses(&info, &log);
                self.movie = Some(movie);
                log.take_warnings().into_iter().for_each(warn);
            }
            Event::Frame(frame)
        } else {
            let values = bytemuck::pod_collect_to_vec(&buffer.map_readable()?);
            let position = frame_count(time, MIX_RATE);
            Event::Audio(0, Samples { position, values })
        };
        if let Some(movie) = &mut self.movie {
            movie.write(event)?;
            // A live muxer writes only whole packets and fragments.
            self.playable_bytes = self.file.metadata()?.len();
        }
        Ok(())
    }
}

fn copy(buffer: &gst::BufferRef, info: &VideoInfo) -> Result<VideoFrame> {
    let mapped = VideoFrameRef::from_buffer_ref_readable(buffer, info)?;
    let (planes, strides) = (mapped.planes_data(), mapped.plane_stride());
    let colorimetry = info.colorimetry();
    VideoFrame::from_yuv420(
        [info.width(), info.height()],
        time::rate(info.par().numer(), info.par().denom()),
        info.comp_depth(0) > 8,
        [
            colorimetry.primaries().to_iso(),
            colorimetry.transfer().to_iso(),
            colorimetry.matrix().to_iso(),
        ],
        colorimetry.range() == VideoColorRange::Range0_255,
        [0, 1, 2].map(|index| planes[index].chunks(strides[index] as usize)),
    )
}
