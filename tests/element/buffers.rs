//! Memory layouts, metas and passthrough.

use gst::prelude::*;
use gst_video::{VideoFormat, VideoMeta};

use crate::support::picture::{Packing, Picture, add_unchecked_meta, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, Rig, element, seconds};

pub const PADDED: Packing = Packing {
    padding: 44,
    separate_memories: true,
    bottom_up: false,
};

#[test]
fn frames_without_an_effect_pass_uncopied_and_switching_costs_none() {
    let input = Picture::random(&caps("I420", 50, 30, ""), 1);
    for backend in BACKENDS {
        let mut rig = Rig::new(backend, &input.caps);
        for (properties, angle) in [
            ("", 0.0),
            ("rotation=2", 2.0),
            ("rotation=0 antialias=true", 0.0),
            ("rotation=-1 antialias=false", -1.0),
            ("mode=swirl radius=0", 0.0),
            ("radius=1 zoom=2 noise=0.5 fade=1 strength=0", 0.0),
        ] {
            rig.set(properties);
            let mut buffer = input.buffer();
            buffer.make_mut().set_pts(gst::ClockTime::ZERO);
            let output = rig.pass(buffer.clone());
            assert_eq!(
                output.as_ptr() == buffer.as_ptr(),
                angle == 0.0,
                "{properties}"
            );
            Warp::by(angle).check(&input, &Picture::from_buffer(&input.caps, &output), backend);
        }
    }
}

#[test]
fn padded_frames_pass_uncopied_only_to_those_who_read_the_meta() {
    let input = Picture::random(&caps("NV12", 50, 30, ""), 2);
    for reads_meta in [false, true] {
        let mut rig = Rig::new("rotation=0", &input.caps);
        if reads_meta {
            rig.harness
                .add_propose_allocation_meta(VideoMeta::meta_api(), None);
            rig.element.static_pad("src").unwrap().mark_reconfigure();
        }
        let buffer = input.packed(PADDED);
        let output = rig.pass(buffer.clone());
        assert_eq!(output.as_ptr() == buffer.as_ptr(), reads_meta);
        assert_eq!(output.size() == input.info.size(), !reads_meta);
        assert_eq!(
            Picture::from_buffer(&input.caps, &output).components,
            input.components
        );
    }
}

#[test]
fn upstream_is_told_how_many_buffers_downstream_holds() {
    let input = Picture::random(&caps("I420", 50, 30, ""), 3);
    let mut rig = Rig::around_unnegotiated(element("rotation=0"));
    let size = input.info.size() as u32;
    rig.answer_allocation(move |query| {
        query.add_allocation_pool(gst::BufferPool::NONE, size, 41, 0)
    });
    rig.set_caps(&input.caps);
    for _ in 0..2 {
        let mut query = gst::query::Allocation::new(Some(&input.caps), true);
        assert!(rig.element.static_pad("sink").unwrap().query(&mut query));
        assert_eq!(query.allocation_pools().next().unwrap().2, 41);
    }
}

/// The pool pads every side, and the padding doubles as guard bytes round each plane.
#[test]
fn a_padded_pool_from_downstream_is_used_and_its_padding_left_alone() {
    use gst_video::prelude::*;
    for (format, engine) in ["I420", "P010_10LE", "RGB", "UYVY", "ARGB64"]
        .into_iter()
        .flat_map(|format| crate::support::rig::ENGINES.map(|engine| (format, engine)))
    {
        let input = Picture::random(&caps(format, 70, 38, ""), 4);
        let pool = gst_video::VideoBufferPool::new();
        let mut config = pool.config();
        config.set_params(Some(&input.caps), input.info.size() as u32, 1, 1);
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
        config.set_video_alignment(&gst_video::VideoAlignment::new(2, 2, 8, 8, &[0; 4]));
        pool.set_config(config).unwrap();

        let mut rig = Rig::new(&format!("{engine} rotation=2"), &input.caps);
        let (offered, size) = (pool.clone(), input.info.size() as u32);
        rig.answer_allocation(move |query| {
            query.add_allocation_pool(Some(&offered), size, 1, 1);
            query.add_allocation_meta::<VideoMeta>(None);
        });

        // The pool has one buffer, so what is written here is there for the next frame.
        let mut first = rig.pass(input.buffer());
        first.get_mut().unwrap().map_writable().unwrap().fill(0x5a);
        drop(first);
        let zeros = Picture::from_fn(&input.caps, |_, _, _| 0);
        let output = rig.pass(zeros.buffer());
        let written = output
            .map_readable()
            .unwrap()
            .iter()
            .filter(|byte| **byte != 0x5a)
            .count();
        let samples: usize = input.components.iter().map(|plane| plane.codes.len()).sum();
        assert_eq!(
            written,
            samples * input.info.comp_depth(0).div_ceil(8) as usize
        );
        assert!(output.size() > input.info.size());
        drop(output);
        Warp::by(2.0).check(&input, &rig.warp(&input), engine);
    }
}

#[test]
fn timing_flags_and_metas_pass_unless_tied_to_a_position() {
    let more = ",colorimetry=bt2100-pq,content-light-level=(string)1000:400";
    let input = Picture::random(&caps("P010_10LE", 32, 32, more), 5);
    let mut buffer = input.buffer();
    let inner = buffer.make_mut();
    inner.set_pts(seconds(1.0));
    inner.set_duration(seconds(0.5));
    inner.set_offset(7);
    inner.set_flags(gst::BufferFlags::DISCONT | gst::BufferFlags::GAP | gst::BufferFlags::MARKER);
    let flags = gst_video::VideoTimeCodeFlags::empty();
    let code =
        gst_video::ValidVideoTimeCode::new((30, 1).into(), None, flags, 1, 2, 3, 4, 0).unwrap();
    gst_video::VideoTimeCodeMeta::add(inner, &code);
    gst_video::VideoCaptionMeta::add(inner, gst_video::VideoCaptionType::Cea708Raw, &[1, 2, 3]);
    gst_video::VideoRegionOfInterestMeta::add(inner, "face", (1, 2, 3, 4));
    let (spec, afd) = (
        gst_video::VideoAFDSpec::SmpteSt20161,
        gst_video::VideoAFDValue::_169Letter169Full,
    );
    gst_video::VideoAFDMeta::add(inner, 0, spec, afd);
    gst_video::VideoBarMeta::add(inner, 0, true, 4, 28);
    let mut label = gst::Buffer::from_slice([0; 16]);
    add_unchecked_meta(label.make_mut(), VideoFormat::Bgra, [2, 2], &[0], &[8]);
    let flags = gst_video::VideoOverlayFormatFlags::empty();
    let label = gst_video::VideoOverlayRectangle::new_raw(&label, 5, 6, 2, 2, flags);
    let overlay = gst_video::VideoOverlayComposition::new([&label]).unwrap();
    gst_video::VideoOverlayCompositionMeta::add(inner, &overlay);

    let mut rig = Rig::new(CPU, &input.caps);
    let output = rig.pass(buffer.clone());
    let timing = |buffer: &gst::Buffer| {
        (
            buffer.pts(),
            buffer.duration(),
            buffer.offset(),
            buffer.flags(),
        )
    };
    assert_eq!(timing(&output), timing(&buffer));
    assert_eq!(
        output.meta::<gst_video::VideoTimeCodeMeta>().unwrap().tc(),
        code
    );
    assert_eq!(
        output.meta::<gst_video::VideoCaptionMeta>().unwrap().data(),
        [1, 2, 3]
    );
    assert_eq!(output.meta::<gst_video::VideoAFDMeta>().unwrap().afd(), afd);
    assert_eq!(
        output
            .meta::<gst_video::VideoBarMeta>()
            .unwrap()
            .bar_data2(),
        28
    );
    let passed = output
        .meta::<gst_video::VideoOverlayCompositionMeta>()
        .unwrap();
    assert_eq!(passed.overlay().seqnum(), overlay.seqnum());
    assert!(
        output
            .meta::<gst_video::VideoRegionOfInterestMeta>()
            .is_none()
    );
    assert_eq!(
        rig.element.static_pad("src").unwrap().current_caps(),
        Some(input.caps)
    );
}

#[test]
fn gaps_pass_through() {
    let mut rig = Rig::new(CPU, &caps("I420", 8, 8, ""));
    let mut empty = gst::Buffer::new();
    empty.make_mut().set_flags(gst::BufferFlags::GAP);
    assert_eq!(rig.pass(empty).size(), 0);
    assert!(
        rig.harness
            .push_event(gst::event::Gap::builder(seconds(1.0)).build())
    );
    let mut events = std::iter::from_fn(|| rig.harness.try_pull_event());
    assert!(events.any(|event| event.type_() == gst::EventType::Gap));
}

/// Its video meta maps it, as with a decoder's surface, and that fails. So it gets through only unmapped.
pub fn unmappable(picture: &Picture) -> gst::Buffer {
    use gst_video::ffi::GstVideoMeta;
    unsafe extern "C" fn refuse(
        _: *mut GstVideoMeta,
        _: u32,
        _: *mut gst::ffi::GstMapInfo,
        _: *mut glib::ffi::gpointer,
        _: *mut i32,
        _: u32,
    ) -> i32 {
        0
    }
    let mut buffer = picture.packed(Packing::default());
    let mut meta = buffer.make_mut().meta_mut::<VideoMeta>().unwrap();
    // SAFETY: the meta is ours.
    unsafe { (*meta.as_mut_ptr()).map = Some(refuse) };
    buffer
}

#[test]
fn a_frame_outside_a_cue_is_not_mapped() {
    let input = Picture::random(&caps("NV12", 48, 30, ""), 2);
    let mut rig = Rig::new("cues=manual", &input.caps);
    let buffer = unmappable(&input);
    assert_eq!(rig.pass(buffer.clone()).as_ptr(), buffer.as_ptr());
    rig.set("cues= rotation=1");
    rig.harness.push(buffer).unwrap();
    assert!(crate::support::rig::faults(&rig.bus)[0].contains("cannot be mapped"));
}

#[test]
fn text_stays_an_overlay_where_downstream_takes_one() {
    let folder = tempfile::tempdir().unwrap();
    let source = "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48 ! textoverlay text=A";
    for element in [
        "screenwarp rotation=1",
        "screenwarpmix",
        &format!("screenwarpmix name=m progress=0.4 {source} ! m. m."),
    ] {
        for (sink, expected) in [("fakevideosink", 3), ("fakesink", 0)] {
            let line =
                format!("-v {source} ! {element} ! identity silent=false ! {sink} sync=false");
            let output = crate::pipelines::tool("gst-launch-1.0", folder.path())
                .args(line.split(' '))
                .output()
                .unwrap();
            let log = String::from_utf8_lossy(&output.stdout);
            let frames = log
                .lines()
                .filter(|line| line.contains("chain ") && line.contains("OverlayComposition"));
            assert!(output.status.success(), "{output:?}");
            assert_eq!(frames.count().min(3), expected, "{line}: {log}");
        }
    }
}
