//! Writes an animated PNG.

use std::fs::File;

use anyhow::{Context, Result};
use image::ColorType;

use super::picture_file::{self, png_samples, png_writer};
use crate::container::Container;
use crate::stream::{Event, StreamInfo, Writer};
use crate::time::seconds;
use crate::video::Converter;

pub struct AnimatedPng {
    /// `None` once it is finished.
    writer: Option<png::Writer<File>>,
    color: ColorType,
    converter: Converter,
}

impl AnimatedPng {
    /// The file states at its start how many `frames` it has. With no `repeats`, it loops for ever.
    pub fn new(info: &StreamInfo, frames: u32, repeats: Option<u16>, file: File) -> Result<Self> {
        let (color, mut converter) = (
            picture_file::color(info, Container::Png),
            Converter::default(),
        );
        let model = info.first.clone().into_image(color, &mut converter)?;
        let plays = repeats.map_or(0, |repeats| u32::from(repeats) + 1);
        let metadata = picture_file::metadata(&info.first);
        let writer = Some(png_writer(file, &model, &metadata, Some([frames, plays]))?);
        Ok(Self {
            writer,
            color,
            converter,
        })
    }
}

impl Writer for AnimatedPng {
    fn write(&mut self, event: Event) -> Result<()> {
        if let (Event::Frame(frame), Some(writer)) = (event, &mut self.writer) {
            let most = u16::MAX.into();
            // SAFETY: it only finds the nearest fraction.
            let delay =
                unsafe { ffmpeg::ffi::av_d2q(seconds(frame.duration).min(f64::from(most)), most) };
            writer.set_frame_delay(delay.num as u16, delay.den as u16)?;
            let image = frame.into_image(self.color, &mut self.converter)?;
            writer.write_image_data(&png_samples(&image))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self
            .writer
            .take()
            .context("it is finished already")?
            .finish()?)
    }
}
