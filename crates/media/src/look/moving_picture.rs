//! Plays a mask or a map beside the input. A video goes by the input's time, and a sequence by its frame number.

use std::path::PathBuf;

use anyhow::{Context, Result};
use screenwarp_engine::params::settings::MAP;
use screenwarp_engine::params::{Param, Params};
use screenwarp_engine::picture::frame::Frame;
use screenwarp_engine::picture::layout::Layout;
use screenwarp_engine::raster::{Map, Mask, Pixels, Still};
use screenwarp_engine::warp::assets::Assets;

use crate::input::{Clip, Input, InputOptions};
use crate::log::Log;
use crate::time::{MILLISECOND, Nanos, SECOND};
use crate::video::{Converter, InputPosition, VideoFrame};

/// A video seeks, rather than decodes, its way to a time that is further ahead than this.
const FAR: Nanos = 10 * SECOND;

pub struct MovingPicture {
    /// The mask, which holds its last frame, or the map, which loops.
    pub param: &'static Param,
    name: String,
    frames: Frames,
    converter: Converter,
    /// That of its first frame.
    has_transparency: bool,
    /// The frame that was last converted, and the mask or the map that was made of it.
    converted: Option<(Nanos, Assets)>,
    log: Log,
}

enum Frames {
    Video(Box<Video>),
    Files(Vec<PathBuf>),
}

struct Video {
    input: Input,
    clip: Clip,
    shown: VideoFrame,
    next: Option<VideoFrame>,
    /// Once its end has been read.
    length: Option<Nanos>,
}

/// No colour profile applies to a mask or a map.
fn open_clip(input: &Input, log: &Log) -> Result<Clip> {
    Clip::open(
        input,
        &InputOptions {
            keeps_profile: true,
            ..InputOptions::default()
        },
        log,
    )
}

impl Video {
    fn open(input: &Input, log: &Log) -> Result<Self> {
        let mut clip = open_clip(input, log)?;
        Ok(Self {
            input: input.clone(),
            shown: clip.next_frame()?.context("it has no frames")?,
            next: clip.next_frame()?,
            clip,
            length: None,
        })
    }

    /// Shows the last frame that begins by `time`. Containers round to milliseconds, so one that is nearly there counts.
    fn go_to(&mut self, time: Nanos, loops: bool, log: &Log) -> Result<()> {
        let time = time.max(0) + MILLISECOND - 1;
        let within = self
            .length
            .filter(|_| loops)
            .map_or(time, |length| time % length);
        if within < self.shown.time {
            *self = Self {
                length: self.length,
                ..Self::open(&self.input, log)?
            };
        }
        // A seek beyond the end could miss the last frame.
        let target = (self.clip.info.length.guess).map_or(0, |length| within.min(length - SECOND));
        if self
            .next
            .as_ref()
            .is_some_and(|next| target - next.time > FAR)
            && self.clip.skip_to(target)
        {
            self.next = self.clip.next_frame()?;
        }
        while let Some(frame) = self.next.take_if(|next| next.time <= within) {
            (self.shown, self.next) = (frame, self.clip.next_frame()?);
        }
        if self.next.is_none() && self.length.is_none() {
            self.length = Some(self.shown.end().max(MILLISECOND));
            return self.go_to(time + 1 - MILLISECOND, loops, log);
        }
        Ok(())
    }
}

impl MovingPicture {
    pub(super) fn open(
        param: &'static Param,
        name: String,
        input: &Input,
        log: &Log,
    ) -> Result<Self> {
        let log = log.about(name.as_ref());
        let frames = match input {
            Input::Sequence(_) => Ok(Frames::Files(input.files())),
            _ => Video::open(input, &log).map(|video| Frames::Video(video.into())),
        };
        let mut picture = Self {
            frames: frames.with_context(|| failure(param, &name))?,
            param,
            name,
            converter: Converter::default(),
            has_transparency: false,
            converted: None,
            log,
        };
        let first = picture.go_to(InputPosition { number: 0, time: 0 })?;
        picture.has_transparency = picture.read(first, |pixels| pixels.has_transparency())?;
        Ok(picture)
    }

    /// Puts its frame for the input's frame at `position` among the `assets`.
    pub(crate) fn add_to(
        &mut self,
        assets: &mut Assets,
        position: InputPosition,
        params: &Params,
    ) -> Result<()> {
        let key = self.go_to(position)?;
        let (is_map, takes_alpha) = (
            self.param == MAP,
            params.mask_channel.takes_alpha(self.has_transparency),
        );
        let own = match self.converted.take().filter(|(last, _)| *last == key) {
            Some((_, own)) => own,
            None => self.read(key, |pixels| Assets {
                map: is_map.then(|| Map::new(pixels, params.map_type).into()),
                mask: (!is_map).then(|| Mask::new(pixels, takes_alpha).into()),
                ..Assets::default()
            })?,
        };
        match is_map {
            true => assets.map.clone_from(&own.map),
            false => assets.mask.clone_from(&own.mask),
        }
        self.converted = Some((key, own));
        Ok(())
    }

    /// Its frame for the input's frame at `position`, in a format that the engine takes.
    pub fn frame_at(&mut self, position: InputPosition) -> Result<VideoFrame> {
        let key = self.go_to(position)?;
        self.frame(key)
    }

    /// Returns what tells the frame from the others: its time in a video, or its index in a sequence.
    fn go_to(&mut self, position: InputPosition) -> Result<Nanos> {
        let loops = self.param == MAP;
        match &mut self.frames {
            Frames::Files(files) => {
                let (number, count) = (position.number as Nanos, files.len() as Nanos);
                anyhow::ensure!(
                    count > 0,
                    "{}: its pictures are gone",
                    failure(self.param, &self.name)
                );
                Ok(if loops {
                    number % count
                } else {
                    number.min(count - 1)
                })
            }
            Frames::Video(video) => {
                (video.go_to(position.time, loops, &self.log))
                    .with_context(|| failure(self.param, &self.name))?;
                Ok(video.shown.time)
            }
        }
    }

    fn frame(&mut self, key: Nanos) -> Result<VideoFrame> {
        let frame = match &self.frames {
            Frames::Video(video) => video.shown.clone(),
            Frames::Files(files) => {
                let path = &files[key as usize];
                let clip = open_clip(&Input::File(path.clone()), &self.log);
                clip.with_context(|| failure(self.param, path.display()))?
                    .info
                    .first
            }
        };
        let format = frame.format().warpable();
        self.converter.fit(frame, &format)
    }

    fn read<T>(&mut self, key: Nanos, read: impl FnOnce(&Pixels) -> T) -> Result<T> {
        // The engine's reader keeps the floats of OpenEXR.
        if let Frames::Files(files) = &self.frames {
            let path = &files[key as usize];
            match Still::load(path) {
                Err(error) if error.may_be_video() => {}
                still => {
                    return Ok(read(
                        &still
                            .with_context(|| failure(self.param, path.display()))?
                            .pixels(),
                    ));
                }
            }
        }
        let frame = self.frame(key)?;
        let layout = Layout::whole(frame.picture()?);
        Ok(read(&Pixels::of_frame(&Frame::within(
            frame.planes(),
            &layout,
        ))))
    }
}

fn failure(param: &Param, name: impl std::fmt::Display) -> String {
    format!("Cannot use the {} \"{name}\"", param.name.replace('-', " "))
}
