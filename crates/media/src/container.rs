//! The kinds of file that can be written, and what players accept in each.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use ffmpeg::codec::Id;
use ffmpeg::ffi;

use crate::usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Mp4,
    Mov,
    Mkv,
    WebM,
    Ts,
    Nut,
    Y4m,
    Gif,
    Png,
    Jpeg,
}

impl Container {
    /// By the name's extension.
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
            let extensions = ".mp4, .mov, .mkv, .webm, .ts, .gif, .png or .jpg";
            usage!("{} must end in {extensions}", path.display())
        })
    }

    pub fn is_still(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg)
    }

    /// Whether it holds a video codec, rather than pictures.
    pub fn is_movie(self) -> bool {
        !self.is_still() && self != Self::Gif
    }

    pub(crate) fn is_quicktime(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov)
    }

    pub(crate) fn is_matroska(self) -> bool {
        matches!(self, Self::Mkv | Self::WebM)
    }

    /// FFmpeg picks its muxer by such a name, and never opens it.
    pub(crate) fn file_name(self) -> String {
        format!("output.{self}")
    }

    /// Whether FFmpeg writes this codec into it, and players expect it there.
    pub(crate) fn holds(self, codec: Id) -> bool {
        use Id::*;
        let is_pcm = codec.name().starts_with("pcm_") && !codec.name().ends_with("_planar");
        let is_usual = matches!(codec, AAC | MP3 | MP2 | AC3 | EAC3 | DTS);
        match self {
            Self::Mp4 => is_usual || matches!(codec, ALAC | OPUS | FLAC | MOV_TEXT | DVD_SUBTITLE),
            Self::Mov => {
                is_usual
                    || matches!(
                        codec,
                        ALAC | AMR_NB | AMR_WB | ADPCM_IMA_QT | MOV_TEXT | EIA_608
                    )
                    || is_pcm && self.knows(codec)
            }
            Self::WebM => matches!(codec, OPUS | VORBIS | WEBVTT),
            Self::Ts => {
                is_usual
                    || matches!(
                        codec,
                        AAC_LATM | OPUS | TRUEHD | DVB_SUBTITLE | DVB_TELETEXT
                    )
                    || matches!(codec, SMPTE_KLV | TIMED_ID3 | BIN_DATA)
                    || codec.name() == "smpte_2038"
            }
            // The muxer knows these, and refuses them.
            Self::Mkv if matches!(codec, COOK | ATRAC3 | RA_288 | SIPR | AAC_LATM | MOV_TEXT) => {
                false
            }
            Self::Mkv | Self::Nut => self.knows(codec),
            _ => false,
        }
    }

    /// Whether FFmpeg has a name for this codec in it.
    pub(crate) fn knows(self, codec: Id) -> bool {
        let name = std::ffi::CString::new(self.file_name()).unwrap_or_default();
        // SAFETY: both take null.
        unsafe {
            let muxer = ffi::av_guess_format(std::ptr::null(), name.as_ptr(), std::ptr::null());
            ffi::avformat_query_codec(muxer, codec.into(), ffi::FF_COMPLIANCE_NORMAL) == 1
        }
    }

    /// The encoder for audio that cannot be copied, and the name of its codec.
    pub(crate) fn audio_encoder(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::WebM => Some(("libopus", "Opus")),
            _ => self.holds(Id::AAC).then_some(("aac", "AAC")),
        }
    }

    /// The codec that text subtitles are converted to.
    pub(crate) fn text_codec(self) -> Option<Id> {
        [Id::MOV_TEXT, Id::SUBRIP, Id::WEBVTT]
            .into_iter()
            .find(|&codec| self.holds(codec))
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
