//! The video codecs, and their encoders' settings.

use std::fmt;

use anyhow::{Context, Result};
use ffmpeg::codec::Id;

use crate::container::Container;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    H264,
    Hevc,
    Vp8,
    Vp9,
    Av1,
    Prores,
    Ffv1,
    Mjpeg,
    Raw,
}

/// How a video is to be written.
#[derive(Clone, Copy)]
pub struct EncodeOptions {
    pub container: Container,
    /// `None` picks the one that loses least.
    pub codec: Option<Codec>,
    /// From 0 to 100.
    pub quality: u8,
    /// Whether to encode quickly, and so that the file plays wherever it ends.
    pub is_live: bool,
}

struct CodecInfo {
    name: &'static str,
    id: Id,
    /// The first that FFmpeg has is taken.
    encoders: &'static [&'static str],
    containers: &'static [Container],
}

impl Codec {
    /// The codecs that a user can ask for, each with its name and any other that it goes by.
    pub const NAMES: [(Self, &[&str]); 8] = [
        (Self::H264, &["h264", "avc"]),
        (Self::Hevc, &["hevc", "h265"]),
        (Self::Vp8, &["vp8"]),
        (Self::Vp9, &["vp9"]),
        (Self::Av1, &["av1"]),
        (Self::Prores, &["prores"]),
        (Self::Ffv1, &["ffv1"]),
        (Self::Mjpeg, &["mjpeg"]),
    ];

    fn info(self) -> CodecInfo {
        use Container::{Mkv, Mov, Mp4, Nut, Ts, WebM, Y4m};
        let (name, id, encoders, containers): (_, _, &[_], &[_]) = match self {
            Self::H264 => (
                "H.264",
                Id::H264,
                &["libx264", "libopenh264"],
                &[Mp4, Mov, Mkv, Ts, Nut],
            ),
            Self::Hevc => ("HEVC", Id::HEVC, &["libx265"], &[Mp4, Mov, Mkv, Ts, Nut]),
            Self::Vp8 => ("VP8", Id::VP8, &["libvpx"], &[Mkv, WebM, Nut]),
            Self::Vp9 => ("VP9", Id::VP9, &["libvpx-vp9"], &[Mp4, Mkv, WebM, Nut]),
            Self::Av1 => ("AV1", Id::AV1, &["libaom-av1"], &[Mp4, Mkv, WebM]),
            Self::Prores => ("ProRes", Id::PRORES, &["prores_ks"], &[Mov, Mkv]),
            Self::Ffv1 => ("FFV1", Id::FFV1, &["ffv1"], &[Mkv, Nut]),
            Self::Mjpeg => ("Motion JPEG", Id::MJPEG, &["mjpeg"], &[Mov, Mkv, Nut]),
            Self::Raw => ("raw video", Id::RAWVIDEO, &["rawvideo"], &[Nut, Y4m]),
        };
        CodecInfo {
            name,
            id,
            encoders,
            containers,
        }
    }

    pub(crate) fn of(id: Id) -> Option<Self> {
        Self::NAMES
            .iter()
            .map(|named| named.0)
            .find(|codec| codec.info().id == id)
    }

    pub(crate) fn encoder(self, container: Container) -> Result<ffmpeg::Codec> {
        match container {
            Container::Y4m => encoder("wrapped_avframe"),
            _ => (self
                .info()
                .encoders
                .iter()
                .find_map(|name| encoder(name).ok()))
            .with_context(|| format!("this build of FFmpeg has no {self} encoder")),
        }
    }

    pub fn fits(self, container: Container) -> bool {
        self.info().containers.contains(&container)
    }

    pub fn is_lossless(self) -> bool {
        matches!(self, Self::Ffv1 | Self::Raw)
    }

    /// The encoder's options, as `name=value` with spaces between them.
    pub(crate) fn options(self, encoder: &str, encoding: &EncodeOptions) -> String {
        let scale = |worst: f64, best: f64| {
            (worst + (best - worst) * f64::from(encoding.quality) / 100.0).round()
        };
        let (effort, vpx_effort) = match encoding.is_live {
            true => (
                "preset=superfast tune=zerolatency",
                "deadline=realtime cpu-used=8 lag-in-frames=0",
            ),
            false => ("preset=fast", "deadline=good cpu-used=4"),
        };
        let fixed = |level: f64| format!("crf={level} qmin={level} qmax={level}");
        match self {
            // It has no constant quality, so its quantiser is fixed.
            Self::H264 if encoder == "libopenh264" => {
                format!("qmin={0} qmax={0} b=200M profile=high", scale(48.0, 12.0))
            }
            Self::H264 => format!("crf={} {effort}", scale(48.0, 10.0)),
            Self::Hevc => format!("crf={} {effort} a53cc=1", scale(50.0, 11.0)),
            // Hidden frames would put its alpha out of step.
            Self::Vp8 => format!(
                "{} b=1G auto-alt-ref=0 {vpx_effort}",
                fixed(scale(63.0, 2.0))
            ),
            Self::Vp9 => format!("{} b=0 row-mt=1 {vpx_effort}", fixed(scale(63.0, 2.0))),
            Self::Av1 => format!("crf={} b=0 row-mt=1 cpu-used=8", scale(63.0, 4.0)),
            Self::Mjpeg => format!("qmin={0} qmax={0}", scale(8.0, 1.0)),
            Self::Prores => "vendor=apl0".into(),
            Self::Ffv1 | Self::Raw => String::new(),
        }
    }
}

pub(crate) fn encoder(name: &str) -> Result<ffmpeg::Codec> {
    ffmpeg::encoder::find_by_name(name)
        .with_context(|| format!("this build of FFmpeg has no {name} encoder"))
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.info().name)
    }
}
