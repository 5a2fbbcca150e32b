//! The `screenwarpmap` element is `screenwarp` with pads for a moving mask and a moving map.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc num-buffers=90 ! screenwarpmap name=warp preset=daydream ! videoconvert ! autovideosink \
//!     videotestsrc pattern=ball ! warp.mask
//! ```

use std::sync::Mutex;
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_video::subclass::prelude::*;
use once_cell::sync::Lazy;
use screenwarp_engine::animation::time::Nanos;

use super::side_input::{SideInput, live_latency, running_span};
use super::side_queue::PictureState;
use crate::controls::Controlled;
use crate::filter::ScreenWarp;
use crate::video::caps;
use crate::video::error::ProcessError;

glib::wrapper! {
    pub struct ScreenWarpMap(ObjectSubclass<MapFilter>)
        @extends ScreenWarp, gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object,
        @implements gst::Preset;
}

const PAD_NAMES: [&str; 2] = ["mask", "map"];

/// In a live pipeline, how much later than its latency says a mask or a map may come.
const ALLOWANCE: gst::ClockTime = gst::ClockTime::from_mseconds(20);

/// A live picture never waits longer than this beyond its latency, whatever its timestamps say.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct MapFilter(Mutex<State>);

#[derive(Default)]
struct State {
    /// In the order of their names.
    inputs: [Option<SideInput>; 2],
    /// The flags of a seek whose segment has yet to come.
    seek: Option<gst::SeekFlags>,
    rate: Option<gst::Fraction>,
    /// The running time at which the last picture ended.
    last_end: Nanos,
}

impl MapFilter {
    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn inputs(&self) -> impl Iterator<Item = SideInput> + use<> {
        self.state().inputs.clone().into_iter().flatten()
    }

    fn set_picture_state(&self, picture: PictureState) {
        self.inputs()
            .for_each(|input| input.queue().update(|state| state.picture = picture));
    }

    fn note_pads(&self) {
        let (element, has_map) = (self.obj(), self.state().inputs[1].is_some());
        (element.upcast_ref::<ScreenWarp>().imp())
            .with_controls(|controls| controls.set_map_pad(has_map));
        // It fails only if there is no bus to tell.
        let _ = element.post_message(gst::message::Latency::builder().src(&*element).build());
    }

    /// The least and the greatest, if any input is live and there is a mask or a map to wait for.
    fn latency(&self) -> Option<(gst::ClockTime, Option<gst::ClockTime>)> {
        self.inputs().next()?;
        let pads = self.obj().sink_pads();
        let (least, greatest) = (pads.iter().filter_map(live_latency))
            .reduce(|one, other| (one.0.max(other.0), one.1.into_iter().chain(other.1).min()))?;
        Some((
            least.saturating_add(ALLOWANCE),
            greatest.map(|time| time.max(least).saturating_add(ALLOWANCE)),
        ))
    }

    /// Whether a live picture for the running time `time`, which has waited `since` then, must go on.
    fn is_overdue(&self, time: Nanos, since: Instant) -> bool {
        self.latency().is_some_and(|(latency, _)| {
            let deadline =
                gst::ClockTime::from_nseconds(time.max(0) as u64).saturating_add(latency);
            self.obj().current_running_time() >= Some(deadline)
                || since.elapsed() > LONGEST_WAIT + Duration::from(latency)
        })
    }
}

#[glib::object_subclass]
impl ObjectSubclass for MapFilter {
    const NAME: &'static str = "GstScreenWarpMap";
    // The command has the plugin built in, and may find an installed copy loaded too.
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = ScreenWarpMap;
    type ParentType = ScreenWarp;
}

impl ObjectImpl for MapFilter {}

impl GstObjectImpl for MapFilter {}

impl ElementImpl for MapFilter {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: Lazy<gst::subclass::ElementMetadata> = Lazy::new(|| {
            gst::subclass::ElementMetadata::new(
                "Screen warp with moving masks and maps",
                "Filter/Effect/Video",
                "Warps video where a moving mask says, or by a moving map",
                "The screenwarp authors",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: Lazy<[gst::PadTemplate; 2]> = Lazy::new(|| {
            PAD_NAMES.map(|name| {
                gst::PadTemplate::new(
                    name,
                    gst::PadDirection::Sink,
                    gst::PadPresence::Request,
                    &caps::frames_or_fields(),
                )
                .expect("the names are constants")
            })
        });
        &*TEMPLATES
    }

    fn request_new_pad(
        &self,
        template: &gst::PadTemplate,
        _: Option<&str>,
        _: Option<&gst::Caps>,
    ) -> Option<gst::Pad> {
        let index = PAD_NAMES
            .iter()
            .position(|name| *name == template.name_template())?;
        let pad = match &mut self.state().inputs[index] {
            Some(_) => return None,
            vacant => vacant.insert(SideInput::new(template)).pad.clone(),
        };
        self.obj().add_pad(&pad).ok()?;
        self.note_pads();
        Some(pad)
    }

    fn release_pad(&self, pad: &gst::Pad) {
        for input in &mut self.state().inputs {
            input.take_if(|input| input.pad == *pad);
        }
        // Deactivating ends every wait on the pad. Both fail only for a pad that is not ours.
        let _ = (pad.set_active(false), self.obj().remove_pad(pad));
        self.note_pads();
    }

    fn change_state(
        &self,
        change: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        match change {
            gst::StateChange::ReadyToPaused => {
                self.set_picture_state(PictureState::Playing);
                let mut state = self.state();
                (state.seek, state.last_end) = (None, 0);
            }
            gst::StateChange::PausedToReady => self.set_picture_state(PictureState::Flushing),
            _ => {}
        }
        self.parent_change_state(change)
    }
}

impl BaseTransformImpl for MapFilter {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn sink_event(&self, event: gst::Event) -> bool {
        match event.view() {
            gst::EventView::FlushStart(_) => self.set_picture_state(PictureState::Flushing),
            gst::EventView::FlushStop(_) => {
                self.state().last_end = 0;
                self.set_picture_state(PictureState::Playing);
            }
            gst::EventView::StreamStart(_) => self.set_picture_state(PictureState::Playing),
            gst::EventView::Eos(_) => self.set_picture_state(PictureState::Ended),
            gst::EventView::Caps(caps) => {
                self.state().rate = caps
                    .caps()
                    .structure(0)
                    .and_then(|fields| fields.get("framerate").ok());
            }
            gst::EventView::Segment(segment) => {
                let seek = self.state().seek.take();
                if let (Some(flags), Some(segment)) = (seek, segment.segment().downcast_ref()) {
                    self.inputs()
                        .for_each(|input| input.follow_seek(self.obj().sink_pad(), flags, segment));
                }
            }
            _ => {}
        }
        self.parent_sink_event(event)
    }

    fn src_event(&self, event: gst::Event) -> bool {
        let flags = match event.view() {
            gst::EventView::Seek(seek)
                if !seek.get().1.contains(gst::SeekFlags::INSTANT_RATE_CHANGE) =>
            {
                seek.get().1
            }
            _ => return self.parent_src_event(event),
        };
        self.inputs().for_each(|input| input.expect_seek());
        let earlier = self.state().seek.replace(flags);
        let is_handled = self.parent_src_event(event);
        if !is_handled {
            self.state().seek = earlier;
        }
        is_handled
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        if let gst::QueryViewMut::Latency(query) = query.view_mut()
            && let Some((least, greatest)) = self.latency()
        {
            query.set(true, least, greatest);
            return true;
        }
        BaseTransformImplExt::parent_query(self, direction, query)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some(picture) = self.take_queued_buffer() else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        let (element, segment, since) = (self.obj(), self.obj().segment(), Instant::now());
        let mut state = self.state();
        let span = running_span(
            &picture,
            &segment,
            state.rate.unwrap_or(0.into()),
            state.last_end,
        );
        state.last_end = span.end;
        let inputs = state.inputs.clone();
        drop(state);
        let [mask, map] = inputs.map(|input| {
            let frame = input.map(|input| {
                (input.queue()).frame_at(span.start, || {
                    !input.pad.is_linked() || self.is_overdue(span.start, since)
                })
            });
            frame.transpose()
        });
        let (mask, map) = (mask?, map?);
        element
            .upcast_ref::<ScreenWarp>()
            .imp()
            .process(picture, |params, frame| {
                if [&mask, &map].iter().any(|side| matches!(side, Some(None))) {
                    frame.turn_off();
                }
                if let Some(mask) = mask.iter().flatten().find(|_| !frame.is_off()) {
                    frame.assets.mask = Some(
                        mask.mask(params.mask_channel)
                            .map_err(ProcessError::Input)?,
                    );
                }
                if let Some(map) = map.iter().flatten().find(|_| !frame.is_off()) {
                    frame.assets.map = Some(map.map(params.map_type).map_err(ProcessError::Input)?);
                }
                Ok(())
            })
    }
}

impl VideoFilterImpl for MapFilter {}
