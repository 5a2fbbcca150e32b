//! Under Debian's kernel in QEMU, with `vivid` as the cameras, v4l2loopback and an ALSA microphone.

use std::path::Path;

use crate::sandbox::{Run, Sandbox, mean_error};
use crate::{ROOT, assert_log, length, size};

/// A script that hangs is ended, and shows its logs. `await_recording` waits until a recording has begun to grow.
const PRELUDE: &str = r#"
trap 'tail --verbose *.log 2>/dev/null || true' EXIT
(sleep 200; kill $$) &
await_recording() { until [[ -n $(find . -name '.*.part*' -size +0) ]]; do kill -0 $!; sleep 1; done; }
"#;

/// Runs a script in a guest of its own.
fn in_guest(script: &str) -> Sandbox {
    let (sandbox, scratch) = (Sandbox::new(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let program = Path::new(env!("CARGO_BIN_EXE_screenwarp"))
        .parent()
        .unwrap();
    sandbox.write("script", format!("{PRELUDE}{script}"));
    // The host scans the plugins, which takes the guest minutes.
    let line = format!(
        "gst-inspect-1.0 screenwarp >/dev/null && '{ROOT}/scripts/with-camera' bash -e script"
    );
    let mut command = sandbox.installed("bash", "-c");
    command
        .arg(line)
        .env("GST_REGISTRY", sandbox.path("registry"))
        .env("CAMERA_CACHE", scratch.join("guest"))
        .env(
            "CAMERA_SHARE",
            std::env::join_paths([scratch, program]).unwrap(),
        )
        .env("CAMERA_TIMEOUT", "300");
    let run = Run::of(&mut command);
    assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    sandbox
}

#[test]
fn cameras_are_listed_and_recorded_at_any_size_and_with_audio() {
    let sandbox = in_guest(
        "screenwarp devices >devices.log
        live='screenwarp live --no-window --codec ffv1 --backend cpu --rotation 0'
        $live --size 320x --duration 4 --audio -o default.mkv 2>default.log
        $live --size 320x120 --duration 1 --device /dev/video1 -o named.mkv 2>named.log",
    );
    assert_log(&sandbox, "devices.log", &["(/dev/video0)", "(/dev/video1)"]);
    assert_log(&sandbox, "default.log", &["Camera: vivid (/dev/video0)"]);
    assert_log(&sandbox, "named.log", &["Camera: vivid (/dev/video1)"]);
    assert_eq!(size(&sandbox, "default.mkv"), "320x240");
    let seconds = [
        length(&sandbox, "default.mkv"),
        sandbox.audio("default.mkv").len() as f64 / 48_000.0,
    ];
    assert!(
        (3.0..=4.0).contains(&seconds[0]) && seconds[1] > 2.5,
        "{seconds:?}"
    );

    // The picture begins with a white bar, after a border of 80 pixels.
    assert_eq!(size(&sandbox, "named.mkv"), "320x120");
    let row = sandbox.pixels("named.mkv", "format=gray,crop=96:1:0:115", "gray");
    assert!(
        row[..78].iter().all(|&level| level < 5) && row[84..96].iter().all(|&level| level > 150),
        "{row:?}"
    );
}

#[test]
fn ffmpeg_reads_the_virtual_camera_and_its_pixels_are_square() {
    let sandbox = in_guest(
        "feed() {
            screenwarp live --no-window --backend cpu --rotation 0 --to /dev/video10 \"${@:2}\" &
            until v4l2-ctl --device /dev/video10 --info | grep -q 'Video Capture'; do kill -0 $!; sleep 1; done
            ffmpeg -nostdin -v warning -i /dev/video10 -frames 2 -c copy $1.nut
            kill -TERM $! && wait $!
        }
        feed camera --size 200x
        ffmpeg -v error -f lavfi -i color=0xc83c28:size=100x90:rate=2:duration=60,setsar=2 -c:v mjpeg wide.mkv
        feed wide --uri wide.mkv
        ffmpeg -v error -f lavfi -i color=0xc83c28:size=64x64:rate=2:duration=60 \\
            -vf scale=out_color_matrix=bt709 -colorspace bt709 -color_range tv -c:v libvpx-vp9 -deadline realtime hd.mkv
        feed hd --uri hd.mkv",
    );
    // A frame of either size is no whole number of pages.
    assert_eq!(size(&sandbox, "camera.nut"), "200x150");
    let bars = sandbox.pixels("camera.nut", "format=gray,crop=200:1:0:100", "gray");
    assert!(bars[5] > 150 && bars[195] < 20, "{bars:?}");
    assert_eq!(size(&sandbox, "wide.nut"), "200x90");
    // One is in full range, and the other has the matrix of HD.
    for file in ["wide.nut", "hd.nut"] {
        let colour = sandbox.pixels(file, "scale=1:1", "rgb24");
        assert!(
            mean_error(&colour[..3], &[200, 60, 40]) < 3.0,
            "{file}: {colour:?}"
        );
    }
}

#[test]
fn a_camera_that_fails_is_passed_over_and_one_that_is_lost_leaves_its_recording() {
    let sandbox = in_guest(
        "v4l2-ctl --device /dev/video0 --set-ctrl inject_vidioc_streamon_error=1
        screenwarp live --no-window --backend cpu --size 160x --rotation 1 -o lost.mkv 2>lost.log &
        await_recording
        v4l2-ctl --device /dev/video1 --set-ctrl inject_v4l2_buf_flag_error=1
        sleep 2
        v4l2-ctl --device /dev/video1 --set-ctrl disconnect=1 || true
        wait $! || echo status $? >>lost.log",
    );
    assert_log(
        &sandbox,
        "lost.log",
        &["(/dev/video1)", "camera", "unplugged", "status 1"],
    );
    assert!(length(&sandbox, "lost.mkv") > 1.5);
}

#[test]
fn the_manuals_camera_recipes_run() {
    let pages = ["live", "recipes"]
        .map(|page| std::fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap());
    let blocks = pages.iter().flat_map(|page| {
        page.split("`make test-camera` runs it -->\n```sh\n")
            .skip(1)
    });
    let lines = Vec::from_iter(blocks.flat_map(|block| block.split("```").next().unwrap().lines()));
    assert_eq!(lines.len(), 8);
    // Each runs until frames reach the warp, and then gets Ctrl-C.
    let mut script = String::from(
        "Xvfb :1 -screen 0 640x480x24 -extension GLX 2>/dev/null &
        export DISPLAY=:1 GST_DEBUG=basetransform:5 GST_DEBUG_FILE=/tmp/log GST_PLUGIN_FEATURE_RANK=ximagesink:max
        until [[ -e /tmp/.X11-unix/X1 ]]; do sleep 1; done
        set -m
        interrupt() {
            until (($(grep -Ec 'screenwarp(map)?0.*handling buffer' /tmp/log) > 5)); do kill -0 $1; sleep 1; done 2>/dev/null
            kill -INT $1 && wait $1 && rm /tmp/log
        }\n",
    );
    for line in lines {
        script += &match line.strip_prefix("sudo ") {
            Some(line) => format!("busybox rmmod v4l2loopback; busybox {line}\n"),
            None => format!(
                "{} </dev/null & interrupt $!\n",
                line.replace("webcam", "vivid")
            ),
        };
    }
    let sandbox = in_guest(&script);
    assert!(
        !sandbox.frames("recording.mp4").is_empty() && !sandbox.audio("recording.mp4").is_empty()
    );
}
