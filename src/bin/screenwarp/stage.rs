//! One GStreamer filter or mixer that frames are passed through by hand, one at a time.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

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
    entries: Vec<gst::Pad>,
    _exit: gst::Pad,
    outputs: Receiver<gst::Buffer>,
    info: Option<VideoInfo>,
    converter: Converter,
    rate: Rate,
    log: Log,
}

impl Stage {
    pub fn new(element: gst::Element, rate: Rate, length: Length, log: &Log) -> Result<Self> {
        let (sender, outputs) = mpsc::channel();
        let caps = gst::Caps::new_empty_simple("video/x-raw");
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
                let sent = sender.send(buffer);
                sent.map(|()| gst::FlowSuccess::Ok)
                    .or(Err(gst::FlowError::Flushing))
            })
            .build();

        let sinks = match element.sink_pads().into_iter().next() {
            Some(only) => vec![only],
            None => Vec::from_iter((0..2).filter_map(|_| element.request_pad_simple("sink_%u"))),
        };
        let entries = sinks
            .iter()
            .map(|sink| entry(sink, length.clone()))
            .collect::<Result<_>>()?;
        element
            .src_pads()
            .first()
            .context("no source pad")?
            .link(&exit)?;
        exit.set_active(true)?;
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        let stage = Self {
            element,
            bus,
            entries,
            _exit: exit,
            outputs,
            info: None,
            converter: Converter::default(),
            rate,
            log: log.clone(),
        };
        let started = stage.element.set_state(gst::State::Playing);
        stage.read_bus()?;
        started?;
        stage.send(&gst::event::StreamStart::new("frames"));
        Ok(stage)
    }

    pub fn pass(&mut self, frame: Frame) -> Result<Frame> {
        let shape = frame.shape().lendable();
        let frame = self.converter.fit(frame, &shape)?;
        self.pass_together([frame])
    }

    /// One for each input, all in the same [lendable](crate::media::Shape::lendable) shape.
    pub fn pass_together<const N: usize>(&mut self, frames: [Frame; N]) -> Result<Frame> {
        let (info, first) = frames[0].lend(self.rate)?;
        if self.info.as_ref() != Some(&info) {
            self.send(&gst::event::Caps::new(&info.to_caps()?));
        }
        if self.info.replace(info.clone()).is_none() {
            self.send(&gst::event::Segment::new(&gst::FormattedSegment::<
                gst::ClockTime,
            >::new()));
        }
        let others = frames[1..].iter().map(|frame| Ok(frame.lend(self.rate)?.1));
        for (entry, buffer) in self
            .entries
            .iter()
            .zip([anyhow::Ok(first)].into_iter().chain(others))
        {
            let flow = entry.push(buffer?);
            self.read_bus()?;
            flow.map_err(|flow| anyhow!("{} refuses a frame: {flow}", self.element.name()))?;
        }
        // A mixer works on a thread of its own.
        loop {
            let output = self.outputs.recv_timeout(Duration::from_millis(50));
            interrupt::check()?;
            self.read_bus()?;
            match output {
                Ok(output) => return frames[0].with_samples(output, &info),
                Err(_) => anyhow::ensure!(N > 1, "a frame has been held back"),
            }
        }
    }

    fn send(&self, event: &gst::Event) {
        for entry in &self.entries {
            entry.push_event(event.clone());
        }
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

fn entry(sink: &gst::Pad, length: Length) -> Result<gst::Pad> {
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
    entry.link(sink)?;
    entry.set_active(true)?;
    Ok(entry)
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
