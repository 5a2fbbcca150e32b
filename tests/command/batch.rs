//! Many files at once, and their names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::Value;

use crate::workshop::{Run, Workshop};

#[test]
fn a_folder_keeps_its_layout_and_one_bad_file_stops_nothing() {
    let shop = Workshop::with_clip();
    let clip = shop.read("clip.mp4");
    shop.write("in/a.mp4", "not video");
    shop.write("in/b.mp4", &clip);
    shop.write("in/deep/er/c.MP4", &clip);
    shop.write("in/notes.txt", "not video either");
    let run = shop.screenwarp("render in clip.mp4 -o out/ --jobs 2 --json");
    let run = run.ends(
        1,
        &[
            "3 written, 1 failed",
            "1 skipped as not video",
            "failed: in/a.mp4",
        ],
    );
    assert_eq!(shop.list("out"), ["b.mp4", "clip.mp4", "deep"]);
    assert_eq!(shop.frames("out/deep/er/c.MP4").len(), 25);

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
    let shop = Workshop::with_clip();
    shop.screenwarp("render .").ends(0, &[]);
    shop.write("more.mp4", shop.read("clip.mp4"));
    shop.screenwarp("render . --skip-existing")
        .ends(0, &["1 written, 0 failed, 1 skipped"]);
    assert_eq!(
        shop.list(""),
        ["clip-warped.mp4", "clip.mp4", "more-warped.mp4", "more.mp4"]
    );
}

#[test]
fn of_two_inputs_for_one_output_the_first_is_written() {
    let shop = Workshop::with_clip();
    shop.ffmpeg("-i clip.mp4 -frames 5 short.mp4");
    shop.write("other/clip.mp4", shop.read("short.mp4"));
    shop.screenwarp("render clip.mp4 other short.mp4 -o out/ --force --jobs 3")
        .ends(
            1,
            &["failed: other/clip.mp4", "output of clip.mp4", "2 written"],
        );
    assert_eq!(shop.frames("out/clip.mp4").len(), 25);
    shop.screenwarp("render clip.mp4 other -o out.mp4")
        .ends(2, &["need a folder"]);
}

#[test]
fn a_name_or_a_playlist_never_opens_another_file() {
    let shop = Workshop::with_clip();
    shop.ffmpeg("-i clip.mp4 -frames 5 -c:v libx264 short.ts");
    shop.write("concat:clip.mp4", shop.read("short.ts"));
    shop.screenwarp("render concat:clip.mp4 -o file:%d.mp4")
        .succeeds_quietly();
    assert_eq!(shop.frames("./file:%d.mp4").len(), 5);
    for list in [
        "ffconcat version 1.0\nfile clip.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\nshort.ts\n#EXT-X-ENDLIST\n",
    ] {
        shop.write("list.mp4", list);
        shop.screenwarp("render list.mp4").ends(1, &["not a video"]);
    }
}

#[test]
fn any_file_name_works() {
    let shop = Workshop::with_clip();
    let names = [
        "two words #3 50%.mp4".as_bytes(),
        b"x%41%s%d.mp4",
        b"-o \"it's\" ! fakesink $(true).mp4",
        "ünï 夢.mp4".as_bytes(),
        b"latin\xe9\n.mp4",
    ];
    let names = names.map(OsStr::from_bytes);
    for name in names {
        std::fs::copy(shop.path("clip.mp4"), shop.path("").join(name)).unwrap();
    }
    Run::of(
        shop.command("render -o")
            .arg(names[1])
            .args(["--force", "--"])
            .arg(names[2]),
    )
    .ends(0, &[]);
    let folder = OsStr::from_bytes(b"-out %d #\xff/");
    Run::of(shop.command("render -o").arg(folder).arg("--").args(names)).succeeds_quietly();
    for name in names {
        std::fs::rename(shop.path("").join(folder).join(name), shop.path("out.mp4")).unwrap();
        assert_eq!(shop.frames("out.mp4").len(), 25);
    }
}
