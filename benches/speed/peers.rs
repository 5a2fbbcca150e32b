//! What the element is timed against.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use gst::prelude::*;
use gst_controller::prelude::*;

use crate::contender::{ANGLES, Contender, Video, per_frame, through};
use crate::support::rig::seconds;

pub const WAVE: &str = "p+vec2f(0.02*amount*sin(TAU*(frequency*p.y-phase)),0)";

/// `description` is an element and its properties. `animated` goes through a hundredth of the angles
/// on top of its default, which makes the element work its map out for each frame.
pub fn stock(video: Video, description: &str, animated: &str) -> Contender {
    let mut harness =
        gst_check::Harness::new_parse(&format!("videoconvert ! {description} ! videoconvert"));
    harness.set_caps(video.caps(), video.caps());
    let element = harness
        .find_element(description.split(' ').next().unwrap())
        .unwrap();
    let source = gst_controller::InterpolationControlSource::new();
    source.set_mode(gst_controller::InterpolationMode::Linear);
    for angle in ANGLES {
        source.set(
            seconds(angle),
            element.property::<f64>(animated) + angle / 100.0,
        );
    }
    let binding = gst_controller::DirectControlBinding::new_absolute(&element, animated, &source);
    element.add_control_binding(&binding).unwrap();
    through(harness, video)
}

/// The wave of [`WAVE`] in FFmpeg's `geq`, less what the program takes with no filter.
pub fn geq() -> Contender {
    let source = "p(X+0.02*W*sin(2*PI*(6*((Y+0.5)/H-0.5)-T)),Y)";
    let time = |filter: &str| {
        let arguments =
            "-v error -filter_threads 1 -f lavfi -i testsrc2=size=1920x1080:duration=0.08 -vf";
        let (mut ffmpeg, start) = (Command::new("ffmpeg"), Instant::now());
        ffmpeg
            .args(arguments.split(' '))
            .args([filter, "-f", "null", "-"]);
        assert!(ffmpeg.status().unwrap().success());
        start.elapsed().as_secs_f64() / 2.0
    };
    Box::new(move || time(&format!("geq='{source}'")) - time("null"))
}

pub fn plain_copy(video: Video) -> Contender {
    let from = video.buffer().into_mapped_buffer_readable().unwrap();
    let mut to = from.to_vec();
    per_frame(move |_| std::hint::black_box(&mut to).copy_from_slice(&from))
}

pub fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn python(script: &str) -> Command {
    let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    command
        .arg("-B")
        .arg(format!("{}/benches/{script}", env!("CARGO_MANIFEST_DIR")));
    command
}

pub fn opencv(video: Video, interpolation: &str, threads: usize, avx2_only: bool) -> Contender {
    let mut command = python("opencv_remap.py");
    if avx2_only {
        command
            .env("OPENCV_CPU_DISABLE", "AVX512-SKX,AVX512-ICL")
            .env("OPENCV_IPP", "avx2");
    }
    remap(command, (video, ANGLES), interpolation, threads)
}

/// With the same map for every frame.
pub fn opencv_still(video: Video, angle: f64) -> Contender {
    remap(
        python("opencv_remap.py"),
        (video, ANGLES.map(|_| angle)),
        "bilinear",
        1,
    )
}

pub fn ipp(video: Video, threads: usize) -> Contender {
    remap(python("ipp_remap.py"), (video, ANGLES), "bilinear", threads)
}

/// `command` speaks as `opencv_remap.py` describes.
fn remap(
    mut command: Command,
    (video, angles): (Video, [f64; ANGLES.len()]),
    interpolation: &str,
    threads: usize,
) -> Contender {
    #[expect(
        clippy::zombie_processes,
        reason = "it ends with its input, and we soon after"
    )]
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
            .expect("the peer did not answer; `make bench` installs it");
        answer.unwrap()
    };

    let Video {
        format,
        width,
        height,
    } = video;
    let angles = angles.map(|angle| angle.to_string()).join(" ");
    let version = ask(&format!(
        "case {format} {width} {height} {interpolation} {threads} {angles}"
    ));
    static LAST: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    if std::mem::replace(&mut *LAST.lock().unwrap(), version.clone()) != version {
        println!("{version}");
    }
    Box::new(move || ask("run").parse().unwrap())
}
