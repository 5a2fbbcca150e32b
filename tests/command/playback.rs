//! What FFmpeg's libraries write, GStreamer plays.

use crate::workshop::{HALF_TURN, Run, Workshop, mean_error};

/// Every frame, and the number of samples of sound.
fn play(shop: &Workshop, file: &str) -> (Vec<u8>, usize) {
    let line = format!(
        "filesrc location={file} ! decodebin name=in \
         in. ! queue ! videoconvert ! video/x-raw,format=I420 ! filesink location=picture \
         in. ! queue ! audioconvert ! audio/x-raw,format=S8,channels=1 ! filesink location=sound"
    );
    Run::of(&mut shop.program("gst-launch-1.0", &line)).ends(0, &[]);
    (shop.read("picture"), shop.read("sound").len())
}

#[test]
fn gstreamer_plays_renders_whole() {
    let shop = Workshop::with_clip();
    let expected = shop.pixels("clip.mp4", "hflip,vflip", "yuv420p");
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
        shop.screenwarp(&format!("render clip.mp4 {HALF_TURN} -o {flags}"))
            .ends(0, &[]);
        let (picture, samples) = play(&shop, flags.split(' ').next().unwrap());
        assert!(mean_error(&expected, &picture) < 3.0, "{flags}");
        assert!(samples.abs_diff(48_000) < 2100, "{flags}: {samples}");
    }
}

#[test]
fn gstreamer_plays_transitions_and_recordings() {
    let shop = Workshop::with_clip();
    shop.screenwarp("transition clip.mp4 clip.mp4 -o joined.mp4 --duration 0.4")
        .ends(0, &[]);
    let (picture, samples) = play(&shop, "joined.mp4");
    assert_eq!(picture.len(), 40 * 160 * 96 * 3 / 2);
    assert!(samples.abs_diff(76_800) < 2100, "{samples}");

    shop.screenwarp("live --source test --audio -o live.mp4 --duration 1.5")
        .ends(0, &[]);
    let (picture, samples) = play(&shop, "live.mp4");
    assert_eq!(
        picture.len(),
        shop.frames("live.mp4").len() * 640 * 480 * 3 / 2
    );
    assert!(samples > 0);
}
