//! Writes PNG and JPEG: one picture, or a numbered one for each frame.

use anyhow::{Result, bail};
use image::{ColorType, DynamicImage, ImageFormat};

use super::destination::Destination;
use super::picture_file;
use super::target::{Output, Target};
use crate::log::Log;
use crate::stream::{Event, Origin, StreamInfo, Writer};
use crate::video::Converter;

pub struct Stills {
    output: Output,
    info: StreamInfo,
    color: ColorType,
    converter: Converter,
    /// None gets its name until all are complete.
    written: Vec<Destination>,
    log: Log,
}

impl Stills {
    pub fn new(output: &Output, info: &StreamInfo, log: &Log) -> Self {
        Self {
            output: output.clone(),
            info: info.clone(),
            color: picture_file::color(info, output.encoding.container),
            converter: Converter::default(),
            written: Vec::new(),
            log: log.clone(),
        }
    }

    fn warn_if_pointless(&mut self, image: &DynamicImage) -> Result<()> {
        let before = (self.info.first.clone()).into_image(self.color, &mut self.converter)?;
        if before == *image {
            self.log.warn(
                "nothing has changed: a still shows the effect at time 0, so try --rotation 3",
            );
        } else if is_flat(image) && !is_flat(&before) {
            self.log.warn(
                "it is all one colour, as when a fade covers it: a still shows the effect at time 0, so try \
                 --duration 2 with -o clip.mp4, or `screenwarp preview`",
            );
        }
        Ok(())
    }
}

impl Writer for Stills {
    fn write(&mut self, event: Event) -> Result<()> {
        let Event::Frame(frame) = event else {
            return Ok(());
        };
        let count = self.written.len() as u64;
        let name = match (&self.output.target, &self.info.origin) {
            (Target::Sequence(pattern), Origin::Sequence(first)) => {
                pattern.name(first.saturating_add(count))
            }
            (Target::Sequence(pattern), _) => pattern.name(1 + count),
            (Target::File(name), _) if count == 0 => name.clone(),
            (_, origin) if origin.is(ImageFormat::Png) => {
                self.log.warn("only the first frame of an animated PNG is written; a PNG, a GIF or a video keeps all");
                return Ok(());
            }
            _ => bail!(
                "a {} still holds one frame, and this has {}; --sequence writes them all, and \
                 `screenwarp preview` makes a sheet of them",
                self.output.encoding.container,
                self.info.frames().unwrap_or(0).max(2)
            ),
        };
        let metadata = picture_file::metadata(&frame);
        let image = frame.into_image(self.color, &mut self.converter)?;
        if let Target::File(_) = self.output.target {
            self.warn_if_pointless(&image)?;
        }
        let written = picture_file::write(&image, &metadata, &name, &self.output)?;
        self.written.push(written);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let count = self.written.len();
        self.written.drain(..).try_for_each(Destination::commit)?;
        if let Target::Sequence(pattern) = &self.output.target
            && let others @ 1.. = pattern.numbers()?.len().saturating_sub(count)
        {
            self.log.warn(format!(
                "{others} older pictures with other numbers are still there"
            ));
        }
        Ok(())
    }
}

fn is_flat(image: &DynamicImage) -> bool {
    let mut pixels = image
        .as_bytes()
        .chunks(image.color().bytes_per_pixel().into());
    let first = pixels.next();
    pixels.all(|pixel| Some(pixel) == first)
}
