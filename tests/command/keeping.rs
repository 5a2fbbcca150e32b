//! Only the picture changes: timing, audio, subtitles, metadata and colour all stay.

use crate::sandbox::{AUDIO, H264, HALF_TURN, PICTURE, Run, Sandbox, mean_error, number};

fn turn(sandbox: &Sandbox, input: &str, output: &str) -> Run {
    let run = sandbox
        .screenwarp(&format!("render {input} -o {output} {HALF_TURN}"))
        .ends(0, &[]);
    sandbox.assert_turned(input, output);
    run
}

#[track_caller]
fn assert_copied(sandbox: &Sandbox, input: &str, output: &str, stream: &str) {
    let [before, after] = [input, output].map(|file| sandbox.packets(file, stream));
    assert_eq!(before.len(), after.len(), "packets of {stream} in {output}");
    for (old, new) in before.iter().zip(&after) {
        assert!(
            old.0 == new.0 && (old.1 - new.1).abs() < 0.002,
            "{output}: {new:?}, not {old:?}"
        );
    }
}

#[track_caller]
fn assert_same_video(sandbox: &Sandbox, input: &str, output: &str, fields: &str) {
    let [before, after] = [input, output].map(|file| sandbox.stream(file, "v:0"));
    for field in fields.split(' ') {
        assert!(!before[field].is_null(), "{input} has no {field}");
        assert_eq!(before[field], after[field], "{field} of {output}");
    }
}

#[test]
fn frames_and_audio_keep_their_times_on_every_timeline() {
    let sandbox = Sandbox::with_clip();
    for (name, recipe) in [
        ("copy.mp4", "-i clip.mp4 -c copy"),
        ("late.mkv", "-i clip.mp4 -c copy -output_ts_offset 7"),
        ("late.ts", "-i clip.mp4 -c copy -output_ts_offset 7"),
        ("trimmed.mp4", "-ss 0.32 -i clip.mp4 -c copy"),
        (
            "lagging.mov",
            "-i clip.mp4 -itsoffset 0.25 -i clip.mp4 -map 0:v -map 1:a -c copy",
        ),
        (
            "uneven.mp4",
            "-i clip.mp4 -vf select=lt(mod(n*n\\,11)\\,4) -vsync vfr -c:a copy",
        ),
    ] {
        sandbox.ffmpeg(&format!("{recipe} {name}"));
        let output = format!("out/{name}");
        turn(&sandbox, name, &output).succeeds_quietly();
        assert_copied(&sandbox, name, &output, "a:0");
    }
}

#[test]
fn the_effect_starts_at_the_first_frame_and_ends_with_the_last() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("-f lavfi -i color=white:size=64x64:rate=10:duration=1 {AUDIO} {H264} -output_ts_offset 7 late.ts"));
    sandbox
        .screenwarp("render late.ts -o out.mkv --easing linear --keyframes fade:0=0,end=1")
        .ends(0, &[]);
    let levels = sandbox.pixels("out.mkv", "scale=1:1", "gray");
    let expected: Vec<_> = (0..10)
        .map(|frame| (255.0 - 25.5 * f64::from(frame)) as u8)
        .collect();
    assert!(mean_error(&levels, &expected) < 2.0, "{levels:?}");
}

#[test]
fn tracks_languages_chapters_title_and_date_stay() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("words.srt", "1\n00:00:00,200 --> 00:00:00,500\nSalt & \"pepper\"\n\n2\n00:00:00,700 --> 00:00:00,900\nGrüße\n");
    let chapter = |title, start, end| {
        format!("[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={end}\ntitle={title}\n")
    };
    sandbox.write(
        "about.txt",
        format!(
            ";FFMETADATA1\ntitle=Holiday\n{}{}",
            chapter("Dawn", 0, 4),
            chapter("Dusk", 4, 10)
        ),
    );
    for (input, subtitles) in [("in.mkv", "srt"), ("in.mp4", "mov_text")] {
        sandbox.ffmpeg(&format!(
            "-i clip.mp4 {AUDIO} -i words.srt -i about.txt -map 0 -map 1 -map 2 -map_metadata 3 \
             -c:v copy -c:a:0 copy -c:a:1 ac3 -c:s {subtitles} -metadata:s:a:0 language=spa \
             -metadata:s:a:1 language=ita -metadata:s:s language=swe \
             -metadata creation_time=2011-05-06T07:08:09Z {input}"
        ));
        for output in [format!("{input}.mkv"), format!("{input}.mp4")] {
            turn(&sandbox, input, &output).succeeds_quietly();
            assert_copied(&sandbox, input, &output, "a:0");
            assert_copied(&sandbox, input, &output, "a:1");
            for (stream, language) in [("a:0", "spa"), ("a:1", "ita"), ("s:0", "swe")] {
                assert_eq!(
                    sandbox.stream(&output, stream)["tags"]["language"],
                    language,
                    "{output}"
                );
            }
            let words =
                String::from_utf8(sandbox.ffmpeg(&format!("-i {output} -f srt -"))).unwrap();
            assert!(
                words.contains("Salt & \"pepper\"") && words.contains("Grüße"),
                "{words}"
            );

            let found = sandbox.probe(&format!("-show_format -show_chapters {output}"));
            let (tags, dusk) = (&found["format"]["tags"], &found["chapters"][1]);
            assert!(
                tags["title"] == "Holiday" || tags["TITLE"] == "Holiday",
                "{tags}"
            );
            assert_eq!(
                tags["creation_time"], "2011-05-06T07:08:09.000000Z",
                "{output}"
            );
            assert_eq!(dusk["tags"]["title"], "Dusk", "{output}");
            assert!((number(&dusk["start_time"]) - 0.4).abs() < 0.03, "{dusk}");
        }
    }
    turn(&sandbox, "in.mkv", "out.ts").ends(
        0,
        &[
            "subtitle track 1",
            "the chapters",
            "the title",
            "recording date",
        ],
    );
    turn(&sandbox, "in.mkv", "out.webm").ends(0, &["audio track 2", "re-encoded as Opus"]);
    assert_eq!(sandbox.stream("out.webm", "a:1")["codec_name"], "opus");
}

#[test]
fn audio_that_is_re_encoded_stays_in_sync() {
    let sandbox = Sandbox::new();
    let click = "-f lavfi -i aevalsrc=gte(t\\,0.5)*sin(3000*t):sample_rate=48000:duration=1";
    sandbox.ffmpeg(&format!(
        "{PICTURE} {click} {H264} -c:a pcm_s16le click.mkv"
    ));
    for command in [
        "render click.mkv",
        "render click.mkv --trim ..0.8",
        "transition click.mkv click.mkv --duration 0.2",
    ] {
        for output in ["out.mp4", "out.ts", "out.webm"] {
            sandbox
                .screenwarp(&format!("{command} -o {output} --force"))
                .ends(0, &["-> out"]);
            let onset = sandbox.onset(output);
            assert!((onset - 0.5).abs() < 0.008, "{command}, {output}: {onset}");
        }
    }
}

#[test]
fn a_timecode_stays_or_is_named_as_lost() {
    let sandbox = Sandbox::new();
    for (rate, timecode) in [("25", "10:02:03:04"), ("30000/1001", "01:01:00;02")] {
        sandbox.ffmpeg(&format!(
            "-y {PICTURE} {AUDIO} {H264} -r {rate} -timecode {timecode} take.mov"
        ));
        for output in ["out.mov", "out.mp4"] {
            sandbox
                .screenwarp(&format!("render take.mov -o {output} --force {HALF_TURN}"))
                .succeeds_quietly();
            sandbox.assert_turned("take.mov", output);
            assert_copied(&sandbox, "take.mov", output, "a:0");
            assert_eq!(sandbox.stream(output, "d:0")["tags"]["timecode"], timecode);
        }
    }
    turn(&sandbox, "take.mov", "out.ts").ends(0, &["the timecode"]);
    turn(&sandbox, "take.mov", "out.mkv").succeeds_quietly();
    turn(&sandbox, "out.mkv", "back.mov").succeeds_quietly();
    assert_eq!(
        sandbox.stream("back.mov", "d:0")["tags"]["timecode"],
        "01:01:00;02"
    );
}

#[test]
fn no_recording_date_is_made_up() {
    let sandbox = Sandbox::with_clip();
    for output in ["out.mp4", "out.mkv"] {
        turn(&sandbox, "clip.mp4", output).succeeds_quietly();
        let tags = &sandbox.probe(&format!("-show_format {output}"))["format"]["tags"];
        assert!(tags["creation_time"].is_null(), "{tags}");
    }
}

#[test]
fn positions_in_a_phone_clip_mean_what_is_seen() {
    let sandbox = Sandbox::with_clip();
    // The track's matrix, for a quarter turn. FFmpeg's flag for this differs between versions.
    let mut bytes = sandbox.read("clip.mp4");
    let matrix = bytes.windows(4).rposition(|kind| kind == b"mvhd").unwrap();
    let matrix = matrix
        + bytes[matrix..]
            .windows(4)
            .position(|kind| kind == b"tkhd")
            .unwrap()
        + 44;
    bytes[matrix..][..20].copy_from_slice(
        [0, 1 << 16, 0, -1 << 16, 0]
            .map(i32::to_be_bytes)
            .as_flattened(),
    );
    sandbox.write("phone.mp4", bytes);
    turn(&sandbox, "phone.mp4", "turned.mp4").succeeds_quietly();

    sandbox
        .screenwarp(&format!(
            "render phone.mp4 -o half.mp4 {HALF_TURN} --y-center 0.25 --edge color"
        ))
        .ends(0, &[]);
    let top = sandbox.pixels("phone.mp4", "crop=96:80:0:0,hflip,vflip,pad=96:160", "gray");
    assert!(mean_error(&top, &sandbox.pixels("half.mp4", "null", "gray")) < 2.5);
}

#[test]
fn range_colorimetry_depth_chroma_and_pixel_aspect_stay() {
    let sandbox = Sandbox::new();
    let bt709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709";
    let colour = "color_range color_space color_primaries color_transfer";
    for (name, settings, fields) in [
        ("full.mp4", "-pix_fmt yuvj420p".into(), "color_range"),
        ("full709.mp4", format!("-pix_fmt yuvj420p {bt709}"), colour),
        (
            "small709.mkv",
            format!("{H264} {bt709} -color_range tv"),
            colour,
        ),
        (
            "wide.mp4",
            format!("{H264} -vf setsar=4/3"),
            "sample_aspect_ratio",
        ),
        ("444.mp4", "-pix_fmt yuv444p".into(), "width"),
        (
            "422.mov",
            "-c:v prores_ks -profile:v 1 -pix_fmt yuv422p10le".into(),
            "profile",
        ),
        (
            "709.webm",
            format!("-c:v libvpx-vp9 -pix_fmt yuv420p {bt709}"),
            "color_space",
        ),
    ] {
        sandbox.ffmpeg(&format!("{PICTURE} {settings} {name}"));
        let output = format!("out/{name}");
        turn(&sandbox, name, &output).succeeds_quietly();
        assert_same_video(
            &sandbox,
            name,
            &output,
            &format!("codec_name pix_fmt {fields}"),
        );
    }
}

#[test]
fn hdr_keeps_its_depth_and_mastering_data() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -c:v libx265 -pix_fmt yuv420p10le -colorspace bt2020nc -color_primaries bt2020 \
         -color_trc smpte2084 -x265-params log-level=none:max-cll=800,300:\
         master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(40000000,50) hdr.mp4"
    ));
    turn(&sandbox, "hdr.mp4", "out.mp4").succeeds_quietly();
    assert_same_video(
        &sandbox,
        "hdr.mp4",
        "out.mp4",
        "codec_name pix_fmt color_space color_primaries color_transfer",
    );
    let side_data = sandbox.frames("out.mp4")[0]["side_data_list"].to_string();
    assert!(
        side_data.contains("40000000/10000") && side_data.contains(":800"),
        "{side_data}"
    );
    sandbox
        .screenwarp("render hdr.mp4 -o vp8.webm --codec vp8")
        .ends(0, &["the bit depth of 10"]);
}

#[test]
fn alpha_stays_or_is_named_as_lost() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 3 -vf format=gbrap,geq=r=r(X\\,Y):g=g(X\\,Y):b=b(X\\,Y):a=X+Y -c:v prores_ks -pix_fmt yuva444p10le glass.mov"));
    turn(&sandbox, "glass.mov", "out.mov").succeeds_quietly();
    let expected = sandbox.pixels("glass.mov", "format=rgba,alphaextract,hflip,vflip", "gray");
    assert!(
        mean_error(
            &expected,
            &sandbox.pixels("out.mov", "format=rgba,alphaextract", "gray")
        ) < 1.0
    );
    sandbox
        .screenwarp("render glass.mov -o out.mp4")
        .ends(0, &["the alpha channel"]);
}

#[test]
fn interlacing_and_field_order_stay() {
    let sandbox = Sandbox::new();
    for (order, top_first) in [("tff", 1), ("bff", 0)] {
        sandbox.ffmpeg(&format!(
            "{PICTURE} -vf setfield={order} -flags +ildct+ilme -top {top_first} {H264} {order}.mp4"
        ));
        sandbox
            .screenwarp(&format!("render {order}.mp4"))
            .succeeds_quietly();
        let frames = sandbox.frames(&format!("{order}-warped.mp4"));
        assert_eq!(frames.len(), 25);
        assert!(
            frames.iter().all(
                |frame| frame["interlaced_frame"] == 1 && frame["top_field_first"] == top_first
            ),
            "{order}"
        );
    }
}
