//! Takes a stream of frames through the warp to its writer.

use std::sync::atomic::Ordering;

use anyhow::Result;
use ffmpeg::format::Pixel;
use image::ImageFormat;
use screenwarp_engine::params::Settings;

use super::codec::Codec;
use super::destination::Destination;
use super::gif::{Gif, Palette};
use super::movie::Movie;
use super::stills::Stills;
use super::target::{Output, Target};
use crate::container::Container;
use crate::input::Clip;
use crate::interrupt;
use crate::log::Log;
use crate::renderer::FrameRenderer;
use crate::stream::{Event, Origin, StreamInfo, Writer};
use crate::transition::{EditList, Sequencer};
use crate::video::VideoFormat;

pub struct RenderJob {
    info: StreamInfo,
    next_event: Box<dyn FnMut() -> Result<Option<Event>>>,
    /// `None` if the frames are warped already.
    renderer: Option<FrameRenderer>,
}

impl RenderJob {
    pub fn of(mut clip: Clip, settings: &Settings, log: &Log) -> Result<Self> {
        Ok(Self {
            renderer: Some(FrameRenderer::new(settings, &clip.info, log)?),
            info: clip.info.clone(),
            next_event: Box::new(move || clip.next_event()),
        })
    }

    pub fn of_edit_list(list: &EditList, settings: &Settings, log: &Log) -> Result<Self> {
        let mut sequencer = Sequencer::new(list.clone(), settings, log)?;
        Ok(Self {
            renderer: None,
            info: list.info.clone(),
            next_event: Box::new(move || sequencer.next_event()),
        })
    }

    /// `open` is called twice for a GIF.
    pub fn write(open: impl Fn() -> Result<Self>, output: &Output, log: &Log) -> Result<()> {
        output.check()?;
        let (mut job, container) = (open()?, output.encoding.container);
        match container.is_movie() {
            true => job.make_playable(output.encoding.codec, log),
            false => job.warn_of_losses(container, log),
        }
        let (destination, file) = match &output.target {
            Target::StandardOutput => {
                interrupt::MAY_EXIT_AT_ONCE.store(true, Ordering::Relaxed);
                (None, None)
            }
            Target::File(name) if !container.is_still() => {
                Some(Destination::create(name, output.force)?).unzip()
            }
            _ => return job.play(&mut Stills::new(output, &job.info, log), log),
        };
        if container.is_movie() {
            job.play(
                &mut Movie::new(&job.info, &output.encoding, file, log)?,
                log,
            )?;
        } else {
            let mut palette = Palette::new(&job.info)?;
            job.play(&mut palette, log)?;
            job = open()?;
            job.play(&mut Gif::new(palette, &job.info.origin, file, log)?, log)?;
        }
        destination.map_or(Ok(()), Destination::commit)
    }

    fn play(&mut self, writer: &mut dyn Writer, log: &Log) -> Result<()> {
        let (frames, mut done, mut end) = (self.info.frames(), 0, 0);
        while let Some(event) = (self.next_event)()? {
            if let Event::Frame(frame) = &event {
                (done, end) = (done + 1, frame.end());
                (log.progress)(done, frames);
            }
            writer.write(match (event, &mut self.renderer) {
                (Event::Frame(frame), Some(renderer)) => Event::Frame(renderer.warp(frame)?),
                (event, _) => event,
            })?;
        }
        (self.renderer.as_ref()).inspect(|renderer| renderer.warn_of_late_cues(end));
        writer.finish()
    }

    /// Many players show nothing but 8-bit 4:2:0, so that is what a picture becomes.
    fn make_playable(&mut self, codec: Option<Codec>, log: &Log) {
        let is_for_editing =
            matches!(self.info.origin, Origin::Sequence(_)) && codec == Some(Codec::Prores);
        if matches!(self.info.origin, Origin::Video)
            || is_for_editing
            || codec.is_some_and(Codec::is_lossless)
        {
            return;
        }
        let native = self.info.native;
        let losses = native.losses_in(native.for_any_player());
        if !losses.is_empty() {
            log.warn(format!(
                "it loses {} to 8-bit 4:2:0, which every player opens",
                losses.join(" and ")
            ));
        }
        self.info.native = native.for_any_player();
    }

    /// For the containers that hold pictures and nothing else.
    fn warn_of_losses(&mut self, container: Container, log: &Log) {
        let info = &mut self.info;
        (info.tracks.iter()).for_each(|track| track.warn_of_loss(container, log));
        info.metadata.fit(container, false, info.rate, log);
        let best = match container {
            Container::Png => Pixel::RGBA64LE,
            Container::Gif => Pixel::RGBA,
            _ => Pixel::RGB24,
        };
        let mut losses =
            (info.first.format()).losses_in(info.native, &VideoFormat::plain(best, [1, 1]));
        if container == Container::Gif && !info.origin.is(ImageFormat::Gif) {
            losses.extend(
                info.native
                    .has_alpha
                    .then(|| "partial transparency in the alpha channel".into()),
            );
            losses.push("more than 256 colours".into());
        }
        for loss in losses {
            log.warn(format!("{container} cannot keep {loss}"));
        }
    }
}
