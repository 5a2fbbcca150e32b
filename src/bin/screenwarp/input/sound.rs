//! A clip's sound as plain numbers, for mixing.

use anyhow::Result;

use super::Clip;
use crate::packet::{Nanos, frame_count, peek};
use crate::report::Log;

pub const RATE: gst::Fraction = gst::Fraction::new_raw(48_000, 1);

pub type Stereo = [f32; 2];

pub fn float_caps() -> gst::Caps {
    let caps = gst::Caps::builder("audio/x-raw").field("format", "F32LE");
    caps.field("layout", "interleaved").build()
}

pub fn stereo_caps() -> gst::Caps {
    let mut caps = float_caps();
    caps.make_mut().set("rate", RATE.numer());
    caps.make_mut().set("channels", 2);
    caps
}

/// The first sound track from `start` on, with silence wherever it has nothing, for ever.
pub fn stereo(
    clip: &Clip,
    start: Nanos,
    log: &Log,
) -> Result<impl Iterator<Item = Result<Stereo>> + Send + use<>> {
    let stream = clip.streams.iter().find(|stream| stream.is_audio());
    let packets = stream.map(|stream| peek(clip.decode_audio(stream, &stereo_caps(), log)?));
    let (first, packets) = packets.transpose()?.flatten().unzip();
    let delay = first
        .and_then(|first| first.time)
        .map_or(0, |time| time - start);
    let samples = packets.into_iter().flatten().flat_map(|packet| {
        let bytes = packet.map(|packet| packet.buffer.into_mapped_buffer_readable().ok());
        match bytes {
            Ok(bytes) => {
                bytemuck::pod_collect_to_vec::<u8, Stereo>(bytes.as_deref().unwrap_or_default())
                    .into_iter()
                    .map(Ok)
                    .collect()
            }
            Err(error) => vec![Err(error)],
        }
    });
    let silence = || std::iter::repeat_with(|| Ok([0.0; 2]));
    let [late, early] = [delay, -delay].map(|time| frame_count(time.max(0), RATE) as usize);
    Ok(silence()
        .take(late)
        .chain(samples.skip(early))
        .chain(silence()))
}
