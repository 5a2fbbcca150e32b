//! The way of one frame through the element: settings, plan, buffers, back end.

use gst::prelude::*;
use screenwarp_engine::animation::FrameParams;
use screenwarp_engine::params::Params;
use screenwarp_engine::params::choices::TimeBase;
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_engine::warp::plan::Plan;

use super::crossfade::Crossfades;
use crate::controls::{BufferAnimator, Controls, frame_time};
use crate::video::buffer_renderer::BufferRenderer;
use crate::video::caps::VideoCaps;
use crate::video::error::ProcessError;
use crate::video::frames::{self, FrameError};
use crate::video::geometry::BufferGeometry;
use crate::video::metas;

/// What lasts from start to stop.
pub struct Stream {
    pub renderer: Renderer,
    animation: BufferAnimator,
    crossfades: Crossfades,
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
            crossfades: Crossfades::default(),
            video: None,
            downstream_reads_meta: false,
            has_failed: false,
        }
    }

    pub fn flush(&mut self) {
        self.animation.flush();
        self.crossfades = Crossfades::default();
    }

    /// `None` if `input` can go on as it is. `from_pool` gives a buffer with its flags and metas.
    pub fn warp(
        &mut self,
        controls: Controls,
        pad: &gst::Pad,
        (input, segment): (&gst::BufferRef, &gst::Segment),
        add_assets: impl Fn(&Params, &mut FrameParams) -> Result<(), ProcessError>,
        from_pool: impl FnOnce() -> Result<gst::Buffer, gst::FlowError>,
    ) -> Result<Option<gst::Buffer>, ProcessError> {
        let video @ VideoCaps { info, .. } =
            (self.video.as_ref()).ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        if let Some(length) = controls.take_crossfade() {
            self.crossfades.begin(&self.animation, length);
        }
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

        self.crossfades
            .advance(frame_time(input, segment, info.fps(), TimeBase::Running));
        let has_usual_layout = geometry.has_fields_apart()
            || frames::has_usual_layout(input, info, self.downstream_reads_meta);
        let is_alone = self.crossfades.looks.is_empty();
        if is_alone && plan.is_identity() && has_usual_layout && !geometry.is_moved() {
            return Ok(None);
        }

        let mut draw = |plan: &Plan,
                        inputs: &[&gst::BufferRef],
                        geometry: &BufferGeometry,
                        mut output: gst::Buffer| {
            let mut buffer_renderer = BufferRenderer {
                element: controls.element,
                renderer: &mut self.renderer,
                plan,
                info,
                geometry,
            };
            buffer_renderer
                .render(inputs, output.make_mut())
                .map(|()| output)
        };
        let twin_of = |model: &gst::BufferRef| {
            metas::twin_of(model).ok_or(ProcessError::Input(FrameError::Unmappable))
        };
        let output = match geometry.has_fields_apart() {
            true => twin_of(input)?,
            false => from_pool().map_err(ProcessError::Flow)?,
        };
        let mut output = draw(&plan, &[input], &geometry, output)?;

        if is_alone {
            return Ok(Some(output));
        }

        // The pool may have no second buffer, so each look goes into a copy of the output.
        let mut pictures = Vec::new();
        for look in &mut self.crossfades.looks {
            if let Some((settings, mut frame)) =
                look.animation.advance_unchanged(input, segment, info)
            {
                add_assets(settings.params(), &mut frame)?;
                (look.animation).follow(&mut frame, (input, &geometry), segment, info)?;
                let picture = draw(
                    &frame.plan(geometry.crop),
                    &[input],
                    &geometry,
                    twin_of(&output)?,
                )?;
                pictures.push((picture, look.share_of_next()));
            }
        }
        pictures.push((twin_of(&output)?, 1.0));
        let drawn = BufferGeometry::new(&output, video).map_err(ProcessError::Output)?;
        for (index, pair) in pictures.windows(2).enumerate() {
            let from = if index == 0 {
                pair[0].0.clone()
            } else {
                twin_of(&output)?
            };
            output = draw(
                &Plan::dissolve(drawn.crop, pair[0].1),
                &[&from, &pair[1].0],
                &drawn,
                output,
            )?;
        }
        Ok(Some(output))
    }
}
