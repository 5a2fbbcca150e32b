//! The clips' frames, fitted to the first clip and cross-faded.

use anyhow::Result;
use gst_video::{VideoInfo, VideoTransferFunction};

use super::Placed;
use super::overlap::{Part, Sequence, overlap};
use crate::input::Clip;
use crate::input::frames::Frames;
use crate::packet::{Packet, Packets, frame_time};
use crate::report::Log;

pub fn joined_frames(clips: &[Placed], caps: &gst::Caps, log: &Log) -> Result<Packets> {
    let (rate, model) = (clips[0].0.rate, VideoInfo::from_caps(caps)?);
    for (clip, _) in &clips[1..] {
        warn_of_losses(clip, &model, log)?;
    }
    let mut fit = caps.clone();
    for fields in fit.make_mut().iter_mut() {
        let kept = [
            "format",
            "width",
            "height",
            "pixel-aspect-ratio",
            "colorimetry",
        ];
        fields.filter_map_in_place(|name, value| {
            kept.contains(&name.as_str().as_str()).then_some(value)
        });
    }
    let parts = clips.iter().map(|(clip, span)| -> Part<gst::Buffer> {
        let (clip, fit, log) = (clip.clone(), fit.clone(), log.clone());
        let start = move || {
            let mut frames = Frames::open(&clip, Some(&fit), &log)?;
            let mut shown = frames.first.clone();
            Ok(Box::new((0..).map(move |index| {
                // Not quite the middle, so that equal rates never hang on a rounding.
                frames.at(
                    frame_time(index, rate) + frame_time(1, rate) / 3,
                    &mut shown,
                )?;
                Ok(shown.buffer.clone())
            })) as Sequence<_>)
        };
        (span.clone(), Box::new(start))
    });
    let is_deep = model.comp_depth(0) > 8;
    let frames = overlap(parts.collect(), move |first, second, share| {
        blend(first, &second, share, is_deep)
    });
    let caps = caps.clone();
    Ok(Box::new((0..).zip(frames).map(move |(index, buffer)| {
        Ok(Packet::new(
            &caps,
            buffer?,
            frame_time(index, rate)..frame_time(index + 1, rate),
        ))
    })))
}

/// Both frames have the same layout, so samples pair up whatever the format is.
fn blend(
    mut first: gst::Buffer,
    second: &gst::Buffer,
    share: f32,
    is_deep: bool,
) -> Result<gst::Buffer> {
    let mix = |from: f32, to: f32| from + (to - from) * share + 0.5;
    let (mut target, other) = (first.make_mut().map_writable()?, second.map_readable()?);
    if is_deep {
        for (from, to) in target.as_chunks_mut().0.iter_mut().zip(other.as_chunks().0) {
            *from = (mix(
                u16::from_le_bytes(*from).into(),
                u16::from_le_bytes(*to).into(),
            ) as u16)
                .to_le_bytes();
        }
    } else {
        for (from, to) in target.iter_mut().zip(other.iter()) {
            *from = mix((*from).into(), (*to).into()) as u8;
        }
    }
    drop(target);
    Ok(first)
}

fn warn_of_losses(clip: &Clip, model: &VideoInfo, log: &Log) -> Result<()> {
    let own = VideoInfo::from_caps(&Frames::open(clip, None, log)?.first.caps)?;
    let hdr_curve = |info: &VideoInfo| {
        Some(info.colorimetry().transfer()).filter(|curve| {
            matches!(
                curve,
                VideoTransferFunction::Smpte2084 | VideoTransferFunction::AribStdB67
            )
        })
    };
    for (is_lost, what) in [
        (own.comp_depth(0) > model.comp_depth(0), "bit depth"),
        (own.has_alpha() && !model.has_alpha(), "alpha channel"),
        (own.is_interlaced() && !model.is_interlaced(), "interlacing"),
        (
            hdr_curve(&own) != hdr_curve(model),
            "true brightness (HDR is not tone-mapped)",
        ),
    ] {
        if is_lost {
            log.warn(format!(
                "{} is fitted to the first clip, and loses its {what}",
                clip.path.display()
            ));
        }
    }
    Ok(())
}
