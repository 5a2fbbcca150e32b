//! Opens a video, a picture or a sequence with the reader that suits it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::animation::{AnimatedPicture, Frames};
use super::name::Input;
use super::picture::{self, PictureFile};
use super::reader::Reader;
use super::trim::Trim;
use super::{heif, truncation};
use crate::features::Inventory;
use crate::interrupt;
use crate::log::Log;
use crate::sequence::Pattern;
use crate::stream::{Event, Origin, StreamInfo};
use crate::time::{FALLBACK_RATE, Length, Nanos, Rate, frame_count, frame_time, rate, seconds};
use crate::video::VideoFrame;

/// A side that is left out keeps the outline.
pub type Size = [Option<u32>; 2];

#[derive(Clone, Copy, Default)]
pub struct InputOptions {
    pub trim: Option<Trim>,
    pub size: Option<Size>,
    pub rate: Option<Rate>,
    /// Without it, a still is one frame.
    pub still_duration: Option<Nanos>,
    /// Whether a still's colour profile can go into the output.
    pub keeps_profile: bool,
    /// Whether the frames need their numbers, so that none may be skipped.
    pub counts_frames: bool,
}

pub enum Source {
    Video(Box<Reader>),
    Pictures(Frames),
}

type Opened = Result<(Source, StreamInfo)>;

impl Source {
    pub fn open(input: &Input, options: &InputOptions, log: &Log) -> Opened {
        let (options, log, inventory) = (*options, log.clone(), Inventory::default());
        let opener = Opener {
            options,
            inventory,
            log,
        };
        let (source, mut info) = match input {
            Input::File(path) => opener.file(path),
            Input::Spooled(path) => opener.file(path),
            Input::Sequence(pattern) => opener.sequence(pattern),
            Input::Pipe => opener.video(None),
        }?;
        info.inventory = opener.inventory;
        Ok((source, info))
    }

    pub fn read(&mut self) -> Result<Option<Event>> {
        interrupt::check()?;
        match self {
            Self::Video(reader) => reader.next_event(),
            Self::Pictures(frames) => Ok(frames.next().transpose()?.map(Event::Frame)),
        }
    }
}

#[derive(Clone)]
struct Opener {
    options: InputOptions,
    inventory: Inventory,
    log: Log,
}

fn of_frames(mut frames: Frames, rate: Rate, length: Nanos, origin: Origin) -> Opened {
    let first = frames.next().context("it has no frames")??;
    let source = Source::Pictures(Box::new(std::iter::once(Ok(first.clone())).chain(frames)));
    let mut info = StreamInfo::new(first, rate);
    (info.length, info.origin) = (Length::known(Some(length)), origin);
    Ok((source, info))
}

impl Opener {
    /// `frame` is asked for each of `count` frames in turn.
    fn steady(
        &self,
        count: i64,
        origin: Origin,
        mut frame: impl FnMut(usize) -> Result<VideoFrame> + 'static,
    ) -> Opened {
        let rate = self.options.rate.unwrap_or(FALLBACK_RATE);
        let frames = (0..count).map(move |index| {
            Ok(frame(index as usize)?.at(frame_time(index, rate)..frame_time(index + 1, rate)))
        });
        of_frames(Box::new(frames), rate, frame_time(count, rate), origin)
    }

    fn still(&self, frame: VideoFrame) -> Opened {
        let rate = self.options.rate.unwrap_or(FALLBACK_RATE);
        let count = frame_count(self.options.still_duration.unwrap_or(0), rate).max(1);
        self.steady(count, Origin::Still, move |_| Ok(frame.clone()))
    }

    fn file(&self, path: &Path) -> Opened {
        let (keeps_profile, inventory, log) =
            (self.options.keeps_profile, &self.inventory, &self.log);
        // Opening a named pipe could block for ever.
        let metadata = path.metadata().context("cannot read it")?;
        ensure!(
            metadata.is_file(),
            "it is not a regular file; - reads standard input"
        );
        ensure!(metadata.len() > 0, "the file is empty");
        let file = File::open(path).context("cannot read it")?;
        truncation::check(&file, log)?;
        if heif::is_still(path) {
            return self.still(PictureFile::heif_still(
                path,
                keeps_profile,
                inventory,
                log,
            )?);
        }
        let Some(format) =
            picture::format(path).filter(|&format| picture::is_supported(path, format))
        else {
            truncation::check_transport_stream(&file, log)?;
            return self.video(Some(path));
        };
        let file = PictureFile::open(path, format, keeps_profile, inventory)?;
        let Some(animation) = AnimatedPicture::scan(path, format, log)? else {
            return self.still(file.still(path, format, log)?);
        };
        let repeats = animation.repeats;
        let origin = Origin::Animation { format, repeats };
        if animation.frame_count == 0 {
            let (source, mut info) = self.video(Some(path))?;
            (info.origin, info.first.metadata) = (origin, Some(file.metadata.into()));
            return Ok((source, info));
        }
        let thousandths = 1000.0 * animation.frame_count as f64 / seconds(animation.duration);
        let rate = rate((thousandths.round() as i32).max(1), 1000);
        let frames = animation.frames(path, format, file, log)?;
        of_frames(frames, rate, animation.duration, origin)
    }

    fn video(&self, path: Option<&Path>) -> Opened {
        let (mut reader, info) = Reader::open(path, &self.inventory, &self.log)?;
        match reader.is_still()? {
            true => self.still(info.first),
            false => Ok((Source::Video(reader.into()), info)),
        }
    }

    fn sequence(&self, pattern: &Pattern) -> Opened {
        let numbers = pattern.numbers()?;
        let first = *numbers.first().context("no picture has such a name")?;
        if let Some(gap) = numbers.windows(2).find(|pair| pair[1] != pair[0] + 1) {
            let missing = numbers[numbers.len() - 1] - first - (numbers.len() as u64 - 1);
            self.log.warn(format!(
                "{missing} of its numbers are missing, from {} on, so it plays shorter",
                gap[0] + 1
            ));
        }
        let (count, pattern, opener) = (numbers.len() as i64, pattern.clone(), self.clone());
        self.steady(count, Origin::Sequence(first), move |index| {
            let name = pattern.name(numbers[index]);
            Ok(opener
                .file(&name)
                .with_context(|| name.display().to_string())?
                .1
                .first)
        })
    }
}
