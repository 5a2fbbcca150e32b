//! Stills, GIFs and contact sheets.

use crate::workshop::{HALF_TURN, PICTURE, Workshop, mean_error};

#[test]
fn a_png_keeps_its_kind_and_every_bit() {
    let shop = Workshop::new();
    for format in [
        "gray", "gray16be", "ya8", "rgb24", "rgba", "rgb48be", "rgba64be",
    ] {
        let (input, output) = (format!("{format}.png"), format!("{format}-warped.png"));
        shop.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt {format} {input}"));
        shop.screenwarp(&format!(
            "render {input} {HALF_TURN} --interpolation nearest"
        ))
        .succeeds_quietly();
        assert_eq!(shop.stream(&output, "v:0")["pix_fmt"], format);
        assert!(
            shop.pixels(&input, "hflip,vflip", format) == shop.pixels(&output, "null", format),
            "{format}"
        );
    }
    shop.screenwarp("render rgba64be.png -o out.jpg --rotation 1")
        .ends(0, &["the alpha channel", "the bit depth"]);
    shop.screenwarp("render rgb24.png -o same.png")
        .ends(0, &["nothing has changed"]);
}

#[test]
fn a_photo_is_warped_as_its_exif_orientation_shows_it() {
    let shop = Workshop::new();
    shop.ffmpeg(&format!("{PICTURE} -frames 1 -q:v 2 stored.jpg"));
    // A little-endian TIFF header with one entry: orientation 8, a quarter turn to the left.
    let exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x08\0\0\0\0\0\0\0";
    let stored = shop.read("stored.jpg");
    shop.write(
        "photo.jpg",
        [
            &stored[..2],
            &[0xff, 0xe1, 0, exif.len() as u8 + 2],
            exif,
            &stored[2..],
        ]
        .concat(),
    );
    shop.screenwarp(&format!("render photo.jpg {HALF_TURN}"))
        .succeeds_quietly();
    let expected = shop.pixels("stored.jpg", "transpose=clock", "gray");
    assert!(mean_error(&expected, &shop.pixels("photo-warped.jpg", "null", "gray")) < 2.5);
}

#[test]
fn a_still_with_a_duration_becomes_a_clip() {
    let shop = Workshop::new();
    shop.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    shop.screenwarp("render still.png -o out.mp4")
        .ends(1, &["--duration"]);
    shop.screenwarp(&format!("render still.png --duration 0.8 {HALF_TURN}"))
        .ends(0, &[]);
    let expected = shop.pixels("still.png", "hflip,vflip", "rgb24").repeat(20);
    assert!(mean_error(&expected, &shop.pixels("still-warped.mp4", "null", "rgb24")) < 6.0);
}

#[test]
fn gifs_are_read_and_written_with_their_timing() {
    let shop = Workshop::with_clip();
    shop.screenwarp(&format!("render clip.mp4 -o once.gif {HALF_TURN}"))
        .ends(0, &["audio track 1", "256 colours"]);
    shop.assert_turned("clip.mp4", "once.gif");
    shop.screenwarp(&format!("render once.gif -o twice.gif {HALF_TURN}"))
        .succeeds_quietly();
    shop.assert_turned("once.gif", "twice.gif");
    shop.screenwarp("render once.gif -o film.mp4").ends(0, &[]);
    assert_eq!(shop.frame_times("film.mp4"), shop.frame_times("once.gif"));
}

#[test]
fn a_sheet_shows_the_effect_at_each_time_with_a_label() {
    let shop = Workshop::new();
    shop.ffmpeg(
        "-f lavfi -i color=white:size=200x100:rate=10:duration=3.1 -pix_fmt yuv420p white.mp4",
    );
    shop.screenwarp("preview white.mp4 --frames 4 --easing linear --keyframes fade:0=0,3=1")
        .succeeds_quietly();
    let sheet = image::open(shop.path("white-preview.png"))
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
