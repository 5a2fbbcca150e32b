//! Buffers that lack part of their picture, as a camera gives after a fault on its cable.

use gst_video::{VideoCropMeta, VideoFormat};

use crate::support::picture::{Picture, add_unchecked_meta, caps};
use crate::support::rig::{Rig, faults};

/// For GRAY8 at 64x64, each with words of its cause.
pub fn all() -> Vec<(gst::Buffer, &'static str)> {
    crate::support::init();
    let zeros = |size| gst::Buffer::from_mut_slice(vec![0; size]);
    let with_meta = |format, side, offset, stride| {
        let mut buffer = zeros(4096);
        add_unchecked_meta(
            buffer.make_mut(),
            format,
            [side, side],
            &[offset],
            &[stride],
        );
        buffer
    };
    let (mut cropped, mut corrupted) = (zeros(4096), with_meta(VideoFormat::Gray8, 64, 0, 64));
    VideoCropMeta::add(cropped.make_mut(), (8, 8, 64, 64));
    corrupted.make_mut().set_size(1000);
    corrupted.make_mut().set_flags(gst::BufferFlags::CORRUPTED);
    vec![
        (zeros(4095), "4095 bytes"),
        (gst::Buffer::new(), "0 bytes"),
        (corrupted, "plane 0"),
        (cropped, "crop"),
        (with_meta(VideoFormat::Gray8, 32, 0, 64), "smaller picture"),
        (with_meta(VideoFormat::Rgba, 64, 0, 64), "another format"),
        (with_meta(VideoFormat::Gray8, 64, 1, 64), "plane 0"),
        (with_meta(VideoFormat::Gray8, 64, 0, i32::MAX), "plane 0"),
        (with_meta(VideoFormat::Gray8, 64, 0, -64), "plane 0"),
        (with_meta(VideoFormat::Gray8, 64, 0, 0), "plane 0"),
        (with_meta(VideoFormat::Gray8, 64, 9999, 64), "mapped"),
    ]
}

#[track_caller]
pub fn assert_one_warning(bus: &gst::Bus, cause: &str) {
    let faults = faults(bus);
    assert!(
        matches!(&faults[..], [one] if one.starts_with("warning") && one.contains(cause)),
        "{faults:?}"
    );
}

#[test]
fn each_is_dropped_with_a_warning_and_the_stream_goes_on() {
    let good = Picture::random(&caps("GRAY8", 64, 64, ""), 1);
    for properties in [
        "backend=cpu rotation=1",
        "backend=gpu rotation=1",
        "rotation=0",
    ] {
        let mut rig = Rig::new(properties, &good.caps);
        let expected = rig.warp(&good).components;
        for (buffer, cause) in all() {
            rig.harness.push(buffer).unwrap();
            assert!(rig.harness.try_pull().is_none());
            assert_one_warning(&rig.bus, cause);
            assert!(rig.warp(&good).components == expected);
        }
    }
}
