//! The clips' sound, cross-faded.

use anyhow::Result;

use super::Placed;
use super::overlap::{Part, Sequence, overlap};
use crate::input::frames::Frames;
use crate::input::sound::{self, Stereo};
use crate::packet::{Packet, Packets, frame_count, frame_time};
use crate::report::Log;

const SAMPLES_PER_PACKET: usize = 4800;

pub fn joined_sound(clips: &[Placed], log: &Log) -> Packets {
    let sample = |frame| frame_count(frame_time(frame, clips[0].0.rate), sound::RATE);
    let parts = clips.iter().map(|(clip, span)| -> Part<Stereo> {
        let (clip, log) = (clip.clone(), log.clone());
        let start = move || {
            let first_frame = Frames::open(&clip, None, &log)?.start;
            Ok(Box::new(sound::stereo(&clip, first_frame, &log)?) as Sequence<_>)
        };
        (sample(span.start)..sample(span.end), Box::new(start))
    });
    // Equal power, as the two sounds have nothing in common.
    let mut samples = overlap(parts.collect(), |first: Stereo, second, share| {
        let (incoming, outgoing) = (share * std::f32::consts::FRAC_PI_2).sin_cos();
        Ok([0, 1].map(|channel| outgoing * first[channel] + incoming * second[channel]))
    });
    let (caps, mut sent) = (sound::stereo_caps(), 0);
    Box::new(std::iter::from_fn(move || {
        let chunk: Result<Vec<Stereo>> = samples.by_ref().take(SAMPLES_PER_PACKET).collect();
        let packet = chunk.map(|chunk| {
            let start = frame_time(sent, sound::RATE);
            sent += chunk.len() as u64;
            let buffer =
                gst::Buffer::from_mut_slice(bytemuck::cast_slice::<_, u8>(&chunk).to_vec());
            (!chunk.is_empty())
                .then(|| Packet::new(&caps, buffer, start..frame_time(sent, sound::RATE)))
        });
        packet.transpose()
    }))
}
