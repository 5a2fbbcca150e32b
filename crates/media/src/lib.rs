//! Reads and writes the files that screenwarp warps, through FFmpeg's libraries and the picture crates.
//!
//! It knows no GStreamer. Times are in nanoseconds throughout, and the `unsafe` code reaches what the
//! bindings leave out. Its interface is for screenwarp's own hosts, and can change in any release.

mod audio;
mod captions;
mod container;
mod features;
mod ffmpeg_log;
mod filter_graph;
mod input;
pub mod interrupt;
mod log;
mod look;
mod metadata;
mod output;
mod packet;
mod picture_metadata;
mod renderer;
mod scrubber;
mod sequence;
mod side_data;
mod stream;
mod thumbnail;
pub mod time;
mod track;
mod transition;
mod usage;
mod video;

pub use audio::samples::{MIX_RATE, Samples};
pub use container::Container;
pub use ffmpeg_log::init;
pub use input::{Clip, Input, InputOptions, Size, Trim};
pub use log::Log;
pub use look::{Look, MovingPicture};
pub use output::*;
pub use renderer::{FrameRenderer, check_times};
pub use scrubber::Scrubber;
pub use stream::{Event, Origin, StreamInfo, Writer};
pub use thumbnail::Thumbnailer;
pub use track::Track;
pub use transition::{EditList, Sequencer};
pub use usage::UsageError;
pub use video::{Conformer, InputPosition, VideoFormat, VideoFrame};
