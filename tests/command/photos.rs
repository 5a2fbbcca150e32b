//! The metadata of pictures, and the formats of phones. ExifTool, libavif and libheif make and judge them.

use serde_json::Value;

use crate::sandbox::{HALF_TURN, PICTURE, Sandbox, has, last_place, mean_error};

fn with_photo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -q:v 2 plain.jpg -frames 1 -s 32x24 small.jpg -frames 1 -pix_fmt rgb24 plain.png"));
    sandbox
}

fn tags(sandbox: &Sandbox, file: &str) -> Value {
    let text = sandbox
        .shell(&format!("exiftool -json -n --EXIF:XResolution {file}"))
        .ends(0, &[])
        .stdout;
    serde_json::from_str::<Value>(&text).unwrap()[0].take()
}

fn with_segment(jpeg: &[u8], marker: u8, body: &[u8]) -> Vec<u8> {
    [
        &jpeg[..2],
        &[0xff, marker],
        &(2 + body.len() as u16).to_be_bytes(),
        body,
        &jpeg[2..],
    ]
    .concat()
}

fn with_xmp(jpeg: &[u8], attributes: &str, children: &str) -> Vec<u8> {
    let body = format!(
        "http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <rdf:Description {attributes}>{children}</rdf:Description></rdf:RDF></x:xmpmeta>"
    );
    with_segment(jpeg, 0xe1, body.as_bytes())
}

#[test]
fn what_stays_true_is_kept_and_the_old_thumbnail_is_not() {
    let sandbox = with_photo();
    sandbox.shell(
        "exiftool -q -o in.jpg -EXIF:Make=Acme -XMP-GPano:ProjectionType=equirectangular '-XMP-dc:Title=Salt & \"pepper\"' \
         -XMP-tiff:Orientation#=6 -IPTC:Keywords=sea -Comment=Dawn -JFIF:ResolutionUnit=inches -JFIF:XResolution=300 \
         -JFIF:YResolution=300 '-ThumbnailImage<=small.jpg' plain.jpg",
    ).ends(0, &[]);
    sandbox
        .screenwarp("render in.jpg -o out.jpg --rotation 1")
        .succeeds_quietly();
    sandbox
        .screenwarp("render in.jpg -o out.png --rotation 1")
        .ends(0, &["the IPTC data and the comment"]);
    sandbox
        .screenwarp("render out.png -o back.jpg --rotation 1")
        .succeeds_quietly();
    sandbox.write("shot-1.jpg", sandbox.read("in.jpg"));
    sandbox
        .screenwarp("render shot-%d.jpg -o new-%d.jpg --sequence --fps 10 --size 80x")
        .succeeds_quietly();
    sandbox
        .shell("screenwarp render - -o piped.jpg --rotation 1 < <(cat in.jpg)")
        .succeeds_quietly();
    let thumbnail = sandbox.read("small.jpg");
    for file in ["out.jpg", "back.jpg", "new-1.jpg", "piped.jpg"] {
        let found = tags(&sandbox, file);
        for (key, value) in [
            ("Make", "Acme"),
            ("ProjectionType", "equirectangular"),
            ("Title", "Salt & \"pepper\""),
        ] {
            assert_eq!(found[key], value, "{file}");
        }
        assert_eq!(found["XResolution"], 300);
        assert_eq!(
            file != "back.jpg",
            found["Keywords"] == "sea" && found["Comment"] == "Dawn"
        );
        assert!(
            found["Orientation"].is_null()
                && found["ThumbnailImage"].is_null()
                && found["Warning"].is_null(),
            "{found}"
        );
        assert!(!has(
            &sandbox.read(file),
            &thumbnail[thumbnail.len() - 100..]
        ));
    }
    sandbox
        .screenwarp("render in.jpg -o out.mp4 --duration 0.1")
        .ends(0, &["the EXIF data", "the XMP data"]);
}

#[test]
fn a_gain_map_or_a_motion_photo_is_named_and_no_mark_points_at_it() {
    let sandbox = with_photo();
    let gain = "xmlns:hdrgm='http://ns.adobe.com/hdr-gain-map/1.0/' hdrgm:Version='1.0'";
    let motion = "xmlns:G='http://ns.google.com/photos/1.0/camera/' G:MotionPhoto='1'";
    let children = "<C:Directory xmlns:C='http://ns.google.com/photos/1.0/container/'><rdf:Seq/></C:Directory>\
                    <r:Rating xmlns:r='http://ns.adobe.com/xap/1.0/'>4</r:Rating>";
    for (marks, trailer, name) in [
        (
            gain,
            with_xmp(&sandbox.read("small.jpg"), gain, ""),
            "the HDR gain map",
        ),
        ("", b"aux:hdrgainmap".into(), "the HDR gain map"),
        (motion, b"\0\0\0\x10ftypisom".into(), "motion photo"),
        (
            "",
            b"what next year's phone appends".into(),
            "after the file's end",
        ),
    ] {
        sandbox.write(
            "in.jpg",
            [
                with_xmp(&sandbox.read("plain.jpg"), marks, children),
                trailer,
            ]
            .concat(),
        );
        for output in ["out.jpg", "out.png"] {
            sandbox
                .screenwarp(&format!("render in.jpg -o {output} --force --rotation 1"))
                .ends(0, &[name]);
            assert_eq!(tags(&sandbox, output)["Rating"], 4);
            for mark in ["hdrgm", "gain-map", "MotionPhoto", "container", "Directory"] {
                assert!(!has(&sandbox.read(output), mark.as_bytes()), "{mark}");
            }
        }
    }
}

#[test]
fn a_cameras_preview_draws_no_warning_and_another_picture_does() {
    let sandbox = with_photo();
    for (kind, is_preview) in [(0x1_0001, true), (0x2_0002, false)] {
        // One directory with one entry, which is the list of two pictures.
        let list = crate::boxes::words(&[0x3_0000, 0, 0, 0, kind, 0, 0, 0]);
        let index = [
            b"MPF\0MM\0*\0\0\0\x08\0\x01\xb0\x02\0\x07\0\0\0\x20\0\0\0\x1a\0\0\0\0",
            &list[..],
        ]
        .concat();
        sandbox.write(
            "in.jpg",
            [
                with_segment(&sandbox.read("plain.jpg"), 0xe2, &index),
                sandbox.read("small.jpg"),
            ]
            .concat(),
        );
        let run = sandbox
            .screenwarp("render in.jpg -o out.jpg --force --rotation 1")
            .ends(0, &[]);
        assert_ne!(run.stderr.contains("warning"), is_preview, "{}", run.stderr);
        assert!(!has(&sandbox.read("out.jpg"), b"MPF\0"));
    }
}

#[test]
fn unknown_segments_and_chunks_are_named_and_text_stays() {
    let sandbox = with_photo();
    sandbox.write(
        "in.jpg",
        with_segment(&sandbox.read("plain.jpg"), 0xe9, b"HOLO\0\x01"),
    );
    sandbox
        .screenwarp("render in.jpg")
        .ends(0, &["the JPEG segment \"APP9 HOLO\""]);

    let mut encoder =
        png::Encoder::new(std::fs::File::create(sandbox.path("in.png")).unwrap(), 2, 1);
    encoder
        .add_ztxt_chunk("Author".into(), "Acme".into())
        .unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[0, 255]).unwrap();
    writer
        .write_chunk(png::chunk::ChunkType(*b"hoLO"), &[1])
        .unwrap();
    writer.finish().unwrap();
    sandbox
        .screenwarp("render in.png -o out.png")
        .ends(0, &["the chunk \"hoLO\""]);
    assert_eq!(tags(&sandbox, "out.png")["Author"], "Acme");
    sandbox
        .screenwarp("render in.png -o out.jpg")
        .ends(0, &["Author"]);
}

#[test]
fn avif_and_heic_are_stills_with_their_alpha_tiles_crop_turn_and_metadata() {
    let sandbox = Sandbox::new();
    let ramps = r"format=gbrap,geq=r=X:g=2*Y:b=255-X:a=min(255\,4*X)";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=size=192x128,{ramps} -frames 1 -pix_fmt rgba glass.png"
    ));
    sandbox
        .shell("exiftool -q -overwrite_original -EXIF:Make=Acme -XMP:Rating=4 glass.png")
        .ends(0, &[]);
    let avif = |flags: &str| format!("avifenc -s 10 --min 0 --max 0 {flags} glass.png in.avif");
    for (line, filters) in [
        (avif("--lossless"), "null"),
        (avif("--grid 3x2 --yuv 420 --range limited"), "null"),
        (avif("--depth 10 --irot 1"), "transpose=cclock"),
        (
            avif("--crop 16,8,96,64 --irot 3 --imir 1"),
            "crop=96:64:16:8,transpose=clock,hflip",
        ),
        ("heif-enc -q 100 -o in.heic glass.png".into(), "null"),
    ] {
        let name = if line.contains("heic") {
            "in.heic"
        } else {
            "in.avif"
        };
        sandbox.shell(&line).ends(0, &[]);
        sandbox
            .screenwarp(&format!(
                "render {name} --force {HALF_TURN} --interpolation nearest"
            ))
            .succeeds_quietly();
        let expected = sandbox.pixels("glass.png", &format!("{filters},hflip,vflip"), "rgba");
        let found = image::open(sandbox.path("in-warped.png"))
            .unwrap()
            .into_rgba8();
        let error = mean_error(&expected, &found);
        assert!(error < 1.0, "{line}: {error}");
        assert_eq!(
            found.pixels().map(|pixel| pixel[3]).max(),
            Some(255),
            "{line}"
        );
        let found = tags(&sandbox, "in-warped.png");
        assert!(
            name == "in.heic" || found["Make"] == "Acme" && found["Rating"] == 4,
            "{line}: {found}"
        );
    }
    let bytes = sandbox.read("in.heic");
    sandbox.write("cut.heic", &bytes[..last_place(&bytes, b"iprp")]);
    sandbox.screenwarp("render cut.heic").ends(1, &["HEIC"]);
}

#[test]
fn an_animation_stays_one_in_png() {
    let sandbox = Sandbox::new();
    let uneven = r"-frames 4 -vf select=not(eq(n\,2)) -vsync vfr -plays 3 -f apng";
    for format in ["rgb24", "rgba", "gray", "rgb48be"] {
        sandbox.ffmpeg(&format!("-y {PICTURE} {uneven} -pix_fmt {format} in.png"));
        sandbox
            .screenwarp(&format!(
                "render in.png --force {HALF_TURN} --interpolation nearest"
            ))
            .succeeds_quietly();
        assert!(
            sandbox.pixels("in.png", "hflip,vflip", format)
                == sandbox.pixels("in-warped.png", "null", format),
            "{format}"
        );
        sandbox.assert_turned("in.png", "in-warped.png");
        assert_eq!(tags(&sandbox, "in-warped.png")["AnimationPlays"], 3);
    }
    sandbox
        .screenwarp("render in.png -o short.png --trim ..0.08")
        .ends(0, &[]);
    assert_eq!(sandbox.frames("short.png").len(), 2);
}

#[test]
fn a_pngs_late_exif_turns_it_and_a_tiff_keeps_its_xmp_and_density() {
    let sandbox = with_photo();
    let mut encoder =
        png::Encoder::new(std::fs::File::create(sandbox.path("in.png")).unwrap(), 2, 1);
    encoder.set_color(png::ColorType::Grayscale);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&[0, 255]).unwrap();
    // One entry: orientation 6, a quarter turn to the right.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    writer.write_chunk(png::chunk::eXIf, exif).unwrap();
    writer.finish().unwrap();
    sandbox.screenwarp("render in.png -o out.png").ends(0, &[]);
    let turned = image::open(sandbox.path("out.png")).unwrap().into_luma8();
    assert_eq!((turned.height(), &*turned), (2, &[0, 255][..]));

    sandbox.ffmpeg("-i plain.png -dpi 300 in.tiff");
    sandbox
        .shell("exiftool -q -overwrite_original -XMP:Rating=4 in.tiff")
        .ends(0, &[]);
    sandbox
        .screenwarp("render in.tiff -o out.jpg --rotation 1")
        .succeeds_quietly();
    let found = tags(&sandbox, "out.jpg");
    assert!(
        found["Rating"] == 4 && found["XResolution"] == 300,
        "{found}"
    );
}
