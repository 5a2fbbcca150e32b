//! The kinds of file that can be written.

use std::fmt;
use std::path::Path;

use anyhow::Result;

use crate::cli::usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Mp4,
    Mov,
    Mkv,
    WebM,
    Ts,
    Gif,
    Png,
    Jpeg,
}

impl Container {
    /// By the name's ending.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "mp4" | "m4v" => Self::Mp4,
            "mov" => Self::Mov,
            "mkv" => Self::Mkv,
            "webm" => Self::WebM,
            "ts" => Self::Ts,
            "gif" => Self::Gif,
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            _ => return None,
        })
    }

    pub fn of_output(path: &Path) -> Result<Self> {
        Self::of(path).ok_or_else(|| {
            let endings = ".mp4, .mov, .mkv, .webm, .ts, .gif, .png or .jpg";
            usage!(
                "{} must end in {endings}, or in / for a folder",
                path.display()
            )
        })
    }

    /// `None` for pictures.
    pub fn muxer(self) -> Option<&'static str> {
        match self {
            Self::Mp4 => Some("mp4mux"),
            Self::Mov => Some("qtmux"),
            Self::Mkv => Some("matroskamux"),
            Self::WebM => Some("webmmux"),
            Self::Ts => Some("mpegtsmux"),
            Self::Gif | Self::Png | Self::Jpeg => None,
        }
    }

    /// Whether the muxer takes a stream with these caps.
    pub fn holds(self, caps: &gst::Caps) -> bool {
        let factory = self.muxer().and_then(gst::ElementFactory::find);
        let templates = factory
            .into_iter()
            .flat_map(|factory| factory.static_pad_templates());
        let mut inputs =
            templates.filter(|template| template.direction() == gst::PadDirection::Sink);
        inputs.any(|template| template.caps().can_intersect(caps))
    }

    pub fn is_still(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    pub fn is_quicktime(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov)
    }

    pub fn is_matroska(self) -> bool {
        matches!(self, Self::Mkv | Self::WebM)
    }

    pub fn audio_encoder(self) -> &'static str {
        match self {
            Self::WebM => "opusenc bitrate=192000",
            _ => "avenc_aac bitrate=256000",
        }
    }
}

impl fmt::Display for Container {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WebM => formatter.write_str("WebM"),
            _ => formatter.write_str(&format!("{self:?}").to_uppercase()),
        }
    }
}
