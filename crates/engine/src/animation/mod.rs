//! From settings and a time to the values in force. Nothing here knows a clock or a lock.

mod animator;
pub mod cues;
pub mod curves;
pub mod evaluator;
pub mod follow;
mod frame_params;
pub mod key_time;
pub mod keyframes;
pub mod keyframes_error;
pub mod keyframes_file;
pub mod table;
pub mod time;
pub mod timing;
pub mod trajectory;

pub use animator::{AnimationEvent, Animator, FrameTime};
pub use frame_params::FrameParams;
