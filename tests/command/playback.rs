//! What FFmpeg's libraries write, GStreamer plays.

use crate::sandbox::{HALF_TURN, Run, Sandbox, mean_error};

/// Every frame, and the number of samples of audio.
fn play(sandbox: &Sandbox, file: &str) -> (Vec<u8>, usize) {
    let line = format!(
        "filesrc location={file} ! decodebin name=in \
         in. ! queue ! videoconvert ! video/x-raw,format=I420 ! filesink location=picture \
         in. ! queue ! audioconvert ! audio/x-raw,format=S8,channels=1 ! filesink location=audio"
    );
    Run::of(&mut sandbox.program("gst-launch-1.0", &line)).ends(0, &[]);
    (sandbox.read("picture"), sandbox.read("audio").len())
}

#[test]
fn gstreamer_plays_renders_whole() {
    let sandbox = Sandbox::with_clip();
    let expected = sandbox.pixels("clip.mp4", "hflip,vflip", "yuv420p");
    for flags in [
        "out.mp4",
        "out.mov",
        "out.mkv",
        "out.webm",
        "out.ts",
        "hevc.mp4 --codec hevc",
        "ffv1.mkv --codec ffv1",
        "prores.mov --codec prores",
    ] {
        sandbox
            .screenwarp(&format!("render clip.mp4 {HALF_TURN} -o {flags}"))
            .ends(0, &[]);
        let (picture, samples) = play(&sandbox, flags.split(' ').next().unwrap());
        assert!(mean_error(&expected, &picture) < 3.0, "{flags}");
        assert!(samples.abs_diff(48_000) < 2100, "{flags}: {samples}");
    }
}

#[test]
fn gstreamer_plays_transitions_and_recordings() {
    let sandbox = Sandbox::with_clip();
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 -o joined.mp4 --duration 0.4")
        .ends(0, &[]);
    let (picture, samples) = play(&sandbox, "joined.mp4");
    assert_eq!(picture.len(), 40 * 160 * 96 * 3 / 2);
    assert!(samples.abs_diff(76_800) < 2100, "{samples}");

    sandbox
        .screenwarp("live --source test --audio -o live.mp4 --duration 1.5")
        .ends(0, &[]);
    let (picture, samples) = play(&sandbox, "live.mp4");
    assert_eq!(
        picture.len(),
        sandbox.frames("live.mp4").len() * 640 * 480 * 3 / 2
    );
    assert!(samples > 0);
}
