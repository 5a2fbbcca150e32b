//! Where an output goes, and how it is written.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::codec::EncodeOptions;
use super::destination::Destination;
use crate::container::Container;
use crate::sequence::Pattern;

#[derive(Clone)]
pub enum Target {
    File(PathBuf),
    Sequence(Pattern),
    StandardOutput,
}

#[derive(Clone)]
pub struct Output {
    pub target: Target,
    pub encoding: EncodeOptions,
    /// Whether it may replace a file.
    pub force: bool,
}

impl Output {
    /// So that no work is done in vain.
    pub fn check(&self) -> Result<()> {
        (self.target.places().iter()).try_for_each(|name| Destination::check(name, self.force))
    }
}

impl Target {
    pub fn named(name: &Path, allows_sequence: bool) -> Result<Self> {
        let is_picture = Container::of(name).is_some_and(Container::is_still);
        Ok(match Pattern::of(name, allows_sequence)? {
            Some(pattern) if is_picture => Self::Sequence(pattern),
            _ if name == Path::new("-") => Self::StandardOutput,
            _ => Self::File(name.into()),
        })
    }

    /// The files that it could replace.
    pub fn places(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Sequence(pattern) => pattern.files().unwrap_or_default(),
            Self::StandardOutput => Vec::new(),
        }
    }
}
