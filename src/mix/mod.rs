//! The `screenwarpmix` element.
//!
//! ```sh
//! gst-launch-1.0 screenwarpmix name=mix cues=1,4 ! videoconvert ! autovideosink \
//!     videotestsrc ! mix.sink_0  videotestsrc pattern=pinwheel ! mix.sink_1
//! ```

mod imp;
mod inputs;
mod offsets;

pub use imp::ScreenWarpMix;
