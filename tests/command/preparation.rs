//! What is done to an input before the warp: `--trim`, `--size`, `--fps` and `--sequence`.

use crate::sandbox::{H264, HALF_TURN, PICTURE, Sandbox, mean_error, number};

/// Frame n is n codes above black, and a tone starts at 14.4 s.
fn with_counting_clip() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("about.txt", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=15\ntitle=A\n[CHAPTER]\nTIMEBASE=1/1\nSTART=15\nEND=20\ntitle=B\n");
    sandbox.write(
        "cues.srt",
        "1\n00:00:01,000 --> 00:00:02,000\nGone\n\n2\n00:00:14,200 --> 00:00:14,600\nKept\n",
    );
    sandbox.ffmpeg(&format!(
        r"-f lavfi -i color=size=32x32:rate=10:duration=20,geq=16+N:128:128 -f lavfi -i aevalsrc=gte(t\,14.4)*sin(3000*t):sample_rate=48000:duration=20 -i cues.srt -i about.txt {H264} -crf 1 -g 12 -c:s mov_text -timecode 01:00:00:00 count.mp4"
    ));
    sandbox
}

fn counts(sandbox: &Sandbox, file: &str) -> Vec<u8> {
    sandbox
        .pixels(file, "crop=2:2", "yuv420p")
        .chunks(6)
        .map(|frame| frame[0] - 16)
        .collect()
}

#[test]
fn trim_takes_from_up_to_to_with_all_else_in_step() {
    let sandbox = with_counting_clip();
    sandbox.ffmpeg("-i count.mp4 -map v:0 -map a -c copy count.ts");
    for (input, trim) in [
        ("count.ts", "14..16"),
        ("count.mp4", "70%..end-4"),
        ("count.mp4", "13.95..15.95"),
        ("count.mp4", "0:14..16000ms"),
    ] {
        sandbox
            .screenwarp(&format!(
                "render {input} -o out.mp4 --force --quality 100 --trim {trim}"
            ))
            .ends(0, &[]);
        assert_eq!(
            counts(&sandbox, "out.mp4"),
            Vec::from_iter(140..160),
            "{trim}"
        );
        assert!((sandbox.onset("out.mp4") - 0.4).abs() < 0.003, "{trim}");
        assert!(
            (number(&sandbox.stream("out.mp4", "a:0")["duration"]) - 2.0).abs() < 0.003,
            "{trim}"
        );
    }
    let cues = String::from_utf8(sandbox.ffmpeg("-i out.mp4 -f srt -")).unwrap();
    assert!(
        cues.contains("00,200 --> 00:00:00,600") && !cues.contains("Gone"),
        "{cues}"
    );
    assert_eq!(
        number(&sandbox.probe("-show_chapters out.mp4")["chapters"][1]["start_time"]),
        1.0
    );
    assert_eq!(
        sandbox.stream("out.mp4", "v:0")["tags"]["timecode"],
        "01:00:14:0"
    );

    for (trim, code, cause) in [
        ("5", 2, "FROM..TO"),
        ("5..2", 2, "after FROM"),
        ("soon..", 2, "soon"),
        ("30..", 1, "no frame"),
    ] {
        sandbox
            .screenwarp(&format!("render count.mp4 --trim {trim}"))
            .ends(code, &[cause]);
    }
}

#[test]
fn the_effects_times_are_those_of_the_cut_clip() {
    let sandbox = with_counting_clip();
    let fade = "--trim 10..11 --easing linear --keyframes fade:0=0,end=1";
    sandbox
        .screenwarp(&format!("render count.mp4 -o out.mkv --codec ffv1 {fade}"))
        .ends(0, &[]);
    let expected = Vec::from_iter((0..10).map(|frame| ((100 + frame) * (10 - frame) / 10) as u8));
    assert!(mean_error(&counts(&sandbox, "out.mkv"), &expected) < 1.0);

    sandbox
        .screenwarp(&format!(
            "preview count.mp4 -o sheet.png --frames 2 --to 0.5 --size 64x32 {fade}"
        ))
        .ends(0, &[]);
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_luma8();
    for (x, expected) in [(20, 0), (200, 116), (600, 61)] {
        assert!(
            sheet[(x, 50)][0].abs_diff(expected) <= 2,
            "{x}: {:?}",
            sheet[(x, 50)]
        );
    }
}

#[test]
fn fps_leaves_out_and_repeats_frames() {
    let sandbox = with_counting_clip();
    for (fps, rate, expected) in [
        ("5", "5/1", vec![0, 2, 4]),
        ("20", "20/1", vec![0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]),
    ] {
        sandbox.screenwarp(&format!(
            "render count.mp4 -o out.mkv --codec ffv1 --force --rotation 0 --trim ..0.6 --fps {fps}"
        ))
        .ends(0, &[]);
        assert_eq!(counts(&sandbox, "out.mkv"), expected);
        assert_eq!(sandbox.stream("out.mkv", "v:0")["avg_frame_rate"], rate);
    }
    sandbox
        .screenwarp("render count.mp4 -o out.mp4 --trim ..1 --fps 29.97")
        .ends(0, &[]);
    assert_eq!(
        sandbox.stream("out.mp4", "v:0")["r_frame_rate"],
        "30000/1001"
    );
    sandbox
        .screenwarp("render count.mp4 --fps 0")
        .ends(2, &["expected a rate"]);
}

#[test]
fn size_keeps_the_outline_that_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 3 -vf setsar=6/5 {H264} wide.mp4"
    ));
    for (size, filters) in [
        ("96x", "scale=96:48"),
        ("x24", "scale=48:24"),
        ("96x96", "scale=96:48,pad=96:96:0:24"),
        ("200x48", "scale=96:48,pad=200:48:52:0"),
    ] {
        sandbox
            .screenwarp(&format!(
                "render wide.mp4 -o out.mkv --codec ffv1 --force --rotation 0 --size {size}"
            ))
            .succeeds_quietly();
        assert!(
            mean_error(
                &sandbox.pixels("wide.mp4", filters, "yuv420p"),
                &sandbox.pixels("out.mkv", "null", "yuv420p")
            ) < 1.0,
            "{size}"
        );
        assert_eq!(
            sandbox.stream("out.mkv", "v:0")["sample_aspect_ratio"],
            "1:1"
        );
    }
    for (size, cause) in [("x", "640x"), ("0x10", "640x"), ("40000x", "too large")] {
        sandbox
            .screenwarp(&format!("render wide.mp4 --size {size}"))
            .ends(2, &[cause]);
    }
}

#[test]
fn numbered_pictures_go_in_and_out_when_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 3 -pix_fmt rgb48be -start_number 9 in%d.png"
    ));
    sandbox
        .screenwarp(&format!(
            "render in%d.png -o out/5%%-%03d.png --sequence {HALF_TURN}"
        ))
        .succeeds_quietly();
    assert_eq!(
        sandbox.list("out"),
        ["5%-009.png", "5%-010.png", "5%-011.png"]
    );
    assert_eq!(
        sandbox.stream("out/5%-011.png", "v:0")["pix_fmt"],
        "rgb48be"
    );
    sandbox.assert_turned("in11.png", "out/5%-011.png");

    sandbox
        .screenwarp("render in%d.png -o film.mp4 --sequence --fps 2")
        .ends(0, &[]);
    assert_eq!(sandbox.frame_times("film.mp4"), [0.0, 0.5, 1.0]);
    sandbox
        .screenwarp("render film.mp4 -o jpegs/%d.jpg --sequence")
        .ends(0, &[]);
    assert_eq!(sandbox.list("jpegs"), ["1.jpg", "2.jpg", "3.jpg"]);
    sandbox
        .screenwarp("render film.mp4 -o jpegs/%d.jpg --sequence")
        .ends(1, &["--force"]);
    sandbox
        .screenwarp("render in%d.png -o in%d.png --sequence --force")
        .ends(2, &["over the input"]);

    sandbox
        .screenwarp("render in9.png -o %d.png --rotation 1")
        .ends(0, &[]);
    assert!(sandbox.path("%d.png").exists());
    sandbox
        .screenwarp("render film.mp4 --sequence")
        .ends(2, &["%04d"]);
    std::fs::remove_file(sandbox.path("in10.png")).unwrap();
    sandbox
        .screenwarp("preview in%d.png --sequence -o sheet.png")
        .ends(0, &["missing, from 10 on"]);
    sandbox.write("in12.png", "broken");
    sandbox
        .screenwarp("render in%d.png -o none/%d.png --sequence")
        .ends(1, &["in12.png"]);
    assert!(sandbox.list("none").is_empty());
}

#[test]
fn a_trim_shorter_than_a_frame_gives_the_frame_that_is_shown() {
    let sandbox = Sandbox::with_clip();
    for (trim, frame) in [
        ("..0.001", 0),
        ("..0.000001", 0),
        ("0.4..0.4001", 10),
        ("0.41..0.42", 10),
    ] {
        sandbox
            .screenwarp(&format!(
                "render clip.mp4 -o out.mkv --force --codec ffv1 --rotation 0 --trim {trim}"
            ))
            .ends(0, &[]);
        let expected = sandbox.pixels("clip.mp4", &format!(r"select=eq(n\,{frame})"), "gray");
        assert!(
            sandbox.pixels("out.mkv", "null", "gray") == expected,
            "{trim}"
        );
    }
}
