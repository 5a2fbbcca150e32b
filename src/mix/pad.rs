//! A sink pad, which knows the caps of each of its frames, and holds its last frame through gaps and bad frames.

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::subclass::AggregateFramesToken;
use gst_video::subclass::prelude::*;
use gst_video::video_frame::Readable;

use crate::video::caps::VideoCaps;
use crate::video::frames::{self, FrameError};
use crate::video::geometry::BufferGeometry;

pub const PAD_NAMES: [&str; 2] = ["sink_0", "sink_1"];

glib::wrapper! {
    pub struct MixPad(ObjectSubclass<Pad>)
        @extends gst_video::VideoAggregatorPad, gst_base::AggregatorPad, gst::Pad, gst::Object;
}

#[derive(Clone)]
pub struct InputFrame {
    pub buffer: gst::Buffer,
    pub video: Arc<VideoCaps>,
}

#[derive(Default)]
pub struct Pad(Mutex<State>);

#[derive(Default)]
struct State {
    video: Option<Arc<VideoCaps>>,
    /// The frames to show for the last two buffers. The base class looks at one beyond its current one.
    previous: Option<InputFrame>,
    latest: Option<InputFrame>,
    /// The addresses of those buffers.
    addresses: [usize; 2],
    unreported: Vec<FrameError>,
}

impl MixPad {
    pub fn both(element: &impl IsA<gst::Element>) -> [Option<Self>; 2] {
        PAD_NAMES.map(|name| element.static_pad(name)?.downcast().ok())
    }

    /// The caps of the frames that come next.
    pub fn video(&self) -> Option<Arc<VideoCaps>> {
        self.imp().0.lock().unwrap().video.clone()
    }

    pub fn set_video(&self, video: VideoCaps) {
        self.imp().0.lock().unwrap().video = Some(video.into());
    }

    /// To be called for each buffer, in order with the caps.
    pub fn receive(&self, buffer: &gst::Buffer) {
        let state = &mut *self.imp().0.lock().unwrap();
        state.previous.clone_from(&state.latest);
        state.addresses = [state.addresses[1], buffer.as_ptr().addr()];
        if let (Some(video), false) = (state.video.clone(), frames::is_gap(buffer)) {
            match BufferGeometry::new(buffer, &video) {
                Ok(_) => {
                    state.latest = Some(InputFrame {
                        buffer: buffer.clone(),
                        video,
                    })
                }
                Err(error) => state.unreported.push(error),
            }
        }
    }

    /// `None` before the input's first frame and after its last.
    pub fn current_frame(&self, token: &AggregateFramesToken) -> Option<InputFrame> {
        let address = self.current_buffer(token)?.as_ptr().addr();
        let state = &mut *self.imp().0.lock().unwrap();
        if address == state.addresses[0] && address != state.addresses[1] {
            return state.previous.clone();
        }
        // The old frame is released, so that a small pool upstream does not run dry.
        state.previous = None;
        state.latest.clone()
    }

    /// The causes of the bad frames since the last call. `receive` runs under the pad's lock, and cannot post them.
    pub fn take_errors(&self) -> Vec<FrameError> {
        std::mem::take(&mut self.imp().0.lock().unwrap().unreported)
    }

    pub fn forget_frames(&self) {
        let state = &mut *self.imp().0.lock().unwrap();
        (state.previous, state.latest) = (None, None);
    }

    pub fn reset(&self) {
        *self.imp().0.lock().unwrap() = State::default();
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Pad {
    const NAME: &'static str = "GstScreenWarpMixPad";
    // The command has the plugin built in, and may find an installed copy loaded too.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = MixPad;
    type ParentType = gst_video::VideoAggregatorPad;
}

impl ObjectImpl for Pad {}
impl GstObjectImpl for Pad {}
impl PadImpl for Pad {}

impl AggregatorPadImpl for Pad {
    fn flush(&self, aggregator: &gst_base::Aggregator) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.obj().forget_frames();
        self.parent_flush(aggregator)
    }
}

impl VideoAggregatorPadImpl for Pad {
    /// The base class would map every frame, even one that is not shown.
    fn prepare_frame(
        &self,
        _: &gst_video::VideoAggregator,
        _: &AggregateFramesToken,
        _: &gst::Buffer,
    ) -> Option<gst_video::VideoFrame<Readable>> {
        None
    }
}
