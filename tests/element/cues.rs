//! Cues and the `trigger` signal.

use gst::prelude::*;

use crate::support::picture::{Picture, caps};
use crate::support::rig::{CPU, Rig, element, faults, start_error};

/// Its pixels are the fade's share of 1000.
pub fn meter(properties: &str) -> Rig {
    Rig::new(
        &format!("{CPU} rotation=0 color=0xffffffff {properties}"),
        &caps("GRAY16_LE", 8, 8, ""),
    )
}

pub fn level(rig: &mut Rig, t: f64) -> f64 {
    let black = Picture::from_fn(&rig.caps, |_, _, _| 0);
    f64::from(rig.warp_at(&black, Some(t)).components[0].at(0, 0)) / 65535.0
}

#[track_caller]
pub fn assert_levels(rig: &mut Rig, expected: &[(f64, f64)]) {
    for &(t, share) in expected {
        let found = level(rig, t);
        assert!(
            (found - share).abs() < 1e-3,
            "{found} at {t} s, not {share}"
        );
    }
}

const ONE_SHOT: &str = "easing=linear keyframes=fade:5=0.2,6=1,7=0.4";

#[test]
fn a_cue_counts_from_the_streams_end() {
    let mut rig = meter(&format!("{ONE_SHOT} cues=end-3"));
    rig.set_duration(60.0);
    assert_levels(&mut rig, &[(56.9, 0.0), (58.5, 0.7)]);
}

#[test]
fn speeds_count_from_the_cue_and_are_stretched_with_the_keys() {
    let input = Picture::random(&caps("GRAY8", 32, 32, ""), 1);
    let look = format!("{CPU} speed=1 warp=wave noise=0.05 keyframes=fade:0=0,2=0.5 shutter=");
    let mut cued = Rig::new(&format!("{look}2 cues=100 cue-length=4"), &input.caps);
    let expected = Rig::new(&format!("{look}1"), &input.caps).warp_at(&input, Some(0.6));
    assert!(cued.warp_at(&input, Some(101.2)).components == expected.components);

    let mut outside = input.buffer();
    outside
        .make_mut()
        .set_pts(gst::ClockTime::from_mseconds(99_999));
    assert_eq!(cued.pass(outside.clone()).as_ptr(), outside.as_ptr());
}

#[test]
fn trigger_plays_from_the_next_frame_until_a_restart_or_a_seek() {
    let emit = |rig: &Rig, signal| rig.element.emit_by_name::<()>(signal, &[]);
    let mut rig = meter(&format!("{ONE_SHOT} cues=manual"));
    assert_levels(&mut rig, &[(6.0, 0.0)]);
    emit(&rig, "trigger");
    assert_levels(&mut rig, &[(30.0, 0.2), (30.5, 0.6)]);
    emit(&rig, "restart");
    assert_levels(&mut rig, &[(31.0, 0.0)]);

    rig.set("keyframes= fade=1 cue-ramp=0 cues=50");
    for (t, share) in [(32.0, 1.0), (33.0, 0.0), (34.0, 1.0)] {
        emit(&rig, "trigger");
        assert_levels(&mut rig, &[(t, share), (t + 0.5, share)]);
    }
    rig.flush();
    assert_levels(&mut rig, &[(35.0, 0.0), (51.0, 1.0)]);

    rig.set(&format!("{ONE_SHOT} cues="));
    emit(&rig, "trigger");
    assert_levels(&mut rig, &[(70.0, 0.2), (76.0, 1.0)]);
}

#[test]
fn a_trigger_does_not_fire_again_when_time_starts_over() {
    let mut rig = meter(&format!("{ONE_SHOT} cues=20"));
    rig.element.emit_by_name::<()>("trigger", &[]);
    assert_levels(
        &mut rig,
        &[(2.0, 0.2), (2.5, 0.6), (0.0, 0.0), (2.5, 0.0), (20.5, 0.6)],
    );
}

#[test]
fn no_frame_shows_a_preset_half_loaded() {
    let mut rig = meter("fade=0.5");
    assert_levels(&mut rig, &[(0.0, 0.5)]);
    let presets = rig.element.clone().dynamic_cast::<gst::Preset>().unwrap();
    let (rig, (sender, levels)) = (std::sync::Mutex::new(rig), std::sync::mpsc::channel());
    let watch = presets.connect_notify(None, move |_, _| {
        sender.send(level(&mut rig.lock().unwrap(), 0.0)).unwrap();
    });
    presets.load_preset("daydream").unwrap();
    presets.disconnect(watch);
    let (levels, whole) = (
        Vec::from_iter(levels),
        level(
            &mut Rig::new(
                &format!("{CPU} preset=daydream"),
                &caps("GRAY16_LE", 8, 8, ""),
            ),
            0.0,
        ),
    );
    assert!(
        levels.len() > 5 && levels.iter().all(|&level| level == whole),
        "{levels:?}"
    );
}

#[test]
fn bad_cues_are_quoted() {
    assert!(start_error(&element("cues=1,soon")).contains("Bad cues at \"soon\""));
    let mut rig = meter("fade=1 cues=1");
    assert_levels(&mut rig, &[(2.0, 1.0)]);
    rig.set("cues=end-1");
    assert_levels(&mut rig, &[(3.0, 1.0)]);
    assert!(matches!(&faults(&rig.bus)[..], [only] if only.contains("duration")));
    assert_eq!(rig.element.property::<String>("cues"), "1");
}
