//! Codecs and containers: the default choice, the overrides, and what is said about them.

use crate::sandbox::{H264, HALF_TURN, PICTURE, Run, Sandbox};

#[test]
fn every_codec_goes_into_its_containers() {
    let sandbox = Sandbox::with_clip();
    for (codec, endings) in [
        ("h264", "mp4 mov mkv ts"),
        ("hevc", "mp4 mov mkv ts"),
        ("vp8", "mkv webm"),
        ("vp9", "mp4 mkv webm"),
        ("av1", "mp4 mkv webm"),
        ("prores", "mov mkv"),
        ("ffv1", "mkv"),
        ("mjpeg", "mov mkv"),
    ] {
        for ending in endings.split(' ') {
            let output = format!("{codec}.{ending}");
            sandbox
                .screenwarp(&format!(
                    "render clip.mp4 -o {output} --codec {codec} {HALF_TURN}"
                ))
                .ends(0, &[]);
            assert_eq!(sandbox.stream(&output, "v:0")["codec_name"], codec);
            assert_eq!(sandbox.stream(&output, "a:0")["codec_type"], "audio");
            sandbox.assert_turned("clip.mp4", &output);
        }
    }
    sandbox
        .screenwarp("render clip.mp4 -o no.webm --codec h264")
        .ends(2, &["WebM cannot hold H.264"]);
}

#[test]
fn quality_changes_the_size() {
    let sandbox = Sandbox::with_clip();
    for ending in ["mp4", "webm"] {
        let [low, high] = [20, 95].map(|quality| {
            let output = format!("{quality}.{ending}");
            sandbox
                .screenwarp(&format!("render clip.mp4 -o {output} --quality {quality}"))
                .ends(0, &[]);
            sandbox
                .ffmpeg(&format!("-i {output} -map v -c copy -f data -"))
                .len()
        });
        assert!(high > 3 * low, "{low} and {high} bytes");
    }
}

#[test]
fn raw_streams_and_other_containers_become_matroska() {
    let sandbox = Sandbox::new();
    for (name, settings, codec) in [
        ("avc.h264", "-bf 2 -pix_fmt yuv420p", "h264"),
        ("vp9.ivf", "-c:v libvpx-vp9 -pix_fmt yuv420p", "vp9"),
        ("webcam.avi", "-c:v mjpeg -pix_fmt yuvj422p -q:v 2", "mjpeg"),
    ] {
        sandbox.ffmpeg(&format!("{PICTURE} {settings} {name}"));
        sandbox
            .screenwarp(&format!("render {name} -o out/ {HALF_TURN}"))
            .succeeds_quietly();
        let output = format!("out/{}.mkv", name.split('.').next().unwrap());
        sandbox.ffmpeg(&format!("-i {name} -c:v ffv1 {name}.mkv"));
        sandbox.assert_turned(&format!("{name}.mkv"), &output);
        assert_eq!(sandbox.stream(&output, "v:0")["codec_name"], codec);
    }
}

#[test]
fn a_codec_without_a_usable_encoder_is_replaced_with_a_word_of_why() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -c:v libaom-av1 -cpu-used 8 -pix_fmt yuv420p av1.mkv"
    ));
    sandbox
        .screenwarp(&format!("render av1.mkv -o out.mkv {HALF_TURN}"))
        .ends(0, &["encoded as H.264", "AV1"]);
    sandbox.assert_turned("av1.mkv", "out.mkv");
    for (name, codec) in [("old.mp4", "mpeg4"), ("old.ts", "mpeg2video")] {
        sandbox.ffmpeg(&format!("{PICTURE} -c:v {codec} -q:v 2 {name}"));
        sandbox
            .screenwarp(&format!("render {name} -o out/ {HALF_TURN}"))
            .ends(0, &["encoded as H.264", codec]);
        sandbox.assert_turned(name, &format!("out/{name}"));
    }
}

#[test]
fn an_odd_size_takes_a_codec_that_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -vf scale=161:97 -c:v libvpx-vp9 -pix_fmt yuv420p odd.webm"
    ));
    for output in ["out.webm", "out.mp4"] {
        sandbox
            .screenwarp(&format!("render odd.webm -o {output} {HALF_TURN}"))
            .succeeds_quietly();
        sandbox.assert_turned("odd.webm", output);
    }
    sandbox
        .screenwarp("render odd.webm -o out.ts")
        .ends(0, &["scaled to 162x98"]);
}

#[test]
fn a_change_of_size_stays_in_a_transport_stream_and_is_named_elsewhere() {
    let sandbox = Sandbox::new();
    let part = |size| {
        sandbox.ffmpeg(&format!(
            "{PICTURE} -frames 5 -s {size} {H264} -bf 0 -f h264 -"
        ))
    };
    sandbox.write("call.h264", [part("160x96"), part("80x48")].concat());
    let widths = |file| -> Vec<_> {
        sandbox
            .frames(file)
            .iter()
            .map(|frame| frame["width"].clone())
            .collect()
    };
    sandbox
        .screenwarp("render call.h264 -o out.ts")
        .succeeds_quietly();
    assert_eq!(widths("out.ts"), [[160; 5], [80; 5]].concat());
    sandbox
        .screenwarp("render call.h264 -o out.mkv")
        .ends(0, &["the frame size changes"]);
    assert_eq!(widths("out.mkv"), [160; 10]);
}

#[test]
fn an_ffmpeg_without_x264_takes_openh264_or_says_what_it_lacks() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 1 still.png");
    sandbox.write(
        "hide.c",
        r#"
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <string.h>
        void *avcodec_find_encoder_by_name(const char *name) {
            void *(*find)(const char *) = dlsym(RTLD_NEXT, __func__);
            return strcmp(name, "libx264") ? find(name) : 0;
        }"#,
    );
    sandbox
        .shell("cc -shared -fPIC hide.c -o hide.so")
        .ends(0, &[]);
    let libraries = sandbox.shell("ldd $(command -v screenwarp)").stdout;
    for (line, output) in [
        ("render still.png --duration 0.2", "still.mp4"),
        (
            "live --source test --no-window --duration 0.3 --size 160x",
            "live.mov",
        ),
        (&format!("render clip.mp4 {HALF_TURN}"), "out.mp4"),
    ] {
        let run = sandbox
            .shell(&format!(
                "LD_PRELOAD=$PWD/hide.so screenwarp {line} -o {output}"
            ))
            .ends(0, &[]);
        let is_h264 = sandbox.stream(output, "v:0")["codec_name"] == "h264";
        assert_eq!(is_h264, libraries.contains("libopenh264"), "{output}");
        assert_ne!(
            is_h264,
            run.stderr.contains("has no H.264 encoder"),
            "{}",
            run.stderr
        );
    }
    sandbox.assert_turned("clip.mp4", "out.mp4");
}

#[test]
fn files_need_none_of_gstreamers_plugins() {
    let sandbox = Sandbox::with_clip();
    let mut command = sandbox.command(&format!("render clip.mp4 -o out.mp4 {HALF_TURN}"));
    command
        .env("GST_REGISTRY", sandbox.path("registry"))
        .env("GST_PLUGIN_SYSTEM_PATH", "");
    Run::of(&mut command).succeeds_quietly();
    sandbox.assert_turned("clip.mp4", "out.mp4");
}
