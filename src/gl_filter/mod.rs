//! The `glscreenwarp` element.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc ! glupload ! glcolorconvert ! glscreenwarp preset=daydream ! glimagesink
//! ```

mod imp;

pub use imp::GlScreenWarp;
