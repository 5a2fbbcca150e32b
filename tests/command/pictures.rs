//! Stills, GIFs and contact sheets.

use crate::sandbox::{HALF_TURN, PICTURE, Sandbox, mean_error, number};

#[test]
fn a_png_keeps_its_kind_and_every_bit() {
    let sandbox = Sandbox::new();
    for format in [
        "gray", "gray16be", "ya8", "rgb24", "rgba", "rgb48be", "rgba64be",
    ] {
        let (input, output) = (format!("{format}.png"), format!("{format}-warped.png"));
        sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt {format} {input}"));
        sandbox
            .screenwarp(&format!(
                "render {input} {HALF_TURN} --interpolation nearest"
            ))
            .succeeds_quietly();
        assert_eq!(sandbox.stream(&output, "v:0")["pix_fmt"], format);
        assert!(
            sandbox.pixels(&input, "hflip,vflip", format)
                == sandbox.pixels(&output, "null", format),
            "{format}"
        );
    }
    sandbox
        .screenwarp("render rgba64be.png -o out.jpg --rotation 1")
        .ends(0, &["the alpha channel", "the bit depth"]);
    sandbox
        .screenwarp("render rgb24.png -o same.png")
        .ends(0, &["nothing has changed"]);
}

#[test]
fn a_photo_is_warped_as_its_exif_orientation_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -q:v 2 stored.jpg"));
    // A little-endian TIFF header with one entry: orientation 8, a quarter turn to the left.
    let exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x08\0\0\0\0\0\0\0";
    let stored = sandbox.read("stored.jpg");
    sandbox.write(
        "photo.jpg",
        [
            &stored[..2],
            &[0xff, 0xe1, 0, exif.len() as u8 + 2],
            exif,
            &stored[2..],
        ]
        .concat(),
    );
    sandbox
        .screenwarp(&format!("render photo.jpg {HALF_TURN}"))
        .succeeds_quietly();
    let expected = sandbox.pixels("stored.jpg", "transpose=clock", "gray");
    assert!(
        mean_error(
            &expected,
            &sandbox.pixels("photo-warped.jpg", "null", "gray")
        ) < 2.5
    );
}

#[test]
fn a_still_with_a_duration_becomes_a_clip() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    sandbox
        .screenwarp("render still.png -o out.mp4")
        .ends(1, &["--duration"]);
    sandbox
        .screenwarp(&format!("render still.png --duration 0.8 {HALF_TURN}"))
        .ends(0, &[]);
    let expected = sandbox
        .pixels("still.png", "hflip,vflip", "rgb24")
        .repeat(20);
    assert!(
        mean_error(
            &expected,
            &sandbox.pixels("still-warped.mp4", "null", "rgb24")
        ) < 6.0
    );
}

#[test]
fn gifs_are_read_and_written_with_their_timing() {
    let sandbox = Sandbox::with_clip();
    sandbox
        .screenwarp(&format!("render clip.mp4 -o once.gif {HALF_TURN}"))
        .ends(0, &["audio track 1", "256 colours"]);
    sandbox.assert_turned("clip.mp4", "once.gif");
    sandbox
        .screenwarp(&format!("render once.gif -o twice.gif {HALF_TURN}"))
        .succeeds_quietly();
    sandbox.assert_turned("once.gif", "twice.gif");
    sandbox
        .screenwarp("render once.gif -o film.mp4")
        .ends(0, &[]);
    assert_eq!(
        sandbox.frame_times("film.mp4"),
        sandbox.frame_times("once.gif")
    );
}

#[test]
fn a_sheet_shows_the_effect_at_each_time_with_a_label() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(
        "-f lavfi -i color=white:size=200x100:rate=10:duration=3.1 -pix_fmt yuv420p white.mp4",
    );
    sandbox
        .screenwarp("preview white.mp4 --frames 4 --easing linear --keyframes fade:0=0,3=1")
        .succeeds_quietly();
    let sheet = image::open(sandbox.path("white-preview.png"))
        .unwrap()
        .into_luma8();
    for (column, expected) in (0..).zip([255, 170, 85, 0]) {
        let left = column * sheet.width() / 4;
        assert!(
            sheet[(left + 200, 50)][0].abs_diff(expected) <= 3,
            "picture {column}"
        );
    }
    let last = image::imageops::crop_imm(&sheet, sheet.width() * 3 / 4, 0, 400, sheet.height());
    assert!(
        last.to_image().iter().any(|&level| level > 200),
        "no label on the black picture"
    );
}

#[test]
fn stills_and_animations_are_known_by_their_content() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt rgb24 plain.png"));
    let turned = sandbox.pixels("plain.png", "hflip,vflip", "rgb24");
    for (name, settings) in [
        ("a.webp", "-lossless 1 -pix_fmt bgra"),
        ("b.tiff", "-compression_algo lzw"),
        ("c.dat", "-f image2 -c:v png"),
    ] {
        sandbox.ffmpeg(&format!("-i plain.png {settings} {name}"));
        sandbox
            .screenwarp(&format!("render {name} {HALF_TURN}"))
            .succeeds_quietly();
        assert!(
            sandbox.pixels(&format!("{}-warped.png", &name[..1]), "null", "rgb24") == turned,
            "{name}"
        );
    }
    sandbox
        .screenwarp(&format!(
            "render plain.png -o rgb.mkv --codec ffv1 --duration 0.04 {HALF_TURN}"
        ))
        .succeeds_quietly();
    assert!(sandbox.pixels("rgb.mkv", "null", "rgb24") == turned);

    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 10 -pix_fmt rgb24 -f apng moving.png"
    ));
    sandbox.ffmpeg("-i moving.png -c:v libwebp_anim -lossless 1 -pix_fmt bgra moving.webp");
    for name in ["moving.png", "moving.webp"] {
        sandbox
            .screenwarp(&format!(
                "render {name} -o out.mkv --force --codec ffv1 {HALF_TURN}"
            ))
            .succeeds_quietly();
        sandbox.assert_turned("moving.png", "out.mkv");
    }
}

#[test]
fn a_gif_plays_as_long_as_browsers_play_it_and_is_no_larger_than_ffmpegs() {
    let sandbox = Sandbox::with_clip();
    let length =
        |file: &str| number(&sandbox.probe(&format!("-show_format {file}"))["format"]["duration"]);
    sandbox.ffmpeg("-f lavfi -i testsrc2=size=64x48:rate=100:duration=0.04 fast.gif");
    sandbox
        .screenwarp("render fast.gif -o slow.mp4")
        .ends(0, &[]);
    assert!((length("slow.mp4") - 0.4).abs() < 0.001);
    sandbox
        .screenwarp("render clip.mp4 -o sixty.gif --fps 60")
        .ends(0, &["50 frames"]);
    sandbox
        .screenwarp("render sixty.gif -o sixty.mp4")
        .ends(0, &[]);
    assert!((length("sixty.mp4") - 1.0).abs() < 0.05);

    sandbox
        .screenwarp("render clip.mp4 -o warped.mkv --codec ffv1 --preset dream")
        .ends(0, &[]);
    sandbox
        .screenwarp("render clip.mp4 -o ours.gif --preset dream")
        .ends(0, &[]);
    sandbox.ffmpeg("-i warped.mkv -vf split[a][b];[a]palettegen[p];[b][p]paletteuse theirs.gif");
    assert!(sandbox.read("ours.gif").len() <= sandbox.read("theirs.gif").len());
}
