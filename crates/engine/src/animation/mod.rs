//! From settings and a time to the values in force. Nothing here knows a clock or a lock.

pub mod cues;
pub mod curves;
pub mod evaluator;
pub mod keyframes;
pub mod keyframes_file;
pub mod time;
