//! Tests that must reach the device, which no property does.

use gst::prelude::*;
use gst::subclass::prelude::*;

use crate::backend::Backend;

/// Plays two frames, destroys the device, and plays two more.
fn lose_the_device(backend: Backend) -> (Vec<Option<gst::Buffer>>, Vec<gst::MessageType>, String) {
    let element: super::ScreenWarp = glib::Object::builder()
        .property("backend", Backend::Gpu)
        .property("rotation", 2.0)
        .build();
    let bus = gst::Bus::new();
    element.set_bus(Some(&bus));
    let mut harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
    harness.set_src_caps_str("video/x-raw,format=GRAY8,width=16,height=16,framerate=30/1");
    element.set_property("backend", backend);
    let state = || element.imp().state.lock().unwrap();
    state().as_mut().unwrap().renderer.keep_gpu_as(backend);

    let input = gst::Buffer::from_slice(Vec::from_iter(0..=255));
    let outputs = (0..4).map(|frame| {
        if frame == 2 {
            assert!(
                element
                    .property::<String>("active-backend")
                    .starts_with("gpu")
            );
            state().as_ref().unwrap().renderer.destroy_device();
        }
        harness
            .push(input.clone())
            .ok()
            .and_then(|_| harness.try_pull())
    });
    let outputs = outputs.collect();
    let faults = bus.iter_filtered(&[gst::MessageType::Warning, gst::MessageType::Error]);
    let faults = faults.inspect(|fault| {
        let error: glib::Error = fault.structure().unwrap().get("gerror").unwrap();
        assert!(error.message().contains("lost"), "{error}");
    });
    let kinds = faults.map(|fault| fault.type_()).collect();
    (outputs, kinds, element.property("active-backend"))
}

/// One test, as the cases share the process's device.
#[test]
fn a_lost_device_is_one_warning_with_auto_and_one_error_with_gpu() {
    gst::init().unwrap();
    let (outputs, faults, active) = lose_the_device(Backend::Auto);
    assert_eq!(faults, [gst::MessageType::Warning]);
    assert!(active.starts_with("cpu"));
    let frames: Vec<_> = outputs
        .iter()
        .map(|output| output.as_ref().unwrap().map_readable().unwrap())
        .collect();
    assert!(
        frames[0]
            .iter()
            .zip(&*frames[2])
            .all(|(gpu, cpu)| gpu.abs_diff(*cpu) <= 1)
    );

    let (outputs, faults, _) = lose_the_device(Backend::Gpu);
    assert_eq!(faults, [gst::MessageType::Error]);
    assert_eq!(
        outputs.iter().map(Option::is_some).collect::<Vec<_>>(),
        [true, true, false, false]
    );
}
