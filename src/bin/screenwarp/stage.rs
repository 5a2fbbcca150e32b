//! One GStreamer filter that frames are passed through by hand, each at once and on this thread.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};
use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoAlignment, VideoBufferPool, VideoInfo, VideoMeta};

use crate::media::{Converter, Frame};
use crate::report::Log;
use crate::time::{Length, Rate, clock_time};
use crate::{interrupt, pipeline};

/// Bytes that FFmpeg's SIMD code wants rows aligned to, and reads beyond the last.
const ALIGNMENT: u32 = 64;

pub struct Stage {
    element: gst::Element,
    bus: gst::Bus,
    entry: gst::Pad,
    _exit: gst::Pad,
    output: Arc<Mutex<Option<gst::Buffer>>>,
    info: Option<VideoInfo>,
    converter: Converter,
    rate: Rate,
    log: Log,
}

impl Stage {
    pub fn new(element: gst::Element, rate: Rate, length: Length, log: &Log) -> Result<Self> {
        let entry = gst::Pad::builder(gst::PadDirection::Src)
            .event_function(|_, _, _| true)
            .query_function(move |pad, parent, query| match query.view_mut() {
                gst::QueryViewMut::Duration(query) if query.format() == gst::Format::Time => length
                    .get()
                    .map(|length| query.set(clock_time(length)))
                    .is_some(),
                _ => gst::Pad::query_default(pad, parent, query),
            })
            .build();
        let output = Arc::<Mutex<_>>::default();
        let (shared, caps) = (output.clone(), gst::Caps::new_empty_simple("video/x-raw"));
        let template = gst::PadTemplate::new(
            "sink",
            gst::PadDirection::Sink,
            gst::PadPresence::Always,
            &caps,
        )?;
        let exit = gst::Pad::builder_from_template(&template)
            .event_function(|_, _, _| true)
            .query_function(|pad, parent, query| match query.view_mut() {
                gst::QueryViewMut::Allocation(query) => offer_pool(query).is_some(),
                _ => gst::Pad::query_default(pad, parent, query),
            })
            .chain_function(move |_, _, buffer| {
                *shared.lock().unwrap() = Some(buffer);
                Ok(gst::FlowSuccess::Ok)
            })
            .build();

        entry.link(element.sink_pads().first().context("no sink pad")?)?;
        element
            .src_pads()
            .first()
            .context("no source pad")?
            .link(&exit)?;
        entry.set_active(true)?;
        exit.set_active(true)?;
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        let stage = Self {
            element,
            bus,
            entry,
            _exit: exit,
            output,
            info: None,
            converter: Converter::default(),
            rate,
            log: log.clone(),
        };
        let started = stage.element.set_state(gst::State::Playing);
        stage.read_bus()?;
        started?;
        stage
            .entry
            .push_event(gst::event::StreamStart::new("frames"));
        Ok(stage)
    }

    pub fn pass(&mut self, frame: Frame) -> Result<Frame> {
        let shape = frame.shape().lendable();
        let frame = self.converter.fit(frame, &shape)?;
        let (info, buffer) = frame.lend(self.rate)?;
        if self.info.as_ref() != Some(&info) {
            self.entry
                .push_event(gst::event::Caps::new(&info.to_caps()?));
        }
        if self.info.replace(info.clone()).is_none() {
            let segment = gst::FormattedSegment::<gst::ClockTime>::new();
            self.entry.push_event(gst::event::Segment::new(&segment));
        }
        let flow = self.entry.push(buffer);
        interrupt::check()?;
        self.read_bus()?;
        flow.map_err(|flow| anyhow!("{} refuses a frame: {flow}", self.element.name()))?;
        let output = self.output.lock().unwrap().take();
        frame.with_samples(output.context("a frame has been held back")?, &info)
    }

    fn read_bus(&self) -> Result<()> {
        pipeline::poll(&self.bus, gst::ClockTime::ZERO, &mut |warning| {
            self.log.warn(warning)
        })
        .map(drop)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // There is nothing left to do about a failure.
        let _ = self.element.set_state(gst::State::Null);
    }
}

/// So that the filter writes frames as FFmpeg lays them out.
fn offer_pool(query: &mut gst::query::Allocation) -> Option<()> {
    let caps = query.get_owned().0?;
    let size = VideoInfo::from_caps(&caps).ok()?.size() as u32;
    let pool = VideoBufferPool::new();
    let mut config = pool.config();
    config.set_params(Some(&caps), size, 0, 0);
    config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
    config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    config.set_video_alignment(&VideoAlignment::new(0, 0, 0, 0, &[ALIGNMENT - 1; 4]));
    pool.set_config(config).ok()?;
    query.add_allocation_pool(Some(&pool), size, 0, 0);
    let memory = gst::AllocationParams::new(
        gst::MemoryFlags::empty(),
        ALIGNMENT as usize - 1,
        0,
        ALIGNMENT as usize,
    );
    query.add_allocation_param(gst::Allocator::NONE, memory);
    query.add_allocation_meta::<VideoMeta>(None);
    Some(())
}
