//! `transition` keeps as much as `render` does.

use crate::sandbox::{H264, Sandbox, number};

const SECONDS: &str = "-f lavfi -i color=size=64x48:duration=2";

/// An input of audio with one expression for each channel.
fn tones(channels: &str, layout: &str, seconds: f64) -> String {
    format!("-f lavfi -i aevalsrc={channels}:c={layout}:s=48000:d={seconds}")
}

/// Of each channel of a track, from `start` on for `length` seconds.
fn peaks(sandbox: &Sandbox, file: &str, track: usize, [start, length]: [f64; 2]) -> Vec<f32> {
    let channels = sandbox.stream(file, &format!("a:{track}"))["channels"]
        .as_u64()
        .unwrap() as usize;
    let bytes = sandbox.ffmpeg(&format!(
        "-i {file} -map a:{track} -ss {start} -t {length} -f f32le -"
    ));
    assert!(!bytes.is_empty(), "{file} has no audio at {start} s");
    let samples = |channel| bytes.as_chunks().0.iter().skip(channel).step_by(channels);
    Vec::from_iter((0..channels).map(|channel| {
        samples(channel)
            .map(|&own| f32::from_le_bytes(own).abs())
            .fold(0.0, f32::max)
    }))
}

#[track_caller]
fn assert_peaks(sandbox: &Sandbox, file: &str, track: usize, start: f64, expected: &[f32]) {
    let found = peaks(sandbox, file, track, [start, 0.3]);
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 0.04);
    assert!(
        is_near && found.len() == expected.len(),
        "track {track} at {start} s: {found:?}"
    );
}

#[test]
fn audio_tracks_are_paired_in_order_with_all_their_channels() {
    let sandbox = Sandbox::new();
    let stereo = tones("sin(3000*t)/2|0", "stereo", 2.0);
    let surround = tones("0|0|sin(3000*t)/4|0|0|sin(2000*t)/2", "5.1(side)", 2.0);
    let all = format!("-map 0 -map 1 -map 2 {H264} -c:a ac3");
    sandbox.ffmpeg(&format!(
        "{SECONDS} {stereo} {surround} {all} -metadata:s:a:1 language=ita two.mkv"
    ));
    sandbox.ffmpeg(&format!("{SECONDS} {surround} {H264} one.mp4"));
    for output in ["out.mkv", "out.mp4"] {
        sandbox
            .screenwarp(&format!(
                "transition two.mkv one.mp4 two.mkv -o {output} --duration 0.4"
            ))
            .succeeds_quietly();
        let [stereo, surround] = [
            [0.5, 0.0, 0.0, 0.0, 0.0, 0.0],
            [0.0, 0.0, 0.25, 0.0, 0.0, 0.5],
        ];
        for (start, tracks) in [
            (0.5, [stereo, surround]),
            (2.4, [surround, [0.0; 6]]),
            (4.2, [stereo, surround]),
        ] {
            (0..2).for_each(|track| assert_peaks(&sandbox, output, track, start, &tracks[track]));
        }
        let second = sandbox.stream(output, "a:1");
        assert!(
            second["tags"]["language"] == "ita" && second["channel_layout"] == "5.1",
            "{second}"
        );
    }
}

#[test]
fn lossless_audio_stays_exact_and_a_cross_fade_does_not_clip() {
    let sandbox = Sandbox::new();
    let loud = tones("0.95*sin(2*PI*440*t)", "mono", 2.0).replace("48000", "44100");
    sandbox.ffmpeg(&format!("{SECONDS} {loud} {H264} -c:a pcm_f32le loud.mov"));
    sandbox
        .screenwarp("transition loud.mov loud.mov -o out.mov")
        .succeeds_quietly();
    let [before, after] =
        ["loud.mov", "out.mov"].map(|file| sandbox.ffmpeg(&format!("-i {file} -f f32le -")));
    let second = 4 * 44_100;
    assert_eq!(after.len(), 3 * second);
    assert!(before[..second] == after[..second] && before[second..] == after[2 * second..]);
    assert!((0.95..=1.0).contains(&peaks(&sandbox, "out.mov", 0, [1.0, 1.0])[0]));
}

#[test]
fn audio_that_outlasts_its_picture_or_comes_before_it_is_kept() {
    let sandbox = Sandbox::new();
    let tone = tones("sin(3000*t)/2", "mono", 14.0);
    sandbox.ffmpeg(&format!("{SECONDS} {H264} silent.mp4"));
    sandbox.ffmpeg(&format!("{SECONDS} {tone} {H264} long.mp4"));
    sandbox.ffmpeg(&format!(
        "-itsoffset 12 {SECONDS} {tone} {H264} -vsync passthrough early.mkv"
    ));
    // The picture stands still where another clip is yet to come.
    for (clips, seconds, heard) in [
        ("silent.mp4 long.mp4", 3.0, [2.0, 14.5]),
        ("long.mp4 silent.mp4", 15.0, [0.1, 12.5]),
        ("silent.mp4 early.mkv", 15.0, [2.0, 14.5]),
    ] {
        sandbox
            .screenwarp(&format!("transition {clips} -o out.mp4 --force"))
            .succeeds_quietly();
        let length = number(&sandbox.stream("out.mp4", "v:0")["duration"]);
        assert!((length - seconds).abs() < 0.09, "{clips}: {length}");
        heard
            .iter()
            .for_each(|&start| assert_peaks(&sandbox, "out.mp4", 0, start, &[0.5]));
        sandbox
            .screenwarp(&format!("transition {clips} -o sheet.png --force"))
            .succeeds_quietly();
    }
}

#[test]
fn subtitles_and_chapters_move_to_their_new_times() {
    let sandbox = Sandbox::new();
    for (name, codec, time) in [("a.mkv", "srt", "1,200"), ("b.mp4", "mov_text", "0,100")] {
        sandbox.write(
            "cue.srt",
            format!("1\n00:00:0{time} --> 00:00:01,600\n{name}\n"),
        );
        sandbox.write(
            "chapter.txt",
            format!(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle={name}\n"),
        );
        sandbox.ffmpeg(&format!(
            "{SECONDS} -i cue.srt -i chapter.txt -map_chapters 2 {H264} -c:s {codec} {name}"
        ));
    }
    sandbox.ffmpeg(&format!("{SECONDS} {H264} plain.mp4"));
    for output in ["out.mkv", "out.mp4"] {
        sandbox
            .screenwarp(&format!("transition plain.mp4 a.mkv b.mp4 -o {output}"))
            .succeeds_quietly();
        let text =
            String::from_utf8(sandbox.ffmpeg(&format!("-i {output} -c:s text -f srt -"))).unwrap();
        let lines = Vec::from_iter(text.lines().filter(|line| line.len() > 1));
        assert!(
            lines.len() == 4 && lines[1] == "b.mp4" && lines[3] == "a.mkv",
            "{text}"
        );
        assert!(
            lines[0].starts_with("00:00:02,100") && lines[2].starts_with("00:00:02,200"),
            "{text}"
        );
        let chapters = sandbox.probe(&format!("-show_chapters {output}"))["chapters"].take();
        let named = chapters
            .as_array()
            .unwrap()
            .iter()
            .filter(|own| own["tags"]["title"] != "");
        let spans = Vec::from_iter(
            named.map(|own| ["start_time", "end_time"].map(|key| number(&own[key]))),
        );
        assert_eq!(spans, [[1.0, 2.0], [2.0, 4.0]], "{output}");
    }
}

#[test]
fn what_only_a_later_clip_has_is_named_with_that_clip() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{SECONDS} {H264} plain.mp4 {H264} -metadata title=Sea titled.mp4"
    ));
    sandbox
        .screenwarp("transition titled.mp4 titled.mp4 plain.mp4 -o kept.mp4")
        .succeeds_quietly();
    assert_eq!(
        sandbox.probe("-show_format kept.mp4")["format"]["tags"]["title"],
        "Sea"
    );
    sandbox
        .screenwarp("transition plain.mp4 titled.mp4 -o out.mp4")
        .ends(0, &["warning: titled.mp4: the output loses the title"]);
}

#[test]
fn later_clips_take_the_first_ones_colours() {
    let sandbox = Sandbox::new();
    let kinds = [
        ("sdr", "m=bt709:t=bt709:p=bt709"),
        ("p3", "m=bt709:t=bt709:p=smpte432"),
        ("hlg", "m=bt2020nc:t=arib-std-b67:p=bt2020"),
        ("pq", "m=bt2020nc:t=smpte2084:p=bt2020"),
    ];
    // Bars of a red and a grey, which are both below the knee, and of white.
    let bar = |red: u8| format!(r"if(lt(X\,16)\,{red}\,if(lt(X\,32)\,128\,255))");
    let bars = format!("format=gbrp,geq=r={}:g={}:b={}", bar(200), bar(60), bar(40));
    let make = |name: &str, colours: &str, white: u32| {
        let convert = format!(
            "zscale=min=gbr:tin=bt709:pin=bt709:rin=pc:{colours}:r=tv:npl={white},format=yuv444p10le"
        );
        sandbox.ffmpeg(&format!(
            "-f lavfi -i color=size=48x16:duration=0.2 -vf {bars},{convert} -c:v ffv1 {name}.mkv"
        ));
    };
    let joined = |first: &str, second: &str| {
        sandbox
            .screenwarp(&format!(
                "transition {first}.mkv {second}.mkv -o out.mkv --force --duration 0.08"
            ))
            .succeeds_quietly();
        let frames = sandbox.pixels(
            "out.mkv",
            "zscale=t=bt709:p=bt709:m=gbr:r=pc:npl=203,format=gbrp",
            "rgb24",
        );
        let row = &frames[frames.len() - 3 * 48..];
        [8, 24, 40].map(|x| [0, 1, 2].map(|channel| row[3 * x + channel]))
    };
    kinds
        .iter()
        .for_each(|(name, colours)| make(name, colours, 203));
    for (first, _) in kinds {
        for (second, _) in kinds {
            let [red, grey, white] = joined(first, second);
            let is_right = [red, grey]
                .as_flattened()
                .iter()
                .zip([200, 60, 40, 128, 128, 128])
                .all(|(a, b)| a.abs_diff(b) <= 3);
            let rolls_off = matches!(first, "sdr" | "p3") && matches!(second, "hlg" | "pq");
            let least = if rolls_off { 236 } else { 252 };
            assert!(
                is_right && white[1] >= least,
                "{second} after {first}: {red:?} {grey:?} {white:?}"
            );
        }
    }
    let whites = [203, 300, 600, 1500].map(|white| {
        make(&white.to_string(), kinds[3].1, white);
        joined("sdr", &white.to_string())[2][1]
    });
    assert!(whites.is_sorted_by(|a, b| a < b), "{whites:?}");
}

#[test]
fn the_joined_track_takes_the_codec_that_keeps_most() {
    let sandbox = Sandbox::new();
    for (first, second, output, codec, channels) in [
        (
            ("stereo", "aac", "mp4"),
            ("mono", "pcm_mulaw", "mov"),
            "out.mov",
            "aac",
            2,
        ),
        (
            ("stereo", "aac", "mp4"),
            ("stereo", "wavpack", "mkv"),
            "out.mkv",
            "flac",
            2,
        ),
        (
            ("7.1", "aac", "mp4"),
            ("stereo", "alac", "mov"),
            "out.mov",
            "aac",
            8,
        ),
        (
            ("downmix", "pcm_s16le", "mov"),
            ("stereo", "aac", "mp4"),
            "out.mov",
            "pcm_s16le",
            2,
        ),
    ] {
        let names = [("a", first), ("b", second)].map(|(name, (layout, codec, ending))| {
            sandbox.ffmpeg(&format!(
                "-y {SECONDS} {} {H264} -c:a {codec} {name}.{ending}",
                tones("sin(3000*t)/2", layout, 2.0)
            ));
            format!("{name}.{ending}")
        });
        sandbox
            .screenwarp(&format!(
                "transition {} -o {output} --force",
                names.join(" ")
            ))
            .ends(0, &[]);
        let audio = sandbox.stream(output, "a:0");
        assert!(
            audio["codec_name"] == codec && audio["channels"] == channels,
            "{audio}"
        );
        for start in [0.2, 2.4] {
            assert!(
                (peaks(&sandbox, output, 0, [start, 0.3])[0] - 0.5).abs() < 0.04,
                "{first:?} {second:?}"
            );
        }
    }
}
