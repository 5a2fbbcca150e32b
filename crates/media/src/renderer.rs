//! Takes decoded frames through the engine.

use anyhow::Result;
use screenwarp_engine::animation::follow::{FrameNumber, Scene};
use screenwarp_engine::animation::{Animator, FrameParams, FrameTime};
use screenwarp_engine::params::{Param, Settings, Value};
use screenwarp_engine::render::{BackendOptions, Renderer};
use screenwarp_engine::warp::assets::Inset;
use screenwarp_engine::warp::plan::Plan;

use crate::interrupt;
use crate::log::Log;
use crate::look::{Look, MovingPicture};
use crate::stream::StreamInfo;
use crate::time::{Length, Nanos, Rate, SECOND, frame_count, seconds};
use crate::usage;
use crate::video::{Converter, InputPosition, VideoFrame};

pub struct FrameRenderer {
    look: Look,
    moving: Vec<MovingPicture>,
    unscaled: Option<([usize; 2], Inset)>,
    animator: Animator,
    renderer: Renderer,
    rate: Rate,
    length: Length,
    converter: Converter,
    /// The last output's samples, which are written again once its users have let go of them.
    output: Option<VideoFrame>,
    log: Log,
}

/// Checks that every time in `settings` has a meaning in a stream whose length, if it has one, is `length()`.
pub fn check_times(settings: &Settings, length: impl FnOnce() -> Option<Nanos>) -> Result<()> {
    let first = Animator::default().advance(settings, FrameTime::default(), length);
    first.map(drop).map_err(|error| usage!("{error}"))
}

impl FrameRenderer {
    pub fn new(look: &Look, info: &StreamInfo, log: &Log) -> Result<Self> {
        let settings = &look.settings;
        check_times(settings, || info.length.get())?;
        settings
            .warnings()
            .iter()
            .for_each(|warning| log.warn(warning));
        let mut renderer = Renderer::new(&BackendOptions::of(settings))?;
        renderer.interrupt = interrupt::REQUESTED.clone();
        Ok(Self {
            look: look.clone(),
            moving: look.open(log)?,
            unscaled: info.unscaled,
            animator: Animator::default(),
            renderer,
            rate: info.rate,
            length: info.length.clone(),
            converter: Converter::default(),
            output: None,
            log: log.clone(),
        })
    }

    /// The next frame has this look, and does not depend on the frames before it.
    pub(crate) fn start_over(&mut self, look: &Look) -> Result<()> {
        self.renderer.update(&BackendOptions::of(&look.settings))?;
        if !self.look.has_moving_pictures_of(look) {
            self.moving = look.open(&self.log)?;
        }
        (self.look, self.animator) = (look.clone(), Animator::default());
        Ok(())
    }

    pub fn warp(&mut self, frame: VideoFrame) -> Result<VideoFrame> {
        let format = frame.format().warpable();
        let frame = self.converter.fit(frame, &format)?;
        let (picture, position) = (frame.picture()?, frame.input_position());
        let mut params = self.advance(&frame, position)?;
        let input_size;
        (input_size, params.assets.inset) =
            self.unscaled.unwrap_or((picture.size, Inset::default()));
        let scene = Scene {
            picture,
            input_size,
            time: Some(position.time),
            number: FrameNumber::Counted(position.number),
            regions: &[],
        };
        self.animator
            .follow(&self.look.settings, &mut params, &scene)?;
        self.draw(&params.plan(picture), &[&frame], &frame)
    }

    /// The next frames are those of a transition that begins at time 0 and lasts `length`.
    pub(crate) fn begin_transition(&mut self, length: Nanos) -> Result<()> {
        (self.animator, self.length) = (Animator::default(), Length::known(Some(length)));
        self.look.settings.set_text("cues", "0")?;
        let param = const { Param::named("cue-length") };
        Ok((self.look.settings).set(param.name, Value::Number(param.clamp(seconds(length))))?)
    }

    /// Both are in the same warpable format.
    pub(crate) fn mix(&mut self, frames: &[VideoFrame; 2]) -> Result<VideoFrame> {
        let (time, number) = (
            frames[0].time,
            frame_count(frames[0].time, self.rate) as u64,
        );
        let params = self.advance(&frames[0], InputPosition { number, time })?;
        let shown = frames
            .iter()
            .zip(params.mix_weights())
            .filter(|side| side.1 > 0.0);
        let plan = params.mix_plan(frames[0].picture()?);
        self.draw(&plan, &Vec::from_iter(shown.map(|side| side.0)), &frames[0])
    }

    /// For a clip that has turned out to last `length`.
    pub fn warn_of_late_times(&self, length: Nanos) {
        let cues = Animator::cue_spans(&self.look.settings, length).into_iter();
        let cues = (cues.filter(|cue| cue.start >= length))
            .map(|cue| format!("the cue at {} s is", seconds(cue.start)));
        let keys = (Animator::late_tracks(&self.look.settings, length).into_iter()).map(
            |(param, time)| format!("the keys of {} from {} s on are", param.name, seconds(time)),
        );
        for late in cues.chain(keys) {
            (self.log).warn(format!("{late} past its end, at {:.2} s", seconds(length)));
        }
    }

    fn advance(&mut self, frame: &VideoFrame, position: InputPosition) -> Result<FrameParams> {
        let time = FrameTime {
            position: Some(frame.time),
            period: Some(SECOND * Nanos::from(self.rate.1) / Nanos::from(self.rate.0)),
            ..FrameTime::default()
        };
        let mut params =
            (self.animator).advance(&self.look.settings, time, || self.length.get())?;
        if !params.is_off() {
            for picture in &mut self.moving {
                picture.add_to(&mut params.assets, position, self.look.settings.params())?;
            }
        }
        Ok(params)
    }

    /// A new frame has the time and the metadata of `model`.
    fn draw(
        &mut self,
        plan: &Plan,
        sources: &[&VideoFrame],
        model: &VideoFrame,
    ) -> Result<VideoFrame> {
        if plan.is_identity() {
            return Ok(sources[0].clone());
        }
        let format = model.format();
        let fits = |last: &VideoFrame| {
            (last.format().pixel, last.format().size) == (format.pixel, format.size)
        };
        let last = self.output.take_if(|last| last.is_writable() && fits(last));
        let output = self
            .output
            .insert(last.map_or_else(|| VideoFrame::blank(&format), Ok)?);
        self.renderer.render_whole(
            plan,
            format.top_field_first.is_some(),
            &Vec::from_iter(sources.iter().map(|source| source.planes())),
            &mut output.planes_mut(),
            &mut |error| self.log.warn(format!("{error}. The CPU takes over")),
        )?;
        output.clone().with_props_of(model)
    }
}
