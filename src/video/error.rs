//! What can go wrong with one frame, and how the application is told.

use gst::prelude::*;
use gst::{LibraryError, ResourceError, StreamError, element_error, element_warning};
use screenwarp_engine::animation::follow::NoFrameRate;
use screenwarp_engine::animation::keyframes_error::KeyframesError;
use screenwarp_engine::render::BackendError;

use super::frames::FrameError;

pub enum ProcessError {
    Flow(gst::FlowError),
    Keyframes(KeyframesError),
    Follow(NoFrameRate),
    Input(FrameError),
    Output(FrameError),
    Backend(BackendError),
}

impl ProcessError {
    /// Posts a message, so no lock may be held. `Ok` means that the stream goes on without this frame,
    /// as it must when a camera loses part of one.
    pub fn report(self, element: &impl IsA<gst::Element>) -> Result<(), gst::FlowError> {
        match self {
            Self::Input(error) => {
                element_warning!(
                    element,
                    StreamError::Format,
                    ("A bad frame was dropped: {error}")
                );
                return Ok(());
            }
            // These are not ours to explain.
            Self::Flow(flow) => return Err(flow),
            Self::Backend(BackendError::Interrupted) => return Err(gst::FlowError::Flushing),
            Self::Keyframes(error) => element_error!(element, LibraryError::Settings, ("{error}")),
            Self::Follow(error) => element_error!(element, LibraryError::Settings, ("{error}")),
            Self::Output(error) => element_error!(
                element,
                ResourceError::Write,
                ("Bad output buffer: {error}")
            ),
            Self::Backend(error) => element_error!(element, ResourceError::Failed, ("{error}")),
        }
        Err(gst::FlowError::Error)
    }
}
