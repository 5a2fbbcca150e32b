//! `--follow-file` and `live --follow`.

use crate::sandbox::Sandbox;

/// It paints a white disc on the subject.
const SPOT: &str =
    "--fade 1 --color #ffffff --confine --shape circle --codec ffv1 --force -o out.mkv";
const ASTRONAUT: &str = "/usr/lib/python3/dist-packages/skimage/data/astronaut.png";

/// The middle of the white pixels in each frame.
fn middles(sandbox: &Sandbox, [width, height]: [usize; 2]) -> Vec<[f64; 2]> {
    let pixels = sandbox.pixels("out.mkv", "null", "gray");
    let frames = pixels.chunks(width * height).map(|frame| {
        let white = Vec::from_iter((0..frame.len()).filter(|&at| frame[at] > 250));
        let mean = |index: &dyn Fn(&usize) -> usize| {
            white.iter().map(index).sum::<usize>() as f64 / white.len() as f64 + 0.5
        };
        [mean(&|at| at % width), mean(&|at| at / width)]
    });
    frames.collect()
}

/// Her face starts at (223, 113), and moves right by 10 pixels a frame.
fn with_moving_face() -> Sandbox {
    let sandbox = Sandbox::new();
    let moving =
        "[0]crop=340:240:0:0,lutrgb=r=val*0.9:g=val*0.9:b=val*0.9[face];[1][face]overlay=x=100*t";
    sandbox.ffmpeg(&format!("-i {ASTRONAUT} -f lavfi -i color=gray:size=640x240:rate=10:duration=2 -filter_complex {moving} face.mp4"));
    sandbox
}

#[test]
fn a_table_counts_the_inputs_own_frames_and_pixels() {
    let sandbox = Sandbox::new();
    // From frame 10 on, the frames come half as often.
    sandbox.ffmpeg("-f lavfi -i color=black:size=400x100:rate=10:duration=16,setpts=N+max(N-10\\,0) -vsync passthrough -g 10 clip.mkv");
    sandbox.write(
        "track.csv",
        "frame,x,y,w,h\n0,20,20,40,40\n160,340,20,40,40\n",
    );
    for (flags, size, expected) in [
        ("--trim ..0.2", [400, 100], [[40.0, 40.0], [42.0, 40.0]]),
        (
            "--trim 21..21.4 --fps 5",
            [400, 100],
            [[260.0, 40.0], [262.0, 40.0]],
        ),
        (
            "--trim 21..21.2 --fps 10 --size 200x150",
            [200, 150],
            [[130.0, 70.0], [130.0, 70.0]],
        ),
    ] {
        sandbox
            .screenwarp(&format!(
                "render clip.mkv --follow-file track.csv {flags} {SPOT}"
            ))
            .succeeds_quietly();
        assert_eq!(middles(&sandbox, size), expected, "{flags}");
    }
    sandbox
        .screenwarp("render clip.mkv --follow face")
        .ends(2, &["--follow"]);
    sandbox
        .screenwarp("transition clip.mkv clip.mkv -o out.mp4 --follow-file track.csv")
        .ends(2, &["--follow-file"]);
    sandbox
        .screenwarp("live --source test -o live.mkv --follow cat")
        .ends(2, &["no detector"]);
}

#[test]
fn live_follows_a_face_and_so_does_the_examples_table() {
    let sandbox = with_moving_face();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/track.py");
    sandbox
        .shell(&format!(
            "/usr/bin/python3 {script} face.mp4 178 68 90 90 >track.csv"
        ))
        .ends(0, &[]);
    for command in [
        "live --uri face.mp4 --no-window --follow face --follow-smoothing 0",
        "render face.mp4 --follow-file track.csv",
    ] {
        sandbox
            .screenwarp(&format!("{command} {SPOT}"))
            .succeeds_quietly();
        let found = middles(&sandbox, [640, 240]);
        let is_on_face = |(frame, [x, y]): (usize, &[f64; 2])| {
            (x - 223.0 - 10.0 * frame as f64).hypot(y - 113.0) < 12.0
        };
        assert!(
            found.len() == 20 && found.iter().enumerate().all(is_on_face),
            "{command}: {found:?}"
        );
    }
}
