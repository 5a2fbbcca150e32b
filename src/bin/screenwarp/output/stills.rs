//! Writes PNG and JPEG: one picture, or a numbered one for each frame.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{ColorType, DynamicImage, ImageEncoder, ImageFormat};

use super::destination::Destination;
use crate::input::{Origin, Still};
use crate::media::{Container, Converter, Event, Frame, Model, Recipe, Reel, Writer};
use crate::report::Log;
use crate::sequence::Pattern;

enum Names {
    /// With the frame as it was before the warp.
    Single(PathBuf, Frame),
    /// With the first number.
    Numbered(Pattern, u64),
}

pub struct Stills {
    names: Names,
    origin: Origin,
    color: ColorType,
    recipe: Recipe,
    force: bool,
    converter: Converter,
    /// None gets its name until all are complete.
    written: Vec<Destination>,
    log: Log,
}

impl Stills {
    pub fn single(
        name: &Path,
        reel: &Reel,
        origin: &Origin,
        recipe: &Recipe,
        force: bool,
        log: &Log,
    ) -> Self {
        Self::new(
            Names::Single(name.into(), reel.first.clone()),
            reel,
            origin,
            recipe,
            force,
            log,
        )
    }

    pub fn numbered(
        pattern: &Pattern,
        reel: &Reel,
        origin: &Origin,
        recipe: &Recipe,
        force: bool,
        log: &Log,
    ) -> Self {
        let first = if let Origin::Sequence(first) = origin {
            *first
        } else {
            1
        };
        Self::new(
            Names::Numbered(pattern.clone(), first),
            reel,
            origin,
            recipe,
            force,
            log,
        )
    }

    fn new(
        names: Names,
        reel: &Reel,
        origin: &Origin,
        recipe: &Recipe,
        force: bool,
        log: &Log,
    ) -> Self {
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        let (native, is_png) = (reel.native, recipe.container == Container::Png);
        let is_gray = match origin {
            Origin::Still(Some(still)) => !still.color.has_color(),
            _ => native.model == Model::Gray,
        };
        let kinds = if is_gray {
            [[L8, La8], [L16, La16]]
        } else {
            [[Rgb8, Rgba8], [Rgb16, Rgba16]]
        };
        let color =
            kinds[usize::from(is_png && native.depth > 8)][usize::from(is_png && native.has_alpha)];
        let (origin, recipe, log) = (origin.clone(), *recipe, log.clone());
        Self {
            names,
            origin,
            color,
            recipe,
            force,
            converter: Converter::default(),
            written: Vec::new(),
            log,
        }
    }
}

impl Writer for Stills {
    fn write(&mut self, event: Event) -> Result<()> {
        let Event::Frame(frame) = event else {
            return Ok(());
        };
        let (count, container) = (self.written.len() as u64, self.recipe.container);
        if let (Names::Single(..), 1..) = (&self.names, count) {
            if matches!(
                self.origin,
                Origin::Animation {
                    format: ImageFormat::Png,
                    ..
                }
            ) {
                self.log.warn("only the first frame of an animated PNG is written; a GIF or a video keeps all");
                return Ok(());
            }
            bail!(
                "{container} holds one frame, and this has {}; --sequence writes them all, and \
                 `screenwarp preview` makes a sheet of them",
                self.log.progress.length().unwrap_or(0).max(2)
            );
        }
        let image = frame.into_image(self.color, &mut self.converter)?;
        let name = match &self.names {
            Names::Numbered(pattern, first) => pattern.name(first.saturating_add(count)),
            Names::Single(name, before) => {
                let before = before.clone().into_image(self.color, &mut self.converter)?;
                if before == image {
                    self.log.warn("nothing has changed: a still shows the effect at time 0, so try --rotation 3");
                } else if is_flat(&image) && !is_flat(&before) {
                    self.log.warn(
                        "it is all one colour, as when a fade covers it: a still shows the effect at time 0, so try \
                         --duration 2 with -o clip.mp4, or `screenwarp preview`",
                    );
                }
                name.clone()
            }
        };
        let still = if let Origin::Still(still) = &self.origin {
            still.as_ref()
        } else {
            None
        };
        self.written
            .push(write(&image, still, &name, &self.recipe, self.force)?);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let count = self.written.len();
        self.written.drain(..).try_for_each(Destination::commit)?;
        if let Names::Numbered(pattern, _) = &self.names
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

/// With the colour profile and EXIF data of `source`. The result is yet to be committed.
pub fn write(
    image: &DynamicImage,
    source: Option<&Still>,
    name: &Path,
    recipe: &Recipe,
    force: bool,
) -> Result<Destination> {
    fn encode(
        image: &DynamicImage,
        source: Option<&Still>,
        mut encoder: impl ImageEncoder,
    ) -> Result<()> {
        if let Some(profile) = source.and_then(|still| still.icc_profile.clone()) {
            encoder.set_icc_profile(profile)?;
        }
        if let Some(exif) = source.and_then(|still| still.exif.clone()) {
            encoder.set_exif_metadata(exif)?;
        }
        Ok(image.write_with_encoder(encoder)?)
    }
    let (destination, file) = Destination::create(name, force)?;
    let mut file = BufWriter::new(file);
    let encoded = match recipe.container {
        Container::Jpeg => encode(
            image,
            source,
            JpegEncoder::new_with_quality(&mut file, 60 + recipe.quality * 2 / 5),
        ),
        _ => encode(image, source, PngEncoder::new(&mut file)),
    };
    let flushed = encoded.and_then(|()| Ok(file.flush()?));
    flushed.with_context(|| format!("cannot write {}", name.display()))?;
    Ok(destination)
}
