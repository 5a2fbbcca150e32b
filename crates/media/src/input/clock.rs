//! Puts the packets of a file on one timeline, though a broadcast's clock can jump.

use std::collections::HashMap;
use std::ops::Range;

use ffmpeg::Rescale;
use ffmpeg::codec::Id;
use ffmpeg::ffi;
use ffmpeg::format::stream::Stream;
use ffmpeg::media::Type;
use ffmpeg::packet::Mut;

use crate::packet::{NANOSECOND, Packet};
use crate::time::{FALLBACK_RATE, MILLISECOND, Nanos, SECOND, frame_time, rate};

/// In a broadcast, a greater step back or forward is a new clock and not a gap.
const STEPS: Range<Nanos> = -100 * MILLISECOND..10 * SECOND;

/// About 70 years, which leaves room for sums.
pub const MAX_TIME: Nanos = Nanos::MAX / 4;

#[derive(Default)]
pub struct Clock {
    pub can_jump: bool,
    /// Whether audio or video is missing where a new recording would not start.
    pub has_gap: bool,
    /// By track: when its next packet is due, and the correction that its last one got.
    pub tracks: HashMap<usize, [Nanos; 2]>,
    /// What makes up for the jumps so far.
    correction: Nanos,
    /// The time of the first video packet, and how many packets have had that time, until one has another.
    first_video: Option<(Option<Nanos>, i64)>,
}

impl Clock {
    /// Whether all video packets so far have stated the same time, as in some test streams.
    pub fn is_stuck(&self) -> bool {
        matches!(self.first_video, Some((Some(_), 2..)))
    }

    /// Spreads packets that all state one time out at the fallback rate.
    fn unstick(&mut self, packet: &ffmpeg::Packet, times: &mut [Option<Nanos>; 2]) {
        let (first, count) = self.first_video.get_or_insert((times[0], 0));
        first.take_if(|first| times[0] != Some(*first) || packet.duration() > 0);
        if let Some(first) = first {
            *times = [Some(*first + frame_time(*count, FALLBACK_RATE)); 2];
            *count += 1;
        }
    }

    pub fn timed(&mut self, mut packet: ffmpeg::Packet, stream: &Stream) -> Packet {
        let (medium, id) = (stream.parameters().medium(), stream.parameters().id());
        let mut times = [packet.pts(), packet.dts()].map(|ticks| nanos(stream, ticks?));
        let last = self.tracks.get(&packet.stream()).copied();
        packet.set_duration(nanos(stream, packet.duration()).unwrap_or(0).max(0));
        packet.set_time_base(NANOSECOND);
        if medium == Type::Video && stream.avg_frame_rate().0 == 0 {
            self.unstick(&packet, &mut times);
        }
        if medium == Type::Data && times[0].is_some() {
            // SAFETY: it is ours. With a transport stream's old id, FFmpeg can write KLV without its time.
            unsafe { ffi::av_packet_free_side_data(packet.as_mut_ptr()) };
        }
        // FFmpeg times the packets within one of the container's by the first rate that it has seen.
        if let Some(duration) = adts_duration(&packet).filter(|_| id == Id::AAC) {
            packet.set_duration(duration);
            if let Some([due, correction]) = last.filter(|_| packet.position() < 0) {
                times = [Some(due - correction); 2];
            }
        }
        let correction = match (times[1], last, medium) {
            (Some(dts), Some(last), Type::Video | Type::Audio) if self.can_jump => {
                self.follow(&packet, medium, dts, last)
            }
            _ => self.correction,
        };
        let [pts, dts] = times.map(|time| Some(time? + correction));
        // A decoder makes up missing times for pictures. A muxer needs them for all else.
        let guess = dts.or(pts).or_else(|| match medium {
            Type::Audio => Some(last?[0]),
            _ => self.tracks.values().map(|times| times[0]).max(),
        });
        let guess = guess.or(Some(0)).filter(|_| medium != Type::Video);
        packet.set_pts(pts.or(guess));
        packet.set_dts(dts.or(guess));
        if let Some(dts) = packet.dts() {
            let due = (dts + packet.duration()).min(MAX_TIME);
            self.tracks.insert(packet.stream(), [due, correction]);
        }
        Packet(packet)
    }

    /// Returns the correction for a packet that states `dts`.
    fn follow(
        &mut self,
        packet: &ffmpeg::Packet,
        medium: Type,
        dts: Nanos,
        [due, own]: [Nanos; 2],
    ) -> Nanos {
        let step = dts + self.correction - due;
        // A track's last packets before a jump can come after another track's first behind it.
        if step.abs() > SECOND / 2
            && own != self.correction
            && (dts + own - due).abs() < -STEPS.start
        {
            return own;
        }
        match medium {
            _ if !STEPS.contains(&step) => self.correction = due - dts,
            Type::Video => {
                self.has_gap |=
                    !packet.is_key() && step > packet.duration().max(20 * MILLISECOND) / 2
            }
            _ => self.has_gap |= step > -STEPS.start,
        }
        self.correction
    }
}

/// `None` unless the packet starts with AAC's own header.
fn adts_duration(packet: &ffmpeg::Packet) -> Option<Nanos> {
    const RATES: [i32; 12] = [
        96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000,
    ];
    let &[0xff, 0xf0..=0xff, format, _, _, _, blocks, ..] = packet.data()? else {
        return None;
    };
    let rate = rate(*RATES.get(usize::from(format >> 2 & 0xf))?, 1);
    Some(frame_time(1024 * i64::from(1 + (blocks & 3)), rate))
}

pub fn nanos(stream: &Stream, ticks: i64) -> Option<Nanos> {
    let time =
        (ticks != ffi::AV_NOPTS_VALUE).then(|| ticks.rescale(stream.time_base(), NANOSECOND));
    time.filter(|time| (-MAX_TIME..MAX_TIME).contains(time))
}
