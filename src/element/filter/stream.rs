//! The way of one frame through the element: settings, plan, buffers, back end.

use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoCropMeta, VideoInfo};

use super::super::controls::{Animation, Panel};
use super::frames::{self, FrameError};
use super::framing::{Framing, Part};
use super::metas;
use crate::backend::{BackendError, Renderer};
use crate::picture::frame::{Frame, FrameMut, Planes, PlanesMut};
use crate::picture::layout::Picture;
use crate::time::keyframes::KeyframesError;
use crate::warp::plan::Plan;

/// What lasts from start to stop.
pub struct Stream {
    pub renderer: Renderer,
    pub animation: Animation,
    pub video: Option<(VideoInfo, Picture)>,
    pub downstream_reads_meta: bool,
    /// After an error has been posted, later frames fail quietly.
    pub has_failed: bool,
}

pub enum Fault {
    Flow(gst::FlowError),
    Keyframes(KeyframesError),
    Input(FrameError),
    Output(FrameError),
    Backend(BackendError),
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
        let shot = self.animation.advance(panel, pad, input, segment, info);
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
        let buffer = output.make_mut();
        let mut painter = Painter {
            panel,
            renderer: &mut self.renderer,
            plan: &plan,
            framing: &framing,
        };
        for part in framing.parts() {
            let result = part.input.read(input, info, |source| {
                part.output
                    .write(buffer, info, |target| painter.paint(&part, source, target))
            });
            result
                .map_err(Fault::Input)?
                .map_err(Fault::Output)?
                .map_err(Fault::Backend)?;
        }
        describe(buffer, &framing);
        Ok(Some(output))
    }
}

struct Painter<'a> {
    panel: Panel<'a>,
    renderer: &'a mut Renderer,
    plan: &'a Plan,
    framing: &'a Framing,
}

impl Painter<'_> {
    fn paint(
        &mut self,
        part: &Part,
        input: Planes,
        output: &mut PlanesMut,
    ) -> Result<(), BackendError> {
        let scans = part.scans.iter();
        for route in scans
            .clone()
            .filter_map(|&scan| self.framing.surround_route(scan))
        {
            FrameMut::within(output, &route.target).copy_from(&Frame::within(input, &route.source));
        }
        for route in scans.filter_map(|&scan| self.framing.crop_route(scan)) {
            let source = Frame::within(input, &route.source);
            let mut target = FrameMut::within(output, &route.target);
            self.renderer
                .render(self.plan, &[source], &mut target, &mut |error| {
                    let domain = gst::ResourceError::Failed;
                    gst::element_warning!(
                        self.panel.element,
                        domain,
                        ("{error}. The CPU takes over")
                    );
                })?;
            if self.framing.output_crop().is_some() {
                target.copy_flanks_from(&source);
            }
        }
        Ok(())
    }
}

/// Tells those downstream of the output's crop and fields.
fn describe(output: &mut gst::BufferRef, framing: &Framing) {
    if let Some(rect) = framing.output_crop() {
        match output.meta_mut::<VideoCropMeta>() {
            Some(mut meta) => meta.set_rect(rect),
            None => drop(VideoCropMeta::add(output, rect)),
        }
    }
    match framing.new_order() {
        Some(true) => output.set_video_flags(VideoBufferFlags::TFF),
        Some(false) => output.unset_video_flags(VideoBufferFlags::TFF),
        None => {}
    }
}

impl Fault {
    /// A flow error is not ours to explain.
    pub fn into_message(self) -> Result<gst::ErrorMessage, gst::FlowError> {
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
