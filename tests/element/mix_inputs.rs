//! Inputs of `screenwarpmix` that differ, have gaps, or end.

use gst::prelude::*;
use gst_video::VideoBufferFlags;
use gst_video::prelude::*;

use crate::blur::ordinary;
use crate::buffers::{PADDED, unmappable};
use crate::crops::{crop_of, cropped};
use crate::mix::{MixPipeline, MixRig, counting};
use crate::support::picture::{FORMATS, Picture, caps};
use crate::support::rig::{BACKENDS, CPU, faults, seconds};

fn flat(code: u16) -> Picture {
    Picture::from_fn(&caps("GRAY8", 64, 64, ""), |_, _, _| code)
}

/// Grey on the left and right, round a square of the colour `middle`.
fn framed(format: &str, [width, height]: [usize; 2], more: &str, middle: [u16; 3]) -> Picture {
    let caps = caps(format, width, height, more);
    let plain = Picture::from_fn(&caps, |_, _, _| 0);
    Picture::from_fn(&caps, |index, x, _| {
        let place = (x as f64 + 0.5) / plain.components[index].width as f64;
        let code = if (0.2..0.8).contains(&place) {
            middle.get(index)
        } else {
            Some(&128)
        };
        code.copied().unwrap_or(255)
    })
}

#[test]
fn the_second_input_is_converted_to_the_first_and_cropped_to_fill_it() {
    // The colour (200, 60, 40) in each form.
    let first = framed("I420", [48, 48], ",colorimetry=bt709", [0; 3]);
    for second in [
        framed("RGBA", [192, 96], "", [200, 60, 40]),
        framed("NV12", [64, 32], ",colorimetry=bt601", [102, 99, 191]),
        framed(
            "YUY2",
            [48, 48],
            ",colorimetry=1:4:0:0,pixel-aspect-ratio=2/1",
            [100, 94, 200],
        ),
        framed("I420", [96, 48], ",colorimetry=1:3:0:0", [88, 102, 199]),
    ] {
        let mut rig = MixRig::new(
            &format!("{CPU} progress=1"),
            [first.clone(), second.clone()],
        );
        for (plane, expected) in rig.next().components.iter().zip([92, 105, 190]) {
            let worst = plane.codes.iter().map(|code| code.abs_diff(expected)).max();
            assert!(
                worst <= Some(3),
                "{}: {worst:?} from {expected}",
                second.caps
            );
        }
        rig.mix.set_property("progress", 0.5);
        rig.next();
        assert_eq!(faults(&rig.bus), [""; 0]);
    }
}

#[test]
fn the_range_is_converted_both_ways_and_for_grey() {
    let (limited, full) = (",colorimetry=bt709", ",colorimetry=1:3:0:0");
    for (to, from, code, expected) in [
        (("I420", limited), ("GRAY8", ""), 255, 235),
        (("GRAY8", ""), ("NV12", limited), 16, 0),
        (("YUY2", full), ("YUY2", limited), 231, 250),
        (("P010_10LE", limited), ("I420", full), 255, 940),
    ] {
        let pictures = [to, from].map(|(format, more)| {
            Picture::from_fn(&caps(format, 32, 32, more), |index, _, _| {
                if index == 0 { code } else { 128 }
            })
        });
        let output = MixRig::new(&format!("{CPU} progress=1"), pictures).next();
        assert!(
            output.components[0]
                .codes
                .iter()
                .all(|&code| code == expected),
            "{from:?} to {to:?}: {}",
            output.components[0].codes[0]
        );
    }
}

#[test]
fn each_field_is_scaled_by_itself() {
    let combed = |format, width, height| {
        let caps = caps(format, width, height, ",interlace-mode=interleaved");
        Picture::from_fn(
            &caps,
            |index, _, y| if index == 0 { [16, 235][y % 2] } else { 128 },
        )
    };
    for (format, height, levels) in [
        ("RGBx", 216, [0, 255]),
        ("I420", 216, [16, 235]),
        ("NV12", 26, [16, 235]),
    ] {
        let output = MixRig::new(
            &format!("{CPU} progress=1"),
            [combed(format, 384, height), combed("I420", 144, 116)],
        )
        .next();
        let rows = output.components[0].codes.chunks(384).take(height / 4 * 4);
        assert!(
            rows.enumerate()
                .all(|(y, row)| row.iter().all(|code| code.abs_diff(levels[y % 2]) <= 2)),
            "{format}"
        );
    }
}

#[test]
fn a_flat_picture_stays_flat_between_the_usual_sizes() {
    let sizes = [
        [1920, 1080],
        [1280, 720],
        [720, 576],
        [640, 480],
        [720, 288],
        [1920, 540],
        [3840, 2160],
    ];
    let flat = |[width, height]: [usize; 2]| {
        Picture::from_fn(&caps("GRAY8", width, height, ""), |_, _, _| 235)
    };
    let pictures = sizes.map(flat);
    for (to, from) in pictures[..6]
        .iter()
        .flat_map(|to| pictures.iter().map(move |from| (to, from)))
    {
        let output = MixRig::new(&format!("{CPU} progress=1"), [to.clone(), from.clone()]).next();
        assert!(
            output.components == to.components,
            "{} to {}",
            from.caps,
            to.caps
        );
    }
}

#[test]
fn every_format_is_converted_at_any_small_size() {
    for (index, format) in FORMATS.into_iter().enumerate() {
        let more = ["", ",interlace-mode=interleaved"][index % 2];
        let sizes = [[1, 1], [33, 2], [2, 35], [17, 9], [40, 30]];
        let white = |format, [width, height]: [usize; 2]| {
            let picture = Picture::from_fn(&caps(format, width, height, more), |_, _, _| 0);
            let (max, is_yuv) = (picture.max_code() as u16, picture.info.is_yuv());
            Picture::from_fn(&picture.caps, |at, _, _| {
                if is_yuv && at % 3 > 0 {
                    max / 2 + 1
                } else {
                    max
                }
            })
        };
        let pictures = [
            white("RGB", sizes[index % 5]),
            white(format, sizes[index / 5 % 5]),
        ];
        let output = MixRig::new(&format!("{CPU} progress=1"), pictures).next();
        assert!(
            output
                .components
                .iter()
                .all(|plane| plane.codes.iter().all(|&code| code > 245)),
            "{format}"
        );
    }
}

#[test]
fn each_input_is_read_through_its_own_crop() {
    let whole = [1, 2].map(|seed| Picture::random(&caps("RGB", 80, 60, ""), seed));
    let part = |index: usize, [left, top]: [usize; 2]| {
        Picture::from_fn(&caps("RGB", 40, 30, ""), |at, x, y| {
            whole[index].components[at].at(x + left, y + top)
        })
    };
    let parts = [part(0, [3, 5]), part(1, [37, 20])];
    let crops = || {
        [
            cropped(whole[0].packed(PADDED), [3, 5, 40, 30]),
            cropped(whole[1].packed(PADDED), [37, 20, 40, 30]),
        ]
    };
    for (backend, progress) in BACKENDS
        .into_iter()
        .flat_map(|backend| [0.0, 0.5, 1.0].map(|at| (backend, at)))
    {
        let properties = format!("{backend} rotation=1 progress={progress}");
        let mut rig = MixRig::new(&properties, parts.clone());
        let expected = rig.next();
        // As large as the caps.
        let [first, second] = crops();
        for buffers in [
            [first.clone(), parts[1].buffer()],
            [parts[0].buffer(), second.clone()],
            [first, second],
        ] {
            let output = rig.pass(buffers);
            assert!(
                Picture::from_buffer(&expected.caps, &output).components == expected.components,
                "{properties}"
            );
        }
        // Smaller than the caps.
        let output = MixRig::new(&properties, whole.clone()).pass(crops());
        assert_eq!(crop_of(&output), Some([3, 5, 40, 30]));
        let output = Picture::from_buffer(&whole[0].caps, &output);
        let shown = Picture::from_fn(&expected.caps, |at, x, y| {
            output.components[at].at(x + 3, y + 5)
        });
        assert!(shown.mean_difference(&expected) < 0.1, "{properties}");
    }
}

#[test]
fn each_input_is_read_by_its_own_field_flags() {
    let combed = Picture::from_fn(
        &caps("GRAY8", 32, 32, ",interlace-mode=mixed"),
        |_, _, y| 200 * (y % 2) as u16,
    );
    let flags = VideoBufferFlags::INTERLACED | VideoBufferFlags::TFF;
    let mut woven = combed.buffer();
    woven.make_mut().set_video_flags(flags);
    let mut rig = MixRig::new(
        &format!("{CPU} rotation=1"),
        [combed.clone(), combed.clone()],
    );
    for (progress, is_woven) in [(0.3, false), (0.45, true), (0.7, true), (1.0, true)] {
        rig.mix.set_property("progress", progress);
        let output = rig.pass([combed.buffer(), woven.clone()]);
        assert_eq!(output.video_flags().contains(flags), is_woven, "{progress}");
        assert_eq!(
            Picture::from_buffer(&combed.caps, &output).components == combed.components,
            is_woven
        );
    }
}

#[test]
fn a_gap_or_a_bad_frame_holds_the_last_frame() {
    let mut rig = MixRig::new(&format!("{CPU} progress=1"), [flat(10), flat(200)]);
    rig.next();
    let mut gap = gst::Buffer::new();
    gap.make_mut().set_flags(gst::BufferFlags::GAP);
    for (buffer, cause) in [(gap, "")].into_iter().chain(crate::bad_frames::all()) {
        assert_eq!(
            rig.pass([flat(10).buffer(), buffer])
                .map_readable()
                .unwrap()[0],
            200
        );
        if !cause.is_empty() {
            crate::bad_frames::assert_one_warning(&rig.bus, cause);
        }
    }

    let mut rig = MixRig::new(&format!("{CPU} progress=1"), [flat(10), flat(200)]);
    rig.next();
    let (time, period) = (seconds(1.0 / 30.0), seconds(1.0 / 30.0));
    assert!(rig.inputs[1].push_event(gst::event::Gap::builder(time).duration(period).build()));
    let mut buffer = flat(10).buffer();
    buffer.make_mut().set_pts(time);
    buffer.make_mut().set_duration(period);
    assert_eq!(
        rig.inputs[0]
            .push_and_pull(buffer)
            .unwrap()
            .map_readable()
            .unwrap()[0],
        200
    );
}

#[test]
fn outside_a_transition_neither_input_is_mapped() {
    let pictures = [0.0, 2.0].map(|phase| ordinary("RGBx", phase));
    let mut rig = MixRig::new(CPU, pictures.clone());
    for index in [0, 1] {
        rig.mix.set_property("progress", index as f64);
        let output = rig.pass(pictures.each_ref().map(unmappable));
        assert!(
            Picture::from_buffer(&pictures[0].caps, &output).components
                == pictures[index].components
        );
    }
    assert_eq!(faults(&rig.bus), [""; 0]);
}

const SOURCE: &str =
    "videotestsrc pattern=white num-buffers=3 ! video/x-raw,format=I420_10LE,width=16,height=16";

#[test]
fn a_difference_that_cannot_be_converted_is_an_error_that_names_it() {
    for (first, second, cause) in [
        (
            "interlace-mode=progressive",
            "interlace-mode=interleaved",
            "interlace mode (progressive and interleaved)",
        ),
        (
            "interlace-mode=mixed",
            "interlace-mode=progressive",
            "interlace mode (mixed and progressive)",
        ),
        (
            "interlace-mode=interleaved,field-order=top-field-first",
            "interlace-mode=interleaved,field-order=bottom-field-first",
            "field order",
        ),
        (
            "colorimetry=bt2020-10",
            "colorimetry=bt2100-pq",
            "SDR and HDR with PQ",
        ),
        (
            "colorimetry=bt2100-hlg",
            "colorimetry=bt2100-pq",
            "HLG and HDR with PQ",
        ),
    ] {
        let playing = MixPipeline::new(
            "",
            [&format!("{SOURCE},{first}"), &format!("{SOURCE},{second}")],
        );
        let (bus, found) = (playing.pipeline.bus().unwrap(), gst::Bus::new());
        let _ = playing.pipeline.set_state(gst::State::Playing);
        found
            .post(
                bus.timed_pop_filtered(seconds(60.0), &[gst::MessageType::Error])
                    .unwrap(),
            )
            .unwrap();
        let error = faults(&found).remove(0);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_input_that_has_ended_is_no_longer_compared() {
    for change in [
        "colorimetry=bt2100-hlg",
        "interlace-mode=interleaved",
        "pixel-aspect-ratio=2/1",
    ] {
        let second = format!("concat name=c {SOURCE} ! c. {SOURCE} ! c. {SOURCE},{change} ! c. c.");
        let playing = MixPipeline::new("", [SOURCE, &second]);
        assert_eq!(playing.play().len(), 9, "{change}");
        assert_eq!(faults(&playing.pipeline.bus().unwrap()), [""; 0]);
    }
}

#[test]
fn the_mix_waits_for_a_decoder_that_is_linked_late() {
    let folder = tempfile::tempdir().unwrap();
    let late = format!(
        "{} ! identity sleep-time=200000 ! decodebin",
        counting(folder.path(), 50, 2, 10)
    );
    let playing = MixPipeline::new("", [&late, &counting(folder.path(), 100, 2, 10)]);
    assert_eq!(playing.play(), [(0.0, 50), (0.1, 51)]);
}
