//! Writes PNG and JPEG: one picture, or a numbered one for each frame.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{ColorType, DynamicImage, ImageEncoder, ImageFormat};

use super::destination::Destination;
use super::target::{Output, Target};
use crate::container::Container;
use crate::log::Log;
use crate::stream::{Event, Origin, Still, StreamInfo, Writer};
use crate::video::{ColorModel, Converter};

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
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        let (native, is_png) = (info.native, output.encoding.container == Container::Png);
        let is_gray = native.model == ColorModel::Gray || info.still().is_gray;
        let kinds = match is_gray {
            true => [[L8, La8], [L16, La16]],
            false => [[Rgb8, Rgba8], [Rgb16, Rgba16]],
        };
        Self {
            output: output.clone(),
            info: info.clone(),
            color: kinds[usize::from(is_png && native.depth > 8)]
                [usize::from(is_png && native.has_alpha)],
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
                self.log.warn("only the first frame of an animated PNG is written; a GIF or a video keeps all");
                return Ok(());
            }
            _ => bail!(
                "{} holds one frame, and this has {}; --sequence writes them all, and \
                 `screenwarp preview` makes a sheet of them",
                self.output.encoding.container,
                self.info.frames().unwrap_or(0).max(2)
            ),
        };
        let image = frame.into_image(self.color, &mut self.converter)?;
        if let Target::File(_) = self.output.target {
            self.warn_if_pointless(&image)?;
        }
        let written = write(&image, &self.info.still(), &name, &self.output)?;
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

/// Writes `image` with the colour profile and EXIF data of `still`. The result is yet to be committed.
pub fn write(
    image: &DynamicImage,
    still: &Still,
    name: &Path,
    output: &Output,
) -> Result<Destination> {
    let (destination, file) = Destination::create(name, output.force)?;
    let quality = 60 + output.encoding.quality * 2 / 5;
    let mut file = BufWriter::new(file);
    let encoded = if output.encoding.container == Container::Jpeg {
        let encoder = JpegEncoder::new_with_quality(&mut file, quality);
        write_with(image, still, encoder)
    } else {
        write_with(image, still, PngEncoder::new(&mut file))
    };
    let flushed = encoded.and_then(|()| Ok(file.flush()?));
    flushed.with_context(|| format!("cannot write {}", name.display()))?;
    Ok(destination)
}

fn write_with(image: &DynamicImage, still: &Still, mut encoder: impl ImageEncoder) -> Result<()> {
    if let Some(profile) = still.icc_profile.clone() {
        encoder.set_icc_profile(profile)?;
    }
    if let Some(exif) = still.exif.clone() {
        encoder.set_exif_metadata(exif)?;
    }
    Ok(image.write_with_encoder(encoder)?)
}
