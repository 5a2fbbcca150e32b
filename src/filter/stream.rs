//! The way of one frame through the element: settings, plan, buffers, back end.

use gst::prelude::*;
use screenwarp_engine::animation::FrameParams;
use screenwarp_engine::params::Params;
use screenwarp_engine::render::{BackendOptions, Renderer};

use crate::controls::{BufferAnimator, Controls};
use crate::video::buffer_renderer::BufferRenderer;
use crate::video::caps::VideoCaps;
use crate::video::error::ProcessError;
use crate::video::frames::{self, FrameError};
use crate::video::geometry::BufferGeometry;
use crate::video::metas;

/// What lasts from start to stop.
pub struct Stream {
    pub renderer: Renderer,
    pub animation: BufferAnimator,
    pub video: Option<VideoCaps>,
    pub downstream_reads_meta: bool,
    /// After an error has been posted, later frames fail quietly.
    pub has_failed: bool,
}

impl Stream {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            renderer,
            animation: BufferAnimator::default(),
            video: None,
            downstream_reads_meta: false,
            has_failed: false,
        }
    }

    /// `None` if `input` can go on as it is. `from_pool` gives a buffer with its flags and metas.
    pub fn warp(
        &mut self,
        controls: Controls,
        pad: &gst::Pad,
        (input, segment): (&gst::BufferRef, &gst::Segment),
        add_assets: impl FnOnce(&Params, &mut FrameParams) -> Result<(), ProcessError>,
        from_pool: impl FnOnce() -> Result<gst::Buffer, gst::FlowError>,
    ) -> Result<Option<gst::Buffer>, ProcessError> {
        let video @ VideoCaps { info, .. } =
            (self.video.as_ref()).ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        let advanced =
            self.animation
                .advance(controls, || pad.peer_query_duration(), input, segment, info);
        let (settings, mut frame) = advanced.map_err(ProcessError::Keyframes)?;
        self.renderer
            .update(&BackendOptions::of(settings))
            .map_err(ProcessError::Backend)?;
        let geometry = BufferGeometry::new(input, video).map_err(ProcessError::Input)?;
        add_assets(settings.params(), &mut frame)?;
        self.animation
            .follow(&mut frame, (input, &geometry), segment, info)?;
        let plan = frame.plan(geometry.crop);

        let has_usual_layout = geometry.has_fields_apart()
            || frames::has_usual_layout(input, info, self.downstream_reads_meta);
        if plan.is_identity() && has_usual_layout && !geometry.is_moved() {
            return Ok(None);
        }

        let mut output = match geometry.has_fields_apart() {
            true => metas::twin_of(input).ok_or(ProcessError::Input(FrameError::Unmappable))?,
            false => from_pool().map_err(ProcessError::Flow)?,
        };
        let mut buffer_renderer = BufferRenderer {
            element: controls.element,
            renderer: &mut self.renderer,
            plan: &plan,
            info,
            geometry: &geometry,
        };
        buffer_renderer.render(&[input], output.make_mut())?;
        Ok(Some(output))
    }
}
