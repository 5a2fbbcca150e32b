//! The engine of screenwarp: parameters, presets, animation, plans and back ends.
//!
//! It knows no GStreamer, GLib or FFmpeg. Its interface is for screenwarp's own hosts, and can change
//! in any release.

pub mod animation;
pub mod formula;
pub mod params;
pub mod picture;
pub mod raster;
pub mod render;
pub mod shader;
pub mod warp;
