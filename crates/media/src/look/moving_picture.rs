//! Plays a mask or a map beside the input. A video goes by the input's time, and a sequence by its frame number.

use std::path::PathBuf;

use anyhow::{Context, Result};
use screenwarp_engine::params::settings::MAP;
use screenwarp_engine::params::{Param, Params};
use screenwarp_engine::picture::frame::Frame;
use screenwarp_engine::picture::layout::Layout;
use screenwarp_engine::raster::{Pixels, RasterCache, Still};
use screenwarp_engine::warp::assets::Assets;

use crate::input::{Clip, Input, InputOptions, SeekableClip};
use crate::log::Log;
use crate::time::{MILLISECOND, Nanos};
use crate::video::{Converter, InputPosition, VideoFrame};

pub struct MovingPicture {
    /// The mask, which holds its last frame, or the map, which loops.
    pub param: &'static Param,
    name: String,
    frames: Frames,
    converter: Converter,
    /// That of its first frame.
    has_transparency: bool,
    /// The frame that was last used, and what has been made of it.
    last: Option<(Nanos, RasterCache)>,
    log: Log,
}

enum Frames {
    Video(Box<Video>),
    Files(Vec<PathBuf>),
}

struct Video {
    clip: SeekableClip,
    /// Once its end has been read.
    length: Option<Nanos>,
}

/// No colour profile applies to a mask or a map.
fn options() -> InputOptions {
    InputOptions {
        keeps_profile: true,
        ..InputOptions::default()
    }
}

impl Video {
    /// Shows the last frame that begins by `time`. Containers round to milliseconds, so one that is nearly there counts.
    fn go_to(&mut self, time: Nanos, loops: bool) -> Result<()> {
        let late = time.max(0) + MILLISECOND - 1;
        let period = self.length.filter(|_| loops);
        self.clip
            .go_to(period.map_or(late, |period| late % period))?;
        if self.clip.is_at_last_frame() && self.length.is_none() {
            self.length = Some(self.clip.shown.end().max(MILLISECOND));
            return self.go_to(time, loops);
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
            _ => SeekableClip::open(input, &options(), &log)
                .map(|clip| Frames::Video(Video { clip, length: None }.into())),
        };
        let mut picture = Self {
            frames: frames.with_context(|| failure(param, &name))?,
            param,
            name,
            converter: Converter::default(),
            has_transparency: false,
            last: None,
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
        let cache = match self.last.take() {
            Some((last, cache)) if last == key => cache,
            _ => RasterCache::new(self.has_transparency),
        };
        if self.param == MAP {
            assets.map = Some(cache.map(params.map_type, |make| self.read(key, make))?);
        } else {
            assets.mask = Some(cache.mask(params.mask_channel, |make| self.read(key, make))?);
        }
        self.last = Some((key, cache));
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
                (video.go_to(position.time, loops))
                    .with_context(|| failure(self.param, &self.name))?;
                Ok(video.clip.shown.time)
            }
        }
    }

    fn frame(&mut self, key: Nanos) -> Result<VideoFrame> {
        let frame = match &self.frames {
            Frames::Video(video) => video.clip.shown.clone(),
            Frames::Files(files) => {
                let path = &files[key as usize];
                let clip = Clip::open(&Input::File(path.clone()), &options(), &self.log);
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
