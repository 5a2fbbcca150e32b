//! The `keyframes` and `keyframes-file` properties. The engine's tests cover their syntax.

use gst::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::cues::{assert_levels, meter};
use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, Rig, element, faults, start_error};
use crate::time::{AngleMeter, MONTH};

fn with_keyframes(text: &str, properties: &str) -> gst::Element {
    let element = element(properties);
    element.set_property("keyframes", text);
    element
}

#[test]
fn the_picture_follows_keys_that_count_from_the_streams_end() {
    let mut angle_meter =
        AngleMeter::new("keyframes=0=0,end=2 easing=linear repeat=true").lasting(4.0);
    for (t, angle) in [(1.0, 0.5), (3.0, 1.5), (MONTH + 0.002, 0.001)] {
        angle_meter.expect(t, angle);
    }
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
fn a_files_tracks_add_to_the_typed_ones_and_a_bad_file_fails_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "strength:0=0.5").unwrap();
    let mut rig = meter(&format!(
        "keyframes=fade:0=0.5 keyframes-file={}",
        file.path().display()
    ));
    assert_levels(&mut rig, &[(1.0, 0.25)]);
    rig.element.set_property("keyframes-file", None::<&str>);
    assert_levels(&mut rig, &[(1.0, 0.5)]);

    std::fs::write(&file, "time,fade\n0,2").unwrap();
    let element = element("");
    element.set_property("keyframes-file", file.path());
    assert!(start_error(&element).contains("line 2"));
}

#[test]
fn good_keyframes_replace_bad_ones_before_the_start() {
    let element = with_keyframes("nonsense", "");
    element.set_property("keyframes", "0=1");
    AngleMeter::around(element).expect(0.0, 1.0);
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
        let mut angle_meter = AngleMeter::new("keyframes=0=1");
        angle_meter.expect(0.0, 1.0);
        angle_meter.rig.element.set_property("keyframes", bad);
        angle_meter.expect(0.1, 1.0);
        angle_meter.expect(0.2, 1.0);
        let faults = faults(&angle_meter.rig.bus);
        assert!(matches!(&faults[..], [one] if one.starts_with("warning") && one.contains(bad)));
        assert_eq!(
            angle_meter.rig.element.property::<String>("keyframes"),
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
    fn any_text_is_taken_or_refused_with_one_warning(
        text in "([-+,;:=%. é]|[0-9]{1,12}|end|deg|ms|fade|nan|e308|0=1,){0,12}",
    ) {
        let mut angle_meter = AngleMeter::new("keyframes=0=1 repeat=true").lasting(2.0);
        angle_meter.rig.element.set_property("keyframes", &text);
        angle_meter.read(Some(1.0));
        let now: String = angle_meter.rig.element.property("keyframes");
        let warnings = faults(&angle_meter.rig.bus).len();
        prop_assert_eq!((now.as_str(), warnings), if now == text { (text.as_str(), 0) } else { ("0=1", 1) });
    }
}
