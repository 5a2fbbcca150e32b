//! Writes a GIF. Its frames are seen twice: first for the palette, and then to be written.

use anyhow::{Context, Result, ensure};
use ffmpeg::Rational;
use ffmpeg::format::Pixel;
use ffmpeg::format::stream::Disposition;

use super::codec;
use super::container::Container;
use super::convert::Converter;
use super::encoder::Encoder;
use super::filter::{Filter, video_source};
use super::frame::Frame;
use super::metadata::Tags;
use super::muxer::{Muxer, Sink};
use super::reel::{Event, Reel, Writer};
use super::shape::Shape;
use crate::report::Log;
use crate::time::{MILLISECOND, Nanos};

/// The unit of a GIF's delays. Viewers show a frame of just one for ten.
const TICK: Nanos = 10 * MILLISECOND;

pub struct Palette {
    shape: Shape,
    converter: Converter,
    filter: Filter,
}

impl Palette {
    pub fn new(reel: &Reel) -> Result<Self> {
        let own = reel.first.shape();
        let shape = own
            .with_square_pixels(own.display_size())
            .with_pixel(Pixel::RGB32);
        let mut filter = Filter::default();
        filter.prepare(format!(
            "{},palettegen,buffersink@out",
            video_source("in", &shape)
        ))?;
        Ok(Self {
            shape,
            converter: Converter::default(),
            filter,
        })
    }

    fn push(&mut self, frame: Frame) -> Result<()> {
        let mut frame = self.converter.fit(frame, &self.shape)?;
        frame.inner.set_pts(Some(frame.time));
        self.filter.push("in", Some(&mut frame.inner))
    }

    fn pull(&mut self) -> Result<Option<Frame>> {
        let mut frame = ffmpeg::frame::Video::empty();
        Ok(self.filter.pull(&mut frame)?.then(|| Frame::new(frame)))
    }
}

impl Writer for Palette {
    fn write(&mut self, event: Event) -> Result<()> {
        if let Event::Frame(frame) = event {
            self.push(frame)?;
            // It gives nothing before the end, but works only when asked.
            self.pull()?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.filter.push("in", None)
    }
}

pub struct Gif {
    palette: Palette,
    encoder: Encoder,
    muxer: Muxer,
    /// In ticks: when the last frame that was kept starts, and when the last of all ends.
    start: Option<i64>,
    end: i64,
    log: Log,
}

impl Gif {
    /// With no `repeats` it loops for ever. Colours that came from a palette need no `dither`.
    pub fn new(
        mut palette: Palette,
        repeats: Option<u16>,
        dither: bool,
        sink: Sink,
        log: &Log,
    ) -> Result<Self> {
        let mut colours = palette.pull()?.context("there are no frames")?;
        // An ordered pattern holds still from frame to frame, and so packs well.
        let dither = if dither {
            "bayer:bayer_scale=5"
        } else {
            "none"
        };
        palette.filter.prepare(format!(
            "{}[a];{}[b];[a][b]paletteuse=dither={dither}:diff_mode=rectangle,buffersink@out",
            video_source("in", &palette.shape),
            video_source("colours", &colours.shape()),
        ))?;
        colours.inner.set_pts(Some(0));
        palette.filter.push("colours", Some(&mut colours.inner))?;
        palette.filter.push("colours", None)?;

        let (shape, tick) = (
            Shape::plain(Pixel::PAL8, palette.shape.size),
            Rational(1, 100),
        );
        let encoder = Encoder::open(codec::encoder("gif")?, &shape, 100.into(), tick, "")?;
        let mut muxer = Muxer::new(Container::Gif, sink)?;
        muxer.add(
            encoder.parameters(),
            tick,
            &Tags::default(),
            Disposition::empty(),
        )?;
        let loops = match repeats {
            None => 0,
            Some(0) => -1,
            Some(count) => i32::from(count),
        };
        muxer.start(&Tags::default(), &[("loop", &loops.to_string())])?;
        Ok(Self {
            palette,
            encoder,
            muxer,
            start: None,
            end: 0,
            log: log.clone(),
        })
    }

    fn drain(&mut self) -> Result<()> {
        while let Some(mut frame) = self.palette.pull()? {
            frame.time = frame.inner.pts().unwrap_or(0);
            self.encode(Some(frame))?;
        }
        Ok(())
    }

    fn encode(&mut self, frame: Option<Frame>) -> Result<()> {
        self.encoder
            .encode(frame)?
            .into_iter()
            .try_for_each(|packet| self.muxer.write(0, packet))
    }
}

impl Writer for Gif {
    fn write(&mut self, event: Event) -> Result<()> {
        let Event::Frame(frame) = event else {
            return Ok(());
        };
        let [start, end] = [frame.time, frame.end()].map(|time| (time + TICK / 2) / TICK);
        self.end = end;
        if self.start.is_some_and(|last| start < last + 2) {
            self.log
                .warn("GIF cannot keep more than 50 frames a second, so some are left out");
            return Ok(());
        }
        self.start = Some(start);
        self.palette.push(frame.at(start * TICK..end * TICK))?;
        self.drain()
    }

    fn finish(&mut self) -> Result<()> {
        ensure!(self.start.is_some(), "there are no frames");
        self.palette.finish()?;
        self.drain()?;
        self.encode(None)?;
        self.muxer.set_option(
            "final_delay",
            (self.end - self.start.unwrap_or(0)).clamp(2, u16::MAX.into()),
        )?;
        self.muxer.finish()
    }
}
