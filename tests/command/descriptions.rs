//! What a container says about its tracks is applied, kept or named, whether FFmpeg shows it or not.

use crate::boxes::{VIDEO_ENTRY, new_box, with_box, words};
use crate::sandbox::{AUDIO, H264, PICTURE, Run, Sandbox, has, last_place, mean_error, number};

const LOSSLESS: &str = "-o out.mkv --force --codec ffv1 --rotation 0";

/// Renders `clip.mp4`, with a box added, to `output`.
fn render_with(sandbox: &Sandbox, path: &str, new: &[u8], output: &str) -> Run {
    sandbox.write("in.mp4", with_box(&sandbox.read("clip.mp4"), path, new));
    sandbox.screenwarp(&format!("render in.mp4 -o {output} --force"))
}

#[test]
fn a_clean_aperture_is_cut_out_before_the_picture_is_turned() {
    let sandbox = Sandbox::with_clip();
    let clap = new_box("clap", &words(&[120, 1, 80, 2, -8, 1, 12, 2]));
    let mut bytes = with_box(&sandbox.read("clip.mp4"), VIDEO_ENTRY, &clap);
    let matrix = bytes.windows(4).position(|kind| kind == b"tkhd").unwrap() + 44;
    for ([a, b, c, d], turn) in [([1, 0, 0, 1], "null"), ([0, 1, -1, 0], "transpose=clock")] {
        bytes[matrix..][..20].copy_from_slice(&words(&[a, b, 0, c, d].map(|own| own << 16)));
        sandbox.write("in.mp4", &bytes);
        sandbox
            .screenwarp(&format!("render in.mp4 {LOSSLESS}"))
            .succeeds_quietly();
        let expected = sandbox.pixels("clip.mp4", &format!("crop=120:40:12:34,{turn}"), "yuv420p");
        assert!(
            sandbox.pixels("out.mkv", "null", "yuv420p") == expected,
            "{turn}"
        );
    }
}

#[test]
fn a_matroska_crop_is_cut_out_from_a_file_and_from_a_pipe() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -c copy plain.mkv");
    sandbox.shell(
        "mkvmerge -q -o in.mkv --cropping 0:8,20,32,16 --display-dimensions 0:240x60 plain.mkv
         cp plain.mkv edited.mkv
         mkvpropedit -q edited.mkv -e track:v1 -s name=$(printf %05000d) -s pixel-crop-left=8 -s pixel-crop-top=20 \
             -s pixel-crop-right=32 -s pixel-crop-bottom=16 -s display-width=240 -s display-height=60",
    ).ends(0, &[]);
    let edited = sandbox.read("edited.mkv");
    assert!(
        last_place(&edited, b"V_MPEG4") > edited.len() / 2,
        "its tracks have not moved to the end"
    );
    let expected = sandbox.pixels("clip.mp4", "crop=120:60:8:20", "yuv420p");
    for input in ["in.mkv", "edited.mkv", "- < <(cat in.mkv)"] {
        sandbox
            .shell(&format!("screenwarp render {input} {LOSSLESS}"))
            .succeeds_quietly();
        assert!(
            sandbox.pixels("out.mkv", "null", "yuv420p") == expected,
            "{input}"
        );
        assert_eq!(
            sandbox.stream("out.mkv", "v:0")["sample_aspect_ratio"],
            "2:1"
        );
    }
}

#[test]
fn what_phones_add_is_kept_where_ffmpeg_writes_it_and_else_named() {
    let sandbox = Sandbox::with_clip();
    let projection = new_box("proj", &new_box("prji", b"\0\0\0\0hequ"));
    let eyes = new_box("eyes", &new_box("stri", &[0, 0, 0, 0, 3]));
    let ambient = new_box("amve", &words(&[3_140_000, 15_635 << 16 | 16_450]));
    for (new, sign, name) in [
        (
            ambient.clone(),
            &ambient[..],
            "the ambient viewing environment",
        ),
        (
            new_box("vexu", &[&eyes[..], &projection].concat()),
            &projection,
            "180° video",
        ),
    ] {
        for output in ["out.mp4", "out.mov", "out.mkv"] {
            let run = render_with(&sandbox, VIDEO_ENTRY, &new, output).ends(0, &[]);
            let bytes = sandbox.read(output);
            assert_ne!(
                has(&bytes, sign),
                run.stderr.contains(name),
                "{output}: {}",
                run.stderr
            );
            assert!(!has(&bytes, b"stri"), "one eye is marked as two");
            assert_eq!(run.stderr.contains("3D video"), has(&new, b"stri"));
        }
    }
    render_with(&sandbox, VIDEO_ENTRY, &new_box("mvcC", &[1; 8]), "out.mp4")
        .ends(0, &["the second eye"]);
    render_with(
        &sandbox,
        "",
        &new_box("sefd", b"SlowMotion_Data"),
        "out.mp4",
    )
    .ends(0, &["slow motion"]);
    render_with(
        &sandbox,
        "",
        b"\0\0\x90\x08\x0f\0\0\0SlowMotion_Data SEFT",
        "out.mp4",
    )
    .ends(0, &["after the file's end"]);
}

#[test]
fn a_gamma_a_colour_profile_and_a_tracks_title_stay_in_mov() {
    let sandbox = Sandbox::with_clip();
    let profile = moxcms::ColorProfile::new_display_p3().encode().unwrap();
    for (path, new) in [
        (VIDEO_ENTRY, new_box("gama", &words(&[0x2_8000]))),
        (
            VIDEO_ENTRY,
            new_box("colr", &[b"prof", &profile[..]].concat()),
        ),
        ("moov trak", new_box("udta", &new_box("name", b"Wide shot"))),
    ] {
        render_with(&sandbox, path, &new, "out.mov").succeeds_quietly();
        assert!(
            has(&sandbox.read("out.mov"), &new),
            "{}",
            new.escape_ascii()
        );
        render_with(&sandbox, path, &new, "out.ts").ends(0, &["cannot be written to TS"]);
    }
}

#[test]
fn what_nobody_knows_yet_is_named_wherever_it_is() {
    let sandbox = Sandbox::with_clip();
    for path in ["", "moov", "moov udta", "moov trak", VIDEO_ENTRY] {
        render_with(&sandbox, path, &new_box("holo", &[1; 8]), "out.mp4")
            .ends(0, &["the box \"holo\", which screenwarp does not know"]);
        render_with(&sandbox, path, &new_box("free", &[1; 8]), "out.mp4").succeeds_quietly();
    }
    sandbox.ffmpeg("-i clip.mp4 -map a -map v -c copy audio-first.mp4");
    let entry = VIDEO_ENTRY.replace("avc1", "mp4a");
    sandbox.write(
        "in.mp4",
        with_box(
            &sandbox.read("audio-first.mp4"),
            &entry,
            &new_box("holo", &[]),
        ),
    );
    sandbox
        .screenwarp("render in.mp4")
        .ends(0, &["\"holo\" of audio track 1"]);

    // The flag for lacing becomes an element of the same length that no standard has.
    sandbox.ffmpeg("-i clip.mp4 -c copy -write_crc32 0 in.mkv");
    let mut bytes = sandbox.read("in.mkv");
    let at = bytes
        .windows(3)
        .position(|own| own == [0x9c, 0x81, 0])
        .unwrap();
    bytes[at] = 0x8b;
    sandbox.write("in.mkv", bytes);
    sandbox
        .screenwarp("render in.mkv")
        .ends(0, &["the Matroska element 0x8b"]);

    // It is in the last frame alone.
    let stream = sandbox.ffmpeg(&format!("{PICTURE} {H264} -bf 0 -f h264 -"));
    let (head, last) = stream.split_at(last_place(&stream, b"\0\0\x01\x41"));
    sandbox.write(
        "in.h264",
        [head, b"\0\0\x01\x06\x05\x12", &[0xab; 18], b"\x80", last].concat(),
    );
    sandbox
        .screenwarp("render in.h264 -o sei.mp4")
        .ends(0, &["the SEI message abababab"]);
}

#[test]
fn the_tags_of_a_track_stay_or_are_named() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -c copy -metadata:s:a microphone=Ribbon plain.mkv");
    sandbox
        .shell("mkvmerge -q -o in.mkv plain.mkv")
        .ends(0, &[]);
    sandbox
        .screenwarp("render in.mkv -o out.mkv")
        .succeeds_quietly();
    let tags = sandbox.stream("out.mkv", "a:0")["tags"].take();
    assert!(
        tags["MICROPHONE"] == "Ribbon" && tags["BPS"].is_null(),
        "{tags}"
    );
    sandbox
        .screenwarp("render in.mkv -o out.mp4")
        .ends(0, &["the tag microphone of audio track 1"]);
}

/// Makes the AAC track of `clip.mp4` pass for a GoPro's data, in `in.mp4`.
fn with_gopro_data(sandbox: &Sandbox) {
    let mut bytes = sandbox.read("clip.mp4");
    for (old, new) in [(b"soun", b"meta"), (b"mp4a", b"gpmd"), (b"esds", b"free")] {
        let at = last_place(&bytes, old);
        bytes[at..at + 4].copy_from_slice(new);
    }
    sandbox.write("in.mp4", bytes);
}

#[test]
fn data_tracks_are_copied_with_their_times() {
    let sandbox = Sandbox::with_clip();
    with_gopro_data(&sandbox);
    sandbox.shell(
        "gst-launch-1.0 -q mpegtsmux name=mux ! filesink location=in.ts \
         videotestsrc num-buffers=25 ! video/x-raw,format=I420,width=64,height=48,framerate=25/1 ! x264enc ! mux. \
         audiotestsrc num-buffers=5 samplesperbuffer=100 ! audio/x-raw,rate=500 \
         ! capssetter join=false replace=true caps=meta/x-klv,parsed=true ! mux.",
    ).ends(0, &[]);
    for (input, output, cut) in [
        ("in.mp4", "out.mp4", 0.0),
        ("in.mp4", "out.mov", 0.4),
        ("in.ts", "out.ts", 0.0),
    ] {
        let trim = if cut > 0.0 {
            format!("--trim {cut}..")
        } else {
            String::new()
        };
        sandbox
            .screenwarp(&format!("render {input} -o {output} {trim}"))
            .succeeds_quietly();
        let [before, after] =
            [input, output].map(|file| sandbox.stream(file, "d:0")["codec_tag_string"].take());
        assert_eq!(before, after);
        let [before, after] = [(input, cut), (output, 0.0)].map(|(file, from)| {
            let packets = sandbox.packets(file, "d:0").into_iter();
            Vec::from_iter(
                packets
                    .map(|own| (own.0, own.1 - from))
                    .filter(|own| own.1 > -0.001),
            )
        });
        assert!(
            before.len() == after.len() && after.len() >= 5,
            "{output}: {after:?}, not {before:?}"
        );
        for (old, new) in before.iter().zip(&after) {
            assert!(
                old.0 == new.0 && (old.1 - new.1).abs() < 0.002,
                "{output}: {new:?}, not {old:?}"
            );
        }
    }
    sandbox
        .screenwarp("render in.mp4 -o out.mkv")
        .ends(0, &["data track 1 (gpmd), which cannot be written to MKV"]);
}

#[test]
fn dvd_subtitles_stay_in_mp4_and_a_second_video_track_is_named() {
    let sandbox = Sandbox::with_clip();
    // A program stream's packet, with one subpicture of 2x2 pixels.
    let packet = "000001ba4400040004010189c3f8000001bd002d818005210001000120\
                  002400069090 0000001e0103321004fff005000001000001 0600040005ff 0010001e02ff"
        .replace(' ', "");
    let mut bytes = Vec::from_iter(
        (0..packet.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&packet[at..at + 2], 16).unwrap()),
    );
    bytes.resize(2048, 0xff);
    sandbox.write("dvd.sub", bytes);
    let palette = ["ffffff"; 16].join(", ");
    sandbox.write("dvd.idx", format!("# VobSub index file, v7\nsize: 160x96\npalette: {palette}\nid: en, index: 0\ntimestamp: 00:00:00:000, filepos: 000000000\n"));
    sandbox.ffmpeg("-i clip.mp4 -i dvd.idx -map 0:v -map 1 -map 0:v -c:v copy -c:s dvdsub in.mp4");
    sandbox
        .screenwarp("render in.mp4 -o out.mp4")
        .ends(0, &["video track 2 (h264), since only the first"]);
    assert_eq!(
        sandbox.stream("out.mp4", "s:0")["codec_name"],
        "dvd_subtitle"
    );
    assert_eq!(
        sandbox.packets("out.mp4", "s:0"),
        sandbox.packets("in.mp4", "s:0")
    );
    assert_eq!(
        sandbox.probe("-show_format out.mp4")["format"]["nb_streams"],
        2
    );
}

#[test]
fn a_turned_clip_keeps_its_chroma_subsampling() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} {AUDIO} -pix_fmt yuv422p plain.mp4"));
    let mut bytes = sandbox.read("plain.mp4");
    let matrix = bytes.windows(4).position(|kind| kind == b"tkhd").unwrap() + 44;
    bytes[matrix..][..20].copy_from_slice(&words(&[0, 1 << 16, 0, -1 << 16, 0]));
    sandbox.write("in.mp4", bytes);
    sandbox
        .screenwarp("render in.mp4 -o out.mp4 --rotation 0")
        .succeeds_quietly();
    let video = sandbox.stream("out.mp4", "v:0");
    assert!(
        video["pix_fmt"] == "yuv422p" && number(&video["duration"]) == 1.0,
        "{video}"
    );
    let [before, after] = ["in.mp4", "out.mp4"].map(|file| sandbox.pixels(file, "null", "yuv444p"));
    assert!(mean_error(&before, &after) < 2.5);
}
