//! `--mask` and `--displacement-map`, with videos and sequences.

use crate::sandbox::{Run, Sandbox};

/// On black, it shows the mask's value.
const METER: &str = "--fade 1 --color #ffffff --codec ffv1 --force -o out.mkv";

/// With `black.mkv`, which lasts 30 s at 10 frames a second.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg("-f lavfi -i color=black:size=64x32:rate=10:duration=30 -pix_fmt gray -color_range pc -c:v ffv1 black.mkv");
    sandbox
}

/// FFmpeg's input for grey frames whose value is an expression of the frame's number N.
fn numbered(rate: u32, frames: u32, value: &str) -> String {
    format!(
        "-f lavfi -i color=size=16x16:rate={rate},format=gray,geq={value} -frames {frames} -color_range pc"
    )
}

/// The code in the middle of each frame.
fn levels(sandbox: &Sandbox) -> Vec<u8> {
    sandbox.pixels("out.mkv", "format=gray,crop=1:1", "gray")
}

#[test]
fn a_mask_runs_on_the_inputs_own_clock_and_holds_its_last_frame() {
    let sandbox = sandbox();
    sandbox.ffmpeg(&format!("{} -c:v ffv1 mask.mkv", numbered(5, 130, "N+1")));
    for (flags, expected) in [
        ("--trim ..0.6", &[1, 1, 2, 2, 3, 3][..]),
        ("--trim 2.1..2.5", &[11, 12, 12, 13]),
        (
            "--trim 2..2.3 --fps 20 --size 32x",
            &[11, 11, 11, 11, 12, 12],
        ),
        ("--trim 24..25 --fps 2.5", &[121, 123, 125]),
        ("--trim 29.8..", &[130, 130]),
    ] {
        sandbox
            .screenwarp(&format!("render black.mkv --mask mask.mkv {flags} {METER}"))
            .succeeds_quietly();
        assert_eq!(levels(&sandbox), expected, "{flags}");
    }
    let piped = format!(
        "screenwarp render black.mkv --mask - --trim ..0.3 {} <mask.mkv",
        METER.replace('#', "")
    );
    sandbox.shell(&piped).succeeds_quietly();
    assert_eq!(levels(&sandbox), [1, 1, 2]);
}

#[test]
fn a_sequence_goes_frame_by_frame_and_an_animation_by_its_time() {
    let sandbox = sandbox();
    sandbox.ffmpeg(&format!(
        "{} -start_number 1001 mask-%04d.png",
        numbered(25, 150, "N+1")
    ));
    sandbox.ffmpeg(&format!("{} mask.apng", numbered(5, 3, "N+1")));
    for (flags, expected) in [
        ("mask-%04d.png --sequence --trim ..0.3", &[1, 2, 3][..]),
        ("mask-%04d.png --trim 14.8..15.1", &[149, 150, 150]),
        ("mask.apng --trim 0.1..0.7", &[1, 2, 2, 3, 3, 3]),
    ] {
        sandbox
            .screenwarp(&format!("render black.mkv --mask {flags} {METER}"))
            .succeeds_quietly();
        assert_eq!(levels(&sandbox), expected, "{flags}");
    }
    sandbox
        .screenwarp("render black.mkv --mask mask-%04d.png --trim ..0.01 -o mask-1002.png --force")
        .ends(2, &["mask-1002.png"]);
}

#[test]
fn a_map_loops() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg("-f lavfi -i color=size=254x2:rate=10:duration=30,format=gray,geq=X -color_range pc -c:v ffv1 ramp.mkv");
    sandbox.ffmpeg(&format!("{} -c:v ffv1 map.mkv", numbered(10, 3, "129+N")));
    sandbox.ffmpeg(&format!("{} map-%d.png", numbered(25, 3, "129+N")));
    for map in ["map.mkv", "map-%d.png"] {
        // A code of the map is a pixel.
        let flags =
            format!("--displacement-map {map} --displacement 0.5 --trim 20..20.7 --codec ffv1");
        sandbox
            .screenwarp(&format!("render ramp.mkv {flags} --force -o out.mkv"))
            .succeeds_quietly();
        assert_eq!(
            levels(&sandbox),
            [3, 1, 2, 3, 1, 2, 3].map(|shift| 126 + shift),
            "{map}"
        );
    }
}

#[test]
fn a_mask_is_upright_lies_on_the_picture_between_borders_and_keeps_its_first_channel() {
    let sandbox = sandbox();
    sandbox.ffmpeg("-f lavfi -i color=size=32x64:duration=1,format=yuv420p,geq=16+219*gte(Y\\,48):128:128 -qp 0 low.mp4");
    sandbox
        .shell("cp low.mp4 turned.mp4 && exiftool -q -Rotation=90 turned.mp4")
        .ends(0, &[]);
    sandbox
        .screenwarp(&format!(
            "render black.mkv --mask turned.mp4 --trim ..0.1 --size 128x32 {METER}"
        ))
        .succeeds_quietly();
    let row = &sandbox.pixels("out.mkv", "null", "gray")[..128];
    assert_eq!((&row[32..48], &row[48..96]), (&[255; 16][..], &[0; 48][..]));

    let opaque_later = "format=rgba,geq=r=90:g=90:b=90:a=40+215*gte(N\\,5)";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=size=8x8:rate=10:duration=1,{opaque_later} -c:v png alpha.mov"
    ));
    sandbox
        .screenwarp(&format!(
            "render black.mkv --mask alpha.mov --trim 0.7..0.8 {METER}"
        ))
        .succeeds_quietly();
    assert_eq!(levels(&sandbox), [255]);
}

#[test]
fn presets_previews_transitions_and_live_take_a_moving_mask() {
    let sandbox = sandbox();
    sandbox.ffmpeg(&format!(
        "{} -c:v ffv1 mask.mkv",
        numbered(10, 6, "40*N+40")
    ));
    sandbox
        .screenwarp("presets save masked --mask mask.mkv --fade 1 --color #ffffff")
        .ends(0, &[]);
    sandbox
        .screenwarp("preview black.mkv --preset masked --frames 1 --from 0.2 --to 0.2 -o sheet.png")
        .succeeds_quietly();
    assert_eq!(
        sandbox.pixels("sheet.png", "format=gray,crop=1:1:iw/2:ih/8", "gray"),
        [120]
    );

    sandbox.ffmpeg("-i black.mkv -t 1 -vf scale=out_range=tv -pix_fmt yuv420p -color_range tv -c:v ffv1 short.mkv");
    sandbox
        .screenwarp(&format!(
            "transition short.mkv short.mkv short.mkv --duration 0.4 --mask mask.mkv {METER}"
        ))
        .succeeds_quietly();
    let levels_of_cuts = levels(&sandbox);
    assert_eq!([levels_of_cuts[8], levels_of_cuts[14]], [120; 2]);

    sandbox
        .screenwarp(
            "live --uri short.mkv --no-window --preset masked --codec ffv1 --force -o out.mkv",
        )
        .succeeds_quietly();
    let found = levels(&sandbox);
    let expected = [40, 80, 120, 160, 200, 240, 240, 240, 240, 240];
    assert!(
        found.len() == 10
            && found
                .iter()
                .zip(expected)
                .all(|(found, expected)| found.abs_diff(expected) <= 1),
        "{found:?}"
    );
}

#[test]
fn one_that_cannot_be_read_is_named_before_any_work() {
    let sandbox = sandbox();
    sandbox.write("broken.mp4", "not a video");
    sandbox.ffmpeg("-f lavfi -i sine=duration=0.1 audio.wav");
    for name in ["broken.mp4", "audio.wav", "absent.mp4", "absent-%d.png"] {
        sandbox
            .screenwarp(&format!("render black.mkv --mask {name} {METER}"))
            .ends(2, &["Cannot use the mask", name]);
    }
    sandbox.ffmpeg(&format!("{} mask-%d.png", numbered(10, 3, "N")));
    sandbox.write("mask-3.png", "broken");
    sandbox
        .screenwarp(&format!("render black.mkv --mask mask-%d.png {METER}"))
        .ends(1, &["mask-3.png"]);
    assert!(!sandbox.path("out.mkv").exists());
}

#[test]
fn memory_stays_flat_in_a_masks_length() {
    let sandbox = sandbox();
    sandbox
        .ffmpeg("-f lavfi -i testsrc2=size=640x360:rate=10:duration=30 -preset ultrafast mask.mp4");
    let [short, long] = [3, 30].map(|seconds| {
        let script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); \
            print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        let line = format!(
            "screenwarp render black.mkv --backend cpu --mask mask.mp4 --trim ..{seconds} {METER}"
        );
        let run = Run::of(
            sandbox
                .installed("/usr/bin/python3", "-c")
                .arg(script)
                .args(line.split(' ')),
        );
        run.ends(0, &[]).stdout.trim().parse::<u32>().unwrap()
    });
    // The further frames would take 90 MB, and their masks 120 MB.
    assert!(long < short + 15_000, "{short} kB, and then {long} kB");
}
