//! Picks the codec and pixel format that lose least, and builds the elements that encode to them.

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoColorMatrix, VideoColorPrimaries, VideoColorRange, VideoColorimetry};
use gst_video::{VideoFieldOrder, VideoFormat, VideoFormatInfo, VideoInfo};

use super::codec::{Codec, Tuning};
use super::container::Container;
use crate::cli::Encoding;
use crate::pipeline;

const PRORES_VARIANTS: [&str; 6] = ["proxy", "lt", "standard", "hq", "4444", "4444xq"];

/// What is to be encoded.
pub struct Subject<'a> {
    /// Of the frames.
    pub caps: &'a gst::Caps,
    /// The depth, chroma and alpha to keep.
    pub format: VideoFormat,
    /// The caps that it was stored with.
    pub stored: Option<&'a gst::Caps>,
    pub is_live: bool,
}

struct Candidate {
    codec: Codec,
    format: VideoFormatInfo,
    size: [u32; 2],
    losses: Vec<String>,
}

/// From raw frames to what the muxer takes.
pub fn chain(
    subject: &Subject,
    container: Container,
    encoding: Encoding,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<gst::Element>> {
    let info = VideoInfo::from_caps(subject.caps)?;
    let Candidate {
        codec,
        format,
        size,
        losses,
    } = choose(subject, &info, container, encoding.codec, warn)?;
    for loss in losses {
        warn(format!("{codec} in {container} cannot keep {loss}"));
    }

    let mut caps = gst::Caps::builder("video/x-raw")
        .field("format", format.name())
        .build();
    let fields = caps.make_mut();
    // Only a transport stream can change size on the way.
    if container != Container::Ts || size != [info.width(), info.height()] {
        fields.set("width", size[0] as i32);
        fields.set("height", size[1] as i32);
        fields.set("pixel-aspect-ratio", info.par());
    }
    let colorimetry = colorimetry(&info, codec);
    if format.is_yuv() {
        fields.set("colorimetry", colorimetry.to_string());
    }

    let stored = subject
        .stored
        .and_then(|caps| caps.structure(0)?.get::<&str>("variant").ok());
    let is_444 = format.w_sub()[1] == 0;
    let variants = if is_444 {
        &PRORES_VARIANTS[4..]
    } else {
        &PRORES_VARIANTS[..4]
    };
    let prores_variant = variants.iter().find(|variant| Some(**variant) == stored);
    let prores_variant = prores_variant.unwrap_or(if is_444 { &"4444" } else { &"hq" });
    let tuning = Tuning {
        quality: encoding.quality,
        is_live: subject.is_live,
        top_field_first: info
            .is_interlaced()
            .then(|| info.field_order() != VideoFieldOrder::BottomFieldFirst),
        prores_variant,
    };

    let mut chain = pipeline::converter(subject.caps, &caps)?;
    let mut labels = gst::Structure::new_empty("labels");
    if codec == Codec::Prores {
        labels.set("variant", prores_variant);
    }
    if codec == Codec::Vp9 {
        // Without one, `mp4mux` 1.22.0 crashes.
        let site = subject
            .caps
            .structure(0)
            .and_then(|fields| fields.get::<&str>("chroma-site").ok());
        labels.set("chroma-site", site.unwrap_or("mpeg2"));
    }
    if let Some(name) = vp9_name(&colorimetry).filter(|_| codec == Codec::Vp9) {
        chain.push(relabel(
            gst::Structure::builder("labels")
                .field("colorimetry", name)
                .build(),
        )?);
        labels.set("colorimetry", colorimetry.to_string());
    }
    chain.push(pipeline::element(&codec.description(&tuning))?);
    chain.extend(codec.facts().parser.map(pipeline::element).transpose()?);
    if codec == Codec::Hevc && container.is_quicktime() {
        // The only form that Apple's players open.
        chain.push(pipeline::element(
            "capsfilter caps=\"video/x-h265,stream-format=hvc1\"",
        )?);
    }
    // What the muxer must know, and the encoder does not say.
    chain.push(relabel(labels)?);
    Ok(chain)
}

/// An element that sets the fields of `labels` in the caps that pass it.
fn relabel(labels: gst::Structure) -> Result<gst::Element> {
    let element = pipeline::element("identity")?;
    pipeline::change_caps(
        &element.static_pad("src").context("no source pad")?,
        move |fields| {
            labels
                .iter()
                .for_each(|(name, value)| fields.set_value(name, value.clone()));
        },
    );
    Ok(element)
}

/// `vp9enc` marks the matrix only if the whole colorimetry has one of these names.
fn vp9_name(colorimetry: &VideoColorimetry) -> Option<&'static str> {
    match (colorimetry.range(), colorimetry.matrix()) {
        (VideoColorRange::Range16_235, VideoColorMatrix::Bt601) => Some("bt601"),
        (VideoColorRange::Range16_235, VideoColorMatrix::Bt709) => Some("bt709"),
        (VideoColorRange::Range16_235, VideoColorMatrix::Bt2020) => Some("bt2020"),
        _ => None,
    }
}

fn choose(
    subject: &Subject,
    info: &VideoInfo,
    container: Container,
    wanted: Option<Codec>,
    warn: &mut dyn FnMut(String),
) -> Result<Candidate> {
    use Codec::{Av1, Ffv1, H264, Hevc, Prores, Vp9};
    if let Some(codec) = wanted {
        codec.check_fit(container)?;
        return Candidate::new(codec, subject, info, container);
    }
    let own = subject.stored.and_then(Codec::of);
    let is_deep = VideoFormatInfo::from_format(subject.format).depth()[0] > 8;
    let usual = if is_deep {
        [Hevc, Vp9, H264]
    } else {
        [H264, Vp9, Hevc]
    };
    // AV1 encodes far too slowly to be anyone's default.
    let codecs = own
        .filter(|codec| *codec != Av1)
        .into_iter()
        .chain(usual)
        .chain([Ffv1, Prores]);
    let codecs = codecs.filter(|codec| codec.fits(container));
    let best = codecs
        .map(|codec| Candidate::new(codec, subject, info, container))
        .min_by_key(|candidate| {
            candidate
                .as_ref()
                .map_or(usize::MAX, |found| found.losses.len())
        })
        .with_context(|| format!("{container} holds no video"))??;

    if let Some(stored) = subject.stored.filter(|_| own != Some(best.codec)) {
        let why = match own {
            None => format!(
                "there is no dependable encoder for {}",
                stored.structure(0).map_or("it", |fields| fields.name())
            ),
            Some(Av1) => "AV1 encodes too slowly (--codec av1 insists)".into(),
            Some(own) if !own.fits(container) => format!("{container} cannot hold {own}"),
            Some(own) => match Candidate::new(own, subject, info, container) {
                Ok(rejected) => format!("{own} would lose {}", rejected.losses.join(" and ")),
                Err(error) => error.to_string(),
            },
        };
        warn(format!(
            "the video is encoded as {}, since {why}",
            best.codec
        ));
    }
    Ok(best)
}

impl Candidate {
    fn new(
        codec: Codec,
        subject: &Subject,
        info: &VideoInfo,
        container: Container,
    ) -> Result<Self> {
        let facts = codec.facts();
        let input = pipeline::element(facts.encoder)?
            .static_pad("sink")
            .context("no sink pad")?;
        let template = input.pad_template_caps();
        let source = VideoFormatInfo::from_format(subject.format);
        let format = formats(&template)
            .filter(|format| format.is_yuv() || codec == Codec::Ffv1)
            .min_by_key(|format| (losses(&source, format).len(), distance(&source, format)))
            .with_context(|| format!("{} takes no known format", facts.encoder))?;

        let mut losses = losses(&source, &format);
        let halved = [
            format.w_sub()[1],
            format.h_sub()[1] + u32::from(info.is_interlaced()),
        ];
        let whole = [info.width(), info.height()];
        let size = [0, 1].map(|axis| match facts.needs_even_size {
            true => whole[axis].next_multiple_of(1 << halved[axis]),
            false => whole[axis],
        });
        if size != whole {
            losses.push(format!(
                "the odd size, so the picture is scaled to {}x{}",
                size[0], size[1]
            ));
        }
        if info.is_interlaced() && !facts.interlaces {
            losses.push("the interlacing".into());
        }
        let mut fields = subject.caps.iter();
        let has_hdr_data = fields.any(|fields| {
            fields.has_field("mastering-display-info") || fields.has_field("content-light-level")
        });
        if has_hdr_data && codec != Codec::Hevc && !container.is_matroska() {
            losses.push("the HDR mastering data".into());
        }
        Ok(Self {
            codec,
            format,
            size,
            losses,
        })
    }
}

fn formats(caps: &gst::Caps) -> impl Iterator<Item = VideoFormatInfo> {
    let names = caps
        .iter()
        .flat_map(|fields| match fields.get::<gst::List>("format") {
            Ok(list) => list.to_vec(),
            Err(_) => fields.value("format").into_iter().cloned().collect(),
        });
    names
        .filter_map(|name| name.get::<&str>().ok()?.parse().ok())
        .map(VideoFormatInfo::from_format)
}

fn losses(from: &VideoFormatInfo, to: &VideoFormatInfo) -> Vec<String> {
    let coarser =
        to.is_gray() || to.w_sub()[1] > from.w_sub()[1] || to.h_sub()[1] > from.h_sub()[1];
    let losses = [
        (
            from.has_alpha() && !to.has_alpha(),
            "the alpha channel".into(),
        ),
        (
            from.depth()[0] > to.depth()[0],
            format!("the bit depth of {}", from.depth()[0]),
        ),
        (coarser && !from.is_gray(), "the chroma resolution".into()),
    ];
    losses
        .into_iter()
        .filter_map(|(is_lost, what)| is_lost.then_some(what))
        .collect()
}

/// How unlike two formats are; what matters more comes first.
fn distance(from: &VideoFormatInfo, to: &VideoFormatInfo) -> (bool, u32, bool, u32) {
    let coarseness = |format: &VideoFormatInfo| match format.is_gray() {
        true => 3,
        false => format.w_sub()[1] + format.h_sub()[1],
    };
    (
        from.has_alpha() != to.has_alpha(),
        from.depth()[0].abs_diff(to.depth()[0]),
        from.is_rgb() != to.is_rgb(),
        coarseness(from).abs_diff(coarseness(to)),
    )
}

/// The frames' own, if they are YUV and the codec can say so.
fn colorimetry(info: &VideoInfo, codec: Codec) -> VideoColorimetry {
    let own = info.colorimetry();
    let (range, matrix) = match own.primaries() {
        _ if codec == Codec::Mjpeg => (VideoColorRange::Range0_255, VideoColorMatrix::Bt601),
        _ if info.is_yuv() => (own.range(), own.matrix()),
        VideoColorPrimaries::Bt2020 => (VideoColorRange::Range16_235, VideoColorMatrix::Bt2020),
        _ => (VideoColorRange::Range16_235, VideoColorMatrix::Bt709),
    };
    VideoColorimetry::new(range, matrix, own.transfer(), own.primaries())
}
