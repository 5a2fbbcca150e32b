//! Closed captions keep every letter once, whatever happens to the frames.

use crate::sandbox::{H264, Sandbox};

const FIRST: &str = "ABCDEFGHIJKLMNOP";
const SECOND: &str = "abcdefghijklmnop";

/// When each is shown, in frames of 1/30 s.
const SHOWN: [f64; 2] = [17.0, 53.0];

/// With `cc.mp4`, which lasts 3 s. Its frames have the 20 triplets of a broadcast, most of them padding.
fn with_captions() -> Sandbox {
    let sandbox = Sandbox::new();
    let command = |code: u8| [0x14, code].repeat(2);
    let caption = |text: &str| {
        let idle = |pairs: usize| vec![0; 2 * pairs];
        [
            idle(5),
            command(0x20),
            command(0x70),
            text.into(),
            command(0x2f),
            idle(15),
            command(0x2c),
        ]
        .concat()
    };
    let bytes = [caption(FIRST), caption(SECOND)].concat();
    let mut pairs = bytes.chunks(2).chain(std::iter::repeat(&[0, 0][..]));
    let plain = sandbox.ffmpeg(&format!(
        "-f lavfi -i testsrc2=size=64x48:rate=30:duration=3 {H264} -bf 0 -f h264 -"
    ));
    let mut stream = Vec::new();
    for (at, &byte) in plain.iter().enumerate() {
        if matches!(plain[at..], [0, 0, 1, 0x41 | 0x65, ..]) {
            let with_parity = |own: &u8| {
                own | if own.count_ones().is_multiple_of(2) {
                    0x80
                } else {
                    0
                }
            };
            stream.extend(b"\0\0\x01\x06\x04\x47\xb5\0\x31GA94\x03\x54\xff\xfc");
            stream.extend(pairs.next().unwrap().iter().map(with_parity));
            stream.extend([&b"\xfd\x80\x80"[..], &b"\xfa\0\0".repeat(18), b"\xff\x80"].concat());
        }
        stream.push(byte);
    }
    sandbox.write("cc.h264", stream);
    sandbox.ffmpeg("-r 30 -i cc.h264 -c copy cc.mp4");
    sandbox
}

/// Each with the seconds at which it appears and disappears.
fn captions(sandbox: &Sandbox, file: &str) -> Vec<(String, [f64; 2])> {
    let text = sandbox.ffmpeg(&match file.starts_with("track") {
        true => format!("-i {file} -map s -f ass -"),
        false => format!("-f lavfi -i movie={file}[out+subcc] -map s -f ass -"),
    });
    let cues = str::from_utf8(&text)
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("Dialogue"));
    let cue = |line: &str| {
        let times = [1, 2].map(|field| line.split(',').nth(field).unwrap()[5..].parse().unwrap());
        let text = line.splitn(10, ',').last().unwrap().split('{');
        (
            text.map(|part| part.rsplit('}').next().unwrap()).collect(),
            times,
        )
    };
    cues.map(cue).collect()
}

#[track_caller]
fn assert_shows(sandbox: &Sandbox, file: &str, expected: &[(&str, f64)], tolerance: f64) {
    let found = captions(sandbox, file);
    let is_right = |(own, (text, frame)): (&(String, [f64; 2]), &(&str, f64))| {
        own.0 == *text && (own.1[0] - frame / 30.0).abs() <= tolerance + 0.011
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_right),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn at_any_rate() {
    let sandbox = with_captions();
    for rate in [30, 1, 5, 15, 24, 25, 60, 120] {
        sandbox
            .screenwarp(&format!(
                "render cc.mp4 -o out.mp4 --force --fps {rate} --size 32x"
            ))
            .succeeds_quietly();
        assert_shows(
            &sandbox,
            "out.mp4",
            &[(FIRST, SHOWN[0]), (SECOND, SHOWN[1])],
            1.0 / f64::from(rate),
        );
    }
}

#[test]
fn a_trim_keeps_the_caption_that_it_cuts_into_whole() {
    let sandbox = with_captions();
    for (cut, first) in [(12.0, Some(5.0)), (24.0, Some(0.0)), (39.0, None)] {
        sandbox
            .screenwarp(&format!(
                "render cc.mp4 -o out.mp4 --force --trim {}..",
                cut / 30.0
            ))
            .succeeds_quietly();
        let expected = first
            .map(|frame| (FIRST, frame))
            .into_iter()
            .chain([(SECOND, SHOWN[1] - cut)]);
        assert_shows(&sandbox, "out.mp4", &Vec::from_iter(expected), 0.0);
    }
}

#[test]
fn a_transition_moves_them_and_never_mixes_two() {
    let sandbox = with_captions();
    sandbox
        .screenwarp("transition cc.mp4 cc.mp4 -o out.mp4")
        .succeeds_quietly();
    let expected = [0.0, 60.0].map(|start| [(FIRST, start + SHOWN[0]), (SECOND, start + SHOWN[1])]);
    assert_shows(&sandbox, "out.mp4", expected.as_flattened(), 0.0);

    // Both clips now send their letters in the same frames.
    sandbox
        .screenwarp("transition cc.mp4 cc.mp4 -o both.mp4 --duration 1.8")
        .succeeds_quietly();
    let texts = Vec::from_iter(captions(&sandbox, "both.mp4").into_iter().map(|own| own.0));
    assert_eq!(texts, [FIRST, SECOND].repeat(2));

    // The first clip ends while a caption is shown, and the last has another rate.
    sandbox
        .screenwarp("render cc.mp4 -o cut.mp4 --trim ..0.8")
        .ends(0, &[]);
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=size=64x48:rate=25:duration=2 {H264} plain.mp4"
    ));
    sandbox
        .screenwarp("transition cut.mp4 plain.mp4 -o ended.mp4 --duration 0.2")
        .succeeds_quietly();
    assert!((captions(&sandbox, "ended.mp4")[0].1[1] - 0.8).abs() < 0.02);
    sandbox
        .screenwarp("transition plain.mp4 cc.mp4 -o late.mp4")
        .succeeds_quietly();
    assert_shows(
        &sandbox,
        "late.mp4",
        &[(FIRST, 30.0 + SHOWN[0]), (SECOND, 30.0 + SHOWN[1])],
        0.04,
    );
}

#[test]
fn a_codec_keeps_them_or_they_are_named() {
    let sandbox = with_captions();
    sandbox
        .screenwarp("render cc.mp4 -o out.webm")
        .ends(0, &["the closed captions"]);
    let run = sandbox
        .screenwarp("render cc.mp4 -o out.mp4 --codec hevc")
        .ends(0, &[]);
    let has_any = sandbox.frames("out.mp4")[0]
        .to_string()
        .contains("Closed Captions");
    assert_ne!(
        has_any,
        run.stderr.contains("the closed captions"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_track_of_captions_is_copied_or_becomes_subtitles() {
    let sandbox = with_captions();
    sandbox.ffmpeg("-f lavfi -i movie=cc.mp4[out+subcc] -map 0 -a53cc 0 -c:s copy track.mov");
    for (output, cut) in [
        ("track-2.mov", 0.0),
        ("track.mkv", 0.0),
        ("track-3.mov", 12.0),
        ("track-2.mkv", 12.0),
    ] {
        sandbox
            .screenwarp(&format!(
                "render track.mov -o {output} --trim {}..",
                cut / 30.0
            ))
            .succeeds_quietly();
        assert_shows(
            &sandbox,
            output,
            &[(FIRST, SHOWN[0] - cut), (SECOND, SHOWN[1] - cut)],
            0.02,
        );
    }
}
