//! Picks the codec and the pixel format that lose least.

use anyhow::{Context, Result};
use ffmpeg::codec::Id;
use ffmpeg::color::{Range, Space};
use ffmpeg::format::Pixel;

use super::codec::Codec::{self, Av1, Ffv1, H264, Hevc, Mjpeg, Prores, Raw, Vp8, Vp9};
use super::codec::Recipe;
use super::container::Container;
use super::hdr;
use super::pixel::{Model, PLANAR, Traits};
use super::reel::Reel;
use super::shape::Shape;
use crate::report::Log;

/// As the element writes them. FFmpeg's scaler changes alpha on the way to planes.
const PACKED_RGB: [Pixel; 3] = [Pixel::RGB24, Pixel::RGBA, Pixel::RGBA64LE];

const ODD_SIZE: &str = "the odd size";

pub struct Choice {
    pub codec: Codec,
    pub shape: Shape,
    losses: Vec<String>,
}

impl Choice {
    /// Warns of what it loses.
    pub fn new(reel: &Reel, recipe: &Recipe, log: &Log) -> Result<Self> {
        let container = recipe.container;
        let choice = match recipe.codec {
            Some(codec) => codec
                .check_fit(container)
                .and_then(|()| Self::with(codec, reel, container)),
            None => Self::best(reel, container, log),
        }?;
        let ([width, height], codec) = (choice.shape.size, choice.codec);
        for loss in &choice.losses {
            let scaling = (loss == ODD_SIZE)
                .then(|| format!(", so the picture is scaled to {width}x{height}"));
            log.warn(format!(
                "{codec} in {container} cannot keep {loss}{}",
                scaling.unwrap_or_default()
            ));
        }
        Ok(choice)
    }

    fn best(reel: &Reel, container: Container, log: &Log) -> Result<Self> {
        let (stored, own) = (stored(reel), stored(reel).and_then(Codec::of));
        let usual = match reel.native {
            // Few players show VP9's alpha.
            Traits {
                has_alpha: true, ..
            } => [Ffv1, Prores, H264, Vp9, Hevc],
            Traits { depth: 9.., .. } => [Hevc, Vp9, H264, Ffv1, Prores],
            _ => [H264, Vp9, Hevc, Ffv1, Prores],
        };
        // AV1 encodes far too slowly to be anyone's default.
        let codecs = own.filter(|codec| *codec != Av1).into_iter().chain(usual);
        let best = codecs
            .filter(|codec| codec.fits(container))
            .map(|codec| Self::with(codec, reel, container))
            .min_by_key(|choice| {
                choice
                    .as_ref()
                    .map_or(usize::MAX, |choice| choice.losses.len())
            })
            .with_context(|| format!("{container} holds no video"))??;

        if stored.is_none() && (container, best.codec) == (Container::Mp4, Vp9) {
            log.warn("it is encoded as VP9, since H.264 needs an even size; --codec h264 suits more players");
        }
        if let Some(stored) = stored.filter(|&id| own != Some(best.codec) && id != Id::RAWVIDEO) {
            let why = match own {
                None => format!("{} is read but not written", stored.name()),
                Some(Av1) => "AV1 encodes too slowly (--codec av1 insists)".into(),
                Some(own) if !own.fits(container) => format!("{container} cannot hold {own}"),
                Some(own) => match Self::with(own, reel, container) {
                    Ok(rejected) => format!("{own} would lose {}", rejected.losses.join(" and ")),
                    Err(error) => error.to_string(),
                },
            };
            log.warn(format!(
                "the video is encoded as {}, since {why}",
                best.codec
            ));
        }
        Ok(best)
    }

    fn with(codec: Codec, reel: &Reel, container: Container) -> Result<Self> {
        let mut native = reel.native;
        if codec == Prores && stored(reel) == Some(Id::PRORES) {
            // FFmpeg decodes ProRes 4444 to 12 bits, and makes it from 10.
            native.depth = 10;
        }
        let offered = match codec.encoder(container)?.video()?.formats() {
            Some(pixels) => pixels.collect(),
            None => [&PACKED_RGB[..], &PLANAR].concat(),
        };
        let pixel = native.closest(
            offered
                .into_iter()
                .filter(|&pixel| plays(pixel, codec, container)),
        );
        let pixel = pixel.with_context(|| format!("the {codec} encoder takes no known format"))?;

        let own = reel.first.shape();
        let mut shape = sized(coloured(own.with_pixel(pixel), codec, container), codec);
        if container == Container::Y4m && own.traits().model == Model::Rgb {
            // The matrix is ours to pick, and Y4M cannot name it.
            shape.space = Space::Unspecified;
        }
        let mut losses = native.losses_in(shape.traits());
        if shape.size != own.size {
            losses.push(ODD_SIZE.into());
        }
        let interlaces = matches!(codec, H264 | Prores | Ffv1) || container == Container::Y4m;
        if own.top_field_first.is_some() && !interlaces {
            losses.push("the interlacing".into());
        }
        if matches!(container, Container::Nut | Container::Y4m) && codec.is_lossless() {
            let guessed = Shape {
                space: Space::Unspecified,
                ..shape
            }
            .matrix();
            let is_misread = shape.traits().model == Model::Yuv && shape.matrix() != guessed;
            let matrix = shape.space.name().filter(|_| is_misread);
            losses.extend(matrix.map(|name| format!("the colour matrix ({name})")));
            losses.extend(shape.unusual_colour());
        }
        losses.extend(hdr::losses(&reel.side_data, container, codec == Hevc));
        Ok(Self {
            codec,
            shape,
            losses,
        })
    }
}

fn stored(reel: &Reel) -> Option<Id> {
    reel.video.as_ref().map(|track| track.parameters.id())
}

/// Encoders take more formats than containers hold and players show.
fn plays(pixel: Pixel, codec: Codec, container: Container) -> bool {
    let Traits {
        model, has_alpha, ..
    } = Traits::of(pixel);
    let is_planar = PLANAR.contains(&pixel);
    match codec {
        Ffv1 => true,
        Raw if container == Container::Nut => true,
        Raw => is_planar && model != Model::Rgb && !has_alpha,
        _ if !is_planar || model != Model::Yuv => false,
        Prores => true,
        Vp8 | Vp9 if container.is_matroska() => !has_alpha || pixel == Pixel::YUVA420P,
        _ => !has_alpha,
    }
}

/// With the matrix and range that a reader will assume, where the file cannot name them.
fn coloured(shape: Shape, codec: Codec, container: Container) -> Shape {
    let is_yuv = shape.traits().model == Model::Yuv;
    let limited = if shape.is_full_range() {
        Range::MPEG
    } else {
        shape.range
    };
    match codec {
        Mjpeg => Shape {
            space: Space::BT470BG,
            range: Range::JPEG,
            ..shape
        },
        Vp8 => Shape {
            space: Space::BT470BG,
            range: limited,
            ..shape
        },
        Prores => Shape {
            range: limited,
            ..shape
        },
        Raw | Ffv1 if container == Container::Nut && is_yuv => Shape {
            range: limited,
            ..shape
        },
        _ => shape,
    }
}

/// H.264 and HEVC need an even side where chroma is halved.
pub fn sized(shape: Shape, codec: Codec) -> Shape {
    let mut halvings = shape.traits().halvings;
    halvings[1] += u8::from(shape.top_field_first.is_some());
    match codec {
        H264 | Hevc => shape
            .with_size([0, 1].map(|axis| shape.size[axis].next_multiple_of(1 << halvings[axis]))),
        _ => shape,
    }
}
