//! What changes with time. Nothing here knows GStreamer, a clock or a lock.

pub mod cues;
pub mod dials;
pub mod keyframes;
pub mod keyframes_file;
pub mod schedule;
pub mod script;
pub mod timeline;
