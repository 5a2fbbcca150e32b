//! Writes a GIF. Its frames are seen twice: first for the palette, and then to be written.

use std::fs::File;

use anyhow::{Context, Result, ensure};
use ffmpeg::Rational;
use ffmpeg::format::Pixel;
use ffmpeg::format::stream::Disposition;
use image::ImageFormat;

use super::codec;
use super::encoder::Encoder;
use super::muxer::Muxer;
use crate::container::Container;
use crate::filter_graph::{FilterGraph, video_source};
use crate::log::Log;
use crate::metadata::Tags;
use crate::stream::{Event, Origin, StreamInfo, Writer};
use crate::time::{MILLISECOND, Nanos};
use crate::video::{Converter, VideoFormat, VideoFrame};

/// The unit of a GIF's delays. Viewers show a frame of just one for ten.
const TICK: Nanos = 10 * MILLISECOND;

pub struct Palette {
    format: VideoFormat,
    converter: Converter,
    filter: FilterGraph,
}

impl Palette {
    pub fn new(info: &StreamInfo) -> Result<Self> {
        let input_format = info.first.format();
        let format = input_format
            .with_square_pixels(input_format.display_size())
            .with_pixel(Pixel::RGB32);
        let source = video_source("in", &format);
        let filter = FilterGraph::new(format!("{source},palettegen,buffersink@out"))?;
        Ok(Self {
            format,
            converter: Converter::default(),
            filter,
        })
    }

    fn push(&mut self, frame: VideoFrame) -> Result<()> {
        let (time, frame) = (frame.time, self.converter.fit(frame, &self.format)?);
        self.filter.push("in", Some(&mut frame.into_inner(time)))
    }
}

impl Writer for Palette {
    fn write(&mut self, event: Event) -> Result<()> {
        if let Event::Frame(frame) = event {
            self.push(frame)?;
            // It gives nothing before the end, but works only when asked.
            self.filter.pull_video()?;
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
    pub fn new(
        mut palette: Palette,
        origin: &Origin,
        file: Option<File>,
        log: &Log,
    ) -> Result<Self> {
        let colours = palette
            .filter
            .pull_video()?
            .context("there are no frames")?;
        let dither = match origin.is(ImageFormat::Gif) {
            true => "none",
            // An ordered pattern holds still from frame to frame, and so packs well.
            false => "bayer:bayer_scale=5",
        };
        palette.filter.prepare(format!(
            "{}[a];{}[b];[a][b]paletteuse=dither={dither}:diff_mode=rectangle,buffersink@out",
            video_source("in", &palette.format),
            video_source("colours", &colours.format()),
        ))?;
        palette
            .filter
            .push("colours", Some(&mut colours.into_inner(0)))?;
        palette.filter.push("colours", None)?;

        let format = VideoFormat::plain(Pixel::PAL8, palette.format.size);
        let tick = Rational(1, 100);
        let encoder = Encoder::open(codec::encoder("gif")?, &format, tick.invert(), tick, "")?;
        let mut muxer = Muxer::new(Container::Gif, file)?;
        muxer.add(
            encoder.parameters(),
            tick,
            &Tags::default(),
            Disposition::empty(),
        )?;
        // To the muxer, 0 is for ever and -1 is never.
        let loops = match origin {
            Origin::Animation { repeats, .. } => {
                repeats.map_or(0, |count| if count == 0 { -1 } else { count.into() })
            }
            _ => 0,
        };
        muxer.start(&Tags::default(), &format!("loop={loops}"))?;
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
        while let Some(mut frame) = self.palette.filter.pull_video()? {
            frame.time = frame.inner().pts().unwrap_or(0);
            self.encode(Some(frame))?;
        }
        Ok(())
    }

    fn encode(&mut self, frame: Option<VideoFrame>) -> Result<()> {
        self.encoder
            .encode(frame, &[])?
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
