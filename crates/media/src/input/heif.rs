//! AVIF and HEIC stills. FFmpeg decodes their pictures, and this puts them together.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ffmpeg::codec::Id;
use ffmpeg::color::Space;
use ffmpeg::media::Type;
use image::ColorType::{Rgb8, Rgb16, Rgba8, Rgba16};
use image::{DynamicImage, ImageBuffer, Rgba, imageops};
use mp4_atom::{Auxc, Colr, Imir, Irot, Ispe, Pasp};

use super::description::items::{Item, Items};
use super::description::mp4::{self, BoxReader, find};
use crate::features::{Inventory, Place};
use crate::ffmpeg_log::explained;
use crate::picture_metadata::PictureMetadata;
use crate::track::{Track, TrackKind, parameters};
use crate::video::{ColorModel, Converter, PixelTraits, VideoFormat, VideoFrame, with_color};

const ALPHA: [&str; 2] = [
    "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha",
    "urn:mpeg:hevc:2015:auxid:1",
];

struct DecodedItem {
    samples: ImageBuffer<Rgba<u16>, Vec<u16>>,
    stored: PixelTraits,
    code_points: [u8; 2],
}

/// Whether the file holds pictures as items, rather than in tracks.
pub fn is_still(path: &Path) -> bool {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let top = file.map_or(Vec::new(), |file| BoxReader(BufReader::new(file)).top());
    let has = |kind| find(&top, kind).is_some();
    has("ftyp") && (has("meta") || has("mini")) && !has("moov")
}

/// The main picture as it is shown, and its metadata.
pub fn read(path: &Path, inventory: &Inventory) -> Result<(DynamicImage, PictureMetadata)> {
    let mut items =
        Items::open(path).context("its description is damaged, or of an unknown kind")?;
    let main = items.get(items.main)?;
    let DecodedItem {
        samples,
        stored,
        code_points,
    } = picture(&mut items, &main, 0)?;
    let mut metadata = metadata(&mut items, &main, inventory)?;
    (metadata.is_gray, metadata.code_points) =
        (stored.model == ColorModel::Gray, Some(code_points));
    let colors = if stored.depth > 8 {
        [Rgb16, Rgba16]
    } else {
        [Rgb8, Rgba8]
    };
    let mut image = with_color(samples.into(), colors[usize::from(stored.has_alpha)]);
    for transform in main.properties.chunks(1) {
        let (file, whole) = (&mut items.file, [image.width(), image.height()]);
        let crop = file
            .decode(transform)
            .and_then(|clap| mp4::crop(&clap, whole));
        // The turns are to the left.
        image = match (
            crop.map(|area| (area.corner, area.size)),
            file.decode(transform),
            file.decode(transform),
        ) {
            (Some(([x, y], [width, height])), ..) => image.crop_imm(x, y, width, height),
            (_, Some(Irot { angle: 1 }), _) => image.rotate270(),
            (_, Some(Irot { angle: 2 }), _) => image.rotate180(),
            (_, Some(Irot { angle: 3 }), _) => image.rotate90(),
            (.., Some(Imir { axis: 0 })) => image.flipv(),
            (.., Some(Imir { axis: 1 })) => image.fliph(),
            _ => image,
        };
    }
    if let Some(Pasp {
        h_spacing,
        v_spacing,
    }) = items.properties(&main).pop()
    {
        let is_turned = items
            .properties(&main)
            .iter()
            .any(|own: &Irot| own.angle % 2 == 1);
        let mut size = [image.width(), image.height()];
        let side = &mut size[usize::from(is_turned)];
        *side = (f64::from(*side) * f64::from(h_spacing.max(1)) / f64::from(v_spacing.max(1)))
            .ceil() as u32;
        VideoFormat::check_size(size)?;
        image = image.resize_exact(size[0], size[1], imageops::CatmullRom);
    }
    Ok((image, metadata))
}

/// What a picture that belongs to another is for, such as its alpha or its depth.
fn purpose(items: &mut Items, item: &Item) -> Option<String> {
    Some(items.properties::<Auxc>(item).pop()?.aux_type)
}

fn metadata(items: &mut Items, main: &Item, inventory: &Inventory) -> Result<PictureMetadata> {
    let mut metadata = PictureMetadata::default();
    for colour in items.properties(main) {
        if let Colr::Prof { profile } | Colr::Ricc { profile } = colour {
            metadata.icc_profile = Some(profile);
        }
    }
    inventory.add(items.file.describe().features);
    inventory.add(
        main.properties
            .iter()
            .map(|property| items.file.feature(property)),
    );
    let tiles = Vec::from_iter(items.all.iter().flat_map(|item| item.targets("dimg")));
    for item in items.all.clone() {
        let is_about_main = item
            .references
            .iter()
            .any(|reference| reference.1 == main.id);
        match (&*item.kind, purpose(items, &item)) {
            ("Exif", _) if is_about_main => {
                // It starts with the count of bytes before its TIFF header.
                let data = items.data(&item)?;
                let count = data
                    .first_chunk()
                    .map_or(0, |&word| u32::from_be_bytes(word));
                metadata.exif = data.get(4 + count as usize..).map(Vec::from);
            }
            ("mime", _) if is_about_main => metadata.xmp = Some(items.data(&item)?),
            (_, Some(name)) if ALPHA.contains(&&*name) => {}
            (_, Some(name)) => inventory.add([Place::Box.with(name)]),
            _ if item.id == main.id || tiles.contains(&item.id) => {}
            // Thumbnails, and what describes other items.
            _ if item
                .references
                .iter()
                .any(|reference| matches!(&*reference.0, "thmb" | "cdsc"))
                && item.kind != "uri " => {}
            ("av01" | "hvc1" | "grid", _) => inventory.add([Place::Content.with("pages")]),
            (kind, _) => inventory.add([Place::Box.with(kind)]),
        }
    }
    Ok(metadata)
}

/// `depth` counts the items on the way to it. The most is a tile of the alpha of the main picture.
fn picture(items: &mut Items, item: &Item, depth: u8) -> Result<DecodedItem> {
    crate::interrupt::check()?;
    ensure!(depth < 3, "its parts refer to each other in a circle");
    let mut picture = match (&*item.kind, &items.data(item)?[..]) {
        ("av01", data) => decoded(items, item, data, Id::AV1, "av1C")?,
        ("hvc1", data) => decoded(items, item, data, Id::HEVC, "hvcC")?,
        // Phones store a picture as a grid of tiles.
        ("grid", &[_, _, _, last_column, ..]) => {
            let Ispe { width, height } = items.properties(item).pop().context("it has no size")?;
            VideoFormat::check_size([width, height])?;
            let (mut samples, mut last) = (ImageBuffer::new(width, height), None);
            let columns = i64::from(last_column) + 1;
            for (index, id) in (0..).zip(item.targets("dimg")) {
                let tile = last.insert(picture(items, &items.get(id)?, depth + 1)?);
                let x = index % columns * i64::from(tile.samples.width());
                let y = index / columns * i64::from(tile.samples.height());
                imageops::replace(&mut samples, &tile.samples, x, y);
            }
            DecodedItem {
                samples,
                ..last.context("it has no tiles")?
            }
        }
        (kind, _) => bail!("pictures of the kind {kind:?} cannot be read"),
    };
    let others = items
        .all
        .iter()
        .filter(|other| other.targets("auxl").contains(&item.id));
    for other in Vec::from_iter(others.cloned()) {
        if purpose(items, &other).is_some_and(|name| ALPHA.contains(&&*name)) {
            let alpha = self::picture(items, &other, depth + 1)?.samples;
            ensure!(
                alpha.dimensions() == picture.samples.dimensions(),
                "its alpha has another size"
            );
            let is_premultiplied = item.targets("prem").contains(&other.id);
            for (Rgba([colour @ .., own]), alpha) in
                picture.samples.pixels_mut().zip(alpha.pixels())
            {
                *own = alpha[0];
                for code in colour.iter_mut().filter(|_| is_premultiplied) {
                    *code = (f32::from(*code) * f32::from(u16::MAX) / f32::from(*own)) as u16;
                }
            }
            picture.stored.has_alpha = true;
        }
    }
    Ok(picture)
}

/// `header` names the property that has the codec's.
fn decoded(
    items: &mut Items,
    item: &Item,
    data: &[u8],
    codec: Id,
    header: &str,
) -> Result<DecodedItem> {
    let header =
        find(&item.properties, header).map(|property| items.file.bytes(property.body.clone()));
    let mut track = Track::new(TrackKind::Video, codec.name().into());
    track.parameters = parameters(Type::Video, codec, &header.unwrap_or_default())?;
    let (mut decoder, mut frame) = (track.decoder(None, "auto")?, ffmpeg::frame::Video::empty());
    explained(|| {
        decoder.send_packet(&ffmpeg::Packet::copy(data))?;
        decoder.send_eof()?;
        decoder.receive_frame(&mut frame)
    })?;
    let mut frame = VideoFrame::new(frame)?;
    let mut format = frame.format().with_square_pixels(frame.format().size);
    // Unlike video, a large still that names no matrix has BT.601's.
    if format.space == Space::Unspecified {
        format.space = Space::BT470BG;
    }
    // The container's word counts for more than the codec's.
    for colour in items.properties(item) {
        if let Colr::Nclx {
            colour_primaries: primaries,
            transfer_characteristics: transfer,
            matrix_coefficients: matrix,
            full_range_flag,
        } = colour
        {
            format = format.with_code_points(
                [primaries, transfer, matrix].map(u32::from),
                full_range_flag,
            );
        }
    }
    frame.label(&format);
    let (stored, code_points) = (format.traits(), format.code_points());
    let color = if stored.depth > 8 { Rgba16 } else { Rgba8 };
    let samples = (frame.into_image(color, &mut Converter::default())?).into_rgba16();
    Ok(DecodedItem {
        samples,
        stored,
        code_points,
    })
}
