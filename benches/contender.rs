//! Something to be timed. Each call does a round of frames, and returns seconds per frame.

use std::time::Instant;

use crate::support::picture::{Picture, caps};
use crate::support::rig::seconds;

/// Radians, one for each frame of a round.
pub const ANGLES: [f64; 5] = [1.0, 2.0, 3.0, 4.0, 5.0];

pub type Contender = Box<dyn FnMut() -> f64>;

#[derive(Clone, Copy)]
pub struct Video {
    pub format: &'static str,
    pub width: usize,
    pub height: usize,
}

impl Video {
    pub fn caps(self) -> gst::Caps {
        caps(self.format, self.width, self.height, "")
    }

    pub fn buffer(self) -> gst::Buffer {
        Picture::random(&self.caps(), 1).buffer()
    }
}

pub fn per_frame(mut frame: impl FnMut(f64) + 'static) -> Contender {
    Box::new(move || {
        let start = Instant::now();
        ANGLES.into_iter().for_each(&mut frame);
        start.elapsed().as_secs_f64() / ANGLES.len() as f64
    })
}

/// Sends frames whose stream time in seconds is the round's angle.
pub fn through(mut harness: gst_check::Harness, video: Video) -> Contender {
    let buffer = video.buffer();
    per_frame(move |angle| {
        let mut frame = buffer.copy();
        frame.make_mut().set_pts(seconds(angle));
        // A frame in GL memory is fetched only when it is read.
        harness
            .push_and_pull(frame)
            .unwrap()
            .map_readable()
            .unwrap();
    })
}
