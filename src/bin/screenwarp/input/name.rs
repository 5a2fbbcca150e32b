//! What a name on the command line stands for.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempPath;

use super::picture;
use crate::media::{self, Source};
use crate::sequence::Pattern;
use crate::usage::usage;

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
        let pattern = if allows_sequence {
            Pattern::of(name)?
        } else {
            None
        };
        Ok(pattern.map_or_else(|| Self::File(name.into()), Self::Sequence))
    }

    /// So that it can be read twice.
    pub fn lasting(self) -> Result<Self> {
        Ok(match self {
            Self::Pipe => Self::Spooled(Source::spool()?.into()),
            other => other,
        })
    }

    /// Those that must not be written over.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Sequence(pattern) => pattern.files().unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// These judge a file by its content.
    pub fn is_picture(path: &Path) -> bool {
        picture::format(path).is_some()
    }

    pub fn is_still(path: &Path) -> bool {
        match picture::format(path) {
            Some(_) => picture::is_still(path),
            None => path.is_file() && media::is_picture(&Source::File(path.into())),
        }
    }

    pub fn is_video(path: &Path) -> bool {
        media::has_video(&Source::File(path.into()))
    }
}
