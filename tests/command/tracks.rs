//! Marks on tracks, subtitles, covers and tags stay too, or are named as lost.

use crate::workshop::{H264, PICTURE, SOUND, Workshop};

const CUES: &str =
    "1\n00:00:00,200 --> 00:00:00,400\nOne\n\n2\n00:00:00,600 --> 00:00:00,900\nTwo\n\n";

fn subtitles(shop: &Workshop, file: &str, format: &str) -> String {
    String::from_utf8(shop.ffmpeg(&format!("-i {file} -f {format} -"))).unwrap()
}

#[test]
fn the_same_tracks_play_by_default() {
    let shop = Workshop::with_clip();
    shop.write("cues.srt", CUES);
    shop.ffmpeg(&format!(
        "-i clip.mp4 {SOUND} -i cues.srt -map 0 -map 1 -map 2 -map 2 -c:v copy -disposition:a:0 0 \
         -disposition:a:1 default -disposition:s:0 forced -disposition:s:1 default in.mkv"
    ));
    let flags = |file: &str, flag: &str| {
        ["a:0", "a:1", "s:0", "s:1"].map(|track| shop.stream(file, track)["disposition"][flag] == 1)
    };
    shop.screenwarp("render in.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(flags("out.mkv", "forced"), [false, false, true, false]);
    shop.screenwarp("render out.mkv -o out.mov")
        .ends(0, &["no longer marked as forced"]);
    shop.screenwarp("render out.mkv -o out.mp4").ends(0, &[]);
    shop.screenwarp("render out.mp4 -o back.mkv")
        .succeeds_quietly();
    for file in ["out.mkv", "out.mp4", "back.mkv"] {
        assert_eq!(flags(file, "default"), [false, true, false, true], "{file}");
        assert_eq!(flags(file, "forced"), [false, false, true, false], "{file}");
    }

    // An MP4 whose only sound is disabled would be silent.
    shop.ffmpeg("-i in.mkv -map 0:v -map 0:a:0 -c:v copy -c:a aac unmarked.mkv");
    shop.screenwarp("render unmarked.mkv -o heard.mp4")
        .succeeds_quietly();
    assert_eq!(shop.stream("heard.mp4", "a:0")["disposition"]["default"], 1);
}

#[test]
fn cues_keep_their_times() {
    let shop = Workshop::with_clip();
    shop.write("cues.srt", CUES);
    shop.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s mov_text in.mp4");
    let times = |file| {
        let cues = subtitles(&shop, file, "srt");
        Vec::from_iter(
            cues.lines()
                .filter(|line| line.contains("-->"))
                .map(String::from),
        )
    };
    shop.screenwarp("render in.mp4 -o out.mp4")
        .succeeds_quietly();
    assert_eq!(times("in.mp4").len(), 2);
    assert_eq!(times("out.mp4"), times("in.mp4"));
}

#[test]
fn subtitle_styles_stay_or_are_named_as_lost() {
    let shop = Workshop::with_clip();
    shop.write("cues.srt", CUES.replace("Two", "<i>Two</i>"));
    shop.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s ass ass.mkv");
    shop.screenwarp("render ass.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(shop.stream("out.mkv", "s:0")["codec_name"], "ass");
    assert!(subtitles(&shop, "out.mkv", "ass").contains(r"{\i1}Two"));

    shop.ffmpeg("-i clip.mp4 -i cues.srt -c copy -c:s mov_text styled.mp4");
    shop.ffmpeg("-i clip.mp4 -i cues.srt -c copy srt.mkv");
    for input in ["ass.mkv", "styled.mp4", "srt.mkv"] {
        let run = shop
            .screenwarp(&format!("render {input} -o out.mp4 --force"))
            .ends(0, &[]);
        assert_eq!(run.stderr.contains("styles"), input == "ass.mkv");
        let text = subtitles(&shop, "out.mp4", "ass");
        assert!(
            text.contains("Two") && !text.contains("i>") && text.contains(r"\i1"),
            "{input}: {text}"
        );
    }
}

#[test]
fn dynamic_hdr_data_is_named_as_lost() {
    let shop = Workshop::new();
    shop.ffmpeg(&format!("{PICTURE} {H264} phone.mov"));
    // FFmpeg cannot write Dolby Vision, so another box of the description takes its name.
    let mut bytes = shop.read("phone.mov");
    let at = bytes.windows(4).rposition(|kind| kind == b"pasp").unwrap();
    bytes[at..at + 4].copy_from_slice(b"dvvC");
    shop.write("phone.mov", bytes);
    shop.screenwarp("render phone.mov")
        .ends(0, &["Dolby Vision"]);

    let sei = b"\0\0\0\x01\x06\x04\x07\xb5\0\x3c\0\x01\x04\x01\x80";
    let stream = shop.ffmpeg(&format!("{PICTURE} {H264} -f h264 -"));
    let own_sei = stream
        .windows(4)
        .position(|nal| nal == b"\0\0\x01\x06")
        .unwrap();
    shop.write(
        "plus.h264",
        [&stream[..own_sei], sei, &stream[own_sei..]].concat(),
    );
    shop.screenwarp("render plus.h264").ends(0, &["HDR10+"]);
}

#[test]
fn roles_covers_and_attachments_stay_where_the_container_holds_them() {
    let shop = Workshop::with_clip();
    shop.ffmpeg("-i clip.mp4 -frames 1 cover.jpg");
    shop.write("font.ttf", "not really a font");
    shop.ffmpeg(
        "-i clip.mp4 -c copy -disposition:a comment -metadata:s:a title=Director -attach font.ttf \
         -attach cover.jpg -metadata:s:t:0 mimetype=font/ttf -metadata:s:t:1 mimetype=image/jpeg in.mkv",
    );
    shop.screenwarp("render in.mkv -o out.mkv")
        .succeeds_quietly();
    assert_eq!(shop.stream("out.mkv", "a:0")["tags"]["title"], "Director");
    shop.ffmpeg("-dump_attachment:t:0 back.ttf -i out.mkv -t 0 -f null -");
    assert_eq!(shop.read("back.ttf"), shop.read("font.ttf"));
    shop.screenwarp("render in.mkv -o out.mp4")
        .ends(0, &["font.ttf"]);
    shop.screenwarp("render out.mp4 -o back.mkv")
        .succeeds_quietly();
    for file in ["out.mkv", "out.mp4", "back.mkv"] {
        let cover = shop.ffmpeg(&format!("-i {file} -map v:1 -c copy -f data -"));
        assert!(cover == shop.read("cover.jpg"), "{file}");
        assert_eq!(
            shop.stream(file, "a:0")["disposition"]["comment"],
            1,
            "{file}"
        );
    }
    shop.screenwarp("render in.mkv -o out.webm")
        .ends(0, &["cover picture", "commentary"]);
}

#[test]
fn a_cameras_tags_and_its_location_stay() {
    let shop = Workshop::with_clip();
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
        shop.ffmpeg(&format!(
            "-y -i clip.mp4 -c copy {flags} {settings} phone.mov"
        ));
        for (input, output) in [
            ("phone.mov", "out.mov"),
            ("phone.mov", "out.mkv"),
            ("out.mkv", "out.mp4"),
        ] {
            shop.screenwarp(&format!("render {input} -o {output} --force"))
                .succeeds_quietly();
            let found = shop.probe(&format!("-show_format {output}"))["format"]["tags"].take();
            for (key, value) in tags {
                assert!(
                    found[key] == value || found[key.to_uppercase()] == value,
                    "{output}: {found}"
                );
            }
        }
        shop.screenwarp("render phone.mov -o out.ts --force")
            .ends(0, &["location", "make"]);
    }
}
