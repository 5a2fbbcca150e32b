//! Choosing a back end, and sharing the machine.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::picture::{Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, GPU, Rig, element, faults, set, start_error};

#[test]
fn active_backend_names_what_runs_and_follows_changes() {
    let input = Picture::random(&caps("I420", 16, 16, ""), 1);
    let mut rig = Rig::new("rotation=1", &input.caps);
    assert!(
        !rig.active_backend().contains("llvmpipe"),
        "auto took a software adapter"
    );
    let mut expected = vec![
        #[cfg(not(emulated))]
        (GPU, "gpu ("),
        ("backend=cpu instruction-set=portable", "cpu (portable)"),
    ];
    #[cfg(target_arch = "x86_64")]
    {
        if is_x86_feature_detected!("sse4.2") {
            expected.push(("instruction-set=sse4.2", "cpu (sse4.2)"));
        }
        if is_x86_feature_detected!("avx2") {
            expected.push(("instruction-set=avx2", "cpu (avx2)"));
        }
        if is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("gfni") {
            expected.push(("instruction-set=auto", "cpu (avx512)"));
        }
    }
    #[cfg(target_arch = "aarch64")]
    expected.push(("instruction-set=auto", "cpu (neon)"));
    for (properties, name) in expected {
        rig.set(properties);
        Warp::by(1.0).check(&input, &rig.warp(&input), properties);
        assert!(
            rig.active_backend().starts_with(name),
            "{}",
            rig.active_backend()
        );
    }
}

#[test]
fn adapter_matches_in_any_case_or_lists_what_there_is() {
    let caps = caps("I420", 16, 16, "");
    let active = Rig::new(GPU, &caps).active_backend();
    let name = &active["gpu (".len()..active.len() - 1];
    let part = name.split(' ').next().unwrap().to_uppercase();
    assert_eq!(
        Rig::new(&format!("{GPU} adapter={part}"), &caps).active_backend(),
        active
    );
    for backend in ["auto", "gpu"] {
        let error = start_error(&element(&format!("backend={backend} adapter=Voodoo")));
        assert!(
            error.contains("\"Voodoo\"") && error.contains(name),
            "{error}"
        );
    }
}

#[test]
fn the_widest_frame_works_or_is_one_clear_error_from_the_gpu() {
    let input = Picture::random(&caps("RGB", 32767, 2, ""), 2);
    let warp = Warp::by(0.01);
    let mut rig = Rig::new(&warp.properties(), &input.caps);
    warp.check(&input, &rig.warp(&input), "auto");
    assert_eq!(faults(&rig.bus), [""; 0]);

    rig.set(GPU);
    for _ in 0..2 {
        assert_eq!(rig.harness.push(input.buffer()), Err(gst::FlowError::Error));
    }
    let faults = faults(&rig.bus);
    assert!(
        matches!(&faults[..], [one] if one.contains("98301") && one.contains("limit")),
        "{faults:?}"
    );
}

#[test]
fn the_number_of_threads_changes_no_pixel() {
    let input = Picture::random(&caps("NV12", 1280, 722, ""), 3);
    let warp = |threads| {
        Rig::new(
            &format!("{CPU} rotation=5 n-threads={threads}"),
            &input.caps,
        )
        .warp(&input)
    };
    let alone = warp(1);
    Warp::by(5.0).check(&input, &alone, "one thread");
    assert!(
        [0, 2, 256]
            .into_iter()
            .all(|threads| warp(threads).components == alone.components)
    );
}

#[test]
fn eight_elements_started_at_once_all_work() {
    let input = Picture::random(&caps("I420", 480, 300, ""), 4);
    for backend in BACKENDS {
        let barrier = Barrier::new(8);
        std::thread::scope(|scope| {
            for index in 1..=8 {
                let (input, barrier) = (&input, &barrier);
                scope.spawn(move || {
                    barrier.wait();
                    let mut rig = Rig::new(&format!("{backend} rotation={index}"), &input.caps);
                    let output = (0..4).map(|_| rig.warp(input)).last().unwrap();
                    Warp::by(index.into()).check(input, &output, backend);
                });
            }
        });
    }
}

#[test]
fn properties_set_from_another_thread_never_tear_a_frame() {
    let input = Picture::random(&caps("I420", 400, 340, ""), 5);
    for backend in BACKENDS {
        let mut rig = Rig::new(backend, &input.caps);
        let looks = ["rotation=0", "rotation=2", "rotation=-5"];
        let whole = looks.map(|look| {
            rig.set(look);
            rig.warp(&input).components
        });
        let (element, done) = (rig.element.clone(), AtomicBool::new(false));
        let outputs: Vec<_> = std::thread::scope(|scope| {
            scope.spawn(|| {
                let changes = looks.iter().cycle();
                changes
                    .take_while(|_| !done.load(Ordering::Relaxed))
                    .for_each(|look| set(&element, look));
            });
            let outputs = (0..30)
                .map(|_| rig.harness.push_and_pull(input.buffer()))
                .collect();
            done.store(true, Ordering::Relaxed);
            outputs
        });
        for output in outputs {
            assert!(
                whole.contains(&Picture::from_buffer(&input.caps, &output.unwrap()).components)
            );
        }
    }
}

/// A formula that llvmpipe compiles in about a tenth of a second for each of the `steps`.
pub fn formula_of(steps: usize) -> String {
    let steps = "let a = acos(tanh(acos(tanh(a))));".repeat(steps);
    format!("let a = vec3f(p, p.x * p.y); {steps} p + 0.01 * (a.xy + a.z)")
}
