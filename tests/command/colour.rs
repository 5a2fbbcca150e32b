//! Colours look the same afterwards, or a warning says why not.

use image::ImageEncoder;
use moxcms::ColorProfile;

use crate::sandbox::{H264, Sandbox, has};

const RED: [u8; 3] = [200, 60, 40];

#[track_caller]
fn assert_shows(sandbox: &Sandbox, file: &str, expected: [u8; 3]) {
    let exact = "crop=2:2:30:10,scale=flags=accurate_rnd+full_chroma_int";
    let found = &sandbox.pixels(file, exact, "rgb24")[..3];
    assert!(
        found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 3),
        "{file}: {found:?}, not {expected:?}"
    );
}

fn flat() -> image::RgbImage {
    image::RgbImage::from_pixel(64, 48, RED.into())
}

#[test]
fn matrix_and_range_hold_in_every_codec_and_picture() {
    let sandbox = Sandbox::new();
    flat().save(sandbox.path("flat.png")).unwrap();
    for range in ["tv", "pc"] {
        sandbox.ffmpeg(&format!(
            "-y -i flat.png -vf scale=out_color_matrix=bt709:out_range={range} {H264} -qp 0 -colorspace bt709 -color_range {range} in.mp4"
        ));
        for flags in [
            "h264.ts",
            "hevc.mp4 --codec hevc",
            "vp8.webm --codec vp8",
            "vp9.webm",
            "av1.mkv --codec av1",
            "prores.mov --codec prores",
            "ffv1.mkv --codec ffv1",
            "mjpeg.mov --codec mjpeg",
            "boxed.mp4 --size 64x64",
            "out.png",
            "out.jpg",
            "out.gif",
        ] {
            sandbox
                .screenwarp(&format!("render in.mp4 --rotation 0 --force -o {flags}"))
                .ends(0, &[]);
            assert_shows(&sandbox, flags.split(' ').next().unwrap(), RED);
        }
    }
}

#[test]
fn hd_that_names_no_matrix_keeps_its_colours_when_it_is_made_small() {
    let sandbox = Sandbox::new();
    flat().save(sandbox.path("flat.png")).unwrap();
    sandbox.ffmpeg(&format!(
        "-i flat.png -vf scale=1280:720:out_color_matrix=bt709 {H264} hd.mp4"
    ));
    sandbox
        .screenwarp("render hd.mp4 -o small.mp4 --size 64x")
        .succeeds_quietly();
    assert_shows(&sandbox, "small.mp4", RED);
}

#[test]
fn a_profile_is_kept_in_a_still_and_applied_elsewhere() {
    let sandbox = Sandbox::new();
    let profile = ColorProfile::new_display_p3().encode().unwrap();
    let mut encoder =
        image::codecs::png::PngEncoder::new(std::fs::File::create(sandbox.path("p3.png")).unwrap());
    encoder.set_icc_profile(profile.clone()).unwrap();
    flat().write_with_encoder(encoder).unwrap();

    sandbox.screenwarp("render p3.png -o out.jpg").ends(0, &[]);
    assert_shows(&sandbox, "out.jpg", RED);
    assert!(
        sandbox
            .read("out.jpg")
            .windows(profile.len())
            .any(|bytes| bytes == profile)
    );
    // From the two sets of primaries, by hand.
    const IN_SRGB: [u8; 3] = [217, 42, 23];
    for command in [
        "render p3.png -o out.gif",
        "render p3.png --duration 0.1 -o out.mp4",
        "preview p3.png -o sheet.png",
    ] {
        sandbox.screenwarp(command).ends(0, &[]);
        assert_shows(&sandbox, command.rsplit(' ').next().unwrap(), IN_SRGB);
    }
}

#[test]
fn a_description_is_kept_in_png_and_named_where_it_is_lost() {
    let sandbox = Sandbox::new();
    let mut encoder = png::Encoder::new(
        std::fs::File::create(sandbox.path("linear.png")).unwrap(),
        64,
        48,
    );
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_gamma(png::ScaledFloat::new(1.0));
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&flat())
        .unwrap();
    sandbox
        .screenwarp("render linear.png -o out.jpg --rotation 1")
        .ends(0, &["gamma"]);
    sandbox
        .screenwarp("render linear.png -o kept.png")
        .ends(0, &[]);
    assert!(has(
        &sandbox.read("kept.png"),
        &[&b"gAMA"[..], &100_000u32.to_be_bytes()].concat()
    ));

    sandbox.ffmpeg(&format!(
        "-i linear.png {H264} -color_primaries bt2020 -color_trc arib-std-b67 hlg.mp4"
    ));
    for command in [
        "render hlg.mp4 -o out.gif",
        "render hlg.mp4 -o hlg.jpg",
        "render hlg.mp4 -o -",
        "preview hlg.mp4",
    ] {
        sandbox
            .screenwarp(command)
            .ends(0, &["colour profile (bt2020)", "gamma"]);
    }
    sandbox.screenwarp("render hlg.mp4 -o hlg.png").ends(0, &[]);
    assert!(has(&sandbox.read("hlg.png"), b"cICP\x09\x12\0\x01"));
    sandbox
        .screenwarp("render hlg.png -o back.mp4 --duration 0.04")
        .ends(0, &[]);
    assert_eq!(
        sandbox.stream("back.mp4", "v:0")["color_transfer"],
        "arib-std-b67"
    );
}

/// A print profile in which paper is white, and any ink at all is a mid grey.
fn grey_ink_profile() -> Vec<u8> {
    let ramp = Vec::from_iter(0..=255u8);
    let identity = [1, 0, 0, 0, 1, 0, 0, 0, 1]
        .map(|one: u32| (one << 16).to_be_bytes())
        .concat();
    let corners = [&[255, 128, 128][..], &[128; 3].repeat(15)].concat();
    let table = [
        b"mft1\0\0\0\0\x04\x03\x02\0".to_vec(),
        identity,
        ramp.repeat(4),
        corners,
        ramp.repeat(3),
    ]
    .concat();
    let mut header = vec![0; 128];
    header[..4].copy_from_slice(&(144 + table.len() as u32).to_be_bytes());
    header[8..24].copy_from_slice(b"\x02\x10\0\0prtrCMYKLab ");
    header[36..40].copy_from_slice(b"acsp");
    let tags = [1, u32::from_be_bytes(*b"A2B0"), 144, table.len() as u32]
        .map(u32::to_be_bytes)
        .concat();
    [header, tags, table].concat()
}

#[test]
fn inks_are_converted_by_their_profile() {
    let sandbox = Sandbox::new();
    // Paper on the left, and cyan on the right.
    let inks = [[0; 4].repeat(48), [255, 0, 0, 0].repeat(16)]
        .concat()
        .repeat(48);
    for kind in [
        jpeg_encoder::ColorType::Cmyk,
        jpeg_encoder::ColorType::CmykAsYcck,
    ] {
        let mut encoder = jpeg_encoder::Encoder::new_file(sandbox.path("print.jpg"), 100).unwrap();
        encoder.add_icc_profile(&grey_ink_profile()).unwrap();
        encoder.encode(&inks, 64, 48, kind).unwrap();
        sandbox
            .screenwarp("render print.jpg -o paper.png --rotation 0 --force")
            .ends(0, &[]);
        assert_shows(&sandbox, "paper.png", [255; 3]);
        sandbox.screenwarp(
            "render print.jpg -o ink.png --mode rotate --rotation 180deg --x-center 0.7 --force",
        )
        .succeeds_quietly();
        assert_shows(&sandbox, "ink.png", [119; 3]);
        assert!(
            !sandbox
                .read("ink.png")
                .windows(4)
                .any(|name| name == b"iCCP")
        );
    }
}

#[test]
fn a_fade_in_pq_has_the_colour_that_zscale_gives() {
    let sandbox = Sandbox::new();
    let to_pq = "format=gbrp,zscale=tin=iec61966-2-1:pin=bt709:t=smpte2084:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv444p10le";
    for (name, colour) in [("black", "black"), ("orange", "0xc83c28")] {
        sandbox.ffmpeg(&format!("-f lavfi -i color={colour}:size=16x16,format=rgb24 -frames 1 -vf {to_pq} -c:v ffv1 {name}.mkv"));
    }
    sandbox
        .screenwarp("render black.mkv -o out.mkv --fade 1 --color #c83c28")
        .ends(0, &[]);
    let [output, expected] = ["out.mkv", "orange.mkv"].map(|file| {
        let bytes = sandbox.pixels(file, "crop=1:1", "yuv444p10le");
        Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u16::from_le_bytes(word)),
        )
    });
    assert!(
        (0..3).all(|index| output[index].abs_diff(expected[index]) <= 2),
        "{output:?}, not {expected:?}"
    );
}
