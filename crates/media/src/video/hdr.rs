//! HDR data in the forms that FFmpeg does not handle for us.

use crate::features::{Feature, Place};
use crate::side_data::SideData;

/// How its ITU-T T.35 message starts, in any codec. FFmpeg finds it in only some.
const HDR10_PLUS: [u8; 6] = [0xb5, 0x00, 0x3c, 0x00, 0x01, 0x04];

pub fn find_hdr10_plus(packet: &[u8]) -> Option<Feature> {
    let mut places = packet.windows(HDR10_PLUS.len());
    places
        .any(|bytes| bytes == HDR10_PLUS)
        .then(|| Place::SideData.with("HDR10+"))
}

/// Each starts with a colon. x265 takes the data in no other way.
pub fn x265_parameters(side_data: &SideData) -> String {
    let words = |name| -> Vec<i32> {
        bytemuck::pod_collect_to_vec(side_data.get(name).unwrap_or_default())
    };
    let mut parameters = String::new();
    if let [most, mean, ..] = words("Content light level metadata")[..] {
        parameters += &format!(":max-cll={most},{mean}");
    }
    // Fractions for x and y of red, green, blue and white, then for the least and most light.
    if let Some(words) = words("Mastering display metadata").get(..20) {
        let scaled = |index: usize, unit: f64| {
            (f64::from(words[2 * index]) * unit / f64::from(words[2 * index + 1])).round() as u32
        };
        let [red, green, blue, white] = [0, 2, 4, 6]
            .map(|index| format!("({},{})", scaled(index, 5e4), scaled(index + 1, 5e4)));
        let [least, most] = [8, 9].map(|index| scaled(index, 1e4));
        parameters += &format!(":master-display=G{green}B{blue}R{red}WP{white}L({most},{least})");
    }
    parameters
}
