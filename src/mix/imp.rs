//! The `screenwarpmix` element carries the viewer from one video to another through a warp.
//!
//! ```sh
//! gst-launch-1.0 screenwarpmix name=mix cues=1 ! videoconvert ! autovideosink \
//!     videotestsrc num-buffers=90 ! mix.sink_0  videotestsrc num-buffers=90 pattern=pinwheel ! mix.sink_1
//! ```

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_base::AggregatorPad;
use gst_video::prelude::*;
use gst_video::subclass::AggregateFramesToken;
use gst_video::subclass::prelude::*;
use once_cell::sync::Lazy;
use screenwarp_engine::params::Role;
use screenwarp_engine::render::BackendOptions;

use super::negotiation::{self, template};
use super::offsets::{self, Offset};
use super::pad::{InputFrame, MixPad, PAD_NAMES};
use super::stream::{Downstream, MAX_HELD, Output, Stream};
use crate::controls::{Controlled, Controls, Properties, SharedState, controlled_object, presets};
use crate::log::CAT;
use crate::video::caps::{self, VideoCaps};
use crate::video::error::ProcessError;
use crate::video::geometry::BufferGeometry;
use crate::video::metas;

glib::wrapper! {
    pub struct ScreenWarpMix(ObjectSubclass<Mix>)
        @extends gst_video::VideoAggregator, gst_base::Aggregator, gst::Element, gst::Object,
        @implements gst::ChildProxy, gst::Preset;
}

static PROPERTIES: Lazy<Properties> = Lazy::new(|| Properties::new(Role::Mix));

/// Properties never wait for `stream`, which is held for a whole frame.
pub struct Mix {
    shared: Arc<SharedState>,
    stream: Mutex<Option<Stream>>,
    offsets: [Offset; 2],
}

impl Mix {
    fn draw(
        &self,
        controls: Controls,
        mut inputs: [Option<InputFrame>; 2],
        output: &mut gst::BufferRef,
    ) -> Result<(), ProcessError> {
        let segment = self.obj().src_pad().segment();
        controls.sync(output, &segment);
        let mut guard = self.stream.lock().unwrap();
        let stream = guard
            .as_mut()
            .ok_or(ProcessError::Flow(gst::FlowError::Flushing))?;
        let video = stream.output.as_ref().map(|output| output.video.clone());
        let video = video.ok_or(ProcessError::Flow(gst::FlowError::NotNegotiated))?;
        let advanced =
            (stream.animation).advance(controls, || self.duration(), output, &segment, &video.info);
        let (settings, mut params) = advanced.map_err(ProcessError::Keyframes)?;
        (stream.renderer.update(&BackendOptions::of(settings))).map_err(ProcessError::Backend)?;
        // The last frame of an input that has ended may no longer suit the output.
        for input in &mut inputs {
            input.take_if(|input| negotiation::conflict(&input.video, &video).is_some());
        }
        if let (Some(first), Some(pad)) = (&inputs[0], &MixPad::both(&*self.obj())[0])
            && let Ok(geometry) = BufferGeometry::new(&first.buffer, &first.video)
        {
            (stream.animation).follow(
                &mut params,
                (&first.buffer, &geometry),
                &pad.segment(),
                &first.video.info,
            )?;
        }
        let drawn = match stream.draw(controls.element, &params, &inputs, output) {
            // The base class sends the output buffer in any case.
            Err(error @ ProcessError::Input(_)) => stream
                .draw(controls.element, &params, &[None, None], output)
                .and(Err(error)),
            drawn => drawn,
        };
        let active = stream.renderer.active();
        drop(guard);
        controls.set_active(active);
        drawn
    }

    fn with_stream<T>(&self, work: impl FnOnce(&mut Stream) -> T) -> Option<T> {
        self.stream.lock().unwrap().as_mut().map(work)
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
            MixPad::static_type().mark_as_plugin_api(gst::PluginAPIFlags::empty());
            let pads = [
                (
                    "sink_%u",
                    PadDirection::Sink,
                    PadPresence::Request,
                    MixPad::static_type(),
                ),
                (
                    "src",
                    PadDirection::Src,
                    PadPresence::Always,
                    AggregatorPad::static_type(),
                ),
            ];
            pads.map(|(name, direction, presence, kind)| {
                gst::PadTemplate::with_gtype(name, direction, presence, &template(), kind)
                    .expect("the names and caps are constants")
            })
        });
        &*TEMPLATES
    }

    fn change_state(
        &self,
        change: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        self.shared.note_state_change(change);
        self.parent_change_state(change)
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
        self.offset(pad)
            .remember(pad, self.obj().current_state() == gst::State::Null);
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
        let renderer = self.with_controls(|controls| controls.start_renderer())?;
        *self.stream.lock().unwrap() = Some(Stream::new(renderer));
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.with_controls(|controls| controls.stop());
        *self.stream.lock().unwrap() = None;
        MixPad::both(&*self.obj())
            .iter()
            .flatten()
            .for_each(MixPad::reset);
        self.parent_stop()
    }

    fn flush(&self) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.with_stream(|stream| stream.animation.flush());
        self.parent_flush()
    }

    fn sink_event(&self, pad: &AggregatorPad, mut event: gst::Event) -> bool {
        if let (gst::EventView::Caps(caps), Some(pad)) =
            (event.view(), pad.downcast_ref::<MixPad>())
        {
            let Ok(video) = VideoCaps::new(&caps.caps_owned()) else {
                return false;
            };
            event = gst::event::Caps::new(&negotiation::for_base_class(
                self.obj().upcast_ref(),
                &video,
            ));
            pad.set_video(video);
        }
        self.parent_sink_event(pad, event)
    }

    /// The base class calls this once for each buffer, after the events that came before it.
    fn clip(&self, pad: &AggregatorPad, buffer: gst::Buffer) -> Option<gst::Buffer> {
        let buffer = self.parent_clip(pad, buffer)?;
        pad.downcast_ref::<MixPad>()?.receive(&buffer);
        Some(buffer)
    }

    fn negotiated_src_caps(&self, caps: &gst::Caps) -> Result<(), gst::LoggableError> {
        let output = Output::new(VideoCaps::new(caps)?);
        self.with_stream(|stream| stream.output = Some(output));
        self.parent_negotiated_src_caps(caps)
    }

    fn propose_allocation(
        &self,
        pad: &AggregatorPad,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.parent_propose_allocation(pad, decided, query)?;
        let caps = query
            .get_owned()
            .0
            .ok_or_else(|| gst::loggable_error!(CAT, "No caps"))?;
        // A pad holds the frame that it shows, and the next.
        let size = VideoCaps::new(&caps)?.info.size() as u32;
        query.add_allocation_pool(gst::BufferPool::NONE, size, 2 + MAX_HELD, 0);
        // Inputs ask before the output is negotiated, so downstream is asked here.
        let mut downstream = gst::query::Allocation::new(Some(&caps), false);
        let feature = gst_video::CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION;
        if caps
            .features(0)
            .is_some_and(|features| features.contains(feature))
            && self.obj().src_pad().peer_query(&mut downstream)
        {
            metas::offer_overlays(&downstream, query);
        }
        Ok(())
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        let downstream = Downstream {
            reads_meta: query
                .find_allocation_meta::<gst_video::VideoMeta>()
                .is_some(),
            takes_overlays: metas::takes_overlays(query),
            held_buffers: query.allocation_pools().next().map_or(0, |pool| pool.2),
        };
        let before =
            self.with_stream(|stream| std::mem::replace(&mut stream.downstream, downstream));
        // A filter downstream answers only once it has caps, so the inputs are made to ask again.
        if metas::takes_overlays(query) && before.is_some_and(|before| !before.takes_overlays) {
            for pad in self.obj().sink_pads() {
                pad.push_event(gst::event::Reconfigure::new());
            }
        }
        self.parent_decide_allocation(query)
    }

    fn finish_buffer(&self, output: gst::Buffer) -> Result<gst::FlowSuccess, gst::FlowError> {
        let Some(input) = self.with_stream(|stream| stream.passing.take()).flatten() else {
            return self.parent_finish_buffer(output);
        };
        let mut copy = input.copy();
        let buffer = copy.make_mut();
        // The memory is shared, so the input must not go back to its pool yet.
        gst::ParentBufferMeta::add(buffer, &input);
        let timing = gst::BufferCopyFlags::FLAGS | gst::BufferCopyFlags::TIMESTAMPS;
        output
            .copy_into(buffer, timing, ..)
            .map_err(|_| gst::FlowError::Error)?;
        drop((input, output));
        self.parent_finish_buffer(copy)
    }

    fn sink_query(&self, pad: &AggregatorPad, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Caps(query) => {
                let downstream = self.obj().src_pad().peer_query_caps(Some(&template()));
                let is_converted = pad.name() == PAD_NAMES[1];
                query.set_result(&negotiation::sink_caps(
                    downstream,
                    is_converted,
                    query.filter(),
                ));
            }
            // Whether it suits the other input is judged later, with a message.
            gst::QueryViewMut::AcceptCaps(query) => {
                let suits = query.caps().can_intersect(&template());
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
        if event.type_() == gst::EventType::Caps {
            (self.offsets.iter()).for_each(|other| other.wait_for_pad(pad.upcast_ref()));
        }
        self.parent_sink_event_pre_queue(pad, offset.correct(event))
    }
}

impl VideoAggregatorImpl for Mix {
    /// The base class then picks the faster input's rate.
    fn update_caps(&self, wanted: &gst::Caps) -> Result<gst::Caps, gst::LoggableError> {
        let reference = negotiation::reference_caps(self.obj().upcast_ref());
        let reference = reference
            .map_err(|message| self.post_error_message(message))
            .ok()
            .flatten();
        let reference =
            reference.ok_or_else(|| gst::loggable_error!(CAT, "The inputs cannot be mixed"))?;
        Ok(negotiation::src_caps(&reference, wanted))
    }

    fn aggregate_frames(
        &self,
        token: &AggregateFramesToken,
        output: &mut gst::BufferRef,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let (element, pads) = (self.obj(), MixPad::both(&*self.obj()));
        for error in pads.iter().flatten().flat_map(MixPad::take_errors) {
            ProcessError::Input(error).report(&*element)?;
        }
        let inputs = pads
            .each_ref()
            .map(|pad| pad.as_ref()?.current_frame(token));
        if let [Some(first), Some(second)] = &inputs
            && let Some(conflict) = negotiation::conflict(&first.video, &second.video)
            && !pads.iter().flatten().any(MixPad::is_eos)
        {
            self.post_error_message(negotiation::conflict_error(&conflict));
            return Err(gst::FlowError::NotNegotiated);
        }
        let drawn = self.with_controls(|controls| self.draw(controls, inputs, output));
        drawn.or_else(|error| error.report(&*element))?;
        Ok(gst::FlowSuccess::Ok)
    }
}
