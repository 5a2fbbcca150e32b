//! One module for each subcommand.

#[cfg(unix)]
pub mod control;
pub mod devices;
pub mod live;
pub mod manual;
pub mod presets;
pub mod preview;
pub mod render;
pub mod transition;
pub mod tune;
pub mod warps;
