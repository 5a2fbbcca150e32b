//! The way of one frame through the mix: settings, conversion, plan, back end.

use std::sync::Arc;

use arrayvec::ArrayVec;
use gst_video::VideoBufferFlags;
use gst_video::prelude::*;
use screenwarp_engine::animation::FrameParams;
use screenwarp_engine::picture::layout::Picture;
use screenwarp_engine::render::Renderer;
use screenwarp_engine::warp::plan::Plan;

use super::convert::{Converter, Rect};
use super::pad::InputFrame;
use crate::controls::BufferAnimator;
use crate::video::buffer_renderer::BufferRenderer;
use crate::video::caps::VideoCaps;
use crate::video::error::ProcessError;
use crate::video::geometry::{BufferGeometry, Part};
use crate::video::{frames, metas};

/// The most buffers that downstream may hold for frames to pass through. The inputs' pools are made
/// before that number is known, so they are asked to allow for this many.
pub const MAX_HELD: u32 = 2;

/// What lasts from start to stop.
pub struct Stream {
    pub renderer: Renderer,
    pub animation: BufferAnimator,
    pub output: Option<Output>,
    pub downstream: Downstream,
    /// An input's frame that goes out in place of the output buffer.
    pub passing: Option<gst::Buffer>,
    converters: [Converter; 2],
}

#[derive(Clone)]
pub struct Output {
    pub video: Arc<VideoCaps>,
    /// The part of it that is shown, which is the crop of `sink_0`'s last frame.
    crop: Rect,
}

/// What the allocation query has shown.
#[derive(Default)]
pub struct Downstream {
    pub reads_meta: bool,
    pub takes_overlays: bool,
    pub held_buffers: u32,
}

impl Output {
    pub fn new(video: VideoCaps) -> Self {
        Self {
            crop: Rect {
                corner: [0, 0],
                size: video.picture.size,
            },
            video: video.into(),
        }
    }

    /// Whether frames of `video` need no conversion. A shift of chroma is too small to be worth one.
    fn matches(&self, video: &VideoCaps) -> bool {
        let output_picture = self.video.picture;
        output_picture
            == Picture {
                cosited: output_picture.cosited,
                ..video.picture
            }
    }
}

fn geometry_of(frame: &InputFrame) -> Result<(BufferGeometry, Rect), ProcessError> {
    let geometry = BufferGeometry::new(&frame.buffer, &frame.video).map_err(ProcessError::Input)?;
    let crop = Rect {
        corner: geometry.corner,
        size: geometry.crop.size,
    };
    Ok((geometry, crop))
}

impl Stream {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            renderer,
            animation: BufferAnimator::default(),
            output: None,
            downstream: Downstream::default(),
            passing: None,
            converters: Default::default(),
        }
    }

    /// `inputs` are the frames that the two pads have for this moment.
    pub fn draw(
        &mut self,
        element: &gst::Element,
        params: &FrameParams,
        inputs: &[Option<InputFrame>; 2],
        target: &mut gst::BufferRef,
    ) -> Result<(), ProcessError> {
        let output =
            (self.output.as_mut()).ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        if let Some(first) = inputs[0]
            .as_ref()
            .filter(|first| output.matches(&first.video))
        {
            output.crop = geometry_of(first)?.1;
        }
        let output = output.clone();
        let has_frames = inputs.each_ref().map(Option::is_some);
        let weights = match has_frames {
            [true, true] => params.mix_weights(),
            _ => has_frames.map(f32::from),
        };
        let mut sources = ArrayVec::<_, 2>::new();
        for (index, input) in inputs.iter().enumerate() {
            if let Some(input) = input.as_ref().filter(|_| weights[index] > 0.0) {
                sources.push(self.fit(element, index, input.clone(), &output)?);
            }
        }
        if sources.is_empty() {
            sources.push(gst::Buffer::from_slice(vec![0; output.video.info.size()]));
        }

        // The more visible frame gives the flags and metas. Beside an interlaced frame, any is drawn as fields.
        let main = &sources[usize::from(sources.len() == 2 && weights[1] > weights[0])];
        let is_interlaced =
            |buffer: &&gst::Buffer| buffer.video_flags().contains(VideoBufferFlags::INTERLACED);
        let fields = [main]
            .into_iter()
            .chain(&sources)
            .find(is_interlaced)
            .unwrap_or(main);
        let geometry = BufferGeometry::new(fields, &output.video).map_err(ProcessError::Input)?;
        let plan = match has_frames {
            [true, true] => params.mix_plan(geometry.crop),
            [false, false] => Plan::black(geometry.crop),
            _ => Plan::copy(geometry.crop),
        };
        target.set_video_flags(fields.video_flags());
        let info = &output.video.info;
        if plan.is_identity()
            && self.downstream.held_buffers <= MAX_HELD
            && frames::has_usual_layout(main, info, self.downstream.reads_meta)
        {
            self.passing = Some(main.clone());
            return Ok(());
        }
        metas::copy(main, target);
        let sources = ArrayVec::<_, 2>::from_iter(sources.iter().map(gst::Buffer::as_ref));
        let mut buffer_renderer = BufferRenderer {
            element,
            renderer: &mut self.renderer,
            plan: &plan,
            info,
            geometry: &geometry,
        };
        buffer_renderer.render(&sources, target)
    }

    /// The frame of the input `index`, laid out as the output is.
    fn fit(
        &mut self,
        element: &gst::Element,
        index: usize,
        mut input: InputFrame,
        output: &Output,
    ) -> Result<gst::Buffer, ProcessError> {
        let (mut geometry, crop) = geometry_of(&input)?;
        let needs_conversion = !output.matches(&input.video) || crop.size != output.crop.size;
        if !needs_conversion {
            geometry.corner = output.crop.corner;
        }
        if geometry.is_moved() || needs_conversion && geometry.has_fields() {
            let info = &input.video.info;
            let mut moved = gst::Buffer::from_mut_slice(vec![0; info.size()]);
            moved.make_mut().set_video_flags(input.buffer.video_flags());
            metas::copy(&input.buffer, moved.make_mut());
            let plan = Plan::copy(geometry.crop);
            let mut buffer_renderer = BufferRenderer {
                element,
                renderer: &mut self.renderer,
                plan: &plan,
                info,
                geometry: &geometry,
            };
            buffer_renderer.render(&[&input.buffer], moved.make_mut())?;
            input.buffer = moved;
        } else if needs_conversion {
            // The converter trusts each plane to lie within one memory.
            let check = |part: Part| part.input.read(&input.buffer, &input.video.info, |_| ());
            geometry
                .parts()
                .try_for_each(check)
                .map_err(ProcessError::Input)?;
        }
        match needs_conversion {
            false => Ok(input.buffer),
            true => (self.converters[index].convert(
                (&input, crop),
                (&output.video, output.crop),
                geometry.has_fields(),
            ))
            .map_err(ProcessError::Input),
        }
    }
}
