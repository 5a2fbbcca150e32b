//! Brings frames to another size, pixel format and colour space at once.

use anyhow::Result;
use ffmpeg::color::{Primaries, TransferCharacteristic as Transfer};
use image::{ColorType, RgbaImage};

use super::color::ColorConverter;
use super::convert::Converter;
use super::format::VideoFormat;
use super::frame::VideoFrame;

#[derive(Default)]
pub struct Conformer {
    /// The second takes a frame on from `colours`.
    converters: [Converter; 2],
    /// With the code points that it converts from and to.
    colours: Option<([[u8; 2]; 2], ColorConverter)>,
}

impl Conformer {
    /// A frame of another shape gets borders, unless it `crops`.
    pub(crate) fn fit(
        &mut self,
        frame: VideoFrame,
        format: &VideoFormat,
        crops: bool,
    ) -> Result<VideoFrame> {
        let input = frame.format();
        let differs = input.unusual_colour() != format.unusual_colour();
        let first = match differs {
            true => VideoFormat {
                primaries: input.primaries,
                transfer: input.transfer,
                ..format.with_pixel(ColorConverter::PIXEL)
            },
            false => *format,
        };
        let frame = match crops {
            true => self.converters[0].crop(frame, &first)?,
            false => self.converters[0].fit(frame, &first)?,
        };
        if !differs {
            return Ok(frame);
        }
        let codes = [input.code_points(), format.code_points()];
        self.colours.take_if(|(known, _)| *known != codes);
        let (_, colours) =
            (self.colours).get_or_insert_with(|| (codes, ColorConverter::new(&input, format)));
        self.converters[1].fit(colours.convert(&frame)?, format)
    }

    /// As a player shows it on an ordinary screen: with square pixels, in SDR, and no larger than `bounds`.
    pub fn for_display(&mut self, frame: VideoFrame, bounds: [u32; 2]) -> Result<RgbaImage> {
        let format = VideoFormat {
            primaries: Primaries::BT709,
            transfer: Transfer::BT709,
            ..frame.format().shrunk_to(bounds).for_image(ColorType::Rgba8)
        };
        // A picture that is made smaller has chroma to spare.
        self.converters[0].is_quick = format.size[0] < frame.format().size[0];
        let frame = self.fit(frame, &format, false)?;
        Ok(frame
            .into_image(ColorType::Rgba8, &mut self.converters[1])?
            .into_rgba8())
    }
}
