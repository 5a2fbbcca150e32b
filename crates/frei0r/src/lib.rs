//! The engine as two frei0r plugins, which Kdenlive, Shotcut, `melt` and FFmpeg load.
//!
//! A frei0r library holds one plugin, so `filter/` and `mix/` each make one of this crate.

pub mod abi;
pub mod descriptions;
mod instance;
mod plugin;

pub use plugin::{FILTER, Plugin, TRANSITION};
