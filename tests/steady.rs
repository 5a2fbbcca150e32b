//! What a frame costs besides arithmetic: allocations, memory and calls to the GPU.
//!
//! The counters see the whole process, so this program has one test.

mod support;

use std::alloc::System;
use std::sync::Mutex;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use support::picture::{Picture, caps};
use support::reference::{EDGES, INTERPOLATIONS, MODES};
use support::resident_kib;
use support::rig::{CPU, GPU, Rig, seconds};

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

fn play_frame(rig: &mut Rig, buffer: &gst::Buffer, index: usize) {
    let mut buffer = buffer.copy();
    buffer.make_mut().set_pts(seconds(0.1 + index as f64));
    rig.pass(buffer);
}

fn play(rig: &mut Rig, buffer: &gst::Buffer, frames: usize) {
    (0..frames).for_each(|index| play_frame(rig, buffer, index));
}

fn the_cpu_allocates_nothing_for_a_frame() {
    let caps = caps("I420", 1280, 720, "");
    let buffer = Picture::random(&caps, 1).buffer();
    // The pool takes a few bytes to hand a frame to a helper thread. On a busy machine that can
    // come late to its first band, and only then makes its scratch.
    for (settings, bytes_a_frame, exceptions) in [
        ("n-threads=1", 0, 0),
        (
            "n-threads=1 keyframes=0=1,30=9;fade:0=0,30=1 noise=0.1 antialias=true",
            0,
            0,
        ),
        (
            "n-threads=1 warp=ripple formula=floor(p*99)/99 antialias=true",
            0,
            0,
        ),
        ("n-threads=2", 256, FRAMES / 4),
    ] {
        let from_the_start = Region::new(HEAP);
        let mut rig = Rig::new(&format!("backend=cpu {settings}"), &caps);
        play(&mut rig, &buffer, 2);
        let held = from_the_start.change().bytes_allocated;
        // A tile's scratch and a formula's registers, but no table of the frame's positions.
        assert!(held < buffer.size() / 8, "{settings} takes {held} bytes");

        let bytes: [usize; FRAMES] = std::array::from_fn(|index| {
            let frame = Region::new(HEAP);
            play_frame(&mut rig, &buffer, index);
            frame.change().bytes_allocated
        });
        let heavy = bytes.iter().filter(|&&bytes| bytes > bytes_a_frame);
        assert!(heavy.count() <= exceptions, "{settings}: {bytes:?}");
    }
}

fn the_gpu_gets_one_submission_a_frame_and_makes_nothing_new() {
    let caps = caps("NV12", 320, 180, "");
    let buffer = Picture::random(&caps, 1).buffer();
    let mut rig = Rig::new("backend=gpu", &caps);
    log::set_logger(&CALLS).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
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

fn count(name: &str) -> usize {
    let calls = CALLS.0.lock().unwrap();
    calls.iter().filter(|call| call.starts_with(name)).count()
}

fn only_a_new_shape_compiles_and_old_ones_are_forgotten() {
    let input = Picture::random(&caps("GRAY8", 16, 16, ""), 1);
    let mut rig = Rig::new("backend=gpu rotation=1 noise=0.1", &input.caps);
    let mut compiles = |properties: &str| {
        CALLS.0.lock().unwrap().clear();
        rig.set(properties);
        rig.warp(&input);
        count("Device::create_compute_pipeline")
    };
    assert_eq!(compiles(""), 1);
    for values in [
        "zoom=2 fade=0.5 strength=0.3",
        "shape=circle x-center=0 noise-seed=3",
        "noise=0",
        "rotation=0",
        "rotation=9 noise=1",
    ] {
        assert_eq!(compiles(values), 0, "{values}");
    }
    assert_eq!(compiles("warp=wave"), 1);
    assert_eq!(compiles("amount=0 frequency=2 phase=0.3"), 0);
    assert_eq!(compiles("warp=none"), 0);
    assert_eq!(compiles("edge=wrap"), 1);
    assert_eq!(compiles("edge=clamp"), 0);
    for (mode, edge) in MODES
        .into_iter()
        .flat_map(|mode| EDGES.map(|edge| (mode, edge)))
    {
        for filter in INTERPOLATIONS {
            compiles(&format!("mode={mode} edge={edge} interpolation={filter}"));
        }
    }
    assert_eq!(compiles("mode=spiral edge=clamp interpolation=bilinear"), 1);
}

fn fields_and_changing_crops_make_nothing_new() {
    let input = Picture::random(&caps("I420", 100, 70, ",interlace-mode=interleaved"), 1);
    let mut rig = Rig::new("backend=gpu rotation=1", &input.caps);
    rig.warp(&input);
    CALLS.0.lock().unwrap().clear();
    for side in 50..60 {
        let mut buffer = input.buffer();
        gst_video::VideoCropMeta::add(buffer.make_mut(), (side % 3, 1, side, side));
        rig.pass(buffer);
    }
    assert_eq!(
        count("Device::create_texture") + count("Device::create_buffer"),
        0
    );
}

fn a_heavy_frame_is_submitted_in_bands() {
    let input = Picture::random(&caps("I420", 1280, 720, ""), 1);
    let heavy = "mode=rotate shape=circle rotation=1 interpolation=bicubic antialias=true";
    let [cpu, gpu] = [CPU, GPU].map(|backend| {
        CALLS.0.lock().unwrap().clear();
        Rig::new(&format!("{backend} {heavy}"), &input.caps).warp(&input)
    });
    assert!(count("Queue::submit returned") > 1);
    assert!(cpu.mean_difference(&gpu) < 1.0);
}

/// Some drivers have memory of their own, which the heap's counters do not see.
fn steady_settings_take_no_more_memory() {
    let input = Picture::random(&caps("I420", 64, 48, ""), 1);
    for settings in [
        "",
        "antialias=true noise=0.1 edge=color interpolation=bicubic",
    ] {
        let mut rig = Rig::new(&format!("{GPU} rotation=2 {settings}"), &input.caps);
        let [settled, last] = [50, 300].map(|frames| {
            play(&mut rig, &input.buffer(), frames);
            resident_kib()
        });
        assert!(
            last < settled + 4096,
            "{settings}: {settled} KiB, then {last}"
        );
    }
}

#[test]
fn frames_cost_no_allocations_and_no_spare_gpu_calls() {
    the_cpu_allocates_nothing_for_a_frame();
    steady_settings_take_no_more_memory();
    the_gpu_gets_one_submission_a_frame_and_makes_nothing_new();
    only_a_new_shape_compiles_and_old_ones_are_forgotten();
    fields_and_changing_crops_make_nothing_new();
    a_heavy_frame_is_submitted_in_bands();
}
