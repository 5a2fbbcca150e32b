//! Writes what a live pipeline shows to a file or to standard output, on a thread of its own.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use gst::prelude::*;
use gst_app::{AppSink, AppSinkCallbacks};
use gst_video::VideoInfo;
use screenwarp_media::destination::Destination;
use screenwarp_media::time::{self, FALLBACK_RATE, Nanos, frame_count, frame_time};
use screenwarp_media::{
    Container, EncodeOptions, Event, Log, MIX_RATE, Movie, Output, Samples, StreamInfo, Target,
    Track, Writer,
};

use super::frames;
use super::keys::warn;
use super::pipeline::{self, Pipeline, nanos};

/// Rides out a slow moment of the encoder or the disk, and never holds up the window.
const BACKLOG: &str =
    "queue leaky=downstream max-size-buffers=0 max-size-bytes=0 max-size-time=3000000000";

/// How long a source that has been told to end can be silent before it counts as ended.
const EOS_TIMEOUT: Duration = Duration::from_secs(1);

/// How long the reader of a pipe gets for what is left at the end.
const PIPE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Recording {
    /// `None` for standard output. The file is shared with the writer.
    file: Option<(Destination, File)>,
    is_ending: Arc<AtomicBool>,
    /// Returns how much of the file plays, and how the writing went.
    writer: JoinHandle<(u64, Result<()>)>,
}

impl Recording {
    pub fn start(
        pipeline: &Pipeline,
        tee: &gst::Element,
        microphone: Option<gst::Element>,
        output: &Output,
    ) -> Result<Self> {
        let file = match &output.target {
            Target::File(path) => Some(Destination::create(path, output.force)?),
            _ => None,
        };
        let (sender, samples) = mpsc::sync_channel(2);
        let mut video = pipeline::elements(&[BACKLOG, "videoconvert"])?;
        if output.encoding.container == Container::Y4m {
            // It has no timestamps, so a frame is repeated for each that was dropped.
            video.push(pipeline::element("videorate skip-to-first=true")?);
        }
        video.push(sink(frames::CAPS.parse()?, sender.clone()));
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
            file: file
                .as_ref()
                .map(|(_, file)| file.try_clone())
                .transpose()?,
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
        let deadline = Instant::now() + PIPE_TIMEOUT;
        while self.file.is_none() && !self.writer.is_finished() {
            if Instant::now() > deadline {
                // Stopping the pipeline would wait for the writer too.
                std::mem::forget(pipeline);
                bail!("the program that reads standard output has stalled");
            }
            std::thread::sleep(pipeline::POLL.into());
        }
        let (playable_bytes, result) = self
            .writer
            .join()
            .map_err(|_| anyhow!("the recording has failed"))?;
        let Some((destination, file)) = self.file else {
            return result;
        };
        match result.and_then(|()| Ok(file.sync_all()?)) {
            Ok(()) => destination.commit(),
            Err(error) if playable_bytes == 0 => Err(error),
            Err(error) => {
                file.set_len(playable_bytes)?;
                let kept = destination.set_aside();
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
    file: Option<File>,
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
            match samples.recv_timeout(EOS_TIMEOUT) {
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
        self.note_playable_bytes()
    }

    /// A live muxer writes only whole packets and fragments.
    fn note_playable_bytes(&mut self) -> Result<()> {
        if let Some(file) = &self.file {
            self.playable_bytes = file.metadata()?.len();
        }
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
            let frame = frames::copy(sample)?.at(time..time + frame_time(1, rate));
            if self.movie.is_none() {
                let (mut info, log) = (StreamInfo::new(frame.clone(), rate), Log::default());
                info.tracks
                    .extend(self.has_audio.then(Track::recorded_audio));
                let file = self.file.as_ref().map(File::try_clone).transpose()?;
                let movie = Movie::new(&info, &self.encoding, file, &log)?;
                movie.capabilities.warn_of_losses(&info, &log);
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
            self.note_playable_bytes()?;
        }
        Ok(())
    }
}
