//! What a frame costs besides arithmetic: allocations, memory and calls to the GPU.
//!
//! The counters see the whole process, so this program has one test.

mod support;

use std::alloc::System;
use std::sync::Mutex;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use support::picture::{Picture, caps};
use support::rig::{Rig, seconds};

const FRAMES: usize = 20;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// wgpu logs each call that it is given.
struct Calls(Mutex<Vec<String>>);

static CALLS: Calls = Calls(Mutex::new(Vec::new()));

impl log::Log for Calls {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.target().starts_with("wgpu_core") {
            self.0.lock().unwrap().push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

fn play(rig: &mut Rig, buffer: &gst::Buffer, frames: usize) {
    for frame in 0..frames {
        let mut buffer = buffer.copy();
        buffer.make_mut().set_pts(seconds(0.1 + frame as f64));
        rig.pass(buffer);
    }
}

fn the_cpu_allocates_nothing_for_a_frame() {
    let caps = caps("I420", 1280, 720, "");
    let buffer = Picture::random(&caps, 1).buffer();
    // The pool takes a few bytes to hand a frame to a helper thread.
    for (settings, bytes_a_frame) in [
        ("n-threads=1", 0),
        (
            "n-threads=1 keyframes=0=1,30=9;fade:0=0,30=1 noise=0.1 antialias=true",
            0,
        ),
        ("n-threads=2", 128),
    ] {
        let from_the_start = Region::new(HEAP);
        let mut rig = Rig::new(&format!("backend=cpu {settings}"), &caps);
        play(&mut rig, &buffer, 2);
        let held = from_the_start.change().bytes_allocated;
        assert!(held < buffer.size() / 10, "{settings} takes {held} bytes");

        let steady = Region::new(HEAP);
        play(&mut rig, &buffer, FRAMES);
        let change = steady.change();
        assert!(
            change.bytes_allocated <= bytes_a_frame * FRAMES,
            "{settings}: {change:?}"
        );
    }
}

fn the_gpu_gets_one_submission_a_frame_and_makes_nothing_new() {
    let caps = caps("NV12", 320, 180, "");
    let buffer = Picture::random(&caps, 1).buffer();
    let mut rig = Rig::new("backend=gpu", &caps);
    log::set_logger(&CALLS).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let count = |name| {
        let calls = CALLS.0.lock().unwrap();
        calls.iter().filter(|call| call.starts_with(name)).count()
    };
    play(&mut rig, &buffer, 1);
    assert!(
        count("Device::create_buffer") > 0,
        "wgpu logs differently now"
    );
    CALLS.0.lock().unwrap().clear();

    let heap = Region::new(HEAP);
    play(&mut rig, &buffer, FRAMES);
    for (call, a_frame) in [
        ("Queue::submit returned", 1),
        ("Device::poll", 1),
        ("ComputePass::dispatch", 2),
        // The two staging buffers: one copy in and one out.
        ("Buffer::unmap", 2),
        ("Queue::write", 0),
        ("Queue::create_staging_buffer", 0),
        ("Device::create_buffer", 0),
        ("Device::create_texture", 0),
        ("Device::create_bind_group", 0),
        ("Device::create_compute_pipeline", 0),
    ] {
        assert_eq!(count(call), a_frame * FRAMES, "{call}");
    }
    let bytes = heap.change().bytes_allocated / FRAMES;
    assert!(
        bytes < buffer.size(),
        "{bytes} bytes a frame could hold another copy"
    );
}

#[test]
fn frames_cost_no_allocations_and_no_spare_gpu_calls() {
    the_cpu_allocates_nothing_for_a_frame();
    the_gpu_gets_one_submission_a_frame_and_makes_nothing_new();
}
