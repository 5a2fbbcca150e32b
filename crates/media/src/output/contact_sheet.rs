//! A grid of small pictures, each labelled with its time.

use std::path::Path;

use anyhow::{Context, Result};
use image::{ColorType, GenericImage, Pixel, RgbImage};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};

use super::picture_file;
use super::target::Output;
use crate::log::Log;
use crate::time::{MILLISECOND, Nanos, SECOND, seconds};
use crate::video::{Converter, VideoFormat, VideoFrame};

const LONGEST_SIDE: u32 = 400;
const GAP: u32 = 4;

pub struct ContactSheet {
    image: RgbImage,
    cell: VideoFormat,
    columns: u32,
    /// The pictures so far.
    count: u32,
    converter: Converter,
}

impl ContactSheet {
    /// This many pictures fill whole rows, whatever their shape.
    pub const DEFAULT_COUNT: u32 = 12;

    /// For `count` frames in `format`.
    pub fn new(format: VideoFormat, count: u32, log: &Log) -> Result<Self> {
        if let Some(colour) = format.unusual_colour() {
            log.warn(format!("a sheet cannot keep {colour}"));
        }
        let size = format.display_size();
        let [width, height] = size.map(|side| (side * LONGEST_SIDE / size[0].max(size[1])).max(16));
        let columns = count.min(if width >= height { 4 } else { 6 });
        let rows = count.div_ceil(columns);
        let whole = [(columns, width), (rows, height)]
            .map(|(cells, side)| cells.saturating_mul(side + GAP).saturating_add(GAP));
        VideoFormat::check_size(whole)
            .with_context(|| format!("a sheet cannot hold {count} pictures"))?;
        Ok(Self {
            image: RgbImage::new(whole[0], whole[1]),
            cell: format
                .with_square_pixels([width, height])
                .for_image(ColorType::Rgb8),
            columns,
            count: 0,
            converter: Converter::default(),
        })
    }

    /// Adds the next picture. Its label is `prefix` and `time`.
    pub fn add(&mut self, frame: VideoFrame, prefix: &str, time: Nanos) -> Result<()> {
        let small = self.converter.fit(frame, &self.cell)?;
        let mut picture = small
            .into_image(ColorType::Rgb8, &mut self.converter)?
            .into_rgb8();
        let minutes = time / (60 * SECOND);
        let rest = seconds(time % (60 * SECOND) / MILLISECOND * MILLISECOND);
        label(&mut picture, &format!(" {prefix}{minutes}:{rest:06.3} "));
        let [width, height] = self.cell.size.map(|side| side + GAP);
        let (column, row) = (self.count % self.columns, self.count / self.columns);
        self.count += 1;
        Ok((self.image).copy_from(&picture, GAP + column * width, GAP + row * height)?)
    }

    pub fn write(self, name: &Path, output: &Output) -> Result<()> {
        picture_file::write(&self.image.into(), &Default::default(), name, output)?.commit()
    }
}

/// White on a shaded bar, in the bottom left corner.
fn label(picture: &mut RgbImage, text: &str) {
    let glyphs = text
        .chars()
        .filter_map(|letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size20));
    for (index, glyph) in (0..).zip(glyphs) {
        let left = index * glyph.width() as u32;
        let top = picture.height().saturating_sub(glyph.height() as u32);
        for (y, row) in (top..).zip(glyph.rows()) {
            for (x, &ink) in (left..).zip(row) {
                if let Some(pixel) = picture.get_pixel_mut_checked(x, y) {
                    pixel.apply(|code| (code / 3).max(ink));
                }
            }
        }
    }
}
