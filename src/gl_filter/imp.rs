//! The `glscreenwarp` element warps video that stays in OpenGL's memory.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc num-buffers=90 ! glupload ! glcolorconvert \
//!     ! glscreenwarp preset=daydream ! glimagesink
//! ```

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::{
    GenerateOutputSuccess, InputBuffer, PrepareOutputBufferSuccess,
};
use gst_gl::GLMemory;
use gst_gl::prelude::*;
use gst_gl::subclass::GLFilterMode;
use gst_gl::subclass::prelude::*;
use once_cell::sync::Lazy;
use screenwarp_engine::animation::FrameParams;
use screenwarp_engine::params::Role;
use screenwarp_engine::picture::layout::MAX_SIDE;
use screenwarp_engine::render::gl::{GlRenderer, TextureRect};
use screenwarp_engine::warp::plan::Plan;

use crate::controls::{
    BufferAnimator, Controlled, Properties, SharedState, controlled_object, presets,
};
use crate::log::CAT;
use crate::video::caps::{self, VideoCaps};
use crate::video::error::ProcessError;
use crate::video::geometry::BufferGeometry;
use crate::video::{buffer_renderer, frames, metas};

glib::wrapper! {
    pub struct GlScreenWarp(ObjectSubclass<GlFilter>)
        @extends gst_gl::GLFilter, gst_gl::GLBaseFilter, gst_base::BaseTransform, gst::Element, gst::Object,
        @implements gst::Preset;
}

static PROPERTIES: Lazy<Properties> = Lazy::new(Properties::without_backends);

pub struct GlFilter {
    shared: Arc<SharedState>,
    animation: Mutex<BufferAnimator>,
    video: Mutex<Option<Arc<VideoCaps>>>,
    /// On its way from the streaming thread to the context's.
    plan: Mutex<Option<(Plan, BufferGeometry)>>,
    /// Only the context's thread uses it.
    renderer: Mutex<Option<GlRenderer>>,
}

impl GlFilter {
    fn process(&self, input: gst::Buffer) -> Result<gst::Buffer, ProcessError> {
        if frames::is_gap(&input) {
            return Ok(input);
        }
        let video = self.video.lock().unwrap().clone();
        let video = video.ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        let (frame, geometry) = self.advance(&input, &video)?;
        let plan = frame.plan(geometry.crop);
        if plan.is_identity()
            && !geometry.is_moved()
            && frames::has_usual_layout(&input, &video.info, true)
        {
            return Ok(input);
        }
        let prepared = self.parent_prepare_output_buffer(InputBuffer::Readable(&input));
        let PrepareOutputBufferSuccess::Buffer(mut output) =
            prepared.map_err(ProcessError::Flow)?
        else {
            // An application has forced the base class into passthrough.
            return Err(ProcessError::Flow(gst::FlowError::NotSupported));
        };
        buffer_renderer::describe(output.make_mut(), &geometry);
        *self.plan.lock().unwrap() = Some((plan, geometry));
        // It waits for the input's sync meta, calls `filter_texture`, and sets the output's.
        self.parent_transform(&input, output.make_mut())
            .map_err(ProcessError::Flow)?;
        Ok(output)
    }

    fn advance(
        &self,
        input: &gst::BufferRef,
        video: &VideoCaps,
    ) -> Result<(FrameParams, BufferGeometry), ProcessError> {
        let (element, segment) = (self.obj(), self.obj().segment());
        self.with_controls(|controls| {
            controls.sync(input, &segment);
            let duration = || element.sink_pad().peer_query_duration();
            let mut animation = self.animation.lock().unwrap();
            let advanced = animation.advance(controls, duration, input, &segment, &video.info);
            let (_, mut frame) = advanced.map_err(ProcessError::Keyframes)?;
            let geometry = BufferGeometry::new(input, video).map_err(ProcessError::Input)?;
            animation.follow(&mut frame, (input, &geometry), &segment, &video.info)?;
            Ok((frame, geometry))
        })
    }

    /// Tells the application too.
    fn failure(&self, error: impl std::fmt::Display) -> gst::LoggableError {
        gst::element_imp_error!(
            self,
            gst::ResourceError::Failed,
            ("Cannot warp with OpenGL: {error}")
        );
        gst::loggable_error!(CAT, "{error}")
    }
}

impl Controlled for GlFilter {
    fn shared_state(&self) -> &Arc<SharedState> {
        &self.shared
    }
}

#[glib::object_subclass]
impl ObjectSubclass for GlFilter {
    const NAME: &'static str = "GstGLScreenWarp";
    // The command has the plugin built in, and may find an installed copy loaded too.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = GlScreenWarp;
    type ParentType = gst_gl::GLFilter;

    fn new() -> Self {
        Self {
            shared: SharedState::new(Role::Filter),
            animation: Mutex::default(),
            video: Mutex::default(),
            plan: Mutex::default(),
            renderer: Mutex::default(),
        }
    }

    fn type_init(_: &mut glib::subclass::InitializingType<Self>) {
        presets::add_interface::<Self>();
    }
}

controlled_object!(GlFilter, PROPERTIES, |filter| filter
    .obj()
    .set_gap_aware(true));

impl GstObjectImpl for GlFilter {}

impl ElementImpl for GlFilter {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: Lazy<gst::subclass::ElementMetadata> = Lazy::new(|| {
            gst::subclass::ElementMetadata::new(
                "OpenGL screen warp",
                "Filter/Effect/Video",
                "Warps video that stays in OpenGL's memory",
                "The screenwarp authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: Lazy<[gst::PadTemplate; 2]> = Lazy::new(|| {
            let textures = gst_video::VideoCapsBuilder::new()
                .features([gst_gl::CAPS_FEATURE_MEMORY_GL_MEMORY])
                .format(gst_video::VideoFormat::Rgba)
                .width_range(1..=MAX_SIDE as i32)
                .height_range(1..=MAX_SIDE as i32)
                .field("texture-target", "2D");
            caps::filter_templates(textures.build())
        });
        &*TEMPLATES
    }
}

impl BaseTransformImpl for GlFilter {
    // As in `screenwarp`, `generate_output` passes single frames on.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        self.with_controls(|controls| controls.start())?;
        *self.animation.lock().unwrap() = BufferAnimator::default();
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.with_controls(|controls| controls.stop());
        self.parent_stop()
    }

    /// The base class would also scale.
    fn transform_caps(
        &self,
        _: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        Some(filter.map_or(caps.clone(), |filter| {
            filter.intersect_with_mode(caps, gst::CapsIntersectMode::First)
        }))
    }

    fn propose_allocation(
        &self,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        decided.inspect(|decided| metas::offer_overlays(decided, query));
        self.parent_propose_allocation(decided, query)
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        metas::keeping_overlays(query, |query| self.parent_decide_allocation(query))
    }

    fn transform_meta<'a>(
        &self,
        _: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _: &'a gst::BufferRef,
    ) -> bool {
        meta.api() != gst_gl::GLSyncMeta::meta_api() && metas::holds_after_warp(&meta)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        if event.type_() == gst::EventType::FlushStop {
            self.animation.lock().unwrap().flush();
        }
        self.parent_sink_event(event)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        match self.take_queued_buffer() {
            Some(input) => match self.process(input) {
                Ok(output) => Ok(GenerateOutputSuccess::Buffer(output)),
                Err(error) => error
                    .report(&*self.obj())
                    .map(|()| GenerateOutputSuccess::Dropped),
            },
            None => Ok(GenerateOutputSuccess::NoOutput),
        }
    }
}

impl GLBaseFilterImpl for GlFilter {
    fn gl_start(&self) -> Result<(), gst::LoggableError> {
        let context = GLBaseFilterExt::context(&*self.obj())
            .ok_or_else(|| self.failure("there is no context"))?;
        // SAFETY: the base class calls this with the context current.
        let renderer = unsafe {
            GlRenderer::new(glow::Context::from_loader_function(|name| {
                context.proc_address(name) as *const _
            }))
        };
        *self.renderer.lock().unwrap() = Some(renderer.map_err(|error| self.failure(error))?);
        self.parent_gl_start()
    }

    /// GStreamer gives black frames in place of textures that are too large.
    fn gl_set_caps(&self, input: &gst::Caps, output: &gst::Caps) -> Result<(), gst::LoggableError> {
        let (size, renderer) = (
            VideoCaps::new(input)?.picture.size,
            self.renderer.lock().unwrap(),
        );
        // SAFETY: the base class calls this with the context current.
        let checked = renderer
            .as_ref()
            .map_or(Ok(()), |renderer| unsafe { renderer.check_size(size) });
        checked.map_err(|error| self.failure(error))?;
        self.parent_gl_set_caps(input, output)
    }

    fn gl_stop(&self) {
        if let Some(renderer) = self.renderer.lock().unwrap().take() {
            // SAFETY: the base class calls this with the context current.
            unsafe { renderer.destroy() };
        }
        self.parent_gl_stop();
    }
}

impl GLFilterImpl for GlFilter {
    const MODE: GLFilterMode = GLFilterMode::Texture;
    const ADD_RGBA_PAD_TEMPLATES: bool = false;

    fn set_caps(&self, caps: &gst::Caps, _: &gst::Caps) -> Result<(), gst::LoggableError> {
        *self.video.lock().unwrap() = Some(VideoCaps::new(caps)?.into());
        Ok(())
    }

    fn filter_texture(
        &self,
        input: &GLMemory,
        output: &GLMemory,
    ) -> Result<(), gst::LoggableError> {
        let texture =
            |memory: &GLMemory| NonZeroU32::new(memory.texture_id()).map(glow::NativeTexture);
        let (plan, mut renderer) = (
            self.plan.lock().unwrap().take(),
            self.renderer.lock().unwrap(),
        );
        let (Some((plan, geometry)), Some(renderer), Some(source), Some(target)) =
            (plan, renderer.as_mut(), texture(input), texture(output))
        else {
            return Err(self.failure("a frame has no texture"));
        };
        let scans = || geometry.parts().flat_map(|part| part.scans);
        let mut surrounds = scans().filter_map(|scan| geometry.surround_layouts(scan));
        let mut crops = scans().filter_map(|scan| geometry.crop_layouts(scan));
        // SAFETY: the base class calls this with the context current.
        let drawn = unsafe {
            surrounds
                .try_for_each(|pair| {
                    renderer.copy(
                        TextureRect::new(source, &pair.source),
                        TextureRect::new(target, &pair.target),
                    )
                })
                .and_then(|()| {
                    crops.try_for_each(|pair| {
                        renderer.draw(&plan, [source, target], [&pair.source, &pair.target])
                    })
                })
        };
        drawn.map_err(|error| self.failure(error))
    }
}
