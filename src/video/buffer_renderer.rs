//! Has a back end draw a plan from buffers into a buffer, field by field.

use arrayvec::ArrayVec;
use gst::BufferRef;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoCropMeta, VideoInfo};
use screenwarp_engine::picture::frame::{Frame, FrameMut, Planes, PlanesMut};
use screenwarp_engine::render::{BackendError, Renderer};
use screenwarp_engine::warp::plan::{MAX_SOURCES, Plan};

use super::error::ProcessError;
use super::geometry::{BufferGeometry, Part};

pub struct BufferRenderer<'a> {
    pub element: &'a gst::Element,
    pub renderer: &'a mut Renderer,
    pub plan: &'a Plan,
    /// These hold for all inputs.
    pub info: &'a VideoInfo,
    pub geometry: &'a BufferGeometry,
}

impl BufferRenderer<'_> {
    pub fn render(
        &mut self,
        inputs: &[&BufferRef],
        output: &mut BufferRef,
    ) -> Result<(), ProcessError> {
        for part in self.geometry.parts() {
            self.map(&part, inputs, &[], output)?;
        }
        describe(output, self.geometry);
        Ok(())
    }

    /// Maps the `inputs` one within the other, and then the output.
    fn map(
        &mut self,
        part: &Part,
        inputs: &[&BufferRef],
        mapped: &[Planes],
        output: &mut BufferRef,
    ) -> Result<(), ProcessError> {
        let info = self.info;
        let Some((input, rest)) = inputs.split_first() else {
            let drawn = part
                .output
                .write(output, info, |target| self.draw(part, mapped, target));
            return drawn
                .map_err(ProcessError::Output)?
                .map_err(ProcessError::Backend);
        };
        let result = part.input.read(input, info, |planes| {
            let mapped =
                ArrayVec::<_, MAX_SOURCES>::from_iter(mapped.iter().copied().chain([planes]));
            self.map(part, rest, &mapped, output)
        });
        result.map_err(ProcessError::Input)?
    }

    fn draw(
        &mut self,
        part: &Part,
        inputs: &[Planes],
        output: &mut PlanesMut,
    ) -> Result<(), BackendError> {
        let scans = part.scans.iter();
        for layouts in scans
            .clone()
            .filter_map(|&scan| self.geometry.surround_layouts(scan))
        {
            FrameMut::within(output, &layouts.target)
                .copy_from(&Frame::within(inputs[0], &layouts.source));
        }
        for layouts in scans.filter_map(|&scan| self.geometry.crop_layouts(scan)) {
            let sources = inputs
                .iter()
                .map(|&input| Frame::within(input, &layouts.source));
            let sources = ArrayVec::<_, MAX_SOURCES>::from_iter(sources);
            let mut target = FrameMut::within(output, &layouts.target);
            self.renderer
                .render(self.plan, &sources, &mut target, &mut |error| {
                    let domain = gst::ResourceError::Failed;
                    gst::element_warning!(self.element, domain, ("{error}. The CPU takes over"));
                })?;
            if self.geometry.output_crop().is_some() {
                target.copy_flanks_from(&sources[0]);
            }
        }
        Ok(())
    }
}

/// Tells those downstream of the output's crop and fields.
pub fn describe(output: &mut gst::BufferRef, geometry: &BufferGeometry) {
    if let Some(rect) = geometry.output_crop() {
        match output.meta_mut::<VideoCropMeta>() {
            Some(mut meta) => meta.set_rect(rect),
            None => drop(VideoCropMeta::add(output, rect)),
        }
    }
    match geometry.new_order() {
        Some(true) => output.set_video_flags(VideoBufferFlags::TFF),
        Some(false) => output.unset_video_flags(VideoBufferFlags::TFF),
        None => {}
    }
}
