//! Files as a broken download or a dying card leaves them: what is there is kept, with a warning.

use crate::sandbox::{H264, Sandbox, number};

const LONG: &str =
    "-f lavfi -i testsrc2=size=320x240:duration=4 -f lavfi -i sine=duration=4:sample_rate=48000";
const VP8: &str = "-c:v libvpx -deadline realtime -b:v 500k";
const QUICK: &str = "-o out.mkv --force --size 32x --codec ffv1 --rotation 0";

fn with_long_clip() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{LONG} {H264} -preset veryfast -g 25 clip.mp4"));
    sandbox
}

fn zero(sandbox: &Sandbox, name: &str, start: usize, count: usize) -> String {
    let (mut bytes, damaged) = (sandbox.read(name), format!("zeroed-{name}"));
    bytes[start..]
        .iter_mut()
        .take(count)
        .for_each(|byte| *byte = 0);
    sandbox.write(&damaged, bytes);
    damaged
}

#[test]
fn zeroed_parts_are_warned_of_with_what_is_missing() {
    let sandbox = with_long_clip();
    for (name, settings, states_length) in [
        ("in.mkv", "-c copy", true),
        ("in.webm", VP8, true),
        ("in.avi", "-q:v 4", true),
        ("in.mp4", "-c copy -movflags faststart", true),
        ("in.ts", "-c copy", false),
    ] {
        sandbox.ffmpeg(&format!("-i clip.mp4 {settings} {name}"));
        for count in [4096, usize::MAX] {
            let damaged = zero(&sandbox, name, sandbox.read(name).len() / 2, count);
            let run = sandbox
                .screenwarp(&format!("render {damaged} {QUICK}"))
                .ends(0, &["damaged"]);
            let frames = sandbox.frames("out.mkv").len();
            assert!(frames >= 45, "{name}: {frames}");
            if states_length && frames < 100 {
                run.ends(0, &[&format!("only {frames} of"), "s are missing"]);
            }
        }
    }
    sandbox
        .screenwarp("transition clip.mp4 zeroed-in.mp4 -o joined.mp4")
        .ends(0, &["zeroed-in.mp4: it is damaged", "of its 100 frames"]);
}

#[test]
fn damage_in_audio_that_is_only_copied_is_warned_of() {
    let sandbox = with_long_clip();
    sandbox.ffmpeg("-i clip.mp4 -c copy -movflags frag_keyframe+empty_moov in.mp4");
    let packets = sandbox.probe("-show_packets -select_streams a in.mp4");
    let damaged = zero(
        &sandbox,
        "in.mp4",
        number(&packets["packets"][55]["pos"]) as usize,
        4096,
    );
    sandbox
        .screenwarp(&format!("render {damaged} {QUICK}"))
        .ends(0, &["audio track 1 (aac) is damaged"]);
}

#[test]
fn a_cut_is_warned_of_in_formats_that_are_not_refused_for_it() {
    let sandbox = with_long_clip();
    for (name, settings) in [
        ("in.m2ts", "-c:v copy -c:a ac3"),
        ("in.wmv", "-q:v 4"),
        ("in.mxf", "-q:v 4"),
        ("in.mpg", "-q:v 4"),
        ("in.flv", "-c copy"),
        ("in.ogv", "-q:v 4"),
        ("in.webm", &format!("{VP8} -live 1")),
    ] {
        sandbox.ffmpeg(&format!("-i clip.mp4 {settings} {name}"));
        let bytes = sandbox.read(name);
        sandbox.write(name, &bytes[..(bytes.len() * 3 / 5) | 1]);
        sandbox
            .screenwarp(&format!("render {name} {QUICK}"))
            .ends(0, &["cut short"]);
    }
}

#[test]
fn an_animation_with_a_damaged_end_keeps_its_other_frames() {
    let sandbox = with_long_clip();
    for (name, settings) in [("in.gif", ""), ("in.png", "-f apng")] {
        sandbox.ffmpeg(&format!("-i clip.mp4 -frames 10 {settings} {name}"));
        let bytes = sandbox.read(name);
        sandbox.write(name, &bytes[..bytes.len() - 300]);
        sandbox
            .screenwarp(&format!("render {name} {QUICK}"))
            .ends(0, &["damaged or cut short: only 9"]);
        assert_eq!(sandbox.frames("out.mkv").len(), 9);
    }
}
