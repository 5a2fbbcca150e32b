//! What the page needs of the program that it steers.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};
use screenwarp_engine::params::Param;
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_media::time::{Nanos, Rate};
use screenwarp_media::{Log, Look, Target, VideoFrame};

pub trait Host: Send + Sync {
    fn look(&self) -> Look;

    /// After an error, the look has not changed.
    fn set_look(&self, look: Look) -> Result<()>;

    /// The frame at `time`, or a camera's next. An original has no effect.
    fn frame(&self, time: Nanos, is_original: bool) -> Result<VideoFrame>;

    /// Writes the project's output.
    fn render(&self, _look: &Look, _replaces: bool, _log: &Log) -> Result<()> {
        bail!("there is no file to render")
    }

    fn trigger(&self) -> Result<()> {
        bail!("only a live picture can be triggered")
    }

    fn set_bypass(&self, _is_on: bool) -> Result<()> {
        bail!("only a live picture can be bypassed")
    }

    fn is_bypassed(&self) -> bool {
        false
    }
}

/// What stays the same while the page is served.
pub struct Project {
    pub footage: Footage,
    /// The arguments of the command that gives the result, without the flags of the look.
    pub arguments: Vec<OsString>,
    /// Those that the command takes as flags.
    pub params: Vec<&'static Param>,
    pub presets: PresetStore,
    /// A camera has neither of these two.
    pub timeline: Option<Timeline>,
    pub output: Option<(PathBuf, Target)>,
    /// Whether the user has said already that the output may be replaced.
    pub may_replace: bool,
}

pub enum Footage {
    /// `live`, which can also show another camera than the default, a stream or a test picture.
    Live {
        is_default_camera: bool,
    },
    Video(PathBuf),
    Still(PathBuf),
    Sequence(PathBuf),
    /// Two videos, and when they overlap.
    Transition([PathBuf; 2], Range<Nanos>),
}

#[derive(Clone, Copy)]
pub struct Timeline {
    pub length: Nanos,
    pub rate: Rate,
}
