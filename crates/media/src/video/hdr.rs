//! Data that describes the picture as a whole: HDR, 360 degrees and 3D.

use ffmpeg::codec::packet::side_data::Type;
use ffmpeg::format::stream::Stream;
use ffmpeg::frame::side_data::Type as FrameType;

use super::frame::VideoFrame;
use crate::container::Container;
use crate::log::Log;

/// How its ITU-T T.35 message starts, in any codec. FFmpeg finds it in only some.
const HDR10_PLUS: [u8; 6] = [0xb5, 0x00, 0x3c, 0x00, 0x01, 0x04];

pub type SideData = Vec<(Type, Vec<u8>)>;

/// What can be carried over. The rest is named as lost.
pub fn gather(stream: &Stream, first: &VideoFrame, log: &Log) -> SideData {
    let mut found = SideData::new();
    for (kind, in_frame) in [
        (
            Type::MasteringDisplayMetadata,
            Some(FrameType::MasteringDisplayMetadata),
        ),
        (Type::ContentLightLevel, Some(FrameType::ContentLightLevel)),
        (Type::DataSpherical, None),
        (Type::Stereo3d, None),
    ] {
        let own = in_frame.and_then(|kind| Some(first.inner.side_data(kind)?.data().to_vec()));
        found.extend(
            own.or_else(|| of_stream(stream, kind))
                .map(|data| (kind, data)),
        );
    }
    if of_stream(stream, Type::DOVI_CONF).is_some() {
        log.warn("its Dolby Vision data is lost: no encoder writes it");
    }
    if of_stream(stream, Type::ICC_PROFILE).is_some()
        || first.inner.side_data(FrameType::IccProfile).is_some()
    {
        log.warn("its ICC colour profile is lost");
    }
    found
}

pub fn of_stream(stream: &Stream, kind: Type) -> Option<Vec<u8>> {
    stream
        .side_data()
        .find(|data| data.kind() == kind)
        .map(|data| data.data().into())
}

pub fn check_first_packet(bytes: &[u8], log: &Log) {
    if bytes
        .windows(HDR10_PLUS.len())
        .any(|bytes| bytes == HDR10_PLUS)
    {
        log.warn("its HDR10+ data is lost: no encoder writes it");
    }
}

/// HEVC holds the HDR data itself.
pub fn losses(side_data: &SideData, container: Container, is_hevc: bool) -> Vec<String> {
    let lost = side_data.iter().filter_map(|(kind, _)| match kind {
        _ if container.is_matroska() || container == Container::Mp4 => None,
        Type::DataSpherical => Some("the mark of a 360° video"),
        Type::Stereo3d => Some("the mark of a 3D video"),
        _ => (!is_hevc && container != Container::Mov).then_some("the HDR mastering data"),
    });
    let mut lost: Vec<_> = lost.map(String::from).collect();
    lost.dedup();
    lost
}

/// Each starts with a colon. x265 takes the data in no other way.
pub fn x265_parameters(side_data: &SideData) -> String {
    let parameters = side_data.iter().filter_map(|(kind, data)| {
        let words: Vec<i32> = bytemuck::pod_collect_to_vec(data);
        // Fractions for x and y of red, green, blue and white, then for the least and most light.
        let scaled = |index: usize, unit: f64| {
            (f64::from(words[2 * index]) * unit / f64::from(words[2 * index + 1])).round() as u32
        };
        let point = |index: usize| {
            format!(
                "({},{})",
                scaled(2 * index, 5e4),
                scaled(2 * index + 1, 5e4)
            )
        };
        match (kind, &words[..]) {
            (Type::ContentLightLevel, [most, mean, ..]) => Some(format!(":max-cll={most},{mean}")),
            (Type::MasteringDisplayMetadata, _) if words.len() >= 20 => {
                let [red, green, blue, white] = [0, 1, 2, 3].map(point);
                let [least, most] = [8, 9].map(|index| scaled(index, 1e4));
                Some(format!(
                    ":master-display=G{green}B{blue}R{red}WP{white}L({most},{least})"
                ))
            }
            _ => None,
        }
    });
    parameters.collect()
}
