//! What the element leaves alone in the program that it runs in. Drivers load once for a process,
//! so each case has one of its own.

use std::process::Command;
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst_gl::prelude::*;
use gst_gl::{GLContext, GLDisplay};

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{GPU, Rig, element};

/// Runs the calling test again for each set of variables, on a display of its own. Returns whether
/// this is such a run.
pub fn is_own_process(cases: &[&[(&str, &str)]]) -> bool {
    const MARK: &str = "SCREENWARP_OWN_PROCESS";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    for variables in cases {
        let output = Command::new("xvfb-run")
            .arg("--auto-servernum")
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(MARK, "1")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            report.contains("1 passed") && output.status.success(),
            "{variables:?}: {report} {output:?}"
        );
    }
    false
}

#[test]
fn the_threads_gl_context_stays_current() {
    let [egl, glx] = ["egl", "glx"].map(|platform| ("GST_GL_PLATFORM", platform));
    let through_gl = ("WGPU_BACKEND", "gl");
    if !is_own_process(&[&[egl], &[glx], &[egl, through_gl], &[glx, through_gl]]) {
        return;
    }
    let input = Picture::random(&caps("NV12", 40, 30, ""), 1);
    let context = GLContext::new(&GLDisplay::new());
    context.create(GLContext::NONE).unwrap();
    let mut seen = None;
    context.thread_add(|context| {
        let current = || GLContext::current_gl_context(context.gl_platform());
        let before = current();
        let output = Rig::new(&format!("{GPU} rotation=2"), &input.caps).warp(&input);
        seen = Some((before, current(), output));
    });
    let (before, after, output) = seen.unwrap();
    assert!(before != 0 && after == before);
    Warp::by(2.0).check(&input, &output, "beside a context");
}

#[test]
fn drivers_load_only_once_there_is_something_to_warp() {
    if !is_own_process(&[&[]]) {
        return;
    }
    let has_drivers = || {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        maps.contains("libvulkan")
    };
    let input = Picture::random(&caps("I420", 40, 30, ""), 2);
    let mut passing = Rig::around(element("rotation=0"), &input.caps);
    (0..100).for_each(|_| drop(passing.warp(&input)));
    // Stopping waits for any search that has begun.
    drop(passing);
    assert!(!has_drivers());

    let mut warping = Rig::new("rotation=1", &input.caps);
    let start = Instant::now();
    while !has_drivers() {
        assert!(warping.active_backend().starts_with("cpu"));
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never looks for a GPU"
        );
        warping.warp(&input);
    }
}

#[test]
fn softpipe_is_software() {
    if is_own_process(&[&[("WGPU_BACKEND", "gl"), ("GALLIUM_DRIVER", "softpipe")]]) {
        let adapters = screenwarp_engine::render::adapters().iter();
        let adapters =
            Vec::from_iter(adapters.map(|adapter| (adapter.name(), adapter.is_hardware())));
        assert!(
            matches!(adapters[..], [(name, false)] if name.contains("softpipe")),
            "{adapters:?}"
        );
    }
}

/// Each process also has to exit cleanly, while the driver is still compiling.
#[test]
fn a_stop_does_not_wait_for_a_shader_and_other_elements_survive_it() {
    let uncached = ("MESA_SHADER_CACHE_DISABLE", "true");
    if !is_own_process(&[&[uncached], &[uncached, ("WGPU_BACKEND", "gl")]]) {
        return;
    }
    let input = Picture::random(&caps("RGBx", 40, 30, ""), 1);
    let mut other = Rig::new(&format!("{GPU} rotation=2"), &input.caps);
    for (steps, is_last) in [(60, false), (20, true)] {
        let element = element(GPU);
        element.set_property("formula", crate::backends::formula_of(steps));
        let (mut rig, buffer) = (Rig::around(element.clone(), &input.caps), input.buffer());
        let frame = std::thread::spawn(move || rig.harness.push(buffer));
        std::thread::sleep(Duration::from_millis(300));
        element.set_state(gst::State::Ready).unwrap();
        assert_eq!(frame.join().unwrap(), Err(gst::FlowError::Flushing));
        if !is_last {
            Warp::by(2.0).check(&input, &other.warp(&input), "beside a compiler");
        }
    }
}
