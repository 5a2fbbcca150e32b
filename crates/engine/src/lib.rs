//! The engine of screenwarp: parameters, presets, animation, plans and back ends.
//!
//! It knows no GStreamer, GLib or FFmpeg. Its interface is for screenwarp's own hosts, and can change
//! in any release.

pub mod animation;
pub mod formula;
pub mod params;
pub mod picture;
mod prefetch;
pub mod raster;
pub mod render;
pub mod shader;
pub mod warp;

/// What a host tells its user once it has caught a panic.
pub const PANIC_MESSAGE: &str = "screenwarp has had an internal error; please report it";
