//! The GObject: its properties, its pads, and the way of a frame.

use std::sync::{Arc, Mutex};

use arrayvec::ArrayVec;
use gst::prelude::*;
use gst_base::AggregatorPad;
use gst_video::prelude::*;
use gst_video::subclass::AggregateFramesToken;
use gst_video::subclass::prelude::*;
use once_cell::sync::Lazy;
use screenwarp_engine::params::Role;
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_engine::warp::plan::Plan;

use super::inputs::{self, Input, PAD_NAMES};
use super::offsets::{self, Offset};
use crate::controls::{
    BufferAnimator, Controlled, Controls, Properties, SharedState, controlled_object, presets,
};
use crate::log::CAT;
use crate::video::buffer_renderer::{BufferRenderer, ProcessError};
use crate::video::caps;
use crate::video::geometry::BufferGeometry;

glib::wrapper! {
    pub struct ScreenWarpMix(ObjectSubclass<Mix>)
        @extends gst_video::VideoAggregator, gst_base::Aggregator, gst::Element, gst::Object,
        @implements gst::ChildProxy, gst::Preset;
}

static PROPERTIES: Lazy<Properties> = Lazy::new(|| Properties::new(Role::Mix));

/// Properties never wait for `stream`, which is held for a whole frame.
pub struct Mix {
    shared: Arc<SharedState>,
    stream: Mutex<Option<(Renderer, BufferAnimator)>>,
    offsets: [Offset; 2],
}

impl Mix {
    /// `frames` are those that the two inputs have for this now.
    fn draw(
        &self,
        controls: Controls,
        input: &Input,
        frames: [Option<gst::Buffer>; 2],
        output: &mut gst::BufferRef,
    ) -> Result<(), ProcessError> {
        let element = self.obj();
        controls.sync(output, &element.src_pad().segment());
        let mut guard = self.stream.lock().unwrap();
        let (renderer, animation) = guard
            .as_mut()
            .ok_or(ProcessError::Flow(gst::FlowError::Flushing))?;
        let (info, segment) = (element.video_info(), element.src_pad().segment());
        let info = info.ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        let advanced = animation.advance(controls, || self.duration(), output, &segment, &info);
        let (settings, frame) = advanced.map_err(ProcessError::Keyframes)?;
        renderer
            .update(&BackendOptions::of(settings))
            .map_err(ProcessError::Backend)?;

        let shown = match frames.each_ref().map(Option::is_some) {
            [true, true] => frame.mix_weights().map(|weight| weight > 0.0),
            have_frames => have_frames,
        };
        let sources = frames
            .iter()
            .zip(shown)
            .filter_map(|(frame, is_shown)| frame.as_deref().filter(|_| is_shown));
        // With no frame at all, black covers one that is empty.
        let empty =
            (shown == [false; 2]).then(|| gst::Buffer::from_slice(vec![0; input.info.size()]));
        let sources = ArrayVec::<_, 2>::from_iter(sources.chain(empty.as_deref()));
        let first = sources[0];
        let geometry =
            BufferGeometry::new(first, &input.info, input.picture).map_err(ProcessError::Input)?;
        output.set_video_flags(first.video_flags());
        let plan = match frames.iter().flatten().count() {
            2 => frame.mix_plan(geometry.crop),
            1 => Plan::copy(geometry.crop),
            _ => Plan::black(geometry.crop),
        };
        let mut buffer_renderer = BufferRenderer {
            element: controls.element,
            renderer,
            plan: &plan,
            info: &input.info,
            geometry: &geometry,
        };
        buffer_renderer.render(&sources, output)?;
        let active = renderer.active();
        drop(guard);
        controls.set_active(active);
        Ok(())
    }

    fn offset(&self, pad: &gst::Pad) -> &Offset {
        &self.offsets[usize::from(pad.name() == PAD_NAMES[1])]
    }

    fn duration(&self) -> Option<gst::ClockTime> {
        let ends = self
            .obj()
            .sink_pads()
            .into_iter()
            .map(|pad| offsets::end(&pad));
        ends.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    fn inputs(&self) -> Option<[Option<Input>; 2]> {
        let inputs = inputs::of(self.obj().upcast_ref());
        inputs
            .map_err(|message| self.post_error_message(message))
            .ok()
    }
}

impl Controlled for Mix {
    fn shared_state(&self) -> &Arc<SharedState> {
        &self.shared
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Mix {
    const NAME: &'static str = "GstScreenWarpMix";
    // The command has the plugin built in, and may find an installed copy loaded too.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = ScreenWarpMix;
    type ParentType = gst_video::VideoAggregator;
    type Interfaces = (gst::ChildProxy,);

    fn new() -> Self {
        Self {
            shared: SharedState::new(Role::Mix),
            stream: Mutex::default(),
            offsets: Default::default(),
        }
    }

    fn type_init(_: &mut glib::subclass::InitializingType<Self>) {
        presets::add_interface::<Self>();
    }
}

controlled_object!(Mix, PROPERTIES, |_mix| {});

impl GstObjectImpl for Mix {}

impl ElementImpl for Mix {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: Lazy<gst::subclass::ElementMetadata> = Lazy::new(|| {
            gst::subclass::ElementMetadata::new(
                "Screen warp mix",
                "Filter/Editor/Video/Compositor",
                "Carries the viewer from one video to another through a warp",
                "The screenwarp authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        use gst::{PadDirection, PadPresence};
        static TEMPLATES: Lazy<[gst::PadTemplate; 2]> = Lazy::new(|| {
            let pads = [
                (
                    "sink_%u",
                    PadDirection::Sink,
                    PadPresence::Request,
                    gst_video::VideoAggregatorPad::static_type(),
                ),
                (
                    "src",
                    PadDirection::Src,
                    PadPresence::Always,
                    AggregatorPad::static_type(),
                ),
            ];
            pads.map(|(name, direction, presence, kind)| {
                gst::PadTemplate::with_gtype(name, direction, presence, &inputs::template(), kind)
                    .expect("the names and caps are constants")
            })
        });
        &*TEMPLATES
    }

    fn request_new_pad(
        &self,
        template: &gst::PadTemplate,
        name: Option<&str>,
        caps: Option<&gst::Caps>,
    ) -> Option<gst::Pad> {
        let (element, wanted) = (self.obj(), name.filter(|name| !name.contains('%')));
        let mut free = PAD_NAMES
            .into_iter()
            .filter(|name| element.static_pad(name).is_none());
        let name = free.find(|name| wanted.is_none_or(|wanted| wanted == *name))?;
        let pad = self.parent_request_new_pad(template, Some(name), caps)?;
        self.offset(&pad).adopt(&pad);
        element.child_added(&pad, name);
        Some(pad)
    }

    fn release_pad(&self, pad: &gst::Pad) {
        self.offset(pad).remember(pad);
        self.obj().child_removed(pad, &pad.name());
        self.parent_release_pad(pad);
    }
}

/// So that a launch line can set `sink_1::offset`.
impl ChildProxyImpl for Mix {
    fn children_count(&self) -> u32 {
        self.obj().num_sink_pads().into()
    }

    fn child_by_index(&self, index: u32) -> Option<glib::Object> {
        self.obj()
            .sink_pads()
            .into_iter()
            .nth(index as usize)
            .map(Cast::upcast)
    }
}

impl AggregatorImpl for Mix {
    fn start(&self) -> Result<(), gst::ErrorMessage> {
        self.offsets.iter().for_each(Offset::reset);
        *self.stream.lock().unwrap() = Some((
            self.with_controls(|controls| controls.start_renderer())?,
            BufferAnimator::default(),
        ));
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.with_controls(|controls| controls.stop());
        *self.stream.lock().unwrap() = None;
        self.parent_stop()
    }

    fn flush(&self) -> Result<gst::FlowSuccess, gst::FlowError> {
        if let Some((_, animation)) = &mut *self.stream.lock().unwrap() {
            animation.flush();
        }
        self.parent_flush()
    }

    fn sink_query(&self, pad: &AggregatorPad, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Caps(query) => {
                let mut caps = inputs::at_any_rate(
                    self.obj()
                        .src_pad()
                        .peer_query_caps(Some(&inputs::template())),
                );
                if let Some(filter) = query.filter() {
                    caps = filter.intersect_with_mode(&caps, gst::CapsIntersectMode::First);
                }
                caps::remove_too_large(&mut caps);
                query.set_result(&caps);
            }
            // Whether it suits the other input is judged later, with a message.
            gst::QueryViewMut::AcceptCaps(query) => {
                let suits = query.caps().can_intersect(&inputs::template());
                query.set_result(suits && !caps::are_too_large(query.caps()));
            }
            _ => return self.parent_sink_query(pad, query),
        }
        true
    }

    fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Duration(query) if query.format() == gst::Format::Time => self
                .duration()
                .map(|duration| query.set(duration))
                .is_some(),
            _ => self.parent_src_query(query),
        }
    }

    fn src_event(&self, event: gst::Event) -> bool {
        let mut probes = Vec::new();
        if let gst::EventView::Seek(seek) = event.view() {
            // Backward, an offset would have to count from the other end. The base class plays for ever.
            if seek.get().0 < 0.0 && self.obj().sink_pads().iter().any(|pad| pad.offset() != 0) {
                return false;
            }
            for (name, offset) in PAD_NAMES.into_iter().zip(&self.offsets) {
                probes.extend(
                    self.obj()
                        .static_pad(name)
                        .and_then(|pad| offset.redirect(&pad, seek)),
                );
            }
        }
        let is_handled = self.parent_src_event(event);
        probes
            .into_iter()
            .for_each(|(pad, probe)| pad.remove_probe(probe));
        is_handled
    }

    fn sink_event_pre_queue(
        &self,
        pad: &AggregatorPad,
        event: gst::Event,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let offset = self.offset(pad.upcast_ref());
        self.parent_sink_event_pre_queue(pad, offset.correct(event))
    }
}

impl VideoAggregatorImpl for Mix {
    /// The base class then picks the faster input's rate.
    fn update_caps(&self, wanted: &gst::Caps) -> Result<gst::Caps, gst::LoggableError> {
        let input = self.inputs().into_iter().flatten().flatten().next();
        let input = input.ok_or_else(|| gst::loggable_error!(CAT, "The inputs cannot be mixed"))?;
        Ok(inputs::at_any_rate(input.caps).intersect(wanted))
    }

    fn aggregate_frames(
        &self,
        token: &AggregateFramesToken,
        output: &mut gst::BufferRef,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let inputs = self.inputs().ok_or(gst::FlowError::NotNegotiated)?;
        let frames = inputs.each_ref().map(|input| {
            let frame = input.as_ref()?.pad.current_buffer(token);
            frame.filter(|frame| frame.size() > 0)
        });
        let input = inputs
            .iter()
            .flatten()
            .next()
            .ok_or(gst::FlowError::NotNegotiated)?;
        self.with_controls(|controls| self.draw(controls, input, frames, output))
            .or_else(|error| {
                self.post_error_message(error.into_message()?);
                Err(gst::FlowError::Error)
            })?;
        Ok(gst::FlowSuccess::Ok)
    }
}
