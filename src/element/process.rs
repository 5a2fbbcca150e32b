//! The way of one frame through the element: settings, plan, buffers, back end.

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::base_transform::{InputBuffer, PrepareOutputBufferSuccess};
use gst_video::prelude::*;
use gst_video::subclass::prelude::*;
use gst_video::{VideoBufferFlags, VideoInfo, VideoInterlaceMode};

use super::animation::{self, Animation};
use super::frames::{self, FrameError};
use super::imp::ScreenWarp;
use super::settings::Settings;
use crate::backend::{BackendError, Renderer};
use crate::warp::keyframes::KeyframesError;
use crate::warp::layout::Layout;
use crate::warp::plan::Plan;

/// What lasts from start to stop.
pub struct State {
    pub renderer: Renderer,
    pub animation: Animation,
    pub stream: Option<(VideoInfo, Layout)>,
    pub downstream_reads_meta: bool,
    /// After an error has been posted, later frames fail quietly.
    has_failed: bool,
}

impl State {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            renderer,
            animation: Animation::default(),
            stream: None,
            downstream_reads_meta: false,
            has_failed: false,
        }
    }
}

enum Fault {
    Flow(gst::FlowError),
    Keyframes(KeyframesError),
    Input(FrameError),
    Output(FrameError),
    Backend(BackendError),
}

impl ScreenWarp {
    pub(super) fn process(&self, input: gst::Buffer) -> Result<gst::Buffer, gst::FlowError> {
        if input.flags().contains(gst::BufferFlags::GAP) && input.size() == 0 {
            return Ok(input);
        }
        let segment = self.obj().segment();
        if let Some(time) = animation::stream_time(&input, &segment) {
            // It fails for a source with no value yet, which leaves the property as it is.
            let _ = self.obj().sync_values(time);
        }

        let mut guard = self.state.lock().unwrap();
        let state = guard.as_mut().ok_or(gst::FlowError::Flushing)?;
        let result = self.warp(state, input, &segment);
        let failed_before = std::mem::replace(&mut state.has_failed, result.is_err());
        let active = state.renderer.active();
        drop(guard);

        self.set_active(active);
        result.map_err(|fault| match fault.into_message() {
            Err(flow) => flow,
            Ok(_) if failed_before => gst::FlowError::Error,
            Ok(message) => {
                self.post_error_message(message);
                gst::FlowError::Error
            }
        })
    }

    fn warp(
        &self,
        state: &mut State,
        input: gst::Buffer,
        segment: &gst::Segment,
    ) -> Result<gst::Buffer, Fault> {
        let State {
            renderer,
            animation,
            stream,
            ..
        } = state;
        let (info, layout) = stream
            .as_ref()
            .ok_or(Fault::Flow(gst::FlowError::NotNegotiated))?;
        if !animation.is_running {
            // The first frame waits for a map, however late it was set.
            self.decode_map();
        }
        let (mut settings, restart) = {
            let mut shared = self.store.lock();
            (shared.settings.clone(), std::mem::take(&mut shared.restart))
        };
        let warn = &mut |error| self.warn_fallback(error);
        renderer
            .update(&settings.choice, warn)
            .map_err(Fault::Backend)?;

        self.follow_keyframes(animation, &mut settings)?;
        let position = animation.position(&input, segment, info, settings.time_base);
        if restart {
            animation.restart_at(position);
        }
        let speed = settings.speed(self.rotation_is_bound());
        let (params, moment) = animation.advance(position, &settings, speed);
        let interlaced = is_interlaced(&input, info);
        let plan = Plan::new(layout, interlaced, &params, moment, settings.map.as_ref());

        let passes =
            plan.is_identity() && frames::is_legible(&input, info, state.downstream_reads_meta);
        let output = frames::with_input(&input, info, layout, |source| {
            if passes {
                return Ok(None);
            }
            let mut output = self.new_output(&input).map_err(Fault::Flow)?;
            frames::with_output(output.make_mut(), info, layout, |target| {
                renderer.render(&plan, source, target, warn)
            })
            .map_err(Fault::Output)?
            .map_err(Fault::Backend)?;
            Ok(Some(output))
        });
        Ok(output.map_err(Fault::Input)??.unwrap_or(input))
    }

    /// Keyframes that need an unknown duration are an error, unless frames have passed already.
    fn follow_keyframes(
        &self,
        animation: &mut Animation,
        settings: &mut Settings,
    ) -> Result<(), Fault> {
        let Some(keyframes) = &settings.keyframes else {
            return Ok(());
        };
        match animation.follow(keyframes, || self.obj().sink_pad().peer_query_duration()) {
            Ok(()) => {}
            Err(error) if !animation.is_running => return Err(Fault::Keyframes(error)),
            Err(error) => {
                let mut shared = self.store.lock();
                if keyframes.is(&shared.settings.keyframes) {
                    shared.settings.keyframes.clone_from(&animation.keyframes);
                }
                drop(shared);
                settings.keyframes.clone_from(&animation.keyframes);
                self.warn_kept(error);
            }
        }
        Ok(())
    }

    /// A buffer from the negotiated pool, with the input's timestamps, flags and metas.
    fn new_output(&self, input: &gst::BufferRef) -> Result<gst::Buffer, gst::FlowError> {
        match self.parent_prepare_output_buffer(InputBuffer::Readable(input))? {
            PrepareOutputBufferSuccess::Buffer(output) => Ok(output),
            // An application has forced the base class into passthrough.
            PrepareOutputBufferSuccess::InputBuffer => Err(gst::FlowError::NotSupported),
        }
    }
}

impl Fault {
    /// A flow error is not ours to explain.
    fn into_message(self) -> Result<gst::ErrorMessage, gst::FlowError> {
        use gst::{LibraryError, ResourceError, StreamError, error_msg};
        Ok(match self {
            Self::Flow(flow) => return Err(flow),
            Self::Keyframes(error) => error_msg!(LibraryError::Settings, ("{error}")),
            Self::Input(error) => error_msg!(StreamError::Format, ("Bad input buffer: {error}")),
            Self::Output(error) => error_msg!(ResourceError::Write, ("Bad output buffer: {error}")),
            Self::Backend(error) => error_msg!(ResourceError::Failed, ("{error}")),
        })
    }
}

fn is_interlaced(buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    match info.interlace_mode() {
        VideoInterlaceMode::Interleaved => true,
        VideoInterlaceMode::Mixed => buffer.video_flags().contains(VideoBufferFlags::INTERLACED),
        _ => false,
    }
}
