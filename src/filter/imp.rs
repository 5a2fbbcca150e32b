//! The `screenwarp` element warps video in system memory, on the CPU or through wgpu.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc num-buffers=90 ! screenwarp preset=daydream ! videoconvert ! autovideosink
//! ```

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::{
    GenerateOutputSuccess, InputBuffer, PrepareOutputBufferSuccess,
};
use gst_video::subclass::prelude::*;
use once_cell::sync::Lazy;
use screenwarp_engine::animation::FrameParams;
use screenwarp_engine::params::{Params, Role};
use screenwarp_engine::picture::layout::MAX_PIXELS;

use super::stream::Stream;
use crate::controls::{Controlled, Properties, SharedState, controlled_object, presets, signals};
use crate::video::caps::{self, VideoCaps};
use crate::video::error::ProcessError;
use crate::video::{frames, metas};

glib::wrapper! {
    pub struct ScreenWarp(ObjectSubclass<Filter>)
        @extends gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object,
        @implements gst::Preset;
}

// SAFETY: it adds no virtual methods.
unsafe impl<T: VideoFilterImpl> IsSubclassable<T> for ScreenWarp {}

static PROPERTIES: Lazy<Properties> = Lazy::new(|| Properties::new(Role::Filter));

/// Properties never wait for `stream`, which is held for a whole frame.
pub struct Filter {
    shared: Arc<SharedState>,
    stream: Mutex<Option<Stream>>,
}

impl Filter {
    /// `add_assets` can give the frame a mask and a map.
    pub fn process(
        &self,
        input: gst::Buffer,
        add_assets: impl Fn(&Params, &mut FrameParams) -> Result<(), ProcessError>,
    ) -> Result<GenerateOutputSuccess, gst::FlowError> {
        if frames::is_gap(&input) {
            return Ok(GenerateOutputSuccess::Buffer(input));
        }
        let (element, segment) = (self.obj(), self.obj().segment());
        let output = self.with_controls(|controls| {
            controls.sync(&input, &segment);
            let mut guard = self.stream.lock().unwrap();
            let stream = guard
                .as_mut()
                .ok_or(ProcessError::Flow(gst::FlowError::Flushing))?;
            let result = stream.warp(
                controls,
                element.sink_pad(),
                (&input, &segment),
                add_assets,
                || self.new_output(&input),
            );
            let is_fatal = !matches!(
                result,
                Ok(_) | Err(ProcessError::Flow(_) | ProcessError::Input(_))
            );
            let is_repeated = std::mem::replace(&mut stream.has_failed, is_fatal) && is_fatal;
            let active = stream.renderer.active();
            drop(guard);

            controls.set_active(active);
            if is_repeated {
                Err(ProcessError::Flow(gst::FlowError::Error))
            } else {
                result
            }
        });
        match output {
            Ok(output) => Ok(GenerateOutputSuccess::Buffer(output.unwrap_or(input))),
            Err(error) => error
                .report(&*element)
                .map(|()| GenerateOutputSuccess::Dropped),
        }
    }

    /// A buffer from the negotiated pool, with the input's timestamps, flags and metas.
    fn new_output(&self, input: &gst::BufferRef) -> Result<gst::Buffer, gst::FlowError> {
        match self.parent_prepare_output_buffer(InputBuffer::Readable(input))? {
            PrepareOutputBufferSuccess::Buffer(output) => Ok(output),
            // An application has forced the base class into passthrough.
            PrepareOutputBufferSuccess::InputBuffer => Err(gst::FlowError::NotSupported),
        }
    }

    /// Returns whether `caps` are refused for their size.
    fn warn_if_too_large(&self, caps: &gst::CapsRef) -> bool {
        let is_refused = caps::are_too_large(caps);
        if is_refused {
            let domain = gst::CoreError::Negotiation;
            gst::element_imp_warning!(
                self,
                domain,
                ("A frame may have {MAX_PIXELS} pixels at most")
            );
        }
        is_refused
    }
}

impl Controlled for Filter {
    fn shared_state(&self) -> &Arc<SharedState> {
        &self.shared
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Filter {
    const NAME: &'static str = "GstScreenWarp";
    // The command has the plugin built in, and may find an installed copy loaded too.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = ScreenWarp;
    type ParentType = gst_video::VideoFilter;

    fn new() -> Self {
        Self {
            shared: SharedState::new(Role::Filter),
            stream: Mutex::default(),
        }
    }

    fn type_init(_: &mut glib::subclass::InitializingType<Self>) {
        presets::add_interface::<Self>();
    }
}

// So that the gap flag is passed on.
controlled_object!(
    Filter,
    PROPERTIES,
    |filter| filter.obj().set_gap_aware(true),
    signals::crossfade::<Filter>()
);

impl GstObjectImpl for Filter {}

impl ElementImpl for Filter {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: Lazy<gst::subclass::ElementMetadata> = Lazy::new(|| {
            gst::subclass::ElementMetadata::new(
                "Screen warp",
                "Filter/Effect/Video",
                "Warps video by a swirl, a named warp or a formula that time drives",
                "The screenwarp authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: Lazy<[gst::PadTemplate; 2]> =
            Lazy::new(|| caps::filter_templates(caps::frames_or_fields()));
        &*TEMPLATES
    }

    fn change_state(
        &self,
        change: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        self.shared.note_state_change(change);
        self.parent_change_state(change)
    }
}

impl BaseTransformImpl for Filter {
    // The base class's passthrough mode stays off, as leaving it takes a new negotiation.
    // `generate_output` passes single frames on instead.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        *self.stream.lock().unwrap() = Some(Stream::new(
            self.with_controls(|controls| controls.start_renderer())?,
        ));
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.with_controls(|controls| controls.stop());
        *self.stream.lock().unwrap() = None;
        Ok(())
    }

    /// Refuses oversized frames in the caps query, before upstream allocates one.
    fn transform_caps(
        &self,
        direction: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        let mut caps = match filter {
            Some(filter) => filter.intersect_with_mode(caps, gst::CapsIntersectMode::First),
            None => caps.clone(),
        };
        if direction == gst::PadDirection::Src {
            caps::remove_too_large(&mut caps);
        }
        Some(caps)
    }

    fn accept_caps(&self, direction: gst::PadDirection, caps: &gst::Caps) -> bool {
        !self.warn_if_too_large(caps) && self.parent_accept_caps(direction, caps)
    }

    /// Any frame may pass through, so upstream must allow for those that downstream holds.
    fn propose_allocation(
        &self,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.parent_propose_allocation(decided, query)?;
        let first_pool = |query: &gst::query::Allocation| query.allocation_pools().next();
        if let (Some((_, _, held, _)), Some((pool, size, least, most))) =
            (decided.and_then(first_pool), first_pool(query))
        {
            query.set_nth_allocation_pool(0, pool.as_ref(), size, least.max(held), most);
        }
        Ok(())
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        if let Some(stream) = &mut *self.stream.lock().unwrap() {
            let meta = query.find_allocation_meta::<gst_video::VideoMeta>();
            stream.downstream_reads_meta = meta.is_some();
        }
        metas::keeping_overlays(query, |query| self.parent_decide_allocation(query))
    }

    fn transform_meta<'a>(
        &self,
        _: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _: &'a gst::BufferRef,
    ) -> bool {
        metas::holds_after_warp(&meta)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        match event.type_() {
            // A source that finds no caps in its query offers none, and would fail without a cause.
            gst::EventType::StreamStart => {
                let element = self.obj();
                let wanted = element.src_pad().peer_query_caps(None);
                self.warn_if_too_large(&element.sink_pad().peer_query_caps(Some(&wanted)));
            }
            gst::EventType::FlushStop => {
                if let Some(stream) = &mut *self.stream.lock().unwrap() {
                    stream.flush();
                }
            }
            _ => {}
        }
        self.parent_sink_event(event)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        match self.take_queued_buffer() {
            Some(input) => self.process(input, |_, _| Ok(())),
            None => Ok(GenerateOutputSuccess::NoOutput),
        }
    }
}

impl VideoFilterImpl for Filter {
    fn set_info(
        &self,
        caps: &gst::Caps,
        _: &gst_video::VideoInfo,
        _: &gst::Caps,
        _: &gst_video::VideoInfo,
    ) -> Result<(), gst::LoggableError> {
        let video = VideoCaps::new(caps)?;
        if let Some(stream) = &mut *self.stream.lock().unwrap() {
            stream.video = Some(video);
        }
        Ok(())
    }
}
