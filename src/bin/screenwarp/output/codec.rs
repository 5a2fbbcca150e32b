//! The video codecs, and their encoders' settings.
//!
//! MPEG-2 and MPEG-4 are left out: in GStreamer 1.22.0 their encoders fail or garble timestamps.

use std::fmt;

use super::container::Container;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Codec {
    #[value(alias = "avc")]
    H264,
    #[value(alias = "h265")]
    Hevc,
    Vp8,
    Vp9,
    Av1,
    Prores,
    Ffv1,
    Mjpeg,
}

pub struct Facts {
    name: &'static str,
    /// The caps of its streams.
    pub caps: &'static str,
    pub encoder: &'static str,
    pub parser: Option<&'static str>,
    containers: &'static [Container],
    pub interlaces: bool,
    /// Whether a side with halved chroma must be even.
    pub needs_even_size: bool,
}

/// What the settings of an encoder depend on.
pub struct Tuning<'a> {
    /// From 0 to 100.
    pub quality: u8,
    pub is_live: bool,
    /// `Some(true)` if interlaced with the top field first.
    pub top_field_first: Option<bool>,
    pub prores_variant: &'a str,
}

impl Codec {
    pub fn facts(self) -> Facts {
        use Container::{Mkv, Mov, Mp4, Ts, WebM};
        let facts = |name, caps, encoder, parser, containers: &'static [_]| Facts {
            name,
            caps,
            encoder,
            parser,
            containers,
            interlaces: matches!(self, Self::H264 | Self::Prores | Self::Ffv1),
            needs_even_size: matches!(self, Self::H264 | Self::Hevc),
        };
        match self {
            Self::H264 => facts(
                "H.264",
                "video/x-h264",
                "x264enc",
                Some("h264parse"),
                &[Mp4, Mov, Mkv, Ts],
            ),
            Self::Hevc => facts(
                "HEVC",
                "video/x-h265",
                "x265enc",
                Some("h265parse"),
                &[Mp4, Mov, Mkv, Ts],
            ),
            Self::Vp8 => facts("VP8", "video/x-vp8", "vp8enc", None, &[Mkv, WebM]),
            Self::Vp9 => facts(
                "VP9",
                "video/x-vp9",
                "vp9enc",
                Some("vp9parse"),
                &[Mp4, Mkv, WebM],
            ),
            Self::Av1 => facts(
                "AV1",
                "video/x-av1",
                "av1enc",
                Some("av1parse"),
                &[Mp4, Mkv, WebM],
            ),
            Self::Prores => facts(
                "ProRes",
                "video/x-prores",
                "avenc_prores_ks",
                None,
                &[Mov, Mkv],
            ),
            Self::Ffv1 => facts("FFV1", "video/x-ffv", "avenc_ffv1", None, &[Mkv]),
            Self::Mjpeg => facts("Motion JPEG", "image/jpeg", "jpegenc", None, &[Mov, Mkv]),
        }
    }

    pub fn of(caps: &gst::Caps) -> Option<Self> {
        let mut all = <Self as clap::ValueEnum>::value_variants().iter().copied();
        all.find(|codec| {
            codec
                .facts()
                .caps
                .parse()
                .is_ok_and(|own: gst::Caps| own.can_intersect(caps))
        })
    }

    pub fn check_fit(self, container: Container) -> anyhow::Result<()> {
        anyhow::ensure!(self.fits(container), "{container} cannot hold {self}");
        Ok(())
    }

    pub fn fits(self, container: Container) -> bool {
        self.facts().containers.contains(&container)
    }

    /// The encoder's name and properties.
    pub fn description(self, tuning: &Tuning) -> String {
        let scale = |worst: f64, best: f64| {
            (worst + (best - worst) * f64::from(tuning.quality) / 100.0).round()
        };
        let threads = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(16);
        let field_order = match tuning.top_field_first {
            Some(true) => "tt",
            Some(false) => "bb",
            None => "progressive",
        };
        let pace = match tuning.is_live {
            true => "speed-preset=superfast tune=zerolatency",
            false => "speed-preset=fast tune=0",
        };
        let vpx_pace = match tuning.is_live {
            true => "deadline=1 cpu-used=8",
            false => "deadline=1000000 cpu-used=4",
        };
        let settings = match self {
            // With a buffer, the default bit rate would be a ceiling.
            Self::H264 => format!(
                "pass=qual quantizer={} vbv-buf-capacity=0 {pace}",
                scale(48.0, 10.0)
            ),
            Self::Hevc => format!(
                "option-string=crf={}:log-level=none log-level=none {pace}",
                scale(50.0, 11.0)
            ),
            // With a lag, GStreamer 1.22.0 loses the last frames.
            Self::Vp8 | Self::Vp9 => format!(
                "end-usage=cq target-bitrate=1000000000 cq-level={level} min-quantizer={level} max-quantizer={level} \
                 threads={threads} lag-in-frames=0 {vpx_pace} {}",
                if self == Self::Vp9 { "row-mt=true" } else { "" },
                level = scale(63.0, 2.0),
            ),
            Self::Av1 => format!(
                "end-usage=q min-quantizer={level} max-quantizer={level} cpu-used=8 row-mt=true threads={threads}",
                level = scale(63.0, 4.0),
            ),
            Self::Prores => {
                let flags = if tuning.top_field_first.is_some() {
                    "flags=ildct"
                } else {
                    ""
                };
                format!(
                    "profile={} threads=auto field-order={field_order} {flags}",
                    tuning.prores_variant
                )
            }
            Self::Ffv1 => format!("threads=auto field-order={field_order}"),
            Self::Mjpeg => format!("quality={}", scale(60.0, 100.0)),
        };
        format!("{} {settings}", self.facts().encoder)
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.facts().name)
    }
}
