//! The segments of a JPEG, the chunks of a PNG or WebP, and the tags of a TIFF.

use image::ImageFormat;
use img_parts::jpeg::{Jpeg, markers};
use img_parts::png::Png;
use img_parts::webp::WebP;
use img_parts::{Bytes, ImageEXIF};

use super::tiff;
use crate::container::Container;
use crate::features::{Capabilities, Feature, Place};
use crate::picture_metadata::{INCHES_PER_METRE, PictureMetadata, XMP_IN_PNG};

/// Returns all that it finds, and adds to `metadata` what can be copied.
pub fn describe(file: Bytes, format: ImageFormat, metadata: &mut PictureMetadata) -> Vec<Feature> {
    let features = match format {
        ImageFormat::Jpeg => jpeg(file, metadata),
        ImageFormat::Png => png(file, metadata),
        ImageFormat::Tiff => tiff::describe(&file, metadata),
        _ => WebP::from_bytes(file).ok().map(|webp| {
            let ids = webp.chunks().iter().map(|chunk| text(&chunk.id()));
            ids.map(|id| Place::Chunk.with(id)).collect()
        }),
    };
    features.unwrap_or_default()
}

/// The name at the start of `bytes`.
fn text(bytes: &[u8]) -> String {
    let letters = bytes.iter().take_while(|byte| (b' '..=b'~').contains(byte));
    letters.take(79).map(|&byte| char::from(byte)).collect()
}

fn position(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}

fn jpeg(file: Bytes, metadata: &mut PictureMetadata) -> Option<Vec<Feature>> {
    let jpeg = Jpeg::from_bytes(file.clone()).ok()?;
    let (mut features, mut has_only_previews) = (Vec::new(), false);
    for segment in jpeg.segments() {
        let (marker, body) = (segment.marker(), &segment.contents()[..]);
        let feature = Place::Segment.with(match marker {
            markers::COM => format!("COM {}", text(body)),
            markers::APP11 => format!("APP11 {}", text(&body[..body.len().min(2)])),
            markers::APP0..=markers::APP15 => {
                format!("APP{} {}", marker - markers::APP0, text(body))
            }
            _ => continue,
        });
        if feature.is_kept(&Capabilities::of(Container::Jpeg)) {
            metadata.segments.push((marker, body.into()));
        }
        match (&*feature.id, body) {
            // The unit is an inch or a centimetre.
            ("APP0 JFIF", &[_, _, _, _, _, _, _, unit @ (1 | 2), a, b, c, d, ..]) => {
                let scale = if unit == 1 { INCHES_PER_METRE } else { 100.0 };
                let dots = [[a, b], [c, d]].map(u16::from_be_bytes);
                metadata.density = Some(dots.map(|dots| (f64::from(dots) * scale).round() as u32));
            }
            ("APP2 MPF", [_, _, _, _, index @ ..]) => {
                has_only_previews = tiff::lists_only_previews(index)
            }
            ("APP13 Photoshop 3.0", _) => {
                if let Some(iptc) = iptc(body) {
                    metadata
                        .segments
                        .push((marker, [b"Photoshop 3.0\0", iptc].concat()));
                    features.push(Place::Content.with("IPTC"));
                }
            }
            _ => {}
        }
        features.push(feature);
    }
    let scan = jpeg.segments().last()?;
    let scan = &file[file
        .len()
        .checked_sub(scan.len_with_entropy() - scan.len())?..];
    let end = position(scan, &[0xff, markers::EOI]).map_or(scan.len(), |at| at + 2);
    features.extend(trailer(&scan[end..], has_only_previews));
    Some(features)
}

/// One of Photoshop's resources. The others hold its own settings, and a thumbnail.
fn iptc(resources: &[u8]) -> Option<&[u8]> {
    let rest = &resources[position(resources, b"8BIM\x04\x04")?..];
    // A name of an even length comes before the size.
    let size_at = 6 + (1 + usize::from(*rest.get(6)?)).next_multiple_of(2);
    let size = u32::from_be_bytes(*rest.get(size_at..)?.first_chunk()?) as usize;
    rest.get(..size_at + 4 + size)
}

/// What follows the end of a picture.
fn trailer(bytes: &[u8], are_previews: bool) -> Vec<Feature> {
    let signs = [
        ("hdr-gain-map", "gain map"),
        ("aux:hdrgainmap", "gain map"),
        ("iso:ts:21496", "gain map"),
        ("ftyp", "motion photo"),
    ];
    let found = signs
        .iter()
        .filter(|(sign, _)| position(bytes, sign.as_bytes()).is_some());
    let mut ids = Vec::from_iter(found.map(|(_, id)| *id));
    let is_padding = bytes.iter().skip(8).all(|byte| matches!(byte, 0 | 0xff));
    ids.extend((ids.is_empty() && !are_previews && !is_padding).then_some("trailer"));
    ids.into_iter().map(|id| Place::Content.with(id)).collect()
}

fn png(file: Bytes, metadata: &mut PictureMetadata) -> Option<Vec<Feature>> {
    // In units of 0.00001: the gamma, and x and y of white, red, green and blue.
    const SRGB_GAMMA: &[u32] = &[45_455];
    const SRGB_PRIMARIES: &[u32] = &[
        31_270, 32_900, 64_000, 33_000, 30_000, 60_000, 15_000, 6_000,
    ];
    let png = Png::from_bytes(file.clone()).ok()?;
    let has_profile = [b"iCCP", b"sRGB", b"cICP"]
        .iter()
        .any(|kind| png.chunk_by_type(**kind).is_some());
    // The decoder sees only what comes before the samples.
    metadata.exif = metadata.exif.take().or(png.exif().map(Vec::from));
    let mut features = trailer(file.get(png.len()..)?, false);
    for chunk in png.chunks() {
        let (kind, body) = (chunk.kind(), &chunk.contents()[..]);
        let words = body
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_be_bytes(word));
        let is_near = |usual: &[u32]| words.clone().zip(usual).all(|(a, b)| a.abs_diff(*b) < 1000);
        let feature = Place::Chunk.with(match (&kind, body) {
            (b"gAMA", _) if has_profile || is_near(SRGB_GAMMA) => continue,
            (b"cHRM", _) if has_profile || is_near(SRGB_PRIMARIES) => continue,
            (b"cICP", &[primaries, transfer, ..]) => {
                // They count for more than a profile, which is then there for older viewers.
                (metadata.code_points, metadata.icc_profile) = (Some([primaries, transfer]), None);
                continue;
            }
            (b"pHYs", [.., 1]) => {
                metadata.density = Vec::from_iter(words).try_into().ok();
                continue;
            }
            (b"iTXt", _) if text(body) == text(XMP_IN_PNG) => {
                let plain = body.strip_prefix(XMP_IN_PNG).map(Vec::from);
                metadata.xmp = metadata.xmp.take().or(plain);
                continue;
            }
            (b"tEXt" | b"zTXt" | b"iTXt", _) => format!("text {}", text(body)),
            _ => text(&kind),
        });
        if feature.is_kept(&Capabilities::of(Container::Png)) {
            metadata.chunks.push((kind, body.into()));
        }
        features.push(feature);
    }
    Some(features)
}
