//! The parts that are tuned for speed, against plain twins, with every instruction set.

use std::sync::mpsc;
use std::time::Duration;

use fearless_simd::{i32x16, prelude::*};

use super::Cpu;
use super::fast_path::FastPath;
use super::sample::address::{ONE, address};
use super::sample::kernels::{Kernel, Plain, with_kernel};
use super::sample::windows::{TapAddresses, VECTORS, Windows};
use super::simd::isa::{Isa, with_simd};
use super::simd::tile::{AREA, HEIGHT, vectors};
use super::source::padded::PaddedSource;
use super::threads::{End, Threads};
use crate::params::choices::{Edge, InstructionSet, Interpolation, Mode};
use crate::params::table::Params;
use crate::picture::format::{FORMATS, Format, MAX_PLANES};
use crate::picture::frame::{Frame, FrameMut, Plane, PlaneMut};
use crate::picture::image::Image;
use crate::picture::layout::{Grid, Layout, Picture};
use crate::raster::{Mask, Pixels};
use crate::warp::assets::Assets;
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

fn plan(picture: Picture, params: Params) -> Plan {
    Plan::still(picture, params, &Assets::default())
}

fn rotated(rotation: f64) -> Params {
    Params {
        rotation,
        ..Params::default()
    }
}

fn padded_of(isa: Isa, plan: &Plan, image: &Image, grid: &Grid) -> PaddedSource {
    let mut padded = PaddedSource::default();
    padded
        .arrange(plan, grid, grid.size.map(|side| 0..side))
        .unwrap();
    padded
        .chunks(0)
        .for_each(|chunk| chunk.fill(isa, &image.frame(), grid, None));
    padded
}

/// A kernel's values at random positions, which reach into the border.
fn filtered<S: Simd, K: Kernel>(simd: S, padded: &PaddedSource, is_whole: bool) -> Vec<f32> {
    let (mut random, mut addresses) = (fastrand::Rng::with_seed(1), TapAddresses::default());
    let mut windows = Windows::new(padded, 0, &mut addresses);
    for at in vectors(AREA) {
        let position = padded.source_layout.size.map(|side| {
            let lanes: [i32; 16] = std::array::from_fn(|_| {
                let at = random.f32() * (side + 3) as f32;
                (ONE * if is_whole { at.round() } else { at }) as i32
            });
            i32x16::simd_from(simd, lanes)
        });
        windows.set(at, address(position, padded.source_layout.stride));
    }
    let mut values = Vec::new();
    for taps in windows.rows(K::TEXEL, HEIGHT) {
        for vector in 0..VECTORS {
            let channels = &K::filter(simd, &taps, vector)[..K::CHANNELS];
            values.extend(
                channels
                    .iter()
                    .flat_map(|&lanes| (lanes * K::GAIN).to_array()),
            );
        }
    }
    values
}

/// The greatest difference between the tuned kernel and the plain one.
fn tuned_error<S: Simd>(simd: S, padded: &PaddedSource, is_whole: bool) -> f32 {
    type Run<S> = fn(S, &PaddedSource, bool) -> Vec<f32>;
    let texel_format = padded.source_layout.texel_format;
    let twin: Run<S> = match (texel_format.sample_bytes, texel_format.channels) {
        (1, 1) => filtered::<S, Plain<1, 2, 2, false>>,
        (1, 2) => filtered::<S, Plain<2, 4, 2, false>>,
        (1, _) => filtered::<S, Plain<4, 4, 2, false>>,
        (_, 1) => filtered::<S, Plain<1, 4, 2, false>>,
        (_, _) => filtered::<S, Plain<2, 8, 2, false>>,
    };
    let tuned: Run<S> = with_kernel!(texel_format, 2, K => filtered::<S, K>);
    let name = with_kernel!(texel_format, 2, K => std::any::type_name::<K>());
    assert!(name.contains("bilinear::"), "{name} is not a tuned kernel");
    let [tuned, plain] = [tuned, twin].map(|kernel| kernel(simd, padded, is_whole));
    assert!(plain.iter().any(|&value| value > 128.0));
    let pairs = tuned.iter().zip(plain);
    pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn the_tuned_kernels_agree_with_the_plain_one() {
    // Codes, between samples and on them. A vertical weight is off by up to 1/128 in 8 bits, and
    // by 1/32767 in 16.
    for (name, limits) in [
        ("NV12", [2.02, 0.03]),
        ("RGBx", [2.02, 0.03]),
        ("P016_LE", [2.02, 0.01]),
    ] {
        let picture = Picture::plain(Format::by_name(name).unwrap(), [37, 21]);
        let (layout, plan) = (Layout::whole(picture), plan(picture, rotated(1.0)));
        let image = noisy(&layout, 2);
        for (isa, grid) in SETS
            .map(Isa::detect)
            .into_iter()
            .flat_map(|isa| layout.grids.iter().map(move |grid| (isa, grid)))
        {
            let padded = padded_of(isa, &plan, &image, grid);
            for (is_whole, most) in [false, true].into_iter().zip(limits) {
                let error = with_simd!(isa, simd => tuned_error(simd, &padded, is_whole));
                assert!(error <= most, "{} {name}: {error}", isa.name());
            }
        }
    }
}

fn rendered(set: InstructionSet, source: &Image, params: Params) -> Vec<u32> {
    let frame = source.frame();
    let mut target = Image::zeroed(frame.layout.clone());
    let plan = plan(frame.layout.picture, params);
    (Cpu::new(set, 1).render(&plan, &[frame], &mut target.frame_mut())).unwrap();
    target.codes().collect()
}

#[test]
fn packed_texels_are_those_of_the_general_way() {
    /// The formats whose texels no kernel finishes.
    const UNPACKED: &str = "Y444 RGB BGR GBR Y444_10LE Y444_12LE GRAY16_BE";
    let turned = rotated(2.0);
    // Any fade takes the general way, and this one changes no code.
    let faded = Params {
        fade: 1e-30,
        ..turned
    };
    for format in FORMATS.iter().filter(|format| !format.is_alpha_weighted()) {
        let source = noisy(&Layout::whole(Picture::plain(format, [130, 37])), 6);
        for set in SETS {
            let [(packed, is_packed), (general, is_general_packed)] =
                [turned, faded].map(|params| {
                    (
                        rendered(set, &source, params),
                        FastPath::PackedTexels.was_taken(),
                    )
                });
            assert!(!is_general_packed);
            assert_eq!(
                is_packed,
                UNPACKED.split(' ').all(|name| name != format.name),
                "{}",
                format.name
            );
            let errors = packed.iter().zip(general).map(|(a, b)| a.abs_diff(b));
            // Deep samples are rounded from f32, where a tie can go either way.
            let ties = (format.sample.bytes - 1) * packed.len() / 100;
            let is_alike =
                errors.clone().all(|error| error <= 1) && errors.sum::<u32>() as usize <= ties;
            assert!(is_alike, "{set:?} {}", format.name);
        }
    }
}

#[test]
fn a_frame_is_the_same_whether_or_not_its_need_of_the_pyramid_was_foreseen() {
    let picture = Picture::plain(Format::by_name("I420").unwrap(), [200, 150]);
    let layout = Layout::whole(picture);
    let mut cpu = Cpu::new(InstructionSet::Auto, 1);
    // Each frame is new, so a pyramid that is left over would show.
    let (spared, foreseen, begun_again) = ([true, false], [false, true], [false, false]);
    let frames = [
        (3.0, spared),
        (60.0, begun_again),
        (60.0, foreseen),
        (3.0, foreseen),
        (3.0, spared),
        (60.0, begun_again),
    ];
    for (seed, (rotation, way)) in (7..).zip(frames) {
        let (source, mut target) = (noisy(&layout, seed), Image::zeroed(layout.clone()));
        let params = Params {
            antialias: true,
            ..rotated(rotation)
        };
        let plan = plan(picture, params);
        let taken = || [FastPath::NoPyramid, FastPath::ForeseenPyramid].map(FastPath::was_taken);
        let fresh = rendered(InstructionSet::Auto, &source, params);
        taken();
        (cpu.render(&plan, &[source.frame()], &mut target.frame_mut())).unwrap();
        assert_eq!(taken(), way, "frame {seed}");
        assert!(target.codes().eq(fresh), "frame {seed}");
    }
}

#[test]
fn a_blur_skips_its_coarse_tiles_outside_the_region() {
    let picture = Picture::plain(Format::by_name("GRAY8").unwrap(), [1024, 512]);
    let source = noisy(&Layout::whole(picture), 1);
    for confine in [false, true] {
        let params = Params {
            zoom: 2.0,
            streak: 1.0,
            radius: 0.2,
            confine,
            ..Params::default()
        };
        rendered(InstructionSet::Auto, &source, params);
        assert_eq!(FastPath::SkippedCoarseTile.was_taken(), confine);
    }
}

#[test]
fn a_mask_of_the_frames_size_is_read_without_scaling() {
    let layout = Layout::whole(Picture::plain(Format::by_name("GRAY8").unwrap(), [100, 50]));
    let (source, shares) = (noisy(&layout, 1), noisy(&layout, 2));
    let assets = Assets {
        mask: Some(Mask::new(&Pixels::of_frame(&shares.frame()), false).into()),
        ..Assets::default()
    };
    let (plan, mut target) = (
        Plan::still(layout.picture, rotated(3.0), &assets),
        Image::zeroed(layout.clone()),
    );
    let mut cpu = Cpu::new(InstructionSet::Auto, 1);
    (cpu.render(&plan, &[source.frame()], &mut target.frame_mut())).unwrap();
    assert!(FastPath::UnscaledRaster.was_taken());
    let warped = rendered(InstructionSet::Auto, &source, rotated(3.0));
    let inputs = source.codes().zip(warped).zip(shares.codes());
    for (code, ((untouched, warped), share)) in target.codes().zip(inputs) {
        let [code, untouched, warped, share] = [code, untouched, warped, share].map(f64::from);
        // A plain picture has video range.
        let share = ((share - 16.0) / 219.0).clamp(0.0, 1.0);
        assert!((code - untouched - (warped - untouched) * share).abs() <= 1.0);
    }
}

/// The mean of a ramp over any footprint is its value in the middle.
#[test]
fn shared_probes_give_the_mean_of_a_ramp() {
    let picture = Picture::plain(Format::by_name("GRAY16_LE").unwrap(), [512, 256]);
    let ramp = |_, x: usize, y: usize| (40 * x + 90 * y) as u32;
    let source = Image::from_fn(Layout::whole(picture), ramp);
    let squeezed = Params {
        mode: Mode::Twist,
        ..rotated(9.0)
    };
    for set in SETS {
        let middles = rendered(set, &source, squeezed);
        assert!(!FastPath::SharedProbes.was_taken());
        let means = rendered(
            set,
            &source,
            Params {
                antialias: true,
                ..squeezed
            },
        );
        assert!(FastPath::SharedProbes.was_taken(), "{set:?}");
        // Nearer to the sides, footprints reach beyond the ramp.
        let inner = (64..192).flat_map(|y| (128..384).map(move |x| 512 * y + x));
        let worst = inner.map(|at| means[at].abs_diff(middles[at])).max();
        // That is less than half a pixel.
        assert!(worst < Some(45), "{set:?}: {worst:?}");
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
        let params = Params {
            interpolation: random
                .choice([
                    Interpolation::Nearest,
                    Interpolation::Bilinear,
                    Interpolation::Bicubic,
                ])
                .unwrap(),
            antialias: random.bool(),
            streak: random.bool().into(),
            edge: random
                .choice([Edge::Clamp, Edge::Mirror, Edge::Wrap, Edge::Color])
                .unwrap(),
            ..rotated(40.0 * random.f64())
        };
        let picture = Picture::plain(format, [random.usize(1..100), random.usize(1..80)]);
        let (layout, plan) = (Layout::whole(picture), plan(picture, params));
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
            "{set:?} {} {params:?}",
            format.name
        );
    }
}

#[test]
fn a_panic_on_any_thread_is_an_error_and_the_next_frame_is_drawn() {
    let mut threads = Threads::default();
    // The caller takes jobs from the top, and helpers take them from the bottom.
    for (bad, expected) in [(0, false), (39, false), (40, true)] {
        let mut jobs = 0..40;
        let work = |job| {
            std::thread::sleep(Duration::from_millis(1));
            assert_ne!(job, bad);
        };
        let result = threads.for_each(4, |end| end.of(&mut jobs), work);
        assert_eq!(result.is_ok(), expected);
    }
}

#[test]
fn work_never_waits_for_helpers_that_are_busy_elsewhere() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let count_to = |count: usize| {
        let mut jobs = 0..count;
        move |end: End| end.of(&mut jobs)
    };
    let gate = std::sync::RwLock::new(());
    let closed = gate.write().unwrap();
    let ((begun, begins), (ended, ends)) = (mpsc::channel(), mpsc::channel());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            Threads::default().for_each(cores, count_to(cores), |_| {
                begun.send(()).unwrap();
                drop(gate.read());
            })
        });
        // A helper stays away while other tests keep the cores busy.
        (0..cores)
            .try_for_each(|_| begins.recv_timeout(Duration::from_secs(1)))
            .ok();
        scope.spawn(|| {
            Threads::default().for_each(cores, count_to(100), |job| ended.send(job).unwrap())
        });
        let done = (0..100).map_while(|_| ends.recv_timeout(Duration::from_secs(30)).ok());
        let sum: usize = done.sum();
        drop(closed);
        assert_eq!(sum, (0..100).sum::<usize>());
    });
}
