//! The `keyframes` property.

use std::f64::consts::FRAC_PI_2;
use std::fmt::Write;

use gst::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, Rig, element, faults, start_error};
use crate::time::{MONTH, Protractor};

fn with_keyframes(text: &str, properties: &str) -> gst::Element {
    let element = element(properties);
    element.set_property("keyframes", text);
    element
}

#[test]
fn easing_shapes_the_way_between_keys_and_the_ends_hold() {
    for (easing, a_quarter_in) in [("linear", 1.5), ("smooth", 1.3125), ("step", 1.0)] {
        let mut protractor = Protractor::new(&format!("keyframes=1=1,3=3 easing={easing}"));
        for (t, angle) in [(0.0, 1.0), (1.5, a_quarter_in), (3.0, 3.0), (60.0, 3.0)] {
            protractor.expect(t, angle);
        }
    }
}

#[test]
fn repeat_starts_over_after_the_last_key_of_all_tracks() {
    let mut protractor = Protractor::new("keyframes=0=0,1=2;radius:4=1 repeat=true easing=linear");
    for (t, angle) in [(0.5, 1.0), (3.0, 2.0), (4.25, 0.5), (MONTH + 0.001, 0.002)] {
        protractor.expect(t, angle);
    }
    Protractor::new("keyframes=0=1 repeat=true").expect(5.0, 1.0);
}

#[test]
fn every_spelling_of_a_time_means_the_same() {
    for time in [
        "90.5",
        "90.5s",
        "90500ms",
        "1:30.5",
        "0:01:30.5",
        "50%",
        "end-90.5",
        "end-1:30.5",
        " 90500 MS ",
        "END - 90.5 S",
        "50 %",
        "9.05e1",
    ] {
        let element = with_keyframes(&format!("0=0,{time}= 90 Deg ,;"), "easing=step");
        let mut protractor = Protractor::around(element).lasting(181.0);
        protractor.expect(90.499, 0.0);
        protractor.expect(90.5, FRAC_PI_2);
    }
}

#[test]
fn crossed_keys_wait_for_the_one_in_front() {
    let text = "keyframes=0=2,1=0,end-1=1,end=3 easing=linear";
    let mut protractor = Protractor::new(text).lasting(1.5);
    for (t, angle) in [(0.75, 0.5), (1.0, 1.0), (1.25, 2.0)] {
        protractor.expect(t, angle);
    }
    Protractor::new("keyframes=end-2=0,end=2 easing=linear")
        .lasting(0.5)
        .expect(0.0, 1.5);
}

#[test]
fn tracks_stand_in_for_their_properties() {
    let input = Picture::random(&caps("NV12", 64, 48, ""), 1);
    let text = "0=0,2=8; X-Center : 0=0.2,2=0.8;\ny_center:0=0.3;radius:0=0,2=1.2;fade:0.5=0,1.5=1";
    for backend in BACKENDS {
        let element = with_keyframes(text, &format!("{backend} mode=swirl x-center=0.1"));
        let output = Rig::around(element, &input.caps).warp_at(&input, Some(1.0));
        let warp = Warp {
            mode: "swirl",
            center: [0.5, 0.3],
            radius: 0.6,
            fade: 0.5,
            ..Warp::by(4.0)
        };
        warp.check(&input, &output, backend);
    }
}

#[test]
fn a_key_for_every_frame_of_a_film_works() {
    let mut text = String::new();
    for frame in 0..3 * 3600 * 60 {
        write!(text, "{:.6}={},", f64::from(frame) / 60.0, frame % 3).unwrap();
    }
    Protractor::around(with_keyframes(&text, "")).expect(500_000.0 / 60.0, 2.0);
}

#[test]
fn a_bad_string_is_an_error_that_quotes_the_bad_part() {
    let too_long = " ".repeat(64 << 20) + "0=1";
    for (text, part) in [
        ("0=0,1:8", "1:8"),
        ("0=0 1=8", "0=0 1=8"),
        ("0=0,1 5=8", "1 5=8"),
        ("0=0,1,5=8", "1"),
        ("0=0,soon=8", "soon=8"),
        ("0=0,1=NaN", "1=NaN"),
        ("inf=1", "inf=1"),
        ("0=1e999", "0=1e999"),
        ("-1=0", "-1=0"),
        ("1:75=0", "1:75=0"),
        ("end+1=0", "end+1=0"),
        ("0=101", "0=101"),
        ("fade:0=0,1=1.5", "1=1.5"),
        ("fade:0=1deg", "0=1deg"),
        ("0=0;wobble:0=1", "wobble"),
        ("speed:0=1", "speed"),
        ("fade:", "fade:"),
        ("0=1;rotation:1=2", "rotation:1=2"),
        ("0=0,2=1,1=3", "1=3"),
        (&too_long, "0=1"),
    ] {
        let error = start_error(&with_keyframes(text, ""));
        assert!(
            error.contains(&format!("\"{part}\"")) && error.contains("example"),
            "{error}"
        );
    }
}

#[test]
fn good_keyframes_replace_bad_ones_before_the_start() {
    let element = with_keyframes("nonsense", "");
    element.set_property("keyframes", "0=1");
    Protractor::around(element).expect(0.0, 1.0);
}

#[test]
fn bytes_that_are_not_text_are_an_error_too() {
    use std::os::unix::ffi::OsStrExt;
    let element = element("");
    element.set_property(
        "keyframes",
        std::path::Path::new(std::ffi::OsStr::from_bytes(b"0=\xff")),
    );
    assert!(start_error(&element).contains("\"0=\u{fffd}\""));
}

#[test]
fn relative_times_need_a_duration() {
    let input = Picture::random(&caps("I420", 8, 8, ""), 1);
    let mut rig = Rig::new("keyframes=0=0,end-1=2", &input.caps);
    assert_eq!(rig.harness.push(input.buffer()), Err(gst::FlowError::Error));
    let faults = faults(&rig.bus);
    assert!(
        faults[0].starts_with("error") && faults[0].contains("\"end-1=2\""),
        "{faults:?}"
    );
}

#[test]
fn while_playing_a_bad_string_warns_and_the_old_one_stays() {
    for bad in ["0=oops", "50%=2"] {
        let mut protractor = Protractor::new("keyframes=0=1");
        protractor.expect(0.0, 1.0);
        protractor.rig.element.set_property("keyframes", bad);
        protractor.expect(0.1, 1.0);
        protractor.expect(0.2, 1.0);
        let faults = faults(&protractor.rig.bus);
        assert!(matches!(&faults[..], [one] if one.starts_with("warning") && one.contains(bad)));
        assert_eq!(
            protractor.rig.element.property::<String>("keyframes"),
            "0=1"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_track_passes_through_its_keys(
        keys in prop::collection::btree_map(0..100_000u32, (-3.0..3.0f64, 0..4usize), 1..8),
    ) {
        let text = keys.iter().map(|(&ms, &(angle, style))| match style {
            0 => format!("{ms}ms={angle}"),
            1 => format!(" {} S = {} DEG ", f64::from(ms) / 1e3, angle.to_degrees()),
            2 => format!("{}:{}={angle}", ms / 60_000, f64::from(ms % 60_000) / 1e3),
            _ => format!("end-{}ms={angle}", 100_000 - ms),
        });
        let element = with_keyframes(&text.collect::<Vec<_>>().join(","), "");
        let mut protractor = Protractor::around(element).lasting(100.0);
        for (ms, (angle, _)) in keys {
            protractor.expect(f64::from(ms) / 1e3, angle);
        }
    }

    #[test]
    fn any_text_is_taken_or_refused_with_one_warning(
        text in "([-+,;:=%. é]|[0-9]{1,12}|end|deg|ms|fade|nan|e308|0=1,){0,12}",
    ) {
        let mut protractor = Protractor::new("keyframes=0=1 repeat=true").lasting(2.0);
        protractor.rig.element.set_property("keyframes", &text);
        protractor.read(Some(1.0));
        let now: String = protractor.rig.element.property("keyframes");
        let warnings = faults(&protractor.rig.bus).len();
        prop_assert_eq!((now.as_str(), warnings), if now == text { (text.as_str(), 0) } else { ("0=1", 1) });
    }
}
