//! The GObject: its properties, its life cycle in a GL context, and the way of a frame.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::{
    GenerateOutputSuccess, InputBuffer, PrepareOutputBufferSuccess,
};
use gst_gl::prelude::*;
use gst_gl::subclass::GLFilterMode;
use gst_gl::subclass::prelude::*;
use gst_gl::{GLAPI, GLMemory};
use gst_video::VideoInfo;
use once_cell::sync::Lazy;
use screenwarp_engine::params::Role;
use screenwarp_engine::picture::layout::{MAX_SIDE, Picture};
use screenwarp_engine::render::gl::GlRenderer;
use screenwarp_engine::warp::plan::Plan;

use crate::controls::{
    BufferAnimator, Controlled, Properties, SharedState, controlled_object, presets,
};
use crate::log::CAT;
use crate::video::{caps, metas};

glib::wrapper! {
    pub struct GlScreenWarp(ObjectSubclass<GlFilter>)
        @extends gst_gl::GLFilter, gst_gl::GLBaseFilter, gst_base::BaseTransform, gst::Element, gst::Object,
        @implements gst::Preset;
}

static PROPERTIES: Lazy<Properties> = Lazy::new(Properties::without_backends);

pub struct GlFilter {
    shared: Arc<SharedState>,
    animation: Mutex<BufferAnimator>,
    video: Mutex<Option<(VideoInfo, Picture)>>,
    /// On its way from the streaming thread to the context's.
    plan: Mutex<Option<Plan>>,
    /// Only the context's thread uses it.
    renderer: Mutex<Option<GlRenderer>>,
}

impl GlFilter {
    fn process(&self, input: gst::Buffer) -> Result<gst::Buffer, gst::FlowError> {
        if input.flags().contains(gst::BufferFlags::GAP) && input.size() == 0 {
            return Ok(input);
        }
        let plan = self.plan(&input)?;
        if plan.is_identity() {
            return Ok(input);
        }
        let PrepareOutputBufferSuccess::Buffer(mut output) =
            self.parent_prepare_output_buffer(InputBuffer::Readable(&input))?
        else {
            // An application has forced the base class into passthrough.
            return Err(gst::FlowError::NotSupported);
        };
        *self.plan.lock().unwrap() = Some(plan);
        // It waits for the input's sync meta, calls `filter_texture`, and sets the output's.
        self.parent_transform(&input, output.make_mut())?;
        Ok(output)
    }

    fn plan(&self, input: &gst::BufferRef) -> Result<Plan, gst::FlowError> {
        let (element, segment) = (self.obj(), self.obj().segment());
        let (info, picture) = self
            .video
            .lock()
            .unwrap()
            .clone()
            .ok_or(gst::FlowError::NotNegotiated)?;
        let plan = self.with_controls(|controls| {
            controls.sync(input, &segment);
            let (mut animation, duration) = (self.animation.lock().unwrap(), || {
                element.sink_pad().peer_query_duration()
            });
            animation
                .advance(controls, duration, input, &segment, &info)
                .map(|(_, frame)| frame.plan(picture))
        });
        plan.map_err(|error| {
            gst::element_imp_error!(self, gst::LibraryError::Settings, ("{error}"));
            gst::FlowError::Error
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
            caps::filter_templates(&textures.build())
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
            Some(input) => self.process(input).map(GenerateOutputSuccess::Buffer),
            None => Ok(GenerateOutputSuccess::NoOutput),
        }
    }
}

impl GLBaseFilterImpl for GlFilter {
    fn gl_start(&self) -> Result<(), gst::LoggableError> {
        let context = GLBaseFilterExt::context(&*self.obj())
            .ok_or_else(|| self.failure("there is no context"))?;
        let (major, minor) = context.gl_version();
        let (name, least) = match context.gl_api().contains(GLAPI::GLES2) {
            true => ("OpenGL ES", (3, 0)),
            false => ("OpenGL", (3, 3)),
        };
        if (major, minor) < least {
            return Err(self.failure(format!("it needs OpenGL 3.3 or OpenGL ES 3.0, and this is {name} {major}.{minor}; screenwarp needs neither")));
        }
        // SAFETY: the base class calls this with the context current.
        let renderer = unsafe {
            GlRenderer::new(glow::Context::from_loader_function(|name| {
                context.proc_address(name) as *const _
            }))
        };
        *self.renderer.lock().unwrap() = Some(renderer.map_err(|error| self.failure(error))?);
        self.parent_gl_start()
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
        let info = VideoInfo::from_caps(caps)?;
        let picture = caps::picture(caps, &info)
            .ok_or_else(|| gst::loggable_error!(CAT, "Cannot warp {caps}"))?;
        *self.video.lock().unwrap() = Some((info, picture));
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
        let (Some(plan), Some(renderer), Some(source), Some(target)) =
            (plan, renderer.as_mut(), texture(input), texture(output))
        else {
            return Err(self.failure("a frame has no texture"));
        };
        // SAFETY: the base class calls this with the context current, and with textures as the caps say.
        unsafe { renderer.draw(&plan, [source, target]) }.map_err(|error| self.failure(error))
    }
}
