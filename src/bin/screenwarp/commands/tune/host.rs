//! Keeps the look of `tune`, and draws its frames.

use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result};
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_media::time::Nanos;
use screenwarp_media::{Log, Look, Scrubber, VideoFrame};
use screenwarp_panel::{Footage, Host, Timeline};

use super::render_command::RenderCommand;

const STOPPED: &str = "the preview has stopped";

/// A time, the look unless the original is wanted, and where to send the frame.
type Request = (Nanos, Option<Look>, Sender<Result<VideoFrame>>);

pub struct FileHost {
    command: RenderCommand,
    look: Mutex<Look>,
    /// To the thread that has the clips open, as a decoder cannot change its thread.
    requests: Sender<Request>,
}

impl FileHost {
    pub fn open(command: RenderCommand, look: Look) -> Result<(Self, Footage, Timeline)> {
        let ((requests, received), (opened, opening)) = (channel::<Request>(), channel());
        let (own_command, first_look) = (command.clone(), look.clone());
        // Sending fails only when nobody waits any longer.
        std::thread::spawn(move || match open(&own_command, &first_look) {
            Err(error) => drop(opened.send(Err(error))),
            Ok((mut scrubber, footage, timeline)) => {
                let _ = opened.send(Ok((footage, timeline)));
                let mut counts_frames = first_look.counts_frames();
                for (time, look, answer) in received {
                    let mut frame = || {
                        // A clip that has skipped frames no longer knows their numbers.
                        if let Some(look) = look
                            .as_ref()
                            .filter(|look| look.counts_frames() != counts_frames)
                        {
                            (scrubber, counts_frames) =
                                (own_command.scrubber(look)?.0, look.counts_frames());
                        }
                        scrubber.frame(time.min(timeline.length), look.as_ref())
                    };
                    let _ = answer.send(frame());
                }
            }
        });
        let (footage, timeline) = opening.recv().context(STOPPED)??;
        let look = look.into();
        Ok((
            Self {
                command,
                look,
                requests,
            },
            footage,
            timeline,
        ))
    }
}

fn open(command: &RenderCommand, look: &Look) -> Result<(Scrubber, Footage, Timeline)> {
    let (scrubber, footage) = command.scrubber(look)?;
    let timeline = Timeline {
        length: scrubber
            .info
            .length
            .get()
            .context("its length is unknown")?,
        rate: scrubber.info.rate,
    };
    Ok((scrubber, footage, timeline))
}

impl Host for FileHost {
    fn look(&self) -> Look {
        self.look.lock().unwrap().clone()
    }

    fn set_look(&self, look: Look) -> Result<()> {
        let options = BackendOptions::of(&look.settings);
        if options != BackendOptions::of(&self.look().settings) {
            Renderer::new(&options)?;
        }
        *self.look.lock().unwrap() = look;
        Ok(())
    }

    fn frame(&self, time: Nanos, is_original: bool) -> Result<VideoFrame> {
        let (answer, frame) = channel();
        let request = (time, (!is_original).then(|| self.look()), answer);
        self.requests.send(request).ok().context(STOPPED)?;
        frame.recv().context(STOPPED)?
    }

    fn render(&self, look: &Look, replaces: bool, log: &Log) -> Result<()> {
        self.command.write(look, replaces, log)
    }
}
