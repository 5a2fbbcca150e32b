//! Beside a PipeWire daemon, which offers cameras and microphones.

use crate::sandbox::{Run, Sandbox};
use crate::{ROOT, assert_log, length, size};

/// `default KIND NAME` picks the system's default, as its settings do.
const PRELUDE: &str = r#"
live='screenwarp live --no-window --codec ffv1 --backend cpu --rotation 0'
await_start() { until grep -qs Keys "$1"; do sleep 0.1; done; }
default() {
    pw-metadata 0 "default.configured.$1.source" "{\"name\":\"$2\"}" Spa:String:JSON >/dev/null
    until [[ $(pw-metadata 0 "default.$1.source") == *"$2"* ]]; do sleep 0.1; done
}
"#;

/// Each script gets a daemon of its own, since `pipewiresink` can hang once a reader has left.
fn beside_pipewire(scripts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for script in scripts {
        let mut command = sandbox.installed(
            &format!("{ROOT}/scripts/with-pipewire"),
            "timeout 40 bash -e -c",
        );
        Run::of(command.arg(format!("{PRELUDE}{script}"))).ends(0, &[]);
    }
    sandbox
}

fn level(sandbox: &Sandbox, file: &str) -> u8 {
    *sandbox.pixels(file, "scale=1:1", "gray").last().unwrap()
}

#[test]
fn cameras_are_listed_and_the_default_or_a_named_one_is_recorded_in_real_time() {
    let sandbox = beside_pipewire(&[
        "for _ in {1..10}; do screenwarp devices >devices.log; done
        default video White
        $live --duration 2 --size 160x -o white.mkv
        $live --duration 0.5 --device black -o named.mkv",
        "default video Black; $live --duration 0.5 -o black.mkv",
    ]);
    assert_log(&sandbox, "devices.log", &["Black", "White"]);
    assert_eq!(
        ["white.mkv", "named.mkv", "black.mkv"].map(|file| level(&sandbox, file)),
        [255, 0, 0]
    );
    assert_eq!(size(&sandbox, "white.mkv"), "160x120");
    let length = length(&sandbox, "white.mkv");
    assert!((1.7..=2.0).contains(&length), "{length}");
}

#[test]
fn the_default_microphone_is_recorded_even_if_it_is_virtual() {
    let sandbox = beside_pipewire(&[
        "default audio Tone; $live --duration 2 --audio -o tone.mkv",
        "default audio Virtual; $live --duration 2 --audio -o virtual.mkv",
    ]);
    for (file, is_loud) in [("tone.mkv", true), ("virtual.mkv", false)] {
        let audio = sandbox.audio(file);
        assert!(
            (72_000..120_000).contains(&audio.len()),
            "{file}: {}",
            audio.len()
        );
        assert_eq!(
            audio.iter().any(|sample| sample.abs() > 0.1),
            is_loud,
            "{file}"
        );
    }
}

#[test]
fn a_microphone_that_stalls_is_an_error_and_the_picture_is_kept() {
    let script = |name, flags| {
        format!(
            "default audio Program
            $live {flags} --audio -o {name}.mkv 2>{name}.log &
            await_start {name}.log; sleep 0.5; kill -STOP $PROGRAM_MICROPHONE
            wait $! || echo status $? >>{name}.log"
        )
    };
    let sandbox = beside_pipewire(&[&script("short", "--duration 4"), &script("long", "")]);
    for name in ["short", "long"] {
        assert_log(
            &sandbox,
            &format!("{name}.log"),
            &["the microphone has given nothing", "status 1"],
        );
        assert!(length(&sandbox, &format!("{name}.mkv")) > 3.0);
    }
}

#[test]
fn a_lost_camera_ends_the_recording_and_no_other_takes_its_place() {
    let sandbox = beside_pipewire(&["default video White
        $live -o lost.mkv 2>lost.log &
        await_start lost.log; sleep 0.5; kill -KILL $WHITE_CAMERA
        wait $! || echo status $? >>lost.log"]);
    assert_log(&sandbox, "lost.log", &["camera", "unplugged", "status 1"]);
    assert_eq!(level(&sandbox, "lost.mkv"), 255);
}

#[test]
fn live_is_a_camera_for_one_reader_after_another() {
    let sandbox = beside_pipewire(&[
        "screenwarp live --device white --to pipewire --no-window --fade 1 --color '#ff0000' 2>live.log &
        await_start live.log; sleep 1
        reader='gst-launch-1.0 pipewiresrc target-object=screenwarp'
        $reader num-buffers=10 ! video/x-raw,format=YUY2 ! filesink location=first.yuv
        timeout --signal KILL 1 $reader ! video/x-raw ! fakesink || true
        screenwarp control set color '#0000ff'
        $live --device screenwarp --duration 2 -o second.mkv
        screenwarp control quit; wait $!",
        // It also ends if no program has ever read it.
        "timeout 10 screenwarp live --source test --to pipewire --no-window --duration 1",
    ]);
    let first = sandbox.read("first.yuv");
    assert_eq!(first.len(), 10 * 320 * 240 * 2);
    assert_eq!(first[first.len() - 4..], [81, 90, 81, 240]);
    let second = sandbox.pixels("second.mkv", "scale=1:1", "rgb24");
    assert!(
        matches!(second[..], [.., 0..4, 0..4, 251..=255]),
        "{second:?}"
    );
}
