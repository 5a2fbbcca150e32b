//! The things that are timed. Each call does a round of frames, and returns seconds per frame.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use gst::prelude::*;
use gst_controller::prelude::*;

use crate::support::picture::{Picture, caps};
use crate::support::rig::{Rig, seconds};

/// Radians, one for each frame of a round.
const ANGLES: [f64; 5] = [1.0, 2.0, 3.0, 4.0, 5.0];

pub type Contender = Box<dyn FnMut() -> f64>;

#[derive(Clone, Copy)]
pub struct Video {
    pub format: &'static str,
    pub width: usize,
    pub height: usize,
}

impl Video {
    pub fn hd(format: &'static str) -> Self {
        Self {
            format,
            width: 1920,
            height: 1080,
        }
    }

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
fn through(mut harness: gst_check::Harness, video: Video) -> Contender {
    let buffer = video.buffer();
    per_frame(move |angle| {
        let mut frame = buffer.copy();
        frame.make_mut().set_pts(seconds(angle));
        harness.push_and_pull(frame).unwrap();
    })
}

/// The angle sweeps through the round's, unless `properties` set a speed.
pub fn screenwarp(video: Video, properties: &str) -> Contender {
    let rig = Rig::new(&format!("speed=1 {properties}"), &video.caps());
    through(rig.harness, video)
}

pub fn stock_twirl(video: Video) -> Contender {
    let mut harness = gst_check::Harness::new_parse("videoconvert ! twirl radius=1 ! videoconvert");
    harness.set_caps(video.caps(), video.caps());
    let twirl = harness.find_element("twirl").unwrap();
    let source = gst_controller::InterpolationControlSource::new();
    source.set_mode(gst_controller::InterpolationMode::Linear);
    for angle in ANGLES {
        source.set(seconds(angle), angle);
    }
    let binding = gst_controller::DirectControlBinding::new_absolute(&twirl, "angle", &source);
    twirl.add_control_binding(&binding).unwrap();
    through(harness, video)
}

pub fn plain_copy(video: Video) -> Contender {
    let from = video.buffer().into_mapped_buffer_readable().unwrap();
    let mut to = from.to_vec();
    per_frame(move |_| std::hint::black_box(&mut to).copy_from_slice(&from))
}

pub fn opencv(video: Video, interpolation: &str, threads: usize, avx2_only: bool) -> Contender {
    let python = std::env::var_os("PYTHON").unwrap_or("python3".into());
    let mut command = Command::new(python);
    command.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/benches/opencv_remap.py"
    ));
    if avx2_only {
        command
            .env("OPENCV_CPU_DISABLE", "AVX512-SKX,AVX512-ICL")
            .env("OPENCV_IPP", "avx2");
    }
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = move |line: &str| {
        writeln!(child.stdin.as_mut().unwrap(), "{line}").unwrap();
        let answer = answers
            .next()
            .expect("OpenCV did not answer; `make bench` installs it");
        answer.unwrap()
    };

    let Video {
        format,
        width,
        height,
    } = video;
    let angles = ANGLES.map(|angle| angle.to_string()).join(" ");
    let version = ask(&format!(
        "case {format} {width} {height} {interpolation} {threads} {angles}"
    ));
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| println!("OpenCV {version}"));
    Box::new(move || ask("run").parse().unwrap())
}
