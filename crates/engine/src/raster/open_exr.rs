//! Reads OpenEXR, whose maps often lack blue and whose mattes can be any one channel.

use std::path::Path;

use exr::prelude::{MetaData, ReadChannels, ReadLayers, ReadSpecificChannel, Vec2, read};
use image::Rgba32FImage;

use super::still_error::{StillError, check_size};

/// The display window of the first layer. What the data window leaves out is black, and transparent if it has alpha.
pub fn decode(path: &Path) -> Result<Rgba32FImage, StillError> {
    let headers = MetaData::read_from_file(path, false)?.headers;
    for header in &headers {
        check_size(header.layer_size.into())?;
        check_size(header.shared_attributes.display_window.size.into())?;
    }
    let header = headers
        .first()
        .filter(|header| !header.deep)
        .ok_or(StillError::NoChannels)?;
    let has = |name: &str| (header.channels.list.iter()).any(|channel| channel.name == *name);
    if !["R", "G", "Y", "A"].into_iter().any(has) {
        return Err(StillError::NoChannels);
    }
    let window = header.shared_attributes.display_window;
    // Of red, luminance and alpha, the one that stands for grey in a picture with no colour.
    let grey_index =
        (!has("G") && !has("B")).then(|| ["R", "Y"].into_iter().position(has).unwrap_or(2));
    let (corner, background) = (
        header.own_attributes.layer_position,
        [0.0, 0.0, 0.0, f32::from(!has("A"))],
    );
    let [width, height] = [window.size.0, window.size.1].map(|side| side as u32);
    let channels = read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels();
    let channels = (channels
        .optional("R", 0.0)
        .optional("G", 0.0)
        .optional("B", 0.0))
    .optional("A", 1.0)
    .optional("Y", 0.0);
    let reader = channels.collect_pixels(
        move |_, _| Rgba32FImage::from_pixel(width, height, background.into()),
        move |image,
              at: Vec2<usize>,
              (red, green, blue, alpha, grey): (f32, f32, f32, f32, f32)| {
            let place = |at: usize, corner: i32, first: i32| {
                u32::try_from(at as i64 + i64::from(corner) - i64::from(first))
            };
            if let (Ok(x), Ok(y)) = (
                place(at.0, corner.0, window.position.0),
                place(at.1, corner.1, window.position.1),
            ) && let Some(pixel) = image.get_pixel_mut_checked(x, y)
            {
                pixel.0 = match grey_index.map(|index| [red, grey, alpha][index]) {
                    Some(grey) => [grey, grey, grey, alpha],
                    None => [red, green, blue, alpha],
                };
            }
        },
    );
    let image = reader
        .first_valid_layer()
        .all_attributes()
        .non_parallel()
        .from_file(path)?;
    Ok(image.layer_data.channel_data.pixels)
}
