//! `backend=auto` with the software adapter standing in for hardware, and faults of the device.
//! No property reaches those.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst::subclass::prelude::*;

use super::imp::ScreenWarp;
use crate::backend::tests::device_lock;
use crate::backend::{Renderer, Rules};

const CAPS: &str = "video/x-raw,format=GRAY8,width=16,height=16,framerate=30/1";

fn fast_gpu() -> Rules {
    Rules {
        takes_software: true,
        margin: f64::INFINITY,
        ..Rules::default()
    }
}

struct Rig {
    element: ScreenWarp,
    harness: gst_check::Harness,
    bus: gst::Bus,
    notifications: Arc<AtomicUsize>,
    _lock: MutexGuard<'static, ()>,
}

impl Rig {
    fn new(backend: &str, rules: Rules) -> Self {
        let turn = device_lock();
        gst::init().unwrap();
        let element: ScreenWarp = glib::Object::builder().property("rotation", 2.0).build();
        element.set_property_from_str("backend", backend);
        let (bus, notifications) = (gst::Bus::new(), Arc::new(AtomicUsize::new(0)));
        element.set_bus(Some(&bus));
        let mut harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
        harness.set_src_caps_str(CAPS);
        let counter = notifications.clone();
        element.connect_notify(Some("active-backend"), move |_, _| {
            counter.fetch_add(1, Ordering::Relaxed);
        });
        let rig = Self {
            element,
            harness,
            bus,
            notifications,
            _lock: turn,
        };
        rig.with_renderer(|renderer| renderer.set_rules(rules));
        rig
    }

    fn with_renderer<T>(&self, work: impl FnOnce(&mut Renderer) -> T) -> T {
        work(
            &mut self
                .element
                .imp()
                .stream
                .lock()
                .unwrap()
                .as_mut()
                .unwrap()
                .renderer,
        )
    }

    fn push(&mut self, input: Vec<u8>) -> Option<Vec<u8>> {
        let output = self
            .harness
            .push_and_pull(gst::Buffer::from_slice(input))
            .ok()?;
        Some(output.map_readable().unwrap().to_vec())
    }

    fn frame(&mut self) -> Option<Vec<u8>> {
        self.push(Vec::from_iter(0..=255))
    }

    /// Plays until a calibration has begun and ended, and checks that all frames are alike.
    fn settle(&mut self, mut frame: impl FnMut(&mut Self) -> Option<Vec<u8>>) {
        let (first, start) = (frame(self).unwrap(), Instant::now());
        for awaited in [true, false] {
            while self.with_renderer(|renderer| renderer.is_calibrating()) != awaited {
                assert!(start.elapsed() < Duration::from_secs(60));
                assert_alike(&first, &frame(self).unwrap());
            }
        }
        (0..20).for_each(|_| assert_alike(&first, &frame(self).unwrap()));
    }

    /// The back end's kind, and how often it has changed.
    fn active(&self) -> (String, usize) {
        let active: String = self.element.property("active-backend");
        (
            active[..3].into(),
            self.notifications.load(Ordering::Relaxed),
        )
    }

    /// Checks that there has been one fault, of this kind and with this cause.
    fn expect_fault(&self, kind: gst::MessageType, cause: &str) {
        let [fault] = &self.faults()[..] else {
            panic!("not one fault")
        };
        let error: glib::Error = fault.structure().unwrap().get("gerror").unwrap();
        assert!(
            fault.type_() == kind && error.message().contains(cause),
            "{fault:?}"
        );
    }

    fn faults(&self) -> Vec<gst::Message> {
        self.bus
            .iter_filtered(&[gst::MessageType::Warning, gst::MessageType::Error])
            .collect()
    }
}

fn assert_alike(first: &[u8], second: &[u8]) {
    assert!(first.iter().zip(second).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn a_good_gpu_takes_over_and_keeps_its_place_through_a_new_shape() {
    let mut rig = Rig::new("auto", fast_gpu());
    assert_eq!(rig.active(), ("cpu".into(), 0));
    rig.settle(Rig::frame);
    assert_eq!(rig.active(), ("gpu".into(), 1));
    rig.element.set_property_from_str("mode", "twist");
    rig.settle(Rig::frame);
    assert_eq!(rig.active(), ("gpu".into(), 1));
    assert!(rig.faults().is_empty());
}

#[test]
fn a_software_adapter_and_a_slow_gpu_are_passed_over_in_silence() {
    let software = Rules {
        takes_software: false,
        ..fast_gpu()
    };
    let slow = Rules {
        margin: 0.0,
        ..fast_gpu()
    };
    let has_hardware = crate::gpu::adapters()
        .iter()
        .any(|adapter| adapter.is_hardware());
    for rules in [software, slow].into_iter().skip(has_hardware.into()) {
        let mut rig = Rig::new("auto", rules);
        rig.settle(Rig::frame);
        assert_eq!(rig.active(), ("cpu".into(), 0));
        assert!(rig.faults().is_empty());
    }
}

#[test]
fn a_gpu_that_draws_wrong_or_cannot_compile_is_one_warning() {
    let shifts: fn(String) -> String =
        |text| text.replace("return unmoved +", "return unmoved + 0.5 +");
    for (tamper, cause) in [
        (shifts, "test picture wrong"),
        (|text| text + "!", "cannot warp"),
    ] {
        let mut rig = Rig::new(
            "auto",
            Rules {
                tamper,
                ..fast_gpu()
            },
        );
        rig.settle(Rig::frame);
        assert_eq!(rig.active(), ("cpu".into(), 0));
        rig.expect_fault(gst::MessageType::Warning, cause);
    }
}

#[test]
fn frames_flow_while_a_shader_compiles() {
    static COMPILER: Mutex<()> = Mutex::new(());
    let tamper = |text| COMPILER.lock().map(|_| text).unwrap();
    let mut rig = Rig::new(
        "auto",
        Rules {
            tamper,
            ..fast_gpu()
        },
    );
    let stuck = COMPILER.lock().unwrap();
    for backend in ["auto", "cpu", "auto"] {
        rig.element.set_property_from_str("backend", backend);
        assert!((0..2000).all(|_| rig.frame().is_some()));
        assert!(rig.with_renderer(|renderer| renderer.is_calibrating()));
    }
    drop(stuck);
    rig.settle(Rig::frame);
    assert_eq!(rig.active().0, "gpu");
}

#[test]
fn frames_beyond_the_gpus_limits_go_to_the_cpu_in_silence() {
    let mut rig = Rig::new("auto", fast_gpu());
    rig.settle(Rig::frame);
    rig.harness
        .set_src_caps_str("video/x-raw,format=RGB,width=32764,height=1,framerate=30/1");
    rig.settle(|rig| rig.push(vec![9; 3 * 32764]));
    assert_eq!(rig.active(), ("cpu".into(), 2));
    rig.harness.set_src_caps_str(CAPS);
    rig.settle(Rig::frame);
    assert_eq!(rig.active(), ("gpu".into(), 3));
    assert!(rig.faults().is_empty());
}

#[test]
fn with_auto_a_lost_device_is_one_warning_and_no_frame_is_lost() {
    let mut rig = Rig::new("auto", fast_gpu());
    rig.settle(Rig::frame);
    let before = rig.frame().unwrap();
    rig.with_renderer(|renderer| renderer.destroy_device());
    (0..10).for_each(|_| assert_alike(&before, &rig.frame().unwrap()));
    assert_eq!(rig.active(), ("cpu".into(), 2));
    rig.expect_fault(gst::MessageType::Warning, "lost");
}

#[test]
fn with_gpu_a_lost_device_is_one_error() {
    let mut rig = Rig::new("gpu", Rules::default());
    assert!(rig.frame().is_some());
    rig.with_renderer(|renderer| renderer.destroy_device());
    for _ in 0..2 {
        let input = gst::Buffer::from_slice([0; 256]);
        assert_eq!(rig.harness.push(input), Err(gst::FlowError::Error));
    }
    rig.expect_fault(gst::MessageType::Error, "lost");
}
