//! `screenwarp transition`.

use crate::sandbox::{AUDIO, H264, PICTURE, Sandbox, mean_error};

const FRAME: usize = 160 * 96;

fn flat(sandbox: &Sandbox, name: &str, source: &str, audio: &str) {
    sandbox.ffmpeg(&format!("-f lavfi -i color={source} {audio} {H264} {name}"));
}

#[test]
fn clips_chain_fitted_to_the_first_with_picture_and_audio_cross_faded() {
    let sandbox = Sandbox::new();
    flat(
        &sandbox,
        "white.mp4",
        "white:size=160x96:rate=25:duration=1",
        AUDIO,
    );
    flat(
        &sandbox,
        "black.mkv",
        "black:size=80x48:rate=60:duration=2",
        "",
    );
    sandbox
        .screenwarp(
            "transition white.mp4 black.mkv white.mp4 -o out.mp4 --duration 0.8 --rotation 3",
        )
        .succeeds_quietly();

    let video = sandbox.stream("out.mp4", "v:0");
    assert_eq!(
        (&video["width"], &video["avg_frame_rate"]),
        (&160.into(), &"25/1".into())
    );
    let levels = sandbox.pixels("out.mp4", "scale=1:1", "gray");
    assert_eq!(levels.len(), 25 + 50 + 25 - 2 * 20);
    for (frame, expected) in [
        (0, 255),
        (9, 255),
        (15, 128),
        (21, 0),
        (39, 0),
        (45, 128),
        (59, 255),
    ] {
        assert!(
            levels[frame].abs_diff(expected) <= 3,
            "frame {frame} of {levels:?}"
        );
    }

    let audio = sandbox.ffmpeg("-i out.mp4 -ac 1 -ar 48000 -f s16le -");
    let frames = audio.chunks(2 * 48_000 / 25).map(|bytes| {
        let samples = bytes.as_chunks().0.iter();
        f64::from(
            samples
                .map(|&sample| i16::from_le_bytes(sample))
                .max()
                .unwrap(),
        )
    });
    let peaks: Vec<_> = frames.collect();
    assert!(peaks.len().abs_diff(60) <= 1, "{peaks:?}");
    for (frame, share) in [
        (8, 1.0),
        (15, 0.7),
        (22, 0.0),
        (38, 0.0),
        (44, 0.7),
        (55, 1.0),
    ] {
        assert!(
            (peaks[frame] / peaks[2] - share).abs() < 0.1,
            "frame {frame} of {peaks:?}"
        );
    }
}

#[test]
fn the_first_clip_winds_up_and_the_second_unwinds_the_same_way_round() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -vf trim=end_frame=1,loop=49:1,setpts=N/25/TB -c:v ffv1 -pix_fmt yuv420p frozen.mkv"));
    sandbox.screenwarp("transition frozen.mkv frozen.mkv -o out.mkv --duration 1.6 --mode rotate --rotation 180deg --dissolve 0").succeeds_quietly();
    let output = sandbox.pixels("out.mkv", "null", "gray");
    let frames: Vec<_> = output.chunks(FRAME).collect();
    let [upright, turned] =
        ["null", "hflip,vflip"].map(|filters| sandbox.pixels("frozen.mkv", filters, "gray"));
    assert_eq!(frames.len(), 60);
    assert!(frames[10] == &upright[..FRAME] && frames[50] == &upright[..FRAME]);
    assert!(mean_error(frames[30], &turned[..FRAME]) < 0.1);
    // A quarter of the way from either end, the strength is a quarter.
    for (frame, angle) in [(20, "45deg"), (40, "-45deg")] {
        sandbox.screenwarp(&format!(
            "render frozen.mkv -o still.mkv --force --mode rotate --edge mirror --rotation {angle}"
        ))
        .ends(0, &[]);
        let expected = sandbox.pixels("still.mkv", "null", "gray");
        assert!(
            mean_error(frames[frame], &expected[..FRAME]) < 0.1,
            "{angle}"
        );
    }
}

#[test]
fn a_picture_as_the_output_is_a_contact_sheet_of_each_cut() {
    let sandbox = Sandbox::new();
    for colour in ["red", "lime", "blue"] {
        flat(
            &sandbox,
            &format!("{colour}.mp4"),
            &format!("{colour}:size=160x96:duration=3"),
            AUDIO,
        );
    }
    let arguments =
        "transition red.mp4 lime.mp4 blue.mp4 --duration 1.44,0.48 --rotation 2 --dissolve 1";
    sandbox
        .screenwarp(&format!("{arguments} -o sheet.png"))
        .succeeds_quietly();
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    assert_eq!(sheet.dimensions(), (4 * 404 + 4, 6 * 244 + 4));
    let cell =
        |index: u32, x: u32, y: u32| sheet[(4 + index % 4 * 404 + x, 4 + index / 4 * 244 + y)].0;
    for index in 0..24 {
        let (cut, progress) = (index as usize / 12, f64::from(index % 12) / 12.0);
        let arrived = 255.0 * progress * progress * (3.0 - 2.0 * progress);
        let mut expected = [0; 3];
        (expected[cut], expected[cut + 1]) = ((255.0 - arrived) as u8, arrived as u8);
        assert!(
            mean_error(&cell(index, 200, 100), &expected) < 3.0,
            "picture {index}"
        );
        let has_label = (0..150).any(|x| cell(index, x, 230).iter().all(|&code| code > 200));
        assert!(has_label, "picture {index}");
    }
    sandbox
        .screenwarp(&format!("{arguments} -o sheet.png"))
        .ends(1, &["--force"]);
    sandbox
        .screenwarp(&format!("{arguments} -o sheet.jpg"))
        .succeeds_quietly();
}

#[test]
fn a_sheet_shows_a_cut_within_a_last_frame_and_names_no_lost_audio() {
    let sandbox = Sandbox::new();
    flat(&sandbox, "fast.mp4", "red:size=160x96:duration=1", "");
    let surround = format!("{AUDIO} -ac 6");
    flat(
        &sandbox,
        "slow.mp4",
        "lime:size=160x96:rate=1:duration=2",
        &surround,
    );
    sandbox
        .screenwarp(
            "transition fast.mp4 slow.mp4 fast.mp4 -o sheet.png --duration 0.08 --rotation 0",
        )
        .succeeds_quietly();
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    assert!(mean_error(&sheet[(200, 3 * 244 + 100)].0, &[0, 255, 0]) < 3.0);
}

#[test]
fn a_clip_that_changes_size_and_depth_midway_is_joined_and_retimed() {
    let sandbox = Sandbox::new();
    flat(&sandbox, "a.ts", "black:size=160x96:duration=1", "");
    sandbox.ffmpeg("-f lavfi -i color=white:size=80x48:duration=1 -c:v libx264 -pix_fmt yuv422p10le -output_ts_offset 1 b.ts");
    sandbox.write(
        "both.ts",
        [sandbox.read("a.ts"), sandbox.read("b.ts")].concat(),
    );
    for line in [
        "render both.ts --fps 10",
        "transition both.ts both.ts --duration 0.2",
    ] {
        sandbox
            .screenwarp(&format!("{line} --rotation 1 -o out.mkv --force"))
            .ends(0, &[]);
        let levels = sandbox.pixels("out.mkv", "scale=1:1", "gray");
        assert!(
            levels[0] < 3 && levels[levels.len() - 1] > 252,
            "{line}: {levels:?}"
        );
    }
}

#[test]
fn borders_are_black_in_every_range_and_depth() {
    let sandbox = Sandbox::new();
    for (format, range, black) in [
        ("yuv420p", "tv", &[16, 128, 128][..]),
        ("yuv420p", "pc", &[0, 128, 128]),
        ("yuv422p10le", "tv", &[64, 512, 512]),
        ("yuva444p10le", "pc", &[0, 512, 512, 1023]),
        ("gray16le", "pc", &[0]),
    ] {
        sandbox.ffmpeg(&format!("-y -f lavfi -i color=white:size=32x64:duration=0.04 -pix_fmt {format} -color_range {range} -c:v ffv1 tall.mkv"));
        sandbox
            .screenwarp("render tall.mkv -o out.mkv --size 64x32 --rotation 0 --force")
            .succeeds_quietly();
        let corner = sandbox.ffmpeg("-i out.mkv -vf crop=2:2:0:0 -f rawvideo -");
        let mut codes = match format.ends_with("le") {
            true => Vec::from_iter(
                corner
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&word| u16::from_le_bytes(word)),
            ),
            false => Vec::from_iter(corner.into_iter().map(u16::from)),
        };
        let mut expected = black.to_vec();
        [&mut codes, &mut expected]
            .into_iter()
            .for_each(|codes| codes.dedup());
        assert_eq!(codes, expected, "{format} {range}");
    }
}

#[test]
fn a_clip_of_another_shape_and_depth_gets_borders() {
    let sandbox = Sandbox::new();
    flat(
        &sandbox,
        "wide.mp4",
        "gray:size=160x96:rate=25:duration=1",
        "",
    );
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=white:size=48x96:duration=1 {AUDIO} -pix_fmt yuv444p10le tall.mkv"
    ));
    sandbox
        .screenwarp("transition wide.mp4 tall.mkv -o out.mp4 --duration 0.2")
        .ends(0, &["tall.mkv", "bit depth"]);
    let expected = sandbox.pixels("tall.mkv", "pad=160:96:56:0", "gray");
    let output = sandbox.pixels("out.mp4", "null", "gray");
    assert!(mean_error(&output[44 * FRAME..], &expected[..FRAME]) < 2.5);
    assert_eq!(sandbox.stream("out.mp4", "a:0")["codec_name"], "aac");
}

#[test]
fn a_full_range_clip_keeps_its_brightness_after_a_limited_one() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-f lavfi -i color=0x202020:size=160x96:duration=1 -pix_fmt yuvj420p dark.mp4");
    sandbox
        .screenwarp("transition clip.mp4 dark.mp4 -o out.mp4 --duration 0.2")
        .succeeds_quietly();
    let last = sandbox.pixels("out.mp4", "scale=1:1", "gray")[44];
    assert!(last.abs_diff(0x20) <= 2, "{last}");
}

#[test]
fn a_clip_shorter_than_its_overlaps_is_an_error() {
    let sandbox = Sandbox::with_clip();
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 -o out.mp4 --duration 1.5")
        .ends(1, &["error: clip.mp4: it lasts 1.00 s", "1.50 s"]);
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 clip.mp4 -o out.mp4 --duration 0.6")
        .ends(1, &["1.20 s"]);
    sandbox.ffmpeg("-i clip.mp4 -frames 1 -an one.mp4");
    sandbox
        .screenwarp("transition clip.mp4 one.mp4 clip.mp4 -o out.mp4 --duration 0.001")
        .ends(1, &["error: one.mp4: it has one frame"]);
    assert_eq!(sandbox.list(""), ["clip.mp4", "one.mp4"]);
}

#[test]
fn what_a_transition_cannot_use_is_named() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 1 still.png");
    sandbox
        .screenwarp("transition clip.mp4 still.png -o out.mp4")
        .ends(1, &["error: still.png: it is a still"]);
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 -o out.mp4 --keyframes strength:0=0,1=1")
        .ends(2, &["strength track"]);
}

#[test]
fn hidden_colour_stays_hidden_in_any_byte_order() {
    let sandbox = Sandbox::new();
    for format in ["rgba", "rgba64be"] {
        for (name, colour) in [
            ("red", "r=255:g=0:b=0:a=255"),
            ("clear", "r=0:g=255:b=0:a=0"),
        ] {
            sandbox.ffmpeg(&format!("-y -f lavfi -i color=size=16x16:duration=1,format=gbrap,geq={colour} -c:v png -pix_fmt {format} {name}.mov"));
        }
        sandbox
            .screenwarp(
                "transition red.mov clear.mov -o out.mkv --duration 0.8 --force --rotation 3",
            )
            .ends(0, &[]);
        let middle = &sandbox.pixels("out.mkv", "crop=1:1", "rgba")[4 * 15..][..4];
        assert!(
            mean_error(middle, &[255, 0, 0, 128]) <= 0.5,
            "{format}: {middle:?}"
        );
    }
}
