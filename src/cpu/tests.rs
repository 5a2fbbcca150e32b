//! The parts that are tuned for speed, against plain twins, with every instruction set.

use std::sync::mpsc;
use std::time::Duration;

use fearless_simd::{f32x8, i32x8, i32x16, prelude::*};

use super::Cpu;
use super::atlas::Atlas;
use super::isa::{InstructionSet, Isa, with_simd};
use super::kernels::{Kernel, Plain, Tuned};
use super::locate::ONE;
use super::threads::Threads;
use super::tile::Tile;
use super::windows::Windows;
use crate::picture::format::{FORMATS, Format, MAX_PLANES};
use crate::picture::frame::{Frame, FrameMut, Plane, PlaneMut};
use crate::picture::image::Image;
use crate::picture::layout::{Layout, Picture};
use crate::time::dials::Dials;
use crate::warp::look::{Edge, Filter, Interpolation, Look};
use crate::warp::plan::Plan;

const SETS: [InstructionSet; 4] = [
    InstructionSet::Auto,
    InstructionSet::Avx2,
    InstructionSet::Sse4_2,
    InstructionSet::Portable,
];

fn noisy(layout: &Layout, seed: u64) -> Image {
    let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
    let max = layout.picture.format.sample.max_code();
    Image::from_fn(layout.clone(), |_, _, _| random.borrow_mut().u32(..=max))
}

fn plan(picture: Picture, filter: Filter, rotation: f64) -> Plan {
    let look = Look {
        filter,
        ..Look::default()
    };
    Plan::still(
        picture,
        &look,
        Dials {
            rotation,
            streak: f64::from(filter.blurs),
            ..Dials::default()
        },
    )
}

/// A kernel's values at random positions, which reach into the border.
fn filtered<S: Simd, K: Kernel>(simd: S, atlas: &Atlas, is_whole: bool) -> Vec<f32> {
    let (mut random, mut offsets) = (fastrand::Rng::with_seed(1), Tile::default());
    let mut values = Vec::new();
    for _ in 0..100 {
        let position = [0, 1].map(|axis| {
            let lanes: [i32; 16] = std::array::from_fn(|_| {
                let at = random.f32() * (atlas.sheet.size[axis] + 3) as f32;
                (ONE * if is_whole { at.round() } else { at }) as i32
            });
            i32x16::simd_from(simd, lanes) + K::BIAS[axis]
        });
        let mut windows = Windows::new(atlas, &mut offsets);
        windows.push(i32x16::splat(simd, 0), position);
        let first: [i32x8<S>; 2] = position.map(|lanes| lanes.split().0);
        let channels: [f32x8<S>; 4] = K::filter(&windows.taps(K::TEXEL), 0, first);
        values.extend(
            channels[..K::CHANNELS]
                .iter()
                .flat_map(|&lanes| (lanes * K::GAIN).to_array()),
        );
    }
    values
}

/// The greatest difference between the tuned kernel and the plain one.
fn tuned_error<S: Simd>(simd: S, atlas: &Atlas, is_whole: bool) -> f32 {
    type Run<S> = fn(S, &Atlas, bool) -> Vec<f32>;
    let kernels: [Run<S>; 2] = match atlas.sheet.form.channels {
        1 => [
            filtered::<S, Tuned<1, 2>>,
            filtered::<S, Plain<1, 2, 2, false>>,
        ],
        2 => [
            filtered::<S, Tuned<2, 4>>,
            filtered::<S, Plain<2, 4, 2, false>>,
        ],
        _ => [
            filtered::<S, Tuned<4, 4>>,
            filtered::<S, Plain<4, 4, 2, false>>,
        ],
    };
    let [tuned, plain] = kernels.map(|kernel| kernel(simd, atlas, is_whole));
    assert!(plain.iter().any(|&value| value > 128.0));
    let pairs = tuned.iter().zip(plain);
    pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn the_tuned_kernels_are_within_a_code_of_the_plain_one() {
    for (set, name) in SETS
        .into_iter()
        .flat_map(|set| ["NV12", "RGBx"].map(|name| (set, name)))
    {
        let (isa, picture) = (
            Isa::detect(set),
            Picture::plain(Format::by_name(name).unwrap(), [37, 21]),
        );
        let (layout, plan) = (
            Layout::whole(picture),
            plan(picture, Look::default().filter, 1.0),
        );
        let image = noisy(&layout, 2);
        for grid in &layout.grids {
            let mut atlas = Atlas::default();
            atlas
                .arrange(&plan, grid, grid.size.map(|side| 0..side))
                .unwrap();
            atlas
                .chunks(0)
                .for_each(|chunk| chunk.fill(isa, &image.frame(), grid));
            // A vertical weight is off by at most 1/256.
            for (is_whole, most) in [(false, 1.02), (true, 1e-4)] {
                let error = with_simd!(isa, simd => tuned_error(simd, &atlas, is_whole));
                assert!(error <= most, "{} {name}: {error}", isa.name());
            }
        }
    }
}

/// Bytes round every row.
const GUARD: usize = 67;

/// The rows of `image`, with `byte` all round them.
fn guarded(image: &Image, byte: u8) -> [Vec<u8>; MAX_PLANES] {
    let frame = image.frame();
    let mut planes = frame
        .layout
        .planes
        .iter()
        .zip(frame.planes)
        .map(|(shape, plane)| {
            let rows = (0..shape.rows)
                .flat_map(|row| [plane.row(row, shape.row_bytes), &[byte; GUARD]].concat());
            [byte; GUARD].into_iter().chain(rows).collect()
        });
    std::array::from_fn(|_| planes.next().unwrap_or(vec![byte; GUARD]))
}

#[test]
fn no_byte_beside_a_row_is_read_or_written() {
    let mut random = fastrand::Rng::with_seed(3);
    for (set, format) in SETS
        .into_iter()
        .flat_map(|set| FORMATS.iter().map(move |format| (set, format)))
    {
        let filter = Filter {
            interpolation: random
                .choice([
                    Interpolation::Nearest,
                    Interpolation::Bilinear,
                    Interpolation::Bicubic,
                ])
                .unwrap(),
            antialias: random.bool(),
            blurs: random.bool(),
            edge: random
                .choice([Edge::Clamp, Edge::Mirror, Edge::Wrap, Edge::Color])
                .unwrap(),
        };
        let picture = Picture::plain(format, [random.usize(1..100), random.usize(1..80)]);
        let (layout, plan) = (
            Layout::whole(picture),
            plan(picture, filter, 40.0 * random.f64()),
        );
        let (source, mut tight) = (noisy(&layout, 4), Image::zeroed(layout.clone()));
        let mut cpu = Cpu::new(set, 1);
        let (input, mut output) = (guarded(&source, 0x5a), guarded(&tight, 0xa5));
        cpu.render(&plan, &[source.frame()], &mut tight.frame_mut())
            .unwrap();

        let stride =
            |plane: usize| layout.planes.get(plane).map_or(0, |shape| shape.row_bytes) + GUARD;
        let planes = std::array::from_fn(|plane| Plane {
            data: &input[plane],
            top: GUARD,
            stride: stride(plane) as isize,
        });
        let mut index = 0..;
        let targets = output.each_mut().map(|data| PlaneMut {
            data: &mut data[GUARD..],
            stride: stride(index.next().unwrap()),
        });
        let mut target = FrameMut {
            layout: &layout,
            planes: targets,
        };
        cpu.render(
            &plan,
            &[Frame {
                layout: &layout,
                planes,
            }],
            &mut target,
        )
        .unwrap();
        assert!(
            output == guarded(&tight, 0xa5),
            "{set:?} {} {filter:?}",
            format.name
        );
    }
}

#[test]
fn work_never_waits_for_helpers_that_are_busy_elsewhere() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let gate = std::sync::RwLock::new(());
    let closed = gate.write().unwrap();
    let ((begun, begins), (ended, ends)) = (mpsc::channel(), mpsc::channel());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            Threads::default().for_each(cores, 0..cores, |_| {
                begun.send(()).unwrap();
                drop(gate.read());
            });
        });
        // A helper stays away while other tests keep the cores busy.
        (0..cores)
            .try_for_each(|_| begins.recv_timeout(Duration::from_secs(1)))
            .ok();
        scope.spawn(|| Threads::default().for_each(cores, 0..100, |job| ended.send(job).unwrap()));
        let done = (0..100).map_while(|_| ends.recv_timeout(Duration::from_secs(30)).ok());
        let sum: usize = done.sum();
        drop(closed);
        assert_eq!(sum, (0..100).sum::<usize>());
    });
}
