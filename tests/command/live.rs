//! `screenwarp live`, on the test source.

use std::process::Stdio;

use crate::safety::signal_midway;
use crate::sandbox::{Sandbox, mean_error};

#[test]
fn ctrl_c_leaves_a_playable_warped_recording_with_audio() {
    let sandbox = Sandbox::new();
    for ending in ["mp4", "mkv", "webm", "ts"] {
        let output = format!("{ending}/out.{ending}");
        let mut command = sandbox.command(&format!(
            "live --source test --audio -o {output} --fade 1 --color #ffffff"
        ));
        let child = command.stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(signal_midway(&sandbox, child, ending, "INT"), Some(0));
        assert_eq!(sandbox.list(ending), [format!("out.{ending}")]);
        let levels = sandbox.pixels(&output, "scale=1:1", "gray");
        assert!(
            !levels.is_empty() && mean_error(&levels, &vec![255; levels.len()]) < 2.0,
            "{levels:?}"
        );
        assert!(!sandbox.packets(&output, "a:0").is_empty());
    }
}

#[test]
fn what_is_missing_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .screenwarp("live --device no-such-camera")
        .ends(1, &["no camera"]);
    sandbox
        .screenwarp("live --source test")
        .ends(1, &["no display"]);
    sandbox
        .screenwarp("live --source test --to absent")
        .ends(1, &["absent does not exist"]);
    sandbox
        .screenwarp("live --source test --preset teleport-out -o out.mp4")
        .ends(2, &["needs the stream's duration"]);
    sandbox.write("plain", "");
    sandbox
        .screenwarp("live --source test --to plain -o out.mp4")
        .ends(1, &["plain"]);
    assert_eq!(sandbox.list(""), ["plain"]);
}

#[test]
fn each_writer_of_a_named_pipe_is_obeyed_and_the_number_keys_stay() {
    let sandbox = Sandbox::new();
    let script = "screenwarp presets save aaa --zoom 2
        mkfifo orders
        screenwarp live --source test --size 64x --no-window -o out.mkv --duration 60 <orders 2>log &
        order() { echo $1 >orders; until grep -q \"$2\" log; do kill -0 $!; sleep 0.1; done; sleep 0.2; }
        order 1 'preset daydream'; order 9 'preset teleport-in'; order 'reset preset' 'preset is reset'
        echo q >orders; wait $!";
    sandbox.shell(script).ends(0, &[]);
}

#[test]
fn the_duration_counts_from_the_first_frame_and_hdr_stays_hdr() {
    let sandbox = Sandbox::new();
    let tags = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc";
    sandbox.ffmpeg(&format!("-f lavfi -i color=size=64x48:rate=5:duration=3 -c:v libx264 -pix_fmt yuv420p10le {tags} hlg.mkv"));
    let line = "(sleep 2; cat hlg.mkv) | screenwarp live --uri fd://3 3<&0 </dev/null \
        --no-window --duration 1 --fade 1 --color '#ffffff' --codec ffv1 -o out.mkv";
    sandbox.shell(line).succeeds_quietly();
    let video = sandbox.stream("out.mkv", "v:0");
    assert_eq!(
        (&video["color_transfer"], &video["color_primaries"]),
        (&"arib-std-b67".into(), &"bt2020".into())
    );
    assert_eq!(sandbox.frames("out.mkv").len(), 5);
    assert_eq!(
        sandbox.pixels("out.mkv", "null", "yuv420p10le")[..2],
        721_u16.to_le_bytes()
    );
}

#[test]
fn grey_stays_the_same_grey() {
    let sandbox = Sandbox::new();
    for size in ["64x48", "1280x720"] {
        sandbox.ffmpeg(&format!(
            "-y -f lavfi -i color=size={size}:duration=0.2,format=gray,geq=40 -color_range pc -c:v ffv1 grey.mkv"
        ));
        sandbox
            .screenwarp(
                "live --uri grey.mkv --no-window --rotation 0 --codec ffv1 --force -o out.mkv",
            )
            .succeeds_quietly();
        let pixel = &sandbox.pixels("out.mkv", "null", "rgb24")[..3];
        // `videoconvert` has a matrix of only 8 bits.
        assert!(pixel.iter().all(|code| code.abs_diff(40) <= 3), "{pixel:?}");
    }
}

#[test]
fn it_streams_to_standard_output_and_ends_with_its_reader() {
    let sandbox = Sandbox::new();
    let live =
        "screenwarp live --source test --size 64x --no-window --fade 1 --color '#ffffff' -o -";
    for (flags, file) in [
        ("--panel --no-open", "out.y4m"),
        ("--format nut --audio", "out.nut"),
        ("--format mkv", "out.mkv"),
    ] {
        sandbox
            .shell(&format!("{live} --duration 0.5 {flags} | cat >{file}"))
            .succeeds_quietly();
        let levels = sandbox.pixels(file, "scale=1:1", "gray");
        assert!(
            levels.len() > 5 && levels.iter().all(|&level| level == 255),
            "{levels:?}"
        );
    }
    assert!(!sandbox.packets("out.nut", "a:0").is_empty());
    sandbox
        .shell(&format!("{live} --audio | cat"))
        .ends(2, &["--format nut"]);
    sandbox
        .shell(&format!("timeout 30 {live} | head -c 1 >first"))
        .ends(1, &["Broken pipe"]);
    sandbox
        .shell(&format!("timeout 30 {live} --duration 2 | sleep 9"))
        .ends(1, &["has stalled"]);
}
