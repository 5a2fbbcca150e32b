//! The GObject: its properties, its life cycle and its negotiation.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Mutex;

use glib::subclass::Signal;
use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_video::subclass::prelude::*;
use once_cell::sync::Lazy;

use super::process::State;
use super::properties::{ACTIVE_BACKEND, PROPERTIES};
use super::settings::Store;
use super::{CAT, caps, presets};
use crate::backend::{Active, Renderer};
use crate::warp::layout::MAX_PIXELS;
use crate::warp::params::ROTATION;

/// Metas with no tags but these still hold after the picture has moved.
const POSITION_FREE_TAGS: [&str; 2] = ["video", "colorspace"];

/// Properties never wait for `state`, which is held for a whole frame.
#[derive(Default)]
pub struct ScreenWarp {
    pub(super) store: Store,
    pub(super) state: Mutex<Option<State>>,
    active: Mutex<Option<Active>>,
}

impl ScreenWarp {
    pub(super) fn rotation_is_bound(&self) -> bool {
        // The look-up by name allocates.
        let element = self.obj();
        element.has_active_control_bindings() && element.control_binding(ROTATION).is_some()
    }

    pub(super) fn speed(&self) -> f64 {
        let is_bound = self.rotation_is_bound();
        self.store.lock().settings.speed(is_bound).value()
    }

    pub(super) fn set_keyframes(&self, text: &str) {
        let parsed = text.parse();
        let result = self.store.lock().set_keyframes(parsed);
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn set_map(&self, path: Option<PathBuf>) {
        if self.store.lock().want_map(path) {
            self.obj().call_async(|element| element.imp().decode_map());
        }
    }

    pub(super) fn decode_map(&self) {
        let result = self.store.decode_map();
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn active(&self) -> Option<Active> {
        *self.active.lock().unwrap()
    }

    pub(super) fn set_active(&self, active: Active) {
        if self.active.lock().unwrap().replace(active) != Some(active) {
            gst::info!(CAT, imp = self, "Warping on the {active}");
            self.obj().notify(ACTIVE_BACKEND);
        }
    }

    pub(super) fn warn_kept(&self, error: impl Display) {
        let domain = gst::LibraryError::Settings;
        gst::element_imp_warning!(self, domain, ("{error}. The old value stays"));
    }

    pub(super) fn warn_fallback(&self, error: impl Display) {
        let domain = gst::ResourceError::Failed;
        gst::element_imp_warning!(self, domain, ("{error}. The CPU takes over"));
    }
}

#[glib::object_subclass]
impl ObjectSubclass for ScreenWarp {
    const NAME: &'static str = "GstScreenWarp";
    type Type = super::ScreenWarp;
    type ParentType = gst_video::VideoFilter;

    fn type_init(_: &mut glib::subclass::InitializingType<Self>) {
        presets::add_interface(glib::Type::from_name(Self::NAME).expect("just registered"));
    }
}

impl ObjectImpl for ScreenWarp {
    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: Lazy<Vec<glib::ParamSpec>> = Lazy::new(|| {
            PROPERTIES
                .iter()
                .map(|property| property.spec.clone())
                .collect()
        });
        &SPECS
    }

    // Ids count from 1.
    fn set_property(&self, id: usize, value: &glib::Value, _: &glib::ParamSpec) {
        (PROPERTIES[id - 1].set)(self, value);
    }

    fn property(&self, id: usize, _: &glib::ParamSpec) -> glib::Value {
        (PROPERTIES[id - 1].get)(self)
    }

    fn signals() -> &'static [Signal] {
        static SIGNALS: Lazy<[Signal; 1]> = Lazy::new(|| {
            let restart = Signal::builder("restart")
                .action()
                .class_handler(|arguments| {
                    let element = arguments[0].get::<super::ScreenWarp>().ok()?;
                    element.imp().store.lock().restart = true;
                    None
                });
            [restart.build()]
        });
        &*SIGNALS
    }

    fn constructed(&self) {
        self.parent_constructed();
        // So that the gap flag is passed on.
        self.obj().set_gap_aware(true);
    }
}

impl GstObjectImpl for ScreenWarp {}

impl ElementImpl for ScreenWarp {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: Lazy<gst::subclass::ElementMetadata> = Lazy::new(|| {
            gst::subclass::ElementMetadata::new(
                "Screen warp",
                "Filter/Effect/Video",
                "Swirls video by a rotation that time drives",
                "The screenwarp authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: Lazy<[gst::PadTemplate; 2]> = Lazy::new(|| {
            let pads = [
                ("sink", gst::PadDirection::Sink),
                ("src", gst::PadDirection::Src),
            ];
            pads.map(|(name, direction)| {
                gst::PadTemplate::new(name, direction, gst::PadPresence::Always, &caps::template())
                    .expect("the names and caps are constants")
            })
        });
        &*TEMPLATES
    }
}

impl BaseTransformImpl for ScreenWarp {
    // The base class's passthrough mode stays off, as leaving it takes a new negotiation.
    // `generate_output` passes single frames on instead.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        if let Some(error) = &self.store.lock().bad_keyframes {
            return Err(gst::error_msg!(gst::LibraryError::Settings, ("{error}")));
        }
        self.store
            .decode_map()
            .map_err(|error| gst::error_msg!(gst::ResourceError::OpenRead, ("{error}")))?;
        let choice = self.store.lock().settings.choice.clone();
        let renderer = Renderer::new(&choice, &mut |error| self.warn_fallback(error))
            .map_err(|error| gst::error_msg!(gst::ResourceError::NotFound, ("{error}")))?;

        self.set_active(renderer.active());
        *self.state.lock().unwrap() = Some(State::new(renderer));
        self.store.lock().is_started = true;
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.store.lock().is_started = false;
        *self.state.lock().unwrap() = None;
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
        if direction == gst::PadDirection::Src && !caps.is_empty() {
            for index in (0..caps.size()).rev() {
                if caps.structure(index).is_some_and(caps::has_too_many_pixels) {
                    caps.make_mut().remove_structure(index);
                }
            }
            if caps.is_empty() {
                let domain = gst::CoreError::Negotiation;
                gst::element_imp_warning!(
                    self,
                    domain,
                    ("A frame may have {MAX_PIXELS} pixels at most")
                );
            }
        }
        Some(caps)
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        if let Some(state) = &mut *self.state.lock().unwrap() {
            let meta = query.find_allocation_meta::<gst_video::VideoMeta>();
            state.downstream_reads_meta = meta.is_some();
        }
        self.parent_decide_allocation(query)
    }

    fn transform_meta<'a>(
        &self,
        _: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _: &'a gst::BufferRef,
    ) -> bool {
        let mut tags = meta.tags().iter();
        tags.all(|tag| POSITION_FREE_TAGS.contains(&tag.as_str()))
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        if event.type_() == gst::EventType::FlushStop
            && let Some(state) = &mut *self.state.lock().unwrap()
        {
            state.animation.flush();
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

impl VideoFilterImpl for ScreenWarp {
    fn set_info(
        &self,
        caps: &gst::Caps,
        info: &gst_video::VideoInfo,
        _: &gst::Caps,
        _: &gst_video::VideoInfo,
    ) -> Result<(), gst::LoggableError> {
        let layout = caps::layout(caps, info);
        let layout = layout.ok_or_else(|| gst::loggable_error!(CAT, "Cannot warp {caps}"))?;
        if let Some(state) = &mut *self.state.lock().unwrap() {
            state.stream = Some((info.clone(), layout));
        }
        Ok(())
    }
}
