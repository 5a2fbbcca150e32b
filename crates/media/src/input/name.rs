//! What the name of an input stands for.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::animation::AnimatedPicture;
use super::demuxer::Demuxer;
use super::stdin::Stdin;
use super::{heif, picture};
use crate::sequence::Pattern;
use crate::track::TrackKind;
use crate::usage;

#[derive(Clone)]
pub enum Input {
    File(PathBuf),
    Sequence(Pattern),
    Pipe,
    /// All that came through the pipe.
    Spooled(Arc<TempPath>),
}

impl Input {
    pub fn named(name: &Path, allows_sequence: bool) -> Result<Self> {
        if name == Path::new("-") {
            return match std::io::stdin().is_terminal() {
                true => Err(usage!(
                    "standard input is a terminal; pipe a video to it, or name a file"
                )),
                false => Ok(Self::Pipe),
            };
        }
        Ok(Pattern::of(name, allows_sequence)?
            .map_or_else(|| Self::File(name.into()), Self::Sequence))
    }

    /// So that it can be read twice.
    pub fn rereadable(self) -> Result<Self> {
        Ok(match self {
            Self::Pipe => {
                let mut file = tempfile::NamedTempFile::new()?;
                std::io::copy(&mut Stdin::new(), &mut file)
                    .context("cannot keep a copy of standard input")?;
                Self::Spooled(file.into_temp_path().into())
            }
            other => other,
        })
    }

    /// The files that must not be written over.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Sequence(pattern) => pattern.files().unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Whether a file is a picture or a video, by its content.
    pub fn is_media(path: &Path) -> bool {
        let has_video = |demuxer: Demuxer| {
            demuxer.input.probe_score() > ffmpeg::ffi::AVPROBE_SCORE_MAX / 4
                && (demuxer.tracks(&Default::default(), None).iter())
                    .any(|track| track.kind == TrackKind::Video)
        };
        picture::format(path).is_some()
            || heif::is_still(path)
            || Demuxer::open(Some(path)).is_ok_and(has_video)
    }

    pub fn is_still(path: &Path) -> bool {
        let has_one_picture = |mut demuxer: Demuxer| {
            demuxer.is_of_pictures()
                && [(); 2].map(|()| matches!(demuxer.read(), Ok(Some(_)))) == [true, false]
        };
        match picture::format(path) {
            Some(format) => !matches!(AnimatedPicture::decoder(path, format), Ok(Some(_))),
            None => {
                heif::is_still(path)
                    || path.is_file() && Demuxer::open(Some(path)).is_ok_and(has_one_picture)
            }
        }
    }
}
