//! `screenwarp render` against the same transcode without the warp.

mod race;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const ROUNDS: usize = 5;

/// Moving shapes with grain, which is about as hard to encode as a camera's picture.
const CLIP: &str = "-v error -f lavfi -i testsrc2=size=1920x1080:rate=30:duration=3 -f lavfi -i sine=duration=3 \
                    -vf noise=alls=6:allf=t -pix_fmt yuv420p -crf 21 -preset veryfast clip.mp4";

/// With the encoder settings that `render` uses by default.
const TRANSCODE: &str = "--quiet filesrc location=clip.mp4 ! qtdemux name=in \
                         in.video_0 ! queue ! avdec_h264 ! queue \
                         ! x264enc pass=qual quantizer=18 vbv-buf-capacity=0 speed-preset=fast \
                         ! mp4mux name=out ! filesink location=out.mp4 \
                         in.audio_0 ! queue max-size-time=0 ! out.";

fn seconds(folder: &Path, program: &str, arguments: &str) -> f64 {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .stderr(Stdio::null());
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed().as_secs_f64()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    seconds(folder, "ffmpeg", CLIP);
    println!("A render's time over a plain transcode's, for 3 s of 1080p H.264 on all cores:");
    for effect in ["--rotation 3", "--speed 1", "--preset dream"] {
        let render = format!("render clip.mp4 -o out.mp4 --force --backend cpu {effect}");
        race::race(
            effect,
            ROUNDS,
            || seconds(folder, env!("CARGO_BIN_EXE_screenwarp"), &render),
            || seconds(folder, "gst-launch-1.0", TRANSCODE),
        );
    }
}
