//! Marks on tracks, subtitles, covers and tags stay too, or are named as lost.

use crate::sandbox::{AUDIO, H264, PICTURE, Sandbox};

const CUES: &str =
    "1\n00:00:00,200 --> 00:00:00,400\nOne\n\n2\n00:00:00,600 --> 00:00:00,900\nTwo\n\n";

fn subtitles(sandbox: &Sandbox, file: &str, format: &str) -> String {
    String::from_utf8(sandbox.ffmpeg(&format!("-i {file} -f {format} -"))).unwrap()
}

#[test]
fn the_same_tracks_play_by_default() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("cues.srt", CUES);
    sandbox.ffmpeg(&format!(
        "-i clip.mp4 {AUDIO} -i cues.srt -map 0 -map 1 -map 2 -map 2 -c:v copy -disposition:a:0 0 \
         -disposition:a:1 default -disposition:s:0 forced -disposition:s:1 default in.mkv"
    ));
    let flags = |file: &str, flag: &str| {
        ["a:0", "a:1", "s:0", "s:1"]
            .map(|track| sandbox.stream(file, track)["disposition"][flag] == 1)
    };
    sandbox
        .screenwarp("render in.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(flags("out.mkv", "forced"), [false, false, true, false]);
    sandbox
        .screenwarp("render out.mkv -o out.mov")
        .ends(0, &["the mark of subtitle track 1 (ass) as forced"]);
    sandbox.screenwarp("render out.mkv -o out.mp4").ends(0, &[]);
    sandbox
        .screenwarp("render out.mp4 -o back.mkv")
        .succeeds_quietly();
    for file in ["out.mkv", "out.mp4", "back.mkv"] {
        assert_eq!(flags(file, "default"), [false, true, false, true], "{file}");
        assert_eq!(flags(file, "forced"), [false, false, true, false], "{file}");
    }

    // An MP4 whose only audio track is disabled would be silent.
    sandbox.ffmpeg("-i in.mkv -map 0:v -map 0:a:0 -c:v copy -c:a aac unmarked.mkv");
    sandbox
        .screenwarp("render unmarked.mkv -o heard.mp4")
        .succeeds_quietly();
    assert_eq!(
        sandbox.stream("heard.mp4", "a:0")["disposition"]["default"],
        1
    );
}

#[test]
fn cues_keep_their_times() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("cues.srt", CUES);
    sandbox.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s mov_text in.mp4");
    let times = |file| {
        let cues = subtitles(&sandbox, file, "srt");
        Vec::from_iter(
            cues.lines()
                .filter(|line| line.contains("-->"))
                .map(String::from),
        )
    };
    sandbox
        .screenwarp("render in.mp4 -o out.mp4")
        .succeeds_quietly();
    assert_eq!(times("in.mp4").len(), 2);
    assert_eq!(times("out.mp4"), times("in.mp4"));
}

#[test]
fn subtitle_styles_stay_or_are_named_as_lost() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("cues.srt", CUES.replace("Two", "<i>Two</i>"));
    sandbox.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s ass ass.mkv");
    sandbox
        .screenwarp("render ass.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(sandbox.stream("out.mkv", "s:0")["codec_name"], "ass");
    assert!(subtitles(&sandbox, "out.mkv", "ass").contains(r"{\i1}Two"));

    sandbox.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s mov_text styled.mp4");
    sandbox.ffmpeg("-i clip.mp4 -i cues.srt -c copy srt.mkv");
    for input in ["ass.mkv", "styled.mp4", "srt.mkv"] {
        let run = sandbox
            .screenwarp(&format!("render {input} -o out.mp4 --force"))
            .ends(0, &[]);
        assert_eq!(run.stderr.contains("styles"), input == "ass.mkv");
        let text = subtitles(&sandbox, "out.mp4", "ass");
        assert!(
            text.contains("Two") && !text.contains("i>") && text.contains(r"\i1"),
            "{input}: {text}"
        );
    }
}

#[test]
fn dynamic_hdr_data_is_named_as_lost() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} {H264} phone.mov"));
    // FFmpeg cannot write Dolby Vision, so another box of the description takes its name.
    let mut bytes = sandbox.read("phone.mov");
    let at = bytes.windows(4).rposition(|kind| kind == b"pasp").unwrap();
    bytes[at..at + 4].copy_from_slice(b"dvvC");
    sandbox.write("phone.mov", bytes);
    sandbox
        .screenwarp("render phone.mov")
        .ends(0, &["Dolby Vision"]);

    let sei = b"\0\0\0\x01\x06\x04\x07\xb5\0\x3c\0\x01\x04\x01\x80";
    let stream = sandbox.ffmpeg(&format!("{PICTURE} {H264} -f h264 -"));
    let own_sei = stream
        .windows(4)
        .position(|nal| nal == b"\0\0\x01\x06")
        .unwrap();
    sandbox.write(
        "plus.h264",
        [&stream[..own_sei], sei, &stream[own_sei..]].concat(),
    );
    sandbox.screenwarp("render plus.h264").ends(0, &["HDR10+"]);
}

#[test]
fn roles_covers_and_attachments_stay_where_the_container_holds_them() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 1 cover.jpg");
    sandbox.write("font.ttf", "not really a font");
    sandbox.ffmpeg(
        "-i clip.mp4 -c copy -disposition:a comment -metadata:s:a title=Director -attach font.ttf \
         -attach cover.jpg -metadata:s:t:0 mimetype=font/ttf -metadata:s:t:1 mimetype=image/jpeg in.mkv",
    );
    sandbox
        .screenwarp("render in.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(
        sandbox.stream("out.mkv", "a:0")["tags"]["title"],
        "Director"
    );
    sandbox.ffmpeg("-dump_attachment:t:0 back.ttf -i out.mkv -t 0 -f null -");
    assert_eq!(sandbox.read("back.ttf"), sandbox.read("font.ttf"));
    sandbox
        .screenwarp("render in.mkv -o out.mp4")
        .ends(0, &["font.ttf"]);
    sandbox
        .screenwarp("render out.mp4 -o back.mkv")
        .succeeds_quietly();
    for file in ["out.mkv", "out.mp4", "back.mkv"] {
        let cover = sandbox.ffmpeg(&format!("-i {file} -map v:1 -c copy -f data -"));
        assert!(cover == sandbox.read("cover.jpg"), "{file}");
        assert_eq!(
            sandbox.stream(file, "a:0")["disposition"]["comment"],
            1,
            "{file}"
        );
    }
    sandbox
        .screenwarp("render in.mkv -o out.webm")
        .ends(0, &["cover picture", "commentary"]);
}

#[test]
fn a_cameras_tags_and_its_location_stay() {
    let sandbox = Sandbox::with_clip();
    let place = "+48.8577+002.2950/";
    for (flags, tags) in [
        ("", [("location", place), ("make", "Acme")]),
        (
            "-movflags use_metadata_tags",
            [
                ("com.apple.quicktime.location.ISO6709", place),
                ("com.apple.quicktime.make", "Acme"),
            ],
        ),
    ] {
        let settings = tags
            .map(|(key, value)| format!("-metadata {key}={value}"))
            .join(" ");
        sandbox.ffmpeg(&format!(
            "-y -i clip.mp4 -c copy {flags} {settings} phone.mov"
        ));
        for (input, output) in [
            ("phone.mov", "out.mov"),
            ("phone.mov", "out.mkv"),
            ("out.mkv", "out.mp4"),
        ] {
            sandbox
                .screenwarp(&format!("render {input} -o {output} --force"))
                .succeeds_quietly();
            let found = sandbox.probe(&format!("-show_format {output}"))["format"]["tags"].take();
            for (key, value) in tags {
                assert!(
                    found[key] == value || found[key.to_uppercase()] == value,
                    "{output}: {found}"
                );
            }
        }
        sandbox
            .screenwarp("render phone.mov -o out.ts --force")
            .ends(0, &["location", "make"]);
    }
}
