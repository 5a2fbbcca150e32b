//! The way of one frame through the element: settings, plan, buffers, back end.

use gst::prelude::*;
use gst_video::VideoInfo;

use super::super::controls::{Animation, Panel};
use super::super::video::frames::{self, FrameError};
use super::super::video::framing::{Framing, Part};
use super::super::video::metas;
use super::super::video::painter::{Fault, Painter};
use screenwarp_engine::picture::layout::Picture;
use screenwarp_engine::render::Renderer;

/// What lasts from start to stop.
pub struct Stream {
    pub renderer: Renderer,
    pub animation: Animation,
    pub video: Option<(VideoInfo, Picture)>,
    pub downstream_reads_meta: bool,
    /// After an error has been posted, later frames fail quietly.
    pub has_failed: bool,
}

impl Stream {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            renderer,
            animation: Animation::default(),
            video: None,
            downstream_reads_meta: false,
            has_failed: false,
        }
    }

    /// `None` if `input` can go on as it is. `from_pool` gives a buffer with its flags and metas.
    pub fn warp(
        &mut self,
        panel: Panel,
        pad: &gst::Pad,
        input: &gst::BufferRef,
        segment: &gst::Segment,
        from_pool: impl FnOnce() -> Result<gst::Buffer, gst::FlowError>,
    ) -> Result<Option<gst::Buffer>, Fault> {
        let (info, picture) =
            (self.video.as_ref()).ok_or(Fault::Flow(gst::FlowError::NotNegotiated))?;
        let shot =
            self.animation
                .advance(panel, || pad.peer_query_duration(), input, segment, info);
        let shot = shot.map_err(Fault::Keyframes)?;
        self.renderer
            .update(&shot.settings.choice)
            .map_err(Fault::Backend)?;
        let framing = Framing::new(input, info, *picture).map_err(Fault::Input)?;
        let plan = shot.plan(framing.crop);

        let is_legible = framing.has_fields_apart()
            || frames::is_legible(input, info, self.downstream_reads_meta);
        if plan.is_identity() && is_legible && !framing.is_moved() {
            let check = |part: Part| part.input.read(input, info, |_| ());
            return framing
                .parts()
                .try_for_each(check)
                .map(|()| None)
                .map_err(Fault::Input);
        }

        let mut output = match framing.has_fields_apart() {
            true => metas::twin_of(input).ok_or(Fault::Input(FrameError::Unmappable))?,
            false => from_pool().map_err(Fault::Flow)?,
        };
        let mut painter = Painter {
            element: panel.element,
            renderer: &mut self.renderer,
            plan: &plan,
            info,
            framing: &framing,
        };
        painter.paint(&[input], output.make_mut())?;
        Ok(Some(output))
    }
}
