//! `follow` and `follow-file`.

use gst::prelude::*;
use gst_check::Harness;
use gst_video::VideoRegionOfInterestMeta;

use crate::crops::cropped;
use crate::mix::MixRig;
use crate::support::picture::{Picture, caps};
use crate::support::rig::{CPU, Rig, element, faults, seconds, start_error};

/// It paints a white disc on the subject.
const SPOT: &str = "fade=1 color=0xffffffff confine=true shape=circle";

type Region = (&'static str, [u32; 4]);

fn black() -> Picture {
    Picture::from_fn(&caps("GRAY8", 200, 100, ""), |_, _, _| 0)
}

fn frame(time: f64, regions: &[Region]) -> gst::Buffer {
    let mut buffer = black().buffer();
    buffer.make_mut().set_pts(seconds(time));
    for &(label, rect) in regions {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), label, rect.into());
    }
    buffer
}

/// The disc's middle and its radius in pixels, and its strength.
fn spot(picture: &Picture) -> [f64; 4] {
    let (plane, mut sums) = (&picture.components[0], [0.0; 3]);
    for (at, &code) in plane.codes.iter().enumerate() {
        let terms = [
            (at % plane.width) as f64 + 0.5,
            (at / plane.width) as f64 + 0.5,
            1.0,
        ];
        sums = [0, 1, 2].map(|index| sums[index] + terms[index] * f64::from(code));
    }
    let peak = f64::from(*plane.codes.iter().max().unwrap());
    // With its soft rim, the disc has this share of the area.
    let radius = (sums[2] / peak / 0.727 / std::f64::consts::PI).sqrt();
    [sums[0] / sums[2], sums[1] / sums[2], radius, peak / 255.0]
}

#[track_caller]
fn assert_spot(picture: &Picture, expected: [f64; 4]) {
    let found = spot(picture);
    let mut errors = found.iter().zip(expected).zip([0.1, 0.1, 0.2, 0.01]);
    assert!(
        errors.all(|((found, expected), limit)| (found - expected).abs() < limit),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn it_takes_the_largest_match_and_then_stays_with_the_nearest() {
    let mut rig = Rig::new(
        &format!("{CPU} {SPOT} follow=face follow-smoothing=0"),
        &black().caps,
    );
    let regions = [
        ("cat", [0, 0, 90, 90]),
        ("face", [20, 40, 20, 20]),
        ("face", [120, 30, 40, 30]),
    ];
    assert_spot(
        &rig.warp_buffer(frame(0.0, &regions)),
        [140.0, 45.0, 20.0, 1.0],
    );
    let regions = [("face", [20, 20, 60, 60]), ("face", [140, 40, 10, 20])];
    assert_spot(
        &rig.warp_buffer(frame(0.1, &regions)),
        [145.0, 50.0, 10.0, 1.0],
    );
    rig.element.emit_by_name::<()>("restart", &[]);
    assert_spot(
        &rig.warp_buffer(frame(0.2, &regions)),
        [145.0, 50.0, 10.0, 1.0],
    );
    rig.flush();
    assert_spot(
        &rig.warp_buffer(frame(0.0, &regions)),
        [50.0, 50.0, 30.0, 1.0],
    );
    rig.set("follow=any radius=0.25");
    let buffer = cropped(frame(0.1, &[("cat", [60, 30, 40, 40])]), [20, 10, 150, 80]);
    assert_spot(&rig.warp_buffer(buffer), [80.0, 50.0, 10.0, 1.0]);
}

#[test]
fn it_smooths_holds_eases_out_and_eases_in_at_the_new_place() {
    let mut rig = Rig::new(
        &format!("{CPU} {SPOT} follow=face follow-smoothing=0.2 cue-ramp=0.4"),
        &black().caps,
    );
    let mut show = |time, left: Option<u32>| {
        rig.warp_buffer(frame(
            time,
            &Vec::from_iter(left.map(|left| ("face", [left, 30, 40, 40]))),
        ))
    };
    assert_spot(&show(0.0, Some(20)), [40.0, 50.0, 20.0, 1.0]);
    let on_the_way = |time: f64| 140.0 - 100.0 * (-time / 0.2).exp();
    assert_spot(&show(0.2, Some(120)), [on_the_way(0.2), 50.0, 20.0, 1.0]);
    assert_spot(&show(0.7, None), [on_the_way(0.7), 50.0, 20.0, 1.0]);
    assert_spot(&show(0.9, None), [on_the_way(0.9), 50.0, 20.0, 0.5]);
    assert_eq!(spot(&show(1.2, None))[3], 0.0);
    assert_spot(&show(1.4, Some(60)), [80.0, 50.0, 20.0, 0.5]);
    assert_spot(&show(1.6, Some(60)), [80.0, 50.0, 20.0, 1.0]);
    rig.flush();
    assert_eq!(spot(&rig.warp_buffer(frame(0.0, &[])))[3], 0.0);
}

#[test]
fn a_table_wins_over_regions_and_goes_by_the_stream_time_through_cues() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("track.csv");
    for table in [
        "frame,x,y,w,h,score\n30,20,30,20,10,0.9\n45,,,,,\n50,0,0,0,0,0\n60,120,40,40,30,0.8\n",
        "\u{feff}A title\r\n\"\";Time;X;Y;Width;Height\r\n1;1,0;20;30;20;10\r\n2;1,5;NA;NA;NA;NA\r\n3;2;120,0;40;40;30\r\n",
    ] {
        std::fs::write(&path, table).unwrap();
        let properties = format!(
            "{CPU} {SPOT} follow=any follow-file={} cues=0.4 cue-length=9 cue-ramp=0",
            path.display()
        );
        let mut rig = Rig::new(&properties, &black().caps);
        for (time, expected) in [
            (0.5, [30.0, 35.0, 10.0, 1.0]),
            (1.5, [85.0, 45.0, 15.0, 1.0]),
            (3.0, [140.0, 55.0, 20.0, 1.0]),
        ] {
            assert_spot(
                &rig.warp_buffer(frame(time, &[("face", [0, 0, 9, 9])])),
                expected,
            );
        }
    }
    std::fs::write(&path, "frame\tx\ty\n0\t60\t40\n").unwrap();
    let properties = format!("{CPU} {SPOT} radius=0.2 follow-file={}", path.display());
    assert_spot(
        &Rig::new(&properties, &black().caps).warp(&black()),
        [60.0, 40.0, 20.0, 1.0],
    );
    let mut rig = Rig::new(&properties, &caps("GRAY8", 200, 100, ",framerate=0/1"));
    assert!(rig.harness.push(frame(0.0, &[])).is_err());
    assert!(faults(&rig.bus)[0].contains("no frame rate"));
}

#[test]
fn a_bad_table_is_named_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("track.csv");
    for (table, cause) in [
        ("0,1,2\n", "line 1: it needs a header"),
        (
            "frame,x\n0,1\n",
            "line 1: the header has no column called y",
        ),
        ("frame,x,y,w\n0,1,2,3\n", "no column called h or height"),
        ("frame,x,y\n0,,\n", "no row below this header"),
        (
            "frame,x,y\n0,1,2\n\n0,3,4\n",
            "line 4: 0 does not come after 0",
        ),
        (
            "frame,x,y\n0,1,2\n1;3;4\n",
            "line 3: this row does not separate",
        ),
        ("frame,x,y\n0,1,5,2,5\n", "line 2: the row has more cells"),
        ("frame,x,y\n0,1px,2\n", "\"1px\" is not a number"),
        ("frame,x,y\n0,1e99,2\n", "is not a number within"),
        ("frame,x,y\n0,1,\n", "cell 3 is empty"),
        ("frame,x,y,w,h\n0,1,2,-3,4\n", "negative"),
    ] {
        std::fs::write(&path, table).unwrap();
        let error = start_error(&element(&format!("{CPU} follow-file={}", path.display())));
        assert!(
            error.contains("track.csv") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn the_mix_follows_its_first_input() {
    let mut rig = MixRig::new(
        &format!("{CPU} {SPOT} follow=face progress=0.5"),
        [black(), black()],
    );
    let output =
        rig.pass([[20, 30, 40, 40], [120, 10, 80, 80]].map(|rect| frame(0.0, &[("face", rect)])));
    assert_spot(
        &Picture::from_buffer(&black().caps, &output),
        [40.0, 50.0, 20.0, 1.0],
    );
}

#[test]
fn facedetect_leads_it_across_the_frame() {
    // The middle of her face in the photograph.
    const FACE: [f64; 2] = [223.0, 113.0];
    crate::support::init();
    let photo = image::open("/usr/lib/python3/dist-packages/skimage/data/astronaut.png")
        .unwrap()
        .into_rgb8();
    let line = format!(
        "facedetect display=false ! screenwarp {CPU} {SPOT} follow=face follow-smoothing=0"
    );
    let (mut harness, caps) = (Harness::new_parse(&line), caps("RGB", 640, 240, ""));
    harness.set_src_caps(caps.clone());
    for (index, left) in (0..300).step_by(40).enumerate() {
        let input = Picture::from_fn(&caps, |channel, x, y| {
            photo[(x.saturating_sub(left).min(340) as u32, y as u32)][channel]
                .min(250)
                .into()
        });
        let mut buffer = input.buffer();
        buffer.make_mut().set_pts(seconds(index as f64 / 30.0));
        let mut output = Picture::from_buffer(&caps, &harness.push_and_pull(buffer).unwrap());
        (output.components[0].codes.iter_mut())
            .for_each(|code| *code = 255 * u16::from(*code == 255));
        let [x, y, radius, _] = spot(&output);
        assert!(
            (x - FACE[0] - left as f64).hypot(y - FACE[1]) < 10.0 && (30.0..60.0).contains(&radius),
            "{left}: {x} {y} {radius}"
        );
    }
}
