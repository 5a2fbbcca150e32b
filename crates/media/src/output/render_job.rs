//! Takes a stream of frames through the warp to its writer.

use std::sync::atomic::Ordering;

use anyhow::Result;
use ffmpeg::format::Pixel;
use image::ImageFormat;

use super::animated_png::AnimatedPng;
use super::codec::Codec;
use super::destination::Destination;
use super::gif::{Gif, Palette};
use super::movie::Movie;
use super::stills::Stills;
use super::target::{Output, Target};
use crate::container::Container;
use crate::features::Capabilities;
use crate::input::Clip;
use crate::interrupt;
use crate::log::Log;
use crate::look::Look;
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
    pub fn of(mut clip: Clip, look: &Look, log: &Log) -> Result<Self> {
        Ok(Self {
            renderer: Some(FrameRenderer::new(look, &clip.info, log)?),
            info: clip.info.clone(),
            next_event: Box::new(move || clip.next_event()),
        })
    }

    pub fn of_edit_list(list: &EditList, look: &Look, log: &Log) -> Result<Self> {
        let mut sequencer = Sequencer::new(list.clone(), look, log)?;
        Ok(Self {
            renderer: None,
            info: list.info.clone(),
            next_event: Box::new(move || sequencer.next_event()),
        })
    }

    /// `open` is called twice for a GIF or an animated PNG.
    pub fn write(open: impl Fn() -> Result<Self>, output: &Output, log: &Log) -> Result<()> {
        output.check()?;
        let (mut job, container) = (open()?, output.encoding.container);
        let mut animation = None;
        if let (Target::File(_), Container::Png, &Origin::Animation { repeats, .. }) =
            (&output.target, container, &job.info.origin)
        {
            animation = Some((job.count_frames()?, repeats)).filter(|counts| counts.0 > 1);
            job = open()?;
        }
        let (destination, file) = match &output.target {
            Target::StandardOutput => {
                interrupt::MAY_EXIT_AT_ONCE.store(true, Ordering::Relaxed);
                (None, None)
            }
            Target::File(name) if !container.is_still() || animation.is_some() => {
                Some(Destination::create(name, output.force)?).unzip()
            }
            _ => (None, None),
        };
        let mut capabilities = picture_capacity(&job.info, container);
        match (animation, file) {
            (Some((frames, repeats)), Some(file)) => job.play(
                &mut AnimatedPng::new(&job.info, frames, repeats, file)?,
                log,
            )?,
            _ if container.is_still() => job.play(&mut Stills::new(output, &job.info, log), log)?,
            (_, file) if container == Container::Gif => {
                let mut palette = Palette::new(&job.info)?;
                job.play(&mut palette, log)?;
                job = open()?;
                job.play(&mut Gif::new(palette, &job.info.origin, file, log)?, log)?;
            }
            (_, file) => {
                job.make_playable(output.encoding.codec, log);
                let mut movie = Movie::new(&job.info, &output.encoding, file, log)?;
                job.play(&mut movie, log)?;
                capabilities = movie.capabilities;
            }
        }
        capabilities.warn_of_losses(&job.info, log);
        destination.map_or(Ok(()), Destination::commit)
    }

    fn count_frames(mut self) -> Result<u32> {
        let mut count = 0;
        while let Some(event) = (self.next_event)()? {
            count += u32::from(matches!(event, Event::Frame(_)));
        }
        Ok(count)
    }

    fn play(&mut self, writer: &mut dyn Writer, log: &Log) -> Result<()> {
        let (frames, mut done, mut end) = (self.info.frames(), 0, 0);
        while let Some(event) = (self.next_event)()? {
            if let Event::Frame(frame) = &event {
                (done, end) = (done + 1, frame.end());
                (log.progress)(done, frames)?;
            }
            writer.write(match (event, &mut self.renderer) {
                (Event::Frame(frame), Some(renderer)) => Event::Frame(renderer.warp(frame)?),
                (event, _) => event,
            })?;
        }
        (self.renderer.as_ref()).inspect(|renderer| renderer.warn_of_late_times(end));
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
}

/// For the containers that hold pictures and nothing else.
fn picture_capacity(info: &StreamInfo, container: Container) -> Capabilities {
    let input_format = info.first.format();
    let best = match container {
        Container::Png => VideoFormat {
            top_field_first: None,
            ..input_format.with_pixel(Pixel::RGBA64LE)
        },
        Container::Gif => VideoFormat::plain(Pixel::RGBA, input_format.size),
        _ => VideoFormat::plain(Pixel::RGB24, input_format.size),
    };
    let mut losses = input_format.losses_in(info.native, &best);
    if container == Container::Gif && !info.origin.is(ImageFormat::Gif) {
        losses.extend(
            (info.native.has_alpha).then(|| "partial transparency in the alpha channel".into()),
        );
        losses.push("all but 256 colours".into());
    }
    Capabilities {
        picture_losses: (losses, container.to_string()),
        ..Capabilities::of(container)
    }
}
