//! Plays many frames through one element, with changes of size, format and properties, seeks and
//! restarts, then more with no change, and fails if anything grows or leaks. The arguments are the
//! back end and the two counts.

#[path = "../tests/support/mod.rs"]
mod support;

use std::alloc::System;
use std::mem::ManuallyDrop;

use gst::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use support::picture::{FORMATS, Packing, Picture, caps};
use support::reference::{EDGES, INTERPOLATIONS, MODES};
use support::rig::{Rig, element, faults, seconds, set};

const FRAMES_PER_CAPS: usize = 25;
const SIZES: [(usize, usize); 7] = [
    (1, 1),
    (3, 5),
    (66, 2),
    (97, 61),
    (64, 64),
    (33, 90),
    (130, 7),
];
/// Large enough for threads, and so used seldom.
const LARGE: (usize, usize) = (512, 288);
/// `FILES` stands for a folder with a still.
const SETTINGS: [&str; 17] = [
    "speed=2 noise=0 fade=0",
    "antialias=true",
    "antialias=false rotation=30 x-center=-0.4",
    "keyframes=0=0,1=8,2=0;fade:0=0,2=0.5 repeat=true",
    "noise=0.3 shape=circle instruction-set=sse4.2",
    "n-threads=1",
    "warp=kaleidoscope formula=p*log(p.x) streak=0.5 shutter=1 fade=0.2 fade-shape=edges",
    "glow=0.7 fringe=0.3 saturation=2 mask=FILES/still.png",
    "warp=none formula= streak=0 shutter=0 fade-shape=flat",
    "glow-radius=0.005 confine=true mask-invert=true displacement-map=FILES/still.png",
    "glow=0 glow-radius=0.2 fringe=0 saturation=1 map-type=st confine=false",
    "mask= mask-invert=false displacement-map= map-type=displacement",
    "keyframes= rotation=0 speed=0 noise=0",
    "speed=100 radius=0.1 instruction-set=avx2",
    "x-center=0.5 shape=frame n-threads=0",
    "radius=2 instruction-set=portable",
    "speed=-3 instruction-set=auto",
];
const HEAP_GROWTH_KIB: usize = 2 << 10;
const RESIDENT_GROWTH_KIB: usize = 4 << 10;
/// While Mesa 22's lavapipe compiles shaders, memory outside Rust's heap swings by 6 MB, and creeps
/// up by about half a KiB a frame.
const COMPILING_GROWTH_KIB: usize = 16 << 10;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

struct Usage {
    /// Of Rust's heap, which holds something for each GPU object too.
    heap_kib: usize,
    resident_kib: usize,
    descriptors: usize,
    threads: usize,
}

fn usage() -> Usage {
    let entries = |folder| std::fs::read_dir(folder).unwrap().count();
    let heap = HEAP.stats();
    Usage {
        heap_kib: (heap.bytes_allocated - heap.bytes_deallocated) >> 10,
        resident_kib: support::resident_kib(),
        descriptors: entries("/proc/self/fd"),
        threads: entries("/proc/self/task"),
    }
}

fn play(rig: &mut Rig, files: &str, frames: std::ops::Range<usize>) {
    let mut buffer = gst::Buffer::new();
    for frame in frames {
        if frame % FRAMES_PER_CAPS == 0 {
            let turn = frame / FRAMES_PER_CAPS;
            let (width, height) = match turn % 401 {
                0 => LARGE,
                _ => SIZES[turn % SIZES.len()],
            };
            rig.set_caps(&caps(FORMATS[turn % FORMATS.len()], width, height, ""));
            // Each plane in an allocation of its exact size, so that valgrind sees any overrun.
            buffer = Picture::random(&rig.caps, 1).packed(Packing {
                separate_memories: true,
                ..Packing::default()
            });
        }
        if frame % 4 == 0 {
            let pick = |choices: &[&'static str], period| choices[frame / period % choices.len()];
            let (mode, edge, filter) =
                (pick(&MODES, 4), pick(&EDGES, 12), pick(&INTERPOLATIONS, 8));
            rig.set(&format!(
                "{} mode={mode} edge={edge} interpolation={filter}",
                pick(&SETTINGS, 4).replace("FILES", files)
            ));
        }
        match frame % 97 {
            0 => rig.flush(),
            40 => rig.element.emit_by_name("restart", &[]),
            _ => {}
        }
        let mut input = buffer.copy();
        input.make_mut().set_pts(seconds(frame as f64 / 30.0));
        rig.pass(input);
        // The harness keeps every event until it is asked for.
        while rig.harness.try_pull_event().is_some() {}
        while rig.harness.try_pull_upstream_event().is_some() {}
    }
}

fn play_steadily(rig: &mut Rig, frames: std::ops::Range<usize>) {
    let buffer = Picture::random(&rig.caps, 1).buffer();
    frames.for_each(|_| drop(rig.pass(buffer.clone())));
}

fn watch(
    name: &str,
    frames: usize,
    resident_growth_kib: usize,
    mut play: impl FnMut(std::ops::Range<usize>),
) {
    let fifth = (frames / 5).next_multiple_of(FRAMES_PER_CAPS);
    let readings = [0, 1, 2, 3, 4].map(|part| {
        play(part * fifth..(part + 1) * fifth);
        let now = usage();
        println!(
            "{name}, {} frames: {} KiB of heap, {} KiB resident, {} descriptors, {} threads",
            (part + 1) * fifth,
            now.heap_kib,
            now.resident_kib,
            now.descriptors,
            now.threads
        );
        now
    });
    let [_, settled, .., last] = readings;
    assert!(
        last.descriptors <= settled.descriptors && last.threads <= settled.threads,
        "descriptors or threads pile up"
    );
    assert!(
        last.heap_kib < settled.heap_kib + HEAP_GROWTH_KIB,
        "the heap grows"
    );
    // Valgrind holds on to freed memory.
    let is_watched = std::env::var("LD_PRELOAD").is_ok_and(|list| list.contains("valgrind"));
    assert!(
        is_watched || last.resident_kib < settled.resident_kib + resident_growth_kib,
        "resident memory grows"
    );
}

fn main() {
    let arguments: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let backend = arguments.first().map_or("backend=cpu", String::as_str);
    let [changing, steady] = [1, 2].map(|index| {
        arguments
            .get(index)
            .map_or(100_000, |count| count.parse().unwrap())
    });
    // SAFETY: no other thread exists yet.
    unsafe {
        std::env::set_var("GST_TRACERS", "leaks");
        // Mesa's disk cache starts writer threads as it fills, which would count as ours.
        std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
    }

    // Not `Rig::new`, which keeps a second element alive for the GPU.
    let element = element("");
    set(&element, backend);
    let mut rig = Rig::around(element, &caps("I420", 2, 2, ""));
    let files = tempfile::tempdir().unwrap();
    // It has the size of one of the frames, for the path that reads it unscaled.
    let still = image::RgbImage::from_fn(97, 61, |x, y| {
        [x * x / 30, 4 * y, 0]
            .map(|code| code.min(255) as u8)
            .into()
    });
    still.save(files.path().join("still.png")).unwrap();
    let growth_kib = match backend {
        "backend=cpu" => RESIDENT_GROWTH_KIB,
        _ => COMPILING_GROWTH_KIB,
    };
    watch(
        &format!("{backend}, changing"),
        changing,
        growth_kib,
        |frames| play(&mut rig, files.path().to_str().unwrap(), frames),
    );
    rig.set_caps(&caps("I420", 64, 48, ""));
    rig.set("keyframes= rotation=2 speed=0 noise=0 antialias=false mode=spiral");
    watch(
        &format!("{backend}, steady"),
        steady,
        RESIDENT_GROWTH_KIB,
        |frames| play_steadily(&mut rig, frames),
    );
    assert_eq!(faults(&rig.bus), [""; 0]);

    // Messages on the bus would keep the element alive.
    rig.bus.set_flushing(true);
    drop(rig);
    assert_eq!(leaks(), [""; 0]);
    println!("The leaks tracer lists nothing.");
}

/// What is alive, apart from the registry's own objects.
fn leaks() -> Vec<String> {
    let tracer = gst::active_tracers().into_iter().next();
    let tracer = tracer.expect("the leaks tracer is missing");
    // The report holds no references of its own to give up.
    let report = ManuallyDrop::new(tracer.emit_by_name::<gst::Structure>("get-live-objects", &[]));
    let entries = report.get::<gst::ListRef>("live-objects-list").unwrap();
    let objects = entries.iter().map(|entry| {
        let entry = entry.get::<&gst::StructureRef>().unwrap();
        entry.value("object").unwrap().type_().name().to_owned()
    });
    objects
        .filter(|kind| kind != "GstPlugin" && kind != "GstElementFactory")
        .collect()
}
