//! Many files at once, and their names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

#[test]
fn a_folder_keeps_its_layout_and_one_bad_file_stops_nothing() {
    let sandbox = Sandbox::with_clip();
    let clip = sandbox.read("clip.mp4");
    sandbox.write("in/a.mp4", "not video");
    sandbox.write("in/b.mp4", &clip);
    sandbox.write("in/deep/er/c.MP4", &clip);
    sandbox.write("in/notes.txt", "not video either");
    let run = sandbox.screenwarp("render in clip.mp4 -o out/ --jobs 2 --json");
    let run = run.ends(
        1,
        &[
            "3 written, 1 failed",
            "1 skipped as not video",
            "failed: in/a.mp4",
        ],
    );
    assert_eq!(sandbox.list("out"), ["b.mp4", "clip.mp4", "deep"]);
    assert_eq!(sandbox.frames("out/deep/er/c.MP4").len(), 25);

    let lines: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(lines.len(), 4);
    for line in lines {
        let is_bad = line["input"] == "in/a.mp4";
        assert_eq!(line["status"], if is_bad { "failed" } else { "ok" });
        assert_eq!(line["error"].is_string(), is_bad);
    }
}

#[test]
fn a_batch_resumes_and_never_takes_its_own_outputs_for_inputs() {
    let sandbox = Sandbox::with_clip();
    sandbox.screenwarp("render .").ends(0, &[]);
    sandbox.write("more.mp4", sandbox.read("clip.mp4"));
    sandbox
        .screenwarp("render . --skip-existing")
        .ends(0, &["1 written, 0 failed, 1 skipped"]);
    assert_eq!(
        sandbox.list(""),
        ["clip-warped.mp4", "clip.mp4", "more-warped.mp4", "more.mp4"]
    );
}

#[test]
fn of_two_inputs_for_one_output_the_first_is_written() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 5 short.mp4");
    sandbox.write("other/clip.mp4", sandbox.read("short.mp4"));
    sandbox
        .screenwarp("render clip.mp4 other short.mp4 -o out/ --force --jobs 3")
        .ends(
            1,
            &["failed: other/clip.mp4", "output of clip.mp4", "2 written"],
        );
    assert_eq!(sandbox.frames("out/clip.mp4").len(), 25);
    sandbox
        .screenwarp("render clip.mp4 other -o out.mp4")
        .ends(2, &["need a folder"]);
}

#[test]
fn a_name_or_a_playlist_never_opens_another_file() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 5 -c:v libx264 short.ts");
    sandbox.write("concat:clip.mp4", sandbox.read("short.ts"));
    sandbox
        .screenwarp("render concat:clip.mp4 -o file:%d.mp4")
        .succeeds_quietly();
    assert_eq!(sandbox.frames("./file:%d.mp4").len(), 5);
    for list in [
        "ffconcat version 1.0\nfile clip.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\nshort.ts\n#EXT-X-ENDLIST\n",
    ] {
        sandbox.write("list.mp4", list);
        sandbox
            .screenwarp("render list.mp4")
            .ends(1, &["not a video"]);
    }
}

#[test]
fn any_file_name_works() {
    let sandbox = Sandbox::with_clip();
    let names = [
        "two words #3 50%.mp4".as_bytes(),
        b"x%41%s%d.mp4",
        b"-o \"it's\" ! fakesink $(true).mp4",
        "ünï 夢.mp4".as_bytes(),
        b"latin\xe9\n.mp4",
    ];
    let names = names.map(OsStr::from_bytes);
    for name in names {
        std::fs::copy(sandbox.path("clip.mp4"), sandbox.path("").join(name)).unwrap();
    }
    Run::of(
        sandbox
            .command("render -o")
            .arg(names[1])
            .args(["--force", "--"])
            .arg(names[2]),
    )
    .ends(0, &[]);
    let folder = OsStr::from_bytes(b"-out %d #\xff/");
    Run::of(
        sandbox
            .command("render -o")
            .arg(folder)
            .arg("--")
            .args(names),
    )
    .succeeds_quietly();
    for name in names {
        std::fs::rename(
            sandbox.path("").join(folder).join(name),
            sandbox.path("out.mp4"),
        )
        .unwrap();
        assert_eq!(sandbox.frames("out.mp4").len(), 25);
    }
}
