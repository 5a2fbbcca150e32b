//! `-` as input and output.

use std::process::Stdio;

use crate::sandbox::{AUDIO, HALF_TURN, PICTURE, Run, Sandbox};

#[test]
fn it_sits_between_two_ffmpegs() {
    let sandbox = Sandbox::with_clip();
    let line = format!(
        "ffmpeg -v error -i clip.mp4 -f yuv4mpegpipe - | screenwarp render - -o - {HALF_TURN} | ffmpeg -v error -i - -c:v ffv1 out.mkv"
    );
    sandbox.shell(&line).succeeds_quietly();
    assert!(
        sandbox.pixels("clip.mp4", "hflip,vflip", "gray")
            == sandbox.pixels("out.mkv", "null", "gray")
    );
    sandbox.assert_turned("clip.mp4", "out.mkv");
}

#[test]
fn nut_and_matroska_carry_audio_and_alpha() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(r"{PICTURE} {AUDIO} -vf format=gbrap,geq=r=r(X\,Y):g=g(X\,Y):b=b(X\,Y):a=X+1 -c:v ffv1 -c:a pcm_s16le in.mkv"));
    for format in ["nut", "matroska"] {
        let line = format!(
            "ffmpeg -v error -i in.mkv -c copy -f {format} - | screenwarp render - --format {format} {HALF_TURN} | cat >out"
        );
        sandbox.shell(&line).succeeds_quietly();
        assert!(
            sandbox.pixels("in.mkv", "hflip,vflip", "rgba")
                == sandbox.pixels("out", "null", "rgba"),
            "{format}"
        );
        assert!(sandbox.audio("in.mkv") == sandbox.audio("out"), "{format}");
    }
    sandbox
        .shell("screenwarp render in.mkv -o - >out.y4m")
        .ends(0, &["audio track 1", "the alpha channel"]);
}

#[test]
fn y4m_keeps_the_pace_of_frames_that_come_unevenly() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        r"{PICTURE} -vf select=lt(n\,10)+not(mod(n\,3)) -vsync vfr -c:v ffv1 uneven.mkv"
    ));
    sandbox
        .shell("screenwarp render uneven.mkv -o - >out.y4m")
        .ends(0, &["frame rate varies"]);
    assert_eq!(sandbox.frames("out.y4m").len(), 25);
}

#[test]
fn work_that_reads_twice_takes_a_pipe_too() {
    let sandbox = Sandbox::with_clip();
    for command in [
        "render - -o out.gif",
        "preview - -o out.png",
        "transition - clip.mp4 --duration 0.2 -o out.mp4",
    ] {
        sandbox
            .shell(&format!("cat clip.mp4 | screenwarp {command}"))
            .ends(0, &[]);
    }
    assert_eq!(
        ["out.gif", "out.png", "out.mp4"].map(|file| sandbox.frames(file).len()),
        [25, 1, 45]
    );
}

#[test]
fn what_a_pipe_cannot_do_is_refused_with_nothing_on_standard_output() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 clip.y4m");
    for (flags, cause) in [
        ("--json", "--json"),
        ("--preset teleport-out", "duration"),
        ("--trim ..end-0.5", "duration"),
        ("--codec h264", "Y4M cannot hold"),
        ("-o out.mp4 --format nut", "--format"),
        ("clip.mp4 -o out/", "one input"),
    ] {
        let input = Stdio::from(std::fs::File::open(sandbox.path("clip.y4m")).unwrap());
        let run =
            Run::of(sandbox.command(&format!("render - {flags}")).stdin(input)).ends(2, &[cause]);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_reader_that_leaves_is_an_error() {
    let sandbox = Sandbox::with_clip();
    sandbox
        .shell("screenwarp render clip.mp4 -o - | head -c 1")
        .ends(1, &["Broken pipe"]);
}
