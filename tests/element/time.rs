//! The angle that each frame gets.

use gst::prelude::*;
use gst_controller::prelude::*;

use crate::support::picture::{Picture, caps};
use crate::support::rig::{Rig, element, faults, seconds};

/// Reads a frame's angle back from its pixels, as a number from -pi to pi.
pub struct AngleMeter {
    pub rig: Rig,
    card: Picture,
}

impl AngleMeter {
    pub fn new(properties: &str) -> Self {
        Self::around(element(properties))
    }

    pub fn around(element: gst::Element) -> Self {
        let card = Picture::from_fn(&caps("ARGB64", 65, 65, ""), |component, x, y| {
            [1000 * x, 1000 * y, 0, 65535][component] as u16
        });
        let rig = Rig::around(element, &card.caps);
        rig.set("backend=cpu mode=rotate");
        Self { rig, card }
    }

    pub fn read(&mut self, pts: Option<f64>) -> f64 {
        let output = self.rig.warp_at(&self.card, pts);
        let [x, y] = [0, 1].map(|axis| f64::from(output.components[axis].at(62, 32)) - 32000.0);
        (-y).atan2(x)
    }

    #[track_caller]
    pub fn expect(&mut self, pts: impl Into<Option<f64>>, angle: f64) {
        let pts = pts.into();
        let found = self.read(pts);
        let error = (0.5 * (found - angle)).sin().abs();
        assert!(error < 1e-4, "at {pts:?} the angle is {found}, not {angle}");
    }

    pub fn lasting(self, duration: f64) -> Self {
        self.rig.set_duration(duration);
        self
    }

    fn speed(&self) -> f64 {
        self.rig.element.property("speed")
    }
}

pub const MONTH: f64 = 30.0 * 86400.0;

#[test]
fn speed_is_three_until_the_angle_is_set() {
    for (properties, speed, at_half_a_second) in [
        ("", 3.0, 1.5),
        ("rotation=2", 0.0, 2.0),
        ("rotation=0", 0.0, 0.0),
        ("speed=1", 1.0, 0.5),
        ("zoom=1", 0.0, 0.0),
        ("strength=0.5", 3.0, 0.75),
        (
            "strength=0.5 keyframes=0=1;strength:0=1,1=5e-1 easing=step",
            0.0,
            0.5,
        ),
        ("strength=4 keyframes=0=0.5;strength:0=2", 0.0, 2.0),
        ("speed=3 rotation=-1", 3.0, 0.5),
        ("rotation=1 speed=-4", -4.0, -1.0),
        ("keyframes=0=1", 0.0, 1.0),
        ("keyframes=0=1 speed=2", 2.0, 2.0),
    ] {
        let mut angle_meter = AngleMeter::new(properties);
        assert_eq!(angle_meter.speed(), speed, "{properties}");
        angle_meter.expect(0.5, at_half_a_second);
    }
}

#[test]
fn setting_rotation_on_a_spinning_element_gives_just_that_angle() {
    let mut angle_meter = AngleMeter::new("");
    angle_meter.expect(0.7, 2.1);
    angle_meter.rig.set("rotation=1");
    angle_meter.expect(0.8, 1.0);
}

#[test]
fn time_comes_from_the_segment() {
    let mut segment = gst::FormattedSegment::<gst::ClockTime>::new();
    segment.set_start(seconds(100.0));
    segment.set_stop(seconds(104.0));
    segment.set_time(seconds(0.5));
    segment.set_base(seconds(0.25));
    for (base, rate, at_101) in [
        ("stream", 1.0, 1.5),
        ("stream", 2.0, 1.5),
        ("stream", -1.0, 1.5),
        ("running", 1.0, 1.25),
        ("running", 2.0, 0.75),
        ("running", -1.0, 3.25),
    ] {
        let mut angle_meter = AngleMeter::new(&format!("speed=1 time-base={base}"));
        segment.set_rate(rate);
        angle_meter.rig.set_segment(&segment);
        angle_meter.read(Some(103.0));
        angle_meter.expect(101.0, at_101);
    }

    let mut angle_meter = AngleMeter::new("speed=1");
    segment.set_rate(1.0);
    angle_meter.rig.set_segment(&segment);
    angle_meter.expect(99.0, -0.5);
}

#[test]
fn a_frame_without_a_timestamp_follows_the_last() {
    let mut angle_meter = AngleMeter::new("");
    angle_meter.expect(None, 0.0);
    angle_meter.expect(None, 0.1);
    angle_meter.expect(0.5, 1.5);
    angle_meter.expect(None, 1.6);

    let mut variable = angle_meter.rig.caps.clone();
    variable
        .make_mut()
        .set("framerate", gst::Fraction::new(0, 1));
    angle_meter.rig.set_caps(&variable);
    let mut buffer = angle_meter.card.buffer();
    buffer.make_mut().set_pts(seconds(0.6));
    buffer.make_mut().set_duration(seconds(0.2));
    angle_meter.rig.pass(buffer);
    angle_meter.expect(None, 2.4);
    angle_meter.expect(None, 2.5);
}

#[test]
fn a_new_speed_carries_on_until_a_flush() {
    for start in [1.0, MONTH] {
        let mut angle_meter = AngleMeter::new("");
        angle_meter.expect(start, 3.0 * start);
        angle_meter.rig.set("speed=-1");
        angle_meter.expect(start + 0.001, 3.0 * start - 0.001);
        angle_meter.expect(start + 0.5, 3.0 * start - 0.5);
        angle_meter.rig.set("speed=0");
        angle_meter.expect(start + 9.0, 3.0 * start - 0.5);
        angle_meter.rig.set("speed=2");
        angle_meter.rig.flush();
        angle_meter.expect(1.0, 2.0);
    }
}

#[test]
fn restart_makes_the_next_frame_time_zero() {
    let mut angle_meter = AngleMeter::new("keyframes=0=0,1=2 easing=linear speed=0.5");
    angle_meter.expect(4.0, 4.0);
    angle_meter.rig.set("speed=1");
    angle_meter.rig.element.emit_by_name::<()>("restart", &[]);
    angle_meter.expect(7.0, 0.0);
    angle_meter.expect(7.5, 1.5);
    angle_meter.rig.flush();
    angle_meter.expect(7.5, 9.5);
}

#[test]
fn control_bindings_work_and_keyframes_win_over_them() {
    let mut angle_meter = AngleMeter::new("");
    let element = angle_meter.rig.element.clone();
    let source = gst_controller::InterpolationControlSource::new();
    source.set_mode(gst_controller::InterpolationMode::Linear);
    source.set(seconds(1.0), 0.0);
    source.set(seconds(3.0), 2.0);
    let binding = gst_controller::DirectControlBinding::new_absolute(&element, "rotation", &source);
    element.add_control_binding(&binding).unwrap();
    assert_eq!(angle_meter.speed(), 0.0);
    angle_meter.expect(0.5, 0.0);
    angle_meter.expect(2.5, 1.5);
    angle_meter.rig.set("keyframes=0=-1");
    angle_meter.expect(2.6, -1.0);
    angle_meter.rig.set("keyframes=");
    angle_meter.expect(2.75, 1.75);
    assert_eq!(faults(&angle_meter.rig.bus), [""; 0]);
}
