//! Ordinary files of kinds that trip up video tools.

use crate::sandbox::{AUDIO, H264, HALF_TURN, PICTURE, Sandbox, last_place, mean_error, number};

#[test]
fn any_pixel_format_is_read_and_ffv1_keeps_its_samples() {
    let sandbox = Sandbox::new();
    for format in [
        "gray",
        "gray16le",
        "yuv420p",
        "yuv444p10le",
        "yuv422p12le",
        "yuv444p12le",
        "yuv420p16le",
        "yuva420p",
        "yuva444p10le",
        "yuva444p16le",
        "bgr0",
        "bgra",
        "gbrp10le",
        "gbrp16le",
    ] {
        sandbox.ffmpeg(&format!(
            "-y {PICTURE} -frames 2 -pix_fmt {format} -c:v ffv1 in.mkv"
        ));
        sandbox
            .screenwarp("render in.mkv -o out.mkv --force --rotation 0")
            .succeeds_quietly();
        assert_eq!(sandbox.stream("out.mkv", "v:0")["pix_fmt"], format);
        let format = format.replace("bgr0", "bgr24");
        assert!(
            sandbox.pixels("in.mkv", "null", &format) == sandbox.pixels("out.mkv", "null", &format),
            "{format}"
        );
    }
    for format in [
        "gray", "gray10le", "ya8", "monob", "pal8", "yuv410p", "yuv411p", "yuv440p", "yuva444p",
        "rgb565le", "rgb48be", "nv12", "uyvy422",
    ] {
        sandbox.ffmpeg(&format!(
            "-y {PICTURE} -frames 2 -pix_fmt {format} -c:v rawvideo in.nut"
        ));
        sandbox
            .screenwarp(&format!(
                "render in.nut -o out.mkv --force --quality 100 {HALF_TURN}"
            ))
            .ends(0, &[]);
        println!("{format}");
        sandbox.assert_turned("in.nut", "out.mkv");
    }
}

#[test]
fn common_containers_are_read_with_their_audio_and_no_false_alarm() {
    let sandbox = Sandbox::with_clip();
    for (name, settings) in [
        ("obs.flv", "-c copy"),
        ("camcorder.m2ts", "-c:v copy -c:a ac3"),
        ("theora.ogv", "-q:v 9"),
        ("old.wmv", "-q:v 2"),
        ("dvd.mpg", "-q:v 2"),
        ("studio.mxf", "-q:v 2"),
        ("xvid.avi", "-q:v 2 -bf 2"),
        ("pieces.mp4", "-c copy -movflags frag_keyframe+empty_moov"),
    ] {
        sandbox.ffmpeg(&format!("-i clip.mp4 {settings} {name}"));
        let run = sandbox
            .screenwarp(&format!("render {name} -o out.mp4 --force {HALF_TURN}"))
            .ends(0, &[]);
        assert!(!run.stderr.contains("damaged"), "{}", run.stderr);
        let expected = sandbox.pixels(name, "hflip,vflip", "gray");
        assert!(
            mean_error(&expected, &sandbox.pixels("out.mp4", "null", "gray")) < 2.5,
            "{name}"
        );
        assert!(
            sandbox.audio("out.mp4").len().abs_diff(48_000) < 2500,
            "{name}"
        );
    }

    // Theora stores a repeated frame as an empty packet.
    sandbox.ffmpeg("-f lavfi -i color=size=64x48:duration=1 frozen.ogv");
    let run = sandbox
        .screenwarp("render frozen.ogv -o frozen.mp4")
        .ends(0, &[]);
    assert!(!run.stderr.contains("damaged"), "{}", run.stderr);
    assert!((number(&sandbox.stream("frozen.mp4", "v:0")["duration"]) - 1.0).abs() < 0.05);

    // With its "G", these bytes of its palette look like a transport stream's.
    sandbox.ffmpeg("-i clip.mp4 -frames 5 plain.gif");
    let mut bytes = sandbox.read("plain.gif");
    (bytes[188], bytes[376]) = (0x47, 0x47);
    sandbox.write("like-ts.gif", bytes);
    sandbox
        .screenwarp("render like-ts.gif -o gif.mp4")
        .ends(0, &[]);
    assert_eq!(sandbox.frames("gif.mp4").len(), 5);
}

#[test]
fn all_eight_orientations_come_out_as_they_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 2 -pix_fmt yuv422p -qp 0 plain.mp4"
    ));
    let mut bytes = sandbox.read("plain.mp4");
    let matrix = last_place(&bytes, b"tkhd") + 44;
    for ([a, b, c, d], filters) in [
        ([1, 0, 0, 1], "null"),
        ([-1, 0, 0, 1], "hflip"),
        ([1, 0, 0, -1], "vflip"),
        ([-1, 0, 0, -1], "hflip,vflip"),
        ([0, 1, -1, 0], "transpose=clock"),
        ([0, -1, 1, 0], "transpose=cclock"),
        ([0, 1, 1, 0], "transpose=cclock_flip"),
        ([0, -1, -1, 0], "transpose=clock_flip"),
    ] {
        bytes[matrix..][..20].copy_from_slice(
            [a, b, 0, c, d]
                .map(|n: i32| (n << 16).to_be_bytes())
                .as_flattened(),
        );
        sandbox.write("in.mp4", &bytes);
        sandbox
            .screenwarp("render in.mp4 -o out.mkv --codec ffv1 --force --rotation 0")
            .succeeds_quietly();
        assert!(
            sandbox.pixels("plain.mp4", filters, "gray")
                == sandbox.pixels("out.mkv", "null", "gray"),
            "{filters}"
        );
    }
}

/// Makes each track of a 2 s movie show 0 to 0.4 s, and then 0.8 to 2 s.
fn with_two_edits(mut bytes: Vec<u8>) -> Vec<u8> {
    let word = |bytes: &[u8], at: usize| u32::from_be_bytes(*bytes[at..].first_chunk().unwrap());
    let find = |bytes: &[u8], name: &[u8], from: usize| {
        from + bytes[from..]
            .windows(4)
            .position(|found| found == name)
            .unwrap()
    };
    let movie = last_place(&bytes, b"moov");
    let mut list = movie;
    for ticks in [12_800, 48_000] {
        let track = find(&bytes, b"trak", list);
        list = find(&bytes, b"elst", track);
        for atom in [movie, track, list - 8, list] {
            let size = word(&bytes, atom - 4) + 12;
            bytes[atom - 4..atom].copy_from_slice(&size.to_be_bytes());
        }
        let lead = word(&bytes, list + 16);
        let edits = [2, 400, lead, 1 << 16, 1200, lead + ticks * 8 / 10, 1 << 16];
        bytes.splice(
            list + 8..list + 24,
            edits.into_iter().flat_map(u32::to_be_bytes),
        );
    }
    bytes
}

#[test]
fn a_piece_cut_from_the_middle_stays_out_of_picture_and_audio() {
    let sandbox = Sandbox::new();
    let inputs = r"-f lavfi -i testsrc2=size=160x96:duration=2 -f lavfi -i aevalsrc=gte(t\,1)*sin(3000*t):sample_rate=48000:duration=2";
    for codec in ["pcm_s16le", "aac"] {
        sandbox.ffmpeg(&format!("-y {inputs} {H264} -bf 0 -c:a {codec} whole.mov"));
        sandbox.write("cut.mov", with_two_edits(sandbox.read("whole.mov")));
        let run = sandbox
            .screenwarp(&format!("render cut.mov -o out.mov --force {HALF_TURN}"))
            .ends(0, &[]);
        assert_eq!(
            run.stderr.contains("warning"),
            codec == "aac",
            "{}",
            run.stderr
        );
        sandbox.assert_turned("cut.mov", "out.mov");
        assert_eq!(sandbox.frames("out.mov").len(), 40);
        // FFmpeg follows a cut to within a packet of audio.
        let (length, onset) = (
            sandbox.audio("out.mov").len() as f64 / 48_000.0,
            sandbox.onset("out.mov"),
        );
        assert!(
            (length - 1.6).abs() < 0.025 && (onset - 0.6).abs() < 0.022,
            "{codec}: {length}, {onset}"
        );
    }
}

#[test]
fn copied_opus_keeps_its_start() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} {AUDIO} -c:v libvpx -c:a libopus tone.webm"
    ));
    sandbox
        .screenwarp("render tone.webm -o out.mp4")
        .ends(0, &[]);
    let audio = sandbox.audio("out.mp4");
    assert!(audio.len().abs_diff(48_000) < 1000, "{}", audio.len());
    assert!(audio[..1000].iter().any(|sample| sample.abs() > 0.1));
}

#[test]
fn each_channel_of_surround_audio_keeps_its_place() {
    let sandbox = Sandbox::with_clip();
    let channels = ["0", "0", "sin(3000*t)/2", "0", "sin(5000*t)/4", "0"].join("|");
    sandbox.ffmpeg(&format!("-i clip.mp4 -f lavfi -i aevalsrc={channels}:c=5.1(side):s=48000:d=1 -map 0:v -map 1 -c:v copy -c:a pcm_s24le in.mov"));
    for (output, layout) in [
        ("out.mov", "5.1(side)"),
        ("out.mp4", "5.1"),
        ("out.webm", "5.1"),
    ] {
        sandbox
            .screenwarp(&format!("render in.mov -o {output}"))
            .ends(0, &[]);
        assert_eq!(sandbox.stream(output, "a:0")["channel_layout"], layout);
        let samples = sandbox.ffmpeg(&format!("-i {output} -ss 0.2 -t 0.5 -f s8 -"));
        for (channel, expected) in [0, 0, 64, 0, 32, 0].into_iter().enumerate() {
            let peak = samples[channel..]
                .iter()
                .step_by(6)
                .map(|&sample| sample as i8)
                .max()
                .unwrap();
            assert!(
                peak.abs_diff(expected) < 6,
                "{output}, channel {channel}: {peak}"
            );
        }
    }
    sandbox
        .screenwarp("transition in.mov in.mov -o joined.mp4 --duration 0.2")
        .ends(0, &["re-encoded as AAC"]);
    assert_eq!(sandbox.stream("joined.mp4", "a:0")["channel_layout"], "5.1");
    assert!(
        sandbox
            .audio("joined.mp4")
            .iter()
            .any(|&sample| sample > 0.2)
    );
}

#[test]
fn a_timecode_is_read_at_the_rate_of_its_own_track() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} {H264} -r 30 -timecode 16:37:10;02 drop.mov"
    ));
    sandbox.ffmpeg(&format!(
        "{PICTURE} {H264} -r 50 -timecode 05:00:00:00 fifty.mov"
    ));
    let mut bytes = sandbox.read("fifty.mov");
    let description = last_place(&bytes, b"stsd");
    let tick = description + 12 + 24;
    let doubled = 2 * u32::from_be_bytes(*bytes[tick + 4..].first_chunk().unwrap());
    bytes[tick + 4..tick + 8].copy_from_slice(&doubled.to_be_bytes());
    bytes[tick + 8] = 25;
    sandbox.write("fifty.mov", bytes);
    sandbox.ffmpeg(&format!("{PICTURE} -timecode 01:02:03:04 studio.mxf"));
    for (input, expected) in [
        ("drop.mov", "16:37:10;02"),
        ("fifty.mov", "10:00:00:00"),
        ("studio.mxf", "01:02:03:04"),
    ] {
        sandbox
            .screenwarp(&format!("render {input} -o out.mov --force"))
            .ends(0, &[]);
        assert_eq!(
            sandbox.stream("out.mov", "d:0")["tags"]["timecode"],
            expected
        );
    }
}

#[test]
fn a_film_of_eleven_hours_is_whole() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "-f lavfi -i testsrc2=size=64x48:rate=1/1800:duration=39600 {H264} long.mp4"
    ));
    sandbox
        .screenwarp("render long.mp4 -o out.mp4")
        .succeeds_quietly();
    assert_eq!(
        sandbox.frame_times("out.mp4"),
        sandbox.frame_times("long.mp4")
    );
}

#[test]
fn a_broadcast_whose_clock_starts_again_plays_on() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -c copy -output_ts_offset 900 late.ts");
    sandbox.ffmpeg("-i clip.mp4 -c copy early.ts");
    sandbox.write(
        "both.ts",
        ["early.ts", "late.ts", "early.ts"]
            .map(|name| sandbox.read(name))
            .concat(),
    );
    sandbox
        .screenwarp("render both.ts -o out.mp4")
        .succeeds_quietly();
    sandbox.ffmpeg("-i clip.mp4 -c:v copy -c:a ac3 dolby.ts");
    sandbox.write("dolby.ts", sandbox.read("dolby.ts").repeat(3));
    sandbox
        .screenwarp("render dolby.ts -o dolby.mp4")
        .succeeds_quietly();
    for file in ["out.mp4", "dolby.mp4"] {
        let times = sandbox.frame_times(file);
        assert!(
            times.len() == 75 && (times[74] - 3.0).abs() < 0.1,
            "{times:?}"
        );
    }
}

#[test]
fn alpha_stays_in_webm() {
    let sandbox = Sandbox::new();
    let glass =
        r"-frames 3 -vf format=yuva420p,geq=p(X\,Y):p(X\,Y):p(X\,Y):255*gte(X\,40) -auto-alt-ref 0";
    for codec in ["libvpx", "libvpx-vp9"] {
        sandbox.ffmpeg(&format!("-y {PICTURE} {glass} -c:v {codec} in.webm"));
        sandbox
            .screenwarp(&format!("render in.webm -o out.webm --force {HALF_TURN}"))
            .succeeds_quietly();
        let alpha = sandbox.ffmpeg(&format!(
            "-c:v {codec} -i out.webm -vf alphaextract -pix_fmt gray -f rawvideo -"
        ));
        assert!(
            mean_error(&alpha, &[&[255; 120][..], &[0; 40]].concat().repeat(3 * 96)) < 1.0,
            "{codec}"
        );
    }
}
