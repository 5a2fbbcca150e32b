//! Picks the codec and the pixel format that lose least.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use ffmpeg::codec::Id;
use ffmpeg::color::{Range, Space};
use ffmpeg::format::Pixel;

use super::codec::Codec::{self, Av1, Ffv1, H264, Hevc, Mjpeg, Prores, Raw, Vp8, Vp9};
use super::codec::EncodeOptions;
use crate::container::Container;
use crate::features::{Capabilities, Feature};
use crate::log::Log;
use crate::stream::StreamInfo;
use crate::video::{ColorModel, PLANAR, PixelTraits, VideoFormat};

/// As the engine writes them. FFmpeg's scaler changes alpha on the way to planes.
const PACKED_RGB: [Pixel; 3] = [Pixel::RGB24, Pixel::RGBA, Pixel::RGBA64LE];

pub struct CodecChoice {
    pub codec: Codec,
    pub format: VideoFormat,
    pub capabilities: Capabilities,
}

impl CodecChoice {
    pub fn new(info: &StreamInfo, encoding: &EncodeOptions, log: &Log) -> Result<Self> {
        match encoding.codec {
            Some(codec) => Self::with(codec, info, encoding.container),
            None => Self::best(info, encoding.container, log),
        }
    }

    /// What it loses of the picture, and of the features that another codec could keep.
    fn losses(&self, info: &StreamInfo) -> Vec<String> {
        let mut features = info.inventory.features();
        features.retain(|feature| self.capabilities.blames_codec(feature));
        let names = BTreeSet::from_iter(features.iter().map(Feature::name));
        self.capabilities
            .picture_losses
            .0
            .iter()
            .cloned()
            .chain(names)
            .collect()
    }

    fn best(info: &StreamInfo, container: Container, log: &Log) -> Result<Self> {
        let stored = stored(info).filter(|&id| id != Id::RAWVIDEO);
        let input_codec = stored.and_then(Codec::of);
        let usual = match (info.native.has_alpha, info.native.depth) {
            // Few players show VP9's alpha.
            (true, _) => [Ffv1, Prores, H264, Vp9, Hevc],
            (_, 9..) => [Hevc, Vp9, H264, Ffv1, Prores],
            _ => [H264, Vp9, Hevc, Ffv1, Prores],
        };
        // AV1 encodes far too slowly to be anyone's default.
        let codecs = input_codec
            .filter(|codec| *codec != Av1)
            .into_iter()
            .chain(usual);
        let codecs = Vec::from_iter(codecs.filter(|codec| codec.fits(container)));
        let best = (codecs
            .iter()
            .map(|&codec| Self::with(codec, info, container)))
        .min_by_key(|choice| {
            choice
                .as_ref()
                .map_or(usize::MAX, |candidate| candidate.losses(info).len())
        })
        .with_context(|| format!("{container} holds no video"))??;

        let why = match (stored, input_codec.unwrap_or(codecs[0])) {
            (Some(stored), _) if input_codec.is_none() => {
                format!("{} is read but not written", stored.name())
            }
            (_, expected) if expected == best.codec => return Ok(best),
            (_, Av1) => "AV1 encodes too slowly (--codec av1 insists)".into(),
            (_, expected) if !expected.fits(container) => {
                format!("{container} cannot hold {expected}")
            }
            (_, expected) => match Self::with(expected, info, container) {
                Ok(rejected) => format!(
                    "{expected} would lose {}",
                    rejected.losses(info).join(" and ")
                ),
                Err(error) => error.to_string(),
            },
        };
        log.warn(format!(
            "the video is encoded as {}, since {why}",
            best.codec
        ));
        Ok(best)
    }

    fn with(codec: Codec, info: &StreamInfo, container: Container) -> Result<Self> {
        let mut native = info.native;
        if codec == Prores && stored(info) == Some(Id::PRORES) {
            // FFmpeg decodes ProRes 4444 to 12 bits, and makes it from 10.
            native.depth = 10;
        }
        let encoder = codec.encoder(container)?;
        let offered = match encoder.video()?.formats() {
            Some(pixels) => pixels.collect(),
            None => [&PACKED_RGB[..], &PLANAR].concat(),
        };
        let pixel = native.closest(
            offered
                .into_iter()
                .filter(|&pixel| plays(pixel, codec, container)),
        );
        let pixel = pixel.with_context(|| format!("the {codec} encoder takes no known format"))?;

        let input_format = info.first.format();
        let mut format = sized(
            coloured(input_format.with_pixel(pixel), codec, container),
            codec,
        );
        if container == Container::Y4m && input_format.traits().model == ColorModel::Rgb {
            // The matrix is ours to pick, and Y4M cannot name it.
            format.space = Space::Unspecified;
        }
        // What a reader of the file finds out about it.
        let mut read =
            match matches!(container, Container::Nut | Container::Y4m) && codec.is_lossless() {
                true => VideoFormat::plain(pixel, format.size),
                false => format,
            };
        let interlaces = encoder.name() == "libx264"
            || matches!(codec, Prores | Ffv1)
            || container == Container::Y4m;
        read.top_field_first = input_format.top_field_first.filter(|_| interlaces);
        let mut losses = input_format.losses_in(native, &read);
        let [width, height] = format.size;
        losses.extend(
            (format.size != input_format.size)
                .then(|| format!("the odd size (it is scaled to {width}x{height})")),
        );
        let is_misread =
            format.traits().model == ColorModel::Yuv && format.matrix() != read.matrix();
        let matrix = format.space.name().filter(|_| is_misread);
        losses.extend(matrix.map(|name| format!("the colour matrix ({name})")));
        let capabilities = Capabilities {
            encoder: encoder.name().into(),
            side_data: info.side_data.clone(),
            picture_losses: (losses, format!("{codec} in {container}")),
            ..Capabilities::of(container)
        };
        Ok(Self {
            codec,
            format,
            capabilities,
        })
    }
}

fn stored(info: &StreamInfo) -> Option<Id> {
    info.video.as_ref().map(|track| track.parameters.id())
}

/// Encoders take more formats than containers hold and players show.
fn plays(pixel: Pixel, codec: Codec, container: Container) -> bool {
    let PixelTraits {
        model, has_alpha, ..
    } = PixelTraits::of(pixel);
    let is_planar = PLANAR.contains(&pixel);
    match codec {
        Ffv1 => true,
        Raw if container == Container::Nut => true,
        Raw => is_planar && model != ColorModel::Rgb && !has_alpha,
        _ if !is_planar || model != ColorModel::Yuv => false,
        Prores => true,
        Vp8 | Vp9 if container.is_matroska() => !has_alpha || pixel == Pixel::YUVA420P,
        _ => !has_alpha,
    }
}

/// Gives `format` the matrix and range that a reader will assume, where the file cannot name them.
fn coloured(mut format: VideoFormat, codec: Codec, container: Container) -> VideoFormat {
    let is_yuv_in_nut = container == Container::Nut && format.traits().model == ColorModel::Yuv;
    if format.is_full_range()
        && (matches!(codec, Vp8 | Prores) || codec.is_lossless() && is_yuv_in_nut)
    {
        format.range = Range::MPEG;
    }
    match codec {
        Mjpeg => (format.space, format.range) = (Space::BT470BG, Range::JPEG),
        Vp8 => format.space = Space::BT470BG,
        _ => {}
    }
    format
}

/// H.264 and HEVC need an even side where chroma is halved.
pub fn sized(format: VideoFormat, codec: Codec) -> VideoFormat {
    let mut halvings = format.traits().halvings;
    halvings[1] += u8::from(format.top_field_first.is_some());
    match codec {
        H264 | Hevc => format
            .with_size([0, 1].map(|axis| format.size[axis].next_multiple_of(1 << halvings[axis]))),
        _ => format,
    }
}
